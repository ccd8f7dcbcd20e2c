"""The sheet in which people edit, approve and reject the tasks of a benchmark.

sheet.py writes it, and read_sheet.py reads it back. Start at apply.py for what happens then: it groups the rows by
task, revision.py turns one task's rows into a review, and edits.py makes each single change. gold_edits.py has the
changes to a gold table, which `apply.apply_gold_edits` also takes without a sheet. gold_rows.py has the sheet's
rows for them.
"""

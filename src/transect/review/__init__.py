"""Everything that a person reviews, as a spreadsheet or as an HTML page, and how their decisions are read back.

Start at sheet.py, which writes and reads every sheet. There are three kinds of review:

    sampling.py, verdicts.py    a blind random sample of verdicts on criteria and cells
    pairs.py                    a blind choice between two answers
    tasks/                      editing, approving and rejecting a benchmark's tasks

Marks on cells in the report take another way: marks.py reads them, aliases.py turns decisions into aliases, and
correct.py saves both.

pages/ shows the same rows as HTML pages. What the labels say about a judge is computed in `transect.audit`.
"""

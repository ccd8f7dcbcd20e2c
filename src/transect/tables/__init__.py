"""The table scorer: grades a system's reply against a gold table. It reads no files and calls no models.

Start at `grade.py`, which runs these steps in order:

1. `gold.py` prepares the gold once for each task: a comparator for each column, and indexes of its keys.
2. `extract/` removes the model's reasoning and finds every table in the reply.
3. `reshape.py` brings transposed and pivoted tables into the gold's layout. `group_headings.py` and
   `caption_columns.py` restore a column that is given in headings, and `join_columns.py` joins tables split by columns.
4. `select_table.py` picks the tables that are the answer. `columns.py` maps their columns to the gold's, by names
   (`header_similarity.py`, `asked_columns.py`) and values (`column_values.py`). `answer_rows.py` puts their rows under
   those columns, with any unit that `caption_units.py` finds beside the table.
5. `rows/` pairs the answer's rows with the gold's members, one to one, by their keys.
6. `cell_verdicts.py` gives a verdict on each cell of the paired rows, using `transect.cells` and `key_years.py`.
7. `metrics.py` turns the verdicts into precision, recall and F1, with bounds for what is unsure.
   `layout_bounds.py` extends them to other choices of tables and headers.
   `possible_pairs.py` counts the rows that a ruling could still pair.

What the rules cannot settle in steps 4 to 6 is returned as doubts. Grade again with the rulings of a judge or a person
to settle them. `mode.py` lists how grading for a training reward differs from grading for an evaluation;
`safe_matches.py` and `columns_by_header.py` hold the guesses that a reward may make.

`render.py` writes Markdown tables, and `spans.py` expands the spans of HTML cells. Other packages use both.
"""

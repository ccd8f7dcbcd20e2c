"""Scoring: from systems' answers to saved grades, and from saved grades to a leaderboard or a comparison.

Start with `job.py`, which runs one `transect score` from end to end:

    inputs.py       reads and checks every answer and verdict
    corrections.py  chooses and counts the people's labels that apply
    signature.py    records what the scores depend on
    rescore.py      scores a whole results folder again, against a new version of its benchmark
    graders/        grades the answers, with one module for each kind of task
    attribution.py  for a table: where each wrong cell was lost, according to the trace
    citations.py    for a report: whether each cited page was opened

`shortcomings.py` grades one answer during a run, for feedback on it.

Then, from saved grades:

    tally.py        reduces a system's grades to one entry for each task
    estimates.py    a metric's mean and interval
    leaderboard.py  each system's estimates, and the ranks
    turns.py        each turn's score, and what it fixed and broke, by the marks of `passing.py`
    clarifying.py   how often a system asked, and its score beside its floor and ceiling
    early_stop.py   the test of a run that may have stopped early; `baseline.py` plans such a run
    compare.py      two systems, task by task
    slices.py       the same for the tasks with each value of a field
    lost_points.py  groups the cells, rows and criteria that `losses.py` finds in each answer
"""

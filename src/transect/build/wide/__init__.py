"""Build wide tasks, whose gold is a table.

There are three commands, each with its own module. Start with one of them:

- `table.py`: `build table`, from data that the user trusts. `sources.py` reads it, `table_tasks.py` and
  `tolerances.py` make the tasks, and `rebuild.py` keeps what people changed since the last run.
- `topics.py`: `build wide`. One agent designs each table (`design.py`, `tiers.py`), and another fills it (`gold.py`,
  `spellings.py`).
- `refresh.py`: `build refresh`, which looks up the values that change over time again.

A task in the making is a `WideCandidate` (`candidate.py`), whose question is a template (`question.py`). It goes
through the checks that need no model (`checks.py`, `duplicates.py`) and through three gates (`gates.py`).
`research.py` runs the agents, and `grading.py` grades what they find.
"""

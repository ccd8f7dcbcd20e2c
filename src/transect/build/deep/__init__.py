"""Build deep tasks, whose gold is a rubric, from a log of users' queries.

Start with `job.py`, which runs the stages in order:

1. `log.py` reads the queries, and `sample.py` samples and rewrites them. Only these two see raw queries.
   `privacy.py` and `pii.py` check each rewrite before it is stored.
2. `augment.py` turns a rewrite into a task's prompt, and filters the prompts.
3. `curation.py` chooses tasks to fit a mix of domains.
4. `rubrics.py` has their rubrics drafted (`draft.py`, `lint.py`) and tested for saturation (`saturation.py`).
5. With `--keep-natural`, `natural.py` makes each augmented prompt the hidden context of its short question.

`settings.py` holds the options, `calls.py` makes the single model calls, and `provenance.py` records in each task
how it was made.
"""

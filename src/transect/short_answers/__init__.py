"""The scorer of short answers: one value, or a set. docs/short-answers.md describes its rules.

Start at `grade.grade_by_rules`.

    extract.py      finds the final answer in a reply, without looking at the gold
    confidence.py   finds the confidence that a reply states
    values.py       compares one value with its gold, through the comparator in `transect.cells`
    guesses.py      notices a second guess beside a value
    prose.py        guesses whether prose with no marked answer gives the gold
    sets.py         splits a set into items, and pairs them with the gold's
    grade.py        the verdict on a reply, and its metrics and bounds
"""

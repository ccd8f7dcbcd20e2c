"""The same answers graded by another judge or protocol: which scores move, and does any conclusion change?

Start at gradings.py, which lines up the two gradings. measure.py computes the change, and findings.py words it.
"""

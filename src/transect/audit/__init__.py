"""Audits of a results folder: can its judge be trusted, and would its conclusions hold under another?

Every audit returns a `Section` of findings (findings.py). Start at results.py, which runs the audits that need no
model call, on the grades as saved_grades.py loads them:

    leads.py              who beats whom as graded, and whether cut-off answers or unsure cells explain it
    coverage.py           missing grades, leaks, saturated tasks, and criteria that separate no systems
    judge_change/         the same answers under another judge or protocol
    consistency.py        agreement between judges and between passes
    variance.py           how much noise comes from tasks, repeats and passes
    human_agreement.py    judges against people's labels
    corrected_scores.py   the scores that people would have given, estimated from a labelled sample

conclusion.py sums their findings up. These have a command of their own:

    probes/               a judge grades reports that were altered in known ways
    pairwise/             a judge chooses between two answers
    calibrate.py          shortens the rubrics

bias.py and judge_accuracy.py hold the tests that several audits share. The sheets and pages on which people give
their labels are in `transect.review`.
"""

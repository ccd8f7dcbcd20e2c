"""Statistics on plain numbers. Pure: no I/O, no models, no clock.

intervals.py  95% intervals for a mean over tasks
paired.py     tests of one system against another, and of all pairs
sequential.py the same test at several looks, so that a run may stop early
rank_sum.py   a test of one group of tasks against another
variance.py   how much of the noise comes from tasks, repeats and a judge's passes
agreement.py  kappa, alpha and correlations between raters
effects.py    a regression test for a judge's biases
ppi.py        a judge's score, corrected by a sample of people's labels
"""

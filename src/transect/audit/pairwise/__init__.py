"""Pairwise grading, in which a judge chooses between two answers, and the audit of such judges.

files.py reads the pairs and the verdicts, and grade.py gets verdicts from a model. Start at audit.py for the audit:
it takes each judge's statistics from measures.py, and the systems' win rates from win_rates.py.
"""

"""Tests of a judge that need no labels: it grades reports that were altered in known ways.

Start at run.py. alterations.py changes the reports, and findings.py interprets the verdicts.
"""

"""Pairwise grading, and the audit of pairwise judges."""

"""Rubric arithmetic. Pure: no I/O, no models, no clock."""

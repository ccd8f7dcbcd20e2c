"""The arithmetic of rubrics. Pure: no I/O, no models, no clock.

score.py        from verdicts to a report's score; start here
calibration.py  shortening a rubric, for `transect audit calibrate`
fidelity.py     how closely a shortened rubric reproduces the full one
"""

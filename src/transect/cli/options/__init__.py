"""Arguments and options that several commands share, so that each has one name, one help text and one check.

`common.py` and `encoding.py` have single ones. The other modules have groups of options, which `groups.py` explains.
"""

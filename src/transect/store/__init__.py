"""What Transect keeps on disk between commands.

    journal.py  JSON Lines files of records, safe against a kill; most of the others build on it
    results.py  the results folder that `transect score` writes
    labels.py   the samples drawn for people to label, and their labels; label_criteria.py tells when one lapses
    reviews.py  people's decisions on a benchmark's tasks
    cache.py    the cache of model replies
    lock.py     one writer for each folder

The version of each format is in `transect.versions`.
"""

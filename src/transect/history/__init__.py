"""A system's results over time, read from results folders.

Start with `timeline.read_history`:

    folders.py   finds the versions in the folders given, orders them, and splits them into series
    timeline.py  each version's score and paired change, and where the benchmark or the judge changed
    slices.py    the slices that moved apart from the other tasks, from one version to the next
    tasks.py     flaky tasks, and tasks that newly fail
"""

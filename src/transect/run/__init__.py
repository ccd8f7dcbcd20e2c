"""Run a system on a benchmark, and save its answers so that a stopped run can resume.

Start with `job.py`. `attempt.py` gets one answer, `folder.py` has the files and the rules for resuming, and
`cluster.py` sends attempts to Dask workers. `clarify.py` runs tasks with a hidden context, about which the model in
`simulated_user.py` answers the system's questions. `revision.py` gets later turns, and `gold_check.py` keeps the gold
out of their feedback, with the words that `feedback_words.py` allows.
"""

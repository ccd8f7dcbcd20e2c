"""The Python interface: thin functions over what the commands do. Import them from `transect`.

table.py    `score_table`: one reply against one gold table
running.py  `run_system`
scoring.py  `score_answers`
results.py  `Results`, `load_results` and `compare_systems`
demo.py     the work of `transect demo`
"""

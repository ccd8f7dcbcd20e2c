"""What files mean: benchmarks, gold tables, answers and verdicts. `transect.files` does the reading.

Start at `benchmarks.load_benchmark` and `answers.read_answers`.

- Benchmarks: `load` finds the task file and reads each line with `native` (Transect's format) or `published`
  (WideSearch, DRACO and others); `ko_widesearch` and `short_published` (BrowseComp and its like) use `obfuscation`.
  `hub` downloads an `hf:` address. `gold` reads a gold table, and `attachments` a task's files.
  `save`, `export` and `sealed` write benchmarks.
- Checks: `check` is `transect check`. It collects `problems` from loading, from `lint` and from `gold_lint`.
- Results of other programs: `answers`, `inspect_logs` and `verdicts`, which share `fields`. `traces/` reads
  agents' transcripts and spans.
"""

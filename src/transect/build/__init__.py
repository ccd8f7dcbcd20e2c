"""The `transect build` commands, which make private benchmarks.

Start with `stages.py`. A build passes candidates (tasks in the making) through named stages, and journals what each
stage did with each one, so that the same command resumes without paying for a call twice.

- `wide/` builds table tasks, and `deep/` builds rubric tasks. `prompts/` holds their prompts.
- `spreadsheet/` finds the table in a sheet that was laid out for people, for `build table`.
- `save.py` is the last step of every build. `data_card.py` describes the result, and `folder.py` protects the files
  that a person has edited.
- `web_cache.py` records the web that the agents saw. `duplicates.py` and `language.py` examine questions, and
  `arguments.py` parses the options that the commands share.

Take care with any text that a model sees, and with the fields and defaults of a record that enters or leaves a stage.
They are part of stage fingerprints or cache keys, so a change makes users' unfinished builds pay again.
"""

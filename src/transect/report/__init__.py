"""The report of a results folder: one HTML file, a Markdown summary, or a sheet. It reads saved grades only.

Start at `html.write_report`. It goes through these modules in order:

- `boards` groups the systems that can be compared on one kind of task.
- `conclusion` says in sentences who leads, and what is incomplete.
- `grade_summary` counts what is inside the grades, and `analyses/` turns the counts into figures, using `charts`.
- `history` draws the versions of a system over time.
- `provenance` adds the audit's findings and how the benchmark was built.
- `overview` lays all of that out, as HTML that needs no script.
- `explorer_data` embeds the tasks and answers, which the scripts in `assets/` show on demand.

`exports` writes the Markdown and the sheet. `review/` only keeps old import paths working.
"""

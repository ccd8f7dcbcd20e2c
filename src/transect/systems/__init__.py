"""The systems under test: anything that answers a task's question.

Start with `protocol.py` (the `System` interface) and `connect.py` (from `--system SPEC` to a system). `agents/` has
the built-in agents, `external/` the user's own and hosted systems, and `lookup.py` a baseline with no model.
`asking.py` says how any of them asks the user a question.
"""

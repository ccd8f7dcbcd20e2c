"""The built-in agents: closed-book, react and ledger.

Start with `builtin.py`. All three run the loop in `loop.py`, and differ in their prompt (`instructions.py`) and their
tools (`toolbox.py`, `ledger_tools.py`). The ledger agent keeps a table (`ledger.py`) or notes (`notes.py`), whose
quotes `evidence.py` finds. `support.py` checks a cell's value, and `ownership.py` whose value it is.

Every text that a model reads, tool errors included, is part of the call cache's keys. Rewording one makes users pay
again for their cached calls.
"""

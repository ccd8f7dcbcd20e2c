"""Systems that run outside Transect: a command, a function, an endpoint, or a vendor's hosted agent.

Start with `exchange.py`, which has what such a system is given and may reply. Each type of system has its own module.
`sources.py` finds the files whose edits a resumed run must notice, and `attachments.py` hands over a task's files.
"""

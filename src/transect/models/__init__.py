"""Every call to a language model: caching, retries, rate limits, the budget and the bill.

Start with `protocol.py` (the `Model` that callers use) and `session.py` (`Models`, which makes one from a name). A
request then passes through `cached.py`, `retry.py` and a client in `providers/`. `structured.py` asks for a reply
and parses it.

`limits.py` sets how many calls run at once, and lowers that after a 429. `errors.py` classifies a provider's errors.
`budget.py` stops calls before they cost too much, and `batch.py` sends them through batch files.
`truncation.py` notices a prompt that the server cut, and `served.py` records which model really answered.
`attachments.py` turns a task's files into the parts of a message.
"""

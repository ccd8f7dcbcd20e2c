"""Judges: models that decide verdicts and rulings. Their prompts are the text files in prompts/.

`rubric.py` grades a report, `table.py` rules on a table's doubts, `citations.py` checks citations, and `pairwise.py`
compares two answers. They call the model through `ask.py`, and `parse.py` reads its replies. Start with `rubric.py`.
`table_prompt.py` writes the table judge's messages, and `table_reply.py` reads its replies.
"""

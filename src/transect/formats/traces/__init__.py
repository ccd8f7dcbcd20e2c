"""The traces that agents already emit, read as an answer's reply, usage and steps.

Start at `lines.with_trace`, which reads one line of answers or one reply of a system.

    transcript.py  chat messages in any vendor's form: the reply, the usage and the tool calls
    tool_calls.py  a tool call as a step: whether it searched or opened a page, and the text that it showed
    hosted.py      vendors' own web tools, and citations
    otlp.py        spans in OTLP JSON
    spans.py       one run's GenAI or OpenInference spans as a transcript
    span_tasks.py  which task each run in a file of spans answers
"""

"""Send one request to a provider's API and read its reply.

`base.py` has the interface. `vendors.py` implements it with pydantic-ai, and `compatible.py` with plain HTTP for
OpenAI-compatible servers.
"""

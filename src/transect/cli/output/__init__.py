"""What the commands print. Everything goes through `terminal.py`; the other modules each lay out one kind of result."""

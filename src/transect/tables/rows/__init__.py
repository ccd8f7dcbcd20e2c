"""Match an answer's rows to the gold's rows by their keys."""

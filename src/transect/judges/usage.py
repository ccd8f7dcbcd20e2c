from transect.judges.ask import CallLog as Account  # ALIAS

__all__ = ["Account"]

from transect.score.graders.base import reply_text as report_text  # ALIAS

__all__ = ["report_text"]  # ALIAS

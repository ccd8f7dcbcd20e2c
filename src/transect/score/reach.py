from transect.score.leaderboard import calibration_warnings as out_of_reach  # ALIAS

__all__ = ["out_of_reach"]  # ALIAS

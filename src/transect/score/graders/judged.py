from transect.score.graders.panel import Panel as Panel  # ALIAS

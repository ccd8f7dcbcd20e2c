from transect.models.budget import Bill as Bill  # ALIAS

"""Wide tasks: from trusted data or from topics, through three gates, and refreshed when facts change."""

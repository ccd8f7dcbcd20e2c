"""Files that come from people and other tools."""

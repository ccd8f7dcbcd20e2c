"""Other tools' ways into Transect."""

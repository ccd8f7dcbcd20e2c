"""The sheet in which experts edit, approve and reject the tasks of any benchmark in Transect's own format."""

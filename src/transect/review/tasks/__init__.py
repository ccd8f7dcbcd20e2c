"""The sheet in which people edit, approve and reject the tasks of a benchmark."""

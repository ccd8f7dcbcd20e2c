"""The commands. Each is a function that takes the parsed options, calls the library and prints the result.

To add one, write its function here and list it in `transect/cli/__init__.py`.
"""

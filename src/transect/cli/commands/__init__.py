"""One module for each command. A command parses its options, calls one function and prints the result."""

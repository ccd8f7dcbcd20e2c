"""Parse a cell's text into a typed value: a date, a number, a quantity with its unit."""

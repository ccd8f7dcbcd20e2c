"""Options that several commands share, so that each has one name, one help text and one check."""

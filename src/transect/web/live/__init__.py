"""The live web: search services, and fetching pages."""

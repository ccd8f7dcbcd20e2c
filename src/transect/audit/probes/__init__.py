"""Tests of a judge that need no labels: it grades reports that were altered in known ways."""

"""An old import path of the comparator. Import these names from `transect`."""

from transect.cells import Comparator, Match, comparator, compare_cell

__all__ = ["Comparator", "Match", "comparator", "compare_cell"]

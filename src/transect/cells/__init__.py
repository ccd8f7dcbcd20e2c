"""The one typed comparator of cells, for Korean, Chinese, Japanese and English. docs/cells.md lists its rules."""

from transect.cells.blanks import is_blank, is_marker
from transect.cells.column import with_unit
from transect.cells.column_kind import infer_kind
from transect.cells.compare import Comparator, comparator
from transect.cells.result import Match, explain
from transect.cells.search import bears
from transect.cells.single import as_text, compare_cell
from transect.cells.text import clean, fold

__all__ = [
    "Comparator",
    "Match",
    "as_text",
    "bears",
    "clean",
    "comparator",
    "compare_cell",
    "explain",
    "fold",
    "infer_kind",
    "is_blank",
    "is_marker",
    "with_unit",
]

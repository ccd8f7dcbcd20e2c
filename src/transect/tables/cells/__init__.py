"""The one typed comparator of cells, for Korean, Chinese, Japanese and English. docs/cells.md lists its rules."""

from transect.tables.cells.compare import Comparator, comparator
from transect.tables.cells.evidence import bears
from transect.tables.cells.header import with_unit
from transect.tables.cells.kinds import infer_kind
from transect.tables.cells.markers import is_blank, is_marker
from transect.tables.cells.rules import Match, explain
from transect.tables.cells.single import as_text, compare_cell
from transect.tables.cells.text import clean, fold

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

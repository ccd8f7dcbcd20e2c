"""The one typed comparator of cells, for Korean, Chinese, Japanese and English. docs/cells.md lists its rules."""

from transect.cells.blanks import is_blank, is_marker
from transect.cells.column import with_unit
from transect.cells.column_kind import infer_kind
from transect.cells.compare import Comparator, comparator
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.result import TABLE_RULES, Match, Rule, explain
from transect.cells.search import bears
from transect.cells.single import compare_cell
from transect.cells.text import clean, fold
from transect.cells.values import as_text, read_yes_no, yes_no_words

__all__ = [
    "DEFAULT_LEXICON",
    "TABLE_RULES",
    "Comparator",
    "Lexicon",
    "Match",
    "Rule",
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
    "read_yes_no",
    "with_unit",
    "yes_no_words",
]

"""The comparator: whether an answer's cell gives the gold's value. docs/cells.md describes its rules.

Start at `compare.Comparator.compare`. A pair of cells passes through these modules:

1. `text` removes markup and normalises characters.
2. `blanks` recognises cells with no value, and `hedges` those that do not commit to one.
3. `parse/` reads a cell as numbers, dates or words.
4. `match/` holds the rules for each kind of value, and returns a `result.Match`.

`column` reads a header, `column_kind` infers a column's kind, and `settings` holds both for the rules. `normal_forms`
gives the forms by which keys are looked up, and `search` finds a value in a passage. `values` turns Python values into
text and reads yes or no.

No module holds a word list. Words are in `languages/*.toml`, and reach the code through a `lexicon.Lexicon`.
`language` chooses a task's lexicon, by its tag or by the script (`scripts`) of its gold.
"""

from transect.cells.blanks import is_blank, is_marker
from transect.cells.column import with_unit
from transect.cells.column_kind import infer_kind
from transect.cells.compare import Comparator, comparator, compare_cell
from transect.cells.language import lexicon_for, require_language, table_lexicon
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon
from transect.cells.match.numbers import DEFAULT_TOLERANCE
from transect.cells.result import TABLE_RULES, Match, Rule, explain
from transect.cells.search import contains_value
from transect.cells.text import clean, fold
from transect.cells.values import as_text, read_yes_no, yes_no_words

__all__ = [
    "DEFAULT_LEXICON",
    "DEFAULT_TOLERANCE",
    "TABLE_RULES",
    "Comparator",
    "Lexicon",
    "Match",
    "Rule",
    "as_text",
    "clean",
    "comparator",
    "compare_cell",
    "contains_value",
    "explain",
    "fold",
    "infer_kind",
    "is_blank",
    "is_marker",
    "lexicon_for",
    "read_yes_no",
    "require_language",
    "table_lexicon",
    "with_unit",
    "yes_no_words",
]

"""Values that have a word of their own: "free" for 0, 준우승 for second place. No match here is sure."""

from functools import cache

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.sentences import without_ending
from transect.cells.parse.quantities import is_quantity
from transect.cells.result import Match, Rule
from transect.cells.settings import ColumnSettings
from transect.cells.text import has_cjk, plain, split_asides, squash

_MAX_LENGTH = 40
_NONE_OF = word_pattern(r"<blanks.no_value>([^\W\d]{2,10})|([^\W\d]{2,10}?)<blanks.no_value>")
_INFORMATION = word_pattern("<blanks.information>")


@cache
def _values_by_word(lexicon: Lexicon) -> dict[str, str]:
    return {squash(word): value for word, value in lexicon.meanings("words.equivalents").items()}


@cached_per_lexicon
def _value_of(cell: str, lexicon: Lexicon) -> str | None:
    """The value that a whole cell stands for. It may say it twice, as in "🥉 동"."""
    if len(cell) > _MAX_LENGTH:
        return None
    main, known = without_ending(split_asides(plain(cell))[0], lexicon)[0], _values_by_word(lexicon)
    values = {known.get(part) for part in main.split()}
    return known.get(squash(main)) or (values.pop() if len(values) == 1 else None)


def says_none(cell: str, settings: ColumnSettings) -> bool:
    """Whether a cell says that there is none of what the header asks about: 수상 경력 없음 under 수상 내역."""
    found = _NONE_OF(settings.lexicon).fullmatch(squash(cell)) if has_cjk(plain(cell)) else None
    if not found or _INFORMATION(settings.lexicon).search(found[0]):
        return False
    return (found[1] or found[2])[:2] in settings.header.words


def compare_equivalents(gold: str, answer: str, settings: ColumnSettings) -> Match | None:
    """A match if one cell is a word for the other's value, or both are words for one value. Otherwise None."""
    lexicon = settings.lexicon
    ours, theirs = _value_of(gold, lexicon), _value_of(answer, lexicon)
    if not theirs and gold.startswith("0") and says_none(answer, settings):
        theirs = "0"
    if ours and theirs:
        # Many different things are a zero, and notes may tell two first places apart.
        is_same = ours == theirs != "0" and not ("(" in plain(gold) and "(" in plain(answer))
        return Match(True, False, Rule.SAME_NAME) if is_same else None
    if not (ours or theirs) or not is_quantity(answer if ours else gold, lexicon):
        return None
    found = settings.compare_numbers(ours or gold, theirs or answer)
    return found.doubted() if found and found.match else None

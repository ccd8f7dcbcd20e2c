"""Read a cell of numbers: its amounts, whether they form a range, a size or a list, and what else the cell says."""

import re
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, word_pattern
from transect.cells.parse.amounts import Amount, join_parts, scan_amounts
from transect.cells.parse.notation import number_text
from transect.cells.parse.numerals import NUMERAL_START, roman_value
from transect.cells.parse.units import currency_names
from transect.cells.text import MAX_VALUE, fold, plain, split_asides

Shape = Literal["single", "range", "size", "list"]


class Quantity(NamedTuple):
    """A cell's amounts. `words` is what else it says, and is empty when the cell is amounts alone."""

    amounts: tuple[Amount, ...]
    shape: Shape
    bound: str  # "", "about", "over" or "under"
    words: str
    asides: tuple[str, ...]
    direction: int = 0  # -1 or 1 if a word or an arrow says "down" or "up". It is not yet applied to the amount


_RANGE = word_pattern(r"-{1,2}|~|<ranges.to+ranges.through>", re.I)
_BOUND = word_pattern(
    r"(?P<under><amounts.under:word>)|(?P<over><amounts.over:word>)|(?P<about><amounts.about:word>)", re.I
)
_FILLER = word_pattern("<amounts.counter_kinds+amounts.counters+amounts.filler:alone>", re.I)
_DIRECTION = word_pattern(
    r"(?P<down><amounts.decrease:alone>|(?<=°) ?<amounts.south_or_west:word>)"
    r"|(?P<up><amounts.increase:alone>|(?<=°) ?<amounts.north_or_east:word>)",
    re.I,
)
# 만 62세 is 62 full years, and not 10,062.
_AGE_PREFIX = word_pattern(
    r"(?<!\w)(?<!\d )<amounts.age_prefixes> ?"
    r"(?=\d{1,3}(?: ?[-~] ?\d{1,3})?(?:$| ?<units.names.year+units.names.month>))",
    re.I,
)
_PLAIN_NUMBER = lazy(r"(?:\d{1,30}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:\.\d{1,30})?", re.A)
_RATING_SCALE = word_pattern(r"(?<=\d\.\d) ?/ ?(?:5|10)$| <amounts.out_of> (?:5|10|100)$")
_AND_A_HALF = word_pattern(r"(?<![\w-])(<numerals.cardinals>) <amounts.and_a_half>\b")
_ONE_OF_A_RATE = word_pattern(r"(?<![\w.,])1 ?(?=[^\W\d]{1,2}<amounts.per>)")  # the 1 of 1인당
_SPEED = word_pattern(
    r"(?:<amounts.per_hour>([^()]{1,16}?)<units.names.kilometre+amounts.short_kilometre>"
    r"|<amounts.per_second>([^()]{1,16}?)(?<![^\W\d])<units.names.metre>)(?:/[hs])?"
)
_DECIMAL_PLACES = word_pattern(
    r"(?<![\d.])(\d)<units.names.tenth>(?= ?\d<amounts.hundredths+amounts.thousandths>)"
    r"(?: ?(\d)<amounts.hundredths>)?(?: ?(\d)<amounts.thousandths>)?"
)
_MARGIN_OF_ERROR = lazy(r" ?(?:±|\+/-) ?[\d.]{1,20}")
_ACCOUNTING_NEGATIVE = lazy(r"([$€£¥₩]?) ?\(([$€£¥₩]?\d[\d,. ]{0,30}(?:%|[a-zA-Z]{1,8})?)\)( ?[^\d()]{0,12})")
_SIGN_IN_BRACKETS = lazy(r"^\(([-+])\) ?(?=\d)")
_VERSION = lazy(r"\d\.\d{1,2}\.\d|\d\.\d{3}\.\d{1,2}(?!\d)")
_LATIN_WORD = lazy(r"[a-z]+")
ROMAN_NOTE = "roman"  # in `words`, so that a Roman numeral never counts as a plain amount: XL may be a size


@cached_per_lexicon
def read_quantity(cell: str, lexicon: Lexicon = DEFAULT_LEXICON) -> Quantity | None:
    """The amounts of a cell, without those in brackets, or None if it has none."""
    if len(plain(cell)) > MAX_VALUE:
        return None
    text = number_text(cell, lexicon)
    if _PLAIN_NUMBER.fullmatch(text):
        return Quantity((Amount(Fraction(text.replace(",", ""))),), "single", "", "", ())
    if text.isupper() and (value := roman_value(text.lower())):
        return Quantity((Amount(Fraction(value), exact=True),), "single", "", ROMAN_NOTE, ())
    text = _rewrite_notations(text, lexicon)
    main, asides = split_asides(_MARGIN_OF_ERROR.sub("", text))
    if not NUMERAL_START(lexicon).search(main):
        main, asides = re.sub(r"[()\[\]]", " ", text).strip(), []
    if _VERSION.search(main):
        return None
    amounts, gaps, end = join_parts(main, scan_amounts(main, lexicon), lexicon)
    if not amounts:
        return None
    shape = _shape(gaps, lexicon)
    unread = gaps if shape == "list" else gaps[:1]
    rest, direction = " ".join([*unread, main[end:]]), 0
    if shape == "single":
        direction, rest, asides = _split_direction(rest, asides, lexicon)
    bound, words = bound_and_words(rest, lexicon)
    return Quantity(tuple(_share_units(amounts, shape)), shape, bound, words, tuple(asides), direction)


def _split_direction(rest: str, asides: list[str], lexicon: Lexicon) -> tuple[int, str, list[str]]:
    """Take "down" or "up" out of the text around an amount, or out of its notes. Both together are left unread."""
    pattern = _DIRECTION(lexicon)
    if not rest.strip() and not asides:
        return 0, rest, asides
    notes = [note for note in asides if pattern.fullmatch(note.strip())]
    local_minus = lexicon.table("amounts.decrease_in").get(lexicon.language, ())
    said = pattern.finditer(" ".join([rest, *notes]))
    directions = {-1 if found["down"] or found[0] in local_minus else 1 for found in said}
    if len(directions) != 1:
        return 0, rest, asides
    return directions.pop(), pattern.sub(" ", rest), [note for note in asides if note not in notes]


def _rewrite_notations(text: str, lexicon: Lexicon) -> str:
    """Turn "- 5", "(-)5" and an accountant's "(5)" into -5, "4.5/5" into 4.5, and "two and a half" into 2.5."""

    def with_half(found: re.Match[str]) -> str:
        whole = lexicon.numbers("numerals.cardinals")[found[1]]
        return f"{whole}.5" if 1 <= whole <= 10 else found[0]

    if text.startswith("- ") and text.count("-") == 1:
        text = "-" + text[2:]
    text = _SIGN_IN_BRACKETS.sub(r"\1", text)
    text = _AND_A_HALF(lexicon).sub(with_half, _RATING_SCALE(lexicon).sub("", text))
    text = _AGE_PREFIX(lexicon).sub("", text)
    if not text.isascii():
        text = _ONE_OF_A_RATE(lexicon).sub("", text)
        text = _SPEED(lexicon).sub(lambda found: f"{found[1]}km/h" if found[1] else f"{found[2]}m/s", text)
        text = _DECIMAL_PLACES(lexicon).sub(lambda found: "0." + "".join(found.groups("0")), text)
    loss = _ACCOUNTING_NEGATIVE.fullmatch(text)
    return "-" + "".join(loss.groups()) if loss else text


def says_between(before: str, between: str, lexicon: Lexicon) -> bool:
    """Whether the words before and between two values make them a range: "between 3 and 5"."""
    return before in lexicon.word_set("ranges.between") and between in lexicon.word_set("ranges.and")


def _shape(gaps: list[str], lexicon: Lexicon) -> Shape:
    """How amounts relate, from the text before each."""
    if len(gaps) == 1:
        return "single"
    before, *between = (gap.lower() for gap in gaps)
    if len(between) == 1 and (_RANGE(lexicon).fullmatch(between[0]) or says_between(before, between[0], lexicon)):
        return "range"
    return "size" if lexicon.word_set("amounts.by").issuperset(between) else "list"


@cached_per_lexicon
def bound_and_words(rest: str, lexicon: Lexicon) -> tuple[str, str]:
    """The bound and the other words in the text around a cell's amounts."""
    bound = _BOUND(lexicon).search(rest)
    return (bound and bound.lastgroup) or "", fold(_FILLER(lexicon).sub(" ", _BOUND(lexicon).sub(" ", rest)))


def _share_units(amounts: list[Amount], shape: Shape) -> list[Amount]:
    """In 3-5万 km, the multiplier and the unit belong to both numbers."""
    first, last = amounts[0], amounts[-1]
    if shape == "single" or (shape == "list" and not last.unit and not (first.unit and first.unit.currencies)):
        return amounts  # 128 GB: 449
    units = {amount.unit for amount in amounts} - {None}
    shared = []
    for amount in amounts:
        if shape == "range" and amount.scale == 1 and last.scale > 1 and amount.value * last.scale <= last.value:
            amount = amount._replace(value=amount.value * last.scale, scale=last.scale)
        if len(units) == 1 and not amount.unit:
            amount = amount._replace(unit=next(iter(units)))
        shared.append(amount._replace(in_full=last.in_full) if shape == "range" else amount)
    return shared


@cache
def _openings(lexicon: Lexicon) -> tuple[frozenset[str], frozenset[str]]:
    """The Latin words and the other characters with which a cell of amounts alone can begin."""

    def words(*names: str) -> list[str]:
        return [word for name in names for word in lexicon.words(name)]

    around = words("amounts.under", "amounts.over", "amounts.about", "amounts.counters", "amounts.filler")
    around += words("times.morning", "times.dawn", "times.afternoon", "times.evening", "times.noon_or_night")
    around += words("amounts.decrease", "amounts.increase", "amounts.age_prefixes")
    around += words("amounts.per_hour", "amounts.per_second", "sentences.rates")
    around += currency_names(lexicon)
    numerals = words("numerals.cardinals", "numerals.ordinals", "numerals.half_a", "numerals.a")
    prefixes = words("amounts.minus", "amounts.rank_prefixes")
    latin = _LATIN_WORD.findall(" ".join([*around, *numerals, *prefixes]))
    return frozenset(latin), frozenset("".join(around)) | {word[0] for word in prefixes}


def may_be_amounts(text: str, lexicon: Lexicon) -> bool:
    """A quick test of how plain text begins, so that most names need no parsing."""
    if lexicon.uses_cldr and any(map(str.isdigit, number_text(text, lexicon))):
        return True
    if word := _LATIN_WORD.match(text.lower()):
        return word[0] in _openings(lexicon)[0] and bool(NUMERAL_START(lexicon).search(text))
    return not text[:1].isalpha() or text[0] in _openings(lexicon)[1] or bool(NUMERAL_START(lexicon).match(text))


@cached_per_lexicon
def is_quantity(cell: str, lexicon: Lexicon) -> bool:
    """Whether a cell is amounts, with at most a word such as "monthly". A lone "千" is more likely a name."""
    text = plain(cell)
    if len(text) == 1:
        return text.isdecimal()
    if len(text) > MAX_VALUE or not may_be_amounts(text, lexicon):
        return False
    quantity = read_quantity(cell, lexicon)
    return bool(quantity and (not quantity.words or quantity.words in lexicon.word_set("sentences.rates")))

"""Read what a column's header says about its cells: a unit, a multiplier, or that they are years, ranks or codes."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Literal, NamedTuple, get_args

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, word_pattern
from transect.cells.parse.multipliers import split_header_multiplier, written_multiplier
from transect.cells.parse.notation import header_text, number_text
from transect.cells.parse.numerals import NUMERAL_START, read_numeral
from transect.cells.parse.units import Unit, read_unit, unit_name
from transect.cells.text import MAX_VALUE, fold, split_asides

# What a column holds, going by its header. The first that fits wins.
ColumnRole = Literal["year", "date", "rank", "code", "amount", "description", "duration"]


class Header(NamedTuple):
    """What a header says."""

    role: ColumnRole | None = None
    unit: Unit | None = None
    scale: int = 1  # the multiplier of its numbers
    names_language: bool = False  # "English name": a translation is not the value that was asked for
    day_first: bool | None = None  # from a format such as DD/MM/YYYY
    mentions_year: bool = False
    names_period: bool = False  # "2014년": the figures of that year, which are not years themselves
    direction: int = 0  # -1 for "Deficit" or 감소율, whose figures are positive when something fell
    is_age: bool = False
    has_letter_codes: bool = False  # "ISO code", under which NA is Namibia
    words: str = ""  # all of it, folded


def _role_pattern(role: str) -> Callable[[Lexicon], re.Pattern[str]]:
    # Published benchmarks store headers without spaces ("foundingyear"), so most words are looked for at an end.
    lists = f"header.{role}"
    return word_pattern(
        rf"(?!<{lists}.except_starting>)(?:^<{lists}.starts_with>|<{lists}.contains>)"
        rf"|<{lists}.ends_with>$<{lists}.except_ending:not_after>"
        rf"|\b<{lists}.last_word>$|\b<{lists}.has_word>\b|^<{lists}.is>$"
    )


_ROLES = {role: _role_pattern(role) for role in get_args(ColumnRole)}
_MENTIONS_YEAR = word_pattern(
    "<header.mentions_year.except_after:not_after>(?!<header.mentions_year.except_starting>)"
    "<header.mentions_year.contains>"
)
_PERIOD = word_pattern(
    r"(?:\b<header.year.period_words> ?)?(?<![\d,.])(?:19|20)\d\d(?!\d)"
    r" ?(?:<dates.year_markers><dates.year_suffixes>?)?"
)
_DECREASE = word_pattern("<header.signs.decrease:word>")
_CHANGE = word_pattern("<header.signs.either:word>")
_LETTER_CODES = word_pattern("<header.letter_codes:word>")
_AGE = word_pattern("<header.age:word>")
_NAMES_LANGUAGE = word_pattern("<header.languages>")
# A unit outside brackets: "Area in km2", "Area km2", "营收亿元".
_TRAILING_UNIT = word_pattern(
    r"(?:<header.units.introductions:bounded>|[,/_:] ?)([^,/_:]{1,30})$"
    r"| (<header.units.after_space>\b.{0,12})$|(<header.units.unspaced>)$"
)
_RATE = word_pattern(r"<header.units.per> ?[\d,]*0\b|<header.units.rates>")  # "per 1,000 people" multiplies nothing
_FILLER = word_pattern("<header.units.filler:bounded>|:")


@cached_per_lexicon
def read_header(name: str, lexicon: Lexicon = DEFAULT_LEXICON) -> Header:
    """What a column's name says about its cells."""
    text = header_text(name[:MAX_VALUE], lexicon).casefold()
    main, notes = split_asides(text)
    if (trailing := _TRAILING_UNIT(lexicon).search(main)) and not _RATE(lexicon).search(main):
        notes.append(trailing[1] or trailing[2] or trailing[3])
    unit, scale = None, 1
    for note in notes:
        if not _RATE(lexicon).search(note):
            note_unit, note_scale = _unit_and_scale(note, lexicon)
            unit, scale = unit or note_unit, max(scale, note_scale)
    main, periods = _PERIOD(lexicon).subn("", main.replace("_", " "))
    main = main.strip()
    role: ColumnRole | None
    if not lexicon.word_set("header.year.notes").isdisjoint(notes):
        role = "year"
    elif unit or scale > 1:
        role = "duration" if unit and unit.dimension == "time" else None
    else:
        role = next((role for role, pattern in _ROLES.items() if pattern(lexicon).search(main)), None)
    return Header(
        role,
        unit,
        scale,
        names_language=bool(_NAMES_LANGUAGE(lexicon).search(text)),
        day_first=_day_first(text),
        mentions_year=bool(_MENTIONS_YEAR(lexicon).search(main)),
        names_period=bool(periods),
        direction=-1 if _DECREASE(lexicon).search(text) and not _CHANGE(lexicon).search(text) else 0,
        is_age=bool(_AGE(lexicon).search(main)),
        has_letter_codes=bool(_LETTER_CODES(lexicon).search(text)),
        words=fold(text),
    )


def _day_first(header: str) -> bool | None:
    if re.search(r"dd\Wmm", header):
        return True
    return False if re.search(r"^[^y]*mm\Wdd", header) else None


def _unit_and_scale(note: str, lexicon: Lexicon) -> tuple[Unit | None, int]:
    scale, note = split_header_multiplier(note, lexicon)
    for part in map(str.strip, re.split(r"[,;]", note)):
        is_inches = scale == 1 and part in lexicon.word_set("units.also_prepositions")  # "Height (in)"
        name = part if is_inches else _FILLER(lexicon).sub("", part).strip()
        unit, end = read_unit(name, 0, lexicon) or (None, 0)
        if unit and (end == len(name) or unit.dimension == "money"):
            is_ambiguous = name.startswith(lexicon.words("units.weight_or_money"))
            return None if is_ambiguous else unit, scale
    return None, scale


def with_unit(text: str, header: str, gold_header: str, lexicon: Lexicon = DEFAULT_LEXICON) -> str:
    """A bare number with its own header's multiplier and unit written out, where the gold's header has others."""
    own, gold = read_header(header, lexicon), read_header(gold_header, lexicon)
    if (not own.unit and own.scale == 1) or (own.unit, own.scale) == (gold.unit, gold.scale):
        return text
    number = number_text(text, lexicon)
    digits = number.lstrip("-$€£¥₩")
    is_numeral = len(digits) <= 60 and NUMERAL_START(lexicon).match(digits)
    numeral = read_numeral(digits, 0, lexicon) if is_numeral else None
    if not numeral or numeral.end < len(digits) or numeral.scale > 1:
        return text
    if own.scale > 1:
        number += written_multiplier(own.scale, lexicon)
    elif gold.scale > 1:  # with no multiplier of its own, the gold's would be applied to it
        thousands = f"{Decimal(f'{round(numeral.value * 10**9)}e-12'):f}".rstrip("0").rstrip(".")
        number = number.removesuffix(digits) + thousands + written_multiplier(1000, lexicon)
    name = unit_name(own.unit, lexicon) if own.unit else None
    return f"{number} {name}" if name else number

"""Read the amounts in a cell: each numeral with its sign, multiplier and unit, and how they hang together."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from transect.cells.parse.numerals import CARDINALS, ORDINALS, START, Numeral, read_numeral, roman
from transect.cells.parse.units import COUNTERS, CURRENCY, UNITS, Unit, convert, read_unit
from transect.cells.patterns import either, lazy
from transect.cells.text import MAX_VALUE, fold, plain, remembered, split_asides

SECONDS, MINUTES, CLOCK = UNITS["s"], UNITS["min"], Unit("clock")


class Amount(NamedTuple):
    """One value. `others` are less likely readings of the same text: 5m may be five million."""

    value: Fraction
    unit: Unit | None = None
    scale: int = 1  # the multiplier, already applied
    exact: bool = False  # an ordinal, a calendar year or a time of day: no tolerance
    others: tuple["Amount", ...] = ()


class Quantity(NamedTuple):
    """A cell's amounts. `words` is what else it says, and is empty when the cell is amounts alone."""

    amounts: tuple[Amount, ...]
    shape: str  # single, range, size or list
    bound: str  # "", about, over or under
    words: str
    asides: tuple[str, ...]


_BEFORE = lazy(
    r"(?:(?P<minus>(?<![\w%)'\"°$€£¥₩])-|(?<![a-z])(?:minus|negative) |负|零下|영하 ?|마이너스 ?|マイナス|[△▼] ?)|\+)?"
    rf"(?:(?P<money>{CURRENCY}) ?(?P<sign>[$¥] ?)?(?P<late>-)?"
    r"|(?P<rank>第 ?|제 ?|#|(?<![a-z])(?:no\.? ?|rank(?:ed)? |t-?(?=$)))|(?P<percent>百分之))?$",
    re.I,
)
_ORDINAL = lazy(
    r"(?:st|nd|rd|th)(?![a-z])(?: (?:place|edition))?| ?(?:번째|째|회차|위(?!안)|등|届|番目|回目|位(?=$)|等(?=$))", re.I
)
_RANKED = lazy(r" ?[名位届回次期代任章号회대기차호장]")
_LETTER = lazy(r" ?(mm|[kmbt])(?![a-wyz0-9/^])", re.I | re.A)
_LETTER_SCALES = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9, "t": 10**12}
_STORAGE = lazy(r" ?[GT](?![A-Za-z])")  # 256G and 1T
_MORE = lazy(r"[多余여](?=\S)")
_FRACTION = lazy(r" (\d{1,2})/(\d{1,2})(?![\d/])")
_PARTS_OF = lazy(r"分之|分の|분의 ?")
_HALF = lazy(r" ?[半반](?![가-힣])")
_MORNING, _EVENING = "上午|早上|凌晨|午前|오전|새벽|아침", "下午|晚上|中午|午后|오후|저녁|밤"
_TIME = lazy(
    r"(?P<hour>\d{1,4})(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?P<part>\.\d{1,6})?(?![\d:])"
    r"|(?P<oclock>[点时]|시(?!간))(?: ?(?P<past>[0-5]?\d) ?[分분]| ?(?P<half>[半반]))?)?(?: ?(?P<noon>[ap])\.?m\b\.?)?",
    re.I,
)
_DAYPART = lazy(rf"(?:({_MORNING})|({_EVENING})) ?$")


def _time(text: str, start: int) -> tuple[Amount, int, int] | None:
    """A time of day, or a duration written with colons."""
    found = _TIME.match(text, start)
    if not found or not (found["minute"] or found["oclock"] or found["noon"]):
        return None
    hour, minute = int(found["hour"]), 30 if found["half"] else int(found["minute"] or found["past"] or 0)
    part = Fraction("0" + found["part"]) if found["part"] else Fraction(0)
    seconds = hour * 3600 + minute * 60 + int(found["second"] or 0) + part
    daypart = _DAYPART.search(text, max(start - 4, 0), start)
    if found["noon"] or daypart:
        late = found["noon"].lower() == "p" if found["noon"] else bool(daypart and daypart[2])
        seconds += 3600 * (hour % 12 + 12 * late - hour) if hour <= 12 else 0
        return Amount(seconds, CLOCK, exact=True), daypart.start() if daypart else start, found.end()
    clock = Amount(seconds, CLOCK, exact=True)
    if found["oclock"]:
        is_time = hour <= 24 and (found["oclock"] == "시" or found["past"] or found["half"])
        lasting = (Amount(seconds, SECONDS),)
        return (
            (clock._replace(others=lasting), start, found.end())
            if is_time and not text.startswith((" ", "秒"), found.end() + 2)
            else None
        )
    if found["second"]:
        return Amount(seconds, SECONDS, others=(clock,)), start, found.end()
    others = (Amount(seconds / 60, MINUTES), clock)
    return Amount(hour * 60 + minute + part, SECONDS, others=others), start, found.end()


def _with_fraction(text: str, numeral: Numeral) -> Numeral:
    if (mixed := _FRACTION.match(text, numeral.end)) and int(mixed[1]) < int(mixed[2]):
        return Numeral(numeral.value + Fraction(int(mixed[1]), int(mixed[2])), mixed.end())
    parts = _PARTS_OF.match(text, numeral.end)
    if parts and numeral.value and START.match(text, parts.end()) and (top := read_numeral(text, parts.end())):
        return Numeral(top.value / numeral.value, top.end)
    if text.startswith("个半", numeral.end):
        return Numeral(numeral.value + Fraction(1, 2), numeral.end + 2)
    more = _MORE.match(text, numeral.end)  # 300多万
    if more and text[more.end()] in "万亿만억":
        scale = 10**4 if text[more.end()] in "万만" else 10**8
        return Numeral(numeral.value * scale, more.end() + 1, scale)
    return numeral


def _amount(text: str, start: int, floor: int) -> tuple[Amount, int, int] | None:
    """The amount whose numeral starts at `start`, and its span. What lies before `floor` is already read."""
    if timed := _time(text, start):
        return timed
    numeral = None if text.startswith(("百分之", "零下"), start) else read_numeral(text, start)
    if not numeral:
        return None
    value, end, scale, exact = _with_fraction(text, numeral)
    before = _BEFORE.search(text, max(floor, start - 12), start)
    assert before  # every part is optional
    unit = UNITS["%"] if before["percent"] else UNITS.get((before["money"] or "").lower())
    others: tuple[Amount, ...] = ()
    if before["minus"] or before["late"]:
        value = -value
    if suffix := _ORDINAL.match(text, end) or (before["rank"] and _RANKED.match(text, end)):
        return Amount(value, exact=True), before.start(), suffix.end()
    if letter := scale == 1 and _LETTER.match(text, end):
        size = _LETTER_SCALES[letter[1].lower()]
        after = read_unit(text, letter.end())
        literal, stop = read_unit(text, end) or (None, 0)
        if unit or letter[1] in "kKMbB" or (after and after[0].dimension == "money"):
            others = (Amount(value, literal),) if literal and not unit else ()
            value, scale, end = value * size, size, letter.end()
        elif letter[1] == "m" and stop == letter.end():
            others = (Amount(value * size, scale=size), Amount(value, MINUTES))
    if not unit and (storage := _STORAGE.match(text, end)):
        literal = UNITS["g" if storage[0].strip() == "G" else "t"]
        stored = Amount(value, UNITS[storage[0].strip().lower() + "b"], scale, others=(Amount(value, literal), *others))
        return stored, before.start(), storage.end()
    end += bool(_MORE.match(text, end))
    after = read_unit(text, end)
    is_word = after and text[end : after[1]] == " in" and re.match(r" (?![x×])\w", text[after[1] : after[1] + 2])
    if after and not is_word and (not unit or convert(value, after[0], unit)):
        unit = after[0]._replace(currencies=unit.currencies & after[0].currencies) if unit else after[0]
        if "pound" in text[end : after[1]].lower() and not unit.currencies:
            others = (Amount(value, UNITS["gbp"], scale),)
        end = after[1]
        if unit is UNITS["年"] and value >= 1000 and scale == 1 and text[end - 1] in "年년":
            unit, exact = None, True
        elif half := unit.dimension == "time" and _HALF.match(text, end):
            value, end = value + Fraction(1, 2), half.end()
    return Amount(value, unit, scale, exact or bool(before["rank"]), others), before.start(), end


def _sum(first: Amount, second: Amount, gap: str) -> Amount | None:
    """Two parts of one amount: 2 h 30 min, 5 ft 11 in, 1米85."""
    if gap.strip(" ,零") not in ("", "and") or not first.unit or second.value < 0:
        return None
    unit = second.unit
    if first.unit.dimension == "time" and unit == UNITS["m"]:
        unit = MINUTES
    elif first.unit == UNITS["m"] and unit == SECONDS:
        first = Amount(first.value, MINUTES)
    elif not unit and not gap and first.unit == UNITS["m"] and second.value < 100:
        return Amount(first.value + second.value / (10 if second.value < 10 else 100), first.unit)
    elif not unit and not gap and first.unit == UNITS["ft"]:
        unit = UNITS["in"]
    assert first.unit
    if not unit or unit.dimension != first.unit.dimension or unit.dimension not in ("time", "length", "mass"):
        return None
    if second.value * unit.size >= first.unit.size or unit.size >= first.unit.size:
        return None
    return Amount(first.value * first.unit.size / unit.size + second.value, unit)


def scan(text: str) -> Iterator[tuple[Amount, int, int]]:
    """Every amount in plain text, with its span."""
    position = floor = 0
    while found := START.search(text, position):
        read = _amount(text, found.start(), floor)
        if read:
            yield read
            floor = read[2]
        position = max(floor, found.start() + 1)


def summed(text: str, spans: Iterable[tuple[Amount, int, int]]) -> tuple[list[Amount], list[str], int]:
    """Scanned amounts with their parts added up, the text before each, and where the last one ends."""
    amounts: list[Amount] = []
    gaps, end = [], 0
    for amount, start, stop in spans:
        gap, end = text[end:start], stop
        if amounts and not gap and text[start] == "-":  # the dash of 10km-20km is no minus
            amount, gap = amount._replace(value=-amount.value), "-"
        if amounts and (joined := _sum(amounts[-1], amount, gap)):
            amounts[-1] = joined
        else:
            amounts.append(amount)
            gaps.append(gap.strip())
    return amounts, gaps, end


_RANGE = lazy(r"-{1,2}|~|to|through|至|到|에서|부터|から", re.I)
_BOUNDS = {
    "under": "less_than fewer_than under below up_to at_most no_more_than or_less or_fewer < ≤ <= 不足 不到 少于 "
    "低于 小于 不超过 "
    "以下 以内 未满 이하 미만 이내",
    "over": "more_than over above at_least no_less_than or_more > ≥ >= + 超过 超 逾 大于 高于 至少 以上 多 余 이상 "
    "초과 여",
    "about": "about approximately approx around roughly nearly almost circa ca c. est estimated ~ ≈ 约 大约 约为 近 "
    "左右 前后 약 대략 "
    "정도 가량 내외 およそ ほど 程度",
}
_BOUND = lazy("|".join(f"(?P<{name}>{either(words)})" for name, words in _BOUNDS.items()), re.I)
_IDLE_WORDS = f"{COUNTERS} between from and total in_total of 共 共计 总计 合计 为 총 まで 까지 和 及 tied 공동 并列 ="
_IDLE = lazy(either(_IDLE_WORDS), re.I)
_SIMPLE = lazy(r"(?:\d{1,30}|[1-9]\d{0,2}(?:,\d{3}){1,9})(?:\.\d{1,30})?", re.A)
_OUT_OF = lazy(r"(?<=\d\.\d) ?/ ?(?:5|10)$| out of (?:5|10|100)$")  # the scale of a rating
_AND_A_HALF = lazy(r"(?<![\w-])(one|two|three|four|five|six|seven|eight|nine|ten) and a half\b")
_ERROR = lazy(r" ?(?:±|\+/-) ?[\d.]{1,20}")
_ACCOUNTING = lazy(r"([$€£¥₩]?) ?\(([$€£¥₩]?\d[\d,. ]{0,30}(?:%|[a-zA-Z]{1,8})?)\)( ?[^\d()]{0,12})")
_VERSION = lazy(r"\d\.\d{1,2}\.\d|\d\.\d{3}\.\d{1,2}(?!\d)")


# How a cell of amounts alone can begin, apart from a digit or a sign.
_OPENERS = " ".join([*_BOUNDS.values(), _IDLE_WORDS, *CARDINALS, *ORDINALS, "a half minus negative no rank ranked t"])
_OPENERS += " " + " ".join(name for name, unit in UNITS.items() if unit.currencies)
_LATIN_OPENERS = frozenset(re.findall("[a-z]+", _OPENERS))
_OTHER_OPENERS = frozenset(_OPENERS + _MORNING + _EVENING + "第제负零영마マ")
_FIRST_WORD = lazy(r"[a-z]+")


def may_be_amounts(text: str) -> bool:
    """A quick test of plain text that spares most names the full reading."""
    if word := _FIRST_WORD.match(text.lower()):
        return word[0] in _LATIN_OPENERS and bool(START.search(text))
    return not text[:1].isalpha() or text[0] in _OTHER_OPENERS or bool(START.match(text))


@remembered
def _remarks(rest: str) -> tuple[str, str]:
    """The bound and the other words in what surrounds a cell's amounts."""
    bound = _BOUND.search(rest)
    return (bound and bound.lastgroup) or "", fold(_IDLE.sub(" ", _BOUND.sub(" ", rest)))


def _shared(amounts: list[Amount], shape: str) -> list[Amount]:
    """In 3-5万 km, the multiplier and the unit belong to both numbers."""
    if len(amounts) == 1:
        return amounts
    last = amounts[-1]
    units = {amount.unit for amount in amounts} - {None}
    if shape == "list" and not last.unit and not (amounts[0].unit and amounts[0].unit.currencies):
        return amounts  # 128 GB: 449
    for place, amount in enumerate(amounts):
        if shape == "range" and amount.scale == 1 and last.scale > 1 and amount.value * last.scale <= last.value:
            amount = amount._replace(value=amount.value * last.scale, scale=last.scale)
        amounts[place] = amount._replace(unit=next(iter(units))) if len(units) == 1 and not amount.unit else amount
    return amounts


@remembered
def read_quantity(cell: str) -> Quantity | None:
    """The amounts of a cell, leaving aside what is in brackets, or None if it has none."""
    text = plain(cell)
    if len(text) > MAX_VALUE:
        return None
    if _SIMPLE.fullmatch(text):
        return Quantity((Amount(Fraction(text.replace(",", ""))),), "single", "", "", ())
    if text.isupper() and (value := roman(text.lower())):
        return Quantity((Amount(Fraction(value), exact=True),), "single", "", "roman", ())
    text = _OUT_OF.sub("", "-" + text[2:] if text.startswith("- ") and text.count("-") == 1 else text)
    text = _AND_A_HALF.sub(lambda found: f"{CARDINALS[found[1]]}.5", text)
    if loss := _ACCOUNTING.fullmatch(text):
        text = "-" + "".join(loss.groups())
    main, asides = split_asides(_ERROR.sub("", text))
    if not START.search(main):
        main, asides = re.sub(r"[()\[\]]", " ", text).strip(), []
    if _VERSION.search(main):
        return None
    amounts, gaps, end = summed(main, scan(main))
    if not amounts:
        return None
    between, shape = gaps[1:], "list"
    if not between:
        shape = "single"
    elif len(between) == 1 and (_RANGE.fullmatch(between[0]) or (gaps[0] + between[0]).lower() == "betweenand"):
        shape, between = "range", []
    elif all(gap.lower() in ("x", "×", "*", "by") for gap in between):
        shape, between = "size", []
    bound, words = _remarks(" ".join([gaps[0], *between, main[end:]]))
    return Quantity(tuple(_shared(amounts, shape)), shape, bound, words, tuple(asides))

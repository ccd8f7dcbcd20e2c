"""Read the dates in a cell. A date is the span of days that it may mean: a day, a month, a quarter, a year."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from transect.cells.parse.numerals import HAN_DIGITS, ORDINALS, read_numeral
from transect.cells.patterns import either, lazy
from transect.cells.text import CJK, MAX_VALUE, fold, plain, remembered, split_asides

PRESENT = 9999  # the year that stands for the open end of "1988 to present"


class Point(NamedTuple):
    """A date as written. `months` is the length of a quarter, a half, a season, a decade or a century."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    months: int = 0
    swappable: str = ""  # 05/03/2020 may be either way round: "day" or "month", whichever was taken to come first

    def span(self, year: int = 2000) -> tuple[int, int]:
        """The first and last day, counted from year 1. `year` stands in when none is written."""
        year = year if self.year is None else self.year
        first = _day_number(year, self.month or 1)
        if self.day:
            return first + self.day - 1, first + self.day - 1
        return first, _day_number(year, (self.month or 1) + (self.months or (1 if self.month else 12))) - 1

    def swapped(self) -> "Point":
        return self._replace(month=self.day, day=self.month) if self.swappable else self


def _day_number(year: int, month: int) -> int:
    # The calendar repeats every 400 years, which carries it to the years that `date` cannot hold.
    cycles, year = divmod(year + (month - 1) // 12 - 1, 400)
    return date(year + 1, (month - 1) % 12 + 1, 1).toordinal() + cycles * 146097


class Dates(NamedTuple):
    """A cell's dates. `words` is what else it says, and `time` its time of day in minutes."""

    points: tuple[Point, ...]
    is_range: bool
    words: str
    asides: tuple[str, ...]
    time: int | None


_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:3]: number for number, name in enumerate(_MONTH_NAMES.split(), 1)}
_MONTH = rf"(?<![a-z])(?:{_MONTH_NAMES.replace(' ', '|')}|sept|{'|'.join(_MONTHS)})(?![a-z])\.?"
# The year before each era's first.
_ERAS = {
    "中华民国": 1911,
    "民国": 1911,
    "민국": 1911,
    "明治": 1867,
    "大正": 1911,
    "昭和": 1925,
    "平成": 1988,
    "令和": 2018,
}
_ERAS |= {
    "메이지": 1867,
    "다이쇼": 1911,
    "쇼와": 1925,
    "헤이세이": 1988,
    "레이와": 2018,
    "단기": -2333,
    "檀纪": -2333,
    "불기": -544,
}
_ERAS |= {"meiji": 1867, "taisho": 1911, "showa": 1925, "heisei": 1988, "reiwa": 2018, "minguo": 1911, "주체": 1911}
_ERAS |= {
    "顺治": 1643,
    "康熙": 1661,
    "雍正": 1722,
    "乾隆": 1735,
    "嘉庆": 1795,
    "道光": 1820,
    "咸丰": 1850,
    "同治": 1861,
}
_ERAS |= {"光绪": 1874, "宣统": 1908, "광무": 1896, "융희": 1906}
_ERA = lazy(rf"({'|'.join(_ERAS)}) ?(\d{{1,4}}|元|원)(?!\d)( ?[年년])?")
_MONTH_RANGE = lazy(r"([年년] ?\d\d?)(?= ?[-~至到] ?\d\d?([月월]))")
_SHORT_YEAR = lazy(r"(?<![\d.-])\d\d([-.]) ?\d\d?\1 ?\d\d?(?!\d)")
_ERA_LETTER = lazy(r"(?<![a-z])([rhs])(\d\d?)(?=\.\d\d?\.\d|年)")
_SPELT = lazy(
    rf"[{''.join(HAN_DIGITS)}十廿卅千百]{{1,8}}(?= ?(?:[年月日号]|季度|世纪|四半期))"
    rf"|(?<![가-힣])[일이삼사오육칠팔구십백천]{{1,8}}(?=[년월]|일(?![가-힣]))"
)
_ORDINAL_WORD = lazy(rf"(?:(twenty|thirty)[- ])?\b({'|'.join(ORDINALS)})\b")
_WEEKDAY = lazy(
    r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tues?|wed|thu|thurs?|fri|sat|sun)\b\.?,?"
    r"|(?:星期|周)[一二三四五六日天]"
    r"|[월화수목금토일]요일|[月火水木金土日]曜日?|\([월화수목금토일月火水木金土日]\)"
)
_TIME = lazy(
    r"(?:(?<=\d)t|\bat )?(?P<part>上午|下午|晚上|午前|午后|오전|오후)? ?(?<![\d:])(?P<hour>[0-2]?\d)"
    r"(?::(?P<minute>[0-5]\d)(?::\d\d(?:\.\d{1,9})?)?(?!\d)|[时点시](?: ?(?P<past>[0-5]?\d)[分분])?|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<noon>[ap])\.?m\b\.?)?(?:z\b|[+]\d\d:?\d\d|(?<=:\d\d:\d\d)-\d\d:?\d\d| ?(?:utc|gmt)(?:[-+][\d:]{1,5})?"
    r"| [a-z][sd]t\b)?"
)
_SEASONS = {"spring 春 봄": 3, "summer 夏 여름": 6, "autumn fall 秋 가을": 9, "winter 冬 겨울": 12}
_SEASON = {name: month for names, month in _SEASONS.items() for name in names.split()}
_BC = r"b\.? ?c\.?(?:e\.?)?(?![a-z])"
_BEFORE = rf"(?:公元前|西元前|纪元前|기원전|前|(?<![a-z]){_BC}) ?"
_TH = r"(?:st|nd|rd|th)?"
_YEAR = r"\d{4}(?!\d)"
_PATTERNS = [
    r"(?P<y>\d{3,4}) ?(?P<by>[-/.]) ?(?P<m>\d\d?) ?(?P=by) ?(?P<d>\d\d?)(?!\d)\.?",
    rf"(?P<a>\d\d?) ?(?P<by>[-/.]) ?(?P<b>\d\d?) ?(?P=by) ?(?P<y>{_YEAR})",
    r"(?P<a>\d\d?)(?P<by>/)(?P<b>\d\d?)/(?P<yy>\d\d)(?![\d/])",
    r"(?P<yy>\d\d)(?P<by>[-.]) ?(?P<m>\d\d?)(?P=by) ?(?P<d>\d\d?)(?!\d|[-.]\d)\.?",
    r"(?P<yy>\d\d)년 ?(?P<m>\d\d?)월(?: ?(?P<d>\d\d?)일)?",
    r"(?P<y>1[5-9]\d\d|20\d\d)(?P<m>0[1-9]|1[0-2])(?P<d>[0-3]\d)(?!\d)",
    rf"(?P<bc>{_BEFORE})?(?P<century>\d\d?){_TH}[ -]?(?:century|世纪|세기)(?: ?(?P<tens>\d0)(?:年代|년대))?"
    rf"(?P<bce> {_BC})?",
    r"(?P<decade>\d{3}0)(?:'?s\b| ?年代| ?년대)",
    rf"(?:(?P<y>{_YEAR})[年년]?[ -]?)?(?:q(?P<q>[1-4])(?!\d)"
    rf"|[第제]?(?P<quarter>[1-4]){_TH} ?(?:q\b|quarter|季度|(?:/4 ?|사)?분기|四半期)"
    rf"|h(?P<h>[12])(?!\d)|(?P<half>[12上下상하]){_TH} ?(?:h\b|half|半年|半期|반기))"
    rf"(?:(?:,? | of |[-/])?(?P<year>{_YEAR}))?",
    rf"(?P<y>{_YEAR})[年년]? ?(?P<season>{'|'.join(_SEASON)})[季天]?",
    rf"(?P<season>{'|'.join(_SEASON)})(?: of)?,? (?P<y>{_YEAR})",
    rf"(?P<bc>{_BEFORE})?(?P<y>\d{{1,4}}) ?[年년][度도]?"
    rf"(?: ?(?P<m>\d\d?) ?[月월]份?(?: ?(?P<d>\d\d?)(?: ?[日号일]|(?![\d月월:])))?)?",
    r"(?P<m>\d\d?) ?[月월]份?(?: ?(?P<d>\d\d?)(?: ?[日号일]|(?![\d月월:])))?",
    rf"(?P<y>{_YEAR})[-/ ,]{{1,2}}(?P<name>{_MONTH})(?:[-/ ](?P<d>\d\d?){_TH}(?!\d))?(?![, ]{{1,2}}\d{{4}})",
    rf"(?P<d>\d\d?)-(?P<name>{_MONTH})-(?P<yy>\d\d)(?!\d)",
    rf"(?P<d>\d\d?){_TH}(?: of |[-/. ]{{0,2}})(?P<name>{_MONTH})"
    rf"(?:[-/, ]{{0,2}}(?P<y>\d{{3,4}}(?!\d)|\d\d?(?= {_BC}))(?P<bce> {_BC})?)?",
    rf"(?P<name>{_MONTH})(?:[-/ ]?(?:the )?(?P<d>\d\d?){_TH}(?!\d))?"
    rf"(?:(?: of |[-/, ]{{0,4}})(?P<y>\d{{3,4}}(?!\d)|\d\d?(?= {_BC}))(?P<bce> {_BC})?)?",
    rf"(?P<y>{_YEAR})(?:[-/]|\. ?)(?P<m>0?[1-9]|1[0-2])(?![\d年년])\.?",
    rf"(?P<m>0?[1-9]|1[0-2])[-/.](?P<y>{_YEAR})",
    rf"(?P<bc>{_BEFORE})(?P<y>\d{{1,4}})(?!\d)",
    rf"(?P<y>\d{{1,4}}) ?(?P<bce>{_BC})",
    r"(?:(?:ad|a\.d\.|公元|서기) ?(?P<y>\d{1,4})(?![\d年년])|(?P<year>\d{1,4}) ?(?:ad|ce|a\.d\.)(?![a-z]))",
    r"(?P<y>\d{3,4})(?!\d|[,.]\d{3}(?!\d))(?:\.0\b)?",
    r"(?P<m>0?[1-9]|1[0-2])(?:/|\. ?|(?<=0\d)-|-(?=0))(?P<d>[0-3]?\d)(?!\d)\.?",
    rf"(?P<d>\d\d?)(?:{_TH}|[日号일]), ?(?P<y>{_YEAR})",
    r"(?P<d>\d\d?) ?[日号일]",
    rf"(?P<bare>\d\d?)(?!\d){_TH}",
    rf"(?P<present>{either('present now current today ongoing incumbent date 至今 今 现在 现任 현재')})",
]
_FORMS = [lazy(pattern) for pattern in _PATTERNS]
_START = lazy(
    rf"(?<!\d)\d|{_MONTH}|{_BEFORE}\d|(?:公元|서기|\bad) ?\d|\b[qh][1-4]|[第제][1-4]|[上下상하][半반]"
    rf"|\b(?:spring|summer|autumn|fall|winter)"
    r"|\b(?:present|now|current|today|ongoing|incumbent|date)\b|至?今|现[在任]|현재"
)
_RANGE = lazy(r"-{1,2}|~|to|until|till|through|至|到|부터|에서|から")
_IDLE = lazy(either("on in the of from between and since fy year 于 自 从 起 公元 西元 西历 서기 까지 まで 年 년"))


_OPENER = lazy(
    rf"[^a-z{CJK}]|{_MONTH}|[a-z]{{1,2}}(?![a-z])"
    rf"|(?:mon|tue|wed|thu|fri|sat|sun|spring|summer|autumn|fall|winter|from|between)"
    rf"|since|the|year|circa|about|around|approx|early|mid|late|twenty|thirty|bce|{'|'.join([*ORDINALS, *_ERAS])}"
    rf"|[{''.join(HAN_DIGITS)}十廿元公西纪前约于自从第上下星周일이삼사오육칠팔구십천유시기서약제상하]"
)


def may_be_dates(text: str) -> bool:
    """A quick test of how plain text begins, which spares most names the full reading."""
    return bool(_OPENER.match(text.casefold()))


def _spelt(found: re.Match[str]) -> str:
    numeral = read_numeral(found[0].replace("廿", "二十").replace("卅", "三十"), 0)
    return str(numeral.value) if numeral else found[0]


def _era(found: re.Match[str]) -> str:
    year = _ERAS[found[1]] + (int(found[2]) if found[2].isdigit() else 1)
    return f"{year}{found[3] or ''}"


def in_digits(text: str) -> str:
    """Lower-case plain text with spelt-out numerals and era years as digits, and no weekdays."""
    text = _WEEKDAY.sub("", text.casefold())
    text = _ORDINAL_WORD.sub(lambda word: f"{ORDINALS[word[2]] + {'twenty': 20, 'thirty': 30}.get(word[1], 0)}th", text)
    text = _ERA_LETTER.sub(lambda era: str({"r": 2018, "h": 1988, "s": 1925}[era[1]] + int(era[2])), text)
    if not text.isascii():
        text = re.sub("(?<=[一二九])o+", lambda zeros: "〇" * len(zeros[0]), text)
        text = _SPELT.sub(_spelt, text.replace("元月", "1月").replace("유월", "6월").replace("시월", "10월"))
    return _MONTH_RANGE.sub(r"\1\2", _ERA.sub(_era, text.replace("may be", "maybe")))


def _point(parts: dict[str, str]) -> Point | None:
    number = {name: int(part) for name, part in parts.items() if part.isdigit()}
    year = number.get("y", number.get("year"))
    before_christ = "bc" in parts or "bce" in parts
    if "present" in parts:
        return Point(PRESENT)
    if "yy" in number:
        year = number["yy"] + (2000 if number["yy"] < 50 else 1900)
    if year is not None and before_christ:
        year = 1 - year
    if "century" in number:
        first = 1 - number["century"] * 100 if before_christ else (number["century"] - 1) * 100
        return Point(first + number.get("tens", 0), months=120 if "tens" in number else 1200)
    if "decade" in number:
        return Point(number["decade"], months=120)
    if quarter := number.get("q") or number.get("quarter"):
        return Point(year, 3 * quarter - 2, months=3)
    if half := parts.get("h") or parts.get("half"):
        return Point(year, 1 if half in "1上상" else 7, months=6)
    if "season" in parts:
        return Point(year, _SEASON[parts["season"]], months=3)
    month, day = _MONTHS.get(parts.get("name", "")[:3]) or number.get("m"), number.get("d", number.get("bare"))
    swappable = ""
    if "a" in number:
        day_first = number["a"] > 12 or (parts["by"] == "." and number["b"] <= 12)
        month, day = (number["b"], number["a"]) if day_first else (number["a"], number["b"])
        swappable = ("day" if day_first else "month") if month != day and 0 < day <= 12 else ""
    if month == 0 and not day:  # 2020-00-00
        month = None
    if month is not None and not (1 <= month <= 12 and (day or 0) <= _days_in(year, month)):
        return None
    return Point(year, month, day or None, swappable=swappable)


def _days_in(year: int | None, month: int) -> int:
    first, last = Point(year, month).span()
    return last - first + 1


def scan_dates(text: str) -> Iterator[tuple[Point, int, int]]:
    """Every date or part of a date in text from `in_digits`, with its span. An impossible date is skipped whole."""
    position = 0
    while start := _START.search(text, position):
        position = start.start() + 1
        for form in _FORMS:
            if found := form.match(text, start.start()):
                position = found.end()
                if point := _point({name: part for name, part in found.groupdict().items() if part}):
                    yield point, found.start(), position
                break


def complete_range(first: Point, last: Point) -> tuple[Point, Point]:
    """Each end of a range may leave out what the other says: 5-7 March 2020, 2020年3月5日至7日, 2019-20."""
    if last.year is None and last.month is None and first.year is not None and not first.day:
        short = last.day or 0
        if first.month:
            return first, Point(first.year, short) if 1 <= short <= 12 else last
        year = first.year - first.year % 100 + short
        return first, Point(year + 100 * (year < first.year))
    if first.year is None and first.month is None and not last.day and first.day:
        return Point(last.year, first.day) if last.month and first.day <= 12 else Point(first.day), last
    if last.year == PRESENT:
        return first, last
    if first.day and last.day:
        first, last = first._replace(month=first.month or last.month), last._replace(month=last.month or first.month)
    wraps = (first.month or 0) > (last.month or 12)
    if first.year is None and last.year is not None:
        first = first._replace(year=last.year - wraps)
    elif last.year is None and first.year is not None:
        last = last._replace(year=first.year + wraps)
    elif first.year and last.year is not None and last.year <= 0 < first.year:  # 221-206 BC
        first = first._replace(year=1 - first.year)
    return first, last


def _minutes(found: re.Match[str]) -> int:
    hour = int(found["hour"])
    if hour <= 12 and (found["noon"] or found["part"]):
        hour = hour % 12 + 12 * (found["noon"] == "p" or found["part"] in ("下午", "晚上", "午后", "오후"))
    return hour * 60 + int(found["minute"] or found["past"] or 0)


# The commonest notations of one day, which need no scanning.
_WHOLE_DATES = [
    lazy(r"(?P<y>[12][0-9]{3})(?:[-/.年]|년 ?)(?P<m>[0-9]{1,2})(?:[-/.月]|월 ?)(?P<d>[0-9]{1,2})[日일]?"),
    lazy(rf"(?P<name>{_MONTH}) (?P<d>[0-9]{{1,2}}){_TH},? (?P<y>[12][0-9]{{3}})"),
    lazy(rf"(?P<d>[0-9]{{1,2}}) (?P<name>{_MONTH}) (?P<y>[12][0-9]{{3}})"),
]
_ISO = lazy(r"([12]\d{3})(?:-(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8]))?", re.A)


@remembered
def whole_day(text: str) -> Point | None:
    """The day that a text gives in one of those notations, with nothing around it."""
    lower = text.lower() if len(text) <= 24 else ""
    for form in _WHOLE_DATES:
        if (found := form.fullmatch(lower)) and (point := _point(found.groupdict())):
            return point
    return None


@remembered
def read_dates(cell: str) -> Dates | None:
    """The dates of a cell, leaving aside what is in brackets, or None if it has none."""
    if iso := _ISO.fullmatch(cell):
        year, month, day = (int(part) if part else None for part in iso.groups())
        return Dates((Point(year, month, day),), False, "", (), None)
    text = plain(cell)
    if len(text) > MAX_VALUE:
        return None
    if point := whole_day(text):
        return Dates((point,), False, "", (), None)
    if re.fullmatch(r"[12],\d{3}(?: ?- ?[12],\d{3})?", text):
        text = text.replace(",", "")
    text = in_digits(re.sub(r"^-(\d{3,4})$", r"\1 BC", text))
    main, asides = split_asides(text)
    return _read(main, tuple(asides)) or (_read(re.sub(r"[()\[\]]", " ", text), ()) if asides else None)


def _read(text: str, asides: tuple[str, ...]) -> Dates | None:
    clock = _TIME.search(text)
    text = _TIME.sub(" ", text) if clock else text
    points, gaps, end = [], [], 0
    for point, start, stop in scan_dates(text):
        points.append(point)
        gaps.append(text[end:start].strip())
        end = stop
    tail = text[end:].strip()
    open_ended = tail in ("-", "~", "起", "以来", "부터", "から") or gaps[:1] == ["since"]
    if len(points) == 1 and points[0].year and open_ended:
        points, gaps, tail = [*points, Point(PRESENT)], ["", "-"], ""
    is_range = len(points) == 2 and bool(
        _RANGE.fullmatch(gaps[1])
        or (gaps[0], gaps[1]) == ("between", "and")
        or (gaps[1] == "" and points[1].year == PRESENT)
        or (gaps[1] == "/" and points[1].year is None and not points[0].month)
    )
    for place in range(1, len(points)):
        if is_range or _RANGE.fullmatch(gaps[place]):
            points[place - 1 : place + 1] = complete_range(points[place - 1], points[place])
            gaps[place] = ""
    whole = [point for point in points if point.month or point.year is not None]
    if len(whole) < len(points) or _SHORT_YEAR.search(text):
        gaps.append("number")  # something here may be no date, so no verdict on it is sure
    if not whole or whole[0].year == PRESENT:
        return None
    words = fold(_IDLE.sub(" ", " ".join([*gaps, tail])))
    return Dates(tuple(whole), is_range and len(whole) == 2, words, asides, _minutes(clock) if clock else None)

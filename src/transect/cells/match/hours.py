"""Compare opening hours and other spans of the day. The wording around them varies freely, and the times may not."""

from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.text import MAX_VALUE, plain, remembered

_TIME = r"(?<![\d:.])([0-2]?\d)(?::([0-5]\d)(?![\d:.]\d)|(?= ?[ap]\.?m\b))(?: ?([ap])\.?m\b\.?)?"
_SPAN = lazy(rf"{_TIME}(?: ?(?:-+|~|to|至|到|부터|から) ?{_TIME})?")
_DAYPART = lazy("下午|晚上|午后|오후|저녁")  # `quantities` reads these


def _minutes(hour: str, minute: str, half: str) -> int:
    return (int(hour) % 12 + 12 * (half == "p") if half else int(hour)) * 60 + int(minute or 0)


@remembered
def _times(cell: str) -> tuple[set[tuple[int, int]], set[int]]:
    """The spans in a cell, and the times that stand alone, such as a last admission."""
    text = plain(cell).lower()
    found = [] if len(text) > MAX_VALUE or _DAYPART.search(text) else _SPAN.findall(text)
    spans = {(_minutes(*each[:3]), _minutes(*each[3:])) for each in found if each[3]}
    alone = {_minutes(*each[:3]) for each in found if not each[3]}
    return spans, alone - {time for span in spans for time in span}


def compare_hours(gold: str, answer: str) -> Match | None:
    """None unless both cells hold a span of the day. Weekdays and seasons are not read, so nothing here is sure."""
    if ":" not in gold + answer and "：" not in gold + answer:
        return None
    (wanted, noted), (given, added) = _times(gold), _times(answer)
    if not wanted or not given:
        return None
    # 9:00-5:00 may leave out its PM.
    ours, theirs = ({(start % 720, end % 720) for start, end in spans} for spans in (wanted, given))
    if ours == theirs and not (noted and added and noted.isdisjoint(added)):
        return Match(True, False, "same-hours")
    return Match(False, False, "different-time")

"""Compare opening hours and other spans of the day. The wording around the times may differ, and the times may not."""

from transect.cells.lexicon import Lexicon
from transect.cells.parse.times import read_opening_hours
from transect.cells.result import Match, Rule

_HALF_DAY = 12 * 60


def compare_hours(gold: str, answer: str, lexicon: Lexicon) -> Match | None:
    """None unless both cells hold a span of the day. Weekdays and seasons are not read, so no result is sure."""
    if ":" not in gold + answer and "：" not in gold + answer:
        return None
    wanted, given = read_opening_hours(gold, lexicon), read_opening_hours(answer, lexicon)
    if not wanted.spans or not given.spans:
        return None
    # 9:00-5:00 may leave out its PM.
    ours, theirs = ({(start % _HALF_DAY, end % _HALF_DAY) for start, end in side.spans} for side in (wanted, given))
    singles_differ = wanted.single_times and given.single_times and wanted.single_times.isdisjoint(given.single_times)
    if ours == theirs and not singles_differ:
        return Match(True, False, Rule.SAME_HOURS)
    return Match(False, False, Rule.DIFFERENT_TIME)

"""Convert the dates of the calendars in `calendars.toml` to Gregorian ones."""

import re
from contextlib import suppress
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from transect.cells.lexicon import any_text

BUDDHIST_OFFSET = 543
_FIRST_BUDDHIST_YEAR = 2300  # with no era written, a year from this one on is too late to be Gregorian
_PERSIAN_YEAR = r"1[2-4]\d\d"
_PERSIAN_EPOCH = date(622, 3, 21)  # the first day of year 1, by the 33-year cycle


@cache
def _calendars() -> dict[str, Any]:
    import tomllib

    return tomllib.loads((Path(__file__).parents[1] / "calendars.toml").read_text(encoding="utf-8"))


def calendar_of(language: str) -> str:
    """The calendar that a language's dates are usually in."""
    return str(_calendars().get(language, {}).get("calendar", "gregorian"))


def in_gregorian(text: str, language: str) -> str:
    """Plain text with the dates of the language's own calendar converted."""
    match calendar_of(language):
        case "buddhist":
            return _from_buddhist(text, _calendars()[language])
        case "persian":
            return _from_persian(text, _calendars()[language])
    return text


def _from_buddhist(text: str, words: dict[str, Any]) -> str:
    def convert(found: re.Match[str]) -> str:
        is_buddhist = found[1] or _FIRST_BUDDHIST_YEAR <= int(found[2]) < 2800
        return f"{' ' * bool(found[1])}{int(found[2]) - BUDDHIST_OFFSET}" if is_buddhist else found[0]

    return re.sub(rf"({any_text(words['eras'])}\.? ?)?(?<!\d)(\d{{4}})(?!\d)", convert, text)


def _from_persian(text: str, words: dict[str, Any]) -> str:
    """Only whole days are converted: a Persian month or year lies in two Gregorian ones."""

    def convert(found: re.Match[str]) -> str:
        month = int(found["month"]) if found["month"].isdigit() else words["months"].index(found["month"]) + 1
        with suppress(ValueError):
            return _persian_day(int(found["year"]), month, int(found["day"])).isoformat()
        return found[0]

    year, day = rf"(?<!\d)(?P<year>{_PERSIAN_YEAR})(?!\d)", r"(?<!\d)(?P<day>\d\d?)(?!\d)"
    name, era = f"(?P<month>{any_text(words['months'])})", rf"(?: {any_text(words['eras'])}\.?)?"
    for pattern in (rf"{day} {name},? {year}", rf"{year} {name} {day}", rf"{year}/(?P<month>\d\d?)/{day}"):
        text = re.sub(pattern + era, convert, text)
    return text


def _persian_day(year: int, month: int, day: int) -> date:
    def new_year(year: int) -> int:
        return 365 * (year - 1) + (8 * year + 21) // 33

    in_year = 31 * min(month - 1, 6) + 30 * max(month - 7, 0) + day - 1
    if not (1 <= month <= 12 and 1 <= day <= (31 if month <= 6 else 30)) or in_year >= new_year(year + 1) - new_year(
        year
    ):
        raise ValueError("no such day")
    return _PERSIAN_EPOCH + timedelta(new_year(year) + in_year)

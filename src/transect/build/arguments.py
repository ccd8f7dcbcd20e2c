"""Parse the options that the build commands share. This module imports nothing heavy, since `--help` loads it."""

import datetime
import math
import re
from collections.abc import Sequence

from transect.errors import InputError


def parse_language(code: str) -> str:
    """A --language tag in its usual form, such as zh-TW for ZH_TW. An empty one stays empty."""
    if code and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", code):
        raise InputError(f"--language is {code!r}", remedy="Give a code such as ko, zh, zh-TW, ja or en.")
    first, *rest = re.split("[-_]", code)
    return "-".join([first.lower(), *rest])


def parse_as_of(text: str) -> str:
    """An --as-of date as YYYY-MM-DD. An empty one stays empty."""
    if not text:
        return ""
    try:
        day = datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"--as-of is {text!r}, which is not a date", remedy="Write it as YYYY-MM-DD.") from None
    if day > datetime.date.today() + datetime.timedelta(days=1):  # it may be tomorrow in another time zone
        raise InputError(f"--as-of is {day}, which is in the future", remedy="Give today's date or an earlier one.")
    return day.isoformat()


def parse_weights(options: Sequence[str], remedy: str) -> dict[str, float]:
    """The weights of --mix. Each option is NAME=WEIGHT, or several separated by commas. A name may hold a comma."""
    weights: dict[str, float] = {}
    lines = [re.sub(r"(=[^,]*),", "\\1\n", option) for option in options]  # only a comma after a weight separates
    for part in (part for text in lines for part in text.split("\n")):
        name, _, number = (text.strip() for text in part.rpartition("="))
        try:
            weight = float(number.removesuffix("%"))
        except ValueError:
            weight = math.nan
        if not name or name.casefold() in map(str.casefold, weights) or not 0 <= weight < math.inf:
            raise InputError(f"--mix cannot take {part!r}", remedy=remedy)
        weights[name] = weight
    if weights and not any(weights.values()):
        raise InputError("every weight of --mix is 0", remedy=remedy)
    return weights

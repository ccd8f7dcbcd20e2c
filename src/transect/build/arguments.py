"""Reading the values of the options that the builders share. It imports nothing heavy, since `--help` loads it."""

import datetime
import math
import re
from collections.abc import Sequence

from transect.errors import InputError


def check_code(code: str) -> str:
    if code and not re.fullmatch(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*", code):
        raise InputError(f"--language is {code!r}", remedy="Give a code such as ko, zh, zh-TW, ja or en.")
    first, *rest = re.split("[-_]", code)
    return "-".join([first.lower(), *rest])


def check_day(text: str) -> str:
    """An as-of date as YYYY-MM-DD. An empty one stays empty."""
    if not text:
        return ""
    try:
        day = datetime.date.fromisoformat(text.strip())
    except ValueError:
        raise InputError(f"--as-of is {text!r}, which is not a date", remedy="Write it as YYYY-MM-DD.") from None
    if day > datetime.date.today() + datetime.timedelta(days=1):  # it is tomorrow somewhere
        raise InputError(f"--as-of is {day}, which is in the future", remedy="Give today's date or an earlier one.")
    return day.isoformat()


def parse_weights(options: Sequence[str], remedy: str) -> dict[str, float]:
    """Each option is NAME=WEIGHT, or several with commas between. A name may hold a comma too."""
    weights: dict[str, float] = {}
    for part in (part for option in options for part in re.sub(r"(=[^,]*),", "\\1\n", option).split("\n")):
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

"""A number as a workbook's number format displays it: its decimals, its thousands separators and its percent sign."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

from transect.files.values import to_text

_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].')  # also colours and padding
_PLACES = re.compile(r"(?P<whole>[#0?][#0?,]*?)?(?:\.(?P<decimals>[#0?]*))?(?P<scale>,*)")
_GENERAL_DIGITS = 10  # the most that a cell with no format shows of a fraction
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def displayed_number(value: float, number_format: str) -> str:
    """The digits that a cell shows. A negative number always gets a minus sign, and currency signs are left out.

    A format for fractions or exponents, or one with conditions, counts as no format.
    """
    section = number_format.split(";")[0]
    code = _LITERAL.sub("", section).strip(" ()+-$€£¥₩")
    places = _PLACES.fullmatch(code.replace("%", "").replace(" ", ""))
    if not places or not places[0] or re.search(r"\[[<>=]", number_format):
        return to_text(value if abs(value) >= 10**_GENERAL_DIGITS else float(f"{value:.{_GENERAL_DIGITS}g}"))
    whole, decimals = places["whole"] or "", places["decimals"] or ""
    number = Decimal(f"{value:.15g}") * (100 if "%" in code else 1) / 1000 ** len(places["scale"])
    number = number.quantize(Decimal(10) ** -len(decimals), context=_ROUNDING)
    digits, _, fraction = format(abs(number), ",f" if "," in whole else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    text = ("-" if number < 0 else "") + digits.zfill(whole.count("0")) + (f".{fraction}" if fraction else "")
    literals = "".join(quoted or escaped for quoted, escaped in _LITERAL.findall(section)).strip(" ()$€£¥₩")
    if "%" in code or literals == "%":
        return f"{text}%"
    return text + literals if places["scale"] else text  # the M of 1.2M

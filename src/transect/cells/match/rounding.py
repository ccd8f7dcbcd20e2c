"""For a gold that was rounded for display: an answer with more digits is right if it rounds to the gold."""

from fractions import Fraction

from transect.cells.caching import lazy
from transect.cells.column import Header
from transect.cells.lexicon import Lexicon
from transect.cells.match.numbers import compare_numbers
from transect.cells.parse.notation import number_text
from transect.cells.parse.quantities import read_quantity
from transect.cells.result import Match, Rule

_ONE_NUMBER = lazy(r"\D*(\d[\d, ]*)(?:\.(\d+))?\D*")
_JUST_UNDER = 1 - Fraction(1, 10**9)


def compare_rounded(gold: str, answer: str, header: Header, lexicon: Lexicon, strict: bool) -> Match | None:
    """A match if the answer rounds to the gold at the gold's last digit, or else None."""
    written = _ONE_NUMBER.fullmatch(number_text(gold, lexicon))
    wanted, given = read_quantity(gold, lexicon), read_quantity(answer, lexicon)
    if not (written and wanted and given) or header.role in ("rank", "code"):
        return None
    decimals = written[2] or ""
    steps = int("".join(filter(str.isdecimal, written[1])) + decimals)  # 613 for 0.613
    if not steps:  # no relative tolerance reaches from zero
        amount, zero = given.amounts[0], wanted.amounts[0]
        is_bare = given.shape == "single" and not (given.words or given.asides or given.bound or wanted.bound)
        is_near = amount.unit in (None, zero.unit) and 2 * abs(amount.value) * 10 ** len(decimals) < 1
        return Match(True, True, Rule.WITHIN_TOLERANCE) if is_bare and is_near else None
    # A half rounds away from zero: 0.6125 gives 0.613, and 0.6135 does not.
    half_step = Fraction(1, 2 * steps)
    is_lower_half = given.amounts[0].value == wanted.amounts[0].value * (1 - half_step)
    found = compare_numbers(gold, answer, header, half_step * (1 if is_lower_half else _JUST_UNDER), lexicon, strict)
    return found if found and found.match else None

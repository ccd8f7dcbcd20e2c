"""A multiplier that only the question states: the gold says 3.25, and the whole answer is in trillions."""

import re
from collections import Counter
from collections.abc import Iterable

from transect.cells import is_blank

_MULTIPLIER = re.compile(
    r"(?<=\d) ?((?:thousand|million|billion|trillion|[kmbt]|[mbt]n)\b|[千百]?[万亿億兆]亿?|[천백]?[만억조])",
    re.IGNORECASE,
)
_FEWEST = 3


def implied_multiplier(gold: Iterable[str], answers: Iterable[str]) -> str:
    """The multiplier that nearly all of an answer's column has and none of the gold's, or nothing."""
    given = [_MULTIPLIER.findall(text[:100].lower()) for text in answers if text and not is_blank(text[:100])]
    ((word, count),) = Counter(found[0] for found in given if len(found) == 1).most_common(1) or [("", 0)]
    if count < max(_FEWEST, 0.8 * len(given)) or any(map(_MULTIPLIER.search, gold)):
        return ""
    return word


def without(text: str, multiplier: str) -> str:
    return _MULTIPLIER.sub(lambda found: "" if found[1].lower() == multiplier else found[0], text)

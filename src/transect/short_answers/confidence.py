"""Find the confidence that a reply states: "Confidence: 80%", "Confidence: 0.8", or "I am 80% sure"."""

import re
from collections.abc import Mapping

from transect.cells import Lexicon
from transect.cells.lexicon import word_pattern

_NUMBER = r"\d{1,3}(?:[.,]\d{1,6})?(?!\d)"
_FIGURE = re.compile(
    rf"(?<![\d.-])(?P<low>{_NUMBER}|\.\d{{1,6}})(?:\s?[%％]?\s?[-–~]\s?(?P<high>{_NUMBER}))?"
    rf"(?P<percent>\s?\\?[%％])?(?:\s?/\s?(?P<scale>\d{{1,3}}))?"
)
# The label, a scale in brackets, and the rest of the line. A heading has its figure on the next line.
_LABELLED = word_pattern(
    r"(?:[(\[<]|#{1,6} )?[*_]{0,2}<short_answer.confidence_labels:word>[*_]{0,2}"
    r"(?: ?\((?P<scale>[^()\n]{1,20})\))?[*_\"]{0,2}"
    r"(?: ?[:：=>][*_]{0,2}\s{0,8}|[ \t]{0,8}\n\s{0,8}(?=[*_]{0,2}\d)| (?=\d{1,3} ?%))(?P<rest>[^\n]{1,200})",
    re.IGNORECASE,
)
_IN_WORDS = word_pattern(rf"(?<![\d.])({_NUMBER}) ?[%％] ?<short_answer.confident:word>", re.IGNORECASE)
_MAX_WORDS_BEFORE = 20  # characters, as in "Confidence: fairly high (80%)". A later figure is about something else
_TOP_OF_SCALE = re.compile(r"[-–~] ?(\d{1,3})")


def stated_confidence(text: str, lexicon: Lexicon) -> float | None:
    """The last confidence that the text states, from 0 to 1. A word such as "high" is none."""
    for found in reversed(list(_LABELLED(lexicon).finditer(text))):
        if (confidence := read_confidence(found["rest"], found["scale"] or "")) is not None:
            return confidence
    in_words = _IN_WORDS(lexicon).findall(text)
    return read_confidence(f"{in_words[-1]}%") if in_words else None


def without_confidence(text: str, lexicon: Lexicon) -> str:
    """The text without each label of confidence and the rest of its line."""
    return _LABELLED(lexicon).sub("", text)


def confidence_field(fields: Mapping[str, object]) -> float | None:
    """The `confidence` of a line of answers, or of a system's JSON reply."""
    return read_confidence(str(fields.get("confidence")))


def read_confidence(text: str, scale: str = "") -> float | None:
    """A figure as a share: 80%, 80, 0.8 and 8/10 are all 0.8, and a range is its middle. `scale` is as in "1-5"."""
    found = _FIGURE.search(text)
    if not found or found.start() > _MAX_WORDS_BEFORE:
        return None
    ends = [float(end.replace(",", ".")) for end in (found["low"], found["high"]) if end]
    figure = sum(ends) / len(ends)
    if found["percent"]:
        top = 100
    elif found["scale"]:
        top = int(found["scale"])
    elif of_label := _TOP_OF_SCALE.search(scale):
        top = int(of_label[1])
    elif found[0] == "1" or any(map(str.isalpha, text[: found.start()])):  # certain or 1%; or "high, in 3 sources"
        return None
    else:
        top = 1 if figure <= 1 else 100
    return round(figure / top, 8) if top and figure <= top else None

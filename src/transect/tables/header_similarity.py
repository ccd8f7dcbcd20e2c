"""How similar two headers are, by their words alone, and which script a text is written in."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import fuzz

from transect.cells import DEFAULT_LEXICON, Lexicon, clean, fold
from transect.cells.match.contradictions import Sense, opposite_senses

SIMILAR = 0.8  # from this `similarity` on, one header is a respelling or a longer form of the other

_MAX_LENGTH = 300  # characters that are read
_BRACKETED = re.compile(r"[(\[（【][^()\[\]（）【】]*[)\]）】]")
_SIGN = re.compile("[%#+$€£¥₩]")
_WORD = re.compile(rf"[a-z]+|\d+|[^\W\d_a-z]+|{_SIGN.pattern}")
_CAMEL_CASE_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SCRIPTS = {  # in order of precedence, for a text that mixes them
    "hangul": re.compile("[가-힣ᄀ-ᇿ]"),
    "kana": re.compile("[ぁ-ヺ]"),
    "han": re.compile("[㐀-鿿]"),
    "other": re.compile("[Ͱ-ჿ]"),
    "latin": re.compile("[A-Za-zÀ-ɏ]"),
}


class HeaderName(NamedTuple):
    """The normalised forms of a header."""

    whole: str  # without case, spaces or punctuation
    stem: str  # also without what is in brackets, such as a unit
    words: tuple[str, ...]


@lru_cache(maxsize=4096)
def parse_header_name(header: str) -> HeaderName:
    """Normalise a header for `similarity` and `conflict`."""
    text = clean(header[:_MAX_LENGTH])
    words = _words(text)
    return HeaderName("".join(words), "".join(_words(_BRACKETED.sub(" ", text))), words)


def _words(text: str) -> tuple[str, ...]:
    signs = _SIGN.findall(text)  # folding may drop them, and "Change" is not "Change %"
    words = _WORD.findall(fold(_CAMEL_CASE_BOUNDARY.sub(" ", text)))
    return (*(word for word in words if word not in signs), *signs)


def similarity(a: HeaderName, b: HeaderName) -> float:
    """From 0 to 1. It is at least `SIMILAR` if one header contains the other."""
    if not a.stem or not b.stem:
        return 0.0
    score = max(fuzz.ratio(a.whole, b.whole), fuzz.ratio(a.stem, b.stem)) / 100
    short, long = sorted((a, b), key=lambda name: (len(name.stem), name.whole))
    return SIMILAR + 0.2 * score if _contains(long, short) else score


def _contains(long: HeaderName, short: HeaderName) -> bool:
    """Whether a header has every word of a shorter one or, outside ASCII, all its characters in order."""
    if short.stem.isascii():
        stem_words = (word for word in short.words if word in short.stem)
        return all(any(_is_same_word(word, other) for other in long.words) for word in stem_words)
    remaining = iter(long.whole)
    return len(short.stem) > 1 and all(char in remaining for char in short.stem)


def _is_same_word(a: str, b: str) -> bool:
    return fuzz.ratio(a, b) >= 85 or (min(len(a), len(b)) >= 3 and (a.startswith(b) or b.startswith(a)))


def conflict(a: HeaderName, b: HeaderName, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether two headers contradict each other, however similar they look: in a number, or as opposites."""
    in_a, in_b = ({word.lstrip("0") for word in name.words if word.isdigit()} for name in (a, b))
    if in_a - in_b and in_b - in_a:
        return True
    senses_a, senses_b = _senses(a, lexicon), _senses(b, lexicon)
    in_both = {group for group, _ in senses_a} & {group for group, _ in senses_b}
    return bool(in_both - {group for group, _ in senses_a & senses_b})  # a group in which they share no side


def surely_differ(a: HeaderName, b: HeaderName, lexicon: Lexicon = DEFAULT_LEXICON) -> bool:
    """Whether a `conflict` needs no judge. Numbers of unlike lengths may be one thing: FY23 and 2023, 7th and 2018."""
    lengths_a, lengths_b = ({len(word) for word in name.words if word.isdigit()} for name in (a, b))
    same_words = [word for word in a.words if not word.isdigit()] == [word for word in b.words if not word.isdigit()]
    return conflict(a, b, lexicon) and (not lengths_a or not lengths_b or (same_words and lengths_a == lengths_b))


@lru_cache(maxsize=4096)
def _senses(name: HeaderName, lexicon: Lexicon) -> set[Sense]:
    """The sides that a header takes in groups of opposites, such as minimum and maximum."""
    known = opposite_senses("tables.header_opposites", lexicon)
    return {sense for word in known if word in (name.words if word.isascii() else name.whole) for sense in known[word]}


@lru_cache(maxsize=65_536)
def script(text: str) -> str:
    """The writing system of a text, or "" if it has no letters. It is "latin" only if there is no other."""
    return next((name for name, letters in _SCRIPTS.items() if letters.search(text, 0, _MAX_LENGTH)), "")


def in_different_scripts(a: str, b: str) -> bool:
    """Whether two texts are in different scripts, so that one could be a translation of the other."""
    return bool(script(a) and script(b)) and script(a) != script(b)

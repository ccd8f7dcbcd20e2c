"""Vowel signs and tone marks, where folding has dropped them: they may be left out, but not changed."""

from unicodedata import category, normalize

from transect.cells.caching import cached, lazy
from transect.cells.lexicon import Lexicon
from transect.cells.result import Match, Rule
from transect.cells.text import fold, plain

_WORD_BREAK = lazy(r"[\s\-,.;:()/]+")
_ONLY_VIETNAMESE = lazy("[ơưƠƯ\u1ea0-\u1ef9]")


@cached
def marked_words(text: str) -> dict[str, str]:
    """The marks of each word, under its folded form. They are sorted, since Hòa and Hoà are one word."""
    found: dict[str, str] = {}
    for word in _WORD_BREAK.split(plain(text).casefold()):
        marks = [char for char in normalize("NFD", word) if category(char) == "Mn" or char == "đ"]
        found[fold(word)] = "".join(sorted({*marks, *found.get(fold(word), "")}))
    return found


def without_marks(text: str) -> str:
    """A text's letters without the vowel signs and tone marks on them."""
    return "".join(char for char in text if category(char)[0] != "M")


def is_tonal(text: str, lexicon: Lexicon) -> bool:
    """Whether a text is Vietnamese, whose marks make other words, by its task's language or by its own letters."""
    return lexicon.language == "vi" or bool(_ONLY_VIETNAMESE.search(plain(text)))


def check_marks(gold: str, answer: str, found: Match, lexicon: Lexicon) -> Match:
    """A match, unless a word that the two cells share has other marks in each: bán (sell) and bàn (table).

    In a language without tones, another accent is more likely a slip, and only makes the match unsure.
    """
    if plain(gold).isascii() and plain(answer).isascii():
        return found
    ours, theirs = marked_words(gold), marked_words(answer)
    changed = [word for word in ours.keys() & theirs.keys() if ours[word] != theirs[word]]
    # A writer who uses marks means something by leaving one out, and one syllable alone could be many words.
    is_deliberate = (any(ours.values()) and any(theirs.values())) or len(ours) == 1
    if changed and is_deliberate and (is_tonal(gold, lexicon) or is_tonal(answer, lexicon)):
        return Match(False, False, Rule.DIFFERENT_TEXT)
    return found.doubted(any(ours[word] and theirs[word] for word in changed))

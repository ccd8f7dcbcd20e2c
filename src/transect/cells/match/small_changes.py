"""Find a small change that makes another value of a text, though the two share nearly all their words."""

from itertools import pairwise

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.words import tokens
from transect.cells.text import HAN, HANGUL, plain, split_asides, squash

_MAX_LENGTH = 18  # characters: a longer text is no name or code
_TWO_SYLLABLES = lazy(f"[{HAN}]{{2}}|[{HANGUL}]{{2}}")
_NUMBER_SUFFIX = lazy(r"(?<!\d)(\d{1,3})(?:-\d{1,2}|[A-Za-z])\b")
_ARROW = word_pattern(r"[→⇒⟶➔➜➡]|[-=]>| <ranges.to+ranges.towards> |<ranges.through> ")
_ANOTHER_THING = word_pattern("<names.possessives>?<names.other_things+people.relatives>")


def replaces_one_character(gold: str, answer: str) -> bool:
    """Whether two short texts differ in one Han character or Hangul syllable: 강서구 갑 and 강서구 을."""
    first, second = (squash(split_asides(plain(cell))[0]) for cell in (gold, answer))
    if len(first) != len(second) or len(first) > _MAX_LENGTH:
        return False
    changed = [ours + theirs for ours, theirs in zip(first, second, strict=True) if ours != theirs]
    return len(changed) == 1 and bool(_TWO_SYLLABLES.fullmatch(changed[0]))


def extends_number(short: str, long: str) -> bool:
    """Whether a number in a name or an address gains a letter or a part: 12 and 12B, 12 and 12-1."""
    bare, count = _NUMBER_SUFFIX.subn(r"\1", long)
    return count == 1 and squash(bare) == squash(short)


def swaps_counts(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the same numbers go with other words: "3 gold, 1 silver" and "1 gold, 3 silver"."""
    first, second = tokens(gold, lexicon), tokens(answer, lexicon)
    if sorted(first) != sorted(second):
        return False
    for step in (1, -1):  # a number may count the word after it, or the word before it
        ours, theirs = (
            {(number, word) for number, word in pairwise((*text[::step], "")) if number.isdigit() and len(number) < 4}
            for text in (first, second)
        )
        if ours == theirs or len(ours) < 2:
            return False
    return [word.isdigit() for word in first] == [word.isdigit() for word in second]


def reverses_route(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether one text leads from A to B, and the other has B before A."""
    for route, other in ((gold, answer), (answer, gold)):
        stops = [squash(stop) for stop in _ARROW(lexicon).split(plain(route))]
        places = [squash(other).find(stop) for stop in dict.fromkeys(stops) if stop]
        if min(places, default=-1) >= 0 and places != sorted(places):
            return True
    return False


def extends_name(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether a name gains an ending that makes it something else: a law's decree, a larger model, a relative."""
    name, whole = squash(short), squash(split_asides(long)[0])
    return whole.startswith(name) and bool(_ANOTHER_THING(lexicon).fullmatch(whole, len(name)))

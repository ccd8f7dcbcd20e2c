"""Tell a typing mistake from a change of letter that makes another word."""

from rapidfuzz.distance import OSA

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon
from transect.cells.match.hanja import is_sino_korean
from transect.cells.match.marks import without_marks
from transect.cells.match.romanisation import is_likely_typo
from transect.cells.parse.words import numerals, words
from transect.cells.text import HANGUL, has_cjk

_DOUBLED = lazy(r"(\w)(?=\1)")
_SHORT_WORD = lazy(f"[{HANGUL}]{{1,2}}")
_OTHER_LAST_VOWEL = lazy(r"(\w{3,})[aeiou](\w{1,2}) \1[aeiou]\2")


def is_misspelt(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether two names differ only by a likely typing mistake."""
    first, second = words(gold, lexicon), words(answer, lexicon)
    ours, theirs = "".join(first), "".join(second)
    if has_cjk(ours):
        return _is_cjk_typo(ours, theirs) and not _are_other_korean_words(first, second)
    shortest = min(len(ours), len(theirs))
    if (ours[1:] == theirs or theirs[1:] == ours) and gold[0].isupper() and answer[0].isupper():
        return False  # Methane and Ethane
    if shortest >= 8 and not numerals(first) and _DOUBLED.sub("", ours) == _DOUBLED.sub("", theirs):
        return True  # the wrong letter doubled: Mediterranean and Meditteranean
    allowed = 0 if shortest < 5 else 1 if shortest < 12 else 2
    if OSA.distance(ours, theirs, score_cutoff=allowed) > allowed:
        return False
    if len(first) != len(second):
        return not any(len(word) <= 2 for word in set(first) ^ set(second))
    return all(a == b or _is_typo(a, b) for a, b in zip(first, second, strict=True))


def _is_cjk_typo(first: str, second: str) -> bool:
    """One character is a whole syllable, so only a long name stays the same name when one changes."""
    shortest = min(len(first), len(second))
    changed = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) == len(second) and len(changed) == 1:
        return shortest >= 5 and is_likely_typo(*changed[0])
    return shortest >= 7 and OSA.distance(first, second, score_cutoff=1) <= 1


def _are_other_korean_words(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """A loanword has several spellings. In a code, or a word that can be written in Hanja, each syllable counts."""
    changed = set(first) ^ set(second)
    is_code = bool(numerals(first)) and all(map(_SHORT_WORD.fullmatch, changed))
    return bool(changed) and (is_code or all(map(is_sino_korean, changed)))


def differ_by_a_vowel(first: str, second: str) -> bool:
    """Another vowel near the end, or another vowel sign, makes another word: Andersen and Anderson, कमला and कमली."""
    if _OTHER_LAST_VOWEL.fullmatch(f"{first} {second}"):
        return True
    return not first.isascii() and without_marks(first) == without_marks(second)


def _is_typo(first: str, second: str) -> bool:
    """Short words that differ at an end are other words: Mario and Maria, Ming and Ping, Alien and Aliens."""
    short, long = sorted((first, second), key=len)
    if len(short) <= 5 and (short[0] != long[0] or short[-1] != long[-1]) and sorted(short) != sorted(long):
        return False
    if differ_by_a_vowel(first, second):
        return False
    return len(long) >= 4 and OSA.distance(first, second) <= (1 if len(short) < 9 else 2)

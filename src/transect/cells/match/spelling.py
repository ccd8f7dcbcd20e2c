"""Whether two names differ by a slip of the pen, or by a letter that makes another word."""

from rapidfuzz.distance import OSA

from transect.cells.match.romanisation import is_slip
from transect.cells.parse.words import numerals, words
from transect.cells.patterns import lazy
from transect.cells.text import has_cjk

_DOUBLED = lazy(r"(\w)(?=\1)")
_SUBSTANCE = lazy(r"(\w{3,})(?:[ai]te|ide|[aey]ne|[oa]se|[oa]l) \1(?:[ai]te|ide|[aey]ne|[oa]se|[oa]l)")


def is_misspelt(gold: str, answer: str) -> bool:
    first, second = words(gold), words(answer)
    ours, theirs = "".join(first), "".join(second)
    shortest = min(len(ours), len(theirs))
    if has_cjk(ours):
        # One character is a whole syllable: only a long name survives losing one.
        changed = [(a, b) for a, b in zip(ours, theirs, strict=False) if a != b]
        if len(ours) == len(theirs) and len(changed) == 1:
            return shortest >= 5 and is_slip(*changed[0])
        return shortest >= 7 and OSA.distance(ours, theirs, score_cutoff=1) <= 1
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


def are_substances(first: str, second: str) -> bool:
    """In chemistry one letter of the ending names another substance: sulfate and sulfite."""
    return bool(_SUBSTANCE.fullmatch(f"{first} {second}"))


def _is_typo(first: str, second: str) -> bool:
    """Short words that differ at an end are other words: Mario and Maria, Ming and Ping, Alien and Aliens."""
    short, long = sorted((first, second), key=len)
    if len(short) <= 5 and (short[0] != long[0] or short[-1] != long[-1]) and sorted(short) != sorted(long):
        return False
    if are_substances(first, second):
        return False
    return len(long) >= 4 and OSA.distance(first, second) <= (1 if len(short) < 9 else 2)

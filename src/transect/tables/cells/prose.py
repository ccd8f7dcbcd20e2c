"""Compare free text by the words that it shares. Rules can only guess here, so nothing in this file is sure."""

from itertools import pairwise

from rapidfuzz.distance import OSA

from transect.tables.cells.lists import items, pair_items
from transect.tables.cells.names import DISTINGUISHING, compare_names
from transect.tables.cells.patterns import lazy
from transect.tables.cells.rules import Match
from transect.tables.cells.text import has_cjk, plain, remembered, split_asides
from transect.tables.cells.words import contradiction, numerals, terms, words

LONGEST = 3000  # characters that are looked at
_SENTENCE = 20  # terms: past this, a text has clauses, and one word no longer turns the whole
_DIFFERENT = Match(False, False, "different-text")
_SIMILAR, _CONTAINED = Match(True, False, "similar-text"), Match(True, False, "contained")
_PHRASES = lazy(r"[,;/、|()\n。:]")


@remembered
def _pieces(text: str) -> tuple[str, ...]:
    """Words, with each CJK character as one."""
    return tuple(piece for word in words(text) for piece in (word if has_cjk(word) else [word]))


@remembered
def _openings(text: str) -> frozenset[str]:
    return frozenset(piece[:3] for piece in _pieces(text))


def _akin(first: str, second: str) -> bool:
    """One word in two forms: Cir. and Circuit, landing and landed, or a slip of one letter."""
    short, long = sorted((first, second), key=len)
    if len(short) < 3 or not short.isalpha():
        return False
    return long.startswith(short[:5]) or (len(short) >= 6 and OSA.distance(short, long, score_cutoff=1) <= 1)


def _covered(text: str, other: str) -> float:
    """The share of a text's words that the other has too."""
    ours, theirs = set(_pieces(text)), set(_pieces(other))
    openings = _openings(other)
    akin = [word for word in ours - theirs if word[:3] in openings and any(_akin(word, each) for each in theirs)]
    return (len(ours & theirs) + len(akin)) / max(len(ours), 1)


def _renumbered(gold: str, answer: str) -> bool:
    """Whether a numeral of the gold gives way to another: Apollo 11 and Apollo 12, 8号 and 6号."""
    first, second = _pieces(gold), _pieces(answer)
    lost, new = (set(numerals(a)) - set(numerals(b)) for a, b in ((first, second), (second, first)))
    if not lost or not new:
        return False
    if len(set(numerals(first))) == len(set(numerals(second))):
        return True

    def settings(pieces: tuple[str, ...], wanted: set[str]) -> set[tuple[str, str]]:
        padded = ("", *pieces, "")
        before = {(word, "#") for word, number in pairwise(padded) if wanted.intersection(numerals((number or "x",)))}
        return before | {
            ("#", word) for number, word in pairwise(padded) if wanted.intersection(numerals((number or "x",)))
        }

    return bool(settings(first, lost) & settings(second, new))


def _another_thing(short: str, long: str) -> bool:
    """Whether a word right beside the shorter text makes it something else: Zen 3, West Virginia, vice president."""
    brief = _pieces(split_asides(plain(short))[0])
    for phrase in _PHRASES.split(plain(long)):
        full = _pieces(phrase)
        for start in range(len(full) - len(brief) + 1):
            if brief and full[start : start + len(brief)] == brief and len(full) - len(brief) <= 2:
                added = full[:start] + full[start + len(brief) :]
                follows = full[start + len(brief) :][:1]
                return bool(DISTINGUISHING.search(" ".join(added)) or (numerals(follows) and not numerals(brief[-1:])))
    return False


def _by_words(gold: str, answer: str, describes: bool) -> Match:
    wanted, given = terms(gold), terms(answer)
    shared = len(wanted & given)
    if not shared and not _openings(gold) & _openings(answer):
        return _DIFFERENT
    recall, precision = _covered(gold, answer), _covered(answer, gold)
    if not shared and 1 not in (recall, precision):
        return _DIFFERENT
    if min(len(wanted), len(given)) >= _SENTENCE and shared < 0.7 * max(len(wanted), len(given)):
        return _SIMILAR if shared >= (0.15 if describes else 0.6) * min(len(wanted), len(given)) else _DIFFERENT
    if _renumbered(gold, answer):
        return Match(False, False, "different-numeral")
    if clash := contradiction(gold, answer):
        return Match(False, False, clash)
    if recall == precision == 1 and not describes and _pieces(gold) == _pieces(answer)[::-1] and len(wanted) > 2:
        return Match(False, False, "opposite")  # Alice beat Bob, Bob beat Alice
    if recall == 1:
        buried = precision < 0.1 and not describes  # enough words will hold any short gold
        return _DIFFERENT if buried or _another_thing(gold, answer) else _CONTAINED
    if precision == 1:
        enough = shared >= 2 or (recall >= (0.2 if len(answer) > 3 else 0.3) and len(answer) > 1)
        return _CONTAINED if enough and not _another_thing(answer, gold) else _DIFFERENT
    if describes:
        return _SIMILAR if shared >= 2 or max(recall, precision) >= 0.2 else _DIFFERENT
    # Two names that each have a word of their own are two things, unless nearly all of one is in the other.
    most = max(recall, precision) >= (0.85 if has_cjk(gold) else 0.75) or (recall >= 0.65 and precision <= 0.4)
    return _SIMILAR if most and shared >= 2 else _DIFFERENT


def _akin_items(gold: str, answer: str) -> Match:
    found = compare_names(gold, answer)
    return found if found.match or found.sure else _by_words(gold, answer, describes=False)


def _alike(item: str, other: str) -> bool:
    """Whether two items have one build, as rival values do and as a value and a remark on it do not."""
    if bool(has_cjk(item)) != bool(has_cjk(other)) or bool(numerals(words(item))) != bool(numerals(words(other))):
        return False
    sizes = sorted(len(_pieces(text)) for text in (item, other))
    return item[0].islower() == other[0].islower() and sizes[1] <= max(sizes[0] + 1, sizes[0] * 2 * bool(has_cjk(item)))


def compare_prose(gold: str, answer: str, *, describes: bool) -> Match:
    """With `describes`, the texts are descriptions, of which the gist is enough."""
    gold, answer = plain(gold)[:LONGEST], plain(answer)[:LONGEST]
    if (
        not describes
        and not _openings(gold).isdisjoint(_openings(answer))
        and len(items(gold)) + len(items(answer)) > 2
    ):
        pairing = pair_items(gold, answer, _akin_items)
        rivals = [item for item in pairing.extra if any(_alike(item, other) for other in items(gold))]
        if pairing.paired and rivals:
            if pairing.missing:
                return Match(False, False, "different-items")
            return Match(False, False, "guess-list" if pairing.paired == 1 else "extra-items")
        if pairing.paired and not pairing.missing:
            return _CONTAINED if not contradiction(gold, answer) else _DIFFERENT
        if pairing.paired and not pairing.extra:
            if any(_alike(item, other) for item in pairing.missing for other in items(answer)):
                return Match(False, False, "missing-items")
            return _by_words(gold, answer, describes)
    found = _by_words(gold, answer, describes)
    main, notes = split_asides(gold)
    if not found.match and notes and main and not split_asides(answer)[1]:  # the gold's remark need not be repeated
        return _by_words(main, answer, describes)
    return found

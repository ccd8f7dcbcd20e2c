"""Compare free text by the words that it shares. Rules can only guess here, so nothing in this file is sure."""

from itertools import pairwise
from string import ascii_lowercase

from rapidfuzz.distance import OSA

from transect.cells.match.lists import finer_items, items, pair_items
from transect.cells.match.names import DISTINGUISHING, compare_names
from transect.cells.match.spelling import are_substances
from transect.cells.parse.words import contradiction, numerals, terms, words
from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.text import fold, has_cjk, plain, remembered, split_asides, squash

LONGEST = 3000  # characters that are looked at
_SENTENCE = 20  # terms: past this, a text has clauses, and one word no longer turns the whole
_DIFFERENT = Match(False, False, "different-text")
_SIMILAR, _CONTAINED = Match(True, False, "similar-text"), Match(True, False, "contained")
_CODE = lazy(r"(?<![a-z\d.])(?:[a-z]{1,9}\d[a-z\d]{0,9}|\d{1,9}[a-z]{1,2})(?![a-z\d])")
_ORDINARY = lazy(r"(?<![\w'])[a-z]{4,}")
_PROPER = lazy(r"(?:(?:[A-Z][\w.']*|of|the)(?: |$)){1,5}")
_SCHOOL = lazy(r"\w{2,10}(?:大学|学院|대학교)")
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
    alike = long.startswith(short[:5]) or (len(short) >= 6 and OSA.distance(short, long, score_cutoff=1) <= 1)
    return alike and not are_substances(first, second)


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


def _recoded(gold: str, answer: str) -> bool:
    """Whether each text has a code that the other lacks, and the two are alike: WC1N 2LX and WC1N 2DA."""
    ours, theirs = (set(_CODE.findall(fold(text))) for text in (gold, answer))
    lost, new = ({code.strip(ascii_lowercase) for code in own} for own in (ours - theirs, theirs - ours))
    return not lost.isdisjoint(new)


def _renamed(short: str, long: str) -> bool:
    """Whether a proper name gains a subtitle, or a word or an initial inside it: 北京大学 and 北京师范大学."""
    if long.startswith(f"{short}: ") and long[len(short) + 2].isupper():
        return True
    if _SCHOOL.fullmatch(short) and _SCHOOL.fullmatch(long):
        return short not in long and short[0] == long[0]
    if not (_PROPER.fullmatch(short) and _PROPER.fullmatch(long)):
        return False
    added = [word for word in words(long) if word not in words(short)]
    initials = all(any(len(word) == 1 and word.isalpha() for word in side) for side in (added, words(short)))
    return initials or (len(added) == 1 and squash(short) not in squash(long) and bool(DISTINGUISHING.search(added[0])))


def _another_thing(short: str, long: str) -> bool:
    """Whether a word right beside the shorter text makes it something else: Zen 3, West Virginia, vice president."""
    if _renamed(plain(short), plain(long)):
        return True
    brief = _pieces(split_asides(plain(short))[0])
    for phrase in _PHRASES.split(plain(long)):
        full = _pieces(phrase)
        for start in range(len(full) - len(brief) + 1):
            if brief and full[start : start + len(brief)] == brief and len(full) - len(brief) <= 2:
                added = full[:start] + full[start + len(brief) :]
                follows = full[start + len(brief) :][:1]
                return bool(
                    DISTINGUISHING.search(("" if has_cjk(long) else " ").join(added))
                    or (numerals(follows) and not numerals(brief[-1:]))
                )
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
    if _renumbered(gold, answer) or (not describes and _recoded(gold, answer)):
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
    most = max(recall, precision) >= (0.9 if has_cjk(gold) else 0.75)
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


def _is_worded(text: str) -> bool:
    """Whether a text is its writer's own wording, which no answer will repeat, and not a name or a list."""
    if has_cjk(text):
        return "。" in text
    return len(_ORDINARY.findall(text)) >= 5 and len(items(text)) <= 3


def lists_more(gold: str, answer: str) -> bool:
    """Whether one cell has more items than the other, all of one build."""
    splits = (sorted((split(gold), split(answer)), key=len) for split in (items, finer_items))
    return any(0 < len(few) < len(many) and all(_alike(item, few[0]) for item in many) for few, many in splits)


def compare_prose(gold: str, answer: str, *, describes: bool) -> Match:
    """With `describes`, the texts are descriptions, of which the gist is enough."""
    gold, answer = plain(gold)[:LONGEST], plain(answer)[:LONGEST]
    describes = describes or _is_worded(gold)
    if not describes and answer in finer_items(gold) and lists_more(gold, answer):
        return Match(False, False, "missing-items")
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

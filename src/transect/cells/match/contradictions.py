"""Find the few words by which two similar texts say opposite things: a negation, or a pair of opposites."""

from functools import cache

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.parse.words import words
from transect.cells.result import Rule
from transect.cells.text import HAN, KANA, fold, has_cjk

# What is negated follows the negation in English and Chinese, and comes before it in Korean and Japanese.
_NEGATION = word_pattern(
    r"\b(?:<negation.words>|<negation.unless_number_follows>(?! \d))\b(?: <negation.skipped>\b){0,2} ?(?P<word>\w{0,5})"
    r"|<negation.han><negation.han_skipped>?(?P<han>\w{0,2})"
    r"|(?<![가-힣])<negation.before_verb> (?P<verb>\w?)"
    r"|(?P<stem>\w{1,2}?)<negation.stem_endings>? ?<negation.after_stem>"
    rf"|(?P<base>[{HAN}]{{1,2}})[{KANA}]{{0,6}}?<negation.after_kana>"
)
_REVERSAL = word_pattern("<negation.reversals>")
_MAX_SHORT_TEXT = 60
_MAX_REVERSED_TEXT = 16

Sense = tuple[str, str]  # a group of opposites and one of its sides: ("north_south", "north")


@cache
def opposite_senses(name: str, lexicon: Lexicon) -> dict[str, frozenset[Sense]]:
    """The senses of each word in a table of opposites, such as `"opposites.cells"`. 남 is both "male" and "south"."""
    senses: dict[str, frozenset[Sense]] = {}
    for groups in lexicon.entries(name):
        for group, sides in groups.items():
            for side, listed in sides.items():
                for word in listed:
                    senses[word] = senses.get(word, frozenset()) | {(group, side)}
    return senses


def take_opposite_sides(first: frozenset[Sense], second: frozenset[Sense]) -> bool:
    """Whether, in some group of opposites, each of two texts has a side that the other lacks."""
    return not {group for group, _ in first - second}.isdisjoint(group for group, _ in second - first)


@cache
def _senses_by_word(lexicon: Lexicon) -> dict[str, frozenset[Sense]]:
    """In cells, only words of one script oppose each other: a text in two scripts may be one with its translation."""
    return {
        word: frozenset((f"{group} {_script(word)}", side) for group, side in senses)
        for word, senses in opposite_senses("opposites.cells", lexicon).items()
    }


def _script(word: str) -> str:
    return "hangul" if "가" <= word[0] <= "힣" else "han" if word[0] >= "\u3040" else "alphabet"


@cached_per_lexicon
def _senses(text: str, lexicon: Lexicon) -> frozenset[Sense]:
    """The senses of a text's words. In CJK, each character and each pair of characters may be a word."""
    candidates = set(words(text, lexicon))
    for word in words(text, lexicon):
        if not word.isascii():
            candidates.update(word, (word[at : at + 2] for at in range(len(word) - 1)))
    known = _senses_by_word(lexicon)
    return frozenset(sense for word in candidates if word in known for sense in known[word])


def are_opposites(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether each text is one word alone, and the two are opposites: Win and Loss, 남 and 여."""
    if len(gold) > 10:
        return False
    known = _senses_by_word(lexicon)
    first = known.get(fold(gold))
    return first is not None and take_opposite_sides(first, known.get(fold(answer), frozenset()))


@cached_per_lexicon
def _negated(folded: str, lexicon: Lexicon) -> set[str]:
    """The start of each word that a text negates. It is empty for a bare "not"."""
    return {found[found.lastgroup or 0] for found in _NEGATION(lexicon).finditer(folded)}


def has_negation(text: str, lexicon: Lexicon) -> bool:
    """Whether a short text holds a negation."""
    return len(text) <= _MAX_SHORT_TEXT and bool(_negated(fold(text), lexicon))


def _negates(folded: str, other: str, lexicon: Lexicon) -> bool:
    """Whether a text negates something that the other affirms. A bare "not" negates the whole text."""
    theirs = _negated(other, lexicon)
    return any((word in other if word else not theirs) for word in _negated(folded, lexicon) - theirs)


def _reverses(folded: str, other: str, lexicon: Lexicon) -> bool:
    """Whether only the first of two short texts says that the thing ended: 운행 중단 and 운행."""
    if folded.isascii() or len(folded) > _MAX_REVERSED_TEXT or not has_cjk(other):
        return False
    # With other words, as in 우천으로 경기 취소 for 우천, it may be something else that ended.
    rest, count = _REVERSAL(lexicon).subn("", folded.replace(" ", ""))
    return count > 0 and rest in other.replace(" ", "") and not _REVERSAL(lexicon).search(other)


def _negates_by_prefix(ours: set[str], theirs: set[str], lexicon: Lexicon) -> bool:
    """Whether one of our words is one of theirs with a negative prefix: "unpaid" and "paid"."""
    prefixes = lexicon.words("negation.prefixes")
    prefixed = [word for word in ours - theirs if word.startswith(prefixes)]
    stems = {word.removeprefix(prefix) for word in prefixed for prefix in prefixes}
    return any(len(stem) >= (4 if stem.isascii() else 2) for stem in stems & theirs)


def contradiction(gold: str, answer: str, lexicon: Lexicon) -> Rule | None:
    """The rule by which two similar texts contradict each other, if they do."""
    if gold == answer:
        return None
    if _negates(fold(gold), fold(answer), lexicon) or _negates(fold(answer), fold(gold), lexicon):
        return Rule.NEGATION
    if _reverses(fold(gold), fold(answer), lexicon) or _reverses(fold(answer), fold(gold), lexicon):
        return Rule.NEGATION
    first, second = set(words(gold, lexicon)), set(words(answer, lexicon))
    if _negates_by_prefix(first, second, lexicon) or _negates_by_prefix(second, first, lexicon):
        return Rule.NEGATION
    return Rule.OPPOSITE if take_opposite_sides(_senses(gold, lexicon), _senses(answer, lexicon)) else None

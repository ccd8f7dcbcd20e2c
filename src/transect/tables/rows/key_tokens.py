"""Compare keys by their tokens, each weighted by its rarity in the column, as in TF-IDF.

Alone, "Elmbrook" may be a town. In a list of universities that has one Elmbrook, it is that member.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from transect.cells import Lexicon
from transect.cells.lexicon import word_pattern
from transect.cells.match.name_parts import DISTINGUISHING_WORD
from transect.cells.text import CJK

_TOKEN = re.compile(rf"[{CJK}]|\d+(?:\.\d+)*|[^\W\d{CJK}]+|\+")
_IGNORED_ENDING = word_pattern("<tables.ignored_endings>$")
_INSTITUTION = word_pattern("<tables.institution_endings>$")
_GENERIC_COUNT = 3  # a token in this many keys describes the whole set more than one member
_MAX_SEARCHED_COUNT = 40  # a token in more keys is too common to find candidates by
_RAREST_TOKENS = 4  # of a key, by which candidates are found
_MAX_SHORT_NAME = 6  # CJK characters
_MIN_LEAD = 0.15  # by which the best value's score must beat the next

Tokens = tuple[str, ...]  # words, numbers, and single CJK characters


class TokenOverlap(NamedTuple):
    """How much an answer's key has in common with a gold value, by the weights of their tokens."""

    value: str  # the gold value, in its normal form
    gold_tokens: Tokens
    answer_tokens: Tokens
    share_of_both: float  # the Dice coefficient
    share_of_shorter: float  # 1 if one has all the tokens of the other

    @property
    def score(self) -> float:
        return (self.share_of_both + self.share_of_shorter) / 2


_NO_OVERLAP = TokenOverlap("", (), (), 0, 0)


@lru_cache(maxsize=4096)
def tokenise(text: str, lexicon: Lexicon) -> Tokens:
    """The tokens of a value's loose form. A long word loses an ending that does not change its meaning."""
    tokens, ending = _TOKEN.findall(text[:200]), _IGNORED_ENDING(lexicon)
    return tuple([ending.sub("", token) if len(token) > 6 else token for token in tokens])


class TokenIndex:
    """The tokens of one of the gold's key columns."""

    def __init__(self, loose_forms: Mapping[str, str], lexicon: Lexicon) -> None:
        """`loose_forms` maps the normal form of each value to its loose form."""
        self.tokens_by_value = {value: tokenise(text, lexicon) for value, text in loose_forms.items()}
        self.values_by_token: dict[str, list[str]] = defaultdict(list)
        for value, tokens in self.tokens_by_value.items():
            for token in set(tokens):
                self.values_by_token[token].append(value)


class TokenMatcher:
    """Compares an answer's keys with a key column. A token that is common in either table carries little weight."""

    def __init__(self, index: TokenIndex, answer_keys: Iterable[Tokens], lexicon: Lexicon) -> None:
        self._tokens_by_value, self._values_by_token = index.tokens_by_value, index.values_by_token
        self._lexicon = lexicon
        self._answer_counts = Counter(token for key in answer_keys for token in set(key))
        self._generic_count = min(_GENERIC_COUNT, max(2, len(self._tokens_by_value)))
        self._weights: dict[str, int] = {}

    def values_sharing_rare_token(self, key: Tokens) -> set[str]:
        """The gold values that have one of a key's rarest tokens."""
        groups = [self._values_by_token[token] for token in sorted(set(key)) if token in self._values_by_token]
        rarest = sorted(groups, key=len)[:_RAREST_TOKENS]
        return {value for values in rarest if len(values) <= _MAX_SEARCHED_COUNT for value in values}

    def rank(self, key: Tokens, values: Iterable[str], ignored: frozenset[str]) -> list[TokenOverlap]:
        """The overlaps of a key with the values that it has much in common with, the best first."""
        overlaps = (self.overlap(key, value, ignored) for value in values)
        found = [overlap for overlap in overlaps if overlap.share_of_shorter > 0.5 and not self.is_variant(overlap)]
        return sorted(found, key=lambda overlap: (-overlap.score, overlap.value))

    def overlap(self, key: Tokens, value: str, ignored: frozenset[str]) -> TokenOverlap:
        """Compare a key with a gold value. An `ignored` token is left out, unless both have it."""
        gold = self._tokens_by_value[value]
        if ignored:
            dropped = ignored - set(gold).intersection(key)
            gold = tuple([token for token in gold if token not in dropped])
            key = tuple([token for token in key if token not in dropped])
        shared = self._weight(set(gold).intersection(key))
        if not shared:
            return TokenOverlap(value, gold, key, 0, 0)
        sizes = self._weight(set(gold)), self._weight(set(key))
        return TokenOverlap(value, gold, key, 2 * shared / sum(sizes), shared / min(sizes))

    def names_only_first(self, ranking: list[TokenOverlap], evidence: float, *, is_category: bool) -> bool:
        """Whether a key is a longer or shorter name of the first value in its ranking, and of no other.

        `evidence` counts the values in its row that only that member has. A category has a few values, which the
        question itself lists, so any tokens that tell one from the others are enough to name it.
        """
        best = ranking[0]
        if not _leads_clearly(ranking):
            return False
        if is_category and best.share_of_shorter == 1 and len(ranking) == 1:
            return True
        short, long = sorted((best.gold_tokens, best.answer_tokens), key=len)
        if all(token.isascii() for token in short):
            return self._is_same_latin_name(best, short, long, evidence)
        return _is_same_cjk_name(best, short, long, evidence)

    def is_ambiguous(self, key: Tokens, values: Iterable[str]) -> bool:
        """Whether a key has only tokens that several members share, and does not fit exactly one of `values`."""
        all_generic = all(len(self._values_by_token.get(token, ())) >= _GENERIC_COUNT for token in key)
        return all_generic and sum(set(key) <= set(self._tokens_by_value[value]) for value in values) != 1

    def is_variant(self, overlap: TokenOverlap) -> bool:
        """Whether two similar keys differ in a way that makes them different things, such as a numeral or "Pro"."""
        gold, answer = overlap.gold_tokens, overlap.answer_tokens
        short, long = sorted(("".join(gold), "".join(answer)), key=len)
        return (
            self._is_other_institution(short, long)
            or _initials_differ(gold, answer)
            or self._adds_distinguishing_character(short, long)
            or self._adds_distinguishing_token(gold, answer)
            or self._adds_distinguishing_token(answer, gold)
        )

    def _is_same_latin_name(self, overlap: TokenOverlap, short: Tokens, long: Tokens, evidence: float) -> bool:
        """Stricter than for CJK, since one more word often makes another title."""
        if _is_supported_by_row(overlap, evidence):
            return True
        if overlap.share_of_shorter != 1:
            return False
        if len(short) > 1 and overlap.share_of_both > 0.6:
            return True
        extra = set(short) ^ set(long)
        return overlap.share_of_both > 0.4 and all(self._is_generic(token) or not token.isascii() for token in extra)

    def _is_other_institution(self, short: str, long: str) -> bool:
        """A short institution's name with characters put inside it is another one: 云岚大学 is not 云岚师范大学."""
        return len(short) < 6 and short not in long and bool(_INSTITUTION(self._lexicon).search(short))

    def _adds_distinguishing_character(self, short: str, long: str) -> bool:
        """One more character, such as a compass direction, makes another place: 남가람 is not 가람."""
        if len(long) != len(short) + 1:
            return False
        prefixes = self._lexicon.word_set("tables.place_prefixes")
        distinguishing = DISTINGUISHING_WORD(self._lexicon)
        return any(
            (char in prefixes or distinguishing.match(char)) and long[:position] + long[position + 1 :] == short
            for position, char in enumerate(long)
        )

    def _adds_distinguishing_token(self, tokens: Tokens, other: Tokens) -> bool:
        """Whether `tokens` has a numeral, a last letter ("Line A") or a word such as "North" that `other` lacks."""
        in_most_keys = max(self._generic_count, len(self._tokens_by_value) / 2)
        extra = [token for token in tokens if token not in other and self._count(token) < in_most_keys]
        if not extra:
            return False
        last = tokens[-1]
        if any(token[0].isdigit() and (token == last or not self._is_generic(token)) for token in extra):
            return True
        if extra[-1] == last and len(last) == 1 and last.isascii():
            return True
        text = "".join(f" {token} " if token.isascii() else token for token in extra)
        return bool(DISTINGUISHING_WORD(self._lexicon).search(text))

    def _count(self, token: str) -> int:
        """How many keys have a token, in the gold or in the answer, whichever is more."""
        return max(len(self._values_by_token.get(token, ())), self._answer_counts.get(token, 1))

    def _is_generic(self, token: str) -> bool:
        return self._count(token) >= self._generic_count

    def _weight(self, tokens: set[str]) -> int:
        """Weights are integers, so that a sum does not depend on the order of the set."""
        for token in tokens.difference(self._weights):
            self._weights[token] = round(10_000 * self._count(token) ** -0.5)
        return sum(map(self._weights.__getitem__, tokens))


def _leads_clearly(ranking: list[TokenOverlap]) -> bool:
    best = ranking[0]
    # A value that only adds to the best one, as Heron Bay does to Heron, does not compete with it.
    rivals = (other for other in ranking[1:] if not set(best.gold_tokens) < set(other.gold_tokens))
    second = next(rivals, _NO_OVERLAP)
    return (best.share_of_shorter == 1 and second.share_of_shorter < 0.9) or best.score - second.score > _MIN_LEAD


def _is_supported_by_row(overlap: TokenOverlap, evidence: float) -> bool:
    return evidence >= 1 and overlap.share_of_both > 0.7


def _is_same_cjk_name(overlap: TokenOverlap, short: Tokens, long: Tokens, evidence: float) -> bool:
    if overlap.share_of_shorter < 1:
        if len(short) == len(long) <= _MAX_SHORT_NAME:
            return False  # a short name with one character changed is another name
        mostly_shared = overlap.share_of_shorter > 0.8 and overlap.share_of_both > 0.7
        return mostly_shared or _is_supported_by_row(overlap, evidence)
    if overlap.share_of_both > 0.5 or evidence >= 1:
        return True
    if "".join(short) in "".join(long):
        return len(short) > 2
    return len(short) > 1 and short[0] == long[0]  # an abbreviation, as 岚超 is of 岚西亚足球超级联赛


def _initials_differ(a: Tokens, b: Tokens) -> bool:
    """Ann W. Lee is not Ann H. W. Lee."""
    in_a, in_b = ([token for token in side if len(token) == 1 and token.isalpha()] for side in (a, b))
    return bool(in_a and in_b) and in_a != in_b and "".join(a + b).isascii()

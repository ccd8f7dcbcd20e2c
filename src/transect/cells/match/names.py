"""Compare two cells that hold names, with any hedge, note in brackets or translation beside the name.

A mismatch is seldom sure: names that look unlike may be translations or aliases. `name_rules` compares the bare names.
"""

import re
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.hedges import ALTERNATIVE, HEDGE, adds_alternative, adds_hedge
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.contradictions import contradiction
from transect.cells.match.name_parts import DISTINGUISHING_WORD, NAME_SEPARATOR
from transect.cells.match.name_rules import compare_bare_names
from transect.cells.match.people import shorter_forms
from transect.cells.parse.words import numerals, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import CJK, fold, has_cjk, plain, split_asides, squash

_MAX_LENGTH = 300
_BILINGUAL = lazy(rf"([{CJK}][{CJK}· ]*+)[/ ,-]{{0,3}}([^{CJK}\d、;]{{3,}})|([^{CJK}\d、;]{{3,}})([{CJK}][{CJK}· ]*+)")
_ALSO_KNOWN_AS = word_pattern(r"^<names.also_known_as>[: ]*", re.I)


def compare_names(gold: str, answer: str, lexicon: Lexicon) -> Match:
    """Whether two cells name the same thing."""
    gold, answer = plain(gold), plain(answer)
    if max(len(gold), len(answer)) > _MAX_LENGTH:
        return Match(squash(gold) == squash(answer), False, Rule.DIFFERENT_TEXT)
    if adds_alternative(gold, answer, lexicon):
        return Match(False, squash(gold) in map(squash, ALTERNATIVE(lexicon).split(answer)), Rule.GUESS_LIST)
    if not adds_hedge(gold, answer, lexicon):
        return _compare_with_variants(gold, answer, lexicon)
    hedge = HEDGE(lexicon)
    if any(hedge.match(aside) and fold(hedge.sub("", aside)) for aside in split_asides(answer)[1]):
        return Match(False, False, Rule.GUESS_LIST)  # Oslo (maybe Bergen)
    return _compare_with_variants(gold, hedge.sub("", answer).strip(" (") or answer, lexicon).doubted()


class _NotedPair(NamedTuple):
    """Two names that did not match as they stand, each split into its main part and its notes in brackets."""

    gold: str
    answer: str
    gold_main: str
    gold_notes: list[str]
    answer_main: str
    answer_notes: list[str]
    as_they_stand: Match
    lexicon: Lexicon


def _compare_with_variants(gold: str, answer: str, lexicon: Lexicon) -> Match:
    found = compare_bare_names(gold, answer, lexicon)
    if found.match or found.sure or not (_variants(gold, lexicon) or _variants(answer, lexicon)):
        return found
    pair = _NotedPair(gold, answer, *split_asides(gold), *split_asides(answer), found, lexicon)
    return first_result(_RULES, pair) or found


@cached_per_lexicon
def _variants(name: str, lexicon: Lexicon) -> list[str]:
    """The other ways in which a cell gives its one name: without its note or nickname, or in one of two scripts."""
    main, asides = split_asides(name)
    found = [main] if asides and main else []
    if len(asides) > 1:
        found.append(re.sub(r"\([^()]*\)$", "", name).strip())
    found += shorter_forms(main)
    if has_cjk(main) and (both := _BILINGUAL.fullmatch(main)):
        found += [part for part in both.groups() if part and not DISTINGUISHING_WORD(lexicon).fullmatch(fold(part))]
    return found


def _only_notes_differ(pair: _NotedPair) -> Match | None:
    """Notes may tell two things of one name apart: Georgia (country) is not Georgia (state)."""
    if not (pair.gold_notes and pair.answer_notes) or squash(pair.gold_main) != squash(pair.answer_main):
        return None
    ours, theirs = " ".join(pair.gold_notes), " ".join(pair.answer_notes)
    may_be_translations = has_cjk(ours) != has_cjk(theirs) or has_cjk(ours) != has_cjk(pair.gold_main)
    agree = (
        may_be_translations
        or compare_bare_names(ours, theirs, pair.lexicon).match
        or set(words(ours, pair.lexicon)) <= set(words(theirs, pair.lexicon))
    )
    return Match(agree, False, Rule.QUALIFIED if agree else Rule.DIFFERENT_TEXT)


def _guesses_in_brackets(pair: _NotedPair) -> Match | None:
    """Oslo (Bergen, Molde, Bodø)."""
    if pair.gold_notes:
        return None
    separator = NAME_SEPARATOR(pair.lexicon)
    if any(len(separator.findall(note)) > 1 and not re.search(r"\d", note) for note in pair.answer_notes):
        return Match(False, False, Rule.GUESS_LIST)
    return None


def _other_generation(pair: _NotedPair) -> Match | None:
    """Jr. is not III, though the names match without them."""
    lexicon, junior = pair.lexicon, pair.lexicon.word_set("people.junior")
    ours, theirs = words(pair.gold_main, lexicon), words(pair.answer_main, lexicon)
    if junior.isdisjoint(ours) == junior.isdisjoint(theirs):
        return None
    return pair.as_they_stand if numerals(words(f"{pair.gold_main} {pair.answer_main}", lexicon)) else None


def _variants_match(pair: _NotedPair) -> Match | None:
    """Paris (France) and Paris, 서울 Seoul and Seoul."""
    lexicon = pair.lexicon
    golds, answers = [pair.gold, *_variants(pair.gold, lexicon)], [pair.answer, *_variants(pair.answer, lexicon)]
    untried = [(first, second) for first in golds for second in answers][1:]
    if not any(compare_bare_names(first, second, lexicon).match for first, second in untried):
        return None
    against = contradiction(pair.gold_main, pair.answer_main, lexicon)
    return Match(False, False, against) if against else Match(True, False, Rule.QUALIFIED)


def _name_in_brackets(pair: _NotedPair) -> Match | None:
    """Myanmar (Burma) and Burma. The note must be the other name exactly."""
    candidates = [(note, pair.answer_main) for note in pair.gold_notes]
    candidates += [(pair.gold_main, note) for note in pair.answer_notes]
    for names in candidates:
        first, second = (squash(_ALSO_KNOWN_AS(pair.lexicon).sub("", name)) for name in names)
        if first and first == second:
            return Match(True, False, Rule.QUALIFIED)
    return None


_RULES = (_only_notes_differ, _guesses_in_brackets, _other_generation, _variants_match, _name_in_brackets)

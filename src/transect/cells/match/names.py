"""Compare two cells that hold names, with any hedge, note in brackets or translation beside the name.

A mismatch is seldom sure: names that look unlike may be translations or aliases. `name_rules` compares the bare names.
"""

import re
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.hedges import ALTERNATIVE, HEDGE, adds_alternative, adds_hedge
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.contradictions import contradiction
from transect.cells.match.hanja import is_hanja_reading
from transect.cells.match.name_parts import DISTINGUISHING_WORD, NAME_SEPARATOR
from transect.cells.match.name_rules import compare_bare_names
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.parse.words import terms, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import CJK, fold, has_cjk, plain, split_asides, squash

_MAX_LENGTH = 300
_BILINGUAL = lazy(rf"([{CJK}][{CJK}· ]*+)[/ ,-]{{0,3}}([^{CJK}\d、;]{{3,}})|([^{CJK}\d、;]{{3,}})([{CJK}][{CJK}· ]*+)")
_RELATIVE = word_pattern("<people.relatives>")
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
    lexicon: Lexicon


def _compare_with_variants(gold: str, answer: str, lexicon: Lexicon) -> Match:
    found = compare_bare_names(gold, answer, lexicon)
    if found.sure or not (_variants(gold, lexicon) or _variants(answer, lexicon)):
        return found
    pair = _NotedPair(gold, answer, *split_asides(gold), *split_asides(answer), lexicon)
    return _beside_its_gloss(pair) or (None if found.match else first_result(_RULES, pair)) or found


@cached_per_lexicon
def _variants(name: str, lexicon: Lexicon) -> list[str]:
    """The other ways in which a cell gives its one name: without its note, or in one of two scripts."""
    main, asides = split_asides(name)
    found = [main] if asides and main else []
    if len(asides) > 1:
        found.append(re.sub(r"\([^()]*\)$", "", name).strip())
    if len(halves := main.replace("/", " ").split()) == 2 and has_cjk(main) and is_hanja_reading(*halves):
        found += halves
    return found + [part for part in _latin_and_native(main) if not DISTINGUISHING_WORD(lexicon).fullmatch(fold(part))]


def _beside_its_gloss(pair: _NotedPair) -> Match | None:
    """이순신(李舜臣), 서울 (Seoul): the note is the name again, so nothing is dropped with it."""
    lexicon = pair.lexicon
    golds = _glossed(pair.gold_main, pair.gold_notes, lexicon) or [pair.gold]
    answers = _glossed(pair.answer_main, pair.answer_notes, lexicon) or [pair.answer]
    if len(golds + answers) == 2:
        return None
    if len(golds + answers) == 4 and _are_homophones(golds, answers):
        return Match(False, False, Rule.NAMESAKE)
    results = [_compare_with_variants(first, second, lexicon) for first in golds for second in answers]
    return max((found for found in results if found.match), default=None)


def _glossed(main: str, notes: list[str], lexicon: Lexicon) -> list[str]:
    """A name and its note, if the note is that name in another script or form. Otherwise nothing."""
    if len(notes) != 1 or not main or "(" in main or "[" in main:
        return []
    found = compare_bare_names(main, notes[0], lexicon)
    is_gloss = found.match and (found.sure or found.rule == Rule.ROMANISED)
    return [main, notes[0].strip()] if is_gloss else []


def _are_homophones(golds: list[str], answers: list[str]) -> bool:
    """정종(定宗) and 정종(靖宗)."""
    return is_hanja_reading(*golds) and is_hanja_reading(*answers) and len({*map(squash, golds + answers)}) == 3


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
    if pair.gold_notes or is_cjk_personal_name(pair.gold, pair.lexicon):  # `guesses` knows another person by form
        return None
    separator = NAME_SEPARATOR(pair.lexicon)
    if any(len(separator.findall(note)) > 1 and not re.search(r"\d", note) for note in pair.answer_notes):
        return Match(False, False, Rule.GUESS_LIST)
    return None


def _variants_match(pair: _NotedPair) -> Match | None:
    """Paris (France) and Paris, 서울 Seoul and Seoul."""
    lexicon = pair.lexicon
    golds, answers = [pair.gold, *_variants(pair.gold, lexicon)], [pair.answer, *_variants(pair.answer, lexicon)]
    untried = [(first, second) for first in golds for second in answers][1:]
    if _share_only_the_other_script(pair):
        return None
    results = (compare_bare_names(first, second, lexicon) for first, second in untried)
    # Half of a name in two scripts is too little to look for inside a name in one script.
    is_half = bool(_latin_and_native(pair.gold)) != bool(_latin_and_native(pair.answer))
    may_contain = pair.gold_notes or pair.answer_notes or not is_half
    if not any(found.match and (may_contain or found.rule != Rule.CONTAINED) for found in results):
        return None
    against = contradiction(pair.gold_main, pair.answer_main, lexicon)
    return Match(False, False, against) if against else Match(True, False, Rule.QUALIFIED)


def _share_only_the_other_script(pair: _NotedPair) -> bool:
    """Two models of one brand (갤럭시 Ultra, 갤럭시 Plus), or two teams of one firm (LG 트윈스, LG 세이커스)."""
    ours, theirs = _latin_and_native(pair.gold_main), _latin_and_native(pair.answer_main)
    if not ours or not theirs:
        return False
    latin, native = (compare_bare_names(*parts, pair.lexicon).match for parts in zip(ours, theirs, strict=True))
    return not latin or (not native and ours[0].isupper())


def _latin_and_native(name: str) -> list[str]:
    """The two parts of a name in two scripts. Otherwise nothing."""
    both = _BILINGUAL.fullmatch(name) if has_cjk(name) else None
    return sorted((part.strip() for part in both.groups() if part), key=has_cjk) if both else []


def mentions_only_in_note(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the answer names something else, with a note that speaks of the gold: 이종범 (이정후의 아버지)."""
    main, notes = split_asides(plain(answer))
    name = squash(gold)
    mentions = [squash(_ALSO_KNOWN_AS(lexicon).sub("", note)) for note in notes if name in squash(note)]
    if not main or not mentions or name in mentions or has_cjk(main) != has_cjk(name) or name in squash(main):
        return False
    if any(_RELATIVE(lexicon).search(note) for note in mentions):  # who may have the same family name
        return True
    return terms(main, lexicon).isdisjoint(terms(gold, lexicon))


def _name_in_brackets(pair: _NotedPair) -> Match | None:
    """Myanmar (Burma) and Burma. The note must be the other name exactly."""
    candidates = [(note, pair.answer_main) for note in pair.gold_notes]
    candidates += [(pair.gold_main, note) for note in pair.answer_notes]
    for names in candidates:
        first, second = (squash(_ALSO_KNOWN_AS(pair.lexicon).sub("", name)) for name in names)
        if first and first == second:
            return Match(True, False, Rule.QUALIFIED)
    return None


_RULES = (_only_notes_differ, _guesses_in_brackets, _variants_match, _name_in_brackets)

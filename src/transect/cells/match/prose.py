"""Compare free text by the words that it shares. Rules can only guess here, so no result in this file is sure."""

from itertools import pairwise
from string import ascii_lowercase
from typing import NamedTuple

from rapidfuzz.distance import OSA

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.contradictions import contradiction
from transect.cells.match.lists import finer_items, items, pair_items
from transect.cells.match.name_parts import DISTINGUISHING_WORD
from transect.cells.match.names import compare_names
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.match.spelling import differ_by_a_vowel
from transect.cells.parse.words import numerals, terms, tokens, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import fold, has_cjk, plain, split_asides, squash

_MAX_LENGTH = 3000  # characters that are looked at
_LONG_TEXT = 20  # terms: past this, a text has several clauses, and one word no longer reverses its meaning
_DIFFERENT = Match(False, False, Rule.DIFFERENT_TEXT)
_SIMILAR = Match(True, False, Rule.SIMILAR_TEXT)
_CONTAINED = Match(True, False, Rule.CONTAINED)
_CODE = lazy(r"(?<![a-z\d.])(?:[a-z]{1,9}\d[a-z\d]{0,9}|\d{1,9}[a-z]{1,2})(?![a-z\d])")
_LOWER_CASE_WORD = lazy(r"(?<![\w'])[a-z]{4,}")
_PROPER_NAME = word_pattern(r"(?:(?:[A-Z][\w.']*|<names.lower_case_words>)(?: |$)){1,5}")
_UNIVERSITY = word_pattern(r"\w{2,10}<names.university_endings>")
_PHRASE_SEPARATOR = lazy(r"[,;/、|()\n。:]")


def compare_prose(gold: str, answer: str, lexicon: Lexicon, *, is_description: bool) -> Match:
    """Whether two free texts say the same. Of a description, the gist is enough."""
    gold, answer = plain(gold)[:_MAX_LENGTH], plain(answer)[:_MAX_LENGTH]
    is_description = is_description or _is_sentence(gold, lexicon)
    if not is_description and (found := _compare_by_items(gold, answer, lexicon)):
        return found
    found = _compare_by_words(gold, answer, is_description, lexicon)
    main, notes = split_asides(gold)
    if not found.match and notes and main and not split_asides(answer)[1]:  # the gold's note need not be repeated
        return _compare_by_words(main, answer, is_description, lexicon)
    main, notes = split_asides(answer)
    if not found.match and notes and main == gold.rpartition(" ")[2]:  # a family name with a note
        return _compare_by_words(gold, main, is_description, lexicon)
    return found


def _is_sentence(text: str, lexicon: Lexicon) -> bool:
    """Whether a text is its writer's own wording, which no answer will repeat, and not a name or a list."""
    if has_cjk(text):
        return "。" in text
    return len(_LOWER_CASE_WORD.findall(text)) >= 5 and len(items(text, lexicon)) <= 3


def _compare_by_items(gold: str, answer: str, lexicon: Lexicon) -> Match | None:
    """Compare texts that are lists in part. None if no item of one matches an item of the other."""

    def compare_items(item: str, other: str) -> Match:
        found = compare_names(item, other, lexicon)
        return found if found.match or found.sure else _compare_by_words(item, other, False, lexicon)

    if answer in finer_items(gold, lexicon) and lists_more(gold, answer, lexicon):
        return Match(False, False, Rule.MISSING_ITEMS)
    wanted, given = items(gold, lexicon), items(answer, lexicon)
    if len(wanted) + len(given) <= 2 or _token_starts(gold, lexicon).isdisjoint(_token_starts(answer, lexicon)):
        return None
    paired, missing, extra, _ = pair_items(gold, answer, compare_items, lexicon)
    if not paired:
        return None
    if _any_same_form(extra, wanted, lexicon):
        rule = Rule.DIFFERENT_ITEMS if missing else Rule.GUESS_LIST if paired == 1 else Rule.EXTRA_ITEMS
        return Match(False, False, rule)
    if not missing and _replaces_numeral(gold, answer, lexicon):  # a comma after a house number makes it an item
        return Match(False, False, Rule.DIFFERENT_NUMERAL)
    if not missing:
        return _DIFFERENT if contradiction(gold, answer, lexicon) else _CONTAINED
    if extra:
        return None
    if _any_same_form(missing, given, lexicon):
        return Match(False, False, Rule.MISSING_ITEMS)
    return _compare_by_words(gold, answer, False, lexicon)


def _any_same_form(unpaired: list[str], others: tuple[str, ...], lexicon: Lexicon) -> bool:
    return any(_have_same_form(item, other, lexicon) for item in unpaired for other in others)


def _have_same_form(item: str, other: str, lexicon: Lexicon) -> bool:
    """Whether two items look alike, as two values do, and as a value and a remark on it do not."""
    if has_cjk(item) != has_cjk(other) or item[0].islower() != other[0].islower():
        return False
    if bool(numerals(words(item, lexicon))) != bool(numerals(words(other, lexicon))):
        return False
    short, long = sorted(len(tokens(text, lexicon)) for text in (item, other))
    return long <= short + 1 or (has_cjk(item) and long <= short * 2)


def lists_more(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether one cell has more items than the other, all of one form."""
    for split in (items, finer_items):
        few, many = sorted((split(gold, lexicon), split(answer, lexicon)), key=len)
        if 0 < len(few) < len(many) and all(_have_same_form(item, few[0], lexicon) for item in many):
            return True
    return False


@cached_per_lexicon
def _token_starts(text: str, lexicon: Lexicon) -> frozenset[str]:
    return frozenset({token[:3] for token in tokens(text, lexicon)})


def _are_forms_of_one_word(first: str, second: str) -> bool:
    """Inst. and Institute, landing and landed, or a typo of one letter."""
    short, long = sorted((first, second), key=len)
    if len(short) < 3 or not short.isalpha():
        return False
    alike = long.startswith(short[:5]) or (len(short) >= 6 and OSA.distance(short, long, score_cutoff=1) <= 1)
    return alike and not differ_by_a_vowel(first, second)


def _share_found_in(text: str, other: str, lexicon: Lexicon) -> float:
    """The share of a text's words that the other has too, in some form."""
    ours, theirs = set(tokens(text, lexicon)), set(tokens(other, lexicon))
    starts = _token_starts(other, lexicon)
    candidates = [word for word in ours - theirs if word[:3] in starts]
    similar = sum(any(_are_forms_of_one_word(word, each) for each in theirs) for word in candidates)
    return (len(ours & theirs) + similar) / max(len(ours), 1)


class _Overlap(NamedTuple):
    """Two texts, and how much they share."""

    gold: str
    answer: str
    gold_terms: int
    answer_terms: int
    shared_terms: int
    recall: float  # the share of the gold's words that the answer has
    precision: float  # the share of the answer's words that the gold has
    is_description: bool
    lexicon: Lexicon


def _compare_by_words(gold: str, answer: str, is_description: bool, lexicon: Lexicon) -> Match:
    wanted, given = terms(gold, lexicon), terms(answer, lexicon)
    shared = len(wanted & given)
    if not shared and _token_starts(gold, lexicon).isdisjoint(_token_starts(answer, lexicon)):
        return _DIFFERENT
    recall, precision = _share_found_in(gold, answer, lexicon), _share_found_in(answer, gold, lexicon)
    if not shared and (1 not in (recall, precision) or _are_other_cjk_words(gold, answer, lexicon)):
        return _DIFFERENT
    overlap = _Overlap(gold, answer, len(wanted), len(given), shared, recall, precision, is_description, lexicon)
    return first_result(_RULES, overlap) or _DIFFERENT


def _are_other_cjk_words(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """The same characters in another order are another word: 정수민 and 정민수."""
    return has_cjk(gold) and len(squash(gold)) > 1 and sorted(tokens(gold, lexicon)) == sorted(tokens(answer, lexicon))


def _long_texts(pair: _Overlap) -> Match | None:
    """Two long texts that are not nearly the same are judged by their share of common terms alone."""
    fewer, more = sorted((pair.gold_terms, pair.answer_terms))
    if fewer < _LONG_TEXT or pair.shared_terms >= 0.7 * more:
        return None
    return _SIMILAR if pair.shared_terms >= (0.15 if pair.is_description else 0.6) * fewer else _DIFFERENT


def _other_numeral_or_code(pair: _Overlap) -> Match | None:
    gold, answer = pair.gold, pair.answer
    if _replaces_numeral(gold, answer, pair.lexicon) or (not pair.is_description and _replaces_code(gold, answer)):
        return Match(False, False, Rule.DIFFERENT_NUMERAL)
    return None


def _replaces_numeral(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether the answer has another numeral in place of one of the gold's: Apollo 11 and Apollo 12, 8号 and 6号."""
    first, second = tokens(gold, lexicon), tokens(answer, lexicon)
    ours, theirs = set(numerals(first)), set(numerals(second))
    if ours <= theirs or theirs <= ours:
        return False
    if len(ours) == len(theirs):
        return True
    return not _neighbours(first, ours - theirs).isdisjoint(_neighbours(second, theirs - ours))


def _neighbours(tokens: tuple[str, ...], numbers: set[str]) -> set[tuple[str, str]]:
    """The word on each side of some numbers. At the start and the end of the text, that word is empty."""
    found = set()
    for left, right in pairwise(("", *tokens, "")):
        if right and numbers.intersection(numerals((right,))):
            found.add(("before", left))
        if left and numbers.intersection(numerals((left,))):
            found.add(("after", right))
    return found


def _replaces_code(gold: str, answer: str) -> bool:
    """Whether each text has a code that the other lacks, with the same digits: seat 14A and seat 14C."""
    ours, theirs = (set(_CODE.findall(fold(text))) for text in (gold, answer))
    lost, new = ({code.strip(ascii_lowercase) for code in own} for own in (ours - theirs, theirs - ours))
    return not lost.isdisjoint(new)


def _contradicting_words(pair: _Overlap) -> Match | None:
    rule = contradiction(pair.gold, pair.answer, pair.lexicon)
    return Match(False, False, rule) if rule else None


def _reversed_words(pair: _Overlap) -> Match | None:
    """Alice beat Bob, and Bob beat Alice."""
    if pair.is_description or pair.gold_terms <= 2:
        return None
    is_reversed = tokens(pair.gold, pair.lexicon) == tokens(pair.answer, pair.lexicon)[::-1]
    return Match(False, False, Rule.OPPOSITE) if is_reversed else None


def _answer_holds_gold(pair: _Overlap) -> Match | None:
    if pair.recall != 1:
        return None
    is_padded = pair.precision < 0.1 and not pair.is_description  # enough words will hold any short gold
    return _DIFFERENT if is_padded or _names_another_thing(pair.gold, pair.answer, pair.lexicon) else _CONTAINED


def _gold_holds_answer(pair: _Overlap) -> Match | None:
    if pair.precision != 1:
        return None
    length = len(pair.answer)
    says_enough = pair.shared_terms >= 2 or (length > 1 and pair.recall >= (0.2 if length > 3 else 0.3))
    return _CONTAINED if says_enough and not _names_another_thing(pair.answer, pair.gold, pair.lexicon) else _DIFFERENT


def _replaced_end(pair: _Overlap) -> Match | None:
    """Another verb, which is last in Korean and Japanese and first in Chinese: 직선제 도입, 직선제 폐지."""
    if not has_cjk(pair.gold) or len(items(pair.gold, pair.lexicon)) > 1:
        return None
    gold, answer = squash(pair.gold), squash(pair.answer)
    for first, second in ((gold, answer), (gold[::-1], answer[::-1])):
        if len(first) > 4 and first[:-2] == second[:-2] and set(first[-2:]).isdisjoint(second[-2:]):
            return _DIFFERENT
    return None


def _partial_overlap(pair: _Overlap) -> Match | None:
    larger_share = max(pair.recall, pair.precision)
    if pair.is_description:
        return _SIMILAR if pair.shared_terms >= 2 or larger_share >= 0.2 else None
    # Two names that each have a word of their own are two things, unless nearly all of one is in the other.
    return _SIMILAR if pair.shared_terms >= 2 and larger_share >= (0.9 if has_cjk(pair.gold) else 0.75) else None


_RULES = (
    _long_texts,
    _other_numeral_or_code,
    _contradicting_words,
    _reversed_words,
    _answer_holds_gold,
    _gold_holds_answer,
    _replaced_end,
    _partial_overlap,
)


def _names_another_thing(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether a word right beside the shorter text makes it something else: Zen 3, West Virginia, vice president."""
    if _is_other_proper_name(plain(short), plain(long), lexicon):
        return True
    if has_cjk(short) and len(squash(short)) <= 3 and squash(short) not in squash(long):
        return True  # a few characters are found scattered in many names
    brief = tokens(split_asides(plain(short))[0], lexicon)
    for phrase in _PHRASE_SEPARATOR.split(plain(long)):
        full = tokens(phrase, lexicon)
        if not brief or len(full) > len(brief) + 2:
            continue
        for start in range(len(full) - len(brief) + 1):
            before, middle, after = full[:start], full[start : start + len(brief)], full[start + len(brief) :]
            if middle == brief:
                added = ("" if has_cjk(long) else " ").join(before + after)
                gains_number = numerals(after[:1]) and not numerals(brief[-1:])
                return bool(gains_number or DISTINGUISHING_WORD(lexicon).search(added))
    return False


def _is_other_proper_name(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether a proper name gains a subtitle, or a word or an initial inside it: 北京大学 and 北京师范大学."""
    if long.startswith(f"{short}: ") and long[len(short) + 2].isupper():
        return True
    if is_cjk_personal_name(short, lexicon) and is_cjk_personal_name(long, lexicon):
        return True
    if _UNIVERSITY(lexicon).fullmatch(short) and _UNIVERSITY(lexicon).fullmatch(long):
        return short not in long and short[0] == long[0]
    if not (_PROPER_NAME(lexicon).fullmatch(short) and _PROPER_NAME(lexicon).fullmatch(long)):
        return False
    own = words(short, lexicon)
    added = tuple(word for word in words(long, lexicon) if word not in own)
    if _has_initial(own) and _has_initial(added):
        return True
    is_inside = len(added) == 1 and squash(short) not in squash(long)
    return is_inside and bool(DISTINGUISHING_WORD(lexicon).search(added[0]))


def _has_initial(name: tuple[str, ...]) -> bool:
    return any(len(word) == 1 and word.isalpha() for word in name)

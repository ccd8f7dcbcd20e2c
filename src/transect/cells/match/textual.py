"""The rules for cells of words. Those for names come first, then those for lists, and for free text the loosest."""

from functools import lru_cache, partial
from typing import NamedTuple

from transect.cells.caching import lazy
from transect.cells.column_kind import typed_kind
from transect.cells.hedges import adds_alternative, is_hedged
from transect.cells.lexicon import Lexicon
from transect.cells.match.guesses import ColumnValues, adds_column_values, adds_values_of_same_form
from transect.cells.match.lists import (
    compare_lists,
    equally_long,
    finer_items,
    items,
    normal_list,
    pair_items,
    share_nothing,
)
from transect.cells.match.name_parts import abbreviates, adds_wider_places, alters_name
from transect.cells.match.name_rules import compare_bare_names
from transect.cells.match.names import compare_names, mentions_only_in_note
from transect.cells.match.places import adds_division, find_place
from transect.cells.match.prose import compare_prose, lists_more
from transect.cells.match.sentences import is_neutral
from transect.cells.match.small_changes import (
    extends_name,
    extends_number,
    replaces_one_character,
    reverses_route,
    swaps_counts,
)
from transect.cells.match.urls import compare_urls
from transect.cells.parse.dates import is_date
from transect.cells.parse.quantities import is_quantity
from transect.cells.parse.words import terms, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.search import occurs
from transect.cells.settings import ColumnSettings, notation_matters
from transect.cells.text import HANGUL, fold, has_cjk, plain, squash
from transect.records.tasks import CellKind

_HANGUL = lazy(f"[{HANGUL}]+")
_MAX_GUESS_WORDS = 12  # in a longer answer, "or" is likely part of a sentence
_MAY_HIDE_A_GUESS = (Rule.QUALIFIED, Rule.ABBREVIATION)  # even when they are sure


class CellPair(NamedTuple):
    """A gold cell and an answer, with the kind that they are compared as."""

    gold: str
    answer: str
    kind: CellKind
    settings: ColumnSettings
    lexicon: Lexicon


def compare_text(pair: CellPair) -> Match:
    """Compare two cells as names, lists or free text."""
    if found := first_result(_BEFORE_NAMES, pair):
        return found
    found = _compare_words(pair)
    if not found.match or (found.sure and found.rule not in _MAY_HIDE_A_GUESS):
        return found
    if _is_one_character_off(pair, found.rule):
        return Match(False, False, Rule.DIFFERENT_TEXT)
    return first_result(_AGAINST_A_MATCH, pair) or found


def _is_one_character_off(pair: CellPair, rule: str) -> bool:
    """The rules for spelling allow a character that sounds the same in Mandarin, which says nothing of Japanese."""
    by_sound = (Rule.SPELLING, Rule.ROMANISED) if pair.lexicon.language == "ja" else ()
    return rule in (Rule.CONTAINED, Rule.SIMILAR_TEXT, *by_sound) and replaces_one_character(pair.gold, pair.answer)


def _compare_words(pair: CellPair) -> Match:
    as_names = compare_item(pair.settings, pair.gold, pair.answer)
    if as_names.rule == Rule.DIFFERENT_NUMERAL and _is_free_text(pair) and len(terms(pair.gold, pair.lexicon)) > 4:
        as_names = as_names.doubted()  # in a longer text, such as an address, the numeral may be a detail
    for rule in _AFTER_NAMES:
        if found := rule(pair, as_names):
            return found
    return as_names


def compare_item(settings: ColumnSettings, gold: str, answer: str) -> Match:
    """Compare two single values, which may be whole cells or items of lists."""
    lexicon, found = settings.lexicon, None
    if is_date(gold, lexicon) and is_date(answer, lexicon):
        found = settings.compare_dates(gold, answer)
    elif is_quantity(gold, lexicon) and is_quantity(answer, lexicon):
        found = settings.compare_numbers(gold, answer)
    found = found or compare_names(gold, answer, lexicon)
    return found.doubted(settings.header.names_language and found.rule in (Rule.SAME_PLACE, Rule.ROMANISED))


def is_part_of_gold(gold: str, answer: str, settings: ColumnSettings) -> bool:
    """Whether the answer is some of the gold's items, or a part of its text."""
    pairing = pair_items(gold, answer, partial(compare_item, settings), settings.lexicon)
    if pairing.paired and not pairing.extra:
        return True
    return len(fold(answer)) > 1 and occurs(fold(answer), fold(gold))


def _is_free_text(pair: CellPair) -> bool:
    return pair.kind == "text" and not pair.settings.key


def _gold_has_several_items(pair: CellPair) -> bool:
    return len(items(pair.gold, pair.lexicon)) > 1


def _compare_as_lists(pair: CellPair) -> Match:
    return compare_lists(pair.gold, pair.answer, partial(compare_item, pair.settings), pair.lexicon)


# Rules that are tried before the cells are compared as names.


def _same_text(pair: CellPair) -> Match | None:
    return Match(True, True, Rule.SAME_TEXT) if squash(pair.gold) == squash(pair.answer) else None


def _column_of_lists(pair: CellPair) -> Match | None:
    if pair.kind == "list" and _gold_has_several_items(pair) and not is_date(pair.gold, pair.lexicon):
        return _compare_as_lists(pair)
    return None


def _same_items_in_another_order(pair: CellPair) -> Match | None:
    gold, answer, _, _, lexicon = pair
    if len(items(gold, lexicon)) <= 2 or is_quantity(gold, lexicon):
        return None
    return Match(True, True, Rule.SAME_ITEMS) if normal_list(gold, lexicon) == normal_list(answer, lexicon) else None


def _typed_value(pair: CellPair) -> Match | None:
    """A cell in a column of words may still be a URL, a date or an amount."""
    gold, answer, _, settings, lexicon = pair
    kind = typed_kind(gold, settings.header, lexicon)
    if kind == "url":
        found = compare_urls(gold, answer, host_only=False)
        return found and found.doubted(not found.match)
    if kind in ("date", "year") and (is_date(answer, lexicon) or not is_quantity(answer, lexicon)):
        found = settings.compare_dates(gold, answer)
        return found and found.doubted(found.rule == Rule.COARSER_DATE)
    if kind in ("number", "year", "date") and is_quantity(answer, lexicon):
        return _number_among_words(gold, answer, kind, settings)
    return None


def _number_among_words(gold: str, answer: str, kind: CellKind, settings: ColumnSettings) -> Match | None:
    found = settings.compare_numbers(gold, answer)
    if found and not found.match and kind == "number":
        near = settings.compare_numbers(gold, answer, settings.tolerance)
        if near and near.match:  # the default tolerance is only for columns of numbers
            return found.doubted() if settings.column.tolerance is None else near
    return found and found.doubted(found.match and notation_matters(answer))


_BEFORE_NAMES = (_same_text, _column_of_lists, _same_items_in_another_order, _typed_value)


# Rules that accept, or look beyond, the result of comparing the cells as names.


def _two_things_of_one_name(pair: CellPair, as_names: Match) -> Match | None:
    """No looser rule may match what the rules for names have told apart."""
    told_apart = as_names.rule in (Rule.NAMESAKE, Rule.DIFFERENT_PLACE)
    return as_names if told_apart and not _gold_has_several_items(pair) else None


def _confirmed_by_its_row(pair: CellPair, as_names: Match) -> Match | None:
    """In a row that is already matched, fitting initials or a known wider place are no coincidence."""
    gold, answer, _, settings, lexicon = pair
    if not as_names.match or settings.key or settings.strict:
        return None
    if "(" in plain(gold) + plain(answer) or is_hedged(answer, lexicon):
        return None
    if adds_division(plain(gold), plain(answer), lexicon):
        confirmed = True
    elif as_names.rule == Rule.QUALIFIED:  # what the answer adds may be a second guess, unless it is a known place
        short, long = sorted((plain(gold), plain(answer)), key=len)
        is_known = find_place(gold, lexicon) and find_place(items(answer, lexicon)[-1], lexicon)
        leaves_out_wider = len(gold) > len(answer) and adds_wider_places(short, long, lexicon)
        confirmed = bool(is_known or (leaves_out_wider and (long.startswith(short) or has_cjk(long))))
    else:
        confirmed = as_names.rule == Rule.ABBREVIATION and fold(gold).isascii() and _drops_no_word(pair)
    return Match(True, True, as_names.rule) if confirmed else None


def _drops_no_word(pair: CellPair) -> bool:
    """Whether each word of one name is in the other, at least as an initial. A middle initial may be left out."""
    short, long = sorted((plain(pair.gold), plain(pair.answer)), key=len)
    few, many = sorted((words(short, pair.lexicon), words(long, pair.lexicon)), key=len)
    if len(few) == len(many) or abbreviates(short, long, pair.lexicon):
        return True
    return all(len(word) == 1 for word in many[1:-1])


def _repeats_header(pair: CellPair, as_names: Match) -> Match | None:
    """Under "Season", "Season 1" is "1"."""
    if as_names.match:
        return None
    short, long = sorted((words(pair.gold, pair.lexicon), words(pair.answer, pair.lexicon)), key=len)
    header = words(pair.settings.column.name, pair.lexicon)
    if 0 < len(short) < len(long) and short == tuple(word for word in long if word not in header):
        return Match(True, False, Rule.SAME_NAME)
    return None


def _decided_as_names(pair: CellPair, as_names: Match) -> Match | None:
    """A sure result or a match stands, unless one cell holds the other only because it lists more items."""
    if as_names.sure:
        return as_names
    gold, answer, _, _, lexicon = pair
    if as_names.rule == Rule.CONTAINED and (len(items(gold, lexicon)) > 2 or lists_more(gold, answer, lexicon)):
        return None
    return as_names if as_names.match else None


def _offers_several(pair: CellPair, as_names: Match) -> Match | None:
    gold, answer, _, _, lexicon = pair
    if adds_alternative(gold, answer, lexicon) and len(words(answer, lexicon)) <= _MAX_GUESS_WORDS:
        return Match(False, False, Rule.GUESS_LIST)
    return None


def _as_lists_then_prose(pair: CellPair, as_names: Match) -> Match:
    gold, answer, kind, _, lexicon = pair
    found = as_names
    if kind == "list" or (_gold_has_several_items(pair) and (as_names.match or equally_long(gold, answer, lexicon))):
        as_lists = _compare_as_lists(pair)
        if as_lists.match or as_lists.sure:
            return as_lists
        found = as_lists if as_names.match else as_names
    elif as_names.match:
        return as_names
    return (_is_free_text(pair) and _as_prose(pair)) or found


def _as_prose(pair: CellPair) -> Match | None:
    """None if free text has nothing more to say than that the texts differ."""
    gold, answer, _, settings, lexicon = pair
    found = compare_prose(gold, answer, lexicon, is_description=settings.header.role == "description")
    may_be_lists = not found.match and _gold_has_several_items(pair)
    if may_be_lists and share_nothing(gold, answer, partial(compare_item, settings), lexicon):
        return Match(False, True, Rule.DIFFERENT_ITEMS)
    return None if found.rule == Rule.DIFFERENT_TEXT else found


_AFTER_NAMES = (
    _repeats_header,
    _two_things_of_one_name,
    _confirmed_by_its_row,
    _decided_as_names,
    _offers_several,
    _as_lists_then_prose,
)


# Rules that overturn a match, because of what one cell adds to the other.


@lru_cache(maxsize=256)
def _column_values(settings: ColumnSettings) -> ColumnValues:
    return ColumnValues(settings.gold_values, settings.lexicon)


def _lists_candidates(pair: CellPair) -> Match | None:
    gold, answer, _, settings, lexicon = pair
    if adds_column_values(gold, answer, _column_values(settings), lexicon):
        return Match(False, False, Rule.GUESS_LIST)
    # A description, such as a film's genres, may rightly list more than the gold does.
    if settings.header.role == "description" and len(finer_items(answer, lexicon)) > 1:
        return None
    return Match(False, False, Rule.GUESS_LIST) if adds_values_of_same_form(gold, answer, lexicon) else None


def _altered_name(pair: CellPair) -> Match | None:
    if pair.settings.header.role == "description":
        return None
    short, long = sorted((plain(pair.gold), plain(pair.answer)), key=len)
    is_altered = alters_name(short, long, pair.lexicon) or (has_cjk(long) and extends_name(short, long, pair.lexicon))
    return Match(False, False, Rule.NAMESAKE) if is_altered or extends_number(short, long) else None


def _other_order(pair: CellPair) -> Match | None:
    gold, answer, _, _, lexicon = pair
    if swaps_counts(gold, answer, lexicon):
        return Match(False, False, Rule.DIFFERENT_NUMERAL)
    return Match(False, False, Rule.OPPOSITE) if reverses_route(gold, answer, lexicon) else None


def _only_mentioned(pair: CellPair) -> Match | None:
    if pair.settings.header.role == "description" or not mentions_only_in_note(pair.gold, pair.answer, pair.lexicon):
        return None
    return Match(False, False, Rule.DIFFERENT_TEXT)


def _start_of_another_word(pair: CellPair) -> Match | None:
    """카카오 in 카카오뱅크, and 운영 중 in 운영 중단. Korean joins only particles and endings to a whole word."""
    gold, answer, _, settings, lexicon = pair
    if not has_cjk(plain(gold)):
        return None
    before, found, after = fold(answer).partition(fold(gold))
    rest = after.partition(" ")[0]
    if not found or not _HANGUL.fullmatch(found[-1] + rest) or settings.header.role == "description":
        return None
    is_word = len(rest) > 1 or (rest and found[-2:-1] == " ")  # one more syllable is often a suffix: 미국인
    if not is_word or is_neutral(rest, settings.header.words, lexicon):
        return None
    if compare_bare_names(gold, before + found + rest, lexicon).rule in (Rule.SAME_NAME, Rule.SAME_PLACE):
        return None
    return Match(False, False, Rule.NAMESAKE)


def _another_work(pair: CellPair) -> Match | None:
    """A title and its sequel's, which has one more word at its end. A header or an article shows that it is a title."""
    short, long = sorted((plain(pair.gold), plain(pair.answer)), key=len)
    start, _, added = long.rpartition(" ")
    if start != short or not (added.isalpha() and added.istitle()):
        return None
    lexicon = pair.lexicon
    has_article = short.partition(" ")[0].lower() in lexicon.word_set("names.articles") and short.istitle()
    is_title = has_article or pair.settings.header.words.endswith(lexicon.words("header.works"))
    return Match(False, False, Rule.NAMESAKE) if is_title else None


_AGAINST_A_MATCH = (
    _lists_candidates,
    _altered_name,
    _other_order,
    _only_mentioned,
    _start_of_another_word,
    _another_work,
)

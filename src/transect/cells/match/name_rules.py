"""The rules that compare two bare names, in the order in which they are tried. `_RULES`, at the end, lists them."""

from rapidfuzz.distance import Indel

from transect.cells.caching import lazy
from transect.cells.lexicon import Lexicon
from transect.cells.match.addresses import compare_addresses
from transect.cells.match.contradictions import are_opposites, contradiction
from transect.cells.match.hanja import is_hanja_reading
from transect.cells.match.name_parts import (
    DISTINGUISHING_WORD,
    NAME_SEPARATOR,
    abbreviates,
    adds_wider_places,
    dropped_words,
    have_same_core,
    is_catalogue_form,
    is_fuller_name,
    shortened,
    split_name,
)
from transect.cells.match.people import are_two_cjk_people, initials_fit
from transect.cells.match.places import KnownPlace, are_two_towns, find_place, is_code, is_code_of, lies_in
from transect.cells.match.romanisation import is_other_transcription, is_syllabic, sounds_alike, spells_out
from transect.cells.match.sentences import without_ending
from transect.cells.match.spelling import is_misspelt
from transect.cells.match.titles import compare_titled
from transect.cells.parse.words import numerals, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import fold, has_cjk, squash

_SAME_TEXT = Match(True, True, Rule.SAME_TEXT)
_DIFFERENT = Match(False, False, Rule.DIFFERENT_TEXT)
_SYMBOL = lazy(r"[^\w\s.:/♭♯-]")
_CITY_IS_OPTIONAL = ("KR", "CN", "JP")  # countries whose towns go by their name with or without "City"


class _NamePair:
    """Two plain names, and what most rules need to know about them."""

    __slots__ = ("answer", "answer_place", "answer_words", "gold", "gold_place", "gold_words", "lexicon")

    def __init__(self, gold: str, answer: str, lexicon: Lexicon) -> None:
        self.gold, self.answer, self.lexicon = gold, answer, lexicon
        self.gold_place, self.answer_place = find_place(gold, lexicon), find_place(answer, lexicon)
        self.gold_words, self.answer_words = words(gold, lexicon), words(answer, lexicon)

    def shorter_first(self) -> tuple[str, str]:
        if len(squash(self.answer)) < len(squash(self.gold)):
            return self.answer, self.gold
        return self.gold, self.answer

    def share_a_word(self) -> bool:
        return not set(self.gold_words).isdisjoint(self.answer_words)


def compare_bare_names(gold: str, answer: str, lexicon: Lexicon) -> Match:
    """Compare two plain names as they stand, without trying them apart from their notes or translations."""
    if squash(gold) == squash(answer):
        return _SAME_TEXT
    return first_result(_RULES, _NamePair(gold, answer, lexicon)) or _DIFFERENT


def _two_known_places(pair: _NamePair) -> Match | None:
    """South Korea and 대한민국. A place and the country that it lies in are left to a judge."""
    first, second = pair.gold_place, pair.answer_place
    if not first or not second:
        return None
    if first == second:
        return Match(True, True, Rule.SAME_PLACE)
    return Match(False, not (lies_in(first, second) or lies_in(second, first)), Rule.DIFFERENT_PLACE)


def _place_and_code(pair: _NamePair) -> Match | None:
    """South Korea and KOR."""
    place = pair.gold_place or pair.answer_place
    if not place:
        return None
    name, code = (pair.gold, pair.answer) if pair.gold_place else (pair.answer, pair.gold)
    if is_code_of(code, place):
        return Match(True, False, Rule.SAME_PLACE)
    if is_code(code) and not abbreviates(code, name, pair.lexicon):
        return Match(False, False, Rule.DIFFERENT_PLACE)
    return None


def _opposite_words(pair: _NamePair) -> Match | None:
    """Win and Loss."""
    return Match(False, True, Rule.OPPOSITE) if are_opposites(pair.gold, pair.answer, pair.lexicon) else None


def _hanja_reading(pair: _NamePair) -> Match | None:
    """이순신 and 李舜臣. Many words of one or two syllables sound alike, so those are unsure."""
    gold, answer, lexicon = pair.gold, pair.answer, pair.lexicon
    if gold.isascii() or answer.isascii():
        return None
    if is_hanja_reading(gold, answer):
        return Match(True, len(squash(gold)) > 2, Rule.ROMANISED)
    first, second = split_name(gold, lexicon), split_name(answer, lexicon)
    alike = is_hanja_reading(first.core, second.core) and not (first.suffix and second.suffix)
    return Match(True, False, Rule.ROMANISED) if alike and first.core != second.core else None


def _with_sentence_ending(pair: _NamePair) -> Match | None:
    """서울 and 서울입니다."""
    if pair.gold.isascii():
        return None
    (first, first_is_sure), (second, second_is_sure) = (
        without_ending(name, pair.lexicon) for name in (pair.gold, pair.answer)
    )
    if (first, second) == (pair.gold, pair.answer):
        return None
    found = compare_bare_names(first, second, pair.lexicon)
    return found.doubted(not (first_is_sure and second_is_sure)) if found.match else None


def _with_title(pair: _NamePair) -> Match | None:
    """김민수 and 김민수 교수."""
    return None if pair.gold.isascii() else compare_titled(pair.gold, pair.answer, pair.lexicon)


def _letters_spelt_out(pair: _NamePair) -> Match | None:
    """LG 트윈스 and 엘지 트윈스."""
    gold, answer, lexicon = pair.gold, pair.answer, pair.lexicon
    if spells_out(gold, answer, lexicon) or spells_out(answer, gold, lexicon):
        return Match(True, False, Rule.ROMANISED)
    return None


def _short_form(pair: _NamePair) -> Match | None:
    """인천국제공항 and 인천공항."""
    if pair.gold.isascii() or shortened(pair.gold, pair.lexicon) != shortened(pair.answer, pair.lexicon):
        return None
    return Match(True, True, Rule.SAME_NAME)


def _addresses(pair: _NamePair) -> Match | None:
    """경상남도 창원시 and 경남 창원."""
    return None if pair.gold.isascii() else compare_addresses(pair.gold, pair.answer, pair.lexicon)


def _two_short_cjk_names(pair: _NamePair) -> Match | None:
    """Two people or two towns with no character in common."""
    if len(pair.gold) > 4:
        return None
    if are_two_cjk_people(pair.gold, pair.answer, pair.lexicon):
        return Match(False, True, Rule.DIFFERENT_PERSON)
    return Match(False, True, Rule.DIFFERENT_PLACE) if are_two_towns(pair.gold, pair.answer, pair.lexicon) else None


def _too_little_in_common(pair: _NamePair) -> Match | None:
    """A shortcut for names in one script that are too unlike for any later rule to match them."""
    gold, answer = pair.gold, pair.answer
    if pair.gold_place or pair.answer_place or gold.isupper() or answer.isupper() or has_cjk(gold) != has_cjk(answer):
        return None
    first, second = "".join(pair.gold_words), "".join(pair.answer_words)
    if has_cjk(gold):
        return _DIFFERENT if len(set(first) & set(second)) < 2 else None
    return _DIFFERENT if not pair.share_a_word() and Indel.normalized_similarity(first, second) < 0.5 else None


def _family_name_first(pair: _NamePair) -> Match | None:
    """John Smith and "Smith, John"."""
    gold, answer, lexicon = pair.gold, pair.answer, pair.lexicon
    if is_catalogue_form(gold, answer, lexicon) or is_catalogue_form(answer, gold, lexicon):
        return Match(True, True, Rule.SAME_NAME)
    return None


def _same_core(pair: _NamePair) -> Match | None:
    """Acme and Acme Inc., 서울 and 서울특별시."""
    lexicon = pair.lexicon
    if not have_same_core(pair.gold, pair.answer, lexicon):
        return None
    first, second = split_name(pair.gold, lexicon), split_name(pair.answer, lexicon)
    suffix, place = first.suffix + second.suffix, pair.gold_place or pair.answer_place
    if suffix in lexicon.word_set("names.city") and _city_makes_another_name(first.core, place):
        return Match(False, False, Rule.NAMESAKE)
    ours, theirs = dropped_words(pair.gold, lexicon), dropped_words(pair.answer, lexicon)
    titles = lexicon.word_set("names.titles")
    has_other_title = ours & titles and theirs & titles and ours != theirs  # Mr Smith and Mrs Smith
    # Another word order, or a suffix that tells a town from its county, can make another name.
    is_fully_read = _are_same_words(first.core, second.core, lexicon) and not has_other_title
    return Match(True, is_fully_read and suffix not in lexicon.word_set("names.unsure_suffixes"), Rule.SAME_NAME)


def _are_same_words(first: str, second: str, lexicon: Lexicon) -> bool:
    """Whether two folded names have the same words in the same order, with no symbol or last word left unread."""
    if words(first, lexicon) != words(second, lexicon):
        return False
    if {*_SYMBOL.findall(first)} != {*_SYMBOL.findall(second)}:
        return False
    ends = [name.rpartition(" ")[2] in lexicon.word_set("words.stop_words") for name in (first, second)]
    return ends[0] == ends[1]


def _city_makes_another_name(core: str, place: KnownPlace | None) -> bool:
    """Wuhan City is Wuhan, but Kansas City and Leicester City are something else."""
    return place.country not in _CITY_IS_OPTIONAL if place else not is_syllabic(core)


def _with_wider_places(pair: _NamePair) -> Match | None:
    """Paris and "Paris, France"."""
    gold, answer, lexicon = pair.gold, pair.answer, pair.lexicon
    if adds_wider_places(gold, answer, lexicon) or adds_wider_places(answer, gold, lexicon):
        return Match(True, False, Rule.QUALIFIED)
    return None


def _cores_name_one_place(pair: _NamePair) -> Match | None:
    """A known place, and another of its names with a title or a suffix."""
    if not (pair.gold_place or pair.answer_place):
        return None
    first, second = split_name(pair.gold, pair.lexicon), split_name(pair.answer, pair.lexicon)
    same = find_place(first.core, pair.lexicon) == find_place(second.core, pair.lexicon)
    return Match(True, False, Rule.SAME_PLACE) if same and not (first.suffix and second.suffix) else None


def _different_numerals(pair: _NamePair) -> Match | None:
    """Apollo 11 is surely not Apollo 12, though "Python 3" may stand for "Python 3.11"."""
    first, second = pair.gold_words, pair.answer_words
    ours, theirs = numerals(first), numerals(second)
    if not ours or not theirs or ours == theirs:
        return None
    only_numbers_differ = len(first) == len(second) and all(
        a == b or (a.isdigit() and b.isdigit()) for a, b in zip(first, second, strict=True)
    )
    return Match(False, only_numbers_differ and sorted(first) != sorted(second), Rule.DIFFERENT_NUMERAL)


def _same_sound(pair: _NamePair) -> Match | None:
    """봉준호 and Bong Joon-ho."""
    gold, answer, lexicon = pair.gold, pair.answer, pair.lexicon
    if gold.isascii() and answer.isascii():
        return None
    alike = (
        sounds_alike(split_name(gold, lexicon).core, split_name(answer, lexicon).core, lexicon)
        or sounds_alike(fold(gold), fold(answer), lexicon)
        or is_other_transcription(gold, answer)
    )
    return Match(True, False, Rule.ROMANISED) if alike else None


def _other_script(pair: _NamePair) -> Match | None:
    """Names in two scripts may be translations."""
    is_other_script = has_cjk(pair.gold) != has_cjk(pair.answer) and not pair.share_a_word()
    return Match(False, False, Rule.OTHER_SCRIPT) if is_other_script else None


def _gold_among_guesses(pair: _NamePair) -> Match | None:
    """Oslo and "Oslo / Bergen"."""
    separator = NAME_SEPARATOR(pair.lexicon)
    guesses = separator.split(pair.answer)
    if len(guesses) > len(separator.split(pair.gold)) and squash(pair.gold) in map(squash, guesses):
        return Match(False, False, Rule.GUESS_LIST)
    return None


def _similar_names(pair: _NamePair) -> Match | None:
    """An abbreviation, a misspelling or a fuller name, unless the two contradict each other."""
    rule = _similarity(*pair.shorter_first(), pair.lexicon)
    if (rule or pair.share_a_word()) and (against := contradiction(pair.gold, pair.answer, pair.lexicon)):
        return Match(False, False, against)
    return Match(True, False, rule) if rule else None


def _similarity(short: str, long: str, lexicon: Lexicon) -> Rule | None:
    if abbreviates(short, long, lexicon) or _is_shortened_person(short, long, lexicon):
        return Rule.ABBREVIATION
    if numerals(words(short, lexicon)) == numerals(words(long, lexicon)) and is_misspelt(short, long, lexicon):
        return Rule.SPELLING
    return Rule.CONTAINED if is_fuller_name(short, long, lexicon) else None


def _is_shortened_person(short: str, long: str, lexicon: Lexicon) -> bool:
    first, second = words(short, lexicon), words(long, lexicon)
    if not initials_fit(first, second, lexicon):
        return False
    names_two = any(f" {word} " in fold(long) for word in lexicon.words("lists.and"))
    return not names_two and not DISTINGUISHING_WORD(lexicon).search(" ".join(sorted(set(first) ^ set(second))))


_RULES = (
    _two_known_places,
    _place_and_code,
    _opposite_words,
    _hanja_reading,
    _with_sentence_ending,
    _letters_spelt_out,
    _two_short_cjk_names,
    _too_little_in_common,
    _family_name_first,
    _with_title,
    _short_form,
    _same_core,
    _addresses,
    _with_wider_places,
    _cores_name_one_place,
    _different_numerals,
    _same_sound,
    _other_script,
    _gold_among_guesses,
    _similar_names,
)

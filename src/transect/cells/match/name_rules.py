"""The rules that compare two bare names, in the order in which they are tried. `_RULES`, at the end, lists them."""

from rapidfuzz.distance import Indel

from transect.cells.lexicon import Lexicon
from transect.cells.match.contradictions import are_opposites, contradiction
from transect.cells.match.name_parts import (
    DISTINGUISHING_WORD,
    NAME_SEPARATOR,
    abbreviates,
    adds_wider_places,
    have_same_core,
    is_catalogue_form,
    is_fuller_name,
    is_title_and_family_name,
    split_name,
    without_article,
)
from transect.cells.match.people import are_two_cjk_people, initials_fit
from transect.cells.match.places import KnownPlace, are_two_towns, find_place, is_code, is_code_of, lies_in
from transect.cells.match.romanisation import is_other_transcription, is_respelling, is_syllabic, sounds_alike
from transect.cells.match.spelling import is_misspelt
from transect.cells.parse.words import numerals, without_suffix, words
from transect.cells.result import Match, Rule, first_result
from transect.cells.text import fold, has_cjk, squash
from transect.cells.values import yes_no_words

_SAME_TEXT = Match(True, True, Rule.SAME_TEXT)
_DIFFERENT = Match(False, False, Rule.DIFFERENT_TEXT)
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


def _yes_or_no(pair: _NamePair) -> Match | None:
    """Yes and ✓."""
    meanings = yes_no_words("cell", pair.lexicon)
    first, second = meanings.get(fold(pair.gold)), meanings.get(fold(pair.answer))
    if first is None or second is None:
        return None
    return Match(True, True, Rule.SAME_CHOICE) if first == second else Match(False, True, Rule.OPPOSITE)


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
    if suffix in lexicon.word_set("names.city"):
        are_namesakes = _city_makes_another_name(first.core, place, lexicon)
    else:
        are_namesakes = _are_two_state_universities(pair.gold, pair.answer, lexicon)
    if are_namesakes:
        return Match(False, False, Rule.NAMESAKE)
    # Another word order, or a suffix that tells a town from its county, can make another name.
    same_order = words(first.core, lexicon) == words(second.core, lexicon)
    return Match(True, same_order and suffix not in lexicon.word_set("names.unsure_suffixes"), Rule.SAME_NAME)


def _city_makes_another_name(core: str, place: KnownPlace | None, lexicon: Lexicon) -> bool:
    """Wuhan City is Wuhan, but Kansas City and Leicester City are something else."""
    if not place:
        return not is_syllabic(core)
    return place.country not in _CITY_IS_OPTIONAL and core not in lexicon.word_set("names.same_with_city")


def _are_two_state_universities(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """The University of Washington is not Washington University. This holds for American states."""
    names = [without_article(fold(name), lexicon) for name in (gold, answer)]
    if not max(names, key=len).startswith(lexicon.words("names.university_of")):
        return False
    state = find_place(without_suffix(min(names, key=len), lexicon.words("names.university")), lexicon)
    return state is not None and state.country == "US"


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
        alike = is_respelling(gold, answer)
    else:
        alike = (
            sounds_alike(split_name(gold, lexicon).core, split_name(answer, lexicon).core, lexicon)
            or sounds_alike(fold(gold), fold(answer), lexicon)
            or is_other_transcription(gold, answer)
        )
    return Match(True, False, Rule.ROMANISED) if alike else None


def _other_script(pair: _NamePair) -> Match | None:
    """Names in two scripts may be translations. Only a shared model number makes that the best guess."""
    if has_cjk(pair.gold) == has_cjk(pair.answer):
        return None
    if not pair.share_a_word():
        return Match(False, False, Rule.OTHER_SCRIPT)
    if _is_same_model(pair.gold_words, pair.answer_words) or _is_same_model(pair.answer_words, pair.gold_words):
        return Match(True, False, Rule.OTHER_SCRIPT)
    return None


def _is_same_model(native: tuple[str, ...], latin: tuple[str, ...]) -> bool:
    """A brand in two scripts before one model number: 갤럭시 S24 and Galaxy S24."""
    model = native[1:]
    return has_cjk(native[0]) and bool(numerals(model)) and latin[1:] == model and len("".join(model)) > 2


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
    if is_title_and_family_name(short, long, lexicon) or is_title_and_family_name(long, short, lexicon):
        return True
    first, second = words(short, lexicon), words(long, lexicon)
    if not initials_fit(first, second, lexicon):
        return False
    names_two = any(f" {word} " in fold(long) for word in lexicon.words("lists.and"))
    return not names_two and not DISTINGUISHING_WORD(lexicon).search(" ".join(sorted(set(first) ^ set(second))))


_RULES = (
    _two_known_places,
    _place_and_code,
    _opposite_words,
    _yes_or_no,
    _two_short_cjk_names,
    _too_little_in_common,
    _family_name_first,
    _same_core,
    _with_wider_places,
    _cores_name_one_place,
    _different_numerals,
    _same_sound,
    _other_script,
    _gold_among_guesses,
    _similar_names,
)

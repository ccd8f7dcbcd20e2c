"""Compare cells that give one of two choices: yes or no, and male or female.

Yes may be a word, a mark such as ○ or ✅, or the header's own word: 상장 under 상장 여부, "listed" under "Listed?".
"""

from functools import cache
from typing import NamedTuple

from transect.cells.blanks import is_blank
from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.result import Match, Rule
from transect.cells.settings import ColumnSettings
from transect.cells.text import plain, split_asides
from transect.cells.values import yes_no_words

_MAX_LENGTH = 40
_OPPOSITE = {"yes": "no", "no": "yes", "male": "female", "female": "male"}
_QUESTION = word_pattern(r"^<choices.question_starts>| ?<choices.question_ends>\??$")
_DENIAL = word_pattern(r"<choices.denial_starts>(.+)|(.+?)<choices.denial_ends>")
_AFFIRMATION = word_pattern(r"<choices.affirmation_starts>?(.+?)<choices.affirmation_ends+sentences.endings>?")
_PARTS = lazy(r"[(),:;/、]| - ")


class _Choice(NamedTuple):
    side: str  # a key of `_OPPOSITE`
    is_fully_read: bool


def compare_choices(gold: str, answer: str, settings: ColumnSettings) -> Match | None:
    """None unless both cells give a side of the same choice."""
    ours = _read_choice(gold, settings)
    theirs = ours and _read_choice(answer, settings)
    if not ours or not theirs or theirs.side not in (ours.side, _OPPOSITE[ours.side]):
        return None
    is_same, lexicon = ours.side == theirs.side, settings.lexicon
    blanks = is_blank(gold, lexicon) + is_blank(answer, lexicon)
    if blanks == 2 or (blanks and not is_same):
        return None
    # Unless the header asks for yes or no, 없음 may say that there is no value, and O and X may be only letters.
    is_ambiguous = blanks or all(len(plain(cell)) == 1 and plain(cell).isascii() for cell in (gold, answer))
    found = Match(is_same, ours.is_fully_read and theirs.is_fully_read, Rule.SAME_CHOICE if is_same else Rule.OPPOSITE)
    return found.doubted(is_ambiguous and is_same and not _read_header(settings.column.name, lexicon)[1])


@cached_per_lexicon
def _read_header(name: str, lexicon: Lexicon) -> tuple[str, bool]:
    """What a header is about, without spaces, and whether it asks for yes or no."""
    topic, marks = _QUESTION(lexicon).subn("", split_asides(plain(name))[0].casefold())
    return topic.replace(" ", ""), bool(marks)


@cache
def _sides(lexicon: Lexicon, is_question: bool) -> dict[str, str]:
    sides = {word: "yes" if is_yes else "no" for word, is_yes in yes_no_words("cell", lexicon).items()}
    return lexicon.meanings("choices.sex") | sides | (lexicon.meanings("choices.under_question") if is_question else {})


@cached_per_lexicon
def _read_choice(cell: str, settings: ColumnSettings) -> _Choice | None:
    """The choice that a cell begins with. A remark may follow it, but not the other side of the choice."""
    text = plain(cell).casefold().rstrip(".。!")
    if not text or len(text) > _MAX_LENGTH:
        return None
    if side := _side(text, settings):
        return _Choice(side, True)
    parts = [part.strip() for part in _PARTS.split(text) if part.strip()]
    if len(parts) == 1:
        parts = text.split() if text[0].isalnum() else [text[0], text[1:].strip()]  # 남 male, ✅상장
        if text[0].isalnum() and not all(_side(part, settings) for part in parts):
            return None
    sides = [_side(part, settings) for part in parts]
    if not sides or not sides[0] or _OPPOSITE[sides[0]] in sides:
        return None
    is_fully_read = len(set(sides)) == 1
    return _Choice(sides[0], is_fully_read) if is_fully_read or sides[0] in ("yes", "no") else None


def _side(text: str, settings: ColumnSettings) -> str | None:
    lexicon = settings.lexicon
    topic, is_question = _read_header(settings.column.name, lexicon)
    sides, text = _sides(lexicon, is_question), text.replace(" ", "")
    if text in sides:
        return sides[text]

    def is_topic(word: str) -> bool:  # of a question, its last word is enough: 진출 under 결승 진출 여부
        return word == topic or (is_question and len(word) > 1 and not word.isascii() and topic.endswith(word))

    if is_topic(text):
        return "yes"
    last_word = plain(settings.column.name).rpartition(" ")[2]  # with a yes or no joined to it, under any header
    denied = _DENIAL(lexicon).fullmatch(text)
    if denied and (is_topic(denied[1] or denied[2]) or denied[2] == last_word):
        return "no"
    if not (affirmed := _AFFIRMATION(lexicon).fullmatch(text)):
        return None
    if is_topic(affirmed[1]) or (affirmed[1] == last_word != text and not text.isascii()):
        return "yes"
    return sides.get(affirmed[1]) if len(affirmed[1]) > 1 else None  # 여성입니다

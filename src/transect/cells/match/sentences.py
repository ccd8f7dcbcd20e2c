"""Take a value out of the sentence ending or particle that Korean, Chinese or Japanese puts around it."""

from transect.cells.caching import cached_per_lexicon
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.text import has_cjk

_MAX_LENGTH = 60
_SENTENCE = word_pattern(
    r"(?P<opening><sentences.openings>)?(?P<value>..+?) ?"
    r"(?:<sentences.endings>|(?P<particle><sentences.particles>)|(?P<short><sentences.short_particles>))?[.。!]?"
)
_NEUTRAL = word_pattern("<sentences.neutral+sentences.openings+sentences.endings+sentences.particles>")


def is_neutral(text: str, header: str, lexicon: Lexicon) -> bool:
    """Whether folded text is only particles, sentence endings and parts of the header: 에 개통했습니다 under 개통일."""
    if not has_cjk(text) or len(text) > _MAX_LENGTH:
        return False
    text, pattern = text.replace(" ", ""), _NEUTRAL(lexicon)
    read = {0}  # each position up to which the text is explained
    for start in range(len(text)):
        if start in read:
            ends = range(start + 1, len(text) + 1)
            read.update(end for end in ends if pattern.fullmatch(text, start, end))
            read.update(end for end in ends[1:] if text[start:end] in header)
    return len(text) in read


@cached_per_lexicon
def without_ending(text: str, lexicon: Lexicon) -> tuple[str, bool]:
    """The bare value of a plain text, and whether what was dropped surely adds no meaning."""
    found = _SENTENCE(lexicon).fullmatch(text) if has_cjk(text) and len(text) <= _MAX_LENGTH else None
    if not found or found["value"] == text.rstrip(".。!"):
        return text, True
    value = found["value"]
    if found["short"] and len(value) == 2 and is_cjk_personal_name(text, lexicon):
        return text, True  # the last syllable of 김정은 is no particle
    return value, not (found["opening"] or found["particle"] or found["short"])

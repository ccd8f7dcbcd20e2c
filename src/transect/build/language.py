"""Tell which language a question, a topic or a header is in, and get the word lists that the builders use.

py3langid tells apart the languages that use Latin letters. All others go by their Unicode script, which does better on
short texts: py3langid took all of ten Japanese headers without kana for Chinese, and the script gets five right.
"""

from functools import cache
from typing import TYPE_CHECKING

from transect.build.stages import Build
from transect.cells.lexicon import available_languages, fill_pattern, load_lexicon
from transect.cells.scripts import LANGUAGES_BY_SCRIPT, main_script, script_language
from transect.records import Record

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ALL_LANGUAGES = load_lexicon(*available_languages())  # a log or a rubric may mix languages

_LATIN = ("en", "de", "fr", "es", "pt", "it")  # far enough apart to be told from each other in a short question
_MIN_CONFIDENCE = 0.5  # without it, short English topics such as "Formula One" are often taken for Italian or French


def base_language(tag: str) -> str:
    """The first part of a language tag: zh for zh-TW."""
    return tag.partition("-")[0]


def detect_language(text: str) -> str:
    """The most likely language. Text in Latin letters is English unless it is clearly another of the known six."""
    return script_language(text) or _latin_language(text) or "en"


def may_be_in(text: str, tag: str) -> bool:
    """False only if the text is clearly not in this language."""
    script, language = main_script(text), base_language(tag)
    if script in LANGUAGES_BY_SCRIPT:
        return language in LANGUAGES_BY_SCRIPT[script]
    if any(language in languages for languages in LANGUAGES_BY_SCRIPT.values()):
        return language == "sr" and script == "LATIN"  # Serbian uses both scripts
    detected = _latin_language(text)
    return detected in ("", language) if language in _LATIN else detected != "en"


def keep_older_detections(build: Build, given_language: str) -> None:
    """Let a build that Transect 0.1.0 began resume without paying again. Call it before the first stage.

    A candidate's language is part of its fingerprint, and that version took many texts in Latin letters for English.
    """
    has_outcomes = any(map(build.has_journal, ("parents", "design", "table")))
    detector = build.remember("language_detector", "word lists" if has_outcomes else "py3langid")
    if detector == "word lists" and not given_language:
        build.older_forms = _in_each_latin_language


def any_language_pattern(name: str) -> str:
    """One regular expression from those that the language files list under this name.

    Each file's expressions may use placeholders for that file's own word lists.
    """
    lexicons = map(load_lexicon, ALL_LANGUAGES.languages)
    return f"(?:{'|'.join(fill_pattern(pattern, lexicon) for lexicon in lexicons for pattern in lexicon.words(name))})"


def _in_each_latin_language(item: Record | str) -> list[Record]:
    if isinstance(item, Record) and getattr(item, "language", "") in _LATIN:
        return [item.replace(language=language) for language in _LATIN]
    return []


def _latin_language(text: str) -> str:
    """One of `_LATIN`, or "" if the text is not clearly in any of them."""
    language, confidence = _identifier().classify(text)
    return str(language) if language in _LATIN and confidence >= _MIN_CONFIDENCE else ""


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # its model is slow to load

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)

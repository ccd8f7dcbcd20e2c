"""Tell which language a question, a topic or a header is in, and get the word lists that the builders use.

py3langid tells apart the languages that use Latin letters. All others go by their Unicode script, which does better on
short texts: py3langid took all of ten Japanese headers without kana for Chinese, and `_han_language` gets five right.
"""

import unicodedata
from collections import Counter
from functools import cache
from typing import TYPE_CHECKING

from transect.build.stages import Build
from transect.cells.lexicon import available_languages, fill_pattern, load_lexicon
from transect.records import Record

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

ALL_LANGUAGES = load_lexicon(*available_languages())  # a log or a rubric may mix languages

# The languages of each script, the most common first. A script is named by the first word of its letters' names.
_LANGUAGES = {
    "HANGUL": ("ko",),
    "HIRAGANA": ("ja",),
    "KATAKANA": ("ja",),
    "CJK": ("zh",),
    "CYRILLIC": ("ru", "uk", "bg", "be", "sr", "mk", "kk", "mn"),
    "ARABIC": ("ar", "fa", "ur"),
    "DEVANAGARI": ("hi", "mr", "ne"),
    "GREEK": ("el",),
    "HEBREW": ("he",),
    "THAI": ("th",),
    "BENGALI": ("bn",),
    "TAMIL": ("ta",),
    "GEORGIAN": ("ka",),
    "ARMENIAN": ("hy",),
}
_EAST_ASIAN = ("HANGUL", "HIRAGANA", "KATAKANA", "CJK")  # one character carries about as much as three letters
_LATIN = ("en", "de", "fr", "es", "pt", "it")  # far enough apart to be told from each other in a short question
_MIN_CONFIDENCE = 0.5  # without it, short English topics such as "Formula One" are often taken for Italian or French


def base_language(tag: str) -> str:
    """The first part of a language tag: zh for zh-TW."""
    return tag.partition("-")[0]


def detect_language(text: str) -> str:
    """The most likely language. Text in Latin letters is English unless it is clearly another of the known six."""
    return script_language(text) or _latin_language(text) or "en"


def script_language(text: str) -> str:
    """The most common language of the text's main script, or "" for Latin letters and for no letters."""
    return _LANGUAGES.get(_main_script(text), ("",))[0]


def may_be_in(text: str, tag: str) -> bool:
    """False only if the text is clearly not in this language."""
    script, language = _main_script(text), base_language(tag)
    if script in _LANGUAGES:
        return language in _LANGUAGES[script]
    if any(language in languages for languages in _LANGUAGES.values()):
        return language == "sr" and script == "LATIN"  # Serbian uses both scripts
    detected = _latin_language(text)
    return detected in ("", language) if language in _LATIN else detected != "en"


def is_traditional_chinese(text: str) -> bool:
    """Whether more of the text's characters are only traditional than only simplified."""
    return sum(_only_in(char, "big5", "gb2312") - _only_in(char, "gb2312", "big5") for char in set(text)) > 0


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


def _main_script(text: str) -> str:
    scripts = (unicodedata.name(char, "").partition(" ")[0] for char in unicodedata.normalize("NFKC", text))
    letters = Counter(script for script in scripts if script in _LANGUAGES or script == "LATIN")
    if not letters:
        return ""
    commonest, most = letters.most_common(1)[0]
    east_asian = sum(letters[script] for script in _EAST_ASIAN)
    if 3 * east_asian < most:
        return commonest
    if 3 * letters["HANGUL"] >= east_asian:
        return "HANGUL"
    kana = letters["HIRAGANA"] + letters["KATAKANA"]
    return "HIRAGANA" if _han_language(text, kana, east_asian) == "ja" else "CJK"


def _han_language(text: str, kana: int, length: int) -> str:
    """A Japanese header may have no kana, but it often has a character that neither Chinese script uses."""
    japanese = sum(_only_in(char, "shift_jis", "gb2312", "big5") for char in text if "\u4e00" <= char <= "\u9fff")
    simplified = sum(_only_in(char, "gb2312", "shift_jis") for char in text)
    return "ja" if kana + japanese > simplified + length // 50 else "zh"


def _only_in(char: str, charset: str, *others: str) -> bool:
    return bool(char.encode(charset, "ignore")) and not any(char.encode(other, "ignore") for other in others)

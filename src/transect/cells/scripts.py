"""Tell a text's language from its Unicode script. Languages that use Latin letters are not told apart."""

import unicodedata
from collections import Counter

# The languages of each script, the most common first. A script is named by the first word of its letters' names.
LANGUAGES_BY_SCRIPT = {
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


def script_language(text: str) -> str:
    """The most common language of the text's main script, or "" for Latin letters and for no letters."""
    return "" if text.isascii() else LANGUAGES_BY_SCRIPT.get(main_script(text), ("",))[0]


def main_script(text: str) -> str:
    """The script of most of the text's letters, or "" if it has none. Japanese is "HIRAGANA", even with no kana."""
    characters = Counter(unicodedata.normalize("NFKC", text))
    letters: Counter[str] = Counter()
    for char, count in characters.items():
        script = unicodedata.name(char, "").partition(" ")[0]
        if script in LANGUAGES_BY_SCRIPT or script == "LATIN":
            letters[script] += count
    if not letters:
        return ""
    most, commonest = max((count, script) for script, count in letters.items())
    east_asian = sum(letters[script] for script in _EAST_ASIAN)
    if 3 * east_asian < most:
        return commonest
    if 3 * letters["HANGUL"] >= east_asian:
        return "HANGUL"
    kana = letters["HIRAGANA"] + letters["KATAKANA"]
    return "HIRAGANA" if _is_japanese(characters, kana, east_asian) else "CJK"


def is_traditional_chinese(text: str) -> bool:
    """Whether more of the text's characters are only traditional than only simplified."""
    return sum(_only_in(char, "big5", "gb2312") - _only_in(char, "gb2312", "big5") for char in set(text)) > 0


def _is_japanese(characters: Counter[str], kana: int, length: int) -> bool:
    """A Japanese header may have no kana, but it often has a character that neither Chinese script uses."""
    han = {char: count for char, count in characters.items() if "\u4e00" <= char <= "\u9fff"}
    japanese = sum(count for char, count in han.items() if _only_in(char, "shift_jis", "gb2312", "big5"))
    simplified = sum(count for char, count in characters.items() if _only_in(char, "gb2312", "shift_jis"))
    return kana + japanese > simplified + length // 50


def _only_in(char: str, charset: str, *others: str) -> bool:
    return bool(char.encode(charset, "ignore")) and not any(char.encode(other, "ignore") for other in others)

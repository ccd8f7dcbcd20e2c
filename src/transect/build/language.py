"""The language of a text, by its script and its commonest words."""

import re
import unicodedata
from collections import Counter

_SCRIPTS = {
    "HANGUL": "ko", "HIRAGANA": "ja", "KATAKANA": "ja", "CJK": "zh", "CYRILLIC": "ru uk bg be sr mk kk mn",
    "ARABIC": "ar fa ur", "DEVANAGARI": "hi mr ne", "GREEK": "el", "HEBREW": "he", "THAI": "th", "BENGALI": "bn",
    "TAMIL": "ta", "GEORGIAN": "ka", "ARMENIAN": "hy",
}  # fmt: skip
_COMMON_WORDS = {
    "en": "the of and with every each all list table columns for that which",
    "de": "der die das und mit alle aller einer tabelle spalten für von den",
    "fr": "le les des et avec tous toutes dans tableau colonnes pour du chaque",
    "es": "el los las y con todos todas una tabla columnas para del cada",
    "pt": "os e com todos todas uma tabela colunas para dos das cada em",
    "it": "il gli e con tutti tutte una tabella colonne per della delle ogni",
}
_DENSE = ("HANGUL", "HIRAGANA", "KATAKANA", "CJK")  # one character says as much as three letters


def base(code: str) -> str:
    return code.partition("-")[0]


def guess(text: str) -> str:
    """The likeliest language. Latin letters with no telling word are taken for English."""
    script = _script(text)
    if script in _SCRIPTS:
        return _SCRIPTS[script].split()[0]
    counts = _common_words(text)
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] >= counts["en"] + 2 else "en"


def is_in(text: str, code: str) -> bool:
    """Whether the text may be in this language. One that has no rule here passes unless it is plainly another."""
    script, code = _script(text), base(code)
    if script in _SCRIPTS or any(code in codes.split() for codes in _SCRIPTS.values()):
        return code in _SCRIPTS.get(script, "").split() or (code == "sr" and script == "LATIN")
    counts = _common_words(text)
    if code in counts:
        return counts[code] + 1 >= max(counts.values())
    return counts["en"] < 4


def is_traditional(text: str) -> bool:
    return sum(_only_in(char, "big5", "gb2312") - _only_in(char, "gb2312", "big5") for char in set(text)) > 0


def _script(text: str) -> str:
    names = (unicodedata.name(char, "").partition(" ")[0] for char in unicodedata.normalize("NFKC", text))
    letters = Counter(name for name in names if name in _SCRIPTS or name == "LATIN")
    dense = sum(letters[name] for name in _DENSE)
    if 3 * dense < max(letters.values(), default=1):
        return letters.most_common(1)[0][0] if letters else ""
    if 3 * letters["HANGUL"] >= dense:
        return "HANGUL"
    # Japanese headers may have no kana, but seldom lack a form that neither Chinese script uses.
    own = sum(_only_in(char, "shift_jis", "gb2312", "big5") for char in text if "\u4e00" <= char <= "\u9fff")
    simplified = sum(_only_in(char, "gb2312", "shift_jis") for char in text)
    return "HIRAGANA" if letters["HIRAGANA"] + letters["KATAKANA"] + own > simplified + dense // 50 else "CJK"


def _only_in(char: str, charset: str, *others: str) -> bool:
    return bool(char.encode(charset, "ignore")) and not any(char.encode(other, "ignore") for other in others)


def _common_words(text: str) -> dict[str, int]:
    words = set(re.findall(r"\w+", text.casefold()))
    return {code: len(words.intersection(common.split())) for code, common in _COMMON_WORDS.items()}

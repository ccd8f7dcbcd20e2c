"""Normalise a cell's text for comparison. Each step loses more than the one before.

`clean` drops markup, `plain` unifies widths and Han variants, `fold` drops case, accents and punctuation that
carries no meaning, and `squash` drops the spaces too. Every pattern here is bounded, so time is linear in the text.
These forms are the same in every language, so nothing here takes a lexicon.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache

from transect.cells.caching import cached, lazy
from transect.cells.latex import without_latex
from transect.cells.lexicon import available_languages, fill_pattern, load_lexicon

MAX_VALUE = 400  # characters: a longer cell is prose, and is not read as a number or a date
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff"
HANGUL = "\uac00-\ud7a3"
KANA = "\u3041-\u30fa\u30fc"
CJK = HAN + HANGUL + KANA
_CJK_CHARACTER = lazy(f"[{CJK}]")


def has_cjk(text: str) -> bool:
    """Whether a text holds any Han, Hangul or kana."""
    return not text.isascii() and _CJK_CHARACTER.search(text) is not None


class _TranslationTable(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self, convert: Callable[[str], str], known: dict[str, str]) -> None:
        super().__init__({ord(char): value for chars, value in known.items() for char in chars})
        self.convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = value = self.convert(chr(code))
        return value


_MARKUP = lazy(r"[\[<&*_`\\~【†‡\ue200]|[(（][^()（）:：]{2,7}[:：]")
_INVISIBLE = lazy("[\x00-\x08\x0e-\x1f\x7f\xad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_ENTITY = lazy(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,10});")
_ESCAPE = lazy(r"\\([!-/:-@\[-`{-~])")
_BREAK = lazy(r"</?(?:br|p|li|div) ?/?>", re.I)
_POWER = lazy(r"(?:(?<=10)|(?<=m)|(?<=ft)|(?<=mi))<sup>([-−]?\d{1,2})</sup>")
_TAG = lazy(
    r"</?(?:a|b|i|u|s|em|strong|span|code|small|sub|sup|mark|font|ul|ol|cite|nobr|abbr)"
    r"(?: [^<>=]{1,40}=[^<>]{0,500})?>",
    re.I,
)
_LINK_TARGET = r"\((?:https?:|www\.|mailto:|[/#]|[\w-]{1,60}\.\w)(?:[^()\n]|\([^()\n]{0,100}\)){0,1000}+\)"
_LINK = lazy(rf"!?\[((?:[^\[\]]|\[[^\[\]]{{0,20}}\]){{0,300}}+)\]{_LINK_TARGET}")
_CITATION = (
    rf"\[\[\d{{1,3}}\]\](?:{_LINK_TARGET})?"
    r"|\[(?:\^\w{1,20}|\d{1,3}(?: ?[,，–-] ?\d{1,3}){0,9}|(?-i:[a-z])|<markup.requests>"
    r"|<markup.source_labels+markup.note_labels>(?:[ :：]{0,2}\d{1,3}|[:：][^\[\]]{1,200})?)\]"
    rf"(?:{_LINK_TARGET})?"
    rf"|(?<=\S) ?[(（]\[[^\[\]]{{0,200}}\]{_LINK_TARGET}[)）]"
    r"|[(（]<markup.source_labels> ?[:：][^()（）]{1,300}[)）]"
    r"|【\d{1,4}(?::\d{1,4})?(?:†[^【】]{0,200})?】|\ue200[^\ue200\ue201]{0,200}\ue201"
    r"|<sup>[\[\d,\] *a]{1,12}</sup>|<ref[^<>]{0,100}>[^<>]{0,500}</ref>|[†‡]"
)
# What is left of a chat model's citation when the characters around it are lost.
_BARE_CITATION = lazy(
    r"\ue200[^\ue200\ue201]{0,200}\ue201"
    r"|(?:(?:file)?cite)?(?:[ \ue202]?turn\d{1,3}[a-z]{3,10}\d{1,3}){1,20}"
    r"|:?contentReference\[oaicite:\d{1,3}\](?:\{index=\d{1,3}\})?"
)
_EMPHASIS = lazy(
    r"(\*\*\*|\*\*|`{1,3})(?=\S)([^*`]{1,500}+)\1|(?<![\w*])([*_]|__)(?=[^\s*_])([^*_]{1,500}+)\3(?![\w*])"
)
_STRIKETHROUGH = lazy(r"~~[^~]{1,200}~~")
_FOOTNOTE_STAR = lazy(r"(?:(?<=\w\w)|(?<=[\d)%]))\*{1,3}$")


@cache
def _citation() -> re.Pattern[str]:
    """A citation is markup whatever its language: an answer may cite in another language than its task's."""
    return re.compile(fill_pattern(_CITATION, load_lexicon(*available_languages())), re.I)


def _without_markup(text: str) -> str:
    """The text without markup. Line breaks stay, since they separate the items of a list."""
    if not text.isprintable() or not text.isascii():
        text = _INVISIBLE.sub("", text)
    text = without_latex(text)
    if "turn" in text or "oaicite" in text:
        text = _BARE_CITATION.sub("", text)
    if not _MARKUP.search(text):
        return text
    text = _ESCAPE.sub(r"\1", _ENTITY.sub(lambda found: html.unescape(found[0]), text))
    text = _POWER.sub(r"^\1", _BREAK.sub("\n", text))
    for removable in (_citation(), _STRIKETHROUGH):
        rest = removable.sub("", text)
        if _TAG.sub("", rest).strip().strip("*_`"):  # a cell that is nothing but "[17]" means 17
            text = rest
    text = _TAG.sub("", _LINK.sub(r"\1", text))
    for _ in range(2):
        text = _EMPHASIS.sub(lambda found: found[2] or found[4], text)
    return _FOOTNOTE_STAR.sub("", text.strip())


def clean(text: str) -> str:
    """A cell without Markdown, HTML and citations, on one line."""
    return " ".join(_without_markup(text).split())


@cache
def _han_converters() -> tuple[Callable[[str], str], Callable[[str], str]]:
    import opencc

    return opencc.OpenCC("jp2t").convert, opencc.OpenCC("t2s").convert


def _plain_character(char: str) -> str:
    if char.isdecimal():  # of any script
        return str(int(char))
    # Characters of everyday simplified Chinese stay: some are also Japanese short forms of other characters.
    if not "\u3400" <= char <= "\u9fff" or char.encode("gb2312", "ignore"):
        return char
    from_japanese, from_traditional = _han_converters()
    simple = from_traditional(char)
    return simple if simple != char else from_traditional(from_japanese(char))


_PLAIN = _TranslationTable(
    _plain_character,
    {"‐‑‒–—―−﹣─": "-", "〜∼": "~", "‘’‚′ʻʼ": "'", "“”„": '"', "・•‧ㆍᆞ∙⋅": "·", "⁄∕": "/", "✕✖⨯": "×"}
    | {"\r\u2028": "\n", "【〔": "[", "】〕": "]", "後": "后", "於": "于", "円": "円", "≦⩽": "≤", "≧⩾": "≥"}
    | {"٫": ".", "٬،": ",", "٪": "%"},
)
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_EXPONENT = lazy(rf"(?:(?<=[×x*]10)|(?<=[×x*] 10)|(?<=^10))(?=[⁻{_SUPERSCRIPTS}])(⁻?[{_SUPERSCRIPTS}]{{1,2}})")
_FOOTNOTE = lazy(rf"(?:(?<=[\d)%{CJK}])|(?<=[A-Za-z]{{4}}))[{_SUPERSCRIPTS}]{{1,3}}|⁽[{_SUPERSCRIPTS}]{{1,3}}⁾|[™®©℠]")
_FRACTION = lazy(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SUPERSCRIPT_OR_FRACTION = lazy(f"[{_SUPERSCRIPTS}™®©℠¼-¾⅐-⅞]")
_SPACES = lazy(r"[^\S\n]+")


@cached
def plain(text: str) -> str:
    """Clean text with one form for each width, dash, quote and Han character. Case and line breaks stay."""
    if text.isascii() and text.isalnum():
        return text
    text = _without_markup(text)
    if not text.isascii():
        # Compatibility forms would turn "300¹" into 3001 and "1½" into 11/2.
        if _SUPERSCRIPT_OR_FRACTION.search(text):
            text = _FRACTION.sub(" ", _FOOTNOTE.sub("", _EXPONENT.sub(r"^\1", text)))
        text = text.replace("´", "'").replace("º", "°")
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    return (text if text.isprintable() and "  " not in text else _SPACES.sub(" ", text)).strip()


@cached
def romanised(text: str) -> str:
    """Latin letters for any script: pinyin for Han, Revised Romanization for Hangul, Hepburn for kana."""
    from anyascii import anyascii

    return anyascii(text)


def _folded_character(char: str) -> str:
    if "ァ" <= char <= "ヶ":
        return chr(ord(char) - 0x60)
    # Accents, and the vowel points of Hebrew and Arabic, are often left out. `match.marks` checks those that are not.
    if "\u0300" <= char <= "\u036f" or ("\u0591" <= char <= "\u06ed" and unicodedata.category(char) == "Mn"):
        return ""
    if char.isalpha() and ("\xc0" <= char <= "\u024f" or "\u1e00" <= char <= "\u1eff"):
        base = unicodedata.normalize("NFD", char)[0]
        return base if base.isascii() else romanised(char).lower()
    return char if unicodedata.category(char)[0] in "LMNS" or char in "#%‰" else " "


_FOLDED = _TranslationTable(
    _folded_character, {"'": "", "&": " and ", "|~`^": " ", "\x01": ".", "\x02": "-", "\x03": ":", "\x04": "/"}
)
_DIGIT = lazy(r"\d")
_THOUSANDS = lazy(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3}){1,12}+(?![\d]|,\d)")
# Punctuation that changes a value is kept: 1.5 is not 15, -5 is not 5, and the grade A- is not A.
_MEANINGFUL_PUNCTUATION = lazy(r"(?<=\d)(?:\.| ?[-~:/] ?)(?=\d)|(?<!\S)[-.](?=\d)|(?<!\S)-(?=[$€£¥₩]\d)|(?<=[a-z\d])-$")
_PLACEHOLDERS = {".": "\x01", "-": "\x02", "~": "\x02", ":": "\x03", "/": "\x04"}
_REMOVABLE_SPACE = lazy(r"(?<!\d) | (?!\d)")


@cached
def fold(text: str) -> str:
    """Lower-case words with single spaces: no markup, accents, script variants or meaningless punctuation."""
    text = plain(text).casefold()
    if text.isascii() and text.replace(" ", "").isalnum():
        return text
    if _DIGIT.search(text) or text.endswith("-"):
        text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
        text = _MEANINGFUL_PUNCTUATION.sub(lambda found: _PLACEHOLDERS[found[0].strip()], text)
    return " ".join(text.translate(_FOLDED).split())


@cached
def squash(text: str) -> str:
    """Folded text without spaces, except between digits. A cell of punctuation alone keeps it."""
    folded = fold(text)
    return (_REMOVABLE_SPACE.sub("", folded) if _DIGIT.search(folded) else folded.replace(" ", "")) or plain(text)


_ASIDE = lazy(r"[(\[]([^()\[\]]{0,300})[)\]]")


def split_asides(text: str) -> tuple[str, list[str]]:
    """Split plain text into its main part and its asides, which are the parts in round or square brackets."""
    if "(" not in text and "[" not in text:
        return text.strip(), []
    asides: list[str] = []
    for _ in range(2):
        asides += _ASIDE.findall(text)
        text = _ASIDE.sub(" ", text)
    return _SPACES.sub(" ", text).strip(), asides

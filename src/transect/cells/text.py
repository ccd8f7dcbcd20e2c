"""From a cell as written to forms that can be compared. Each step loses more than the one before.

`clean` drops markup, `plain` unifies widths and Han variants, `fold` drops case, accents and punctuation that
carries no meaning, and `squash` drops the spaces too. Every pattern here is bounded, so time is linear in the text.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from transect.cells.patterns import lazy

T = TypeVar("T")

MAX_VALUE = 400  # characters: a longer cell is prose, and is not read as a number or a date
_REMEMBERED = 2_000_000  # characters that one cache holds, counting 50 more for each entry
HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff"
HANGUL = "\uac00-\ud7a3"
KANA = "\u3041-\u30fa\u30fc"
CJK = HAN + HANGUL + KANA
has_cjk = lazy(f"[{CJK}]").search


class _Memory(dict[str, T]):
    def __init__(self, read: Callable[[str], T]) -> None:
        super().__init__()
        self.read, self.weight = read, 0

    def __missing__(self, text: str) -> T:
        reading = self.read(text)
        if self.weight > _REMEMBERED:
            self.clear()
            self.weight = 0
        self.weight += len(text) + 50
        self[text] = reading
        return reading


def remembered(read: Callable[[str], T]) -> Callable[[str], T]:
    """Cache a reading of a cell, at the cost of one dictionary look-up. A full cache starts afresh."""
    return _Memory(read).__getitem__


class _Characters(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self, convert: Callable[[str], str], known: dict[str, str]) -> None:
        super().__init__({ord(char): value for chars, value in known.items() for char in chars})
        self.convert = convert

    def __missing__(self, code: int) -> str:
        self[code] = value = self.convert(chr(code))
        return value


_MARKUP = lazy(r"[\[<&*_`\\~【†‡\ue200]|[(（][^()（）:：]{2,7}[:：]")
_INVISIBLE = lazy("[\x00-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_ENTITY = lazy(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,10});")
_ESCAPE = lazy(r"\\([!-/:-@\[-`{-~])")
_BREAK = lazy(r"</?(?:br|p|li|div) ?/?>", re.I)
_POWER = lazy(r"(?:(?<=10)|(?<=m)|(?<=ft)|(?<=mi))<sup>([-−]?\d{1,2})</sup>")
_TAG = lazy(
    r"</?(?:a|b|i|u|s|em|strong|span|code|small|sub|sup|mark|font|ul|ol|cite|nobr|abbr)"
    r"(?: [^<>=]{1,40}=[^<>]{0,500})?>",
    re.I,
)
_ADDRESS = r"\((?:https?:|www\.|mailto:|[/#]|[\w-]{1,60}\.\w)(?:[^()\n]|\([^()\n]{0,100}\)){0,1000}+\)"
_LINK = lazy(rf"!?\[((?:[^\[\]]|\[[^\[\]]{{0,20}}\]){{0,300}}+)\]{_ADDRESS}")
_CITATION = lazy(
    rf"\[\[\d{{1,3}}\]\](?:{_ADDRESS})?"
    r"|\[(?:\^\w{1,20}|\d{1,3}(?: ?[,，–-] ?\d{1,3}){0,9}|(?-i:[a-z])|citation needed|출처 필요|要出典|来源请求"
    r"|(?:sources?|refs?|note|web|citation|cite|출처|주|각주|来源|來源|注釈?|註|出典)"
    r"(?:[ :：]{0,2}\d{1,3}|[:：][^\[\]]{1,200})?)\]"
    rf"(?:{_ADDRESS})?"
    rf"|(?<=\S) ?[(（]\[[^\[\]]{{0,200}}\]{_ADDRESS}[)）]"
    r"|[(（](?:sources?|출처|来源|來源|出典) ?[:：][^()（）]{1,300}[)）]"
    r"|【\d{1,4}(?::\d{1,4})?(?:†[^【】]{0,200})?】|\ue200[^\ue200\ue201]{0,200}\ue201"
    r"|<sup>[\[\d,\] *a]{1,12}</sup>|<ref[^<>]{0,100}>[^<>]{0,500}</ref>|[†‡]",
    re.I,
)
_EMPHASIS = lazy(
    r"(\*\*\*|\*\*|`{1,3})(?=\S)([^*`]{1,500}+)\1|(?<![\w*])([*_]|__)(?=[^\s*_])([^*_]{1,500}+)\3(?![\w*])"
)
_STRUCK = lazy(r"~~[^~]{1,200}~~")
_STAR = lazy(r"(?:(?<=\w\w)|(?<=[\d)%]))\*{1,3}$")


def _unmarked(text: str) -> str:
    """The text without markup. Line breaks stay, since they part the items of a list."""
    if not text.isprintable() or not text.isascii():
        text = _INVISIBLE.sub("", text)
    if not _MARKUP.search(text):
        return text
    text = _ESCAPE.sub(r"\1", _ENTITY.sub(lambda found: html.unescape(found[0]), text))
    text = _POWER.sub(r"^\1", _BREAK.sub("\n", text))
    for aside in (_CITATION, _STRUCK):
        rest = aside.sub("", text)
        if _TAG.sub("", rest).strip().strip("*_`"):  # a cell that is nothing but "[17]" means 17
            text = rest
    text = _TAG.sub("", _LINK.sub(r"\1", text))
    for _ in range(2):
        text = _EMPHASIS.sub(lambda found: found[2] or found[4], text)
    return _STAR.sub("", text.strip())


def clean(text: str) -> str:
    """A cell without Markdown, HTML and citations, on one line."""
    return " ".join(_unmarked(text).split())


@cache
def _han_converters() -> tuple[Callable[[str], str], Callable[[str], str]]:
    import opencc

    return opencc.OpenCC("jp2t").convert, opencc.OpenCC("t2s").convert


def _simplified(char: str) -> str:
    # Characters of everyday simplified Chinese stay: some are also Japanese short forms of other characters.
    if not "\u3400" <= char <= "\u9fff" or char.encode("gb2312", "ignore"):
        return char
    from_japanese, from_traditional = _han_converters()
    simple = from_traditional(char)
    return simple if simple != char else from_traditional(from_japanese(char))


_PLAIN = _Characters(
    _simplified,
    {"‐‑‒–—―−﹣─": "-", "〜∼": "~", "‘’‚′ʻʼ": "'", "“”„": '"', "・•‧ㆍᆞ∙⋅": "·", "⁄∕": "/", "✕✖⨯": "×"}
    | {"\r\u2028": "\n", "【〔": "[", "】〕": "]", "後": "后", "於": "于", "円": "円", "≦⩽": "≤", "≧⩾": "≥"},
)
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_EXPONENT = lazy(rf"(?:(?<=[×x*]10)|(?<=[×x*] 10)|(?<=^10))(?=[⁻{_RAISED}])(⁻?[{_RAISED}]{{1,2}})")
_FOOTNOTE = lazy(rf"(?:(?<=[\d)%{CJK}])|(?<=[A-Za-z]{{4}}))[{_RAISED}]{{1,3}}|⁽[{_RAISED}]{{1,3}}⁾|[™®©℠]")
_FRACTION = lazy(r"(?<=\d)(?=[¼-¾⅐-⅞])")
_SMALL_PRINT = lazy(f"[{_RAISED}™®©℠¼-¾⅐-⅞]")
_SPACES = lazy(r"[^\S\n]+")


@remembered
def plain(text: str) -> str:
    """Clean text with one form for each width, dash, quote and Han character. Case and line breaks stay."""
    if text.isascii() and text.isalnum():
        return text
    text = _unmarked(text)
    if not text.isascii():
        # Compatibility forms would turn "300¹" into 3001 and "1½" into 11/2.
        if _SMALL_PRINT.search(text):
            text = _FRACTION.sub(" ", _FOOTNOTE.sub("", _EXPONENT.sub(r"^\1", text)))
        text = text.replace("´", "'").replace("º", "°")
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN).replace("芸术", "艺术")
    return (text if text.isprintable() and "  " not in text else _SPACES.sub(" ", text)).strip()


@remembered
def romanised(text: str) -> str:
    """Latin letters for any script: pinyin for Han, Revised Romanization for Hangul, Hepburn for kana."""
    from anyascii import anyascii

    return anyascii(text)


def _letter(char: str) -> str:
    if "ァ" <= char <= "ヶ":
        return chr(ord(char) - 0x60)
    if "\u0300" <= char <= "\u036f":
        return ""
    if char.isalpha() and ("\xc0" <= char <= "\u024f" or "\u1e00" <= char <= "\u1eff"):
        base = unicodedata.normalize("NFD", char)[0]
        return base if base.isascii() else romanised(char).lower()
    return char if unicodedata.category(char)[0] in "LMNS" or char in "#%‰" else " "


_LETTERS = _Characters(
    _letter, {"'": "", "&": " and ", "|~`^": " ", "\x01": ".", "\x02": "-", "\x03": ":", "\x04": "/"}
)
_DIGIT = lazy(r"\d")
_THOUSANDS = lazy(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3}){1,12}+(?![\d]|,\d)")
# Punctuation that changes a value is kept: 1.5 is not 15, -5 is not 5, and the grade A- is not A.
_KEPT = lazy(r"(?<=\d)(?:\.| ?[-~:/] ?)(?=\d)|(?<!\S)[-.](?=\d)|(?<!\S)-(?=[$€£¥₩]\d)|(?<=[a-z\d])-$")
_HELD = {".": "\x01", "-": "\x02", "~": "\x02", ":": "\x03", "/": "\x04"}
_GAP = lazy(r"(?<!\d) | (?!\d)")


def fold(text: str) -> str:
    """Lower-case words with single spaces: no markup, accents, script variants or idle punctuation."""
    return _folded(text)


@remembered
def _folded(text: str) -> str:
    text = plain(text).casefold()
    if text.isascii() and text.replace(" ", "").isalnum():
        return text
    if _DIGIT.search(text) or text.endswith("-"):
        text = _THOUSANDS.sub(lambda found: found[0].replace(",", ""), text)
        text = _KEPT.sub(lambda found: _HELD[found[0].strip()], text)
    return " ".join(text.translate(_LETTERS).split())


@remembered
def squash(text: str) -> str:
    """Folded text without spaces, except between digits. A cell of punctuation alone keeps it."""
    folded = _folded(text)
    return (_GAP.sub("", folded) if _DIGIT.search(folded) else folded.replace(" ", "")) or plain(text)


_ASIDE = lazy(r"[(\[]([^()\[\]]{0,300})[)\]]")


def split_asides(text: str) -> tuple[str, list[str]]:
    """Plain text without what it holds in brackets, and those asides."""
    if "(" not in text and "[" not in text:
        return text.strip(), []
    asides: list[str] = []
    for _ in range(2):
        asides += _ASIDE.findall(text)
        text = _ASIDE.sub(" ", text)
    return _SPACES.sub(" ", text).strip(), asides

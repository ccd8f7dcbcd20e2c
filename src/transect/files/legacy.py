"""Which encoding from before Unicode some bytes are in.

chardet knows languages, but a table of names is not prose: by itself it takes katakana for Cyrillic, and an English
table with one Chinese dash for Western text. So each reading is first priced, in bits, by how common its characters
are in that encoding, and chardet's vote settles the close calls.
"""

import math
import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple


class _Block(NamedTuple):
    """A range of codes, how many characters it holds, and their share of such a text's non-ASCII characters."""

    first: int
    last: int
    size: int
    share: float
    least_trail: int = 0  # extensions fill the lower second bytes of the same rows


_DOUBLE_BYTE = {
    "cp949": (
        _Block(0xB0A1, 0xC8FE, 2350, 0.92, 0xA1),  # common Hangul
        _Block(0xCAA1, 0xFDFE, 4888, 0.02, 0xA1),  # Hanja
        _Block(0xA1A1, 0xA3FE, 200, 0.05, 0xA1),  # punctuation
    ),
    "gb18030": (
        _Block(0xB0A1, 0xD7F9, 3755, 0.87, 0xA1),  # common Han
        _Block(0xD8A1, 0xF7FE, 3008, 0.03, 0xA1),
        _Block(0xA1A1, 0xA3FE, 200, 0.08, 0xA1),
        _Block(0xA843, 0xA844, 2, 0.003),  # dashes
        _Block(0xA8A1, 0xA8BA, 26, 0.003),  # accented letters
    ),
    "cp950": (_Block(0xA440, 0xC67E, 5401, 0.9), _Block(0xC940, 0xF9D5, 7652, 0.02), _Block(0xA140, 0xA343, 200, 0.05)),
    "cp932": (
        _Block(0x829F, 0x8396, 170, 0.45),  # kana
        _Block(0x889F, 0x9872, 2965, 0.45),
        _Block(0x989F, 0xEAA4, 3390, 0.01),
        _Block(0x8140, 0x829A, 200, 0.08),
        _Block(0xA1, 0xDF, 63, 0.005),  # half-width kana
    ),
    "euc_jp": (
        _Block(0xA4A1, 0xA5F6, 170, 0.45),
        _Block(0xB0A1, 0xCFD3, 2965, 0.45),
        _Block(0xA1A1, 0xA3FE, 200, 0.08),
    ),
}
_MARKS = "’‘“”–—…€£¥°·•²³×±µ©®™§«»\u00a0"
_LETTERS = {
    "cp1252": "áàâäãåæçéèêëíìîïñóòôöõøúùûüßšž",
    "cp1250": "áäăâąćčçďéěęíîłňńóôöőřśšşťţúůűüýźżž",
    "cp1251": "абвгдеёжзийклмнопрстуфхцчшщъыьэюяії",
}
_UNLIKELY = {"cp950": 2, "euc_jp": 6, "cp1250": 9, "cp1251": 4}  # bits against an encoding before any byte is seen
_ASCII_BITS, _RARE_BITS, _VOTE_BITS, _CLOSE_BITS = 5, 20, 4, 6
_VOTERS = ("cp949", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp1252", "cp1250", "cp1251")
_SAMPLE = 20_000
_FOREIGN = re.compile(r"[^\x00-\x7f]")
_SCRIPT_CHANGE = re.compile(r"[A-Za-z](?=[\u0400-\u04ff\u3040-\ufaff])|[\u0400-\u04ff\u3040-\ufaff](?=[A-Za-z])")
_ACCENT_RUN = re.compile(r"[\x80-\u02ff](?=[^\x00-\x7f])")


class Guess(NamedTuple):
    encoding: str
    sure: bool


def guess_legacy(data: bytes, expect: Collection[str] = ()) -> Guess:
    """The likeliest encoding. `expect` holds names that the text is likely to have, which settle it."""
    import chardet

    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())[:_SAMPLE]
    readings = {name: sample.decode(name, "replace") for name in (*_DOUBLE_BYTE, *_LETTERS)}
    names = [name for name in expect if not name.isascii()]
    named = {encoding: text for encoding, text in readings.items() if any(name in text for name in names)}
    vote = chardet.detect(sample, include_encodings=_VOTERS, compat_names=False)["encoding"] or ""
    voted = sample.decode(vote, "replace") if vote else ""
    bits = {name: _bits(text, name) - _VOTE_BITS * (text == voted) for name, text in (named or readings).items()}
    best = min(bits, key=bits.__getitem__)
    rivals = [cost for name, cost in bits.items() if readings[name] != readings[best]]
    return Guess(best, min(rivals, default=math.inf) - bits[best] >= _CLOSE_BITS)


def _bits(text: str, encoding: str) -> float:
    counts = Counter(_FOREIGN.findall(text))
    bits = _UNLIKELY.get(encoding, 0) + _ASCII_BITS * (len(text) - counts.total())
    bits += 4 * len(_SCRIPT_CHANGE.findall(text)) + (3 * len(_ACCENT_RUN.findall(text)) if encoding in _LETTERS else 0)
    return bits + sum(count * _character_bits(char, encoding) for char, count in counts.items())


def _character_bits(char: str, encoding: str) -> float:
    if char == "\ufffd":
        return 2 * _RARE_BITS
    if letters := _LETTERS.get(encoding):
        return 5.5 if char in letters else 7 if char in _MARKS else 9 if char.lower() in letters else 13
    code = int.from_bytes(char.encode(encoding, "replace"))
    for block in _DOUBLE_BYTE[encoding]:
        if block.first <= code <= block.last and code & 0xFF >= block.least_trail:
            return math.log2(block.size / block.share)
    return _RARE_BITS

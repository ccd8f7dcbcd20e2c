"""Turning bytes into text. chardet decides the encoding."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from transect.errors import InputError

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Each further candidate makes chardet wrong more often on short tables. Any other encoding has to be stated.
_LEGACY = ("cp949", "gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp1252", "cp1250", "cp1251")
# People and servers use these names for the larger encodings that Windows and browsers mean by them.
_SUPERSETS = {
    "ascii": "utf-8",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "iso8859-1": "cp1252",
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_stated: ContextVar[str] = ContextVar("stated_encoding", default="")


@contextmanager
def use_encoding(name: str | None) -> Iterator[None]:
    """Within the block, users' files that are not Unicode are read in this encoding. This is `--encoding`.

    With None or "", it is detected. Raises InputError for an unknown name.
    """
    codec = codec_name(name) if name else ""
    if codec is None:
        raise InputError(f"unknown encoding {name!r}", remedy="Give a name such as utf-8, cp949, gbk or cp1252.")
    token = _stated.set(codec)
    try:
        yield
    finally:
        _stated.reset(token)


def stated_encoding() -> str:
    """The codec that `use_encoding` has set, or ""."""
    return _stated.get()


def codec_name(name: str) -> str | None:
    """The codec for an encoding's name, as a user or a web server spells it. None if it is unknown."""
    from chardet.registry import lookup_encoding

    try:
        codec = codecs.lookup(name.strip()).name
    except (LookupError, ValueError):
        return None
    return lookup_encoding(_SUPERSETS.get(codec, codec))


def detect_encoding(data: bytes, stated: str = "") -> str:
    """The codec for some bytes. A `stated` codec takes the place of all the candidates that are not Unicode.

    Unicode stays a candidate because one command reads several files, such as a CP949 gold and UTF-8 answers.
    """
    import chardet

    default = stated or "utf-8"
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, stated) if stated else _UNICODE + _LEGACY,
        no_match_encoding=default,
        compat_names=False,
    )["encoding"]
    return default if found in (None, "ascii") else str(found)


def decode_received(data: bytes, stated: str = "") -> str:
    """The text of a web page or a program's output, whose declared encoding is `stated`.

    The user cannot correct these, so a byte that does not fit shows as U+FFFD. In a user's file it is an error.
    """
    return data.decode(detect_encoding(data, codec_name(stated) or ""), "replace")


def replace_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot hold, with U+FFFD."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)

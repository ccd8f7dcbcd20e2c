"""Bytes to text, whatever program saved them."""

import codecs
import gzip
import io
import logging
import re
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from transect.errors import InputError
from transect.files.legacy import Guess, guess_legacy

MB = 1 << 20
MAX_FILE = 256 * MB  # a file that has to be read whole
MAX_LINE = 64 * MB  # characters in one line of a streamed file

Warn = Callable[[str], None]
log_warning: Warn = logging.getLogger("transect").warning

_BOMS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Files that declare one of these are written in its superset, as browsers assume too.
_SUPERSETS = {
    "euc_kr": "cp949", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950", "shift_jis": "cp932",
    "iso8859-1": "cp1252", "ascii": "utf-8",
}  # fmt: skip
_UNDECODED = re.compile("[\udc80-\udcff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_GLIMPSE = 4096


class Line(NamedTuple):
    """A line with its end. With a `flaw`, `text` is what could be saved of it."""

    number: int
    text: str
    flaw: str = ""
    oversized: bool = False


def decode(data: bytes, hint: str = "") -> str:
    """Text from any bytes; never raises. `hint` is a declared encoding, believed when the bytes fit it."""
    if hint and not data.startswith(tuple(mark for mark, _ in _BOMS)):
        try:
            name = codecs.lookup(hint.strip()).name
            name = _SUPERSETS.get(name, name)
            # Any bytes fit a one-byte encoding, so that fitting it proves less than fitting UTF-8.
            if name != "cp1252" or not _is_utf8(data):
                return data.decode(name)
        except (LookupError, ValueError):
            pass
    return data.decode(detect_encoding(data).encoding, "replace")


def detect_encoding(data: bytes, expect: Collection[str] = ()) -> Guess:
    for mark, name in _BOMS:
        if data.startswith(mark):
            return Guess(name, True)
    even, odd = data[:_GLIMPSE:2].count(0), data[1:_GLIMPSE:2].count(0)
    if max(even, odd) > 4 * min(even, odd) + min(len(data), _GLIMPSE) // 50:
        return Guess("utf-16-be" if even > odd else "utf-16-le", True)
    return Guess("utf-8", True) if _is_utf8(data) else guess_legacy(data, expect)


def read_text(path: Path | str, limit: int = MAX_FILE) -> str:
    """A whole text file, with its line ends as `\\n`."""
    path = Path(path)
    with open_bytes(path) as file:
        data = read_whole(file, path, limit)
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


def whole_characters(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON can spell and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for seeking and reading, unpacking gzip on the way."""
    if path.is_dir():
        raise InputError("this is a folder", path=path, remedy="Name a file.")
    if not path.exists():
        raise InputError("no such file", path=path, remedy="Check the path.")
    with path.open("rb") as opened:
        file: IO[bytes] = opened if opened.seekable() else io.BytesIO(read_whole(opened, path, MAX_FILE))
        packed = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if packed else file
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise InputError(f"damaged gzip file ({error})", path=path, remedy="Copy or pack it again.") from None


def read_whole(file: IO[bytes], path: Path, limit: int) -> bytes:
    refuse_over(path, path.stat().st_size, limit)
    data = file.read(limit + 1)
    refuse_over(path, len(data), limit)
    return data


def refuse_over(path: Path, size: int, limit: int) -> None:
    if size > limit:
        remedy = "Split it, or check that it is the right file."
        raise InputError(f"too large: the limit for such a file is {limit // MB} MB", path=path, remedy=remedy)


def read_lines(file: IO[bytes], path: Path, limit: int | None, expect: Collection[str]) -> Iterator[Line]:
    """Stream the lines of a text file. `limit` bounds their total size."""
    if limit:
        refuse_over(path, path.stat().st_size, limit)
    encoding = _stream_encoding(file, path, expect)
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    stream = io.TextIOWrapper(file, encoding, errors)
    number = size = 0
    while text := stream.readline(MAX_LINE):
        number += 1
        size += len(text)
        if limit:
            refuse_over(path, size, limit)
        if len(text) == MAX_LINE and not text.endswith("\n"):
            head, text = text[:_GLIMPSE], text[-_GLIMPSE:]
            while not text.endswith("\n") and (more := stream.readline(MB)):
                text = (text + more)[-_GLIMPSE:]
            yield Line(number, head + text, f"the line is over the limit of {MAX_LINE // MB} MB", oversized=True)
        elif not text.isascii() and _UNDECODED.search(text):
            flaw = f"the line has bytes that are not {encoding.removesuffix('-sig').upper()}, the file's encoding"
            yield Line(number, whole_characters(text), flaw)
        else:
            yield Line(number, text.lstrip("\ufeff"))  # files joined with `cat` keep their marks


def _stream_encoding(file: IO[bytes], path: Path, expect: Collection[str]) -> str:
    sample = file.read(MB // 4) + file.readline(MB)
    while sample.isascii() and b"\0" not in sample and file.tell() < MAX_FILE and (more := file.read(MB // 4)):
        sample = more + file.readline(MB)
    file.seek(0)
    head = file.read(_GLIMPSE)
    file.seek(0)
    encoding, sure = detect_encoding(sample, expect)
    if head.startswith((b"%PDF", b"PAR1")) or head.decode(encoding, "replace").count("\0") > 2:
        raise InputError("this is not a text file", path=path, remedy="Save it as CSV, XLSX, JSON or JSON Lines.")
    if not sure:
        log_warning(
            f"{path}: read as {encoding.upper()}, though another encoding fits too. Save it as UTF-8 to be sure."
        )
    return encoding


def _is_utf8(data: bytes) -> bool:
    """Whether the bytes are UTF-8, perhaps with some damage: a cut character, or a line from another program."""
    text = data[: 4 * MB].decode("utf-8", "surrogateescape")
    bad = len(_UNDECODED.findall(text))
    if not bad:
        return True
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    damaged = [bool(_UNDECODED.search(line)) for line in text.split("\n") if not line.isascii()]
    return good >= 2 * bad or (good >= bad / 2 and 2 * sum(damaged) <= len(damaged))

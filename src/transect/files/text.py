"""Opening a user's file, within size limits, and reading it as text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, NamedTuple, cast

from transect.files.encoding import detect_encoding, stated_encoding
from transect.files.errors import FileError, FileProblem
from transect.warn import log_warning

MB = 1 << 20
MAX_FILE = 256 * MB  # a file that has to be read whole
MAX_LINE = 64 * MB  # characters in one line of a streamed file
_ENCODING_SAMPLE = 64 * MB  # how much of a streamed file decides its encoding
_EXCERPT = 4096  # characters kept from each end of a line that is too long
_GZIP_SIGNATURE = b"\x1f\x8b"

# A decoding error would not say which line is at fault. So bad bytes become this mark, which no valid text can hold.
_BAD_BYTES = "\udcff"
_MARK_BAD_BYTES = "transect.mark"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTES, cast(UnicodeDecodeError, error).end))


class TextLine(NamedTuple):
    """A line with its line end. If it has an `error`, `text` is incomplete."""

    number: int
    text: str
    error: FileError | None = None


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file or a pipe as a seekable stream of bytes, decompressing gzip."""
    if path.is_dir():
        raise FileError(FileProblem.IS_FOLDER, path)
    if not path.exists():
        raise FileError(FileProblem.NOT_FOUND, path)
    with path.open("rb") as opened:
        file: IO[bytes] = opened if opened.seekable() else io.BytesIO(read_whole(opened, path, MAX_FILE))
        is_gzip = file.read(2) == _GZIP_SIGNATURE
        file.seek(0)
        try:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzip else file
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise FileError(FileProblem.DAMAGED_GZIP, path, problem=f"damaged gzip file ({error})") from None


def read_whole(file: IO[bytes], path: Path, limit: int) -> bytes:
    """All the bytes of an open file. `limit` bounds its size both on disk and decompressed."""
    check_size(path, path.stat().st_size, limit)
    data = file.read(limit + 1)
    check_size(path, len(data), limit)
    return data


def check_size(path: Path, size: int, limit: int | None) -> None:
    """Raise if a size is over the limit. None is no limit."""
    if limit and size > limit:
        raise FileError(FileProblem.TOO_LARGE, path, megabytes=limit // MB)


def read_text(path: Path | str, limit: int = MAX_FILE) -> str:
    """A whole text file, with its line ends as `\\n`."""
    path = Path(path)
    with open_bytes(path) as file:
        data = read_whole(file, path, limit)
    return decode_file(data, path).replace("\r\n", "\n").replace("\r", "\n")


def decode_file(data: bytes, path: Path) -> str:
    """The text of a file's bytes. Raises FileError if they do not fit its encoding."""
    encoding = _file_encoding(data, path)
    text = data.decode(encoding, _MARK_BAD_BYTES)
    if (position := text.find(_BAD_BYTES)) >= 0:
        raise _bad_bytes(path, text.count("\n", 0, position) + 1, encoding)
    return text


def read_lines(file: IO[bytes], path: Path, limit: int | None) -> Iterator[TextLine]:
    """Stream the lines of a text file. `limit` bounds their total size."""
    check_size(path, path.stat().st_size, limit)
    encoding = _file_encoding(file.read(_ENCODING_SAMPLE) + file.readline(MB), path)
    file.seek(0)
    stream = io.TextIOWrapper(file, encoding, _MARK_BAD_BYTES)
    number = size = 0
    while text := stream.readline(MAX_LINE):
        number += 1
        size += len(text)
        check_size(path, size, limit)
        if number == 1 and text.count("\0", 0, _EXCERPT) > 2:
            raise FileError(FileProblem.NOT_TEXT, path)
        if len(text) == MAX_LINE and not text.endswith("\n"):
            error = FileError(FileProblem.LINE_TOO_LONG, path, number, megabytes=MAX_LINE // MB)
            yield TextLine(number, _skip_long_line(text, stream), error)
        elif _BAD_BYTES in text:
            yield TextLine(number, text, _bad_bytes(path, number, encoding))
        else:
            yield TextLine(number, text.lstrip("\ufeff"))  # files joined with `cat` keep their byte-order marks


def _skip_long_line(start: str, stream: IO[str]) -> str:
    """Read to the end of a line, and return its two ends, where a record's id may still be found."""
    end = start[-_EXCERPT:]
    while not end.endswith("\n") and (more := stream.readline(MB)):
        end = (end + more)[-_EXCERPT:]
    return start[:_EXCERPT] + end


def _file_encoding(data: bytes, path: Path) -> str:
    encoding = detect_encoding(data, stated_encoding())
    if encoding not in ("utf-8", "utf-8-sig", stated_encoding()):
        log_warning(f"{path}: read as {encoding.upper()}, not UTF-8. If that is wrong, name it with --encoding.")
    return encoding


def _bad_bytes(path: Path, line: int, encoding: str) -> FileError:
    return FileError(FileProblem.BAD_BYTES, path, line, encoding=encoding.removesuffix("-sig").upper())

"""What is inside an attachment: the text of a sheet, and the pages of a PDF."""

import csv
import io
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from transect.errors import InputError
from transect.files.rows import WORKBOOK_SIGNATURES
from transect.files.sheets import Sheet
from transect.files.text import decode_file
from transect.records import Attachment

_PDFIUM_LOCK = threading.Lock()  # the library is not thread-safe
_UNKNOWN_VALUE = "#N/A"  # in place of an error, or of a formula with no saved result


@contextmanager
def open_pdf(data: bytes) -> Iterator[Any]:
    """A PDF as a pypdfium2 document. Raises `InputError` if it cannot be read."""
    import pypdfium2

    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            yield document
    except (pypdfium2.PdfiumError, UnicodeError):
        raise InputError("the PDF is damaged or needs a password") from None


@lru_cache(maxsize=256)
def page_count(pdf: Attachment) -> int:
    """The number of pages of a PDF. Raises `InputError` if it cannot be read."""
    with open_pdf(pdf.data) as document:
        return len(document)


@lru_cache(maxsize=256)
def attachment_text(attachment: Attachment) -> str:
    """A text file's text, or each visible sheet of a workbook as CSV. Raises `InputError` if it cannot be read."""
    path = Path(attachment.name)
    if attachment.data.startswith(WORKBOOK_SIGNATURES):
        from transect.files.workbook import read_displayed

        return "\n\n".join(map(_sheet_text, read_displayed(attachment.data, path, "")))
    text = decode_file(attachment.data, path)
    if "\0" in text:
        raise InputError("this is neither text nor a workbook", path=path, remedy="Save it again as XLSX or CSV.")
    return text.replace("\r\n", "\n").lstrip("\ufeff").rstrip("\n")


def _sheet_text(sheet: Sheet) -> str:
    rows = [list(row.texts) for row in sheet.rows]
    for row, column, _ in sheet.unknown:
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = _UNKNOWN_VALUE
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return f"Sheet: {sheet.name}\n{text.getvalue()}".rstrip("\n")

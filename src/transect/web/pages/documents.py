"""Turning the bytes of a document into a page of text."""

import re
import unicodedata
from contextlib import closing

from transect.errors import InputError
from transect.files.attachments import open_pdf
from transect.files.encoding import decode_received
from transect.web.pages.html import read_html
from transect.web.protocol import Page, PageError

_CHARSET = re.compile(r"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_DECLARATION = re.compile(rb"<(?:meta|\?xml)\b[^<>]*>", re.IGNORECASE)
_LOOKS_HTML = re.compile(rb"<(?:!doctype html|html|head|body|table|div|p)[\s>]", re.IGNORECASE)
_HEADING = re.compile(r"^(?:#{1,2} +|title: *)(.+)", re.MULTILINE)
_UNKNOWN_TYPES = ("", "application/octet-stream")
_BINARY_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")
_MAX_PDF_PAGES = 1000


def read_document(data: bytes, url: str, content_type: str = "", *, saved: bool = False) -> Page:
    """HTML, PDF or text as a page. Raises `PageError`.

    A `saved` page takes the URL that it declares as canonical. A live page is not trusted to do so.
    """
    kind = content_type.partition(";")[0].strip().lower()
    if data[:1024].lstrip().startswith(b"%PDF-") or kind == "application/pdf":
        page = _read_pdf(data, url)
    elif "html" in kind or (kind in _UNKNOWN_TYPES and _LOOKS_HTML.search(data[:2048])):
        declared = b" ".join(_DECLARATION.findall(data[:8192])).decode("latin-1")
        page = read_html(_decode(data, f"{content_type} {declared}"), url, saved=saved)
    elif kind in _UNKNOWN_TYPES or kind.startswith("text/") or kind.endswith(("/json", "+json", "/xml", "+xml")):
        page = read_plain(_decode(data, content_type), url)
    else:
        raise PageError(f"content of type {kind} cannot be read")
    if not page.text and not (saved and page.title):
        raise PageError("it has no text (it may be empty, scanned, or drawn by JavaScript)")
    return page


def read_plain(text: str, url: str) -> Page:
    """Markdown or plain text. Its title is an early heading, or else its first line."""
    text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n")).strip()
    heading = _HEADING.search(text[:1000])
    title = heading[1].strip("\"' ") if heading else text.partition("\n")[0]
    return Page(url, title[:150].strip(), text)


def _decode(data: bytes, declarations: str) -> str:
    """The text, in the first charset that is declared. Latin-1 comes last, since it is many servers' default."""
    names = sorted(_CHARSET.findall(declarations), key=lambda name: name.lower() in ("iso-8859-1", "latin1"))
    text = decode_received(data, names[0] if names else "")
    if "\0" in text[:1024] or data.startswith(_BINARY_SIGNATURES):
        raise PageError("it is not text")
    return text


def _read_pdf(data: bytes, url: str) -> Page:
    texts = []
    try:
        with open_pdf(data) as document:
            title = document.get_metadata_value("Title").strip()
            for number in range(min(len(document), _MAX_PDF_PAGES)):
                with closing(document[number]) as pdf_page, closing(pdf_page.get_textpage()) as text:
                    texts.append(text.get_text_bounded())
            if len(document) > _MAX_PDF_PAGES:
                texts.append(f"[Only the first {_MAX_PDF_PAGES} of {len(document)} pages were read.]")
    except InputError as error:
        raise PageError(error.problem) from None
    page = read_plain("\n\n".join(texts).replace("\x02", ""), url)  # PDFium's mark for a hyphen at a line's end
    return Page(url, title, page.text) if title and page.text else page

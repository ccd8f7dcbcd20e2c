"""Normalising URLs: for comparing them, and for showing them in Markdown."""

import re
import unicodedata
from urllib.parse import unquote, urlsplit

_ESCAPED = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_UNSAFE = {ord(character): f"%{ord(character):02X}" for character in ' ()<>|"\\[]\t\n\r'}


def url_key(url: str) -> str:
    """Equal for addresses that differ only in scheme, `www.`, escapes, a fragment or a trailing slash."""
    url = url.strip()
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return url
    host = (parts.hostname or "").rstrip(".").removeprefix("www.")
    rest = parts.path.rstrip("/") + (f"?{parts.query}" if parts.query else "")
    # Escapes in a legacy encoding are not UTF-8, and must stay distinct.
    return host + port + unicodedata.normalize("NFC", unquote(rest, errors="backslashreplace"))


def linkable(url: str) -> str:
    """Escape what would end a Markdown link or a table cell, and unescape letters, which are up to 9 times longer."""
    return _ESCAPED.sub(_unescape_letters, url).translate(_UNSAFE)


def _unescape_letters(escapes: re.Match[str]) -> str:
    text = unquote(escapes[0])
    return text if text.isalnum() and unicodedata.is_normalized("NFC", text) else escapes[0]

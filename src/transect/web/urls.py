"""Normalising URLs, to compare them."""

import unicodedata
from urllib.parse import unquote, urlsplit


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

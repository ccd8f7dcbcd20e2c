"""Compare web addresses, ignoring what does not change the page."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.text import clean, remembered

_LONGEST = 4000
_ADDRESS = lazy(
    r"(?<![\w@.-])(?:(?:https?|ftp)://(?P<named>[\w.-]{1,250}+)"
    r"|(?P<bare>(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,24})(?![a-z0-9@-]))"
    r"(?::(?P<port>\d{1,5}))?(?P<rest>[/?#](?:[^\s<>\"`|()\[\]，。；、（）【】]|\([^\s()]{0,200}\))*+)?",
    re.I,
)
_LABEL = lazy(r"\[[^\[\]]{0,500}\]\((?=https?:|www\.)")
_CITED = lazy(r"(?<=\S) ?\[\[?\d{1,3}\]?\]\([^()]{0,1000}\)")
_GLUED = lazy(r"(?:[^\x00-\x7f]{1,3}|[,;])(?=https?://)")  # "或" or a comma between two addresses
_TRACKING = lazy(r"utm_\w+=|(?:fbclid|gclid|spm)=")


class Address(NamedTuple):
    host: str
    page: str


@remembered
def read_addresses(cell: str) -> tuple[Address, ...]:
    """The distinct addresses in a cell. Of a Markdown link, the target counts and not the label."""
    text = _LABEL.sub(" (", _CITED.sub("", cell[:_LONGEST])).replace("&amp;", "&").replace("\\", "")
    text = _GLUED.sub(" ", text)
    addresses = []
    for found in _ADDRESS.finditer(text):
        host = re.sub(r"^www\d?\.", "", (found["named"] or found["bare"]).lower().rstrip("."))
        rest, _, fragment = (found["rest"] or "").rstrip(".,;:!*'").partition("#")
        path, _, query = rest.partition("?")
        path = re.sub(r"/index\.(?:html?|php)$", "", unquote(path)).rstrip("/")
        query = "&".join(sorted(unquote(part) for part in query.split("&") if part and not _TRACKING.match(part)))
        port = "" if found["port"] in (None, "80", "443") else f":{found['port']}"
        route = f"#{fragment}" if fragment.startswith(("/", "!")) and len(fragment) > 1 else ""  # an app's own page
        addresses.append(Address(host, port + path + ("?" + query if query else "") + route))
    return tuple(dict.fromkeys(addresses))


def is_url(cell: str) -> bool:
    """Whether a cell is an address and nothing else. Names such as Node.js need more than a dot to count."""
    text = clean(cell).strip("<>")
    if not _ADDRESS.fullmatch(text[:_LONGEST]):
        return False
    return bool(
        re.match(r"https?://|www\.|[a-z0-9.-]+\.(?:[a-z]+/|(?:com|org|net|edu|gov|io|kr|cn|jp|uk|example)$)", text)
    )


def compare_urls(gold: str, answer: str, host_only: bool) -> Match | None:
    """None if the gold holds no address."""
    wanted, given = set(read_addresses(gold)), set(read_addresses(answer))
    if not wanted:
        return None
    if wanted == given:
        return Match(True, True, "same-url")
    if host_only:
        wanted, given = ({Address(address.host, "") for address in side} for side in (wanted, given))
        if wanted == given:
            return Match(True, True, "same-host")
    if wanted < given:
        return Match(False, False, "guess-list")
    if {(host, page.lower()) for host, page in wanted} == {(host, page.lower()) for host, page in given}:
        return Match(False, False, "different-url")  # many servers ignore case, and many do not
    return Match(False, not wanted & given, "different-url")

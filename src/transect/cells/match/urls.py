"""Read and compare URLs, ignoring what does not change the page."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from transect.cells.caching import cached, lazy
from transect.cells.result import Match, Rule
from transect.cells.text import clean

_MAX_LENGTH = 4000
_URL = lazy(
    r"(?<![\w@.-])(?:(?:https?|ftp)://(?P<named>[\w.-]{1,250}+)"
    r"|(?P<bare>(?:[a-z0-9-]{1,63}+\.){1,8}[a-z]{2,24})(?![a-z0-9@-]))"
    r"(?::(?P<port>\d{1,5}))?(?P<rest>[/?#](?:[^\s<>\"`|()\[\]，。；、（）【】]|\([^\s()]{0,200}\))*+)?",
    re.I,
)
_LABEL = lazy(r"\[[^\[\]]{0,500}\]\((?=https?:|www\.)")
_CITATION_LINK = lazy(r"(?<=\S) ?\[\[?\d{1,3}\]?\]\([^()]{0,1000}\)")
_JOINER = lazy(r"(?:[^\x00-\x7f]{1,3}|[,;])(?=https?://)")  # "或" or a comma between two URLs
_TRACKING = lazy(r"utm_\w+=|(?:fbclid|gclid|spm)=")


class Url(NamedTuple):
    """A normalised URL. `page` is its port, path, query and route."""

    host: str
    page: str


@cached
def read_urls(cell: str) -> tuple[Url, ...]:
    """The distinct URLs in a cell. Of a Markdown link, the target counts and not the label."""
    text = _LABEL.sub(" (", _CITATION_LINK.sub("", cell[:_MAX_LENGTH])).replace("&amp;", "&").replace("\\", "")
    text = _JOINER.sub(" ", text)
    urls = []
    for found in _URL.finditer(text):
        host = re.sub(r"^www\d?\.", "", (found["named"] or found["bare"]).lower().rstrip("."))
        rest, _, fragment = (found["rest"] or "").rstrip(".,;:!*'").partition("#")
        path, _, query = rest.partition("?")
        path = re.sub(r"/index\.(?:html?|php)$", "", unquote(path)).rstrip("/")
        query = "&".join(sorted(unquote(part) for part in query.split("&") if part and not _TRACKING.match(part)))
        port = "" if found["port"] in (None, "80", "443") else f":{found['port']}"
        route = f"#{fragment}" if fragment.startswith(("/", "!")) and len(fragment) > 1 else ""  # an app's own page
        urls.append(Url(host, port + path + ("?" + query if query else "") + route))
    return tuple(dict.fromkeys(urls))


def is_url(cell: str) -> bool:
    """Whether a cell is a URL and nothing else. Names such as Node.js need more than a dot to count."""
    text = clean(cell).strip("<>")
    if not _URL.fullmatch(text[:_MAX_LENGTH]):
        return False
    return bool(
        re.match(r"https?://|www\.|[a-z0-9.-]+\.(?:[a-z]+/|(?:com|org|net|edu|gov|io|kr|cn|jp|uk|example)$)", text)
    )


def compare_urls(gold: str, answer: str, host_only: bool) -> Match | None:
    """Compare the URLs in two cells. None if the gold holds no URL."""
    wanted, given = set(read_urls(gold)), set(read_urls(answer))
    if not wanted:
        return None
    if wanted == given:
        return Match(True, True, Rule.SAME_URL)
    if host_only:
        wanted, given = ({Url(url.host, "") for url in side} for side in (wanted, given))
        if wanted == given:
            return Match(True, True, Rule.SAME_HOST)
    if wanted < given:
        return Match(False, False, Rule.GUESS_LIST)
    if {(host, page.lower()) for host, page in wanted} == {(host, page.lower()) for host, page in given}:
        return Match(False, False, Rule.DIFFERENT_URL)  # many servers ignore case, and many do not
    return Match(False, not wanted & given, Rule.DIFFERENT_URL)

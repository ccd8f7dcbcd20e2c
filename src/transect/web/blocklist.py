"""Keeping an agent away from pages that hold a benchmark's answers."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable
from urllib.parse import unquote

from transect.errors import InputError
from transect.web.protocol import Hit, Page, PageError, Web

_DATA_HUBS = ("huggingface.co", "hf.co", "hf-mirror.com", "modelscope.cn", "modelscope.ai", "kaggle.com")
_CODE_HUBS = ("github.com", "githubusercontent.com", "gitee.com", "jsdelivr.net")
# By name and not by owner, so that forks and mirrors are covered. "draco" alone also names unrelated software.
_BENCHMARKS = (
    "*widesearch*", "*wide-search*", "*wide_search*", "*marco-search-agent*", "*perplexity*draco*", "*browsecomp*",
    "*browse_comp*", "*deepsearchqa*",
)  # fmt: skip
DEFAULT_PATTERNS = (
    *(f"{hub}/{name}" for hub in _DATA_HUBS + _CODE_HUBS for name in _BENCHMARKS),
    *(f"{hub}/datasets/*draco*" for hub in _DATA_HUBS),
    "*widesearch*.github.io",
)
_SCHEME = re.compile(r"https?:/+")
_ADDRESS = re.compile(r"(?:[^/?]*@)?(\[[^]/]*\]|[^/?:]*)(?::\d*)?([^?]*)(.*)", re.DOTALL)


class Blocklist:
    """A pattern is a host, which covers its subdomains, and perhaps a path, which covers what is under it.

    `*` stands for any text. Case, scheme, port and `www.` are ignored.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._rules = []
        for pattern in patterns:
            host, rest = _split(_SCHEME.sub("", unquote(pattern).strip().lower(), count=1))
            if not host or any(character.isspace() for character in host):
                raise InputError(f"cannot block {pattern!r}", remedy="Give a host, such as example.org/answers.")
            host, rest = host.removeprefix("*.").removeprefix("www."), re.sub(r"[?[]", r"[\g<0>]", rest)
            hosts = _globs(host.replace("[", "[[]"), f"*.{host}")
            self._rules.append((hosts, _globs(rest, f"{rest}[/?&.]*")))

    def blocks(self, url: str) -> bool:
        """Whether a URL is blocked. One inside another counts too, as with a web archive or a reader service."""
        text = unquote(unquote(url)).strip().lower()
        for start in [match.end() for match in _SCHEME.finditer(text)][:8] or [0]:
            host, rest = _split(text[start:])
            if any(hosts.match(host) and paths.match(rest) for hosts, paths in self._rules):
                return True
        return False

    def check(self, url: str) -> None:
        """Raise `PageError` if the URL is blocked."""
        if self.blocks(url):
            raise PageError("this page is blocked in this run")


class BlockedWeb:
    """A `Web` that hides blocked hits and refuses blocked pages, also after a redirect."""

    def __init__(self, web: Web, blocklist: Blocklist) -> None:
        self._web, self._blocklist = web, blocklist
        self.hidden_hits = 0

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        hits = await self._web.search(query, language=language, limit=limit)
        kept = [hit for hit in hits if not self._blocklist.blocks(hit.url)]
        self.hidden_hits += len(hits) - len(kept)
        return kept

    async def open(self, url: str) -> Page:
        self._blocklist.check(url)
        page = await self._web.open(url)
        self._blocklist.check(page.url)
        return page


def _split(address: str) -> tuple[str, str]:
    """The host, and the path and query as a server would read them."""
    match = _ADDRESS.match(address.partition("#")[0])
    host, path, query = match.groups() if match else ("", "", "")
    if "xn--" not in host and not host.isascii():
        host = ".".join(label if label.isascii() else _punycode(label) for label in host.split("."))
    return host.rstrip("."), posixpath.normpath("/" + path.lstrip("/")).rstrip("/") + query


def _punycode(label: str) -> str:
    return "xn--" + label.encode("punycode").decode()


def _globs(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, patterns)))

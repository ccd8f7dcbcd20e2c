"""Fetching live pages: from public addresses, within size and rate limits, and as each site's robots.txt allows."""

import asyncio
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import httpx2
from aiolimiter import AsyncLimiter
from protego import Protego

from transect.display import linkable
from transect.errors import ServiceError
from transect.web.http import AGENT, MAX_BYTES, Http, Response, retry_while
from transect.web.live.guard import AddressGuard
from transect.web.pages.documents import read_document
from transect.web.protocol import Page, PageError, UnreachableError

_REDIRECTS = (301, 302, 303, 307, 308)
_ACCEPT = {"Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5"}
_BUSY = (429, 502, 503, 504)
_LOCAL_HOSTS = ("localhost", "127.0.0.1", "::1")
_MAX_DELAY = 10.0  # seconds; the most that Crawl-delay or Retry-After can make us wait
_ROBOTS_BYTES = 512_000  # the 500 KiB that RFC 9309 requires
_CACHE_CHARACTERS = 50_000_000


@dataclass(frozen=True)
class FetchLimits:
    """The limits on fetching one page."""

    max_bytes: int = MAX_BYTES  # after decompression
    seconds: float = 30.0  # for one request, to its last byte
    redirects: int = 8
    interval: float = 0.5  # seconds between requests to one host


class _Robots(NamedTuple):
    rules: Protego
    crawl_delay: AsyncLimiter | None


class Fetcher:
    """Downloads pages. `guard` is None if private addresses are allowed. `check_url` raises for a blocked URL."""

    def __init__(
        self,
        http: Http,
        guard: AddressGuard | None,
        check_url: Callable[[str], None],
        limits: FetchLimits | None = None,
    ) -> None:
        self._http, self._guard, self._check_url = http, guard, check_url
        self._limits = limits or FetchLimits()
        self._robots: dict[str, _Robots] = {}
        self._rate_limits: dict[str, AsyncLimiter] = {}  # by host
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pages: OrderedDict[str, Page] = OrderedDict()
        self._characters = 0

    async def open(self, url: str) -> Page:
        """Raises `PageError`. Recent pages are cached, so reading a page's next part makes no request."""
        target = _parse_url(url)
        key = str(target)
        async with self._locks["page", key]:
            if key not in self._pages:
                final, response = await self._follow_redirects(target, obey_robots=True)
                if not 200 <= response.status < 300:
                    raise PageError(f"the site answered HTTP {response.status}")
                kind = response.headers.get("content-type", "")
                self._add_to_cache(
                    key, await asyncio.to_thread(read_document, response.body, linkable(str(final)), kind)
                )
            self._pages.move_to_end(key)
            return self._pages[key]

    def _add_to_cache(self, key: str, page: Page) -> None:
        while self._pages and self._characters > _CACHE_CHARACTERS:
            self._characters -= len(self._pages.popitem(last=False)[1].text)
        self._pages[key] = page
        self._characters += len(page.text)

    async def _follow_redirects(self, url: httpx2.URL, *, obey_robots: bool) -> tuple[httpx2.URL, Response]:
        for _ in range(self._limits.redirects + 1):
            self._check_url(str(url))
            robots = await self._read_robots(url) if obey_robots else None
            if robots and not robots.rules.can_fetch(str(url), AGENT):
                raise PageError("the site's robots.txt does not allow this page")
            response = await retry_while(_is_briefly_busy, partial(self._get, url, robots), attempts=2)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return url, response
            url = _parse_url(response.headers["location"], url)
        raise PageError(f"more than {self._limits.redirects} redirects")

    async def _read_robots(self, url: httpx2.URL) -> _Robots:
        """Following RFC 9309, a missing file allows everything, and a server error allows nothing for now."""
        origin = f"{url.scheme}://{url.netloc.decode('ascii')}"
        async with self._locks["robots", origin]:
            if origin not in self._robots:
                _, response = await self._follow_redirects(httpx2.URL(f"{origin}/robots.txt"), obey_robots=False)
                if response.status >= 500 or response.status == 429:
                    raise PageError(f"the site answered HTTP {response.status} for its robots.txt")
                rules = Protego.parse(_robots_text(response.body) if response.status < 300 else "")
                delay = min(rules.crawl_delay(AGENT) or 0.0, _MAX_DELAY)
                crawl_delay = AsyncLimiter(1, delay) if delay > 0 else None
                if crawl_delay:
                    await crawl_delay.acquire()  # the request for robots.txt counts
                self._robots[origin] = _Robots(rules, crawl_delay)
            return self._robots[origin]

    async def _get(self, url: httpx2.URL, robots: _Robots | None) -> Response:
        host = url.raw_host.decode("ascii")
        addresses = (await self._guard.addresses(host))[:3] if self._guard else [""]
        await self._wait_for_rate_limits(host, robots)
        for address in addresses:
            try:
                return await self._http.send(
                    "GET",
                    str(url),
                    headers=_ACCEPT,
                    timeout=self._limits.seconds,
                    max_bytes=self._limits.max_bytes,
                    address=address,
                )
            except ServiceError as error:
                problem = str(error)
                if error.kind != "connect":
                    raise PageError(problem) from None
        raise UnreachableError(problem)

    async def _wait_for_rate_limits(self, host: str, robots: _Robots | None) -> None:
        if robots and robots.crawl_delay:
            await robots.crawl_delay.acquire()
        if self._limits.interval and host not in _LOCAL_HOSTS:
            await self._rate_limits.setdefault(host, AsyncLimiter(1, self._limits.interval)).acquire()


def _robots_text(body: bytes) -> str:
    """The start of a robots.txt, to the end of the line at the limit: half a rule would cover other pages."""
    rest_of_line = b"".join(body[_ROBOTS_BYTES : 2 * _ROBOTS_BYTES].splitlines()[:1])
    return (body[:_ROBOTS_BYTES] + rest_of_line).decode("utf-8-sig", "replace")


def _is_briefly_busy(response: Response) -> bool:
    return response.status in _BUSY and (response.retry_after or 0.0) <= _MAX_DELAY


def _parse_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = base.join(text.strip()) if base else httpx2.URL(text.strip())
        if url.scheme not in ("http", "https") or not url.host:
            raise PageError("only addresses that start with http:// or https:// can be opened")
        if url.userinfo:
            raise PageError("an address with a user name or a password is not opened")
        if not 0 < (80 if url.port is None else url.port) < 65536:
            raise PageError("the address has no valid port")
        return url.copy_with(fragment=None)
    except (httpx2.InvalidURL, ValueError):
        raise PageError("this is not a valid address") from None

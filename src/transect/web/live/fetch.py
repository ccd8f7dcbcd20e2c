"""Opening live pages: guarded, within limits, and as each site's robots.txt allows."""

import asyncio
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import httpx2
from protego import Protego

from transect.errors import ServiceError
from transect.web.http import AGENT, MAX_BYTES, Http, Response
from transect.web.live.guard import Guard
from transect.web.pages.documents import read_document
from transect.web.protocol import Page, PageError, UnreachableError
from transect.web.urls import linkable

_REDIRECTS = (301, 302, 303, 307, 308)
_ACCEPT = {"Accept": "text/html,application/xhtml+xml,application/pdf,text/*;q=0.9,*/*;q=0.5"}
_LONGEST_DELAY = 10.0
_KEPT_CHARACTERS = 50_000_000


@dataclass(frozen=True)
class Limits:
    max_bytes: int = MAX_BYTES  # after decompression
    seconds: float = 30.0  # for one request, to its last byte
    redirects: int = 8
    interval: float = 0.5  # between requests to one host


class Fetcher:
    """`guard` is None when private addresses are allowed. `screen` raises `PageError` for a blocked address."""

    def __init__(
        self, http: Http, guard: Guard | None, screen: Callable[[str], None], limits: Limits | None = None
    ) -> None:
        self._http, self._guard, self._screen, self._limits = http, guard, screen, limits or Limits()
        self._robots: dict[str, Protego] = {}
        self._last_request: dict[str, float] = {}
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pages: OrderedDict[str, Page] = OrderedDict()
        self._characters = 0

    async def open(self, url: str) -> Page:
        """Recent pages are kept, so that reading on or finding in one costs the site nothing."""
        target = _parse(url)
        key = str(target)
        async with self._locks["page", key]:
            if key not in self._pages:
                final, response = await self._follow(target, obey_robots=True)
                if not 200 <= response.status < 300:
                    raise PageError(f"the site answered HTTP {response.status}")
                kind = response.headers.get("content-type", "")
                self._keep(key, await asyncio.to_thread(read_document, response.body, linkable(str(final)), kind))
            self._pages.move_to_end(key)
            return self._pages[key]

    def _keep(self, key: str, page: Page) -> None:
        while self._pages and self._characters > _KEPT_CHARACTERS:
            self._characters -= len(self._pages.popitem(last=False)[1].text)
        self._pages[key] = page
        self._characters += len(page.text)

    async def _follow(self, url: httpx2.URL, *, obey_robots: bool) -> tuple[httpx2.URL, Response]:
        for _ in range(self._limits.redirects + 1):
            self._screen(str(url))
            delay = 0.0
            if obey_robots:
                rules = await self._rules(url)
                if not rules.can_fetch(str(url), AGENT):
                    raise PageError("the site's robots.txt does not allow this page")
                delay = min(rules.crawl_delay(AGENT) or 0.0, _LONGEST_DELAY)
            response = await self._get(url, delay)
            if response.status in (429, 502, 503, 504) and (wait := response.retry_after or 0.0) <= _LONGEST_DELAY:
                response = await self._get(url, max(delay, wait))
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return url, response
            url = _parse(response.headers["location"], url)
        raise PageError(f"more than {self._limits.redirects} redirects")

    async def _rules(self, url: httpx2.URL) -> Protego:
        """As RFC 9309 has it: a missing file allows everything, and a server's fault nothing for now."""
        origin = f"{url.scheme}://{url.netloc.decode('ascii')}"
        async with self._locks["robots", origin]:
            if origin not in self._robots:
                _, response = await self._follow(httpx2.URL(f"{origin}/robots.txt"), obey_robots=False)
                if response.status >= 500 or response.status == 429:
                    raise PageError(f"the site answered HTTP {response.status} for its robots.txt")
                text = response.body[:500_000].decode("utf-8-sig", "replace") if response.status < 300 else ""
                self._robots[origin] = Protego.parse(text)
            return self._robots[origin]

    async def _get(self, url: httpx2.URL, delay: float) -> Response:
        host = url.raw_host.decode("ascii")
        addresses = (await self._guard.addresses(host))[:3] if self._guard else [""]
        await self._wait_turn(host, delay)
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

    async def _wait_turn(self, host: str, delay: float) -> None:
        if host not in ("localhost", "127.0.0.1", "::1"):  # one's own machine needs no courtesy unless it asks
            delay = max(delay, self._limits.interval)
        async with self._locks["host", host]:
            if host in self._last_request:
                await asyncio.sleep(self._last_request[host] + delay - time.monotonic())
            self._last_request[host] = time.monotonic()


def _parse(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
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

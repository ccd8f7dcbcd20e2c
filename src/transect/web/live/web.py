"""The live web: a search service and the pages that it leads to."""

from collections import Counter
from collections.abc import Awaitable, Callable

from transect.errors import ServiceError, StopError
from transect.web.live.providers import PROBE, Query
from transect.web.live.search import parse_query
from transect.web.protocol import Hit, Page, PageError, RejectedQueryError, UnreachableError
from transect.web.urls import url_key

_OUTAGE_HOSTS = 5  # unreachable in a row


class LiveWeb:
    """A `Web` over a search function and a fetch function.

    One unreachable site is a `PageError`, which the agent is told. Several in a row, all from search hits, mean that
    our own network is down: that is a `ServiceError`, and is never scored.
    """

    def __init__(
        self,
        search: Callable[[Query], Awaitable[list[Hit]]],
        fetch: Callable[[str], Awaitable[Page]],
        charge: Callable[[float], object] | None = None,
        price: float | None = None,
    ) -> None:
        self._search, self._fetch, self._charge, self._price = search, fetch, charge, price
        self._hosts_from_search: set[str] = set()  # these exist; a model may make others up
        self._unreachable: set[str] = set()  # since the last page that opened
        self._stopped: StopError | None = None
        self._opens = 0
        self._rejections: list[str] = []
        self._errors: Counter[str] = Counter()

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        if not query.strip():
            return []
        try:
            return await self._charged_search(parse_query(query, language, limit))
        except ServiceError as error:
            if error.kind != "request":
                raise
            # A service that rejects a plain query too is wrongly set up, which is our failure and not the model's.
            await self._charged_search(parse_query(PROBE, language, limit))
            self._rejections.append(str(error))
            raise RejectedQueryError(f"this query was rejected, so try other words ({error})") from None

    async def _charged_search(self, query: Query) -> list[Hit]:
        if self._stopped:
            raise StopError(str(self._stopped), self._stopped.kind)
        hits = await self._search(query)
        self._hosts_from_search.update(_host(hit.url) for hit in hits)
        if self._charge and self._price:
            try:
                self._charge(self._price)
            except StopError as error:  # this search is paid for, so it is the next that is refused
                self._stopped = error
        return hits

    async def open(self, url: str) -> Page:
        self._opens += 1
        try:
            page = await self._fetch(url)
        except PageError as error:
            self._errors[str(error)] += 1
            if isinstance(error, UnreachableError) and _host(url) in self._hosts_from_search:
                self._unreachable.add(_host(url))
                if len(self._unreachable) >= _OUTAGE_HOSTS:
                    raise ServiceError(f"no site can be reached from this machine: {error}", "network") from None
            raise
        self._unreachable.clear()
        return page

    def notes(self) -> list[str]:
        """Lines about the pages that could not be opened and the queries that were rejected, if there were any."""
        notes = []
        for reason, count in self._errors.most_common(1):
            failed = f"{self._errors.total()} of {self._opens} pages could not be opened"
            notes.append(f"{failed}. Most often ({count}): {reason}.")
        if self._rejections:
            notes.append(f"Queries rejected by the service: {len(self._rejections)}. The first: {self._rejections[0]}")
        return notes


def _host(url: str) -> str:
    return url_key(url).partition("/")[0].partition("?")[0]

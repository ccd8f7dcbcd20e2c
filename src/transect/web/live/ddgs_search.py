"""Search through the `ddgs` package, which asks several public engines and reports a refusal as "no results"."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from transect.errors import MissingExtraError, ServiceError
from transect.web.http import retry_while
from transect.web.live.providers import PROBE, Query
from transect.web.protocol import Hit, RejectedQueryError
from transect.web.urls import url_key

_ATTEMPTS = 4
# ddgs asks these first, and they go on answering when every search engine turns it away.
_ENCYCLOPEDIAS = (".wikipedia.org", ".grokipedia.com")


class DdgsSearch:
    """`client` makes an object with the `text` method of `ddgs.DDGS`."""

    def __init__(self, client: Callable[[], Any] | None = None) -> None:
        if client is None:
            try:
                from ddgs import DDGS
            except ImportError:
                raise MissingExtraError("Search with ddgs", "ddgs") from None
            client = DDGS
        self._client = client
        self._concurrency = asyncio.Semaphore(2)

    async def __call__(self, query: Query) -> list[Hit]:
        async with self._concurrency:
            attempt = partial(self._attempt, query)
            outcome = await retry_while(lambda result: isinstance(result, ServiceError), attempt, _ATTEMPTS)
            if not isinstance(outcome, ServiceError):
                return outcome
            # When a query has no hits, ddgs raises any one engine's error, even if the others are working.
            if outcome.kind == "network" and await self._engines_answer(query):
                raise RejectedQueryError(f"this query got no answer, so try other words ({outcome})")
        raise outcome

    async def _attempt(self, query: Query) -> list[Hit] | ServiceError:
        try:
            hits = await asyncio.to_thread(self._search, query)
            if _has_engine_hit(hits) or await self._engines_answer(query):
                return hits
        except ServiceError as error:
            return error
        return ServiceError("ddgs search: its engines are not answering", "server")

    async def _engines_answer(self, query: Query) -> bool:
        probe = query._replace(text=PROBE, limit=10)  # with a lower limit, ddgs would stop at the encyclopedias
        return _has_engine_hit(await asyncio.to_thread(self._search, probe))

    def _search(self, query: Query) -> list[Hit]:
        region = f"{query.country.lower()}-{query.language}" if query.country else "us-en"
        try:
            items = self._client().text(query.text, region=region, max_results=query.limit)
        except Exception as error:  # its engines raise whatever their own libraries do
            if str(error).startswith("No results found"):
                return []
            raise ServiceError(f"ddgs search: {type(error).__name__}: {str(error)[:200]}", "network") from None
        return [Hit(item["href"], item.get("title", ""), item.get("body", "")) for item in items if item.get("href")]


def _has_engine_hit(hits: list[Hit]) -> bool:
    hosts = ("." + url_key(hit.url).partition("/")[0] for hit in hits)
    return any(not host.endswith(_ENCYCLOPEDIAS) for host in hosts)

"""Live search. An empty list always means that the service answered and found nothing."""

import asyncio
import os
import re
from collections.abc import Callable
from typing import Any

from transect.errors import InputError, MissingExtraError, ServiceError, StopError
from transect.web.http import Http
from transect.web.live.providers import PROVIDERS, Query
from transect.web.protocol import Hit

_LANGUAGE_CODES = {"english": "en", "korean": "ko", "chinese": "zh", "japanese": "ja"}
_DEFAULT_COUNTRIES = {"ko": "KR", "zh": "CN", "ja": "JP"}
_LANGUAGE_TAG = re.compile(r"([a-z]{2})(?:[-_](hans|hant))?(?:[-_]([a-z]{2}))?")


def parse_query(text: str, language: str, limit: int) -> Query:
    """A query with the language and country of a task's `language`, if that is a language tag or name."""
    tag = _LANGUAGE_TAG.fullmatch(_LANGUAGE_CODES.get(language.lower(), language.lower()))
    code, script, country = tag.groups("") if tag else ("", "", "")
    country = country.upper() or ("TW" if script == "hant" else _DEFAULT_COUNTRIES.get(code, ""))
    return Query(" ".join(text.split()), code, country, limit)


class ServiceSearch:
    """Search through the HTTP API of one of `PROVIDERS`. After a `StopError` it sends nothing more."""

    def __init__(self, name: str, base: str, http: Http) -> None:
        self._name, self._provider, self._http = name, PROVIDERS[name], http
        self._base = base.rstrip("/").removesuffix(self._provider.path) or self._provider.base
        if not self._base:
            raise InputError(f"{name} needs the address of a server", remedy=f"Use --web {name}@BASE_URL.")
        self._headers, self._secrets = {"Accept": "application/json"}, []
        for variable, header, prefix in self._provider.keys:
            key = os.environ.get(variable, "").strip()
            if not key or not (key.isascii() and key.isprintable()):
                raise InputError(f"search with {name} needs a key", remedy=f"Set {variable} to it.")
            self._headers[header] = prefix + key
            self._secrets.append(key)
        self._concurrency = asyncio.Semaphore(self._provider.concurrency)
        self._stopped: StopError | None = None

    async def __call__(self, query: Query) -> list[Hit]:
        provider = self._provider
        base = self._base.replace("{language}", query.language or "en")
        request: dict[str, Any] = {"params" if provider.method == "GET" else "json": provider.request(query)}
        async with self._concurrency:
            if self._stopped:
                raise StopError(str(self._stopped), self._stopped.kind)
            try:
                response = await self._http.call(
                    provider.method,
                    base + provider.path,
                    service=f"{self._name} search",
                    secrets=self._secrets,
                    check=provider.check,
                    headers=self._headers,
                    timeout=30.0,
                    **request,
                )
            except StopError as error:
                self._stopped = error
                raise
        try:
            return provider.hits(response.json(), base)[: query.limit]
        except (ServiceError, LookupError, TypeError, AttributeError):
            raise ServiceError(f"{self._name} search: the reply is not a list of hits", "unreadable") from None


class DdgsSearch:
    """Search through the `ddgs` package. `client` makes an object with its `text` method."""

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
        region = f"{query.country.lower()}-{query.language}" if query.country else "us-en"
        async with self._concurrency:
            hits = await asyncio.to_thread(self._search, query.text, region, query.limit)
            # ddgs also reports "no results" when every engine rejects it. A query that always has hits tells which.
            if not hits and not await asyncio.to_thread(self._search, "weather forecast", region, 1):
                raise ServiceError("ddgs search: its engines are not answering", "server")
        return hits

    def _search(self, text: str, region: str, limit: int) -> list[Hit]:
        try:
            items = self._client().text(text, region=region, max_results=limit)
        except Exception as error:  # its engines raise whatever their own libraries do
            if str(error).startswith("No results found"):
                return []
            raise ServiceError(f"ddgs search: {type(error).__name__}: {str(error)[:200]}", "network") from None
        return [Hit(item["href"], item.get("title", ""), item.get("body", "")) for item in items if item.get("href")]

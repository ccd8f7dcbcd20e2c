"""Live search. An empty list always means that the service answered and found nothing."""

import asyncio
import os
import re
from collections.abc import Callable
from typing import Any

from transect.errors import InputError, ServiceError, StopError
from transect.web.http import Http, Response
from transect.web.live.providers import PROBE, PROVIDERS, Query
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
        self._headers, self._secrets = {"Accept": self._provider.accept}, []
        for variable, header, prefix in self._provider.keys:
            key = os.environ.get(variable, "").strip()
            if not key or not (key.isascii() and key.isprintable()):
                raise InputError(f"search with {name} needs a key", remedy=f"Set {variable} to it.")
            self._headers[header] = prefix + key
            self._secrets.append(key)
        self._concurrency = asyncio.Semaphore(self._provider.concurrency)
        self._stopped: StopError | None = None
        self._probe = PROBE  # then the last query that had hits, which suits a server with a narrow index too

    async def __call__(self, query: Query) -> list[Hit]:
        provider = self._provider
        response = await self._send(query, provider.check)
        if provider.may_be_outage(response):
            # If a query with known hits gets them, the service works. Ask again, in case it has only just recovered.
            probe = query._replace(text=self._probe)
            await self._send(probe, lambda reply: provider.check(reply) or provider.may_be_outage(reply))
            response = await self._send(query, provider.check)
        try:
            hits = provider.hits(response.json(), self._base_for(query))[: query.limit]
        except (ServiceError, LookupError, TypeError, AttributeError):
            raise ServiceError(f"{self._name} search: the reply is not a list of hits", "unreadable") from None
        if hits:
            self._probe = query.text
        return hits

    def _base_for(self, query: Query) -> str:
        return self._base.replace("{language}", query.language or "en")

    async def _send(self, query: Query, check: Callable[[Response], ServiceError | None]) -> Response:
        provider = self._provider
        request: dict[str, Any] = {"params" if provider.method == "GET" else "json": provider.request(query)}
        async with self._concurrency:
            if self._stopped:
                raise StopError(str(self._stopped), self._stopped.kind)
            try:
                return await self._http.call(
                    provider.method,
                    self._base_for(query) + provider.path,
                    service=f"{self._name} search",
                    secrets=self._secrets,
                    check=check,
                    headers=self._headers,
                    timeout=30.0,
                    **request,
                )
            except StopError as error:
                self._stopped = error
                raise

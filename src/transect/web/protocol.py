"""The interface through which an agent uses the web, live or frozen."""

from dataclasses import dataclass
from typing import Protocol

from transect.errors import TransectError


@dataclass(frozen=True)
class Hit:
    """One search result."""

    url: str
    title: str
    snippet: str


@dataclass(frozen=True)
class Page:
    """A document as text."""

    url: str  # after redirects
    title: str
    text: str  # the whole page, its tables as Markdown


class PageError(TransectError):
    """One page cannot be opened (missing, refused, blocked, too large). The agent is told, and carries on."""


class UnreachableError(PageError):
    """The page's host could not be found or connected to, perhaps because our own network is down."""


class RejectedQueryError(TransectError):
    """A search service that accepts other queries rejects this one. The agent is told, and carries on."""


class Web(Protocol):
    """Something to search and to open pages from."""

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        """An empty list means no hits. Raises `RejectedQueryError`, `ServiceError` in an outage, or `StopError`."""

    async def open(self, url: str) -> Page:
        """Raises `PageError`."""

"""What an agent knows of the web, live or frozen."""

from dataclasses import dataclass
from typing import Protocol

from transect.errors import TransectError


@dataclass(frozen=True)
class Hit:
    url: str
    title: str
    snippet: str


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    title: str
    text: str  # the whole page, its tables as Markdown


class PageError(TransectError):
    """One page cannot be had (gone, refused, blocked, too large). The agent is told, and carries on."""


class UnreachableError(PageError):
    """The page's host could not be found or connected to, which may be our own network's fault."""


class Web(Protocol):
    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        """An empty list means no hits. An outage raises `ServiceError`, and a bad key `StopError`."""

    async def open(self, url: str) -> Page:
        """Raises `PageError`."""

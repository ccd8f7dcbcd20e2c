"""Record on disk the web that a build's agents saw.

The call cache finds a paid reply only if the conversation before it is exactly the same, and a live web changes from
one minute to the next. So everything that an agent was shown is recorded, page errors included.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from transect.build.stages import Build
from transect.records import Answer, Record, Step, digest
from transect.store.journal import Journal, read_journal
from transect.systems.settings import AgentSettings
from transect.web.connect import OpenWeb, open_web
from transect.web.protocol import Hit, Page, PageError, Web
from transect.web.settings import WebSettings


class _FailedPage(Record):
    """A page that could not be opened for one agent."""

    scope: str
    url: str
    error: str


class CachedWeb:
    """The web of one build. The web underneath records searches and pages, and this class records page errors."""

    def __init__(self, web: OpenWeb, path: Path) -> None:
        self.identity = web.identity  # belongs in the settings of each stage that uses the web
        self._web, self._path = web, path
        self._errors = {(one.scope, one.url): one.error for one in read_journal(path, _FailedPage)}

    def view(self, scope: str) -> Web:
        """One agent's web. A page that failed for it fails the same way when it resumes. Another agent may retry."""
        return _AgentWeb(self, self._web, scope)

    async def open(self, scope: str, url: str) -> Page:
        """Open a page for the agent with this scope, or replay the error that it got before."""
        if (scope, url) in self._errors:
            raise PageError(self._errors[scope, url])
        try:
            return await self._web.open(url)
        except PageError as error:
            self._errors[scope, url] = str(error)
            with Journal(self._path) as journal:
                journal.append(_FailedPage(scope=scope, url=url, error=str(error)))
            raise


class _AgentWeb:
    def __init__(self, cache: CachedWeb, web: Web, scope: str) -> None:
        self._cache, self._web, self._scope = cache, web, scope

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        return await self._web.search(query, language=language, limit=limit)

    async def open(self, url: str) -> Page:
        return await self._cache.open(self._scope, url)


@asynccontextmanager
async def open_cached_web(build: Build, settings: WebSettings, as_of: str = "") -> AsyncIterator[CachedWeb]:
    """Open the web, recording a live one in the work folder unless --record names a file. Each `as_of` has its own."""
    name = f"web-{digest(f'{settings.spec} {as_of}')[:8]}"
    if build.dry_run:
        settings = replace(settings, record=None)
    elif settings.spec and not settings.record and not Path(settings.spec).is_file():
        settings = replace(settings, record=build.work / f"{name}.db")
    async with open_web(settings, charge=build.models.charge if build.models else None) as web:
        if build.models:
            for warning in web.warnings:
                build.models.note(warning)
        yield CachedWeb(web, build.work / f"{name}.errors")
        if build.models and not build.dry_run:
            for note in web.notes():
                build.models.note(note)


def with_search_price(agent: AgentSettings, web: WebSettings) -> AgentSettings:
    """The agent's settings with the price of a search, so that its cost includes the search fees."""
    return replace(agent, search_price=web.search_price or 0.0)


def web_steps(answer: Answer) -> list[Step]:
    """The steps of an agent's trace that used the web."""
    return [step for step in answer.trace if step.tool in ("search", "open", "find")]


def web_outage(answer: Answer) -> str:
    """The error if all of an agent's attempts to read the web failed, else "". That says nothing about its task."""
    steps = web_steps(answer)
    attempts = [step for step in steps if step.tool == "open"] or steps
    return (
        f"could not read any page ({attempts[-1].error})" if attempts and all(step.error for step in attempts) else ""
    )

"""The web of a build, kept on disk.

A paid reply is found in the call cache only if the conversation before it is the same to the letter, and a live web
answers differently from one minute to the next. So all that an agent was shown is kept, failed pages included.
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


class _Refusal(Record):
    scope: str
    url: str
    error: str


class KeptWeb:
    def __init__(self, web: OpenWeb, path: Path) -> None:
        self.identity = web.identity  # belongs in the settings of each stage that uses the web
        self._web, self._path = web, path
        self._refusals = {(one.scope, one.url): one.error for one in read_journal(path, _Refusal)}

    def view(self, scope: str) -> Web:
        """The web of one agent. A page that failed for it fails alike when it resumes; another agent may try again."""
        return _View(self, self._web, scope)

    async def open(self, scope: str, url: str) -> Page:
        if (scope, url) in self._refusals:
            raise PageError(self._refusals[scope, url])
        try:
            return await self._web.open(url)
        except PageError as error:
            self._refusals[scope, url] = str(error)
            with Journal(self._path) as journal:
                journal.append(_Refusal(scope=scope, url=url, error=str(error)))
            raise


class _View:
    def __init__(self, kept: KeptWeb, web: Web, scope: str) -> None:
        self._kept, self._web, self._scope = kept, web, scope

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        return await self._web.search(query, language=language, limit=limit)

    async def open(self, url: str) -> Page:
        return await self._kept.open(self._scope, url)


@asynccontextmanager
async def open_kept_web(build: Build, settings: WebSettings, as_of: str = "") -> AsyncIterator[KeptWeb]:
    """A live web is recorded in the work folder, unless --record names a file. A new `as_of` starts afresh."""
    name = f"web-{digest(f'{settings.spec} {as_of}')[:8]}"
    if build.dry_run:
        settings = replace(settings, record=None)
    elif settings.spec and not settings.record and not Path(settings.spec).is_file():
        settings = replace(settings, record=build.work / f"{name}.db")
    async with open_web(settings, charge=build.models.charge if build.models else None) as web:
        if build.models:
            for warning in web.warnings:
                build.models.note(warning)
        yield KeptWeb(web, build.work / f"{name}.errors")
        if build.models and not build.dry_run:
            for note in web.notes():
                build.models.note(note)


def priced(agent: AgentSettings, web: WebSettings) -> AgentSettings:
    """So that an agent counts the search fees in its cost."""
    return replace(agent, search_price=web.search_price or 0.0)


def web_steps(answer: Answer) -> list[Step]:
    return [step for step in answer.trace if step.tool in ("search", "open", "find")]


def unreadable(answer: Answer) -> str:
    """Why an agent that tried the web got nothing from it, which is no fault of its task; or nothing."""
    steps = web_steps(answer)
    tries = [step for step in steps if step.tool == "open"] or steps
    return f"could not read any page ({tries[-1].error})" if tries and all(step.error for step in tries) else ""

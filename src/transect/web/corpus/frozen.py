"""A `Web` that is served from a corpus, and one that records a live web into a corpus."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from transect.errors import InputError
from transect.web.corpus.database import Corpus
from transect.web.corpus.terms import normalise
from transect.web.protocol import Hit, Page, PageError, Web


@dataclass
class HitRate:
    """How much of a replay the recording held. The lower it is, the less the run says about the live web."""

    searches: int = 0
    recorded_searches: int = 0
    opens: int = 0
    recorded_opens: int = 0

    @property
    def value(self) -> float | None:
        """The share of calls that the recording held. None if there were no calls."""
        calls = self.searches + self.opens
        return (self.recorded_searches + self.recorded_opens) / calls if calls else None

    def __str__(self) -> str:
        rate = "" if self.value is None else f" (hit rate {self.value:.0%})"
        searches, opens = f"{self.recorded_searches} of {self.searches}", f"{self.recorded_opens} of {self.opens}"
        return f"The recording held {searches} searches and {opens} pages{rate}."


class FrozenWeb:
    """A recorded search gives its recorded hits. Any other is answered from the pages in the file."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self.hit_rate = HitRate()

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        self.hit_rate.searches += 1
        if recorded := self._corpus.recorded_hits(query, language):
            self.hit_rate.recorded_searches += 1
            return recorded[0][:limit]
        return self._corpus.search(query, limit)

    async def open(self, url: str) -> Page:
        self.hit_rate.opens += 1
        page = self._corpus.page(url)
        error = "" if page else self._corpus.error(url)
        self.hit_rate.recorded_opens += bool(page or error)
        if page is None:
            raise PageError(error or "there is no such page")
        return page


class RecordingWeb:
    """Records a live web. A repeated call gets the recorded result, as a replay will. Outages are not recorded."""

    def __init__(self, web: Web, corpus: Corpus, provider: str) -> None:
        if corpus.provider != provider and (corpus.provider or len(corpus)):
            held = f"a recording of {corpus.provider}" if corpus.provider else "a corpus of files"
            raise InputError(f"this is {held}", path=corpus.path, remedy="Record to another file.")
        with corpus.transaction():
            corpus.set_provider(provider)
        self._web, self._corpus = web, corpus
        self._locks: defaultdict[tuple[str, str], asyncio.Lock] = defaultdict(asyncio.Lock)

    async def search(self, query: str, *, language: str = "", limit: int = 10) -> list[Hit]:
        async with self._locks[normalise(query), language]:
            hits, size = self._corpus.recorded_hits(query, language) or ([], 0)
            if size < limit:
                known = {hit.url for hit in hits}
                more = await self._web.search(query, language=language, limit=limit)
                hits += [hit for hit in more if hit.url not in known]
                with self._corpus.transaction():
                    self._corpus.add_search(query, language, limit, hits)
            return hits[:limit]

    async def open(self, url: str) -> Page:
        if page := self._corpus.page(url, exactly=True):
            return page
        try:
            page = await self._web.open(url)
        except PageError as error:
            with self._corpus.transaction():
                self._corpus.add_error(url, str(error))
            raise
        with self._corpus.transaction():
            self._corpus.add_page(page, url)
        return self._corpus.page(url, exactly=True) or page

"""Building a `Web` from its settings."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import urlsplit

from transect.errors import InputError
from transect.records import digest
from transect.web.blocklist import DEFAULT_PATTERNS, BlockedWeb, Blocklist
from transect.web.corpus.database import Corpus
from transect.web.corpus.frozen import FrozenWeb, HitRate, RecordingWeb
from transect.web.http import Http
from transect.web.live.ddgs_search import DdgsSearch
from transect.web.live.fetch import Fetcher
from transect.web.live.guard import AddressGuard
from transect.web.live.providers import PROVIDERS
from transect.web.live.search import ServiceSearch
from transect.web.live.web import LiveWeb
from transect.web.protocol import Web
from transect.web.settings import WebSettings

_PROVIDER_NAMES = (*PROVIDERS, "ddgs")
_CHOICES = f"Give --web a corpus file, or one of: {', '.join(_PROVIDER_NAMES)}."


class OpenWeb(BlockedWeb):
    """A `Web`, with what a run should say about it."""

    identity: str = ""  # differs when the same system could see different pages; holds no key or address
    warnings: tuple[str, ...] = ()  # to show before the run
    hit_rate: HitRate | None = None  # when a recording is replayed
    live: LiveWeb | None = None

    def notes(self) -> list[str]:
        """Lines to show after the run."""
        notes = self.live.notes() if self.live else []
        if self.hit_rate:
            notes.append(str(self.hit_rate))
        if self.hidden_hits:
            notes.append(f"Search hits hidden by the blocklist: {self.hidden_hits}.")
        return notes


@asynccontextmanager
async def open_web(settings: WebSettings, *, charge: Callable[[float], object] | None = None) -> AsyncIterator[OpenWeb]:
    """Open the web that the settings name, behind the blocklist.

    `charge` gets the price of each search that a service answered, and raises `StopError` to allow no more.
    """
    patterns = (*(DEFAULT_PATTERNS if settings.default_blocklist else ()), *settings.block)
    blocklist = Blocklist(patterns)
    name, _, base = settings.spec.partition("@")
    async with AsyncExitStack() as stack:
        if name in _PROVIDER_NAMES:
            web = await _open_live(name, base, settings, blocklist, charge, stack)
        else:
            web = _open_frozen(settings, blocklist, stack)
        if settings.block or not settings.default_blocklist:
            web.identity += f" block:{digest(repr((settings.default_blocklist, sorted(settings.block))))}"
        yield web


def _open_frozen(settings: WebSettings, blocklist: Blocklist, stack: AsyncExitStack) -> OpenWeb:
    if not settings.spec:
        raise InputError("this needs a web to search", remedy=_CHOICES)
    if not Path(settings.spec).exists():
        raise InputError(
            f"{settings.spec.partition('@')[0]!r} is neither a search provider nor a file", remedy=_CHOICES
        )
    if settings.record:
        raise InputError("only a live web can be recorded", remedy="Drop --record, or name a search provider.")
    corpus = stack.enter_context(Corpus(Path(settings.spec)))
    frozen = FrozenWeb(corpus)
    web = OpenWeb(frozen, blocklist)
    web.identity = f"{'replay' if corpus.provider else 'corpus'}:{corpus.content_hash}"
    web.hit_rate = frozen.hit_rate if corpus.provider else None
    return web


async def _open_live(
    name: str,
    base: str,
    settings: WebSettings,
    blocklist: Blocklist,
    charge: Callable[[float], object] | None,
    stack: AsyncExitStack,
) -> OpenWeb:
    if base and (name == "ddgs" or not _is_http_url(base)):
        remedy = "Use --web ddgs." if name == "ddgs" else f"Use --web {name}@https://HOST."
        raise InputError(f"{name} cannot be reached at that address", remedy=remedy)
    http = await stack.enter_async_context(Http(contact=os.environ.get("TRANSECT_CONTACT", "").strip()))
    search = DdgsSearch() if name == "ddgs" else ServiceSearch(name, base, http)
    fetcher = Fetcher(http, None if settings.allow_private else AddressGuard(), blocklist.check)
    live = LiveWeb(search, fetcher.open, charge, settings.search_price)
    inner: Web = live
    identity = f"{name}:{digest(base.rstrip('/'))}" if base else name
    if settings.record:
        inner = RecordingWeb(live, stack.enter_context(Corpus(settings.record, write=True)), identity)
    web = OpenWeb(inner, blocklist)
    web.live, web.identity, web.warnings = live, identity, _warnings(name, base, settings)
    return web


def _is_http_url(base: str) -> bool:
    try:
        parts = urlsplit(base)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _warnings(name: str, base: str, settings: WebSettings) -> tuple[str, ...]:
    provider = PROVIDERS.get(name)
    warnings = []
    if provider and provider.terms:
        warnings.append(f"{provider.terms} Traces{' and the recording' if settings.record else ''} will hold them.")
    if provider and provider.paid and settings.search_price is None:
        warnings.append(f"Searches with {name} are not counted in costs or the budget. Give --search-price.")
    if name == "mediawiki" and not base and not os.environ.get("TRANSECT_CONTACT"):
        warnings.append("Wikimedia asks clients for contact details. Set TRANSECT_CONTACT to an email address or URL.")
    if not settings.allow_private and any(os.environ.get(name) for name in ("HTTPS_PROXY", "https_proxy")):
        warnings.append("Pages are opened without your proxy, to check their addresses. --allow-private uses it.")
    return tuple(warnings)

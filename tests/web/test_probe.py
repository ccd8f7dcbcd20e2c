"""Replies that are either an outage or the result of one query."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from tests.standins.site import Served, Site
from transect.errors import ServiceError
from transect.web.connect import open_web
from transect.web.settings import WebSettings
from transect.web.tools import WebTools

HIT = {"url": "https://example.org/a", "link": "https://example.org/a", "title": "Found"}
SUSPENDED = {"unresponsive_engines": [["google", "Suspended: CAPTCHA"]]}
# For each service: its path, a reply with a hit, and its rejection of one query.
SERVICES = {
    "tavily": ("/search", {"results": [HIT]}, Served({"detail": {"error": "only site: operators"}}, 400)),
    "serper": ("/search", {"organic": [HIT]}, Served({"message": "only site: operators"}, 400)),
    "brave": ("/res/v1/web/search", {"web": {"results": [HIT]}}, Served({"error": "site: operators"}, 422)),
    "mediawiki": ("/w/api.php", {"query": {"search": [HIT]}}, {"error": {"code": "bad", "info": "site: operators"}}),
}


def shown(spec, query):
    """What the model is shown for a search, and the notes after the run."""

    async def work():
        async with open_web(WebSettings(spec)) as web:
            return (await WebTools(web).call("search", {"query": query})).text, web.notes()

    return asyncio.run(work())


@pytest.mark.parametrize("name", SERVICES)
def test_a_rejected_query_goes_to_the_model_unless_every_query_is_rejected(name, monkeypatch):
    monkeypatch.setenv(f"{name.upper()}_API_KEY", "key-123")
    path, found, rejection = SERVICES[name]
    with Site({path: lambda seen: rejection if "site:" in f"{seen.query}{seen.body}" else found}) as site:
        text, (note,) = shown(f"{name}@{site.url}", "site:example.org")
        assert text.startswith("Error: ")
        assert "site: operators" in text
        assert "rejected" in note
        site.pages[path] = rejection
        with pytest.raises(ServiceError):
            shown(f"{name}@{site.url}", "harbours")


def test_one_suspended_searxng_engine_is_no_outage_and_all_of_them_are():
    def search(seen):
        if "text/html" not in seen.headers["Accept"]:
            return Served("Too Many Requests", 429)
        return {"results": [] if seen.query["q"] == "xyzzy" else [HIT]} | SUSPENDED

    with Site({"/search": search}) as site:
        assert shown(site.spec, "xyzzy")[0] == "No hits."
        site.pages["/search"] = {"results": []} | SUSPENDED
        with pytest.raises(ServiceError, match="not answering"):
            shown(site.spec, "xyzzy")
        replies = iter([{"results": []} | SUSPENDED])
        site.pages["/search"] = lambda seen: next(replies, {"results": [HIT]})
        assert "Found" in shown(site.spec, "harbours")[0]


@pytest.fixture
def engines(monkeypatch):
    """The real ddgs with no network. Wikipedia always answers; of the others, only DuckDuckGo may."""
    client = pytest.importorskip("ddgs.http_client").HttpClient
    state = SimpleNamespace(blocked=False, errors=0)
    page = '<div class="body"><h2>Found</h2><a href="https://example.org/a">Text</a></div>'

    def request(self, method, url, **options):
        asked = f"{url}{options}"
        if "wikipedia.org" in url and "opensearch" in url:
            titles = ["Weather"] if "weather" in url else []
            return SimpleNamespace(
                status_code=200, text=json.dumps(["", titles, [""], ["https://en.wikipedia.org/wiki/Weather"]])
            )
        if "wikipedia.org" in url:
            return SimpleNamespace(status_code=200, text=json.dumps({"query": {"pages": {"1": {"extract": "Text"}}}}))
        if "duckduckgo" not in url or state.blocked:
            return SimpleNamespace(status_code=403, text="<p>Blocked")
        if state.errors:
            state.errors -= 1
            raise TimeoutError("timed out")
        return SimpleNamespace(status_code=200, text="<p>Nothing" if "xyzzy" in asked else page)

    monkeypatch.setattr(client, "request", request)
    return state


def test_a_blocked_ddgs_is_an_outage_though_wikipedia_answers(engines):
    assert shown("ddgs", "xyzzy")[0] == "No hits."
    engines.blocked = True
    for query in ("harbours", "weather"):
        with pytest.raises(ServiceError, match="not answering"):
            shown("ddgs", query)


def test_an_error_of_ddgs_is_retried(engines):
    engines.errors = 2
    assert "Found" in shown("ddgs", "harbours")[0]
    engines.errors = 4  # every attempt at this query, and not the probe
    assert shown("ddgs", "harbours")[0].startswith("Error: ")
    engines.errors = 99
    with pytest.raises(ServiceError, match="ddgs"):
        shown("ddgs", "harbours")

import asyncio
import json

import pytest

from tests.standins.site import Served, Site
from transect.errors import InputError, ServiceError, StopError
from transect.web.connect import open_web
from transect.web.http import Http
from transect.web.live.providers import PROVIDERS
from transect.web.live.search import ServiceSearch, parse_query
from transect.web.live.web import LiveWeb
from transect.web.protocol import Hit, Page, UnreachableError
from transect.web.settings import WebSettings

KEY = "secret-key-123"
URL = "https://example.org/seoul"
NAVER = {"total": 1, "items": [{"title": "<b>서울</b> 시", "link": URL, "description": "A &amp; <b>B</b>"}]}
# For each provider: its method and path, what it must be sent, the headers with keys, a hit, and no hits.
WIRE = {
    "brave": (
        "GET /res/v1/web/search",
        {"q": "서울", "count": "5", "search_lang": "ko", "country": "KR", "spellcheck": "false"},
        {"X-Subscription-Token": KEY},
        {"web": {"results": [{"title": "서울 시", "url": URL, "description": "A &amp; <strong>B</strong>"}]}},
        {"type": "search", "query": {"more_results_available": False}},
    ),
    "tavily": (
        "POST /search",
        {"query": "서울", "max_results": 5},
        {"Authorization": f"Bearer {KEY}"},
        {"results": [{"title": "서울 시", "url": URL, "content": "A & B", "score": 0.9}]},
        {"results": []},
    ),
    "serper": (
        "POST /search",
        {"q": "서울", "num": 5, "hl": "ko", "gl": "kr"},
        {"X-API-KEY": KEY},
        {"organic": [{"title": "서울 시", "link": URL, "snippet": "A & B"}]},
        {"searchParameters": {"q": "서울"}},
    ),
    "searxng": (
        "GET /search",
        {"q": "서울", "format": "json", "language": "ko"},
        {},
        {
            "results": [{"url": None, "title": "x"}, {"title": "서울 시", "url": URL, "content": "A & B"}],
            "unresponsive_engines": [["one", "timeout"]],
        },
        {"results": [], "unresponsive_engines": []},
    ),
    "naver": (
        "GET /v1/search/webkr.json",
        {"query": "서울", "display": "5"},
        {"X-Naver-Client-Id": KEY, "X-Naver-Client-Secret": KEY},
        NAVER,
        {"total": 0, "items": []},
    ),
    "naver-hub": (
        "GET /search/v1/webkr",
        {"query": "서울", "display": "5"},
        {"X-NCP-APIGW-API-KEY-ID": KEY, "X-NCP-APIGW-API-KEY": KEY},
        NAVER,
        {"total": 0, "items": []},
    ),
    "mediawiki": (
        "GET /w/api.php",
        {"action": "query", "list": "search", "srsearch": "서울", "srlimit": "5", "format": "json"},
        {},
        {"query": {"search": [{"title": "서울 시", "snippet": 'A &amp; <span class="searchmatch">B</span>'}]}},
        {"query": {"search": []}},
    ),
}


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        yield site


@pytest.fixture(autouse=True)
def keys(isolated, only_loopback, monkeypatch):
    for provider in PROVIDERS.values():
        for variable, *_ in provider.keys:
            monkeypatch.setenv(variable, KEY)


def search(site, name, *replies, query="서울", language="ko", limit=5):
    """The last reply is repeated."""
    site.requests.clear()
    site.pages = {WIRE[name][0].split()[1]: lambda seen: replies[min(len(site.requests), len(replies)) - 1]}

    async def work():
        async with Http() as http:
            return await ServiceSearch(name, site.url, http)(parse_query(query, language, limit))

    return asyncio.run(work())


def sent(seen):
    return json.loads(seen.body) if seen.body else seen.query


@pytest.mark.parametrize("name", PROVIDERS)
def test_wire_format(site, name):
    target, fields, headers, one, none = WIRE[name]
    url = f"{site.url}/wiki/서울_시" if name == "mediawiki" else URL
    assert search(site, name, one) == [Hit(url, "서울 시", "A & B")]
    (seen,) = site.requests
    assert f"{seen.method} {seen.path}" == target
    assert fields.items() <= sent(seen).items()
    assert {header: seen.headers[header] for header in headers} == headers
    assert seen.headers["User-Agent"].startswith("Transect/")
    assert search(site, name, none) == []


@pytest.mark.parametrize("name", PROVIDERS)
def test_an_outage_is_never_zero_hits(site, name):
    for reply in (
        Served(f"no {WIRE[name][2]}", 503),
        Served("", 429),
        Served("", 302),
        "<p>Log in",
        {},
        [],
        Served("null"),
    ):
        with pytest.raises(ServiceError, match=name) as raised:
            search(site, name, reply)
        assert not isinstance(raised.value, StopError)
        assert KEY not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("mediawiki", {"error": {"code": "cirrussearch-too-busy-error"}}),
        ("tavily", Served({}, 429, {"retry-after": "0"})),
        ("brave", Served({}, 429, {"X-RateLimit-Limit": "1, 2000", "X-RateLimit-Remaining": "0, 1500"})),
        ("brave", Served({}, 429, {"X-RateLimit-Limit": "50, 0", "X-RateLimit-Remaining": "0, 0"})),
        ("naver", Served({"errorCode": "SE99"}, 500)),
    ],
)
def test_a_transient_error_is_retried_a_few_times(site, name, reply):
    assert len(search(site, name, reply, WIRE[name][3])) == 1
    with pytest.raises(ServiceError):
        search(site, name, reply)
    assert len(site.requests) == 4


@pytest.mark.parametrize(
    ("name", "reply", "kind"),
    [
        ("brave", Served({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, 422), "account"),
        ("brave", Served({}, 429, {"X-RateLimit-Limit": "1, 2000", "X-RateLimit-Remaining": "0, 0"}), "account"),
        ("brave", Served({"error": {"code": "VALIDATION"}}, 422), "request"),
        ("tavily", Served({"detail": {"error": f"bad key {KEY}"}}, 401), "account"),
        ("tavily", Served({"detail": {"error": "limit"}}, 432), "account"),
        ("tavily", Served({"detail": {"error": "limit"}}, 433), "account"),
        ("tavily", Served({}, 429, {"retry-after": "3600"}), "rate-limit"),
        ("serper", Served({"message": "Not enough credits", "statusCode": 400}, 400), "account"),
        ("serper", Served({"message": "Unauthorized."}, 403), "account"),
        ("serper", Served({"message": "Missing query"}, 400), "request"),
        ("searxng", Served("Forbidden", 403), "account"),
        ("naver", Served({}, 403), "account"),
        ("naver", Served({"errorMessage": "Query limit exceeded"}, 429), "account"),
        ("naver", Served({"errorCode": "SE01"}, 400), "request"),
        ("naver-hub", Served({}, 401), "account"),
    ],
)
def test_a_permanent_error_is_not_retried(site, name, reply, kind):
    with pytest.raises(ServiceError) as raised:
        search(site, name, reply)
    assert (raised.value.kind, isinstance(raised.value, StopError)) == (kind, kind == "account")
    assert len(site.requests) == 1
    assert KEY not in str(raised.value)


def test_a_caller_chooses_which_errors_are_retried(site):
    replies = iter([Served("", 429), Served("", 500), Served("too late")])
    site.pages, site.requests = {"/jobs": lambda seen: next(replies)}, []

    async def work():
        async with Http() as http:
            await http.call("POST", f"{site.url}/jobs", service="Jobs", retry=["rate-limit"])

    with pytest.raises(ServiceError, match="Jobs: HTTP 500"):
        asyncio.run(work())
    assert len(site.requests) == 2


def test_requests_keep_within_each_services_limits(site):
    def request(name, **options):
        search(site, name, WIRE[name][4], **options)
        return sent(site.requests[0])

    brave = request("brave", query="word " * 200, language="zh", limit=99)
    assert (len(brave["q"].split()), brave["count"], brave["search_lang"]) == (50, "20", "zh-hans")
    assert request("brave", language="zh-TW")["search_lang"] == "zh-hant"
    assert request("brave", language="ja")["search_lang"] == "jp"
    assert "search_lang" not in request("brave", language="mixed")
    assert len(request("tavily", query="x" * 900)["query"]) < 400
    assert len(request("mediawiki", query="x" * 900)["srsearch"]) == 300
    assert request("searxng", query="!images :fr <3 cats")["q"] == "images fr 3 cats"


def opened(settings, work=None, **options):
    async def run():
        async with open_web(settings, **options) as web:
            return await work(web) if work else web

    return asyncio.run(run())


@pytest.mark.parametrize(
    ("spec", "why"),
    [
        ("", "needs a web"),
        ("gogle", "neither a search provider"),
        ("searxng", "searxng@BASE_URL"),
        ("searxng@host", "https://HOST"),
        ("ddgs@http://127.0.0.1", "--web ddgs"),
        ("brave", "BRAVE_API_KEY"),
    ],
)
def test_bad_settings_are_refused_before_any_search(spec, why, monkeypatch):
    monkeypatch.delenv("BRAVE_API_KEY")
    with pytest.raises(InputError, match=why):
        opened(WebSettings(spec))


def test_only_answered_searches_are_charged_and_no_key_is_recorded(site, tmp_path):
    replies = iter([WIRE["brave"][3], Served({}, 400), Served({}, 400)])
    site.pages = {"/res/v1/web/search": lambda seen: next(replies)}
    charges = []

    async def work(web):
        assert await web.search("a") == await web.search("A ")
        with pytest.raises(ServiceError):
            await web.search("b")
        return web.warnings

    settings = WebSettings(f"brave@{site.url}", record=tmp_path / "web.db", search_price=0.005)
    (warning,) = opened(settings, work, charge=charges.append)
    assert "storage rights" in warning
    assert charges == [0.005]
    assert KEY.encode() not in settings.record.read_bytes()
    assert "--search-price" in opened(WebSettings(f"tavily@{site.url}")).warnings[0]


@pytest.mark.parametrize("reply", [WIRE["tavily"][3], Served({}, 401)])
def test_after_a_stop_no_search_is_sent(site, reply):
    def charge(dollars):
        raise StopError("the budget is used up", "budget")

    async def work(web):
        await asyncio.gather(web.search("first"), return_exceptions=True)
        await web.search("second")

    site.pages, site.requests = {"/search": reply}, []
    with pytest.raises(StopError):
        opened(WebSettings(f"tavily@{site.url}", search_price=1), work, charge=charge)
    assert len(site.requests) == 1


def test_losing_every_site_is_our_failure_and_losing_some_is_not():
    async def named(query):
        return [Hit(f"https://{n}.test/", "", "") for n in range(9)]

    async def fetch(url):
        if url != "https://8.test/":
            raise UnreachableError("no route")
        return Page(url, "", "")

    async def outcomes(*hosts):
        web, found = LiveWeb(named, fetch), []
        await web.search("anything")
        for host in hosts:
            found += map(type, await asyncio.gather(web.open(f"https://{host}.test/"), return_exceptions=True))
        return found, web.notes()

    assert asyncio.run(outcomes(*"01234"))[0] == [UnreachableError] * 4 + [ServiceError]
    found, notes = asyncio.run(outcomes(*"0123", *"abcdef", *"0000", *"84567"))
    assert ServiceError not in found
    assert notes == ["18 of 19 pages could not be opened. Most often (18): no route."]

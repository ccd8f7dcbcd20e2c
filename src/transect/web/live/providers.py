"""Each search service's request and response format."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from transect.display import linkable
from transect.errors import ServiceError, StopError
from transect.files.encoding import replace_surrogates
from transect.web.http import Response, status_error
from transect.web.pages.html import fragment_text
from transect.web.protocol import Hit

PROBE = "weather forecast"  # a query that every working search service accepts, and has hits for


class Query(NamedTuple):
    """A search, before it is put in a service's format."""

    text: str
    language: str  # such as "ko", or empty
    country: str  # such as "KR", or empty
    limit: int


@dataclass(frozen=True)
class SearchProvider:
    """How to call one search service, and how to read its hits and errors."""

    base: str  # empty when the user must give one
    path: str
    request: Callable[[Query], dict[str, Any]]
    hits: Callable[[Any, str], list[Hit]]  # from the reply's JSON and the base address
    check: Callable[[Response], ServiceError | None] = status_error
    method: str = "GET"
    keys: tuple[tuple[str, str, str], ...] = ()  # environment variable, header, prefix
    concurrency: int = 8
    paid: bool = False
    accept: str = "application/json"
    may_be_outage: Callable[[Response], ServiceError | None] = lambda response: None  # for replies that `check` passes
    terms: str = ""  # how its terms of use restrict storing results


def _hits(items: Any, url: str, snippet: str, *, is_html: bool = False) -> list[Hit]:
    def text(value: object) -> str:
        words = replace_surrogates(str(value or ""))
        return fragment_text(words) if is_html else " ".join(words.split())

    if not isinstance(items, list):
        raise TypeError("the hits are not a list")
    return [Hit(str(item[url]), text(item.get("title")), text(item.get(snippet))) for item in items if item[url]]


def _brave_request(query: Query) -> dict[str, Any]:
    text = " ".join(query.text.split()[:50])[:400]
    request = {"q": text, "count": min(query.limit, 20), "text_decorations": "false", "spellcheck": "false"}
    # Brave rejects a code that is not on its own list, so only those known to be there are sent.
    chinese = "zh-hant" if query.country in ("TW", "HK") else "zh-hans"
    if language := {"en": "en", "ko": "ko", "ja": "jp", "zh": chinese}.get(query.language):
        request["search_lang"] = language
        if query.country in ("KR", "JP", "CN", "TW", "HK"):
            request["country"] = query.country
    return request


def _brave_hits(body: Any, base: str) -> list[Hit]:
    if "web" not in body and "query" in body:
        return []
    return _hits(body["web"]["results"], "url", "description", is_html=True)


def _brave_check(response: Response) -> ServiceError | None:
    if response.status == 422 and "SUBSCRIPTION_TOKEN_INVALID" in response.text:
        return StopError("the key was refused", "account")
    # Each header holds the figure per second, then the one per month. A limit of 0 is no limit.
    limit, left = (response.headers.get(f"x-ratelimit-{name}", "").split(",")[1:] for name in ("limit", "remaining"))
    if response.status == 429 and left and left[0].strip() == "0" and not (limit and limit[0].strip() == "0"):
        return StopError("the monthly quota is used up", "account")
    return status_error(response)


def _tavily_request(query: Query) -> dict[str, Any]:
    return {"query": query.text[:399], "max_results": min(query.limit, 20), "search_depth": "basic"}


def _tavily_check(response: Response) -> ServiceError | None:
    if response.status in (432, 433):
        return StopError(f"HTTP {response.status} {response.text}", "account")
    return status_error(response)


def _serper_request(query: Query) -> dict[str, Any]:
    language = f"zh-{query.country.lower()}" if query.language == "zh" else query.language
    request = {"q": query.text, "num": min(query.limit, 10), "hl": language, "gl": query.country.lower()}
    return {name: value for name, value in request.items() if value}


def _serper_hits(body: Any, base: str) -> list[Hit]:
    return [] if "organic" not in body and "searchParameters" in body else _hits(body["organic"], "link", "snippet")


def _serper_check(response: Response) -> ServiceError | None:
    if response.status == 400 and "not enough credits" in response.text.lower():
        return StopError("the account has no credit left", "account")
    return status_error(response)


def _searxng_request(query: Query) -> dict[str, Any]:
    words = (word.lstrip("!:<") for word in query.text.split())  # these would be read as commands
    request = {"q": " ".join(filter(None, words)) or f'"{query.text}"', "format": "json"}
    return request | ({"language": query.language} if query.language else {})


def _searxng_check(response: Response) -> ServiceError | None:
    if response.status == 403:
        return StopError("JSON is turned off: add `json` to `search.formats` in its settings.yml", "account")
    if error := status_error(response):
        return error
    response.json()  # raises for a page of HTML, here where the message gets the service's name
    return None


def _searxng_engines_down(response: Response) -> ServiceError | None:
    """An engine stays on this list for days after it is suspended, while the others may be answering."""
    body = response.json()
    if isinstance(body, dict) and body.get("unresponsive_engines") and not body.get("results"):
        return ServiceError(f"its engines are not answering: {body['unresponsive_engines']}", "server")
    return None


def _naver_check(response: Response) -> ServiceError | None:
    # The daily limit and the per-second one share a status, and only the first is called a quota or query limit.
    if response.status == 429 and any(words in response.text.lower() for words in ("quota", "query limit")):
        return StopError("the daily quota is used up", "account")
    return status_error(response)


def _naver(base: str, path: str, id_key: tuple[str, str], secret_key: tuple[str, str]) -> SearchProvider:
    return SearchProvider(
        base,
        path,
        lambda query: {"query": query.text, "display": min(query.limit, 100)},
        lambda body, base: _hits(body["items"], "link", "description", is_html=True),
        _naver_check,
        keys=((*id_key, ""), (*secret_key, "")),
        concurrency=4,
        terms="Naver's terms restrict storing search results.",
    )


_MEDIAWIKI_TRANSIENT = ("busy", "ratelimited", "maxlag", "backend", "internal", "readonly", "try again")


def _mediawiki_request(query: Query) -> dict[str, Any]:
    search = {"srsearch": query.text[:300], "srlimit": min(query.limit, 500)}
    return {"action": "query", "list": "search", "format": "json", **search}


def _mediawiki_hits(body: Any, base: str) -> list[Hit]:
    def address(title: str) -> str:
        return linkable(f"{base}/wiki/{quote(title.replace(' ', '_'), safe='/:,')}")

    items = body["query"]["search"]
    return [Hit(address(item["title"]), item["title"], fragment_text(item.get("snippet", ""))) for item in items]


def _mediawiki_check(response: Response) -> ServiceError | None:
    if error := status_error(response):
        return error
    body = response.json()
    if isinstance(body, dict) and "error" in body:
        is_transient = any(word in str(body["error"]).lower() for word in _MEDIAWIKI_TRANSIENT)
        return ServiceError(str(body["error"]), "server" if is_transient else "request")
    return None


PROVIDERS = {
    "mediawiki": SearchProvider(
        "https://{language}.wikipedia.org",
        "/w/api.php",
        _mediawiki_request,
        _mediawiki_hits,
        _mediawiki_check,
        concurrency=3,
    ),
    "brave": SearchProvider(
        "https://api.search.brave.com",
        "/res/v1/web/search",
        _brave_request,
        _brave_hits,
        _brave_check,
        keys=(("BRAVE_API_KEY", "X-Subscription-Token", ""),),
        concurrency=2,
        paid=True,
        terms="Brave's terms allow storing search results only on a plan with storage rights.",
    ),
    "tavily": SearchProvider(
        "https://api.tavily.com",
        "/search",
        _tavily_request,
        lambda body, base: _hits(body["results"], "url", "content"),
        _tavily_check,
        method="POST",
        keys=(("TAVILY_API_KEY", "Authorization", "Bearer "),),
        paid=True,
    ),
    "serper": SearchProvider(
        "https://google.serper.dev",
        "/search",
        _serper_request,
        _serper_hits,
        _serper_check,
        method="POST",
        keys=(("SERPER_API_KEY", "X-API-KEY", ""),),
        paid=True,
    ),
    "searxng": SearchProvider(
        "",
        "/search",
        _searxng_request,
        lambda body, base: _hits(body["results"], "url", "content"),
        _searxng_check,
        accept="application/json, text/html;q=0.5",  # its limiter rejects a client that accepts no HTML
        may_be_outage=_searxng_engines_down,
    ),
    "naver": _naver(
        "https://openapi.naver.com",
        "/v1/search/webkr.json",
        ("NAVER_CLIENT_ID", "X-Naver-Client-Id"),
        ("NAVER_CLIENT_SECRET", "X-Naver-Client-Secret"),
    ),
    "naver-hub": _naver(
        "https://naverapihub.apigw.ntruss.com",
        "/search/v1/webkr",
        ("NAVER_HUB_API_KEY_ID", "X-NCP-APIGW-API-KEY-ID"),
        ("NAVER_HUB_API_KEY", "X-NCP-APIGW-API-KEY"),
    ),
}

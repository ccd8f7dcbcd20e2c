"""The real addresses of a hosted agent's citations. Gemini cites each page through a redirect of Google's."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from transect.concurrency import map_concurrently
from transect.display import linkable
from transect.errors import ServiceError
from transect.systems.external.hosted_vendors import JobResult
from transect.web.http import Http, Response, status_error

_REDIRECT_HOST = "vertexaisearch.cloud.google.com"
_REDIRECT_PATH = "/grounding-api-redirect/"


async def with_real_addresses(result: JobResult, http: Http, vendor_url: str) -> tuple[JobResult, int]:
    """The result with each redirect replaced by its target, and the number of redirects that gave none.

    Only the redirect is requested, with no key. The page itself is not opened.
    """
    hosts = (_REDIRECT_HOST, urlsplit(vendor_url).netloc)
    prefixes = tuple(f"{scheme}://{host}{_REDIRECT_PATH}" for scheme in ("http", "https") for host in hosts)
    redirects = {url for step in result.trace for url in step.urls if url.startswith(prefixes)}
    targets: dict[str, str] = {}

    async def resolve(url: str) -> None:
        with suppress(ServiceError):
            response = await http.call("GET", url, service="citation", check=_check, attempts=2, timeout=15.0)
            if (target := response.headers.get("location", "")).startswith(("http://", "https://")):
                targets[url] = target

    await map_concurrently(resolve, sorted(redirects), limit=8)
    text = result.text
    for url in _longest_first(targets):
        text = text.replace(linkable(url), linkable(targets[url]))
    trace = tuple(step.replace(urls=tuple(targets.get(url, url) for url in step.urls)) for step in result.trace)
    return result._replace(text=text, trace=trace), len(redirects) - len(targets)


def _check(response: Response) -> ServiceError | None:
    return None if response.status < 400 else status_error(response)


def _longest_first(urls: Iterable[str]) -> list[str]:
    """One address may be the start of another."""
    return sorted(urls, key=len, reverse=True)

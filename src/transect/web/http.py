"""The HTTP client for search, pages and external systems: size and time limits, retries, and typed errors."""

import asyncio
import json
import zlib
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version
from typing import Any, NamedTuple, Self, TypeVar

import httpx2
from tenacity import AsyncRetrying, retry_if_result, stop_after_attempt

from transect.backoff import parse_retry_after, retry_wait
from transect.errors import ServiceError, StopError

T = TypeVar("T")
AGENT = "Transect"
MAX_BYTES = 20_000_000
_MAX_RETRY_AFTER = 120.0  # seconds; a server that asks for more is not tried again


@dataclass(frozen=True)
class Response:
    """A complete response, with its body decompressed."""

    status: int
    headers: Mapping[str, str]  # names in any case
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode("utf-8", "replace")

    def json(self) -> Any:
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            raise ServiceError(f"the reply (HTTP {self.status}) is not JSON", "unreadable") from None

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks us to wait."""
        return parse_retry_after(self.headers)


def status_error(response: Response) -> ServiceError | None:
    """The error that an HTTP status usually means. None for a success."""
    status = response.status
    if 200 <= status < 300:
        return None
    message = f"HTTP {status} {response.text[:2000]}"
    if status in (401, 402, 403):
        return StopError(message, "account")
    kind = "rate-limit" if status == 429 else "server" if status == 408 or status >= 500 else "request"
    return ServiceError(message, kind)


class _Attempt(NamedTuple):
    outcome: Response | ServiceError
    retry_after: float | None = None  # read by `retry_wait`


class Http:
    """Use it as an async context manager. It keeps no cookies and follows no redirects."""

    def __init__(self, *, contact: str = "") -> None:
        agent = f"{AGENT}/{version('transect')}" + (f" ({contact})" if contact else "")
        self._headers = {"User-Agent": agent.encode("ascii", "replace").decode(), "Accept-Encoding": "gzip"}
        self._clients: dict[bool, httpx2.AsyncClient] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()

    async def send(
        self,
        method: str,
        url: str,
        *,
        headers: Mapping[str, str] | None = None,
        params: Mapping[str, str | int] | None = None,
        json: Any = None,
        timeout: float | None = 60.0,
        max_bytes: int = MAX_BYTES,
        address: str = "",
    ) -> Response:
        """One attempt, whatever its status. With `address`, connect there, and not to what the host resolves to.

        Raises `ServiceError` of kind `connect` (nothing was sent), `timeout`, `network`, `too-long`, `unreadable`
        or `request`. No message holds a header or more of the URL than its host.
        """
        try:
            target = httpx2.URL(url).copy_merge_params(params) if params else httpx2.URL(url)
            host, sent, extensions = target.host, {**self._headers, **(headers or {})}, {}
            if address:
                sent["Host"] = target.netloc.decode("ascii")
                extensions["sni_hostname"] = target.raw_host.decode("ascii")
                target = target.copy_with(host=address)
            client = self._client(pinned=bool(address))
            request = client.build_request(method, target, headers=sent, json=json, extensions=extensions)
        except (httpx2.InvalidURL, ValueError):
            raise ServiceError("the address or a header is malformed", "request") from None
        try:
            async with asyncio.timeout(timeout):
                reply = await client.send(request, stream=True)
                try:
                    return Response(reply.status_code, reply.headers, await _read(reply, max_bytes))
                finally:
                    await reply.aclose()
        except TimeoutError:
            raise ServiceError(f"{host} did not finish answering in {timeout:g} s", "timeout") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ServiceError(f"cannot connect to {host} ({error or 'timed out'})", "connect") from None
        except (httpx2.LocalProtocolError, httpx2.UnsupportedProtocol):  # their text would quote the API key
            raise ServiceError("the address or a header is malformed", "request") from None
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError, OverflowError) as error:
            raise ServiceError(f"the connection to {host} failed ({type(error).__name__})", "network") from None

    async def call(
        self,
        method: str,
        url: str,
        *,
        service: str,
        secrets: Iterable[str] = (),
        retry: Collection[str] = ("connect", "timeout", "network", "rate-limit", "server"),
        attempts: int = 4,
        check: Callable[[Response], ServiceError | None] = status_error,
        **options: Any,
    ) -> Response:
        """`send`, with retries, until `check` returns no error. `secrets` are kept out of messages.

        `retry` holds the kinds of error that are retried: narrow it for a request that starts a paid job.
        """

        async def attempt() -> _Attempt:
            try:
                response = await self.send(method, url, **options)
                return _Attempt(check(response) or response, response.retry_after)
            except ServiceError as error:
                return _Attempt(error)

        def is_transient(result: _Attempt) -> bool:
            is_retried = isinstance(result.outcome, ServiceError) and result.outcome.kind in retry
            return is_retried and (result.retry_after or 0) <= _MAX_RETRY_AFTER

        outcome = (await retry_while(is_transient, attempt, attempts)).outcome
        if isinstance(outcome, Response):
            return outcome
        message = str(outcome)
        for secret in filter(None, secrets):
            message = message.replace(secret, "[key]")
        raise type(outcome)(f"{service}: {' '.join(message.split())[:400]}", outcome.kind)

    def _client(self, *, pinned: bool) -> httpx2.AsyncClient:
        if pinned not in self._clients:
            # Connections to a given address are not reused: one host's certificate would then be accepted for another.
            # They also use no proxy, which an explicit transport turns off.
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0 if pinned else 20)
            self._clients[pinned] = httpx2.AsyncClient(
                limits=limits,
                transport=httpx2.AsyncHTTPTransport(limits=limits) if pinned else None,
                timeout=httpx2.Timeout(None, connect=10),
                cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            )
        return self._clients[pinned]


async def retry_while(is_transient: Callable[[T], bool], attempt: Callable[[], Awaitable[T]], attempts: int) -> T:
    """The first result that is not transient, or else the last. An exception is not retried."""
    retrying = AsyncRetrying(
        retry=retry_if_result(is_transient),
        stop=stop_after_attempt(attempts),
        wait=retry_wait,
        retry_error_callback=lambda state: state.outcome and state.outcome.result(),
    )
    return await retrying(attempt)


async def _read(reply: httpx2.Response, max_bytes: int) -> bytes:
    """Decompress here, since httpx2 puts no limit on the decompressed size."""
    encoding = reply.headers.get("content-encoding", "").strip().lower()
    if encoding in ("br", "zstd", "compress"):
        raise ServiceError(f"the reply is compressed with {encoding}, which was not asked for", "unreadable")
    decompressor = zlib.decompressobj(zlib.MAX_WBITS | 32) if encoding in ("gzip", "x-gzip", "deflate") else None
    body = bytearray()
    async for chunk in reply.aiter_raw():
        try:
            body += decompressor.decompress(chunk, max_bytes + 1 - len(body)) if decompressor else chunk
        except zlib.error:
            raise ServiceError("the reply's compression is damaged", "unreadable") from None
        if len(body) > max_bytes or reply.num_bytes_downloaded > 2 * max_bytes:
            raise ServiceError(f"the reply is larger than {max_bytes / 1e6:g} MB", "too-long")
    if decompressor and body and not decompressor.eof:
        raise ServiceError("the reply was cut off", "network")
    return bytes(body)

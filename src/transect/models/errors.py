"""Classify a provider's error: retry the request, fail it, or stop the command."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from transect.backoff import parse_retry_after
from transect.models.attachments import CANNOT_TAKE
from transect.models.prices import Tokens
from transect.models.spec import ModelSpec

Action = Literal["retry", "fail", "stop"]

_MAX_RETRY_AFTER = 120.0  # seconds; if the server asks for a longer wait, the command stops
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_TOO_LONG = _any(
    "context[ _](length|size|window)", "(prompt|input) is too long", "maximum (model |prompt )?length",
    "too many tokens", "input token count.*exceeds", "reduce the length", "request too large",
    "longer than the (maximum|model)", "exceeds the maximum allowed length", "exceeds? (the )?context limit",
)  # fmt: skip
_OVER_TOKEN_RATE = _any("request too large")  # one request exceeds the limit for a whole minute, so no wait helps
_CREDIT = _any(
    "credit[ _]balance", "insufficient[ _](quota|credit|balance|funds)", "billing_hard", "(spend|usage)_limit",
    "API usage limits", "key limit exceeded",
)  # fmt: skip
_BAD_KEY = _any("api[ _]key (is )?(not valid|invalid|expired)", "(invalid|incorrect).(x-)?api.key")
_BAD_MODEL = _any(
    "not a valid model", "(invalid|unknown) model", r"model_not_found", r"model\b.{0,120}\b(not found|not exist)"
)
_SCHEMA = _any("response_?format", "json.?schema", "output_(config|format)", r"text\.format", "structured", "json mode")
_PARAMETER = _any("unsupported[ _](parameter|value)", "unrecognized request argument", "tool.call.parser")
_FILTERED = _any("content[ _](filter|policy|management)", "flagged", "invalid_prompt")
_GUARDRAIL = _any("guardrail", "moderation")
_MEDIA = r"(?<![\w/-])(?:image(?:s|_url)?|vision|multi-?modal|pdfs?|documents?|files?|media)(?![\w/-])"
_REFUSED = r"support|invalid|unknown|unexpected|missing|not (?:a|an|enabled|allowed|valid)\b|could not|unable|exceed"
_MEDIA_REFUSED = _any(f"{_MEDIA}.*(?:{_REFUSED})", f"(?:{_REFUSED}).*{_MEDIA}", "invalid message format")


@dataclass
class CallError(Exception):
    """One attempt at a call failed. It never leaves this package: callers get a `ServiceError`."""

    kind: str  # as in `ServiceError`
    action: Action
    summary: str  # our own words, safe to show for a private request
    detail: str = ""  # the provider's words, which may quote the request
    remedy: str = ""
    retry_after: float | None = None  # seconds that the server asked us to wait
    overloaded: bool = False  # fewer calls at once would help
    unreachable: bool = False  # no connection could be made
    about_schema: bool = False  # the server may have rejected the JSON schema
    tokens: Tokens | None = None  # the usage that the failed call reported
    reply_lost: bool = False  # the model may have written a reply, which may be charged

    def describe(self, spec: ModelSpec, *, private: bool) -> str:
        """The message for the user, without secrets."""
        detail = "" if private else " ".join(spec.redact(self.detail).split())[:400].rstrip(".")
        return f"{spec.name}: {self.summary}{f' ({detail})' if detail else ''}. {self.remedy}".strip()


def from_exception(error: BaseException, spec: ModelSpec) -> CallError:
    """Classify a failure with no HTTP status: a network error, a timeout or a malformed response."""
    import httpx2

    cause: BaseException | None = error
    while cause is not None:  # each library wraps the error of the one below
        if isinstance(cause, CallError):  # from our own transport
            return cause
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            remedy = "Check the address, and that the server is running."
            return CallError("network", "retry", f"cannot connect to {spec.url}", str(cause), remedy, unreachable=True)
        if isinstance(cause, TimeoutError | httpx2.TimeoutException):
            remedy = "A slow model may need --call-timeout."
            return CallError("timeout", "retry", "no reply came in time", remedy=remedy, reply_lost=True)
        if isinstance(cause, httpx2.TransportError):
            return CallError("network", "retry", "the connection broke", str(cause))
        cause = cause.__cause__
    remedy = "" if spec.at_vendor else f"Check that {spec.url} speaks this provider's API."
    return CallError("server", "retry", "the server's answer is not a model's reply", str(error), remedy)


@dataclass(frozen=True)
class _ErrorResponse:
    """An HTTP error response, as the rules below need it."""

    status: int
    body: object
    headers: Mapping[str, str]
    spec: ModelSpec
    message: str  # the provider's
    codes: str

    def mentions(self, phrases: re.Pattern[str]) -> bool:
        # Only the start counts: some servers go on to quote the request, and a report may well mention credit.
        return bool(phrases.search(f"{self.codes} {self.message[:300]}"))

    def error(self, kind: str, action: Action, summary: str, remedy: str = "") -> CallError:
        return CallError(kind, action, f"{summary}, HTTP {self.status}", self.message, remedy)


def from_status(status: int, body: object, headers: Mapping[str, str], spec: ModelSpec) -> CallError:
    """Classify an HTTP error. The status is not enough: spent credit is 400 at one provider, and 429 at another."""
    response = _ErrorResponse(status, body, headers, spec, *_message_and_codes(body))
    for rule in _RULES:
        if error := rule(response):
            return error
    return _bad_request(response)


def as_media_error(error: CallError) -> CallError:
    """The error of a request with an image or a PDF. If it is about the file, it fails this request and no other.

    The status would mislead: a model without vision gets 500 from llama.cpp, and 404 from OpenRouter.
    """
    if error.kind not in ("request", "server", "account") or not _MEDIA_REFUSED.search(error.detail[:300]):
        return error
    remedy = "Use a model that can: Transect never sends a task without its attachments."
    return CallError(CANNOT_TAKE, "fail", "the model cannot take the task's image or PDF", error.detail, remedy)


def _redirect(response: _ErrorResponse) -> CallError | None:
    if not 300 <= response.status < 400:
        return None
    summary = f"{response.spec.url} redirects, HTTP {response.status}"  # never followed, which would leak the key
    return CallError("account", "stop", summary, remedy="Give the final address.")


def _credit_in_use(response: _ErrorResponse) -> CallError | None:
    """OpenRouter answers 402 with Retry-After while running calls hold the credit."""
    if response.status != 402 or parse_retry_after(response.headers) is None:
        return None
    return _temporary(response, "rate-limit", "the credit is held by running calls", overloaded=True)


def _out_of_credit(response: _ErrorResponse) -> CallError | None:
    if response.status == 402 or (response.status < 500 and response.mentions(_CREDIT)):
        return response.error("account", "stop", "the credit or quota is used up", "Top it up, then run again.")
    if response.status == 429 and "PerDay" in str(response.body):  # Gemini names the quota in the details
        return response.error("account", "stop", "the daily quota is used up")
    return None


def _rate_limit(response: _ErrorResponse) -> CallError | None:
    if response.status != 429 or response.mentions(_OVER_TOKEN_RATE):
        return None
    return _temporary(response, "rate-limit", "rate limited", overloaded=True)


def _too_long(response: _ErrorResponse) -> CallError | None:
    if response.status != 413 and not response.mentions(_TOO_LONG):
        return None
    remedy = "Use a model with a larger context: Transect never cuts a text to fit."
    return response.error("too-long", "fail", "the request is too long for the model", remedy)


def _server_error(response: _ErrorResponse) -> CallError | None:
    if 400 <= response.status < 500 and response.status not in (408, 409, 425, 429):
        return None
    return _temporary(response, "server", "the server failed", overloaded=response.status in (503, 529))


def _content_filter(response: _ErrorResponse) -> CallError | None:
    if not response.mentions(_FILTERED):
        return None
    return response.error("refusal", "fail", "the provider's content filter blocked the call")


def _guardrail(response: _ErrorResponse) -> CallError | None:
    """At OpenRouter a bad key is 401, and 403 concerns one request."""
    if response.status != 403 or response.mentions(_BAD_KEY):
        return None
    at_openrouter = response.spec.provider == "openrouter" or "//openrouter.ai/" in response.spec.url
    if not at_openrouter and not response.mentions(_GUARDRAIL):
        return None
    return response.error("refusal", "fail", "the provider blocked this request")


def _bad_key(response: _ErrorResponse) -> CallError | None:
    if response.status not in (401, 403) and not response.mentions(_BAD_KEY):
        return None
    spec = response.spec
    remedy = f"{'Check' if spec.key else 'Set'} {spec.key_variable or 'key_variable in transect.toml'}."
    return response.error("account", "stop", "the key was refused", remedy)


def _unknown_model(response: _ErrorResponse) -> CallError | None:
    if response.status not in (404, 405) and not response.mentions(_BAD_MODEL):
        return None
    spec = response.spec
    remedy = "Check the model's name" + ("." if spec.at_vendor else " and the address, which often ends in /v1.")
    if spec.provider == "openai" and not spec.at_vendor:
        remedy += " Most compatible servers need openai-chat: in place of openai:."
    return response.error("account", "stop", f"no such model at {spec.url}", remedy)


# Tried in order. Those after `_server_error` see only the 4xx statuses that a retry cannot fix.
_RULES = (
    _redirect,
    _credit_in_use,
    _out_of_credit,
    _rate_limit,
    _too_long,
    _server_error,
    _content_filter,
    _guardrail,
    _bad_key,
    _unknown_model,
)


def _bad_request(response: _ErrorResponse) -> CallError:
    if response.mentions(_PARAMETER):
        error = response.error("request", "stop", "a parameter was rejected")
    else:
        error = response.error("request", "fail", "the request was rejected")
    error.about_schema = bool(_SCHEMA.search(str(response.body)))
    return error


def _temporary(response: _ErrorResponse, kind: str, summary: str, *, overloaded: bool) -> CallError:
    wait = parse_retry_after(response.headers)
    if wait is None and (delay := _RETRY_DELAY.search(str(response.body))):  # Gemini puts it in the body
        wait = float(delay[1])
    if wait is not None and wait > _MAX_RETRY_AFTER:
        remedy = f"The server asks for a wait of {wait:.0f} s: run again after that."
        return response.error(kind, "stop", summary, remedy)
    error = response.error(kind, "retry", summary)
    error.retry_after, error.overloaded = wait, overloaded
    return error


def _message_and_codes(body: object) -> tuple[str, str]:
    """An error's message and its codes, however deeply the server has nested them."""
    if isinstance(body, list) and body:
        return _message_and_codes(body[0])
    if not isinstance(body, dict):
        return str(body or ""), ""
    metadata = body.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # OpenRouter's own message is generic
    inner = upstream or body.get("error") or body.get("message") or body.get("detail") or body.get("msg")
    message, codes = _message_and_codes(inner)
    return message, f"{codes} {body.get('code', '')} {body.get('type', '')}"

"""What a provider's error means for the work: try again, give up on this request, or stop."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Literal

from transect.models.spec import Spec

_LONGEST_WAIT = 120.0
_SECONDS = re.compile(r"(\d+(?:\.\d+)?)s?")
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")


def _any(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.IGNORECASE)


_TOO_LONG = _any(
    "context[ _](length|size|window)", "(prompt|input) is too long", "maximum (model |prompt )?length",
    "too many tokens", "input token count.*exceeds", "reduce the length", "request too large",
    "longer than the (maximum|model)",
)  # fmt: skip
_CREDIT = _any(
    "credit[ _]balance", "insufficient[ _](quota|credit|balance|funds)", "billing_hard", "(spend|usage)_limit",
    "API usage limits",
)  # fmt: skip
_BAD_KEY = _any("api[ _]key (is )?(not valid|invalid|expired)", "(invalid|incorrect).(x-)?api.key")
_BAD_MODEL = _any(
    "not a valid model", "(invalid|unknown) model", r"model_not_found", r"model\b.{0,120}\b(not found|not exist)"
)
_SCHEMA = _any("response_?format", "json.?schema", "output_(config|format)", r"text\.format", "structured", "json mode")
_PARAMETER = _any("unsupported[ _](parameter|value)", "unrecognized request argument", "tool.call.parser")
_FILTERED = _any("content[ _](filter|policy|management)", "flagged", "invalid_prompt")


@dataclass
class Fault(Exception):
    kind: str  # as in `ServiceError`
    action: Literal["retry", "fail", "stop"]
    summary: str  # our own words, safe to show for a private request
    detail: str = ""  # the provider's words, which may quote the request
    remedy: str = ""
    wait: float | None = None  # seconds, as named by the server
    crowded: bool = False  # fewer calls at once would help
    unreachable: bool = False
    about_schema: bool = False

    def describe(self, spec: Spec, *, private: bool) -> str:
        detail = "" if private else " ".join(spec.scrub(self.detail).split())[:400].rstrip(".")
        return f"{spec.name}: {self.summary}{f' ({detail})' if detail else ''}. {self.remedy}".strip()


def from_exception(error: BaseException, spec: Spec) -> Fault:
    """An attempt that got no HTTP error: it got no answer, or one that is not a reply."""
    import httpx2

    cause: BaseException | None = error
    while cause is not None:  # each library wraps the error of the one below
        if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            remedy = "Check the address, and that the server is running."
            return Fault("network", "retry", f"cannot connect to {spec.url}", str(cause), remedy, unreachable=True)
        if isinstance(cause, TimeoutError | httpx2.TimeoutException):
            return Fault("timeout", "retry", "no reply came in time", remedy="A slow model may need --call-timeout.")
        if isinstance(cause, httpx2.TransportError):
            return Fault("network", "retry", "the connection broke", str(cause))
        cause = cause.__cause__
    remedy = "" if spec.at_vendor else f"Check that {spec.url} speaks this provider's API."
    return Fault("server", "retry", "the server's answer is not a model's reply", str(error), remedy)


def from_status(status: int, body: object, headers: Mapping[str, str], spec: Spec) -> Fault:
    """An HTTP error. The status alone does not tell: spent credit is 400 at one provider, and 429 at another."""
    said, codes = _read(body)
    # Only the start counts: some servers go on to quote the request, and a report may well speak of credit.
    gist = f"{codes} {said[:300]}"
    http = f", HTTP {status}"
    rejected = 400 <= status < 500 and status not in (408, 409, 425, 429)

    if 300 <= status < 400:  # never followed, since the key would go along
        return Fault("account", "stop", f"{spec.url} redirects{http}", remedy="Give the final address.")
    if status == 402 or (status < 500 and _CREDIT.search(gist)):
        return Fault("account", "stop", f"the credit or quota is used up{http}", said, "Top it up, then run again.")
    if status == 429 and "PerDay" in str(body):  # Gemini names the quota in the details
        return Fault("account", "stop", f"the daily quota is used up{http}", said)
    if status == 429 and "request too large" not in gist.lower():  # that one exceeds the limit for a whole minute
        return _transient("rate-limit", f"rate limited{http}", said, _named_wait(headers, body), crowded=True)
    if status == 413 or _TOO_LONG.search(gist):
        remedy = "Use a model with a larger context: Transect never cuts a text to fit."
        return Fault("too-long", "fail", f"the request is too long for the model{http}", said, remedy)
    if not rejected:
        wait = _named_wait(headers, body)
        return _transient("server", f"the server failed{http}", said, wait, crowded=status in (503, 529))
    if _FILTERED.search(gist):
        return Fault("refusal", "fail", f"the provider's content filter blocked the call{http}", said)
    if status in (401, 403) or _BAD_KEY.search(gist):
        remedy = f"{'Check' if spec.key else 'Set'} {spec.key_variable or 'key_variable in transect.toml'}."
        return Fault("account", "stop", f"the key was refused{http}", said, remedy)
    if status in (404, 405) or _BAD_MODEL.search(gist):
        remedy = "Check the model's name" + ("." if spec.at_vendor else " and the address, which often ends in /v1.")
        if spec.provider == "openai" and not spec.at_vendor:
            remedy += " Most compatible servers need openai-chat: in place of openai:."
        return Fault("account", "stop", f"no such model at {spec.url}{http}", said, remedy)
    about_schema = bool(_SCHEMA.search(str(body)))
    if _PARAMETER.search(gist):
        return Fault("request", "stop", f"a parameter was rejected{http}", said, about_schema=about_schema)
    return Fault("request", "fail", f"the request was rejected{http}", said, about_schema=about_schema)


def _transient(kind: str, summary: str, said: str, wait: float | None, *, crowded: bool) -> Fault:
    if wait is not None and wait > _LONGEST_WAIT:
        return Fault(kind, "stop", summary, said, f"The server asks for a wait of {wait:.0f} s: run again after that.")
    return Fault(kind, "retry", summary, said, wait=wait, crowded=crowded)


def _named_wait(headers: Mapping[str, str], body: object) -> float | None:
    if exact := _SECONDS.fullmatch(headers.get("retry-after-ms", "")):
        return float(exact[1]) / 1000
    header = headers.get("retry-after", "")
    if seconds := _SECONDS.fullmatch(header) or _RETRY_DELAY.search(str(body)):
        return float(seconds[1])
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0) if date else None


def _read(body: object) -> tuple[str, str]:
    """An error's message and its codes, however deep the server has put them."""
    if isinstance(body, list) and body:
        return _read(body[0])
    if not isinstance(body, dict):
        return str(body or ""), ""
    metadata = body.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # OpenRouter's own message says nothing
    said, codes = _read(upstream or body.get("error") or body.get("message") or body.get("detail") or body.get("msg"))
    return said, f"{codes} {body.get('code', '')} {body.get('type', '')}"

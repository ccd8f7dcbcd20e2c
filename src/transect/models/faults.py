"""What a provider's error means for the work: try again, give up on this request, or stop."""

import re
from dataclasses import dataclass
from typing import Literal

from pydantic_ai import exceptions as errors

from transect.models.spec import Spec

_LONGEST_WAIT = 120.0
_RETRY_DELAY = re.compile(r"retryDelay\W+(\d+(?:\.\d+)?)s")
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|(prompt|input) is too long|maximum (model |prompt )?length|too many tokens"
    r"|input token count.*exceeds|reduce the length|request too large|longer than the (maximum|model)",
    re.IGNORECASE,
)
_CREDIT = re.compile(r"credit balance|insufficient[ _](quota|credit|balance|funds)|billing_hard", re.IGNORECASE)
_BAD_KEY = re.compile(r"api[ _]key (is )?(not valid|invalid|expired)|(invalid|incorrect) (x-)?api.key", re.IGNORECASE)
_BAD_MODEL = re.compile(
    r"not a valid model|invalid model|unknown model|model\b.{0,120}\b(not found|does not exist)", re.I
)
_SCHEMA = re.compile(r"response_?format|json.?schema|output_(config|format)|text\.format|structured|json mode", re.I)
_PARAMETER = re.compile(r"unsupported (parameter|value)|unrecognized request argument|tool.call.parser", re.IGNORECASE)
_FILTERED = re.compile(r"content[ _](filter|policy|management)|flagged|invalid_prompt", re.IGNORECASE)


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


def diagnose(error: Exception, spec: Spec) -> Fault:
    if isinstance(error, (TimeoutError, errors.ModelTimeoutError)) and getattr(error, "phase", "") != "connect":
        return Fault("timeout", "retry", "no reply came in time", remedy="A slow model may need --call-timeout.")
    if isinstance(error, errors.ModelConnectionError):
        cause: BaseException = error
        while (deeper := cause.__cause__ or cause.__context__) and str(deeper):
            cause = deeper
        if error.phase == "connect":
            remedy = "Check the address, and that the server is running."
            return Fault("network", "retry", f"cannot connect to {spec.url}", str(cause), remedy, unreachable=True)
        return Fault("network", "retry", "the connection broke", str(cause))
    if isinstance(error, errors.ContentFilterError):
        return Fault("refusal", "fail", "the provider's content filter blocked the call", str(error))
    if isinstance(error, errors.UserError):
        about_schema = "structured output" in str(error).lower()
        return Fault("request", "fail", "the model cannot take this request", str(error), about_schema=about_schema)
    if isinstance(error, errors.ModelAPIError) and not isinstance(error, errors.UnexpectedModelBehavior):
        return _from_provider(error, spec)
    remedy = "" if spec.at_vendor else f"Check that {spec.url} speaks this provider's API."
    return Fault("server", "retry", "the server's answer is not a model's reply", str(error), remedy)


def _from_provider(error: errors.ModelAPIError, spec: Spec) -> Fault:
    status: int = getattr(error, "status_code", 0) or getattr(error.__cause__, "status_code", 0)
    said = _message(error.body) or error.message
    # Only the start is read: some servers go on to quote the request, and a report may well speak of credit.
    gist = f"{error.provider_error_code} {error.provider_error_type} {said[:300]}"
    http = f", HTTP {status}" if status else ""
    rejected = isinstance(error, errors.ModelRequestRejectedError) or 400 <= status < 500

    if 300 <= status < 400:  # never followed, since the key would go along
        return Fault("account", "stop", f"{spec.url} redirects{http}", remedy="Give the final address.")
    if isinstance(error, errors.ModelQuotaExceededError) or status == 402 or (rejected and _CREDIT.search(gist)):
        return Fault("account", "stop", f"the credit or quota is used up{http}", said, "Top it up, then run again.")
    if status == 429 and "PerDay" in str(error.body):  # Gemini names the quota in the details
        return Fault("account", "stop", f"the daily quota is used up{http}", said)
    if status == 429 and "request too large" not in said.lower():  # that one exceeds the limit for a whole minute
        return _transient("rate-limit", f"rate limited{http}", said, error)
    if isinstance(error, errors.ModelContextWindowExceededError) or status == 413 or _TOO_LONG.search(gist):
        remedy = "Use a model with a larger context: Transect never cuts a text to fit."
        return Fault("too-long", "fail", f"the request is too long for the model{http}", said, remedy)
    if status in (400, 403) and _FILTERED.search(gist):
        return Fault("refusal", "fail", f"the provider's content filter blocked the call{http}", said)
    if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403) or _BAD_KEY.search(gist):
        remedy = f"{'Check' if spec.key else 'Set'} {spec.key_variable or 'key_variable in transect.toml'}."
        return Fault("account", "stop", f"the key was refused{http}", said, remedy)
    if rejected and _SCHEMA.search(str(error.body)):
        return Fault("request", "fail", f"the request was rejected{http}", said, about_schema=True)
    if isinstance(error, errors.ModelNotFoundError) or status in (404, 405) or (rejected and _BAD_MODEL.search(gist)):
        remedy = "Check the model's name" + ("." if spec.at_vendor else " and the address, which often ends in /v1.")
        if spec.provider == "openai" and not spec.at_vendor:
            remedy += " Most compatible servers need openai-chat: in place of openai:."
        return Fault("account", "stop", f"no such model at {spec.url}{http}", said, remedy)
    if rejected and _PARAMETER.search(gist):
        return Fault("request", "stop", f"a parameter was rejected{http}", said)
    if rejected and status not in (408, 409, 425):
        return Fault("request", "fail", f"the request was rejected{http}", said)
    if isinstance(error, errors.ModelRateLimitError):
        return _transient("rate-limit", "rate limited", said, error)
    return _transient("server", f"the server failed{http}", said, error)


def _transient(kind: str, summary: str, said: str, error: errors.ModelAPIError) -> Fault:
    wait = error.retry_after
    if wait is None:  # a fraction of a second, which HTTP does not allow, or Gemini's wait, which is in the body
        header = (getattr(error, "headers", None) or {}).get("retry-after", "")
        named = re.fullmatch(r"(\d+\.\d+)s?", header) or _RETRY_DELAY.search(str(error.body))
        wait = float(named[1]) if named else None
    if wait is not None and wait > _LONGEST_WAIT:
        return Fault(kind, "stop", summary, said, f"The server asks for a wait of {wait:.0f} s: run again after that.")
    crowded = kind == "rate-limit" or isinstance(error, errors.ModelUnavailableError)
    return Fault(kind, "retry", summary, said, wait=wait, crowded=crowded)


def _message(body: object) -> str:
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    return str(body or "")

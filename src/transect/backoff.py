"""How long to wait before a failed request is sent again. Model calls and web requests share this policy."""

import random
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from tenacity import RetryCallState, wait_exponential

FIRST_WAIT = 0.5  # seconds
_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]+)?")


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response's `Retry-After` or `Retry-After-Ms` header asks for; None if it has neither."""
    values = {name.lower(): value.strip() for name, value in headers.items()}
    if _NUMBER.fullmatch(milliseconds := values.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    value = values.get("retry-after", "")
    if _NUMBER.fullmatch(value):
        return float(value)
    try:
        date = parsedate_tz(value)
        return max(mktime_tz(date) - time.time(), 0.0) if date else None
    except (ValueError, OverflowError):  # a year that no calendar has
        return None


def retry_wait(state: RetryCallState) -> float:
    """The `wait` argument for tenacity: exponential backoff with jitter, and never less than the server asked for.

    The server's request is the `retry_after` attribute, in seconds, of whatever the attempt raised or returned.
    The backoff doubles three times and then stays, so that five waits come to about ten seconds.
    """
    backoff = wait_exponential(FIRST_WAIT, max=8 * FIRST_WAIT)(state) * random.uniform(0.7, 1)
    outcome = state.outcome and (state.outcome.exception() or state.outcome.result())
    requested: float | None = getattr(outcome, "retry_after", None)
    if requested == 0:  # "at once": a short wait still keeps concurrent requests apart
        return backoff / 4
    return max(backoff, requested or 0)

"""Which system a run tests, and under what limits. It imports nothing heavy, since `--help` loads it."""

import math
from dataclasses import dataclass, field
from typing import Literal

from transect.errors import InputError
from transect.web.settings import WebSettings

ITERATIONS = 30
TIMEOUT = 3600.0
PAGE_SIZE = 12_000


@dataclass(frozen=True)
class AgentSettings:
    """The limits of a built-in agent. Builds store a hash of its `repr`, so its name and fields must stay."""

    iterations: int = ITERATIONS  # turns that may call tools; one more is left for the answer
    actions: Literal["native", "json"] = "native"
    page_size: int = PAGE_SIZE  # characters in one part of a page
    seconds: float | None = None  # of model time, not counting queues, retries or the web
    search_price: float = 0.0
    scope: str = ""  # part of the cache key: separates two agents with the same prompt
    strict_quotes: bool = field(default=False, repr=False)  # `ledger` leaves a value out if it fails its check

    def __post_init__(self) -> None:
        if self.iterations < 1 or self.page_size < 500:
            raise InputError("an agent needs at least 1 iteration, and a page size of at least 500")
        if self.actions not in ("native", "json"):
            raise InputError(f"actions are native or json, not {self.actions!r}")


@dataclass(frozen=True)
class SystemSettings:
    """The system to run."""

    spec: str  # as given to --system
    model: str = ""  # for react, ledger and closed-book
    web: WebSettings = field(default_factory=WebSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    timeout: float = TIMEOUT  # seconds for one task
    version: str = ""  # stated by the user, for changes that cannot be seen
    cache_scope: str = ""  # separates a fresh run's model calls from those in the call cache

    def __post_init__(self) -> None:
        if not (math.isfinite(self.timeout) and self.timeout > 0):
            raise InputError("the timeout must be a number of seconds above zero")

"""The user's settings for model calls. It imports nothing heavy, since `--help` loads it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from transect.errors import InputError

CONCURRENCY = 16
TIMEOUT = 600.0


@dataclass(frozen=True)
class Price:
    """US dollars for a million tokens. `cached` is for input read from the provider's prefix cache."""

    input: float
    output: float
    cached: float | None = None

    def __post_init__(self) -> None:
        for rate in (self.input, self.output, self.cached or 0):
            if not (math.isfinite(rate) and rate >= 0):
                raise InputError(f"a price must be zero or more, and {rate} is not")


@dataclass(frozen=True)
class ModelSettings:
    """The settings of one command. A value of None comes from transect.toml, or else has Transect's default."""

    concurrency: int | None = None
    budget: float | None = None  # US dollars
    timeout: float | None = None  # seconds for one call
    prices: Mapping[str, Price] = field(default_factory=dict)  # by MODEL; "" is for every model that has no other
    parameters: Mapping[str, Any] = field(default_factory=dict)  # sent to every model
    cache: bool = True
    dry_run: bool = False
    batch_out: Path | None = None
    batch_in: tuple[Path, ...] = ()

    def __post_init__(self) -> None:
        if self.concurrency is not None and self.concurrency < 1:
            raise InputError("the concurrency must be 1 or more")
        if self.budget is not None and not (math.isfinite(self.budget) and self.budget >= 0):
            raise InputError("the budget must be a number of US dollars, zero or more")
        if self.timeout is not None and not (math.isfinite(self.timeout) and self.timeout > 0):
            raise InputError("the timeout of a call must be a number of seconds above zero")
        if self.dry_run and (self.batch_out or self.batch_in):
            raise InputError("--dry-run does not go with batch files", remedy="--batch-out alone sends nothing either.")

    @property
    def offline(self) -> bool:
        """No call is sent, and no key is needed."""
        return self.dry_run or self.batch_out is not None or bool(self.batch_in)


def parse_price(text: str) -> tuple[str, Price]:
    """Read `[MODEL=]INPUT,OUTPUT[,CACHED]`."""
    model, _, rates = text.rpartition("=")
    try:
        numbers = [float(rate.strip().removeprefix("$")) for rate in rates.replace("/", ",").split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (2, 3):
        raise InputError(
            "--price takes [MODEL=]INPUT,OUTPUT[,CACHED], in US dollars for a million tokens",
            remedy="Write --price 2.5,10, or --price 0,0 for a server of your own.",
        )
    return model, Price(*numbers)

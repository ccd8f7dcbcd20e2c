"""What every judge shares: its prompts, asking for one verdict or several, and a log of the calls."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from transect.errors import ServiceError, StopError
from transect.judges.parse import ParsedVerdict, parse_verdict, parse_verdicts
from transect.models.prompts import read_prompt
from transect.models.protocol import Model, Reply, ReplyError, Request
from transect.models.structured import ask_parsed
from transect.records import Usage

prompt = partial(read_prompt, "transect.judges")


async def ask_one(model: Model, request: Request) -> tuple[ParsedVerdict, Reply]:
    """Ask for one verdict."""
    return await ask_parsed(model, request, parse_verdict)


async def ask_many(model: Model, request: Request, count: int) -> tuple[list[ParsedVerdict], Reply]:
    """Ask for verdicts on items 1 to `count`. A reply that skips one is unreadable, since it may have lost count."""

    def parse(text: str) -> list[ParsedVerdict] | None:
        verdicts = parse_verdicts(text, count)
        return [verdicts[number] for number in range(1, count + 1)] if len(verdicts) == count else None

    return await ask_parsed(model, request, parse)


@dataclass
class CallLog:
    """The usage and the errors of the calls for one piece of judging."""

    usage: Usage = field(default_factory=Usage)
    errors: list[ServiceError] = field(default_factory=list)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Log a `ServiceError` from this block and do not raise it, so that the other calls go on."""
        try:
            yield
        except ServiceError as error:
            self.errors.append(error.with_traceback(None))
            if isinstance(error, ReplyError):
                self.usage += error.reply.usage

    @property
    def error(self) -> ServiceError | None:
        """The most important error: one that stops the command comes first, and a pending call last."""
        return min(
            self.errors, key=lambda error: (not isinstance(error, StopError), error.kind == "pending"), default=None
        )

"""The running account of one piece of judging."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from transect.errors import ServiceError, StopError
from transect.models.protocol import ReplyError
from transect.records import Usage


@dataclass
class Account:
    """What the calls took, and which of them failed."""

    usage: Usage = field(default_factory=Usage)
    errors: list[ServiceError] = field(default_factory=list)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A call that fails in this block is noted, and the other calls go on."""
        try:
            yield
        except ServiceError as error:
            self.errors.append(error.with_traceback(None))
            if isinstance(error, ReplyError):
                self.usage += error.reply.usage

    @property
    def error(self) -> ServiceError | None:
        """The failure that the user most needs to hear of."""
        return min(
            self.errors, key=lambda error: (not isinstance(error, StopError), error.kind == "pending"), default=None
        )

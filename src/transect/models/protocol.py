"""The `Model` interface, with its requests and replies. Importing this loads no provider's library."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from transect.errors import ServiceError
from transect.records import Attachment, Usage

SAMPLING = ("temperature", "top_p", "seed")  # the parameters that are left out for a model that would reject them


@dataclass(frozen=True)
class Tool:
    """A function that the model may call."""

    name: str
    description: str
    parameters: Mapping[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    """The model's request to call a tool."""

    id: str
    name: str
    arguments: Mapping[str, Any] | None  # None when the model's JSON could not be read


@dataclass(frozen=True)
class Message:
    """One message of a conversation."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()  # an assistant's
    answers: ToolCall | None = None  # the call that a tool message answers
    ends_prefix: bool = False  # the prompt up to here should go in the provider's prefix cache
    native: str = field(default="", repr=False)  # the provider's own form of a reply, with its reasoning items
    attachments: tuple[Attachment, ...] = ()  # a user's; they are sent before `text`


@dataclass(frozen=True)
class Request:
    """Everything that is asked of a model in one call."""

    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    schema: Mapping[str, Any] | None = None  # constrains the reply to this JSON schema
    temperature: float | None = None  # only when the user or a published protocol asks for one
    scope: str = ""  # the pass, repeat or build stage: part of the cache key, so that repeats stay independent
    private: bool = False  # the request's text must reach no error message, and its reply no cache
    must_answer: bool = False  # the tools stay declared, as their history requires, but none may be called
    expected_output: int = 300  # tokens, for estimates only: it is not sent, and is no part of the cache key


@dataclass(frozen=True)
class Reply:
    """A model's reply, with what it cost."""

    message: Message  # append it to the conversation as it is
    model: str  # the one that really answered
    usage: Usage  # what was billed this time; `seconds` leaves out queues and failed attempts
    original: Usage | None = None  # for a reply from the cache: what it cost when it was first made

    @property
    def text(self) -> str:
        return self.message.text

    @property
    def worth(self) -> Usage:
        """The reply's usage as if it were not cached: a system's cost must not depend on the cache."""
        return self.original or self.usage


class ReplyError(ServiceError):
    """A reply came and was billed, but is `cut-off`, a `refusal`, or `unreadable` (empty or not accepted)."""

    def __init__(self, message: str, kind: str, reply: Reply) -> None:
        super().__init__(message, kind)
        self.reply = reply

    def __reduce__(self) -> tuple[Any, ...]:
        return ReplyError, (str(self), self.kind, self.reply)


class Model(Protocol):
    """A language model. Get one from `Models.get`."""

    @property
    def name(self) -> str:
        """`provider:name`, without a key or an address."""

    @property
    def endpoint(self) -> str:
        """Its base URL without credentials, or "" at the vendor's own address."""

    @property
    def parameters(self) -> Mapping[str, Any]:
        """The parameters that the user set, such as `temperature`."""

    def parameters_sent(self, temperature: float | None = None) -> Mapping[str, Any]:
        """The parameters that a request with this temperature really carries: for a signature. It makes no call."""

    @property
    def context(self) -> int | None:
        """The size of its context in tokens, if the user gave one."""

    def cached(self, request: Request) -> Reply | None:
        """The reply in the call cache, if any. It makes no call and leaves the bill as it is."""

    def keep(self, replies: Sequence[tuple[Request, Reply]]) -> None:
        """Cache these replies, all or none, as if each request had been asked: for the parts of a combined call."""

    async def ask(self, request: Request, *, accept: Callable[[Reply], bool] | None = None) -> Reply:
        """Get one whole reply, from the cache if it is there.

        A reply that is cut off, refused or not accepted is never cached, and raises `ServiceError`. So does a
        call that still fails after its retries. `StopError` means that no later call can succeed either.
        """

"""A system's answers, with their traces and usage."""

from typing import NamedTuple, Protocol

from pydantic import JsonValue

from transect.records.base import Record, digest
from transect.records.messages import ChatMessage, Clarification


class _AboutAnswer(Protocol):
    @property
    def task_id(self) -> str: ...
    @property
    def repeat(self) -> int: ...


class AnswerId(NamedTuple):
    """Which of a turn's answers this is. Use it as the key wherever answers, grades or failures are looked up."""

    task_id: str
    repeat: int

    @classmethod
    def of(cls, record: _AboutAnswer) -> "AnswerId":
        """The id of an answer, or of the answer that a grade, verdict, failure or label is about."""
        return cls(record.task_id, record.repeat)


class Usage(Record):
    """What some work took. `cost` is in US dollars, and None when any price is unknown."""

    calls: int = 0  # model calls that were sent
    cached_calls: int = 0  # model calls that the call cache answered
    tool_calls: int = 0
    input_tokens: int = 0  # cached ones included
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        totals = {}
        for name in Usage.model_fields:
            ours, theirs = getattr(self, name), getattr(other, name)
            totals[name] = None if ours is None or theirs is None else ours + theirs
        return Usage.model_validate(totals)


class Step(Record):
    """One event of a trace: a model's turn (`tool` is "model") or a tool call, with the text that was shown."""

    turn: int
    tool: str
    arguments: dict[str, JsonValue] = {}
    output: str = ""
    urls: tuple[str, ...] = ()  # the pages that `output` shows text from
    error: str = ""
    usage: Usage | None = None
    name: str = ""  # in an imported trace, what the agent called the tool


class Answer(Record):
    """A system's whole reply to one task. Its own crash or timeout is an answer too, and scores 0.

    Attributes:
        task_id: The task that it answers.
        response: The reply's text.
        repeat: Which of the system's answers to this task it is, from 0.
        turn: From 1. An answer with a later turn revises the one before it in the same repeat.
        feedback: What the user said to the answer before it.
        confidence: From 0 to 1, if the system gave it in a field of its own, beside the reply.
        stop: Why it ended: "answered", "iterations", "timeout", "crash", ...
        error: The message of a crash or a timeout.
        model: The model that answered, as its provider names it.
        usage: The calls, tokens, cost and time that it took, if known.
        trace: The agent's model turns and tool calls.
        flags: Things that were noticed about it, such as "leak:canary".
        clarification: For a task with a hidden context, the `condition` of the run and the number of `questions`.
        clarifying_messages: The questions that the system asked first, and the simulated user's replies.
    """

    task_id: str
    response: str
    repeat: int = 0
    turn: int = 1
    feedback: str = ""
    confidence: float | None = None
    stop: str = ""
    error: str = ""
    model: str = ""
    usage: Usage | None = None
    trace: tuple[Step, ...] = ()
    flags: tuple[str, ...] = ()
    clarification: Clarification | None = None
    clarifying_messages: tuple[ChatMessage, ...] = ()

    @property
    def content_hash(self) -> str:
        return digest(self.response)

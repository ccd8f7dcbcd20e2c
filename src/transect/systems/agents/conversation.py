"""An agent's message history, and the two ways in which a model may act: native tool calls, or JSON in its text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from pydantic_core import from_json

from transect.models.protocol import Message, Request, Tool, ToolCall
from transect.models.structured import json_reply
from transect.reasoning import strip_reasoning
from transect.records import Attachment, ChatMessage, object_schema
from transect.systems.agents.instructions import prompt
from transect.systems.agents.toolbox import Toolbox, tool_error
from transect.web.tools import ToolResult
from transect.web.urls import url_key

_WITHHELD = tool_error("this result does not fit in your context. Make fewer calls at once, or use find")
_OUT_OF_VIEW = ToolResult("This result is no longer shown.")


class Action(NamedTuple):
    """What a reply asks for: tool calls, or else to answer with this text."""

    text: str
    calls: tuple[ToolCall, ...] = ()  # one that was cut off has no arguments


class CompletedCall(NamedTuple):
    """A tool call with its result."""

    call: ToolCall
    result: ToolResult
    seconds: float


@dataclass
class Turn:
    """One reply of the model, and what it got back."""

    number: int
    reply: Message | None  # None when it is empty, or cut off before any call was finished, and so is not sent back
    results: list[CompletedCall] = field(default_factory=list)
    feedback: str = ""  # the loop's own message to the model
    age: int = 0  # later turns that were not cut off


class Conversation:
    """Builds the request for each turn, and reads its reply."""

    def __init__(
        self,
        instructions: str,
        task: str,
        toolbox: Toolbox,
        *,
        as_json: bool,
        scope: str,
        history: Sequence[ChatMessage] = (),
        attachments: tuple[Attachment, ...] = (),
    ) -> None:
        self.turns: list[Turn] = []
        self._history = [Message(message.role, message.content) for message in history]
        self._attachments = attachments
        self._toolbox, self._task, self._scope = toolbox, task, scope
        self._as_json = as_json and bool(toolbox.tools)
        self._instructions = instructions
        if self._as_json:
            tools = (f"- {tool.name}: {tool.description} {json.dumps(tool.parameters)}" for tool in toolbox.tools)
            self._instructions += "\n\n" + prompt("actions").format(tools="\n".join(tools))

    def add(self, turn: Turn, *, cut_off: bool) -> None:
        """Append a turn, and drop what is beyond the toolbox's `memory`.

        A reply that was cut off drops nothing, since the model has not finished with what it read.
        """
        if (memory := self._toolbox.memory) and not cut_off:
            keep = self._toolbox.pages_to_keep()
            for old in self.turns:
                old.age += 1
                for at, done in enumerate(old.results):
                    if (page := _page(done)) and not keep.get(page, old.age < memory):
                        old.results[at] = done._replace(result=_OUT_OF_VIEW)
            self.turns = [old for old in self.turns if old.age < memory or any(map(_page, old.results))]
        self.turns.append(turn)

    def shrink(self) -> bool:
        """Make room after an overflow: drop the older half of the turns, or else the longer half of the new results."""
        if len(self.turns) > 1:
            del self.turns[: len(self.turns) // 2]
            return True
        results = self.turns[0].results if self.turns else []
        large = [at for at, done in enumerate(results) if len(done.result.text) > len(_WITHHELD.text)]
        for at in sorted(large, key=lambda at: len(results[at].result.text))[len(large) // 2 :]:
            results[at] = results[at]._replace(result=_WITHHELD)
        return bool(large)

    def request(self, *, last: bool) -> Request:
        """The next request. The `last` one asks for the final answer."""
        toolbox = self._toolbox
        messages = [
            Message("system", self._instructions),
            *self._history,
            Message("user", self._task, ends_prefix=True, attachments=self._attachments),
        ]
        for turn in self.turns:
            # Once old turns are dropped, the history is no longer a prefix of the next request.
            messages += self._messages(turn, ends_prefix=turn is self.turns[-1] and not toolbox.memory)
        closing = (toolbox.status() if self.turns else "", toolbox.last_turn if last and toolbox.tools else "")
        messages += [Message("user", text) for text in closing if text]
        allowed = toolbox.closing_tools if last else toolbox.tools
        if self._as_json:
            return Request(tuple(messages), schema=_schema(allowed), scope=self._scope)
        must_answer = bool(toolbox.tools) and not allowed
        return Request(tuple(messages), tools=toolbox.tools, must_answer=must_answer, scope=self._scope)

    def read(self, message: Message, *, cut_off: bool) -> Action:
        """What the model's message asks for."""
        if not self._as_json:
            last_is_cut = cut_off and not all(call.arguments for call in message.tool_calls[-1:])
            return Action(message.text, _cut_last(message.tool_calls) if last_is_cut else message.tool_calls)
        text = strip_reasoning(message.text).strip()
        fields = _partial_json(text) if cut_off else json_reply(text)
        if isinstance(fields, dict) and "tool" in fields:
            fields = {"calls": [fields]}
        if not isinstance(fields, dict) or not fields.keys() & {"calls", "answer"}:
            return Action("" if text.startswith("{") else text)  # a server may ignore the schema
        calls, answer = fields.get("calls"), fields.get("answer")
        listed = [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []
        made = tuple(map(_call, listed))
        last_is_cut = cut_off and list(fields)[-1] == "calls"
        return Action(answer if isinstance(answer, str) else "", _cut_last(made) if last_is_cut else made)

    def _messages(self, turn: Turn, *, ends_prefix: bool) -> list[Message]:
        messages = [turn.reply] if turn.reply else []
        for number, (call, result, _) in enumerate(turn.results, 1):
            ends = ends_prefix and number == len(turn.results)
            if self._as_json:
                messages.append(Message("user", f"Result {number} ({call.name}):\n{result.text}", ends_prefix=ends))
            else:
                messages.append(Message("tool", result.text, answers=call, ends_prefix=ends))
        return [*messages, Message("user", turn.feedback)] if turn.feedback else messages


def _page(done: CompletedCall) -> str:
    """The page that an `open` or a `find` shows, or ""."""
    return url_key(done.result.passages[0][0]) if done.result.passages and done.call.name != "search" else ""


def _cut_last(calls: tuple[ToolCall, ...]) -> tuple[ToolCall, ...]:
    """Without the last call's arguments, whose last value may be half a word or number."""
    return (*calls[:-1], *(replace(call, arguments=None) for call in calls[-1:]))


def _schema(tools: Sequence[Tool]) -> dict[str, Any]:
    if not tools:
        return object_schema(answer={"type": "string"})
    calls = [
        object_schema(tool={"type": "string", "enum": [tool.name]}, arguments=dict(tool.parameters)) for tool in tools
    ]
    return object_schema(calls={"type": "array", "items": {"anyOf": calls}}, answer={"type": "string"})


def _call(fields: dict[str, Any]) -> ToolCall:
    arguments = fields.get("arguments")
    return ToolCall("", str(fields.get("tool")), arguments if isinstance(arguments, dict) else None)


def _partial_json(text: str) -> object:
    try:
        return from_json(text, allow_partial="trailing-strings")
    except (ValueError, TypeError):
        return None

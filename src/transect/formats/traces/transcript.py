"""Chat messages as OpenAI's Chat and Responses, Anthropic, Inspect and OpenTelemetry write them."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from transect.files.values import to_text
from transect.formats.traces.hosted import (
    HOSTED_ITEMS,
    Json,
    citation_steps,
    link_sources,
    response_steps,
    with_links,
)
from transect.formats.traces.tool_calls import UNKNOWN_ARGUMENTS, ToolCall, call_steps, is_redacted, parsed
from transect.records import Answer, Step, Usage

REPLY_NOT_LAST = "reply-not-last"  # an answer's flag: the user wrote again after the text that is its reply
_ASSISTANT_ROLES = ("assistant", "model")
_TEXT_PARTS = ("text", "output_text", "input_text", "refusal")
_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "server_tool_call")
_RESULT_ENDINGS = ("tool_result", "tool_call_response", "_call_output")
_LENGTH_LIMITS = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded", "cut-off")


def is_transcript(value: object) -> bool:
    """Whether a value is an API's reply, an assistant's message, or a list that holds one of those."""
    items: list[Any] = value if isinstance(value, list) else [value]
    return all(isinstance(item, Mapping) for item in items) and any(_is_models(item) for item in items)


def _is_models(item: Json) -> bool:
    if item.get("role") in _ASSISTANT_ROLES:
        return any(name in item for name in ("content", "parts", "tool_calls"))
    if isinstance(choices := item.get("choices"), list):
        return bool(choices) and isinstance(choices[0], Mapping) and "message" in choices[0]
    if isinstance(output := item.get("output"), list):
        return item.get("object") == "response" or is_transcript(output)
    return item.get("type") in ("function_call", "web_search_call")


def is_cut_off(fields: Mapping[str, Any]) -> bool:
    """Whether a line or a provider's reply says, in any provider's words, that it ended at a length limit."""
    reasons = (fields.get(name) for name in ("finish_reason", "finishReason", "stop_reason", "done_reason", "stop"))
    return any(str(reason).lower() in _LENGTH_LIMITS for reason in reasons)


def first_of(fields: Json, *names: str) -> Any:
    """The value of the first of these fields that has one."""
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def read_number(fields: object, *names: str) -> float | None:
    """The first of these fields, if it holds a count or a price."""
    value = first_of(fields, *names) if isinstance(fields, Mapping) else None
    return value if type(value) in (int, float) and value is not None and 0 <= value < math.inf else None


def read_usage(counts: object) -> Usage | None:
    """Any vendor's `usage`. Anthropic alone counts cached tokens apart from the input."""
    if not isinstance(counts, Mapping):
        return None

    def count(fields: object, *names: str) -> int:
        return int(read_number(fields, *names) or 0)

    cost = counts.get("cost")
    details = first_of(counts, "input_tokens_details", "prompt_tokens_details") or counts
    usage = Usage(
        input_tokens=count(counts, "prompt_tokens")
        or sum(count(counts, f"{kind}input_tokens") for kind in ("", "cache_read_", "cache_creation_")),
        cached_tokens=count(details, "cached_tokens") or count(details, "cache_read_input_tokens"),
        output_tokens=count(counts, "output_tokens", "completion_tokens"),
        cost=read_number(cost, "total_cost") if isinstance(cost, Mapping) else read_number(counts, "cost"),
    )
    return None if usage == Usage(cost=None) else usage


class Transcript:
    """Collects one run's messages. Each call of `add` may repeat the history: a tool call still counts once."""

    def __init__(self) -> None:
        self.reply: str | None = None  # the last text of an assistant; None if there is none
        self.is_reply_last = True  # no text of the user's follows it
        self.questions: dict[str, None] = {}  # the texts of the user's messages
        self.model = ""
        self.usage: Usage | None = None
        self.turns = 0
        self.cut_off = False
        self.pending: list[ToolCall] = []  # calls of the last turn: the model has read no result of theirs
        self._calls: dict[object, ToolCall | Step] = {}
        self._executed: set[ToolCall] = set()
        self._waiting: list[ToolCall] = []
        self._seen: Counter[object] = Counter()
        self._reply_parts: list[Json] = []
        self._sources: list[Json] = []
        self._in_turn = False

    def add(self, messages: Any) -> None:
        """Read a conversation from its start: a list of messages, items and API replies, or one of them."""
        self._seen.clear()
        self._waiting.clear()
        self.turns, self._in_turn = 0, False
        for item in messages if isinstance(messages, list) else [messages]:
            self._add_item(item)

    def add_execution(self, run: ToolCall, *, keep: bool = True) -> None:
        """Add what a tool's own span or event says, after all messages. Without `keep`, its call is removed."""
        calls = [call for call in self._calls.values() if isinstance(call, ToolCall) and call not in self._executed]
        calls = [call for call in calls if call.name in (run.name, "")]
        same_id = [call for call in calls if run.id and call.id == run.id]
        arguments = parsed(run.arguments)
        same_arguments = [call for call in same_id or calls if parsed(call.arguments) == arguments]
        call = next(iter(same_arguments or same_id or (() if run.id else calls)), run)
        self._executed.add(call)
        if call is run:
            self._calls[run] = run
        call.name, call.error = run.name, call.error or run.error
        call.arguments = run.arguments if parsed(call.arguments) is None else call.arguments
        call.result = run.result if parsed(call.result) is None else call.result
        if not keep:
            self._calls = {key: other for key, other in self._calls.items() if other is not call}

    def add_gap(self) -> None:
        """Record that the model did or read something that was not captured."""
        self._calls["gap"] = Step(turn=0, tool="other", name="unknown", arguments=UNKNOWN_ARGUMENTS)

    def steps(self) -> tuple[Step, ...]:
        """The tool calls in order, and then the pages that the reply cites."""
        calls = [call for call in self._calls.values() if isinstance(call, ToolCall)]
        was_emptied = not any(call.result for call in calls)  # one empty result is real; all of them were removed
        steps: list[Step] = []
        own_lines: set[str] = set()
        for call in self._calls.values():
            if isinstance(call, Step):
                steps.append(call)
            elif call not in self.pending or call.result is not None or call.error:
                call.result = None if was_emptied and call.result == "" else call.result
                steps += call_steps(call, own_lines)
        return (*steps, *citation_steps(self._reply_parts, steps))

    def with_reply(self, answer: Answer) -> Answer:
        """The answer with this reply, unless it has its own."""
        if answer.response or not self.reply:
            return answer
        flags = answer.flags if self.is_reply_last else (*answer.flags, REPLY_NOT_LAST)
        return answer.replace(response=self.reply, flags=flags)

    def fill(self, answer: Answer) -> Answer:
        """The answer with this trace and usage, and with this reply and model unless it has its own."""
        steps = self.steps()
        usage = self.usage or Usage(cost=None)
        usage = usage.replace(calls=usage.calls or self.turns, tool_calls=len(self._calls.keys() - {"gap"}))
        return self.with_reply(answer).replace(
            stop="cut-off" if self.cut_off and answer.stop in ("", "answered") else answer.stop,
            model=answer.model or self.model,
            usage=usage if self.usage or steps else answer.usage,
            trace=steps,
        )

    def _add_item(self, item: Any) -> None:
        if not isinstance(item, Mapping):
            return
        if _is_models(item):
            self._add_details(item)
        if "role" in item:
            self._add_message(item)
        elif item.get("choices"):
            self._add_item({"role": "assistant", **item["choices"][0], **item["choices"][0]["message"]})
        elif isinstance(item.get("output"), list) and _is_models(item):
            for inner in item["output"]:
                self._add_item(inner)
            self.cut_off = item.get("status") == "incomplete"
        elif item.get("type") == "message":
            self._add_message({"role": "assistant", **item})
        elif item.get("type") in HOSTED_ITEMS:
            self._start_turn()
            self._sources += item.get("results") or () if item["type"] == "search_results" else ()
            for step in response_steps(item):
                self._calls[self._key(item.get("id"), step.model_dump_json())] = step
        else:
            self._add_part(item)

    def _add_details(self, item: Json) -> None:
        if isinstance(item.get("model"), str):
            self.model = to_text(item["model"])
        if usage := read_usage(item.get("usage")):
            self.usage = self.usage + usage if self.usage else usage
        self.cut_off = is_cut_off(item) or item.get("status") == "incomplete"

    def _start_turn(self) -> None:
        if not self._in_turn:
            self.turns, self._in_turn, self.pending = self.turns + 1, True, []

    def _add_message(self, message: Json) -> None:
        role, content = message["role"], first_of(message, "content", "parts", "refusal")
        if role in ("tool", "function") and "parts" not in message:
            self._add_result(message, message.get("tool_call_id"), content)
            return
        if role in _ASSISTANT_ROLES:
            self._start_turn()
        else:
            self._in_turn = False
        text, notes = self._add_content(_parts(content, message.get("annotations")), role in _ASSISTANT_ROLES)
        for call in message.get("tool_calls") or filter(None, [message.get("function_call")]):
            function = call.get("function") or call.get("custom") or {}
            self._add_call({**call, **(function if isinstance(function, Mapping) else {"name": function})})
        if role == "user" and text:
            self.questions[text] = None
            self.is_reply_last = False
        elif role in _ASSISTANT_ROLES and text.strip():
            self.is_reply_last = True
            self._reply_parts = [{"text": text, "annotations": notes}]
            self.reply = link_sources(with_links(self._reply_parts[0], "utf-32-le", 4), self._sources)

    def _add_content(self, parts: list[Json], is_assistant: bool) -> tuple[str, list[Json]]:
        """Add the tool calls and results among a message's parts. Returns its text and citations."""
        text = ""
        notes: list[Json] = []
        for part in parts:
            if part.get("type", "text") in _TEXT_PARTS:
                said = first_of(part, "text", "content", "refusal")
                said = "" if is_redacted(said) else to_text(said)
                notes += _citations(part, len(text), len(said))
                text += said
                if is_assistant and said.strip():
                    self.pending = []
            elif self._add_part(part) and text.strip() and not text.endswith("\n\n"):
                text += "\n\n"
        return text, notes

    def _add_part(self, part: Json) -> bool:
        """Add a part or item if it is a tool's call or result, and say whether it was."""
        kind = str(part.get("type"))
        if kind.endswith(_RESULT_ENDINGS):
            names = ("content", "output", "response", "result")
            result = first_of(part, *names)
            is_empty = result is None and any(name in part for name in names)
            self._add_result(part, first_of(part, "tool_use_id", "call_id", "id"), "" if is_empty else result)
        elif kind in _CALL_PARTS or kind.endswith("_call"):
            self._add_call(part)
        else:
            return False
        return True

    def _key(self, *identity: object) -> object:
        """Equal for a call and its copy in a later history. Some servers use one id for many calls."""
        self._seen[identity] += 1
        return identity, self._seen[identity]

    def _add_call(self, part: Json) -> None:
        self._start_turn()
        new = ToolCall(
            id=to_text(first_of(part, "call_id", "id")),
            name=to_text(first_of(part, "name", "type")),
            arguments=first_of(part, "arguments", "input", "action", "queries", "code"),
            result=first_of(part, "output", "outputs", "result", "results"),
            error=to_text(part.get("error")),
            hosted=bool(
                part.get("builtin") or part.get("tool_type") == "web_search" or part.get("type") == "server_tool_call"
            ),
            turn=self.turns,
        )
        key = self._key(new.id, new.name, json.dumps(parsed(new.arguments), sort_keys=True))
        call = self._calls.setdefault(key, new)
        assert isinstance(call, ToolCall)
        self._waiting.append(call)
        if call is new and not new.hosted:
            self.pending.append(new)

    def _add_result(self, part: Json, call_id: object, result: Any) -> None:
        call_id = to_text(call_id)
        # Anthropic's own tools answer inside the assistant's turn.
        self._in_turn = self._in_turn and str(part.get("type")).endswith("_tool_result")
        matching = [call for call in self._waiting if call.id == call_id or not call_id or not call.id]
        if matching:
            call = max(matching, key=lambda call: call.turn)
            self._waiting.remove(call)
        else:  # the history starts after the call, or the call was left out
            known = (call for call in self._calls.values() if isinstance(call, ToolCall) and call.id == call_id)
            new = ToolCall(call_id, to_text(part.get("name")), turn=self.turns)
            call = next(known, new) if call_id else new
            if call is new:
                self._calls[self._key(call_id, json.dumps(result))] = new
        if parsed(call.result) is None:  # a later history may hold a shortened copy
            call.result = result
        failed = part.get("is_error") or part.get("status") == "error"
        if error := part.get("error") or (failed and (result or "error")):
            call.error = to_text(error.get("message", error) if isinstance(error, Mapping) else error)


def _parts(content: Any, annotations: Any) -> list[Json]:
    """A message's content as typed parts. It may also be a text, a list of lines, or a JSON table."""
    items = content if isinstance(content, list) else [content]
    if any(isinstance(item, Mapping) and item.keys() & {"type", "text"} for item in items):
        return [item if isinstance(item, Mapping) else {"text": item} for item in items]
    if any(isinstance(item, Mapping | list) for item in items):
        return [{"text": json.dumps(content, ensure_ascii=False)}]
    return [{"text": "\n".join(map(to_text, items)), "annotations": annotations}]


def _citations(part: Json, start: int, length: int) -> list[Json]:
    """A text part's citations as Responses annotations, with offsets in the whole message."""
    notes: list[Json] = []
    for note in (*(part.get("annotations") or ()), *(part.get("citations") or ())):
        note = note.get("url_citation") or note
        if note.get("url"):
            end = length if note.get("end_index") is None else min(max(note["end_index"], 0), length)
            place = {"start_index": start + (note.get("start_index") or 0), "end_index": start + end}
            quoted = note.get("cited_text")
            snippet = {"snippet": quoted} if isinstance(quoted, str) else {}
            notes.append({**note, "type": "url_citation"} | place | snippet)
    return notes

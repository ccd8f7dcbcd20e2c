"""What the user's own system is given and may reply, as a command, a function or an endpoint."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from transect.errors import InputError
from transect.files.encoding import decode_received
from transect.formats.traces.lines import find_recording, first_problem, with_trace, without_given_reply
from transect.records import Answer, Question, Usage
from transect.short_answers.confidence import confidence_field
from transect.systems.asking import ASKED
from transect.systems.external.attachments import attachment_fields

MAX_REPLY_BYTES = 16 << 20
NO_SYSTEM = "no-system"  # the kind of failure when SPEC reaches no system at all
_RESPONSE_FIELDS = ("response", "answer", "prediction", "report")
_READ_ALREADY = ("input_tokens", "cost")  # by `with_trace`, since vendors state them in ways of their own


class _Conversation(Question):
    """A question whose `prompt` is the whole conversation, and whose `messages` are the same, one by one."""

    conversation: list[dict[str, str]] = Field(serialization_alias="messages")

    @property
    def messages(self) -> list[dict[str, str]]:
        return list(self.conversation)


def as_given(question: Question) -> Question:
    """The question as the user's own system gets it. One that reads only `prompt` still gets all of the history."""
    if not question.history:
        return question
    fields = dict(question) | {"prompt": question.text, "history": (), "conversation": question.messages}
    return _Conversation.model_validate(fields)


def task_fields(question: Question, repeat: int) -> dict[str, Any]:
    """The JSON object that a command or an endpoint is given."""
    fields = as_given(question).model_dump(mode="json", exclude={"attachments"})
    if question.attachments:
        fields["attachments"] = [attachment_fields(attachment) for attachment in question.attachments]
    return fields | {"repeat": repeat}


def read_reply(reply: object, question: Question, repeat: int) -> Answer:
    """A reply is the answer's text, or JSON: that text, a transcript, or an object with `response` and its trace.

    On a task with a hidden context, an object may have `ask` in place of `response`.
    """
    value = reply = decode_received(reply) if isinstance(reply, bytes) else reply
    if not isinstance(reply, str):
        with suppress(TypeError, ValueError, RecursionError):  # in a field that may never be read
            value = json.loads(_as_text(reply))
    elif reply.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(reply)
    fields = value if isinstance(value, Mapping) else {"messages": value if isinstance(value, list) else None}
    given = [name for name in _RESPONSE_FIELDS if name in fields]
    answer = Answer(task_id=question.task_id, repeat=repeat, response="", stop="answered")
    if question.questions_left is not None and fields.get("ask") and not any(fields[name] for name in given):
        asked = _with_details(answer.replace(response=_question_text(fields["ask"])), fields, "ask")
        return asked.replace(stop=ASKED)
    if not given and find_recording(fields) is None:
        return answer.replace(response=_as_text(value if isinstance(value, str) else reply))
    filled, empty = [name for name in given if fields[name]], [name for name in given if fields[name] == ""]
    field = next(iter(filled + empty), None)
    answer = _with_details(answer.replace(response=_as_text(fields[field]) if field else ""), fields, field)
    return without_given_reply(answer, question)


def no_answer(question: Question, repeat: int, stop: str, error: str) -> Answer:
    """The system's own crash or timeout. Whatever it wrote before is not an answer."""
    return Answer(task_id=question.task_id, repeat=repeat, response="", stop=stop, error=error)


def fingerprint(file: Path | None) -> dict[str, str]:
    """Part of a system's identity: a run must not resume once this file is edited."""
    return {"source": f"{file.name} {hashlib.sha256(file.read_bytes()).hexdigest()[:16]}"} if file else {}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=_as_json)


def _question_text(value: object) -> str:
    """A list of questions is one message, with a line for each."""
    return "\n".join(map(_as_text, value)) if isinstance(value, list) else _as_text(value)


def _as_json(value: object) -> object:
    """A function's reply may hold the objects of a vendor's SDK."""
    return value.model_dump(mode="json", exclude_none=True) if isinstance(value, BaseModel) else str(value)


def _with_details(answer: Answer, fields: Mapping[str, Any], field: str | None) -> Answer:
    """The answer with the reply's trace, model and usage. What cannot be read is named in its `error`."""
    problems: list[str] = []
    try:
        answer = with_trace(answer, fields, field, problems.append)
    except InputError as error:
        problems.append(f"{error.problem}. {error.remedy}".strip())
        answer = answer.replace(stop="unreadable", flags=("reply-unreadable",))
    details = {name: fields[name] for name in ("model", "usage") if fields.get(name) is not None}
    if isinstance(usage := details.get("usage"), Mapping):
        # A cost that is not given is unknown, not zero.
        traced = (answer.usage or Usage(cost=None)).model_dump()
        stated = {name: value for name, value in usage.items() if not (name in _READ_ALREADY and traced[name])}
        details["usage"] = traced | stated
    try:
        given = Answer.model_validate({"task_id": answer.task_id, "response": ""} | details)
        answer = answer.replace(**{name: getattr(given, name) for name in details})
    except ValidationError as error:
        problems.append(f"the reply's model and usage were left out ({first_problem(error)})")
    return answer.replace(error="; ".join(problems), confidence=confidence_field(fields))

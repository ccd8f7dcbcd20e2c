"""What the user's own system is given and may reply, as a command, a function or an endpoint."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from transect.files.encoding import decode_received
from transect.records import Answer, Question

MAX_REPLY_BYTES = 16 << 20
NO_SYSTEM = "no-system"  # the kind of failure when SPEC reaches no system at all
_RESPONSE_FIELDS = ("response", "answer", "prediction", "report")


def task_fields(question: Question, repeat: int) -> dict[str, Any]:
    """The JSON object that a command or an endpoint is given."""
    return {**question.model_dump(mode="json"), "repeat": repeat}


def read_reply(reply: object, question: Question, repeat: int) -> Answer:
    """A reply is the answer's text, or JSON: that text, or an object with `response` and optionally its trace."""
    value = reply = decode_received(reply) if isinstance(reply, bytes) else reply
    if isinstance(reply, str) and reply.lstrip().startswith(("{", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(reply)
    if isinstance(value, Mapping):
        given = [value[name] for name in _RESPONSE_FIELDS if name in value]
        if given:
            return _unwrap(value, _as_text(next(filter(None, given), "")), question, repeat)
    text = _as_text(value if isinstance(value, str) else reply)
    return Answer(task_id=question.task_id, repeat=repeat, response=text, stop="answered")


def no_answer(question: Question, repeat: int, stop: str, error: str) -> Answer:
    """The system's own crash or timeout. Whatever it wrote before is not an answer."""
    return Answer(task_id=question.task_id, repeat=repeat, response="", stop=stop, error=error)


def fingerprint(file: Path | None) -> dict[str, str]:
    """Part of a system's identity: a run must not resume once this file is edited."""
    return {"source": f"{file.name} {hashlib.sha256(file.read_bytes()).hexdigest()[:16]}"} if file else {}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def _unwrap(fields: Mapping[str, Any], text: str, question: Question, repeat: int) -> Answer:
    answer = Answer(task_id=question.task_id, repeat=repeat, response=text, stop="answered")
    details = {name: fields[name] for name in ("model", "usage", "trace") if fields.get(name) is not None}
    if isinstance(details.get("usage"), Mapping):
        details["usage"] = {"cost": None, **details["usage"]}  # a cost that is not given is unknown, not zero
    try:
        return Answer.model_validate(answer.model_dump() | details)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        return answer.replace(error=f"the reply's model, usage and trace were left out ({where}: {first['msg']})")

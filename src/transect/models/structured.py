"""Ask a model for a JSON reply, and parse it into a record."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import ValidationError

from transect.models.protocol import Model, Reply, Request
from transect.records import Record

R = TypeVar("R", bound=Record)


def read_as(form: type[R], text: str) -> R | None:
    try:
        return form.model_validate(json_reply(text))
    except ValidationError:  # its message would quote the reply
        return None


async def ask_for(
    form: type[R], model: Model, request: Request, check: Callable[[R], bool] = lambda _: True
) -> tuple[R, Reply]:
    """A reply of another form, or one that fails `check`, is asked for again and is never cached."""
    reply = await model.ask(request, accept=lambda reply: bool((read := read_as(form, reply.text)) and check(read)))
    read = read_as(form, reply.text)
    assert read
    return read, reply


_STRING = r'"(?:[^"\\]|\\.)*+"'
_LANDMARK = re.compile(
    r"(?P<mark></?think(?:ing)?>)"
    r"""|(?P<data>(?:\[\s*){0,3}\{[\s\u200b]*(?:["'“}]|\w+\s*:|\Z))"""
    r"""|\[(?=\s*(?:["\d\]-]|true\b|false\b|null\b|\[["\d]))""",  # the start of a list of plain values
    re.IGNORECASE,
)
_TOKEN = re.compile(rf"""{_STRING}|(?<=[\s{{\[,:])'(?:[^'\\\n]|\\.)*+'|[{{}}\[\]"]""", re.DOTALL)
_SLIP = re.compile(rf"({_STRING})|,(?=\s*[}}\]])|[\u200b-\u200d\ufeff]|\b(True|False|None)\b", re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?')
_END_OF_THOUGHT = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
_MOST_REREADS = 8  # a bracket that opens no list is read to its end, and a model in a loop writes thousands


def json_reply(text: str) -> Any:
    """The last JSON object (or list) in `text`, or None.

    Fences, prose and reasoning around it are skipped. When the last object is broken or cut off there is no answer:
    an earlier one may be a draft, or a quote from the text that is being judged.
    """
    found: Any = None
    seen_object = False
    position = wasted = 0
    while landmark := _LANDMARK.search(text, position):
        position = landmark.end()
        if mark := landmark["mark"]:
            if mark[1] == "/":  # some templates open the thought in the prompt
                found, seen_object = None, False
            elif closing := _END_OF_THOUGHT.search(text, position):
                position = closing.end()
            else:
                break
        elif landmark["data"]:
            end = _end_of_value(text, landmark.start())
            if end is None:
                return None
            found, seen_object, position = _parse(text[landmark.start() : end]), True, end
        elif not seen_object:  # after an object, "[1]" is a citation
            end = _end_of_value(text, landmark.start())
            if end is None and text.startswith(('["', "[["), landmark.start()):  # a list that was cut off
                return None
            if end and (items := _parse(text[landmark.start() : end])) is not None:
                found, position = items, end
            elif (wasted := wasted + (end or len(text)) - position) > _MOST_REREADS * len(text):
                return None
    return found


def _end_of_value(text: str, start: int) -> int | None:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == '"':  # a string that never closes
            return None
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return token.end()
    return None


def _parse(source: str) -> Any:
    try:
        return json.loads(_SLIP.sub(_mend, source), strict=False, object_pairs_hook=_object, parse_constant=_refuse)
    except json.JSONDecodeError:
        return _python_literal(source)
    except (ValueError, RecursionError):
        return None


def _mend(slip: re.Match[str]) -> str:
    if slip[1]:  # a backslash that starts no escape, as in LaTeX, stands for itself
        return _ESCAPE.sub(lambda escape: escape[0] if escape[1] else "\\\\", slip[1])
    return {"True": "true", "False": "false", "None": "null"}.get(slip[0], "")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs):
        raise ValueError("one field with two values")
    return fields


def _refuse(constant: str) -> None:
    raise ValueError(constant)


def _python_literal(source: str) -> Any:
    """Small models write single quotes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _literal(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, KeyError, TypeError, RecursionError, MemoryError):
        return None


def _literal(node: ast.expr | None) -> Any:
    if isinstance(node, ast.Dict):
        return _object([(_literal(name), _literal(value)) for name, value in zip(node.keys, node.values, strict=True)])
    if isinstance(node, ast.List):
        return [_literal(item) for item in node.elts]
    if isinstance(node, ast.Name):
        return {"true": True, "false": False, "null": None}[node.id]
    value = ast.literal_eval(node or "")
    if not isinstance(value, str | int | float | None):
        raise ValueError("not a JSON value")
    return value

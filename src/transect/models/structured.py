"""Ask a model for a reply that must parse, and read the JSON in a reply.

The JSON reader repairs only mistakes that cannot change the meaning, and gives nothing for JSON that is cut off or
contradicts itself. A repair library would complete a cut-off verdict. The table scorer needs the opposite (it keeps
the rows of a cut-off table, and numbers as written), so it has its own reader in `tables/extract`.
"""

import ast
import json
import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError

from transect.models.protocol import Model, Reply, Request
from transect.reasoning import CLOSING_TAG, OPENING_TAG
from transect.records import Record

T = TypeVar("T")
R = TypeVar("R", bound=Record)

_STRING = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"(?<!:)//[^\n]*+|/\*[^*]*+\*/"  # not the slashes of a URL
_START = re.compile(
    rf"(?P<opening_tag>{OPENING_TAG.pattern})|(?P<closing_tag>{CLOSING_TAG.pattern})"
    r"""|(?P<object>(?:\[\s*){0,3}\{[\s\u200b]*(?:["'“}]|/[/*]|\w+\s*:|\Z))"""  # or a list of objects
    r"""|(?P<list>\[(?=\s*(?:["\d\]-]|true\b|false\b|null\b|\[["\d])))""",  # of plain values
    re.IGNORECASE,
)
_TOKEN = re.compile(rf"""{_STRING}|{_COMMENT}|(?<=[\s{{\[,:])'(?:[^'\\\n]|\\.)*+'|[{{}}\[\]"]""", re.DOTALL)
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}", re.DOTALL)
_REPAIRABLE = re.compile(rf"({_STRING})|,(?=\s*[}}\]])|[\u200b-\u200d\ufeff]|\b(True|False|None)\b", re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})?')
_MAX_RESCANS = 8  # a bracket that opens no list is scanned to its end, and a model in a loop writes thousands


async def ask_parsed(model: Model, request: Request, parse: Callable[[str], T | None]) -> tuple[T, Reply]:
    """Ask, and return the parsed reply with the reply itself.

    If `parse` returns None, the reply is not cached and the model is asked once more. A second such reply raises
    `ReplyError`.
    """
    parse_once = cache(parse)
    reply = await model.ask(request, accept=lambda reply: parse_once(reply.text) is not None)
    parsed = parse_once(reply.text)
    assert parsed is not None
    return parsed, reply


async def ask_for(
    form: type[R], model: Model, request: Request, check: Callable[[R], bool] = lambda _: True
) -> tuple[R, Reply]:
    """`ask_parsed` for a record of this type that passes `check`."""

    def parse(text: str) -> R | None:
        record = read_as(form, text)
        return record if record is not None and check(record) else None

    return await ask_parsed(model, request, parse)


def read_as(form: type[R], text: str) -> R | None:
    """The reply's JSON as a record of this type, or None if it is not one."""
    try:
        return form.model_validate(json_reply(text))
    except ValidationError:  # its message would quote the reply, which may be private
        return None


def json_reply(text: str) -> Any:
    """The last JSON object (or list) in `text`, or None.

    Code fences, prose and reasoning around it are skipped. If the last object is broken or cut off, the result is
    None: an earlier one may be a draft, or a quote from the text that is being judged.
    """
    found: Any = None
    seen_object = False
    position = rescanned = 0
    while start := _START.search(text, position):
        position = start.end()
        if start["opening_tag"]:
            if not (closing := CLOSING_TAG.search(text, position)):
                break
            position = closing.end()
        elif start["closing_tag"]:  # the chat template opened the reasoning, so all before this tag was reasoning
            found, seen_object = None, False
        elif start["object"]:
            if (end := _end_of_value(text, start.start())) is None:
                return None
            found, seen_object, position = _parse(text[start.start() : end]), True, end
        elif not seen_object:  # after an object, "[1]" is a citation
            end = _end_of_value(text, start.start())
            if end is None and text.startswith(('["', "[["), start.start()):  # a list that was cut off
                return None
            if end and (items := _parse(text[start.start() : end])) is not None:
                found, position = items, end
                continue
            rescanned += (end or len(text)) - position
            if rescanned > _MAX_RESCANS * len(text):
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
    without_comments = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", source)
    repaired = _REPAIRABLE.sub(_repair, without_comments)
    try:
        return json.loads(repaired, strict=False, object_pairs_hook=_object, parse_constant=_reject_constant)
    except json.JSONDecodeError:
        return _python_literal(source)
    except (ValueError, RecursionError):
        return None


def _repair(found: re.Match[str]) -> str:
    if found[1]:  # a backslash that starts no escape, as in LaTeX, stands for itself
        return _ESCAPE.sub(lambda escape: escape[0] if escape[1] else "\\\\", found[1])
    return {"True": "true", "False": "false", "None": "null"}.get(found[0], "")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[name] != value for name, value in pairs):
        raise ValueError("one field with two values")
    return fields


def _reject_constant(constant: str) -> None:
    raise ValueError(constant)


def _python_literal(source: str) -> Any:
    """Parse JSON with single quotes, which small models write."""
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

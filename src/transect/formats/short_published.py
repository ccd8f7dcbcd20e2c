"""The task files of BrowseComp, K-BrowseComp and DeepSearchQA, whose tasks have short answers."""

from collections.abc import Mapping
from typing import Any

from transect.errors import InputError
from transect.files.values import quoted, to_id, to_text
from transect.formats.native import read_task
from transect.formats.obfuscation import reveal
from transect.formats.problems import LoadedTask, TaskLocation

Fields = Mapping[str, Any]
_OWN_FIELDS = {  # what each has besides `problem` and `answer`
    "BrowseComp": {"problem_topic"},
    "DeepSearchQA": {"answer_type"},
    "K-BrowseComp": {"type", "category"},
}
SHORT_FORMATS = tuple(_OWN_FIELDS)
_ANSWER_TYPES = {"single answer": "value", "set answer": "set"}


def short_format(fields: Fields) -> str:
    """The benchmark whose lines have these fields; empty for any other line."""
    if "problem" not in fields or "response" in fields or "domain" in fields:  # DRACO's lines have a domain
        return ""
    return next((name for name, own in _OWN_FIELDS.items() if fields.keys() >= own), "")


def short_task_id(fields: Fields, place: int) -> str:
    """The line's own id or, if the file has no ids, its place in the file, from 1."""
    return next((to_id(fields[name]) for name in ("id", "example_id") if name in fields), str(place))


def read_short(format_name: str, fields: Fields, location: TaskLocation) -> LoadedTask | None:
    """The task of a line, or None after reporting why not."""
    try:
        return read_task({"id": location.task_id} | _native_fields(format_name, fields), location)
    except InputError as error:
        location.report_error(error)
        return None


def _native_fields(format_name: str, fields: Fields) -> dict[str, Any]:
    """The line in Transect's own format."""
    task = {"prompt": to_text(fields.get("problem")), "answer": to_text(fields.get("answer")), "language": "en"}
    if format_name == "BrowseComp":
        if "canary" in fields:  # a copy in plain text has none
            task |= {"prompt": reveal(fields, "problem"), "answer": reveal(fields, "answer")}
        return task | {"category": fields.get("problem_topic"), "do_not_publish": True}
    if format_name == "K-BrowseComp":
        return task | {"language": "ko", "category": fields.get("category"), "meta": {"type": fields.get("type")}}
    given = to_text(fields.get("answer_type"))
    if given.casefold() not in _ANSWER_TYPES:
        raise InputError(f"`answer_type` is {quoted(given)}", remedy="Write Single Answer or Set Answer.")
    return task | {"category": fields.get("problem_category"), "answer_type": _ANSWER_TYPES[given.casefold()]}

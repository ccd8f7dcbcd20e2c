"""A tool call as steps of a trace. What a tool did is told from its arguments and result, never from its name."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from transect.files.values import to_text
from transect.records import Step

UNKNOWN_ARGUMENTS: dict[str, Any] = {"not captured": None}
_URL = re.compile(r"https?://(?:[^\s<>\"'`()\[\]|\\]|\([^\s()]*\))+")
_URL_FIELD = re.compile(r"(?:.*[_a-z])?(?:url|uri|link|href)s?", re.IGNORECASE)
_FILTER_FIELD = re.compile(r".*(?:domain|site)s?", re.IGNORECASE)  # limits a search, and opens nothing
_QUERY_FIELDS = ("q", "query", "queries", "search_query")
_CODE_FIELDS = ("cmd", "command", "code", "script")
# What a service says about a hit. Its numbers are not the page's.
_HIT_BOOKKEEPING = ("id", "index", "media_type", "page_age", "position", "rank", "retrieved_at", "score", "type")
_BINARY_TYPES = ("base64", "binary", "blob", "image", "image_url", "input_file", "input_image")
_REDACTED = re.compile(r"[\[<_]+(?:redacted|omitted|removed|masked|scrubbed)[^\n]{0,60}[\]>_]", re.IGNORECASE)
_ERROR = re.compile(r"(?:\w*Error|Failed|Exception)(?::| (?:to|\w+ing) | \d{3}\b)|HTTP(?: Error)? [45]\d\d\b", re.I)
_MAX_ERROR = 600  # characters: a longer text that starts like an error is a page
_MIN_OWN_TEXT = 40  # characters: a shorter argument, such as a name, may well be on a page too
_NO_RESULT = "(empty)"


@dataclass(eq=False)
class ToolCall:
    """One call. `arguments` and `result` may be JSON text, and are None if the trace does not hold them."""

    id: str
    name: str
    arguments: Any = None
    result: Any = None
    error: str = ""
    hosted: bool = False  # the vendor ran it, and its result is not what the model read
    turn: int = 0


def parsed(value: Any) -> Any:
    """The list or object that a text holds, as JSON or as Python prints it. Any other value stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            return json.loads(value, strict=False)
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if isinstance(literal := ast.literal_eval(value.strip()), list | dict):
                return json.loads(json.dumps(literal, default=str))
    return None if is_redacted(value) else value


def is_redacted(value: object) -> bool:
    """Whether the value is a placeholder for content that was not captured."""
    return isinstance(value, str) and bool(_REDACTED.fullmatch(value))


def call_steps(call: ToolCall, own_lines: set[str]) -> list[Step]:
    """The call's steps: "open" if it was given an address, "search" if its result names some, or else "other".

    `own_lines` collects what the model wrote to other tools. A tool that gives it back, as notes do, retrieves nothing.
    """
    arguments, result = parsed(call.arguments), _without_wrappers(call.result)
    if not isinstance(arguments, dict):
        arguments = UNKNOWN_ARGUMENTS if arguments is None else {"input": arguments}
    step = Step(turn=call.turn, tool="other", name=call.name or "unknown", arguments=arguments)
    asked = list(_asked_urls(arguments))
    pages = [record for record in _records(result) if _record_url(record)]
    if len(asked) > 1 and len(pages) > 1:
        return [_open_step(step, call, [_record_url(page)], page) for page in pages]
    if asked:
        return [_open_step(step, call, asked, result)]
    if error := call.error or _error(result):
        return [step.replace(error=error)]
    texts = [(name, to_text(value)) for name, value in _leaves(arguments) if isinstance(value, str)]
    output = _without_query(_text(result), [text for _, text in texts])
    urls = [_record_url(page) for page in pages] or [url.rstrip(".,;:") for url in _URL.findall(output)]
    written = [text for name, text in texts if name not in _QUERY_FIELDS and text.strip()]
    if not urls or output in written:
        own_lines.update(_own_lines(written, output))
        output = _without_lines(output, own_lines)
    tool = "search" if urls and output.strip() else "other"
    if call.hosted or _is_unreadable(result):
        tool = "hosted-search"
    elif result is not None and not output.strip():
        output = _NO_RESULT
    return [step.replace(tool=tool, output=output, urls=tuple(dict.fromkeys(urls)) if tool != "other" else ())]


def _open_step(step: Step, call: ToolCall, asked: Sequence[str], result: Any) -> Step:
    redirected = [_record_url(result)] if isinstance(result, dict) else []
    step = step.replace(tool="open", urls=tuple(dict.fromkeys(filter(None, [*asked, *redirected]))))
    if error := call.error or _error(result):
        return step.replace(error=error)
    return step.replace(tool="hosted-open" if call.hosted or _is_unreadable(result) else "open", output=_text(result))


def _without_wrappers(value: Any) -> Any:
    """A result without the JSON text and the lists of text parts in which APIs and MCP carry it."""
    value = parsed(value)
    if isinstance(value, dict) and isinstance(value.get("content"), list) and not _record_url(value):
        failed = value.get("isError") or value.get("is_error")
        return {"error": _text(_without_wrappers(value["content"]))} if failed else _without_wrappers(value["content"])
    if value and isinstance(value, list) and all(_is_text_part(part) for part in value):
        parts = [parsed(part["text"]) for part in value]
        return parts[0] if len(parts) == 1 else parts
    return parsed(value)  # some exporters encode it twice


def _is_text_part(part: object) -> bool:
    return isinstance(part, dict) and part.get("type") in ("text", "input_text", "output_text") and "text" in part


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value, however deep, with the name of its field."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, key)
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    else:
        yield name, value


def _records(value: Any) -> Iterator[dict[str, Any]]:
    """Each object, however deep, but none inside one that has an address."""
    if isinstance(value, dict):
        yield value
        value = [] if _record_url(value) else list(value.values())
    for inner in value if isinstance(value, list) else ():
        yield from _records(inner)


def _record_url(record: Mapping[str, Any]) -> str:
    """The address of the page that an object is about, if it has one."""
    urls = {name: value for name, value in record.items() if isinstance(value, str) and _URL.fullmatch(value)}
    return to_text(urls.get("url") or urls.get("link") or next(iter(urls.values()), ""))


def _asked_urls(arguments: Mapping[str, Any]) -> Iterator[str]:
    for name, value in _leaves(arguments):
        if not isinstance(value, str) or _FILTER_FIELD.fullmatch(name):
            continue
        if name in _CODE_FIELDS:
            yield from _URL.findall(to_text(value))
        elif _URL.fullmatch(value.strip()) or (_URL_FIELD.fullmatch(name) and "." in value):
            yield to_text(value).strip()


def _error(result: Any) -> str:
    """The error that a tool returned as its result, if it did."""
    if isinstance(result, dict):
        return to_text(result.get("error") or result.get("error_code") or "")
    return to_text(result) if isinstance(result, str) and len(result) < _MAX_ERROR and _ERROR.match(result) else ""


def _is_unreadable(result: Any) -> bool:
    """Whether the model read something in the result that is no text to us."""
    return any(
        (name == "encrypted_content" and value) or (name == "type" and value in _BINARY_TYPES) or is_redacted(value)
        for name, value in _leaves(result)
    )


def _text(result: Any) -> str:
    """A result as a page's text. An object's short values share a line, so that they stay beside its name."""
    if isinstance(result, list):
        # The first line is taken for a title, and so must not be about one item.
        items = (re.sub(r"\n\s*\n", "\n", _text(item)) for item in result)
        return "\n\n".join(["Results:", *items]) if result else ""
    if not isinstance(result, dict):
        return to_text(result)
    url = _record_url(result)
    titles, short, long = [], [], []
    for name, value in _fields(result):
        if name == "encrypted_content" or value in (url, None, "") or (url and name in _HIT_BOOKKEEPING):
            continue
        if name in _QUERY_FIELDS and not url:  # the model's own words
            continue
        if name == "title":
            titles.append(to_text(value))
        elif isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
            short.append(f"{name}: {', '.join(map(to_text, value))}")
        elif isinstance(value, list) or "\n" in to_text(value):
            long.append(_text(value))
        else:
            short.append(f"{name}: {to_text(value)}")
    head = "\n".join(filter(None, [*titles, "; ".join(short), url]))
    return "\n\n".join(filter(None, [head, *long]))


def _fields(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """An object's fields, with those of the objects in it. Objects that are keyed by name become a list."""
    if record.get("type") in _BINARY_TYPES:
        return
    if len(record) > 1 and all(isinstance(value, dict) for value in record.values()):
        yield "", [{"title": name, "fields": value} for name, value in record.items()]
        return
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value)
        else:
            yield name, value


def _without_query(output: str, queries: Sequence[str]) -> str:
    """The output without the query that a heading such as "Results for ..." repeats: those are the model's words."""
    first, newline, rest = output.partition("\n")
    for query in queries:
        if " " in query.strip() and not re.sub(r"^[\W\d]*(?:title: )?", "", first, flags=re.I).startswith(query):
            first = first.replace(query, "")
    return first + newline + rest


def _own_lines(written: Sequence[str], output: str) -> Iterator[str]:
    for text in written:
        if len(text) >= _MIN_OWN_TEXT or "\n" in text or text == output:
            yield from filter(None, map(str.strip, text.split("\n")))


def _without_lines(output: str, lines: set[str]) -> str:
    output = "\n".join(line for line in output.split("\n") if line.strip() not in lines)
    for line in sorted((line for line in lines if len(line) >= _MIN_OWN_TEXT), key=lambda line: (-len(line), line)):
        output = output.replace(line, "")
    return output

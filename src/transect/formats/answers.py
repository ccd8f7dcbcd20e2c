"""Systems' answers, from a file or from a folder of replies."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from transect.errors import InputError
from transect.files.encoding import replace_surrogates
from transect.files.errors import FileError, FileProblem
from transect.files.rows import BrokenLine, Row, format_suffix, open_rows, read_rows, stem
from transect.files.text import MAX_FILE, decode_file, open_bytes, read_whole
from transect.files.values import find_field, listed, to_id, to_text
from transect.formats.fields import (
    NOT_A_TURN,
    REPEAT_FIELDS,
    TASK_FIELDS,
    default_system,
    first_value,
    is_transect_line,
    misnumbered_turns,
    read_count,
    read_id,
    read_system,
    read_turn,
    transect_record,
)
from transect.formats.gold import read_grid
from transect.formats.inspect_logs import read_inspect_log
from transect.formats.traces.lines import find_recording, with_trace
from transect.formats.traces.otlp import is_otlp
from transect.formats.traces.span_tasks import Prompts, read_span_answers
from transect.formats.traces.transcript import is_cut_off
from transect.records import Answer, AnswerId, Usage
from transect.short_answers.confidence import confidence_field
from transect.tables.render import to_markdown
from transect.warn import Warn, log_warning

MAX_REPLY = 10_000_000  # characters
RESPONSE_FIELDS = ("response", "prediction", "report", "answer")  # beside another, `answer` tends to be the gold
_REPLY_FIELDS = (*RESPONSE_FIELDS, "messages")
_REPLY_SUFFIXES = {"", ".md", ".markdown", ".txt", ".text", ".csv", ".tsv", ".json", ".html", ".htm", ".xlsx"}
WIDESEARCH_ENDING = "_response.jsonl"  # its runner writes MODEL_TASK_TRIAL_response.jsonl
_ID_FIELD = re.compile(
    r'(?<!\\)"(task_id|instance_id|id|repeat|trial_idx|turn|system)"\s*:\s*'
    r'("(?:[^"\\]|\\["\\/]|\\u[0-9a-fA-F]{4})*"|\d{1,18})'
)

# Lines that are valid but too large to parse: the system's own doing, which must not stop the other answers.
_OVERSIZED = (FileProblem.LINE_TOO_LONG, FileProblem.JSON_TOO_DEEP, FileProblem.NUMBER_TOO_LONG)

LocatedAnswer = tuple[str, int, Answer]  # the system, the line, the answer


class _ReplyTooLongError(InputError):
    pass


def read_answers(path: Path | str, warn: Warn = log_warning, prompts: Prompts | None = None) -> Iterator[LocatedAnswer]:
    """Stream (system, line, answer). The line is 0 for a reply that is a file of its own.

    A reply that is oversized or absent becomes an empty answer whose `stop` and `error` say why, and `warn` is told.
    `prompts` tie spans to their tasks, where no attribute does.
    """
    path, prompts = Path(path), prompts or {}
    empty = True
    read = _read_folder if path.is_dir() else _read_file
    for found in read(path, default_system(path), warn, prompts):
        empty = False
        yield found
    if empty:
        remedy = 'Give lines such as {"task_id": "...", "response": "..."}, or a folder with one reply a file.'
        raise InputError("there are no answers here", path=path, remedy=remedy)


def without_revisions(answers: Sequence[LocatedAnswer]) -> list[LocatedAnswer]:
    """The earliest turn of each answer, for a reader that takes one turn only."""
    earliest: dict[tuple[str, AnswerId], int] = {}
    for system, _, answer in sorted(answers, key=lambda located: located[2].turn):
        key = system, AnswerId.of(answer)
        if earliest.get(key) == NOT_A_TURN:
            raise misnumbered_turns(system)
        earliest.setdefault(key, answer.turn)
    return [(system, line, one) for system, line, one in answers if one.turn == earliest[system, AnswerId.of(one)]]


def answer_of(fields: Mapping[str, Any]) -> Answer:
    """The answer in one line's fields that are already in memory."""
    if not _has_reply(fields):
        raise _no_response(fields)
    return _answer(Row(0, dict(fields)), None, log_warning)


def _has_reply(fields: Mapping[str, Any]) -> bool:
    return find_field(fields, RESPONSE_FIELDS) is not None or find_recording(fields) is not None


def _no_response(fields: Mapping[str, Any], path: Path | None = None, line: int | None = None) -> InputError:
    problem = "there is no `response` (or `answer`, `prediction`, `report`), and no `messages` with an assistant's"
    remedy = f"Give the reply one of those names. The fields here are: {listed(fields)}."
    return InputError(problem, path=path, line=line, remedy=remedy)


def _read_file(path: Path, system: str, warn: Warn, prompts: Prompts) -> Iterator[LocatedAnswer]:
    if path.suffix.lower() == ".eval":
        yield from read_inspect_log(path, system, warn)
        return
    is_transect_file = False

    def recover(broken: BrokenLine) -> Row | None:
        if broken.error.cause is FileProblem.HALF_WRITTEN and (
            is_transect_file or broken.line.text.startswith('{"format":')
        ):
            # A run that was killed, or is still going.
            warn(f"{path}, line {broken.line.number}: the last line is half-written, and is left out.")
            return None
        if broken.error.cause in _OVERSIZED and (row := _oversized_row(broken)):
            return row
        raise broken.error

    rows = read_rows(path, expect=TASK_FIELDS + _REPLY_FIELDS, on_broken=recover)
    head = list(islice(rows, 1))
    rows = chain(head, rows)
    if head and {"eval", "plan", "version"} <= head[0].fields.keys():  # Inspect's log in its JSON form
        yield from read_inspect_log(path, system, warn)
        return
    if head and is_otlp(head[0].fields) and not find_field(head[0].fields, TASK_FIELDS):
        yield from read_span_answers((row.fields for row in rows), path, system, warn, prompts)
        return

    # A line with no reply is an empty answer only if other lines have one: otherwise the field is misnamed.
    waiting: list[Row] = []
    has_response = False
    for row in _expand_id_mapping(rows, path):
        is_transect_file = is_transect_line(row, path)
        waiting.append(_with_widesearch_name(row, read_id(row, TASK_FIELDS, path), path))
        has_response = has_response or _has_reply(row.fields)
        if has_response:
            yield from ((read_system(each, system), each.line, _answer(each, path, warn)) for each in waiting)
            waiting.clear()
        elif len(waiting) > 1000:
            break
    if waiting:
        raise _no_response(waiting[0].fields, path, waiting[0].line)


def _oversized_row(broken: BrokenLine) -> Row | None:
    """A row with the ids that can be found in the line's text, and the error as its response."""
    # Reversed, so that the first occurrence of a field wins.
    fields = {name: json.loads(value, strict=False) for name, value in reversed(_ID_FIELD.findall(broken.line.text))}
    return Row(broken.line.number, fields | {"response": broken.error}) if find_field(fields, TASK_FIELDS) else None


def _expand_id_mapping(rows: Iterator[Row], path: Path) -> Iterator[Row]:
    """The rows as they are, unless the file is one JSON object that maps task ids to replies."""
    head = list(islice(rows, 2 if ".json" in path.suffixes else 0))
    if len(head) != 1 or find_field(head[0].fields, TASK_FIELDS + _REPLY_FIELDS):
        yield from chain(head, rows)
        return
    for task_id, value in head[0].fields.items():
        is_line = isinstance(value, dict) and find_field(value, _REPLY_FIELDS)
        yield Row(head[0].line, {"task_id": task_id} | (value if is_line else {"response": value}))


def _with_widesearch_name(row: Row, task_id: str, path: Path) -> Row:
    """The row, with the system and the repeat that it lacks taken from a name MODEL_TASK_TRIAL[_MODE]_response.jsonl.

    A mode, such as `multi_agent`, makes another system of the same model: MODEL_MODE.
    """
    if not path.name.endswith(WIDESEARCH_ENDING):
        return row
    model, _, rest = to_id(path.name).removesuffix(WIDESEARCH_ENDING).rpartition(f"_{task_id}_")
    parts = rest.split("_")
    trial = next((part for part in parts if part.isdecimal()), None)
    if not model or trial is None:
        return row
    parts.remove(trial)
    fields = dict(row.fields, system=read_system(row, "_".join([model, *parts])))
    if first_value(row, REPEAT_FIELDS) in (None, ""):
        fields["repeat"] = trial
    return Row(row.line, fields)


def _answer(row: Row, path: Path | None, warn: Warn) -> Answer:
    turn, feedback = read_turn(row), row.fields.get("feedback")
    answer = _reply_and_trace(row, path, warn)
    if turn == 1:
        return answer
    return answer.replace(turn=turn, feedback=to_text(feedback) if isinstance(feedback, str) else "")


def _reply_and_trace(row: Row, path: Path | None, warn: Warn) -> Answer:
    task_id, repeat = read_id(row, TASK_FIELDS, path), read_count(row, REPEAT_FIELDS, path)
    field = find_field(row.fields, RESPONSE_FIELDS)
    where = f"{path}, line {row.line}" if path else "answers"
    if not _has_reply(row.fields):
        return _empty_answer(task_id, repeat, "missing", "the line has no `response`", where, warn)
    if isinstance(reply := row.fields[field] if field else None, FileError):
        return _empty_answer(task_id, repeat, "oversized", reply.problem, where, warn)
    stop = "cut-off" if is_cut_off(row.fields) else ""
    confidence = confidence_field(row.fields)
    answer = Answer(task_id=task_id, repeat=repeat, response=_reply_text(reply), stop=stop, confidence=confidence)
    is_ours = is_transect_line(row, path)
    if is_ours and field:
        read = answer.model_dump(include={"task_id", "repeat", "response", "confidence"})
        answer = transect_record(Answer, row, path, turn=1, **read)
    if not is_ours or (not answer.trace and find_recording(row.fields, field) is not None):
        try:
            answer = with_trace(answer, row.fields, field, lambda problem: warn(f"{where}: {problem}."))
        except InputError as error:
            raise InputError(error.problem, path=path, line=row.line or None, remedy=error.remedy) from None
        answer = answer.replace(usage=_usage(row.fields, answer.usage))
    if len(answer.response) > MAX_REPLY:
        return _empty_answer(task_id, repeat, "oversized", _too_long_problem(), where, warn)
    return answer


def _usage(fields: Mapping[str, Any], traced: Usage | None) -> Usage | None:
    """What another program's line says that the answer took, or else its trace. Only plain numbers count."""
    nested = fields.get("usage")
    given = {**nested, **fields} if isinstance(nested, dict) else fields
    found: dict[str, float] = {}
    for name in ("cost", "seconds", "tool_calls"):
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            if not isinstance(given[name], bool) and 0 <= float(given[name]) < 1e12:
                found[name] = float(given[name])
    if not found:
        return traced
    usage = traced or Usage(cost=None)
    return usage.replace(
        cost=found.get("cost", usage.cost),
        seconds=found.get("seconds", usage.seconds),
        tool_calls=int(found.get("tool_calls", usage.tool_calls)),
        # A `Usage` with no calls at all means "not counted". So zero tool calls are stored with one model call.
        calls=usage.calls or int(found.get("tool_calls") == 0),
    )


def _reply_text(value: object) -> str:
    """The text of a reply, which may have been saved as lines, content parts or a JSON table."""
    items: list[Any] = value if isinstance(value, list) else [value]
    if not items or not isinstance(value, list | dict):
        return to_text(value)
    if all(isinstance(item, str) for item in items):
        return replace_surrogates("\n".join(items))
    if texts := _text_parts(items):
        return "".join(texts)
    return to_text(json.dumps(value, ensure_ascii=False))


def _text_parts(items: list[Any]) -> list[str]:
    parts = (item for item in items if isinstance(item, dict) and item.get("type") in ("text", "output_text"))
    return [to_text(part.get("text")) for part in parts]


def _too_long_problem() -> str:
    return f"the reply is over the limit of {MAX_REPLY:,} characters"


def _empty_answer(task_id: str, repeat: int, stop: str, why: str, where: str, warn: Warn) -> Answer:
    warn(f"{where}: {why}, so task {task_id!r} has an empty answer.")
    return Answer(task_id=task_id, repeat=repeat, response="", stop=stop, error=why, flags=(f"reply-{stop}",))


def _read_folder(folder: Path, system: str, warn: Warn, prompts: Prompts) -> Iterator[LocatedAnswer]:
    entries = _visible_entries(folder)
    if (folder / "answers.jsonl").is_file():
        yield from _read_file(folder / "answers.jsonl", system, warn, prompts)
    elif files := [entry for entry in entries if entry.name.endswith(WIDESEARCH_ENDING)]:
        for file in files:
            yield from _read_file(file, system, warn, prompts)
    elif files := [entry for entry in entries if entry.name.endswith((".jsonl", ".jsonl.gz", ".eval"))]:
        for file in files:
            yield from _read_file(file, default_system(file), warn, prompts)
        for entry in entries:
            if entry not in files and not _is_readme(entry):
                warn(f"{entry} is left out, since the folder holds JSON Lines or Inspect files of answers.")
    else:
        for entry in entries:
            for task_id, repeat, file in _reply_files(entry, warn):
                yield from _read_reply(file, system, AnswerId(task_id, repeat), warn, prompts)


def _reply_files(entry: Path, warn: Warn) -> Iterator[tuple[str, int, Path]]:
    """TASK.md is a task's one reply; TASK/0.md, TASK/1.md and so on are its repeats."""
    for file in _visible_entries(entry) if entry.is_dir() else [entry]:
        suffix = format_suffix(file)
        if _is_readme(file):
            continue
        if not file.is_file() or suffix not in _REPLY_SUFFIXES or not (file is entry or stem(file).isdecimal()):
            warn(f"{file} is left out: a reply is named TASK.md, or TASK/REPEAT.md (or .txt, .csv, .json, .html).")
        elif file is entry:
            yield to_id(stem(file)), 0, file
        else:
            yield to_id(entry.name), int(stem(file)), file


def _read_reply(file: Path, system: str, named: AnswerId, warn: Warn, prompts: Prompts) -> Iterator[LocatedAnswer]:
    """The answer in a file that is named after its task. A file of spans may have any name, and hold several."""
    saved = _saved_json(file)
    fields = saved if isinstance(saved, dict) else {"messages": saved}
    if is_otlp(saved):
        yield from read_span_answers([saved], file, system, warn, prompts, named)
    elif find_recording(fields, find_field(fields, RESPONSE_FIELDS)) or ("trace" in fields and _has_reply(fields)):
        yield system, 0, _answer(Row(1, fields | named._asdict()), file, warn)
    else:
        yield system, 0, _answer_from_file(file, *named, warn)


def _saved_json(file: Path) -> Any:
    """What a `.json` file holds. None for any other file, and for one that cannot be read."""
    if format_suffix(file) == ".json":
        with suppress(InputError, ValueError, RecursionError), open_bytes(file) as opened:
            return json.loads(decode_file(read_whole(opened, file, MAX_FILE), file), strict=False)
    return None


def _answer_from_file(file: Path, task_id: str, repeat: int, warn: Warn) -> Answer:
    try:
        return Answer(task_id=task_id, repeat=repeat, response=read_reply_file(file))
    except InputError as error:
        if isinstance(error, FileError) and error.cause is FileProblem.BAD_BYTES:
            raise  # the user can correct this, and it must not count against the system
        stop = "oversized" if isinstance(error, _ReplyTooLongError) else "unreadable"
        return _empty_answer(task_id, repeat, stop, error.problem, str(file), warn)


def read_reply_file(file: Path) -> str:
    """The reply that a file holds by itself: its text, or its table if it is a workbook."""
    suffix = file.suffix.lower()
    if suffix == ".xlsx":
        with open_rows(file, lenient=True) as sheet:
            return to_markdown(sheet.header, [list(row.fields.values()) for row in sheet.rows])
    most = 4 * MAX_REPLY  # no character takes more than four bytes
    with open_bytes(file) as opened:
        data = opened.read(most + 1)
    if len(data) > most or len(text := decode_file(data, file).replace("\r\n", "\n")) > MAX_REPLY:
        raise _ReplyTooLongError(_too_long_problem(), path=file, remedy="Check that it is the right file.")
    if suffix == ".json" and text.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            saved = json.loads(text, strict=False)
            fields = saved if isinstance(saved, dict) else {"messages": saved}
            if _has_reply(fields):
                return _answer(Row(1, fields | {"task_id": "reply", "repeat": 0}), file, log_warning).response
    if suffix in (".csv", ".tsv"):
        # By itself, 1,250 reads as 1250. Only its whole column can show that the comma is a decimal mark.
        with suppress(InputError):
            grid = read_grid(file)
            if grid.rows != read_grid(file, verbatim=grid.header).rows:
                return to_markdown(grid.header, grid.rows)
    return text


def _visible_entries(folder: Path) -> list[Path]:
    clutter = ("thumbs.db", "desktop.ini", "__macosx")
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "~$")) and p.name.lower() not in clutter)


def _is_readme(file: Path) -> bool:
    return stem(file).upper() in ("README", "LICENSE")

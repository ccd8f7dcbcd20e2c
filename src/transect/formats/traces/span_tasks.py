"""Which task each run in a file of spans answers: by an attribute, or else by the question's text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from transect.errors import InputError
from transect.files.values import listed, quoted, to_count, to_id
from transect.formats.traces.hosted import Json
from transect.formats.traces.lines import NO_REPLY, NO_REPLY_REMEDY, reading_trace
from transect.formats.traces.otlp import Span, read_spans
from transect.formats.traces.spans import read_run, span_kind
from transect.formats.traces.tool_calls import parsed
from transect.records import Answer, AnswerId
from transect.warn import Warn

Prompts = Mapping[str, str]  # each task's question, by its id
_SET_ATTRIBUTE = "Run each task inside one span that has the attribute `transect.task_id`."


class _Label(NamedTuple):
    """What attributes say about a run. Each field is empty if none does."""

    task_id: str = ""
    repeat: str = ""
    system: str = ""


def read_span_answers(
    exports: Iterable[Json], path: Path, system: str, warn: Warn, prompts: Prompts, named: AnswerId | None = None
) -> Iterator[tuple[str, int, Answer]]:
    """One answer for each run. `named` is the task and repeat that the file's name gives, if it does."""
    with reading_trace(path):
        runs = list(_runs(read_spans(exports), prompts))
        if not runs:
            raise InputError("no span follows the OpenTelemetry GenAI or the OpenInference conventions")
        named = named if named and named.task_id in prompts else None
        questions = {task_id: _words(prompt) for task_id, prompt in prompts.items()}
        answers = []
        counts: Counter[tuple[str, str]] = Counter()
        for label, spans in runs:
            transcript, where = read_run(spans), f"trace {quoted(spans[0].trace_id)}"
            if (transcript.reply is None or transcript.pending) and (error := _failure(spans)):
                # As with Inspect's logs, the spans do not say whether the agent or a provider was at fault.
                warn(f"{path}: {where} ended in an error ({quoted(error)}), so it is left out.")
                continue
            if transcript.reply is None and not (transcript.questions and transcript.pending):
                raise InputError(f"{where}: {NO_REPLY}", remedy=NO_REPLY_REMEDY)
            task_id = label.task_id or (named.task_id if named else _task_asked(transcript.questions, questions, where))
            key = label.system or system, task_id
            is_one_call = len(spans) == 1 and span_kind(spans[0]) == "model"
            if is_one_call and (transcript.pending or (counts[key] and not label.repeat)):
                raise InputError(f"{where} is one call of a model, and no whole run", remedy=_SET_ATTRIBUTE)
            if counts[key] == 1 and not label.repeat:
                warn(f"{path}: task {task_id!r} has several traces, which count as repeats in the order of time.")
            first = named.repeat if named else 0
            repeat = to_count(label.repeat, "transect.repeat") if label.repeat else first + counts[key]
            counts[key] += 1
            if transcript.reply is None:
                warn(f"{path}: {where} ends in a tool call, so task {task_id!r} has an empty answer.")
            stop = "unfinished" if transcript.reply is None else "answered"
            answers.append((key[0], 0, transcript.fill(Answer(task_id=task_id, repeat=repeat, response="", stop=stop))))
    yield from answers


def _runs(spans: Sequence[Span], prompts: Prompts) -> Iterator[tuple[_Label, list[Span]]]:
    """A run is a trace, unless attributes name several in it. Traces that involve no model or tool are skipped."""
    traces: dict[str, dict[_Label, list[Span]]] = {}
    for span in spans:
        traces.setdefault(span.trace_id, {}).setdefault(_label(span, prompts), []).append(span)
    for groups in traces.values():
        labels = [label for label in groups if label.task_id]
        if len(labels) <= 1:
            whole = sorted((span for group in groups.values() for span in group), key=lambda span: span.start)
            groups = {max(groups): whole}
        for label, group in groups.items():
            if any(span_kind(span) for span in group) and (label.task_id or not labels):
                yield label, group


def _label(span: Span, prompts: Prompts) -> _Label:
    """The nearest attributes, on the span or above it. Other programs set `task_id` too, so it must name a task."""
    values: dict[str, Any] = {}
    for above in span.lineage():
        metadata = parsed(above.attributes.get("metadata"))  # where OpenInference keeps the user's own attributes
        values = (metadata if isinstance(metadata, dict) else {}) | above.attributes | values
    general = (to_id(values.get(name)) for name in ("task_id", "task.id"))
    task_id = to_id(values.get("transect.task_id")) or next((name for name in general if name in prompts), "")
    return _Label(task_id, to_id(values.get("transect.repeat")), to_id(values.get("transect.system")))


def _failure(spans: Sequence[Span]) -> str:
    """The error with which the run, or its last call of a model, ended."""
    models = [span for span in spans if span_kind(span) == "model"]
    return next((span.error for span in (models[-1] if models else spans[0]).lineage() if span.error), "")


def _task_asked(texts: Iterable[str], questions: Prompts, where: str) -> str:
    """The task whose whole question is in the first of the user's messages that holds one."""
    for text in map(_words, texts):
        found = {task_id: question for task_id, question in questions.items() if question in text}
        longest = max(found.values(), key=len, default="")
        # A question that is only a part of another one was not asked.
        tasks = [task_id for task_id, question in found.items() if question == longest or question not in longest]
        if len(tasks) > 1:
            raise InputError(f"{where} holds the questions of several tasks: {listed(tasks)}", remedy=_SET_ATTRIBUTE)
        if tasks:
            return tasks[0]
    raise InputError(f"{where} names no task, and holds no task's question", remedy=_SET_ATTRIBUTE)


def _words(text: str) -> str:
    return " ".join(re.split(r"(?:\s|\\n)+", unicodedata.normalize("NFC", text))).strip()

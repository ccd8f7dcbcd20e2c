"""The trace that a line of answers, or a system's reply, brings in any of the known forms."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from transect.errors import InputError
from transect.files.values import find_field, to_text
from transect.formats.traces.otlp import is_otlp, read_spans
from transect.formats.traces.spans import read_run
from transect.formats.traces.tool_calls import parsed
from transect.formats.traces.transcript import REPLY_NOT_LAST, Transcript, is_transcript, read_usage
from transect.records import Answer, Question, Step, Usage
from transect.warn import Warn

NO_REPLY = "the spans hold no reply, as when content capture is off"
NO_REPLY_REMEDY = 'Turn it on, or give lines such as {"task_id": "...", "response": "...", "trace": SPANS}.'
_STEPS = TypeAdapter(tuple[Step, ...])


def find_recording(fields: Mapping[str, Any], reply_field: str | None = None) -> Any:
    """The transcript or spans that a line holds or is. None if there are none."""
    names = filter(None, (find_field(fields, [name]) for name in ("messages", "trace")))
    values = [parsed(fields[name]) for name in names]  # a sheet holds them as text
    candidates = (*values, fields[reply_field] if reply_field else None, fields)
    return next((value for value in candidates if is_transcript(value) or is_otlp(value)), None)


def with_trace(answer: Answer, fields: Mapping[str, Any], reply_field: str | None, warn: Warn) -> Answer:
    """The answer with the trace, usage and model in its line, and with the trace's reply if the line has no other.

    A trace that cannot be read is left out, and `warn` is told. If the reply is in it, that is an InputError.
    """
    reply = fields[reply_field] if reply_field else None
    recording = find_recording(fields, reply_field)
    if is_transcript(reply) or is_otlp(reply):
        with reading_trace():
            answer = _read(reply).with_reply(answer.replace(response=""))
    native = parsed(fields.get("trace"))
    try:
        with reading_trace():
            if recording is not None:
                transcript = _read(recording)
                if is_otlp(recording) and transcript.reply is None and reply is None and not transcript.pending:
                    raise InputError(NO_REPLY, remedy=NO_REPLY_REMEDY)
                if reply == "" and transcript.reply:
                    warn(f"`{reply_field}` is empty, and so is the answer. To take the trace's reply, leave it out")
                    transcript.reply = None
                answer = transcript.fill(answer)
            if native and not (is_transcript(native) or is_otlp(native)):
                answer = answer.replace(trace=_STEPS.validate_python(native))
    except InputError as error:
        if not answer.response and recording is not None:
            raise
        warn(f"{error.problem}, so it was left out")
    return _with_stated(answer, fields) if answer.trace or recording is not None else answer


def without_given_reply(answer: Answer, question: Question) -> Answer:
    """An empty answer, if the system added no text to a transcript and so its reply is from the task's history."""
    if REPLY_NOT_LAST not in answer.flags:
        return answer
    if all(message.content.split() != answer.response.split() for message in question.history):
        return answer
    flags = tuple("reply-missing" if flag == REPLY_NOT_LAST else flag for flag in answer.flags)
    return answer.replace(response="", error="the transcript has no reply to the last message", flags=flags)


def _read(recording: Any) -> Transcript:
    if is_otlp(recording) and (spans := read_spans([recording])):
        return read_run(spans)
    transcript = Transcript()
    transcript.add(recording)
    return transcript


def _with_stated(answer: Answer, fields: Mapping[str, Any]) -> Answer:
    """The line's own `usage` is the total, and so replaces what its messages add up to."""
    if stated := read_usage(fields.get("usage")):
        usage = answer.usage or Usage(cost=None)
        counts = stated.model_dump(exclude_defaults=True, exclude_none=True)
        answer = answer.replace(usage=usage.replace(**counts | {"cost": stated.cost}))
    return answer.replace(model=to_text(fields["model"])) if isinstance(fields.get("model"), str) else answer


@contextmanager
def reading_trace(path: Path | None = None) -> Iterator[None]:
    """Turn whatever a value of the wrong type causes, anywhere in a trace, into an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(error.problem, path=error.path or path, line=error.line, remedy=error.remedy) from None
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = first_problem(error) if isinstance(error, ValidationError) else f"{type(error).__name__}: {error}"
        raise InputError(f"the trace is in no known form ({cause})", path=path) from None


def first_problem(error: ValidationError) -> str:
    """The first field that is wrong, and why."""
    first = error.errors()[0]
    return f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")

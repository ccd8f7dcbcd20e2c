"""Answers from Inspect AI's logs, through Inspect's own reader."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from transect.errors import InputError, MissingExtraError
from transect.files.values import to_id
from transect.formats.traces.tool_calls import ToolCall
from transect.formats.traces.transcript import Transcript
from transect.records import Answer, Usage
from transect.warn import Warn

if TYPE_CHECKING:
    from inspect_ai.log import EvalSample


def read_inspect_log(path: Path, system: str, warn: Warn) -> Iterator[tuple[str, int, Answer]]:
    """Each epoch is a repeat. The log's `system` metadata, if it has any, names the system."""
    try:
        from inspect_ai.log import read_eval_log, read_eval_log_samples
    except ImportError:
        raise MissingExtraError(f"Reading {path.name}", "inspect") from None
    if not path.is_file():
        raise InputError("no such file", path=path)
    local = str(path.absolute())  # Inspect reads some names as the addresses of remote stores
    try:
        system = str((read_eval_log(local, header_only=True).eval.metadata or {}).get("system") or system)
        for sample in read_eval_log_samples(local, False, resolve_attachments=True, exclude_fields={"store"}):
            if sample.error:  # the log does not say whether the agent or a provider was at fault
                warn(f"{path}: sample {sample.id!r}, epoch {sample.epoch} ended in an error, so it is left out.")
            else:
                yield system, 0, _answer(sample)
    except (ValueError, KeyError, RuntimeError, BadZipFile) as error:
        problem = f"this is not a log that Inspect can read ({str(error).splitlines()[0] if str(error) else 'damaged'})"
        raise InputError(problem, path=path, remedy="Name the .eval file of a finished evaluation.") from None


def _answer(sample: "EvalSample") -> Answer:
    usage = Usage(seconds=sample.working_time or 0.0)
    for used in sample.model_usage.values():
        cached = used.input_tokens_cache_read or 0
        input_tokens = used.input_tokens + cached + (used.input_tokens_cache_write or 0)
        usage += Usage(
            input_tokens=input_tokens, cached_tokens=cached, output_tokens=used.output_tokens, cost=used.total_cost
        )
    is_cut_off = any(choice.stop_reason in ("max_tokens", "model_length") for choice in sample.output.choices[:1])
    answer = Answer(
        task_id=to_id(sample.id),
        repeat=sample.epoch - 1,
        response=sample.output.completion,
        stop=f"{sample.limit.type} limit" if sample.limit else "cut-off" if is_cut_off else "answered",
        model=sample.output.model,
    )
    traced = _transcript(sample).fill(answer)
    usage = usage.replace(
        calls=sum(event.event == "model" for event in sample.events),
        tool_calls=traced.usage.tool_calls if traced.usage else 0,
    )
    return answer.replace(trace=traced.trace, usage=usage if sample.model_usage else None)


def _transcript(sample: "EvalSample") -> Transcript:
    """The events have what the messages lack: a sub-agent's calls, and turns that were trimmed."""
    transcript = Transcript()
    turns = [event for event in sample.events if event.event == "model" and event.output.choices]
    for messages in (*([*turn.input, turn.output.message] for turn in turns), sample.messages):
        transcript.add([message.model_dump(mode="json", exclude_none=True) for message in messages])
    for event in sample.events:
        if event.event == "tool":
            result = event.model_dump(mode="json", include={"result"})["result"]
            error = event.error.message if event.error else ""
            transcript.add_execution(ToolCall(event.id, event.function, event.arguments, result, error))
    return transcript

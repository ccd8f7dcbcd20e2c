"""How each vendor's hosted research job is started, and how its result is read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from transect.formats.traces.hosted import Json, citation_steps, hosted_step, with_links
from transect.formats.traces.transcript import Transcript, read_usage
from transect.models.attachments import message_parts
from transect.models.protocol import Message
from transect.records import Attachment, ChatMessage, Step, Usage
from transect.systems.settings import ITERATIONS

_PRESETS = ("fast", "low", "medium", "high", "xhigh")
_CLAUDE_OUTPUT_TOKENS = 64_000

Input = str | list[Json]  # a task, or a conversation that ends with it


class JobResult(NamedTuple):
    """What a finished job produced."""

    text: str
    usage: Usage  # its cost is None unless the vendor states it
    trace: tuple[Step, ...]


@dataclass(frozen=True)
class HostedVendor:
    """One vendor's API for research jobs."""

    url: str
    key_variable: str
    header: tuple[str, str]  # the authentication header: its name, and what precedes the key
    create: str  # the path that starts a job
    jobs: str  # the path under which a job is polled
    input: Callable[[Sequence[ChatMessage], Message], Input]  # from the history and the task
    body: Callable[[str, Input], dict[str, Any]]  # from the model's name and the input
    read: Callable[[Json], JobResult]
    states_cost: bool = False
    takes_pdf: bool = True
    cancel: str = ""  # the path under which a job is cancelled, if it is not `jobs`
    limits: Callable[[str], dict[str, int]] = lambda model: {}  # more fields of the body, which do not name a job


def _responses_input(history: Sequence[ChatMessage], task: Message) -> Input:
    parts = message_parts(task)
    content = parts[0] if isinstance(parts[0], str) and len(parts) == 1 else list(map(_responses_part, parts))
    if isinstance(content, str) and not history:
        return content
    earlier = [{"type": "message", "role": message.role, "content": message.content} for message in history]
    return [*earlier, {"type": "message", "role": "user", "content": content}]


def _responses_part(part: str | Attachment) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    if part.is_image:
        return {"type": "input_image", "image_url": part.data_url}
    return {"type": "input_file", "filename": part.file_name, "file_data": part.data_url}


def _interactions_input(history: Sequence[ChatMessage], task: Message) -> Input:
    if not (history or task.attachments):
        return task.text
    types = {"user": "user_input", "assistant": "model_output"}
    earlier = [{"type": types[message.role], "content": [_interactions_part(message.content)]} for message in history]
    return [*earlier, {"type": "user_input", "content": list(map(_interactions_part, message_parts(task)))}]


def _interactions_part(part: str | Attachment) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image" if part.is_image else "document", "mime_type": part.media_type, "data": part.base64}


def _openai_body(model: str, task: Input) -> dict[str, Any]:
    tool = "web_search_preview" if "deep-research" in model else "web_search"
    return {"model": model, "input": task, "tools": [{"type": tool}], "include": ["web_search_call.action.sources"]}


def _perplexity_body(model: str, task: Input) -> dict[str, Any]:
    chosen = {"preset": model} if model in _PRESETS else {"model": model, "tools": [{"type": "web_search"}]}
    return {**chosen, "input": task}


def _perplexity_limits(model: str) -> dict[str, int]:
    """A preset has its own. Without one, a model would get a single step, and Anthropic's would be refused."""
    if model in _PRESETS:
        return {}
    output = {"max_output_tokens": _CLAUDE_OUTPUT_TOKENS} if model.startswith("anthropic/") else {}
    return {"max_steps": ITERATIONS} | output


def _read_response(job: Json) -> JobResult:
    """OpenAI's Responses format, which Perplexity extends."""
    transcript = Transcript()
    transcript.add(job.get("output") or [])
    return JobResult(transcript.reply or "", read_usage(job.get("usage")) or Usage(cost=None), transcript.steps())


def _read_interaction(job: Json) -> JobResult:
    """Gemini's Interactions format."""
    text, trace = "", []
    parts: list[Json] = []
    answering = False
    for step in job.get("steps") or ():
        kind = step.get("type")
        if kind == "model_output":  # the report is the last run of these steps; its offsets count bytes
            output = "".join(with_links(part, "utf-8", 1) for part in step.get("content") or ())
            text = (f"{text}\n\n{output}" if answering else output or text).strip()
            parts += step.get("content") or ()
        elif kind == "user_input":  # what came before it is the history that was sent
            text, parts = "", []
        elif kind == "google_search_call":
            trace.append(hosted_step("search", (), query="; ".join((step.get("arguments") or {}).get("queries") or ())))
        elif kind == "url_context_result":
            trace += [
                hosted_step("open", [page], url=page["url"]) for page in step.get("result") or () if page.get("url")
            ]
        answering = kind == "model_output" or (answering and kind == "thought")
    trace += citation_steps(parts, trace)
    return JobResult(text, _interaction_usage(job.get("usage") or {}), tuple(trace))


def _interaction_usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=(counts.get("total_input_tokens") or 0) + (counts.get("total_tool_use_tokens") or 0),
        cached_tokens=counts.get("total_cached_tokens") or 0,
        output_tokens=(counts.get("total_output_tokens") or 0) + (counts.get("total_thought_tokens") or 0),
        cost=None,
    )


_BEARER = ("Authorization", "Bearer ")
VENDORS = {
    "openai": HostedVendor(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        _BEARER,
        "responses",
        "responses",
        _responses_input,
        _openai_body,
        _read_response,
    ),
    "perplexity": HostedVendor(
        "https://api.perplexity.ai/v1",
        "PERPLEXITY_API_KEY",
        _BEARER,
        "agent",
        "responses",
        _responses_input,
        _perplexity_body,
        _read_response,
        states_cost=True,
        takes_pdf=False,
        cancel="agent",
        limits=_perplexity_limits,
    ),
    "gemini": HostedVendor(
        "https://generativelanguage.googleapis.com/v1beta",
        "GEMINI_API_KEY",
        ("x-goog-api-key", ""),
        "interactions",
        "interactions",
        _interactions_input,
        lambda agent, task: {"agent": agent, "input": task},
        _read_interaction,
    ),
}

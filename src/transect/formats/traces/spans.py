"""One run's spans as a transcript, by the conventions of OpenTelemetry GenAI or of OpenInference."""

from collections.abc import Mapping, Sequence
from typing import Any

from transect.files.values import to_text
from transect.formats.traces.hosted import Json
from transect.formats.traces.otlp import Span
from transect.formats.traces.tool_calls import ToolCall, parsed
from transect.formats.traces.transcript import Transcript, first_of, is_transcript, read_number
from transect.records import Usage

_MODEL_OPERATIONS = ("chat", "text_completion", "generate_content")
_INPUT_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT_TOKENS = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHED_TOKENS = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
)
_COST = ("gen_ai.usage.cost", "llm.cost.total", "operation.cost")


def span_kind(span: Span) -> str:
    """One of "model", "tool", "embedding" and "agent", or "" for a span that follows neither convention."""
    operation, kind = span.attributes.get("gen_ai.operation.name"), span.attributes.get("openinference.span.kind")
    if operation in ("execute_tool", "retrieval") or kind in ("TOOL", "RETRIEVER"):
        return "tool"
    if operation == "embeddings" or kind in ("EMBEDDING", "RERANKER"):
        return "embedding"
    if operation in _MODEL_OPERATIONS or kind == "LLM":
        return "model"
    if operation or kind:
        return "agent"
    if "gen_ai.tool.name" in span.attributes:
        return "tool"
    return "model" if "gen_ai.request.model" in span.attributes else ""


def read_run(spans: Sequence[Span]) -> Transcript:
    """The transcript of the spans of one answer. Its `reply` is None if they do not hold one."""
    transcript = Transcript()
    # A call of a model inside a tool belongs to a sub-agent or a summariser, and so never gives the reply.
    models = sorted((span for span in spans if span_kind(span) == "model"), key=lambda span: span.end)
    main = [span for span in models if not _is_in_tool(span)]
    for span in (*(span for span in models if span not in main), *main):
        given, said = _messages(span, "input"), _messages(span, "output")
        if not (given and said) and not span.error:
            transcript.add_gap()
        transcript.add([*given, *said])
    for span in spans:
        if span_kind(span) == "tool":
            # The result of a tool that runs tools is a sub-agent's words, or a copy of theirs.
            is_wrapper = any(span_kind(inner) == "tool" for inner in span.descendants())
            transcript.add_execution(_tool_call(span), keep=not is_wrapper)

    last = main[-1] if main else None
    transcript.reply = _stated_reply(spans, last) or (_reply(last) if last else None)
    transcript.is_reply_last = True  # it is a span's output, and none of the messages that were given
    if last:
        reasons = first_of(last.attributes, "gen_ai.response.finish_reasons", "llm.finish_reason")
        transcript.cut_off |= any(reason in to_text(reasons) for reason in ("length", "max_tokens"))
        names = ("gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
        transcript.model = to_text(first_of(last.attributes, *names))
    for span in spans:
        if span_kind(span) not in ("model", "tool") and isinstance(span.attributes.get("input.value"), str):
            transcript.questions[str(parsed(span.attributes["input.value"]))] = None
    transcript.usage = _run_usage(spans)
    return transcript


def _is_in_tool(span: Span) -> bool:
    return any(span_kind(above) == "tool" for above in span.lineage())


def _reply(span: Span) -> str | None:
    said = Transcript()
    said.add(_messages(span, "output"))
    return said.reply


def _stated_reply(spans: Sequence[Span], last_model: Span | None) -> str | None:
    """The outermost agent's output, if it states one. JSON is often a chain's state, so the model's text wins."""
    around = last_model.lineage() if last_model else (span for span in spans if not _is_in_tool(span))
    for span in sorted((span for span in around if span_kind(span) != "model"), key=lambda span: -span.end):
        result, output = span.attributes.get("final_result"), span.attributes.get("output.value")
        if parsed(result):
            return to_text(result)
        if isinstance(parsed(output), str) and output:
            return to_text(parsed(output))
        if reply := _reply(span):
            return reply
        if parsed(output) and not (last_model and _reply(last_model)):
            return to_text(output)
    return None


def _messages(span: Span, side: str) -> list[Any]:
    """A span's "input" or "output" messages, from the fullest of the forms in which it holds them."""
    if isinstance(messages := parsed(span.attributes.get(f"gen_ai.{side}.messages")), list):
        return messages if side == "input" else messages[:1]  # the others are further choices
    raw = parsed(span.attributes.get(f"{side}.value"))
    if side == "output" and is_transcript(raw):
        return raw if isinstance(raw, list) else [raw]
    history = first_of(raw, "messages", "input") if isinstance(raw, Mapping) else None
    if side == "input" and is_transcript(history):
        return list(history or ())
    if flattened := span.listed(f"llm.{side}_messages"):
        return [_openinference_message(message) for message in flattened]
    role, prefix = ("user", "gen_ai.prompt") if side == "input" else ("assistant", "gen_ai.completion")
    return [{"role": role} | message for message in span.listed(prefix) if message.keys() & {"content", "tool_calls"}]


def _openinference_message(flat: Json) -> Json:
    parts = [part for part in flat.get("message.contents", ()) if part.get("message_content.type", "text") == "text"]
    return {
        "role": flat.get("message.role") if "message.tool_call_id" not in flat else "tool",
        "content": flat.get("message.content", "".join(part.get("message_content.text", "") for part in parts) or None),
        "tool_call_id": flat.get("message.tool_call_id"),
        "tool_calls": [
            {name.rpartition(".")[2]: value for name, value in call.items()}
            for call in flat.get("message.tool_calls", ())
        ],
    }


def _tool_call(span: Span) -> ToolCall:
    values = span.attributes
    documents = [
        {"metadata": parsed(found.get("document.metadata")), "text": found["document.content"]}
        for found in span.listed("retrieval.documents")
        if parsed(found.get("document.content"))
    ]
    results = ("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "tool_response", "output.value")
    arguments = ("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "tool_arguments", "input.value")
    return ToolCall(
        id=to_text(first_of(values, "gen_ai.tool.call.id", "tool_call.id", "tool.id")),
        name=to_text(first_of(values, "gen_ai.tool.name", "tool.name") or span.name),
        arguments=first_of(values, *arguments),
        result=documents or first_of(values, *results),
        error=to_text(span.error),
    )


def _run_usage(spans: Sequence[Span]) -> Usage:
    members = set(spans)
    usage = _sum([_usage(span, members) for span in spans if span.parent not in members])
    seconds = (max(span.end for span in spans) - min(span.start for span in spans)) / 1e9
    return (usage or Usage(cost=None)).replace(seconds=round(max(seconds, 0), 3))


def _usage(span: Span, members: set[Span]) -> Usage | None:
    """What a span and those under it took. A parent often repeats its children's total, so only one of them counts."""
    kind = span_kind(span)
    if kind == "embedding":
        return None
    below = _sum([_usage(child, members) for child in span.children if child in members])
    own = Usage(
        calls=below.calls if below else int(kind == "model"),
        input_tokens=int(read_number(span.attributes, *_INPUT_TOKENS) or 0),
        cached_tokens=int(read_number(span.attributes, *_CACHED_TOKENS) or 0),
        output_tokens=int(read_number(span.attributes, *_OUTPUT_TOKENS) or 0),
        cost=read_number(span.attributes, *_COST),
    )
    if below is None:
        return own if own != Usage(cost=None) and not (span.error and not own.input_tokens) else None
    if own.input_tokens + own.output_tokens > below.input_tokens + below.output_tokens:
        return own
    return below.replace(cost=own.cost) if below.cost is None else below


def _sum(usages: Sequence[Usage | None]) -> Usage | None:
    known = [usage for usage in usages if usage]
    return sum(known, Usage()) if known else None

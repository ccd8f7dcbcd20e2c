"""Read token counts from a response's body, for the calls that no client library reads for us."""

import json
from typing import Any

from transect.models.prices import Tokens


def reported_tokens(content: bytes) -> Tokens | None:
    """The usage in the body of a failed call, in any provider's form, or None if it reports none."""
    try:
        body = json.loads(content)
        if "usageMetadata" in body:
            tokens = _gemini_tokens(body["usageMetadata"])
        elif "prompt_tokens" in body["usage"]:
            tokens = chat_tokens(body["usage"])
        else:
            tokens = _responses_or_anthropic_tokens(body["usage"])
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    return tokens if any(tokens) else None


def chat_tokens(usage: dict[str, Any]) -> Tokens:
    """The `usage` of Chat Completions."""
    details = usage.get("prompt_tokens_details") or {}
    sent, cached = _count(usage, "prompt_tokens"), _count(details, "cached_tokens")
    written = _count(details, "cache_write_tokens") or _count(usage, "cache_creation_input_tokens")
    # Some servers count reasoning in the total only.
    output = max(_count(usage, "completion_tokens"), _count(usage, "total_tokens") - sent)
    if cached + written > sent:  # a gateway to Anthropic may leave both out of the input, as Anthropic does
        sent += cached + written
    return Tokens(sent, output, cached, written)


def _responses_or_anthropic_tokens(usage: dict[str, Any]) -> Tokens:
    sent, output = _count(usage, "input_tokens"), _count(usage, "output_tokens")
    if details := usage.get("input_tokens_details"):
        return Tokens(sent, output, _count(details, "cached_tokens"), _count(details, "cache_write_tokens"))
    cached, written = _count(usage, "cache_read_input_tokens"), _count(usage, "cache_creation_input_tokens")
    return Tokens(sent + cached + written, output, cached, written)


def _gemini_tokens(usage: dict[str, Any]) -> Tokens:
    output = _count(usage, "candidatesTokenCount") + _count(usage, "thoughtsTokenCount")
    return Tokens(_count(usage, "promptTokenCount"), output, _count(usage, "cachedContentTokenCount"))


def _count(fields: dict[str, Any], name: str) -> int:
    return max(int(fields.get(name) or 0), 0)

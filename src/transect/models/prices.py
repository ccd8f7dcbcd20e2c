"""Tokens and what they cost. An unknown price is None, never 0."""

import json
from collections.abc import Callable
from typing import NamedTuple

from transect.models.attachments import media_tokens, sent_text
from transect.models.protocol import Message, Request
from transect.models.settings import Price
from transect.models.spec import PROVIDERS, ModelSpec


class Tokens(NamedTuple):
    """The token counts of one call."""

    input: int  # including `cached` and `written`
    output: int  # reasoning included
    cached: int = 0  # read from the provider's prefix cache
    written: int = 0  # written to it, which some providers bill separately


CostFunction = Callable[[Tokens], float]  # returns US dollars
_CACHE_WRITE_SURCHARGE = 0.25  # of the input price, at the providers that report cache writes


def estimate_tokens(text: str) -> int:
    """Estimate without a tokeniser: four ASCII characters a token, and nearly one token for each CJK character."""
    if text.isascii():
        return (len(text) + 3) // 4
    extra_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return round(len(text) / 4 + extra_bytes * 0.3)


def message_tokens(message: Message) -> int:
    """The estimated tokens of a message, with its tool calls and attachments."""
    calls = sum(estimate_tokens(f"{call.name}{call.arguments}") for call in message.tool_calls)
    return 4 + estimate_tokens(sent_text(message)) + media_tokens([message]) + calls


def request_tokens(request: Request) -> int:
    """The estimated input tokens of a request, with its tool definitions."""
    tools = (f"{tool.name}{tool.description}{json.dumps(dict(tool.parameters))}" for tool in request.tools)
    return sum(map(message_tokens, request.messages)) + sum(map(estimate_tokens, tools))


def text_tokens(request: Request) -> int:
    """`request_tokens` without images and PDFs, whose estimate is too rough to refuse a request or a reply for."""
    return request_tokens(request) - media_tokens(request.messages)


def find_cost_function(spec: ModelSpec, price: Price | None) -> CostFunction | None:
    """The user's price, or else the one that genai-prices lists for this address or for this vendor's model."""
    if price is not None:
        cached = price.input if price.cached is None else price.cached

        def given(n: Tokens) -> float:
            uncached = n.input - n.cached + n.written * _CACHE_WRITE_SURCHARGE
            return (uncached * price.input + n.cached * cached + n.output * price.output) / 1e6

        return given

    from genai_prices import Usage, calc_price
    from genai_prices.types import TieredPrices

    sample = Usage(input_tokens=1000, output_tokens=1000)
    try:
        found = calc_price(sample, spec.model, provider_api_url=spec.url)
    except LookupError:
        try:
            found = calc_price(sample, spec.model, provider_id=PROVIDERS[spec.provider].price_list)
        except LookupError:
            return None
    if not found.total_price and not spec.model.endswith(":free"):  # listed, but with no price for tokens
        return None

    def listed(n: Tokens) -> float:
        usage = Usage(
            input_tokens=n.input, output_tokens=n.output, cache_read_tokens=n.cached, cache_write_tokens=n.written
        )
        return float(found.model_price.calc_price(usage)["total_price"])

    if any(isinstance(rate, TieredPrices) for rate in vars(found.model_price).values()):
        return listed
    # Asking the library takes a tenth of a whole call's CPU time, so flat rates are worked out once.
    fee, million = listed(Tokens(0, 0)), 1_000_000
    kinds = (Tokens(million, 0), Tokens(0, million), Tokens(million, 0, million), Tokens(million, 0, 0, million))
    fresh, output, read, written = ((listed(kind) - fee) / million for kind in kinds)
    return lambda n: (
        fee + (n.input - n.cached - n.written) * fresh + n.output * output + n.cached * read + n.written * written
    )

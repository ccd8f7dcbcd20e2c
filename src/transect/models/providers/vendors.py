"""The vendors' APIs, through pydantic-ai. Importing this takes seconds, so only a real call does."""

import json
from collections.abc import Mapping
from typing import Any, cast

import httpx2
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from transect.models.errors import CallError, from_exception, from_status
from transect.models.prices import Tokens
from transect.models.protocol import Request
from transect.models.providers.base import NO_KEY, ProviderClient, ProviderReply, read_finish_reason
from transect.models.providers.messages import from_response, to_history, to_parameters
from transect.models.settings import TIMEOUT
from transect.models.spec import ModelSpec

# Anthropic requires a limit on a reply, so the model's maximum is sent. This is for a model whose maximum is unknown.
_ANTHROPIC_MAX_TOKENS = 64_000
_ANTHROPIC_LOWEST_MAXIMUM = 4096
_JSON = {"content-type": "application/json"}
# A failure that is reported inside a 200 has no status of its own.
_STATUSES = {
    errors.ModelQuotaExceededError: 402,
    errors.ModelRateLimitError: 429,
    errors.ModelRequestRejectedError: 400,
}


class VendorClient(ProviderClient):
    """The client for OpenAI, Anthropic, Gemini and OpenRouter."""

    def __init__(self, spec: ModelSpec, parameters: Mapping[str, Any], timeout: float) -> None:
        super().__init__(spec, parameters, timeout)
        transport = _OpenRouterTransport(self._transport) if spec.provider == "openrouter" else self._transport
        self._model = _connect(spec, httpx2.AsyncClient(transport=transport, timeout=max(timeout, TIMEOUT)))
        profile: Mapping[str, Any] = self._model.profile
        caches = profile.get("supports_cache") or profile.get("openrouter_supports_cache_control")
        self._breakpoints = ["user"] if caches else []
        if spec.provider == "anthropic":
            self._breakpoints = ["user", "tool"]
            self.max_output_tokens = profile.get("anthropic_max_output_tokens") or _ANTHROPIC_MAX_TOKENS

    async def _exchange(self, request: Request, parameters: dict[str, Any]) -> ProviderReply:
        if self._spec.provider != "anthropic" or "max_tokens" in parameters:
            return await self._request(request, parameters)
        limit = int(self.max_output_tokens)
        while True:  # an older model rejects a limit that is above its maximum, or above the room in its context
            try:
                return await self._request(request, parameters | {"max_tokens": limit})
            except CallError as error:
                rejected = error.kind in ("request", "too-long") and "max_tokens" in error.detail
                if not rejected or limit <= _ANTHROPIC_LOWEST_MAXIMUM:
                    raise
                limit //= 2
                if error.kind == "request":
                    self.max_output_tokens = min(self.max_output_tokens, limit)

    async def _request(self, request: Request, parameters: Mapping[str, Any]) -> ProviderReply:
        try:
            response = await model_request(
                self._model,
                to_history(request.messages, self._breakpoints),
                model_settings=self._settings(request, parameters),
                model_request_parameters=to_parameters(request),
                instrument=False,
            )
        except (errors.AgentRunError, errors.UserError) as error:
            raise self._classify(error) from None
        details, used = response.provider_details or {}, response.usage
        sent = max(used.input_tokens, used.cache_read_tokens + used.cache_write_tokens)
        return ProviderReply(
            from_response(response),
            response.model_name or self._spec.model,
            Tokens(sent, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens),
            read_finish_reason(response.finish_reason, details.get("finish_reason")),
            details.get("cost"),
        )

    def _settings(self, request: Request, parameters: Mapping[str, Any]) -> ModelSettings:
        settings, provider = dict(parameters), self._spec.provider
        if effort := settings.pop("reasoning_effort", None):
            if provider in ("openai", "openai-chat"):
                settings["openai_reasoning_effort"] = effort
            else:
                settings["thinking"] = False if effort == "none" else effort
        if provider == "openai" and request.private:
            settings["openai_store"] = False  # the Responses API keeps calls unless it is told not to
        if provider == "anthropic":
            if settings.keys() & {"temperature", "top_p"}:
                settings["extra_headers"] = {"anthropic-version": "2023-06-01"}  # later versions reject both
            if any(message.role == "system" and message.ends_prefix for message in request.messages):
                settings["anthropic_cache_instructions"] = True
        return cast(ModelSettings, settings)

    def _classify(self, error: Exception) -> CallError:
        if isinstance(error, errors.ContentFilterError):
            return CallError("refusal", "fail", "the provider's content filter blocked the call", str(error))
        if isinstance(error, errors.UserError):
            about_schema = "structured output" in str(error).lower()
            return CallError(
                "request", "fail", "the model cannot take this request", str(error), about_schema=about_schema
            )
        status = getattr(error, "status_code", None) or getattr(error.__cause__, "status_code", 200)
        if status < 300:
            status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), status)
        if status < 300:
            return from_exception(error, self._spec)
        body, headers = getattr(error, "body", None) or str(error), getattr(error, "headers", None) or {}
        return from_status(status, body, headers, self._spec)


class _OpenRouterTransport(httpx2.AsyncBaseTransport):
    """Adds the `provider` field to an OpenRouter reply: pydantic-ai requires it, and a proxy may leave it out."""

    def __init__(self, inner: httpx2.AsyncBaseTransport) -> None:
        self._inner = inner

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._inner.handle_async_request(request)
        if response.is_success and b'"choices"' in response.content and not response.json().get("provider"):
            return httpx2.Response(200, content=json.dumps(response.json() | {"provider": "unknown"}), headers=_JSON)
        return response


def _connect(spec: ModelSpec, http: httpx2.AsyncClient) -> Model:
    """The provider's client, with its own retries off."""
    key = spec.key or NO_KEY
    if spec.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        claude = AsyncAnthropic(api_key=key, base_url=spec.url, http_client=http, max_retries=0, timeout=http.timeout)
        return AnthropicModel(spec.model, provider=AnthropicProvider(anthropic_client=claude))

    if spec.provider == "gemini":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        google = GoogleProvider(api_key=key, base_url=spec.url, http_client=http, retry_options=once)
        return GoogleModel(spec.model, provider=google)

    from openai import AsyncOpenAI

    client = AsyncOpenAI(api_key=key, base_url=spec.url, http_client=http, max_retries=0, timeout=http.timeout)
    if spec.provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(spec.model, provider=OpenRouterProvider(openai_client=client))

    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    kind = OpenAIResponsesModel if spec.provider == "openai" else OpenAIChatModel
    # A gateway's name for the model, such as openai/NAME, would hide what pydantic-ai knows about it.
    profile = OpenAIProvider.model_profile(spec.model.removeprefix("openai/")) if "/" in spec.model else None
    return kind(spec.model, provider=OpenAIProvider(openai_client=client), profile=profile)

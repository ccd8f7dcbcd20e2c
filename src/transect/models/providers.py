"""Each provider's client, as pydantic-ai wraps it. The clients' own retries are off."""

from collections.abc import Mapping
from typing import Any

import httpx2
from pydantic_ai.models import Model

from transect.models.spec import Spec

_NO_KEY = "none"  # the clients insist on one, and would otherwise look for other credentials
# Anthropic requires a limit. This one leaves room for reasoning, and needs no streaming.
_ANTHROPIC_MAX_TOKENS = 16_000


def connect(spec: Spec, http: httpx2.AsyncClient) -> Model:
    key = spec.key or _NO_KEY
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
    if spec.provider == "openrouter" and "/" in spec.model:  # at another address, a bare name gets plain Chat
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        return OpenRouterModel(spec.model, provider=OpenRouterProvider(openai_client=client))

    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    from transect.models.chat import ChatModel

    kind = OpenAIResponsesModel if spec.provider == "openai" else ChatModel
    profile = None if spec.at_vendor else _compatible
    return kind(spec.model, provider=OpenAIProvider(openai_client=client), profile=profile)


def _compatible(profile: Any) -> Any:
    if profile.get("openai_supports_reasoning"):  # one of OpenAI's own, behind a gateway
        return profile
    return {
        **profile,
        "openai_chat_supports_max_completion_tokens": False,  # Ollama knows only max_tokens
        "may_tokenize_special_tokens_in_content": True,  # or a report could forge a turn with <|im_start|>
    }


def provider_settings(spec: Spec, parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The user's parameters under pydantic-ai's names."""
    settings = dict(parameters)
    if effort := settings.pop("reasoning_effort", None):
        if spec.provider in ("openai", "openai-chat"):
            settings["openai_reasoning_effort"] = effort
        else:
            settings["thinking"] = False if effort == "none" else effort
    if spec.provider == "anthropic":
        settings.setdefault("max_tokens", _ANTHROPIC_MAX_TOKENS)
    return settings

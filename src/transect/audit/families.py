"""Which models are kin, for the audit of self-preference."""

import re

_PROVIDER = re.compile(r"\b(?:openai|anthropic|google|gemini)(?:-[a-z]+)?:")
_FAMILIES = {
    "openai": r"(?:chat)?gpt|o[134]\b|codex|openai",
    "anthropic": r"claude|opus|sonnet|haiku|anthropic",
    "google": r"gemini|gemma|palm|bard",
    "meta": r"llama",
    "mistral": r"m[ai]g?[a-z]?stral|mixtral|ministral",
    "deepseek": r"deepseek",
    "qwen": r"qwen|qwq|tongyi",
    "moonshot": r"kimi|moonshot",
    "zhipu": r"(?:chat)?glm",
    "xai": r"grok",
}


def family(name: str) -> str:
    """The maker of a well-known model. For any other name it is the first word, so `acme-7b` is kin to `acme-70b`."""
    name = _PROVIDER.sub("", name.casefold().partition("@")[0]).replace("_", "-")  # a wire format is not a maker
    found = [
        (hit.start(), maker) for maker, pattern in _FAMILIES.items() if (hit := re.search(rf"\b(?:{pattern})", name))
    ]
    if found:
        return min(found)[1]
    word = re.search(r"[^\W\d]+", re.sub(r"^[a-z-]+:(?=[a-z])", "", name).rpartition("/")[2])
    return word[0] if word else name

"""Parse MODEL as users write it, `provider:name[@BASE_URL]`, and keep its secrets out of messages."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from transect.errors import InputError


class ModelProvider(NamedTuple):
    """A provider's default address and its environment variables."""

    url: str
    url_variables: tuple[str, ...]
    key_variables: tuple[str, ...]
    price_list: str  # its id in genai-prices


_OPENAI = ModelProvider("https://api.openai.com/v1", ("OPENAI_BASE_URL",), ("OPENAI_API_KEY",), "openai")
PROVIDERS = {
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "anthropic": ModelProvider(
        "https://api.anthropic.com", ("ANTHROPIC_BASE_URL",), ("ANTHROPIC_API_KEY",), "anthropic"
    ),
    "gemini": ModelProvider(
        "https://generativelanguage.googleapis.com",
        ("GOOGLE_GEMINI_BASE_URL", "GEMINI_BASE_URL"),
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "google",
    ),
    "openrouter": ModelProvider(
        "https://openrouter.ai/api/v1", ("OPENROUTER_BASE_URL",), ("OPENROUTER_API_KEY",), "openrouter"
    ),
}
_ALIASES = {"google": "gemini", "openai-responses": "openai"}
_ADDRESS = re.compile(r"@(?=https?://)", re.IGNORECASE)
_ADDRESS_WITHOUT_SCHEME = re.compile(r"://|@(localhost|[\w.-]+:\d+(/|$)|[\w-]+(\.[\w-]+)+/)")
_SECRET_NAME = re.compile(r"key|token|secret|sig|auth|pass|code", re.IGNORECASE)
_KEY_SHAPE = re.compile(r"\b(sk-|AIza)[\w*.-]{6,}")  # providers echo part of a key that they refuse
_EXAMPLE = "Write provider:name, or openai-chat:NAME@http://127.0.0.1:8080/v1 for a compatible server."


@dataclass(frozen=True)
class ModelSpec:
    """A model's name, address and credentials."""

    provider: str
    model: str
    url: str  # without credentials or a query
    key_variable: str
    key: str = field(repr=False)
    login: tuple[str, ...] = field(repr=False)  # the user and password of the address, if it has them
    query: str = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"

    @property
    def at_vendor(self) -> bool:
        """Whether the address is the vendor's own, not a gateway or a compatible server."""
        return self.url == PROVIDERS[self.provider].url

    @property
    def basic_login(self) -> str:
        return b64encode(":".join(self.login).encode()).decode()

    @property
    def identity(self) -> tuple[object, ...]:
        """The model's part of a cache key. It leaves out credentials, so that a new API key keeps the cache."""
        query = [pair for pair in parse_qsl(self.query) if not _SECRET_NAME.search(pair[0])]
        return self.provider, self.model, self.url, query

    def redact(self, text: str) -> str:
        """`text` without this model's secrets."""
        queried = [value for name, value in parse_qsl(self.query) if _SECRET_NAME.search(name)]
        for secret in (self.query, self.key, self.basic_login, *self.login, *queried):
            if len(secret) > 3:  # a shorter one is a placeholder, and hiding it would garble the message
                text = text.replace(secret, "[hidden]")
        return _KEY_SHAPE.sub("[hidden]", text)


def parse_spec(text: str, key_variable: str | None = None) -> ModelSpec:
    """Read MODEL, and take its key and its default address from the environment."""
    name, *address = _ADDRESS.split(text.strip(), maxsplit=1)
    shown = repr(re.split(r"@|//", name)[0])
    provider, _, model = name.partition(":")
    provider = _ALIASES.get(provider.lower(), provider.lower())
    if provider not in PROVIDERS or not model:
        known = f"The providers are {', '.join(PROVIDERS)}."
        raise InputError(f"{shown} is neither provider:name nor a model in transect.toml", remedy=f"{_EXAMPLE} {known}")
    if _ADDRESS_WITHOUT_SCHEME.search(model):
        raise InputError(f"the address of {shown} must follow an @ and start with http:// or https://", remedy=_EXAMPLE)

    vendor = PROVIDERS[provider]
    url_variable, url = ("", address[0]) if address else _first_set(vendor.url_variables)
    parts = _split_url(url or vendor.url, url_variable or f"the address of {shown}")
    if provider == "openrouter" and not url and "/" not in model:
        raise InputError(f"{shown} lacks the model's maker", remedy="Write openrouter:MAKER/NAME.")

    key_variable, key = _first_set(vendor.key_variables if key_variable is None else (key_variable,))
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{key_variable} holds characters that no key has", remedy="Copy the key again.")
    login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else ()
    return ModelSpec(provider, model, _base_url(parts, provider), key_variable, key, login, parts.query)


def _split_url(url: str, description: str) -> SplitResult:
    """The error names the URL by its `description`, since the URL itself may hold a secret."""
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid or re.search(r"\s", url):
        raise InputError(f"{description} is not a valid http:// or https:// URL")
    return parts


def _base_url(parts: SplitResult, provider: str) -> str:
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    if provider in ("anthropic", "gemini"):  # their clients add the version themselves
        path = re.sub(r"/v1(beta)?$", "", path)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{path}"


def _first_set(variables: tuple[str, ...]) -> tuple[str, str]:
    for variable in variables:
        if value := os.environ.get(variable, "").strip():
            return variable, value
    return variables[0], ""

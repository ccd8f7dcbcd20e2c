"""Short ways to ask a model from a test."""

import asyncio

from transect.errors import ServiceError
from transect.models.protocol import Message, Request
from transect.models.session import Models
from transect.models.settings import ModelSettings

PROVIDERS = ["openai", "openai-chat", "anthropic", "gemini", "openrouter"]
NAMES = {"anthropic": "claude-sonnet-4-6", "gemini": "gemini-3.5-flash", "openrouter": "anthropic/claude-sonnet-4.6"}


def spec_of(server, provider):
    return server.spec(provider, NAMES.get(provider, "gpt-4.1"))


def request(text="Is it so?", **fields):
    return Request((Message("user", text),), **fields)


def ask_all(spec, requests, *, accept=None, **settings):
    """Ask them at once, as one command would. Gives each one's reply or error, and the bill."""
    models = Models(ModelSettings(**settings))

    async def one(model, asked):
        try:
            return await model.ask(request(asked) if isinstance(asked, str) else asked, accept=accept)
        except ServiceError as error:
            return error

    async def main():
        async with models:
            model = models.get(spec)
            return await asyncio.gather(*(one(model, asked) for asked in requests))

    return asyncio.run(main()), models.bill()


def ask(spec, asked="Is it so?", **options):
    return ask_all(spec, [asked], **options)[0][0]


def numbered(count):
    return [f"question {n}" for n in range(count)]

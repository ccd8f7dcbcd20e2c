import asyncio

import pytest

from tests.standins.model_server import ModelServer
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.records import Question
from transect.systems.agents.builtin import React
from transect.systems.settings import AgentSettings
from transect.web.protocol import Hit, Page, PageError

WIDE = Question(task_id="t", prompt="List the moons.", kind="wide", columns=("Moon", "Radius"), key=("Moon",))


class SmallWeb:
    pages = {
        "https://moons.test/": "Two moons go round the planet, and both are small.\n\n"
        "| Moon | Radius |\n| --- | --- |\n| Alda | 11 |\n| Brin | 6 |",
        "https://moons.test/long": "Nothing to see here. " * 400,
    }

    async def search(self, query, *, language="", limit=10):
        return [Hit(url, "Moons", text[:50]) for url, text in self.pages.items()]

    async def open(self, url):
        if url not in self.pages:
            raise PageError("there is no such page")
        return Page(url, "Moons", self.pages[url])


@pytest.fixture
def ask():
    """Run an agent against a stand-in model over HTTP. Gives the answer, and the calls that the model got."""

    def run(respond, agent=React, question=WIDE, web=None, repeats=(0,), provider="openai-chat", **settings):
        async def work(spec):
            async with Models(ModelSettings()) as models:
                parts = (web or SmallWeb(),) if "web" in agent.__dataclass_fields__ else ()
                system = agent(models.get(spec), *parts, AgentSettings(**settings))
                return [await system.answer(question, repeat) for repeat in repeats][-1]

        with ModelServer(respond) as server:
            return asyncio.run(work(server.spec(provider))), server.calls

    return run

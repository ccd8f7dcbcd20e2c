"""What every judge shares: its prompts, and asking for one verdict or for a numbered list of them."""

from functools import cache, partial

from transect.judges.parse import Opinion, read_opinion, read_opinions
from transect.models.prompts import read_prompt
from transect.models.protocol import Model, Reply, Request

prompt = partial(read_prompt, "transect.judges")


async def ask_one(model: Model, request: Request) -> tuple[Opinion, Reply]:
    read = cache(read_opinion)
    reply = await model.ask(request, accept=lambda reply: read(reply.text) is not None)
    opinion = read(reply.text)
    assert opinion is not None
    return opinion, reply


async def ask_many(model: Model, request: Request, count: int) -> tuple[list[Opinion], Reply]:
    """A reply that skips an item is unreadable as a whole, since it may have lost count."""
    reply = await model.ask(request, accept=lambda reply: len(read_opinions(reply.text, count)) == count)
    opinions = read_opinions(reply.text, count)
    return [opinions[number] for number in range(1, count + 1)], reply

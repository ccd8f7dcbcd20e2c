"""The citation judge: does the page that an agent read say what its report cites it for?"""

import asyncio
from collections.abc import Mapping, Sequence

from transect.judges.ask import ask_many, prompt
from transect.judges.fence import fence
from transect.judges.parse import verdicts_schema
from transect.judges.usage import Account
from transect.models.protocol import Message, Model, Request
from transect.records import Citation


async def judge_citations(
    model: Model, citations: Sequence[Citation], pages: Mapping[str, str], account: Account
) -> tuple[Citation, ...]:
    """Set `supports` on the citations whose page, by its cited URL, is in `pages`. One call covers a page."""
    judged = list(citations)

    async def ask(url: str) -> None:
        places = [at for at, citation in enumerate(citations) if citation.url == url and citation.claim]
        if not places:
            return
        claims = "\n".join(f"{number}. {citations[at].claim}" for number, at in enumerate(places, 1))
        turn = f"{fence('page', pages[url])}\n\n{fence('claims', claims)}"
        messages = (Message("system", prompt("citation")), Message("user", turn))
        request = Request(messages, schema=verdicts_schema(met="boolean"), expected_output=12 * len(places))
        with account.attempt():
            opinions, reply = await ask_many(model, request, len(places))
            account.usage += reply.usage
            for at, opinion in zip(places, opinions, strict=True):
                judged[at] = citations[at].replace(supports=opinion.met)

    await asyncio.gather(*map(ask, pages))
    return tuple(judged)

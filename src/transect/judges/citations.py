"""The citation judge: does the page that an agent read support the claim that cites it?"""

import asyncio
from collections.abc import Mapping, Sequence

from transect.judges.ask import CallLog, ask_many, prompt
from transect.judges.parse import verdicts_schema
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Request
from transect.records import Citation


async def judge_citations(
    model: Model, citations: Sequence[Citation], pages: Mapping[str, str], log: CallLog
) -> tuple[Citation, ...]:
    """Set `supports` on the citations whose page, by its cited URL, is in `pages`. One call covers a page."""
    judged = list(citations)

    async def ask(url: str) -> None:
        indexes = [index for index, citation in enumerate(citations) if citation.url == url and citation.claim]
        if not indexes:
            return
        claims = "\n".join(f"{number}. {citations[index].claim}" for number, index in enumerate(indexes, 1))
        turn = f"{fence('page', pages[url])}\n\n{fence('claims', claims)}"
        messages = (Message("system", prompt("citation")), Message("user", turn))
        request = Request(messages, schema=verdicts_schema(met="boolean"), expected_output=12 * len(indexes))
        with log.attempt():
            verdicts, reply = await ask_many(model, request, len(indexes))
            log.usage += reply.usage
            for index, verdict in zip(indexes, verdicts, strict=True):
                judged[index] = citations[index].replace(supports=verdict.met)

    await asyncio.gather(*map(ask, pages))
    return tuple(judged)

"""The table judge: it rules on what the rules leave in doubt, and on nothing else."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from transect.errors import ServiceError
from transect.judges.ask import ask_many, ask_one, prompt
from transect.judges.fence import fence
from transect.judges.parse import Opinion, read_opinion, verdict_schema, verdicts_schema
from transect.judges.usage import Account
from transect.models.protocol import Message, Model, Reply, Request
from transect.records import Doubt, Ruling, Table, Task, Usage, digest

_PAIRS_A_CALL = 80
_CHARACTERS_A_CALL = 12_000
_QUESTION_SHOWN = 300  # characters: enough to tell what the members are
_ENTITY_ROWS = 20  # a table's subject shows in its first rows
_ORDER = ("header", "key", "cell")
_SCHEMA = verdicts_schema(same="boolean")
_TOKENS_A_PAIR = 12


def table_prompt_hash() -> str:
    return digest(prompt("table") + prompt("entity"))[:8]


class TableJudging:
    """One judge's rulings on one task. A pair is asked once, whichever answers, systems or runs it turns up in."""

    def __init__(self, model: Model, task: Task, *, judge: str = "") -> None:
        assert isinstance(task.gold, Table)
        self.rulings: dict[Doubt, Ruling] = {}
        self.failed: dict[Doubt, ServiceError] = {}
        self.usage = Usage()
        self._model, self._task, self._table, self._judge = model, task, task.gold, judge or model.name
        self._rules = {column.name: " ".join(column.instruction.split()) for column in task.gold.columns}

    async def settle(self, doubts: Iterable[Doubt]) -> None:
        """Put each doubt in `rulings`, or in `failed` with the reason."""
        fresh = set(doubts) - self.rulings.keys() - self.failed.keys()
        unknown = []
        for doubt in sorted(fresh, key=lambda doubt: (_ORDER.index(doubt.about), doubt)):
            known = self._model.cached(self._memory(doubt))
            if known and (opinion := read_opinion(known.text)):
                self._rule(doubt, opinion)
            else:
                unknown.append(doubt)
        await asyncio.gather(*map(self._ask, _batches(unknown)))

    async def is_about_entity(self, reply: str, account: Account) -> Opinion:
        """DeepWideSearch's check that an answer has found the subject that the question hides."""
        rows = 0
        lines = [line for line in reply.splitlines() if line.count("|") < 2 or (rows := rows + 1) <= _ENTITY_ROWS]
        shown = (fence("question", self._task.prompt), f"True subject: {self._table.entity}")
        turn = "\n\n".join((*shown, fence("answer", "\n".join(lines))))
        schema = verdict_schema(explanation="string", met="boolean")
        request = Request(
            (Message("system", prompt("entity")), Message("user", turn)), schema=schema, expected_output=60
        )
        opinion, got = await ask_one(self._model, request)
        account.usage += got.usage
        return opinion

    async def _ask(self, doubts: Sequence[Doubt]) -> None:
        account = Account()
        with account.attempt():
            opinions, reply = await ask_many(self._model, self._request(doubts), len(doubts))
            account.usage += reply.usage
            kept = []
            for doubt, opinion in zip(doubts, opinions, strict=True):
                self._rule(doubt, opinion)
                text = json.dumps({"same": opinion.met, "explanation": opinion.explanation})
                kept.append((self._memory(doubt), Reply(Message("assistant", text), reply.model, Usage())))
            self._model.keep(kept)
        self.usage += account.usage
        if account.error and account.error.kind in ("too-long", "cut-off") and len(doubts) > _PAIRS_A_CALL // 8:
            await asyncio.gather(self._ask(doubts[: len(doubts) // 2]), self._ask(doubts[len(doubts) // 2 :]))
        elif account.error:
            self.failed |= dict.fromkeys(doubts, account.error)

    def _rule(self, doubt: Doubt, opinion: Opinion) -> None:
        reason = opinion.explanation or f"the judge finds them {'the same' if opinion.met else 'different'}"
        self.rulings[doubt] = Ruling(opinion.met, self._judge, reason)

    def _memory(self, doubt: Doubt) -> Request:
        """The key under which one pair's ruling is cached. It is never sent."""
        return replace(self._request([doubt]), scope="ruling")

    def _request(self, doubts: Sequence[Doubt]) -> Request:
        question = " ".join(self._task.prompt.split())
        lines = [f"The question begins: {_literal(question[:_QUESTION_SHOWN])}"]
        stated: dict[str, str] = {}
        numbered = enumerate(doubts, 1)
        for (about, column), group in groupby(numbered, lambda item: _section(item[1])):
            lines.append(
                "headers"
                if about == "header"
                else f"{'members' if about == 'key' else 'cells'}, column {_literal(column)}"
            )
            if rule := self._rules.get(column):
                lines.append(f"rule: as for {_literal(stated[rule])}" if rule in stated else f"rule: {rule}")
                stated.setdefault(rule, column)
            lines += [f"{number}. {_literal([doubt.gold, doubt.answer])}" for number, doubt in group]
        messages = (Message("system", prompt("table")), Message("user", "\n".join(lines)))
        return Request(messages, schema=_SCHEMA, expected_output=_TOKENS_A_PAIR * len(doubts))


def _section(doubt: Doubt) -> tuple[str, str]:
    return doubt.about, "" if doubt.about == "header" else doubt.column


def _literal(value: object) -> str:
    """JSON keeps a cell on its own line and inside its quotes, whatever it holds."""
    return json.dumps(value, ensure_ascii=False).replace("\u2028", " ").replace("\u2029", " ").replace("\x85", " ")


def _batches(doubts: Sequence[Doubt]) -> Iterator[list[Doubt]]:
    batch: list[Doubt] = []
    size = 0
    for doubt in doubts:
        batch.append(doubt)
        size += len(doubt.gold) + len(doubt.answer)
        if len(batch) == _PAIRS_A_CALL or size >= _CHARACTERS_A_CALL:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

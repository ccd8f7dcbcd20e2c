"""The table judge: it rules on what the rules leave in doubt, and on nothing else."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from transect.errors import ServiceError
from transect.judges.ask import CallLog, ask_many, ask_one, prompt
from transect.judges.parse import ParsedVerdict, parse_verdict, verdict_schema, verdicts_schema
from transect.models.prompts import fence
from transect.models.protocol import Message, Model, Reply, Request
from transect.records import Doubt, Ruling, Table, Task, Usage, digest

_PAIRS_PER_CALL = 80
_CHARACTERS_PER_CALL = 12_000
_QUESTION_SHOWN = 300  # characters: enough to tell what the members are
_ENTITY_ROWS = 20  # a table's subject shows in its first rows
_ORDER = ("header", "key", "cell")
_SCHEMA = verdicts_schema(same="boolean")
_TOKENS_PER_PAIR = 12


def table_prompt_hash() -> str:
    """The hash of the table judge's prompts, for the signature."""
    return digest(prompt("table") + prompt("entity"))[:8]


class TableJudging:
    """One judge's rulings on one task. Each doubt is asked once, in however many answers or runs it occurs."""

    def __init__(self, model: Model, task: Task, *, judge: str = "") -> None:
        assert isinstance(task.gold, Table)
        self.rulings: dict[Doubt, Ruling] = {}
        self.failed: dict[Doubt, ServiceError] = {}
        self.usage = Usage()
        self._model, self._task, self._table, self._judge = model, task, task.gold, judge or model.name
        self._instructions = {column.name: " ".join(column.instruction.split()) for column in task.gold.columns}

    async def settle(self, doubts: Iterable[Doubt]) -> None:
        """Put each doubt in `rulings`, or in `failed` with the reason."""
        fresh = set(doubts) - self.rulings.keys() - self.failed.keys()
        to_ask = []
        for doubt in sorted(fresh, key=lambda doubt: (_ORDER.index(doubt.about), doubt)):
            cached = self._model.cached(self._cache_request(doubt))
            if cached and (verdict := parse_verdict(cached.text)):
                self._record(doubt, verdict)
            else:
                to_ask.append(doubt)
        await asyncio.gather(*map(self._ask, _batches(to_ask)))

    async def is_about_entity(self, reply: str, log: CallLog) -> ParsedVerdict:
        """DeepWideSearch's check that an answer has found the subject that the question hides."""
        shown = (fence("question", self._task.prompt), f"True subject: {self._table.entity}")
        turn = "\n\n".join((*shown, fence("answer", _with_first_rows(reply))))
        schema = verdict_schema(explanation="string", met="boolean")
        request = Request(
            (Message("system", prompt("entity")), Message("user", turn)), schema=schema, expected_output=60
        )
        verdict, received = await ask_one(self._model, request)
        log.usage += received.usage
        return verdict

    async def _ask(self, doubts: Sequence[Doubt]) -> None:
        log = CallLog()
        with log.attempt():
            verdicts, reply = await ask_many(self._model, self._request(doubts), len(doubts))
            log.usage += reply.usage
            entries = []
            for doubt, verdict in zip(doubts, verdicts, strict=True):
                self._record(doubt, verdict)
                text = json.dumps({"same": verdict.met, "explanation": verdict.explanation})
                entries.append((self._cache_request(doubt), Reply(Message("assistant", text), reply.model, Usage())))
            self._model.keep(entries)
        self.usage += log.usage
        # A call that was too large is split in two, down to an eighth of the usual size.
        if log.error and log.error.kind in ("too-long", "cut-off") and len(doubts) > _PAIRS_PER_CALL // 8:
            await asyncio.gather(self._ask(doubts[: len(doubts) // 2]), self._ask(doubts[len(doubts) // 2 :]))
        elif log.error:
            self.failed |= dict.fromkeys(doubts, log.error)

    def _record(self, doubt: Doubt, verdict: ParsedVerdict) -> None:
        reason = verdict.explanation or f"the judge finds them {'the same' if verdict.met else 'different'}"
        self.rulings[doubt] = Ruling(verdict.met, self._judge, reason)

    def _cache_request(self, doubt: Doubt) -> Request:
        """The request under which one doubt's ruling is cached. It is never sent."""
        return replace(self._request([doubt]), scope="ruling")

    def _request(self, doubts: Sequence[Doubt]) -> Request:
        question = " ".join(self._task.prompt.split())
        lines = [f"The question begins: {_as_json(question[:_QUESTION_SHOWN])}"]
        stated: dict[str, str] = {}
        numbered = enumerate(doubts, 1)
        for (about, column), group in groupby(numbered, lambda item: _section(item[1])):
            lines.append(
                "headers"
                if about == "header"
                else f"{'members' if about == 'key' else 'cells'}, column {_as_json(column)}"
            )
            if rule := self._instructions.get(column):
                lines.append(f"rule: as for {_as_json(stated[rule])}" if rule in stated else f"rule: {rule}")
                stated.setdefault(rule, column)
            lines += [f"{number}. {_as_json([doubt.gold, doubt.answer])}" for number, doubt in group]
        messages = (Message("system", prompt("table")), Message("user", "\n".join(lines)))
        return Request(messages, schema=_SCHEMA, expected_output=_TOKENS_PER_PAIR * len(doubts))


def _with_first_rows(reply: str) -> str:
    """The reply's prose, and only the first rows of its tables."""
    lines, rows = [], 0
    for line in reply.splitlines():
        is_row = line.count("|") >= 2
        rows += is_row
        if not is_row or rows <= _ENTITY_ROWS:
            lines.append(line)
    return "\n".join(lines)


def _section(doubt: Doubt) -> tuple[str, str]:
    return doubt.about, "" if doubt.about == "header" else doubt.column


def _as_json(value: object) -> str:
    """JSON keeps a cell on its own line and inside its quotes, whatever it holds."""
    return json.dumps(value, ensure_ascii=False).replace("\u2028", " ").replace("\u2029", " ").replace("\x85", " ")


def _batches(doubts: Sequence[Doubt]) -> Iterator[list[Doubt]]:
    batch: list[Doubt] = []
    size = 0
    for doubt in doubts:
        batch.append(doubt)
        size += len(doubt.gold) + len(doubt.answer)
        if len(batch) == _PAIRS_PER_CALL or size >= _CHARACTERS_PER_CALL:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

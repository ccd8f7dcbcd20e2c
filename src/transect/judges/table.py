"""The table judge: it rules on what the rules leave in doubt, and on nothing else.

A call holds the text of one answer only, and its rulings apply to that answer only. So an instruction that one system
plants in a cell cannot change the score of another. `table_prompt.py` writes the messages.
"""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from transect.errors import ServiceError
from transect.judges.ask import CallLog
from transect.judges.parse import ParsedVerdict, parse_verdict
from transect.judges.table_prompt import MAX_SHOWN_CELL, Item, Lists, items_for, row_text, system_message, user_message
from transect.judges.table_reply import SCHEMA, ListedPair, TableReply, parse_reply
from transect.models.protocol import Message, Model, Reply, Request
from transect.models.structured import ask_parsed
from transect.records import Doubt, Ruling, Task, Usage, digest
from transect.tables.gold import PreparedGold
from transect.tables.grade import TableResult
from transect.tables.rows.leftovers import LeftoverLists
from transect.tables.select_table import AnswerRow

T = TypeVar("T")

_ITEMS_PER_CALL = 100
_ROWS_PER_CALL = 100  # to pair; like the items, they set the length of the reply
_CHARACTERS_PER_PART = 40_000  # for each of a call's items, members and rows
_SMALLEST_SPLIT = 10  # items, members and rows in a call
_TOKENS_PER_ITEM = 12
_TOKENS_PER_PAIR = 40


class _Call(NamedTuple):
    items: Sequence[Item]
    lists: Lists | None


class _Pair(NamedTuple):
    member: AnswerRow
    row: AnswerRow
    listed: ListedPair


class TableJudging:
    """One judge's rulings on one answer. Each doubt is asked once, and is cached for later runs on the same reply."""

    def __init__(self, model: Model, task: Task, gold: PreparedGold, reply: str, *, judge: str = "") -> None:
        self.rulings: dict[Doubt, Ruling] = {}
        self.failed: dict[Doubt, ServiceError] = {}
        self.usage = Usage()
        self._model, self._gold, self._judge = model, gold, judge or model.name
        self._system = Message("system", system_message(task, gold), ends_prefix=True)
        self._attachments = task.attachments
        self._cache_scope = f"ruling:{digest(json.dumps(reply))}"
        self._pairs: list[_Pair] = []  # from this round's calls
        self._pairing_log = CallLog()

    async def settle_in_rounds(
        self, result: TableResult, grade_again: Callable[[Mapping[Doubt, Ruling]], TableResult]
    ) -> TableResult:
        """Ask and grade in turn: a ruling on a header raises doubts about keys, and one on a key about cells.

        It stops at a failure, and after a round with no new ruling. A doubt that is then open stays in the bounds.
        """
        used = 0  # rulings that `result` was graded with
        while result.doubts:
            if len(self.rulings) == used and not self.failed:
                await self.settle(result)
            if len(self.rulings) == used:
                break
            result, used = grade_again(self.rulings), len(self.rulings)
        return result

    async def settle(self, result: TableResult, *more: Doubt) -> None:
        """Put the result's doubts, and any `more`, in `rulings`, or in `failed` with the reason."""
        doubts = [doubt for doubt in (*more, *result.doubts) if doubt not in self.rulings and doubt.about != "rows"]
        leftovers = result.leftovers
        if leftovers:  # pairing the lists settles every key in them
            doubts = [doubt for doubt in doubts if doubt.about != "key"]
        self._pairs, self._pairing_log = [], CallLog()
        items = [item for item in items_for(doubts, result) if not self._load_ruling(item)]
        lists = [part for part in _parts_of(leftovers) if not self._load_pairs(part)]
        await asyncio.gather(*map(self._ask, _calls(items, lists)))
        if leftovers and (error := self._pairing_log.error):
            self.failed[leftovers.doubt] = error
        elif leftovers:
            self._record_pairs(leftovers)

    async def _ask(self, call: _Call) -> None:
        log = CallLog()
        with log.attempt():
            parse = partial(parse_reply, items=len(call.items), lists=call.lists)
            said, reply = await ask_parsed(self._model, self._request(call), parse)
            log.usage += reply.usage
            for item, verdict in zip(call.items, said.verdicts, strict=True):
                self._record(item.doubt, verdict)
            if call.lists:
                self._add_pairs(call.lists, said.pairs)
            self._cache_parts(call, said, reply.model)
        self.usage += log.usage
        if log.error and log.error.kind in ("too-long", "cut-off") and (halves := _halves(call, log.error.kind)):
            await asyncio.gather(*map(self._ask, halves))
        elif log.error:
            self.failed |= {item.doubt: log.error for item in call.items}
            if call.lists:
                self._pairing_log.errors.append(log.error)

    def _cache_parts(self, call: _Call, said: TableReply, model: str) -> None:
        """Cache each part by itself, so that a person's label on one cell does not have the others asked again."""
        parts: list[tuple[_Call, object]] = [
            (_Call([item], None), {"same": verdict.met, "explanation": verdict.explanation})
            for item, verdict in zip(call.items, said.verdicts, strict=True)
        ]
        if call.lists:
            parts.append((_Call([], call.lists), {"pairs": [pair._asdict() for pair in said.pairs]}))
        self._model.keep(
            [
                (self._cache_request(part), Reply(Message("assistant", json.dumps(fields)), model, Usage()))
                for part, fields in parts
            ]
        )

    def _load_ruling(self, item: Item) -> bool:
        """Record an item's cached ruling, if it has one."""
        cached = self._model.cached(self._cache_request(_Call([item], None)))
        if cached and (verdict := parse_verdict(cached.text)):
            self._record(item.doubt, verdict)
            return True
        return False

    def _load_pairs(self, lists: Lists) -> bool:
        """Add the cached pairs of these lists, if they have any."""
        cached = self._model.cached(self._cache_request(_Call([], lists)))
        if cached and (said := parse_reply(cached.text, 0, lists)):
            self._add_pairs(lists, said.pairs)
            return True
        return False

    def _record(self, doubt: Doubt, verdict: ParsedVerdict) -> None:
        reason = verdict.explanation or f"the judge finds them {'the same' if verdict.met else 'different'}"
        self.rulings[doubt] = Ruling(verdict.met, self._judge, reason)

    def _add_pairs(self, lists: Lists, pairs: Sequence[ListedPair]) -> None:
        self._pairs += [_Pair(lists.members[pair.member - 1], lists.rows[pair.row - 1], pair) for pair in pairs]

    def _record_pairs(self, leftovers: LeftoverLists) -> None:
        """Record the pairs, and the rulings on their cells, which save a second call.

        A cell that the judge passed over or saw shortened gets no ruling, and is asked about in the next round.
        """
        gold = self._gold
        self.rulings[leftovers.doubt] = leftovers.ruling(((pair.member, pair.row) for pair in self._pairs), self._judge)
        self._pairs.sort(key=lambda pair: (gold.sort_key(pair.member.cells), gold.sort_key(pair.row.cells)))
        for member, row, listed in self._pairs:
            for column in gold.attributes:
                name, expected, answer = gold.names[column], member.cells[column] or "", row.cells[column] or ""
                doubt = Doubt("cell", name, expected, answer)
                is_named_once = (name in listed.same) != (name in listed.different)
                if is_named_once and max(len(expected), len(answer)) <= MAX_SHOWN_CELL and doubt not in self.rulings:
                    self._record(doubt, ParsedVerdict(name in listed.same))

    def _request(self, call: _Call) -> Request:
        pairs = min(len(call.lists.members), len(call.lists.rows)) if call.lists else 0
        return Request(
            (self._system, Message("user", user_message(call.items, call.lists), attachments=self._attachments)),
            schema=SCHEMA,
            expected_output=_TOKENS_PER_ITEM * len(call.items) + _TOKENS_PER_PAIR * pairs,
        )

    def _cache_request(self, call: _Call) -> Request:
        """The request under which one part of a call is cached. It is never sent."""
        return replace(self._request(call), scope=self._cache_scope)


def _parts_of(leftovers: LeftoverLists | None) -> list[Lists]:
    """The lists in parts that fit a call. Every row meets every member in exactly one part."""
    if leftovers is None:
        return []

    def size(row: AnswerRow) -> int:
        return len(row_text(row.cells))

    members = list(_batches(leftovers.members, size, len(leftovers.members)))
    return [Lists(some, rows) for rows in _batches(leftovers.rows, size, _ROWS_PER_CALL) for some in members]


def _calls(items: Sequence[Item], lists: Sequence[Lists]) -> list[_Call]:
    def size(item: Item) -> int:
        return len(item.doubt.gold) + len(item.doubt.answer) + len(item.context)

    return [_Call(batch or [], part) for batch, part in zip_longest(_batches(items, size, _ITEMS_PER_CALL), lists)]


def _batches(values: Sequence[T], size: Callable[[T], int], most: int) -> Iterator[list[T]]:
    batch: list[T] = []
    characters = 0
    for value in values:
        batch.append(value)
        characters += size(value)
        if len(batch) == most or characters >= _CHARACTERS_PER_PART:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _halves(call: _Call, error_kind: str) -> list[_Call]:
    """Two calls in place of one whose prompt was "too-long" or whose reply was "cut-off". None if it is small."""
    items, lists = call
    if items and lists:
        return [_Call(items, None), _Call([], lists)]
    if lists is None:
        return [_Call(half, None) for half in _split(items)] if len(items) > _SMALLEST_SPLIT else []
    members, rows = lists
    if error_kind == "too-long" and len(members) > max(len(rows), _SMALLEST_SPLIT):
        return [_Call([], Lists(half, rows)) for half in _split(members)]
    return [_Call([], Lists(members, half)) for half in _split(rows)] if len(rows) > _SMALLEST_SPLIT else []


def _split(values: Sequence[T]) -> tuple[Sequence[T], Sequence[T]]:
    return values[: len(values) // 2], values[len(values) // 2 :]

"""The two files of a pairwise comparison: the items (pairs of answers), and the judges' verdicts on them."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import Field

from transect.audit.bias import model_family
from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import find_field, quoted, to_text
from transect.formats.fields import is_transect_line, transect_record
from transect.records import Record
from transect.records.attachments import Attachments

Winner = Literal["a", "b", "tie"]
Order = Literal["ab", "ba"]  # in which the two answers are shown
ORDERS: tuple[Order, ...] = ("ab", "ba")
POINTS_FOR_A: dict[Winner, float] = {"a": 1.0, "tie": 0.5, "b": 0.0}
ALL_SETS = "all"  # the total over all sets, and the set of an item that names none
_WINNER_VALUES: dict[str, Winner] = {"a": "a", "b": "b", "tie": "tie", "draw": "tie", "equal": "tie"}


class Pair(Record):
    """Two answers to one prompt, with the choices of any people who compared them."""

    item_id: str
    set: str = ALL_SETS
    task_id: str = ""
    prompt: str = ""
    a: str = ""
    b: str = ""
    human: tuple[Winner, ...] = ()
    system_a: str = ""
    system_b: str = ""
    family_a: str = ""
    family_b: str = ""
    attachments: Attachments = ()

    @property
    def cluster(self) -> str:
        """The unit of every statistic. Items of one task are not independent."""
        return self.task_id or self.item_id

    @property
    def label(self) -> Winner | None:
        """The people's most common choice, or a tie when they are split. None if nobody chose."""
        if len(self.human) <= 1:
            return self.human[0] if self.human else None
        (winner, votes), *others = Counter(self.human).most_common(2)
        return "tie" if others and others[0][1] == votes else winner

    @property
    def human_points(self) -> float:
        """The people's mean choice, from 0 for b to 1 for a. At least one person must have chosen."""
        return fmean(POINTS_FOR_A[winner] for winner in self.human)


class _AttachedFiles(Record):
    attachments: Attachments = ()


class Preference(Record):
    """A judge's choice. `winner` is the item's own a or b, whichever was shown first. None means no verdict."""

    item_id: str
    judge: str
    order: Order
    winner: Winner | None
    pass_: int = Field(default=0, validation_alias="pass", serialization_alias="pass")
    family: str = ""  # the judge's
    explanation: str = ""

    @property
    def identity(self) -> tuple[str, str, Order, int]:
        """Two verdicts with the same identity answer the same question."""
        return self.item_id, self.judge, self.order, self.pass_


def read_pairs(path: Path) -> dict[str, Pair]:
    """The items of a JSON Lines, CSV or XLSX file, by id."""
    pairs: dict[str, Pair] = {}
    for row in read_rows(path, expect=("item_id", "a", "b", "human")):
        line, fields = row
        item_id = _text(fields, "item_id", "id")
        if not item_id or item_id in pairs:
            problem = f"item {item_id!r} occurs twice" if item_id else "this item has no item_id"
            remedy = "Give each item one line and its own item_id; several people's labels go in a list in `human`."
            raise InputError(problem, path=path, line=line, remedy=remedy)
        if "winner" in fields and "a" not in fields and "human" not in fields:
            raise InputError(
                "this is a verdict, not an item", path=path, line=line, remedy="Give ITEMS, then VERDICTS."
            )
        has_files = "attachments" in fields and is_transect_line(row, path)
        pairs[item_id] = Pair(
            item_id=item_id,
            set=_text(fields, "set") or ALL_SETS,
            task_id=_text(fields, "task_id"),
            prompt=_text(fields, "prompt"),
            attachments=transect_record(_AttachedFiles, row, path).attachments if has_files else (),
            human=_human_choices(fields.get("human", fields.get("humans")), path, line),
            **_answer_fields(fields, "a"),
            **_answer_fields(fields, "b"),
        )
    if not pairs:
        raise InputError("there are no items", path=path, remedy="Each line needs item_id, a and b.")
    return pairs


def _answer_fields(fields: Mapping[str, Any], side: str) -> dict[str, str]:
    system = _text(fields, f"system_{side}", f"{side}_system", f"model_{side}", f"{side}_model")
    family = _text(fields, f"family_{side}", f"{side}_family") or system
    return {side: _text(fields, side), f"system_{side}": system, f"family_{side}": model_family(family)}


def read_preferences(path: Path, pairs: Mapping[str, Pair]) -> list[Preference]:
    """The judges' verdicts on `pairs`. A line that is repeated counts once."""
    verdicts: dict[tuple[str, str, Order, int], Preference] = {}
    for line, fields in read_rows(path, expect=("item_id", "judge", "order", "winner")):
        verdict = _read_verdict(fields, pairs, path, line)
        if verdicts.setdefault(verdict.identity, verdict).winner != verdict.winner:
            problem = (
                f"{verdict.judge} has two different verdicts on item {verdict.item_id!r} in the order {verdict.order}"
            )
            raise InputError(problem, path=path, line=line, remedy="Number repeated verdicts with a `pass` field.")
    if not verdicts:
        raise InputError("there are no verdicts", path=path, remedy="Each line needs item_id, judge, order and winner.")
    return list(verdicts.values())


def _read_verdict(fields: Mapping[str, Any], pairs: Mapping[str, Pair], path: Path, line: int) -> Preference:
    def error(problem: str) -> InputError:
        remedy = "A verdict has item_id, judge, order (ab or ba) and winner (a, b, tie, or null for none)."
        return InputError(problem, path=path, line=line, remedy=remedy)

    item_id = _text(fields, "item_id", "id")
    judge = _text(fields, "judge") or "judge"
    order = _text(fields, "order").lower() or "ab"
    pass_number = _text(fields, "pass") or "0"
    if item_id not in pairs:
        raise error(f"there is no item {item_id!r}" if item_id else "this verdict has no item_id")
    if "winner" not in fields:
        raise error("this verdict has no `winner`")
    if order not in ORDERS:
        raise error(f"order is {order!r}, not ab or ba")
    if not pass_number.isdecimal():
        raise error(f"pass is {pass_number!r}, not a whole number")
    return Preference(
        item_id=item_id,
        judge=judge,
        order=order,
        winner=_winner(fields["winner"], "winner", path, line),
        pass_=int(pass_number),
        family=model_family(_text(fields, "family", "judge_family") or judge),
        explanation=_text(fields, "explanation"),
    )


def _text(fields: Mapping[str, Any], *names: str) -> str:
    """The first of these fields that the row has, as text."""
    name = find_field(fields, names)
    return to_text(fields[name]).strip() if name else ""


def _winner(value: object, field: str, path: Path, line: int) -> Winner | None:
    text = to_text(value).strip().lower()
    if text and text != "null" and text not in _WINNER_VALUES:
        raise InputError(f"{field} is {quoted(text)}", path=path, line=line, remedy="Use a, b, tie, or null for none.")
    return _WINNER_VALUES.get(text)


def _human_choices(value: object, path: Path, line: int) -> tuple[Winner, ...]:
    """From one choice, a list of them, an object with one for each person, or a list written in a spreadsheet cell."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            value = str(value).replace(";", ",").split(",")
    if isinstance(value, dict):
        value = list(value.values())
    choices = value if isinstance(value, list) else [value]
    return tuple(winner for choice in choices if (winner := _winner(choice, "human", path, line)))

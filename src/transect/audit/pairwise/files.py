"""The two files of a pairwise comparison: the items, and the judges' verdicts on them."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from transect.audit.families import family
from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.values import find_field, quoted, to_text
from transect.records import Record

Side = Literal["a", "b", "tie"]
WORTH: dict[Side, float] = {"a": 1.0, "tie": 0.5, "b": 0.0}
ALL = "all"  # the set of an item that names none
_SIDES: dict[str, Side] = {"a": "a", "b": "b", "tie": "tie", "draw": "tie", "equal": "tie"}


class Pair(Record):
    """Two answers to one prompt, with any people's preferences."""

    item_id: str
    set: str = ALL
    task_id: str = ""  # items of one task are not independent
    prompt: str = ""
    a: str = ""
    b: str = ""
    human: tuple[Side, ...] = ()
    system_a: str = ""
    system_b: str = ""
    family_a: str = ""
    family_b: str = ""

    @property
    def cluster(self) -> str:
        return self.task_id or self.item_id

    @property
    def label(self) -> Side | None:
        """The people's commonest choice, or a tie when they are split."""
        if len(self.human) == 1:
            return self.human[0]
        top = Counter(self.human).most_common(2)
        return None if not top else "tie" if len(top) == 2 and top[0][1] == top[1][1] else top[0][0]


class Preference(Record):
    """A judge's choice. `winner` names the item's own a or b whichever was shown first, and None is no verdict."""

    item_id: str
    judge: str
    order: Literal["ab", "ba"]
    winner: Side | None
    pass_: int = Field(default=0, validation_alias="pass", serialization_alias="pass")
    family: str = ""
    explanation: str = ""


def read_pairs(path: Path) -> dict[str, Pair]:
    pairs: dict[str, Pair] = {}
    for line, fields in read_rows(path, expect=("item_id", "a", "b", "human")):
        name = _text(fields, "item_id", "id")
        if not name or name in pairs:
            problem = f"item {name!r} occurs twice" if name else "this item has no item_id"
            remedy = "Give each item one line and its own item_id; several people's labels go in a list in `human`."
            raise InputError(problem, path=path, line=line, remedy=remedy)
        if "winner" in fields and "a" not in fields and "human" not in fields:
            raise InputError(
                "this is a verdict, not an item", path=path, line=line, remedy="Give ITEMS, then VERDICTS."
            )
        sides: dict[str, str] = {}
        for side in "ab":
            system = _text(fields, f"system_{side}", f"{side}_system", f"model_{side}", f"{side}_model")
            kin = _text(fields, f"family_{side}", f"{side}_family") or system
            sides |= {side: _text(fields, side), f"system_{side}": system, f"family_{side}": family(kin)}
        pairs[name] = Pair(
            item_id=name,
            set=_text(fields, "set") or ALL,
            task_id=_text(fields, "task_id"),
            prompt=_text(fields, "prompt"),
            human=_humans(fields.get("human", fields.get("humans")), path, line),
            **sides,
        )
    if not pairs:
        raise InputError("there are no items", path=path, remedy="Each line needs item_id, a and b.")
    return pairs


def read_preferences(path: Path, pairs: Mapping[str, Pair]) -> list[Preference]:
    found: dict[tuple[str, str, str, int], Preference] = {}
    for line, fields in read_rows(path, expect=("item_id", "judge", "order", "winner")):
        name, judge = _text(fields, "item_id", "id"), _text(fields, "judge") or "judge"
        order, number = _text(fields, "order").lower() or "ab", _text(fields, "pass") or "0"
        problem = ""
        if name not in pairs:
            problem = f"there is no item {name!r}" if name else "this verdict has no item_id"
        elif "winner" not in fields:
            problem = "this verdict has no `winner`"
        elif order not in ("ab", "ba"):
            problem = f"order is {order!r}, not ab or ba"
        elif not number.isdecimal():
            problem = f"pass is {number!r}, not a whole number"
        if problem:
            remedy = "A verdict has item_id, judge, order (ab or ba) and winner (a, b, tie, or null for none)."
            raise InputError(problem, path=path, line=line, remedy=remedy)
        verdict = Preference(
            item_id=name,
            judge=judge,
            order="ab" if order == "ab" else "ba",
            winner=_side(fields["winner"], "winner", path, line),
            pass_=int(number),
            family=family(_text(fields, "family", "judge_family") or judge),
            explanation=_text(fields, "explanation"),
        )
        if found.setdefault((name, judge, order, verdict.pass_), verdict).winner != verdict.winner:
            problem = f"{judge} has two different verdicts on item {name!r} in the order {order}"
            raise InputError(problem, path=path, line=line, remedy="Number repeated verdicts with a `pass` field.")
    if not found:
        raise InputError("there are no verdicts", path=path, remedy="Each line needs item_id, judge, order and winner.")
    return list(found.values())


def _text(fields: Mapping[str, Any], *names: str) -> str:
    name = find_field(fields, names)
    return to_text(fields[name]).strip() if name else ""


def _side(value: object, field: str, path: Path, line: int) -> Side | None:
    text = to_text(value).strip().lower()
    if text and text != "null" and text not in _SIDES:
        raise InputError(f"{field} is {quoted(text)}", path=path, line=line, remedy="Use a, b, tie, or null for none.")
    return _SIDES.get(text)


def _humans(value: object, path: Path, line: int) -> tuple[Side, ...]:
    if isinstance(value, str):  # a list in a spreadsheet's cell
        try:
            value = json.loads(value)
        except ValueError:
            value = str(value).replace(";", ",").split(",")
    values = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return tuple(side for each in values if (side := _side(each, "human", path, line)))

"""Read the table judge's reply: a verdict on each numbered item, and the pairs that it found in the lists."""

import re
from typing import NamedTuple

from transect.judges.parse import ParsedVerdict, parse_verdicts, verdict_schema
from transect.judges.table_prompt import Lists
from transect.models.structured import json_reply
from transect.records import object_schema

_NAMES = {"type": "array", "items": {"type": "string"}}
_PAIR = object_schema(member={"type": "integer"}, row={"type": "integer"}, same=_NAMES, different=_NAMES)
SCHEMA = object_schema(
    verdicts={"type": "array", "items": verdict_schema(id="integer", same="boolean")},
    pairs={"type": "array", "items": _PAIR},
)


class ListedPair(NamedTuple):
    """A member and a row that the judge paired, by their numbers from 1, and what it says of their columns."""

    member: int
    row: int
    same: list[str]
    different: list[str]


class TableReply(NamedTuple):
    """A whole reply."""

    verdicts: list[ParsedVerdict]  # in the order of the items
    pairs: list[ListedPair]


def parse_reply(text: str, items: int, lists: Lists | None) -> TableReply | None:
    """None if the reply skips an item or the pairing, or names a row that is not listed: it may have lost count."""
    fields = json_reply(text)
    pairs: list[ListedPair] | None = []
    if lists:
        pairs = _parse_pairs(fields.get("pairs"), lists) if isinstance(fields, dict) else None
    verdicts = parse_verdicts(text, items) if items else {}
    if pairs is None or len(verdicts) < items:
        return None
    return TableReply([verdicts[number] for number in range(1, items + 1)], pairs)


def _parse_pairs(listed: object, lists: Lists) -> list[ListedPair] | None:
    if not isinstance(listed, list) or not all(isinstance(fields, dict) for fields in listed):
        return None
    pairs = []
    for fields in listed:
        if fields.get("member", 0) is None or fields.get("row", 0) is None:  # it says that there is no partner
            continue
        member, row = _number(fields.get("member"), "G"), _number(fields.get("row"), "A")
        if not (1 <= member <= len(lists.members) and 1 <= row <= len(lists.rows)):
            return None
        if fields.get("same") is not False:  # as in a verdict: the two are not the same
            pairs.append(ListedPair(member, row, _names(fields.get("same")), _names(fields.get("different"))))
    return pairs


def _number(value: object, prefix: str) -> int:
    """3 for 3 or "G3", and 0 for anything else."""
    found = re.fullmatch(rf"{prefix}?([0-9]{{1,7}})", str(value))
    return int(found[1]) if found else 0


def _names(value: object) -> list[str]:
    return [name for name in value if isinstance(name, str)] if isinstance(value, list) else []

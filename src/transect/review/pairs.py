"""Pairs of answers for a person to choose between, blind."""

import random
from collections.abc import Mapping
from pathlib import Path

from transect.audit.pairwise.files import Pair, Side
from transect.errors import InputError
from transect.review.sheet import ITEM, LABEL, NOTE, Sheet, opaque, read_choices

_CHOICES = {"first": 0, "1": 0, "second": 1, "2": 1, "tie": 2, "equal": 2, "same": 2}
_ASK = "Which answer serves the prompt better? Write first, second or tie."


def pair_sheet(pairs: Mapping[str, Pair], size: int, seed: int = 0) -> Sheet:
    """A random sample in random order, with neither the systems' names nor any verdict."""
    readable = [pair for pair in pairs.values() if pair.a or pair.b]
    if not readable:
        raise InputError("no item has the texts of its answers", remedy="Give each item the fields a and b.")
    rows = []
    for pair in random.Random(seed).sample(readable, min(size, len(readable))):
        first, second = (getattr(pair, side) for side in _sides(pair)[:2])
        shown = {"ask": _ASK, "prompt": pair.prompt, "first": first, "second": second}
        rows.append({ITEM: _item(pair), LABEL: "", NOTE: ""} | shown)
    return Sheet(tuple(rows[0]), rows, ("first", "second", "tie"))


def with_labels(pairs: Mapping[str, Pair], path: Path) -> dict[str, Pair]:
    """The items, with one more person's choices from a filled sheet."""
    items = {_item(pair): pair for pair in pairs.values()}
    labelled = dict(pairs)
    for item, (choice, _) in read_choices(path, items, _CHOICES, "Write first, second or tie").items():
        pair = items[item]
        labelled[pair.item_id] = pair.replace(human=(*pair.human, _sides(pair)[choice]))
    return labelled


def _item(pair: Pair) -> str:
    return opaque("pair", pair.item_id, pair.a, pair.b)


def _sides(pair: Pair) -> tuple[Side, Side, Side]:
    """What first, second and tie stand for. It follows from the item, so no key has to be kept beside the sheet."""
    coin = random.Random(opaque("side", pair.item_id, pair.a, pair.b))  # not from the sheet's id, which people see
    return ("a", "b", "tie") if coin.random() < 0.5 else ("b", "a", "tie")

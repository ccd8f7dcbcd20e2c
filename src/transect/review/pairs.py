"""The blind sheet on which a person chooses between two answers."""

import random
from collections.abc import Mapping
from pathlib import Path

from transect.audit.pairwise.files import Pair, Winner
from transect.errors import InputError
from transect.review.sheet import (
    ITEM,
    LABEL,
    NOTE,
    PageQuestion,
    Sheet,
    opaque_id,
    read_choices,
    read_notes,
    with_attachment_names,
)

_HEADER = (ITEM, LABEL, NOTE, "ask", "prompt", "first", "second")
_CHOICES = ("first", "second", "tie")
_ACCEPTED_LABELS = {choice: choice for choice in _CHOICES} | {
    "1": "first",
    "2": "second",
    "equal": "tie",
    "same": "tie",
}
_QUESTION = PageQuestion("pair", "Which answer serves the prompt better?")
_INSTRUCTION = "Write first, second or tie"


def pair_sheet(pairs: Mapping[str, Pair], size: int, seed: int = 0) -> Sheet:
    """A random sample of the pairs in random order, with neither the systems' names nor any verdict."""
    with_text = [pair for pair in pairs.values() if pair.a or pair.b]
    if not with_text:
        raise InputError("no item has the texts of its answers", remedy="Give each item the fields a and b.")
    drawn = random.Random(seed).sample(with_text, min(size, len(with_text)))
    rows = [_row(pair) for pair in drawn]
    attachments = {_item_id(pair): pair.attachments for pair in drawn}
    return Sheet(_HEADER, rows, _CHOICES, questions={row[ITEM]: _QUESTION for row in rows}, attachments=attachments)


def with_labels(pairs: Mapping[str, Pair], path: Path) -> dict[str, Pair]:
    """The pairs, with one more person's choices added from a filled sheet."""
    by_item = {_item_id(pair): pair for pair in pairs.values()}
    labelled = dict(pairs)
    for item, (choice, _) in read_choices(path, by_item, _ACCEPTED_LABELS, _INSTRUCTION).items():
        pair = by_item[item]
        labelled[pair.item_id] = pair.replace(human=(*pair.human, _winner(pair, choice)))
    return labelled


def pair_notes(pairs: Mapping[str, Pair], path: Path) -> list[str]:
    """The notes in a filled sheet. Each says which answer the person saw first, since a note may refer to that."""
    subjects = {
        _item_id(pair): f"{pair.item_id}, with {'a' if _a_is_first(pair) else 'b'} shown first"
        for pair in pairs.values()
    }
    return list(read_notes(path, subjects))


def _row(pair: Pair) -> dict[str, str]:
    first, second = (pair.a, pair.b) if _a_is_first(pair) else (pair.b, pair.a)
    return {
        ITEM: _item_id(pair),
        LABEL: "",
        NOTE: "",
        "ask": f"{_QUESTION.text} {_INSTRUCTION}.",
        "prompt": with_attachment_names(pair.prompt, pair.attachments),
        "first": first,
        "second": second,
    }


def _winner(pair: Pair, choice: str) -> Winner:
    if choice == "tie":
        return "tie"
    return "a" if (choice == "first") == _a_is_first(pair) else "b"


def _item_id(pair: Pair) -> str:
    return opaque_id("pair", pair.item_id, pair.a, pair.b)


def _a_is_first(pair: Pair) -> bool:
    """Random, but determined by the pair, so that no key has to be kept beside the sheet."""
    seed = opaque_id("side", pair.item_id, pair.a, pair.b)  # not the item's id in the sheet, which people see
    return random.Random(seed).random() < 0.5

"""The names by which a task's question asks for the gold's columns. They often differ from the gold's own."""

import re
from collections.abc import Iterator, Sequence

from transect.tables.header_similarity import parse_header_name

_BRACKETED = re.compile(r"[(（][^()（）\n]*[)）]")
_END_OF_LIST = re.compile(r"[\n:：。]|\.(?=\s|$)")
_BETWEEN_NAMES = re.compile(r"[,，、|;；]")
_LIST_ITEM = re.compile(r"\n\s{0,8}(?:[-*•]|\d{1,3}[.)]) +([^\n:：]*)[^\n]*")
_MAX_QUESTION = 50_000  # characters that are read


def asked_stems(question: str, gold_stems: Sequence[set[str]]) -> dict[int, str]:
    """For each gold column that the question's list of columns names in other words, the stem of that name.

    The list is the one with the most of the gold's own names. It counts if those are in the gold's order, or if only
    one name and one column are left over.
    """
    best: dict[int, str] = {}
    most_found = 0
    for stems in _lists(question):
        found = {column: at for at, stem in enumerate(stems) for column, own in enumerate(gold_stems) if stem in own}
        if len(found) >= max(most_found, 1) and len(stems) >= len(gold_stems):
            best, most_found = _other_names(stems, found, len(gold_stems)), len(found)
    return best


def _lists(question: str) -> Iterator[list[str]]:
    text = _LIST_ITEM.sub(r",\1", _BRACKETED.sub("", question[:_MAX_QUESTION]))
    for sentence in _END_OF_LIST.split(text):
        names = _BETWEEN_NAMES.split(sentence)
        if len(names) > 1:
            yield [stem for name in names if (stem := parse_header_name(name).stem)]


def _other_names(stems: list[str], found: dict[int, int], width: int) -> dict[int, str]:
    """`found` has the place in `stems` of each column that is there under its own name."""
    columns = [column for column in range(width) if column not in found]
    others = [stem for at, stem in enumerate(stems) if at not in found.values()]
    if len(columns) == len(others) == 1:
        return {columns[0]: others[0]}
    shift, *other_shifts = {at - column for column, at in found.items()}
    if other_shifts or not 0 <= shift <= len(stems) - width:
        return {}
    return {column: stems[column + shift] for column in columns}

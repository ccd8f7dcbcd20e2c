"""Duplicates among wide tasks.

Two questions that differ in one name are nearly the same text and quite different tasks, so where there are
tables, the tables decide.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from transect.build.duplicates import near_duplicates, other_questions
from transect.build.wide.candidate import Candidate, values_of
from transect.cells import comparator, is_blank
from transect.formats.benchmarks import load_benchmark
from transect.formats.sealed import can_open, sealed_folder
from transect.records import Table, Task

_SAME_WORDS = 0.999
_SAME_MEMBERS = 0.8  # of the larger table
_SAME_FACTS = 0.5  # of the smaller table


class _Contents:
    def __init__(self, task: Task) -> None:
        assert isinstance(task.gold, Table)
        self.prompt, self._table = task.prompt, task.gold

    def _normal(self, name: str) -> list[str]:
        table, values = self._table, values_of(self._table, name)
        normal = comparator(table.columns[table.names.index(name)], values, key=name in table.key).normal
        return ["" if is_blank(value) else normal(value) for value in values]

    @cached_property
    def _keys(self) -> list[tuple[str, ...]]:
        return [tuple(sorted(key)) for key in zip(*map(self._normal, self._table.key), strict=True)]

    @cached_property
    def members(self) -> set[tuple[str, ...]]:
        return set(self._keys)

    @cached_property
    def facts(self) -> set[tuple[tuple[str, ...], str]]:
        columns = (self._normal(name) for name in self._table.names if name not in self._table.key)
        return {(key, value) for values in columns for key, value in zip(self._keys, values, strict=True) if value}


class Others(NamedTuple):
    """Other benchmarks' tasks."""

    questions: dict[str, str]
    tables: dict[str, _Contents]  # of those whose gold is a table that can be read


def load_others(paths: Sequence[Path]) -> Others:
    tables: dict[str, _Contents] = {}
    for path in paths:
        if can_open() or not sealed_folder(path):
            benchmark = load_benchmark(path)
            tables |= {f"{benchmark.name}/{t.id}": _Contents(t) for t in benchmark.tasks if t.kind == "wide"}
    return Others(other_questions(paths), tables)


def twin_questions(candidates: Mapping[str, Candidate], others: Others) -> dict[str, str]:
    """Before any gold is paid for: questions in the same words, and those like one that has no table to compare."""
    prompts = {name: candidate.task.prompt for name, candidate in candidates.items()}
    twins = near_duplicates(prompts, others.questions, _SAME_WORDS)
    if tableless := {name: text for name, text in others.questions.items() if name not in others.tables}:
        for name, text in prompts.items():
            twins = near_duplicates({name: text}, tableless) | twins
    return {name: str(twin) for name, twin in twins.items()}


def twin_tables(candidates: Mapping[str, Candidate], others: Others) -> dict[str, str]:
    """Tables that repeat an earlier one's facts in whatever words, or its members under much the same question."""
    earlier, twins = dict(others.tables), {}
    for name, candidate in candidates.items():
        own = _Contents(candidate.task)
        reasons = (f"a near-duplicate of {label}: {why}" for label, one in earlier.items() if (why := _alike(own, one)))
        if reason := next(reasons, ""):
            twins[name] = reason
        else:
            earlier[name] = own
    return twins


def _alike(a: _Contents, b: _Contents) -> str:
    shared = len(a.members & b.members)
    if 2 * shared < min(len(a.members), len(b.members)):
        return ""
    share = len(a.facts & b.facts) / max(min(len(a.facts), len(b.facts)), 1)
    if share > _SAME_FACTS:
        return f"{share:.0%} of the smaller table's values are the same"
    same_members = shared >= _SAME_MEMBERS * max(len(a.members), len(b.members))
    if same_members and near_duplicates({"a": a.prompt}, {"b": b.prompt}):
        return "the same members, and much the same question"
    return ""

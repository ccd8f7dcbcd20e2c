"""Find duplicates among wide tasks.

Two questions that differ in one name are nearly the same text but quite different tasks, so tables are compared
wherever they are available.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from transect.build.duplicates import near_duplicates, other_questions
from transect.build.wide.candidate import WideCandidate, column_values
from transect.cells import comparator, is_blank, table_lexicon
from transect.formats.benchmarks import load_benchmark
from transect.formats.hub import locate
from transect.formats.sealed import can_open, sealed_folder
from transect.records import Table, Task

_SAME_WORDS = 0.999
_SAME_MEMBERS = 0.8  # of the larger table
_SAME_VALUES = 0.5  # of the smaller table


class _TableContents:
    """A task's members and values, normalised so that they can be compared with another task's."""

    def __init__(self, task: Task) -> None:
        assert isinstance(task.gold, Table)
        self.prompt, self._table = task.prompt, task.gold
        self._lexicon = table_lexicon(task.gold, task.language)

    def _normalised(self, name: str) -> list[str]:
        table, values = self._table, column_values(self._table, name)
        normal = comparator(
            table.columns[table.names.index(name)], values, key=name in table.key, language=self._lexicon.tag
        ).normal
        return ["" if is_blank(value, self._lexicon) else normal(value) for value in values]

    @cached_property
    def _keys(self) -> list[tuple[str, ...]]:
        return [tuple(sorted(key)) for key in zip(*map(self._normalised, self._table.key), strict=True)]

    @cached_property
    def members(self) -> set[tuple[str, ...]]:
        return set(self._keys)

    @cached_property
    def member_values(self) -> set[tuple[tuple[str, ...], str]]:
        columns = (self._normalised(name) for name in self._table.names if name not in self._table.key)
        return {(key, value) for values in columns for key, value in zip(self._keys, values, strict=True) if value}


class OtherTasks(NamedTuple):
    """The tasks of the benchmarks named by --against."""

    questions: dict[str, str]
    tables: dict[str, _TableContents]  # of those whose gold is a table that can be read


def load_other_tasks(paths: Sequence[Path]) -> OtherTasks:
    """Load the questions of these benchmarks, and the tables of those that are not sealed or can be unsealed."""
    tables: dict[str, _TableContents] = {}
    for path in paths:
        if can_open() or not sealed_folder(locate(path).path):
            benchmark = load_benchmark(path)
            for task in benchmark.tasks:
                if isinstance(task.gold, Table):
                    tables[f"{benchmark.name}/{task.id}"] = _TableContents(task)
    return OtherTasks(other_questions(paths), tables)


def duplicate_questions(candidates: Mapping[str, WideCandidate], others: OtherTasks) -> dict[str, str]:
    """The reason to drop each duplicate that can be found before its gold is paid for.

    These are questions in the same words as another, and those similar to one that has no table to compare.
    """
    prompts = {name: candidate.task.prompt for name, candidate in candidates.items()}
    duplicates = near_duplicates(prompts, others.questions, _SAME_WORDS)
    if without_table := {name: text for name, text in others.questions.items() if name not in others.tables}:
        for name, text in prompts.items():
            duplicates = near_duplicates({name: text}, without_table) | duplicates
    return {name: str(duplicate) for name, duplicate in duplicates.items()}


def duplicate_tables(candidates: Mapping[str, WideCandidate], others: OtherTasks) -> dict[str, str]:
    """The reason to drop each table that repeats an earlier one's values, or its members under a similar question."""
    earlier, duplicates = dict(others.tables), {}
    for name, candidate in candidates.items():
        own = _TableContents(candidate.task)
        reasons = (
            f"a near-duplicate of {label}: {why}" for label, one in earlier.items() if (why := _why_duplicate(own, one))
        )
        if reason := next(reasons, ""):
            duplicates[name] = reason
        else:
            earlier[name] = own
    return duplicates


def _why_duplicate(a: _TableContents, b: _TableContents) -> str:
    """Why one table is a duplicate of the other, or ""."""
    shared = len(a.members & b.members)
    if 2 * shared < min(len(a.members), len(b.members)):
        return ""
    share = len(a.member_values & b.member_values) / max(min(len(a.member_values), len(b.member_values)), 1)
    if share > _SAME_VALUES:
        return f"{share:.0%} of the smaller table's values are the same"
    same_members = shared >= _SAME_MEMBERS * max(len(a.members), len(b.members))
    if same_members and near_duplicates({"a": a.prompt}, {"b": b.prompt}):
        return "the same members, and a similar question"
    return ""

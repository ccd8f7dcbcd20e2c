"""Which wording of its criterion each label is about. A label lapses when the criterion is rewritten.

A label from a sheet holds a hash of the wording. For any other (written by hand, or by version 0.1.0), and for an item
of a sample that is yet to be labelled, it is the wording in the results as they were last scored. Before new results
replace those, the hash is kept in DIR/label-criteria.jsonl.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from transect.records import Benchmark, Record, Rubric, digest
from transect.store.journal import Journal, read_journal
from transect.store.labels import SheetLabel, read_samples
from transect.store.results import SCORING, SavedSystem, system_folder

LABEL_CRITERIA = "label-criteria.jsonl"


class _Kept(Record):
    label: str  # its item's id, or else a hash of the label
    criterion_hash: str


def criterion_hash(benchmark: Benchmark | None, task_id: str, criterion_id: str) -> str:
    """A hash of a criterion's text. Empty if there is no such criterion. A weight does not change what is asked."""
    task = benchmark.by_id.get(task_id) if benchmark else None
    criteria = task.gold.criteria if task and isinstance(task.gold, Rubric) else ()
    return next((digest(" ".join(each.text.split())) for each in criteria if each.id == criterion_id), "")


class LabelCriteria:
    """The wordings for one results folder. Where its results hold no benchmark, that of `current` is taken."""

    def __init__(self, folder: Path, current: Benchmark | None = None) -> None:
        self._folder, self._current = folder, current
        self._kept = {kept.label: kept.criterion_hash for kept in read_journal(folder / LABEL_CRITERIA, _Kept)}
        self._new: dict[str, str] = {}
        self._scored: dict[str, Benchmark | None] = {}

    def with_hashes(self, labels: Sequence[SheetLabel]) -> list[SheetLabel]:
        """The labels, each of those on a criterion with its `criterion_hash`."""
        return [
            label.replace(criterion_hash=self._hash(key, label.system, label.task_id, label.criterion_id))
            if label.criterion_id and not label.criterion_hash
            else label
            for key, label in zip(_keys(labels), labels, strict=True)
        ]

    def keep(self) -> None:
        """Save the hashes that `with_hashes` looked up, and those of all samples. Hold the folder's lock."""
        for answer in (answer for sample in read_samples(self._folder) for answer in sample.answers):
            for item in (item for unit in answer.picks for item in unit.asks if item.criterion_id):
                self._hash(item.item, answer.system, answer.task_id, item.criterion_id)
        if self._new:
            with Journal(self._folder / LABEL_CRITERIA) as journal:
                for key, value in self._new.items():
                    journal.append(_Kept(label=key, criterion_hash=value))

    def _hash(self, key: str, system: str, task_id: str, criterion_id: str) -> str:
        if key not in self._kept:
            if system not in self._scored:
                folder = system_folder(self._folder, system)
                self._scored[system] = SavedSystem(folder).benchmark() if (folder / SCORING).is_file() else None
            hashes = (criterion_hash(each, task_id, criterion_id) for each in (self._scored[system], self._current))
            if found := next(filter(None, hashes), ""):
                self._kept[key] = self._new[key] = found
        return self._kept.get(key, "")


def _keys(labels: Sequence[SheetLabel]) -> Iterator[str]:
    """A line that is written again after a rewrite is a new label, so equal lines are numbered."""
    seen: Counter[str] = Counter()
    for label in labels:
        key = digest(label.model_dump_json(exclude_defaults=True))
        seen[key] += 1
        yield label.item or f"{key}/{seen[key]}"


def has_lapsed(label: SheetLabel, benchmark: Benchmark) -> bool:
    """Whether a label from `with_hashes` is on a criterion that `benchmark` has rewritten or removed."""
    if not label.criterion_id:
        return False
    current = criterion_hash(benchmark, label.task_id, label.criterion_id)
    return not current or current != label.criterion_hash


def without_lapsed(
    folder: Path, labels: Sequence[SheetLabel], benchmarks: Mapping[str, Benchmark | None]
) -> list[SheetLabel]:
    """The labels that have not lapsed in their system's benchmark, where that is known."""
    return [
        label
        for label in LabelCriteria(folder).with_hashes(labels)
        if not ((benchmark := benchmarks.get(label.system)) and has_lapsed(label, benchmark))
    ]

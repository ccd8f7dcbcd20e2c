"""Random samples of verdicts for people to label (DIR/samples.jsonl), and their labels (DIR/corrections.jsonl).

A sample records what was drawn, with what probability, and what the judge had said. `transect.stats.ppi` needs all
three to correct a score.
"""

from collections.abc import Mapping
from pathlib import Path

from transect.records import Doubt, Label, Record, TaskKind
from transect.stats.ppi import JudgedAnswer, LabelledVerdict
from transect.store.journal import read_journal
from transect.store.results import CORRECTIONS

SAMPLES = "samples.jsonl"


class SampleItem(Record):
    """One criterion or cell that a person is asked to label. It is one row of their spreadsheet."""

    item: str  # its id
    said: bool  # the verdict at the time of the draw: met, or a match
    criterion_id: str = ""
    doubt: Doubt | None = None
    by: str = ""  # who decided a cell; empty when it was a person
    kind: str = ""  # of the cell
    aliases: tuple[str, ...] = ()  # the cell's other right answers
    member: str = ""  # the key of the cell's row


class SampleUnit(Record):
    """One thing that was drawn: a criterion, or a table's row with all its cells that need a label."""

    index: int  # into the answer's `steps`
    chance: float  # its probability of being drawn
    asks: tuple[SampleItem, ...]


class AnswerSnapshot(Record):
    """One answer at the time of the draw. Labels change later grades, so the correction starts from this copy."""

    system: str
    task_id: str
    repeat: int = 0
    kind: TaskKind
    answer_hash: str
    task_hash: str
    score: float  # the judges' own
    raw: float  # the score before it is clamped to 0..1
    steps: tuple[float, ...] = ()  # what overturning each verdict would add to `raw`
    faults: tuple[int, ...] = ()  # the indexes of the verdicts on negative criteria
    picks: tuple[SampleUnit, ...] = ()  # what was drawn from this answer
    layout_items: tuple[SampleItem, ...] = ()  # asked besides, and no part of a corrected score: see `Grade`

    @property
    def judged(self) -> JudgedAnswer:
        """This answer in the form that `transect.stats.ppi` takes."""
        return JudgedAnswer(self.task_id, self.raw, self.steps, self.faults)

    def checks(self, position: int, labels: Mapping[str, bool]) -> list[LabelledVerdict]:
        """The drawn units whose every item has a label. `position` is this answer's index among the answers."""
        labelled = []
        for unit in self.picks:
            if all(item.item in labels for item in unit.asks):
                by_person = all(labels[item.item] for item in unit.asks)
                by_judge = all(item.said for item in unit.asks)
                labelled.append(LabelledVerdict(position, unit.index, unit.chance, overturned=by_person != by_judge))
        return labelled


class Sample(Record):
    """One random sample, with all the answers that it was drawn from."""

    seed: int
    answers: tuple[AnswerSnapshot, ...]


class SheetLabel(Label):
    """A label from a spreadsheet. `item` is set if it is from a random sample: only such labels may correct a mean."""

    item: str = ""
    criterion_hash: str = ""  # of the wording that the person saw; see `label_criteria`


def read_samples(folder: Path) -> list[Sample]:
    """The samples drawn from a results folder, the oldest first."""
    return list(read_journal(folder / SAMPLES, Sample))


def read_corrections(folder: Path) -> list[SheetLabel]:
    """People's labels on a results folder, the oldest first."""
    return list(read_journal(folder / CORRECTIONS, SheetLabel))

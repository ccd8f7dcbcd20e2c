"""The design of a sample, kept in DIR/samples.jsonl: what was drawn, with what chance, and what the judge had said."""

from collections.abc import Mapping
from pathlib import Path

from transect.records import Doubt, Label, Record, TaskKind
from transect.stats.ppi import Checked, Judged
from transect.store.journal import read_journal
from transect.store.results import CORRECTIONS

SAMPLES = "samples.jsonl"


class Ask(Record):
    """One row of a sheet."""

    item: str
    said: bool  # met, or a match
    criterion_id: str = ""
    doubt: Doubt | None = None
    by: str = ""  # who decided a cell; empty when it was a person
    kind: str = ""  # of the cell
    aliases: tuple[str, ...] = ()  # its other right answers


class Pick(Record):
    """A drawn criterion, or a drawn table row with all its open cells."""

    index: int  # into the answer's steps
    chance: float
    asks: tuple[Ask, ...]


class Frame(Record):
    """One answer at the time of the draw. Labels change later grades, so the correction starts from this copy."""

    system: str
    task_id: str
    repeat: int = 0
    kind: TaskKind
    answer_hash: str
    task_hash: str
    score: float  # the judges' own
    raw: float
    steps: tuple[float, ...] = ()
    faults: tuple[int, ...] = ()
    picks: tuple[Pick, ...] = ()

    @property
    def judged(self) -> Judged:
        return Judged(self.task_id, self.raw, self.steps, self.faults)

    def checks(self, position: int, labels: Mapping[str, bool]) -> list[Checked]:
        """The picks that a person has finished."""
        return [
            Checked(
                position,
                pick.index,
                pick.chance,
                all(labels[a.item] for a in pick.asks) != all(a.said for a in pick.asks),
            )
            for pick in self.picks
            if all(ask.item in labels for ask in pick.asks)
        ]


class Draw(Record):
    seed: int
    answers: tuple[Frame, ...]


class SheetLabel(Label):
    """`item` is set when the label came from a random sample. Only such labels may correct a mean."""

    item: str = ""


def read_draws(folder: Path) -> list[Draw]:
    return list(read_journal(folder / SAMPLES, Draw))


def read_corrections(folder: Path) -> list[SheetLabel]:
    return list(read_journal(folder / CORRECTIONS, SheetLabel))

"""The plan of a run that may stop early."""

from transect.records.base import Record


class Look(Record):
    """One test, of the first `tasks` tasks. It is significant if its p-value is under `level`."""

    tasks: int
    level: float


class StoppingDesign(Record):
    """The plan of a run with `--stop-early`, and how far the run has come."""

    baseline: str  # its name
    metric: str
    margin: float | None
    seed: int
    repeats: int
    order: tuple[str, ...]  # the tasks that the looks take
    looks: tuple[Look, ...]
    look: Look  # the one that these results are for
    not_run: tuple[str, ...]  # none at the last look

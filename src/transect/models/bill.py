"""What a command spent, or would spend."""

from transect.records import Record, Usage


class Bill(Record):
    dry_run: bool = False
    spent: Usage = Usage()  # with `fees`
    planned: Usage = Usage()  # an estimate of the calls that a dry run or a batch left unsent
    fees: float = 0.0  # for other services, such as search
    spent_by_model: dict[str, Usage] = {}
    planned_by_model: dict[str, Usage] = {}
    answered_by: dict[str, tuple[str, ...]] = {}  # the names that each model's replies carried
    budget: float | None = None
    batch_files: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

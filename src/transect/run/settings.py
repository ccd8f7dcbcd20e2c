"""What a run is asked to do. It imports nothing heavy, since `--help` loads it."""

from dataclasses import dataclass

from transect.errors import InputError
from transect.systems.settings import SystemSettings


@dataclass(frozen=True)
class RunSettings:
    """The system, and which tasks it answers how often."""

    system: SystemSettings
    repeats: int = 1
    tasks: tuple[str, ...] = ()  # ids, globs or FIELD=VALUE
    limit: int | None = None
    retry_crashed: bool = False
    cluster: str | None = None
    fresh: bool = False  # set the folder's answers aside, and run everything again

    def __post_init__(self) -> None:
        if self.repeats < 1:
            raise InputError("the number of repeats must be 1 or more")
        if self.cluster and (self.system.web.record or self.system.spec.strip().startswith("hosted:")):
            raise InputError("recordings and hosted jobs are kept by one process", remedy="Leave out --cluster.")

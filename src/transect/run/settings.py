"""What a run is asked to do. It imports nothing heavy, since `--help` loads it."""

from dataclasses import dataclass

from transect.errors import InputError
from transect.systems.settings import SystemSettings

MAX_QUESTIONS = 3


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
    user_model: str = ""  # plays the user
    max_questions: int | None = None  # about a hidden context; None is `MAX_QUESTIONS` if there is a `user_model`
    give_context: bool = False  # put each hidden context in the prompt

    def __post_init__(self) -> None:
        if self.repeats < 1:
            raise InputError("the number of repeats must be 1 or more")
        if self.max_questions is not None and self.max_questions < 0:
            raise InputError("the number of questions must be 0 or more")
        if self.max_questions and self.give_context:
            raise InputError("--give-context leaves nothing to ask about", remedy="Leave out --max-questions.")
        if self.max_questions and not self.user_model:
            raise InputError("questions need a simulated user to answer them", remedy="Give --user-model MODEL.")
        if self.cluster and (self.system.web.record or self.system.spec.strip().startswith("hosted:")):
            raise InputError("recordings and hosted jobs are kept by one process", remedy="Leave out --cluster.")

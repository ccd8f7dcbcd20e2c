"""What a run is asked to do. It imports nothing heavy, since `--help` loads it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol, get_args

from transect.errors import InputError
from transect.systems.settings import SystemSettings

if TYPE_CHECKING:
    from transect.records import Answer, Benchmark

MAX_QUESTIONS = 3
Feedback = Literal["reflect", "scripted", "themes"]


class Grading(Protocol):
    """Grades answers during a run, for feedback in themes. `score.shortcomings` has it."""

    benchmark: "Benchmark"
    description: str  # of its judges

    async def shortcomings(self, answer: "Answer") -> list[str]:
        """What the answer lost points on. Raises `ServiceError` if it could not be graded."""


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
    turns: int = 1  # answers to each task, each but the first a revision
    feedback: Feedback = "reflect"
    grading: Grading | None = None

    def __post_init__(self) -> None:
        if self.repeats < 1:
            raise InputError("the number of repeats must be 1 or more")
        if self.max_questions is not None and self.max_questions < 0:
            raise InputError("the number of questions must be 0 or more")
        if self.max_questions and self.give_context:
            raise InputError("--give-context leaves nothing to ask about", remedy="Leave out --max-questions.")
        if self.max_questions and not self.user_model:
            raise InputError("questions need a simulated user to answer them", remedy="Give --user-model MODEL.")
        if self.turns < 1:
            raise InputError("the number of turns must be 1 or more")
        if self.feedback not in get_args(Feedback):
            raise InputError(f"there is no feedback {self.feedback!r}", remedy="Use reflect, scripted or themes.")
        if self.feedback != "reflect" and self.turns == 1:
            raise InputError("feedback needs a turn that answers it", remedy="Add --turns 2, or more.")
        if self.feedback == "themes" and not self.user_model:
            raise InputError("themes need a model to write them", remedy="Give --user-model MODEL.")
        if self.cluster and (self.system.web.record or self.system.spec.strip().startswith("hosted:")):
            raise InputError("recordings and hosted jobs are kept by one process", remedy="Leave out --cluster.")

"""What every grader is given, and what it must provide."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from transect.cells.language import language_caution
from transect.cells.lexicon import Lexicon
from transect.reasoning import strip_reasoning
from transect.records import Answer, AnswerId, Benchmark, Doubt, Grade, Label, Ruling, Signature, Task, Verdict
from transect.score.graders.panel import Panel
from transect.score.passing import passing_marks
from transect.store.journal import to_line

MAX_BUNDLE_SIZE = 64  # answers


class Submission(NamedTuple):
    """One answer of one system, with its saved verdicts, in a form that is cheap to send to a worker."""

    system: str
    answer_id: AnswerId
    line: bytes | None  # the stored answer; None when only verdicts were given
    verdicts: Sequence[Verdict] = ()
    saved_judges: Sequence[str] = ()  # every judge with saved verdicts on any answer of this system
    turn: int | None = None  # None unless the system has several

    def answer(self) -> Answer | None:
        return None if self.line is None else Answer.model_validate_json(self.line)


class GradeLine(NamedTuple):
    """One grade, ready to be appended to its system's grades or failures."""

    system: str
    failed: bool
    line: bytes


@dataclass(frozen=True)
class Bundle:
    """Some answers to one task. It is the unit of work, so that a gold table is prepared once for many answers."""

    task: Task
    submissions: Sequence[Submission]
    labels: Sequence[Label] = ()  # people's corrections for this task
    details: bool = True  # keep each cell's and criterion's verdict

    def answers(self) -> Iterator[Answer]:
        """Each submission's answer. Only a report may lack one, when it is graded from saved verdicts alone."""
        for submission in self.submissions:
            answer = submission.answer()
            assert answer is not None
            yield answer

    def rulings(self) -> dict[Doubt, Ruling]:
        """People's rulings on pairs of texts. They apply to every system's answers."""
        return {label.doubt: Ruling(label.value, label.by, label.note, True) for label in self.labels if label.doubt}

    def to_lines(self, grades: Iterable[Grade]) -> list[GradeLine]:
        """The submissions' grades, as they are stored."""
        lines = []
        for submission, grade in zip(self.submissions, grades, strict=True):
            if submission.turn:
                grade = _at_turn(grade, self.task, submission.turn)
            if self.task.hidden_context and (answer := submission.answer()):
                grade = grade.replace(clarification=answer.clarification)
            if not self.details:
                grade = grade.replace(
                    verdicts=(), extra_rows=(), missing_rows=(), headers={}, unmatched_columns=(), layout_doubts=()
                )
            lines.append(GradeLine(submission.system, grade.failure is not None, to_line(grade)))
        return lines


def _at_turn(grade: Grade, task: Task, turn: int) -> Grade:
    """A grade with its turn, and with what is needed to count what the next turn fixes and breaks."""
    verdicts = tuple(one.replace(turn=turn) if isinstance(one, Verdict) else one for one in grade.verdicts)
    grade = grade.replace(turn=turn, verdicts=verdicts)
    if grade.failure:
        return grade.replace(failure=grade.failure.replace(turn=turn))
    return grade.replace(passing=passing_marks(task, grade))


class Grader(Protocol):
    """Grades one kind of task. Its metrics and the names of its signature parts are listed in `transect.kinds`."""

    cpu_bound: bool  # without judges, many answers are worth several processes
    judged_bundle_size: int  # the most answers in one bundle when there are judges

    def grade(self, bundle: Bundle) -> Iterable[Grade]:
        """One grade for each submission, from rules, saved verdicts and people's corrections. No model is called."""

    async def grade_with_judges(self, bundle: Bundle, panel: Panel) -> Iterable[Grade]:
        """One grade for each submission. If a judge fails, the grade has a `failure` and bounds, and no score."""

    def concurrent_calls(self, bundle: Bundle, panel: Panel) -> int:
        """About how many model calls `grade_with_judges` makes at once."""

    def sign(self, signature: Signature, panel: Panel) -> Signature:
        """The signature with this kind's judges, prompt and settings added."""

    def notes(
        self, benchmark: Benchmark, tasks: Sequence[Task], signature: Signature, panel: Panel | None
    ) -> Iterable[str]:
        """What a reader should know about how this kind was graded. `tasks` are those asked for, of every kind."""


def language_notes(languages: Iterable[tuple[str, Lexicon]]) -> Iterator[str]:
    """One note for each different caution about the tasks' languages. Each comes with the lexicon that reads it."""
    cautions = (language_caution(language, lexicon) for language, lexicon in languages)
    for problem, remedy in dict.fromkeys(filter(None, cautions)):
        yield f"{problem[0].upper()}{problem[1:]}. {remedy}"


def reply_text(answer: Answer) -> str:
    """A reply as a judge or a person sees it: without the model's reasoning blocks."""
    return strip_reasoning(answer.response).strip()

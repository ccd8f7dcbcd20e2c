"""Revision (`--turns N`): what the user says to each answer, and the question that the system gets next."""

import json
from collections.abc import Collection, Mapping, Sequence

from transect.display import count
from transect.errors import InputError, ServiceError, StopError
from transect.formats.benchmarks import Questions
from transect.formats.sealed import PASSPHRASE
from transect.models.prices import estimate_tokens
from transect.models.session import Models
from transect.reasoning import strip_reasoning
from transect.records import Answer, ChatMessage, Failure, Question, digest
from transect.run.attempt import Attempt, rescanned_flags, run_failure
from transect.run.folder import AnswerSummary, RunInfo, TurnId
from transect.run.gold_check import GoldCheck
from transect.run.settings import RunSettings
from transect.run.simulated_user import prompt, write_themes
from transect.systems.asking import without_question

WITHHELD = "feedback-withheld"  # an answer's flag: every theme failed the check, so it was asked to reflect
_NO_ANSWER = "(No answer.)"  # providers refuse an empty message
_ANSWER_TOKENS, _WRITER_TOKENS, _THEME_TOKENS = 2_000, 4_000, 150  # guesses, for a dry run
_CHANGED = "Add --fresh to run everything again, put it back as it was, or use another --out."


class Reviser:
    """Gets the later turns of one run."""

    def __init__(self, settings: RunSettings, questions: Questions, models: Models) -> None:
        self._settings, self._questions, self._models = settings, questions, models
        if settings.feedback == "scripted" and not questions.follow_ups:
            if questions.follow_ups is None:
                raise InputError("the tasks' follow-ups are sealed", remedy=f"Set {PASSPHRASE}.")
            raise InputError(
                "no task of this benchmark has `follow_ups`", remedy="Add them, or use another --feedback."
            )
        if settings.feedback == "themes" and not settings.grading:
            raise InputError("themes are written from each answer's grade", remedy="Use `transect eval`.")
        self._writer = models.get(settings.user_model) if settings.feedback == "themes" else None

    @property
    def identity(self) -> dict[str, str]:
        """What a run must match to add to the folder's later turns."""
        identity: dict[str, str] = {"feedback": self._settings.feedback}
        if self._writer and self._settings.grading:
            details = json.dumps([self._writer.endpoint, dict(self._writer.parameters)], sort_keys=True)
            identity |= {"user model": self._writer.name, "its settings": digest(details)}
            identity["judging"] = self._settings.grading.description
        return identity

    def turns(self, task_id: str) -> int:
        """How many answers a task gets. A script may end sooner than `--turns`."""
        if self._settings.feedback == "scripted":
            return min(self._settings.turns, 1 + len(self._script(task_id)))
        return self._settings.turns

    def warnings(self, chosen: Collection[str]) -> list[str]:
        """What the user should know before anything is paid for."""
        warnings = []
        if shorter := sum(self.turns(task_id) < self._settings.turns for task_id in chosen):
            warnings.append(
                f"{count(shorter, 'task')} will end before turn {self._settings.turns}: no follow-up is left."
            )
        if self._writer and not self._models.settings.cache:
            warnings.append("Without the call cache, answers are judged twice: for the feedback, and for the score.")
        return warnings

    def resumed(self, run: RunInfo, saved: Mapping[TurnId, AnswerSummary]) -> RunInfo:
        """The run with its feedback recorded. Refuses to mix later turns that had different feedback."""
        later = [summary for summary in saved.values() if summary.turn > 1]
        if self._settings.turns == 1:
            return run
        if later and run.feedback != self.identity:
            name = next(
                name for name in self.identity | run.feedback if run.feedback.get(name) != self.identity.get(name)
            )
            change = f"{name} was {run.feedback.get(name, 'not set')}, and is {self.identity.get(name, 'not set')}"
            raise InputError(f"cannot resume: the simulated user has changed ({change})", remedy=_CHANGED)
        for summary in later if self._settings.feedback == "scripted" else ():
            if self._script(summary.task_id)[summary.turn - 2 : summary.turn - 1] != (summary.feedback,):
                raise InputError(f"cannot resume: the follow-ups of {summary.task_id!r} have changed", remedy=_CHANGED)
        return run.replace(feedback=self.identity)

    def plan(self, question: Question, turn: int) -> Question:
        """For a dry run: add the writer's call to the estimate, and return a question of about this turn's size."""
        if self._writer:
            size = _WRITER_TOKENS + estimate_tokens(question.text)
            self._models.plan(self._writer, calls=1, input_tokens=size, output_tokens=_THEME_TOKENS)
        answer = ChatMessage(role="assistant", content="word " * _ANSWER_TOKENS)
        return question.replace(history=(*question.history, *[answer] * (turn - 1)))

    async def next_turn(self, get_answer: Attempt, task: Question, earlier: Sequence[Answer]) -> Answer | Failure:
        """Give feedback on the last of a conversation's answers, and get its revision."""
        last = earlier[-1]
        try:
            feedback, flags = await self._feedback(task, earlier)
        except StopError:
            raise
        except ServiceError as error:
            return run_failure(task, last.repeat, error.kind, f"no feedback on turn {last.turn}: {error}")
        outcome = await get_answer(self._next_question(task, earlier, feedback), last.repeat)
        if isinstance(outcome, Failure):
            return outcome
        flags += rescanned_flags(outcome, task, self._questions.canary)
        flags += [flag for flag in last.flags if flag.startswith("leak:")]  # what it saw then is in the history now
        return without_question(outcome).replace(
            feedback=feedback, flags=tuple(dict.fromkeys(flags)), clarification=earlier[0].clarification
        )

    def _script(self, task_id: str) -> tuple[str, ...]:
        return (self._questions.follow_ups or {}).get(task_id, ())

    async def _feedback(self, task: Question, earlier: Sequence[Answer]) -> tuple[str, list[str]]:
        """The user's next message, and any flags for the answer to it."""
        last, grading = earlier[-1], self._settings.grading
        if self._settings.feedback == "scripted":
            return self._script(task.task_id)[last.turn - 1], []
        reflect = f"{prompt('reflect')}\n\n{prompt('revise')}"
        if not (self._writer and grading and (shortcomings := await grading.shortcomings(last))):
            return reflect, []
        told = [message.content for message in self._opening(task, earlier[0]) if message.role == "user"]
        check = GoldCheck(grading.benchmark.by_id[task.task_id], [_reply(answer) for answer in earlier], told)
        themes = await write_themes(self._writer, task, _reply(last), shortcomings, check, repeat=last.repeat)
        if not themes:
            return reflect, [WITHHELD]
        return "\n".join(f"- {theme}" for theme in themes) + f"\n\n{prompt('revise')}", []

    def _opening(self, task: Question, first: Answer) -> list[ChatMessage]:
        """The conversation before the first answer, with what the system learned of a hidden context."""
        if first.clarification and first.clarification.condition == "ceiling":
            task = task.given_context(self._questions.hidden_contexts[task.task_id])
        return [*task.history, ChatMessage(role="user", content=task.prompt), *first.clarifying_messages]

    def _next_question(self, task: Question, earlier: Sequence[Answer], feedback: str) -> Question:
        """The whole conversation so far as the history, and the feedback as the prompt."""
        history = self._opening(task, earlier[0])
        for answer in earlier:
            if answer.turn > 1:
                history.append(ChatMessage(role="user", content=answer.feedback))
            history.append(ChatMessage(role="assistant", content=_reply(answer)))
        questions_left = None if task.questions_left is None else 0
        return task.replace(history=tuple(history), prompt=feedback, questions_left=questions_left)


def _reply(answer: Answer) -> str:
    return strip_reasoning(answer.response).strip() or _NO_ANSWER

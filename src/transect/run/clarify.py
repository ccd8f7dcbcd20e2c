"""Run tasks that have a hidden context: the system may ask about it, is given it (the ceiling), or neither (the floor).

The hidden contexts stay in this process, also when a cluster does the answering.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from transect.display import count
from transect.errors import InputError, ServiceError, StopError
from transect.formats.benchmarks import Questions
from transect.formats.sealed import PASSPHRASE
from transect.models.prices import estimate_tokens
from transect.models.session import Models
from transect.records import Answer, ChatMessage, Clarification, Failure, Question, Record, digest
from transect.run.attempt import Attempt, rescanned_flags, run_failure
from transect.run.folder import QUESTIONS
from transect.run.settings import MAX_QUESTIONS, RunSettings
from transect.run.simulated_user import answer_question, prompt
from transect.store.journal import Journal, read_journal
from transect.systems.agents.instructions import prompt as agent_prompt
from transect.systems.asking import ASKED, with_earlier_work, without_question
from transect.systems.connect import ConnectedSystem

_CANNOT_ASK = ("lookup", "hosted")
_PROMPT_TOKENS, _REPLY_TOKENS = 400, 60  # guesses, for a dry run


class _SavedQuestion(Record):
    """A line of questions.jsonl. It is written when the system has asked, and again when the user has replied."""

    key: str  # a hash of the run and of all that the system was given
    asked: Answer
    reply: str = ""


class Clarifier:
    """Puts one run's tasks to the system under the condition that its options choose."""

    def __init__(self, settings: RunSettings, questions: Questions, connected: ConnectedSystem, models: Models) -> None:
        self._settings, self._questions, self._connected, self._models = settings, questions, connected, models
        self._user = models.get(settings.user_model) if settings.user_model else None
        limit = MAX_QUESTIONS if settings.max_questions is None else settings.max_questions
        system = digest(json.dumps([connected.identity, connected.sources], sort_keys=True))
        if settings.give_context:
            self._setup = Clarification(condition="ceiling", system=system)
        elif self._user and limit and connected.identity["system"] not in _CANNOT_ASK:
            self._setup = Clarification(condition="ask", system=system, user=self._user.name, limit=limit)
        else:
            self._setup = Clarification(condition="floor", system=system)
        self._check()

    @property
    def identity(self) -> dict[str, str]:
        """What a resumed run must match, besides the system's own identity."""
        if self._setup.condition == "floor" or not self._questions.hidden_contexts:
            return {}
        identity = {"hidden context": self._setup.description}
        if self._user and self._setup.limit:
            prompts = [prompt("answer_question"), agent_prompt("clarify")]
            details = [self._user.endpoint, dict(self._user.parameters), prompts]
            identity["simulated user's settings"] = digest(json.dumps(details, sort_keys=True))
        return identity

    def warnings(self, chosen: Collection[str]) -> list[str]:
        """Say so if the tasks with these ids will be run at the floor, unless the options say as much."""
        hidden = sum(one.questions_left is not None and one.task_id in chosen for one in self._questions.questions)
        if not hidden or self._setup.condition != "floor" or self._settings.max_questions == 0:
            return []
        start = f"The system will not learn the hidden context of {count(hidden, 'task')}."
        if self._connected.identity["system"] in _CANNOT_ASK:
            return [f"{start} It has no way to ask --user-model."] if self._user else []
        return [f"{start} Give --user-model to let it ask."]

    def question_hash(self, question: Question) -> str:
        """A saved answer stays valid while this is unchanged. At the floor, the hidden context is no part of it."""
        return (question if self._setup.condition == "floor" else self._with_context(question)).content_hash

    def plan(self, question: Question) -> Question:
        """For a dry run: add the simulated user's calls to the estimate, and return the task as it would be put."""
        if self._user and self._setup.limit and question.questions_left is not None:
            size = _PROMPT_TOKENS + estimate_tokens(self._with_context(question).text)
            self._models.plan(self._user, calls=self._setup.limit, input_tokens=size, output_tokens=_REPLY_TOKENS)
            self._models.note("The estimate assumes that the system asks every question that it may.")
        return self._as_put(question)

    @contextmanager
    def around(self, get_answer: Attempt, out: Path) -> Iterator[Attempt]:
        """`get_answer`, with the system's questions answered. Hold the lock of the run's folder `out`."""
        if not (self._setup.limit and self._questions.hidden_contexts):
            yield partial(self._without_questions, get_answer)
            return
        saved = {line.key: line for line in read_journal(out / QUESTIONS, _SavedQuestion)}
        with Journal(out / QUESTIONS) as journal:
            yield partial(self._with_questions, get_answer, saved, journal)

    def _check(self) -> None:
        settings, questions = self._settings, self._questions
        if questions.hidden_contexts:
            return
        if any(question.questions_left is not None for question in questions.questions):
            if self._setup.condition != "floor":
                raise InputError("the tasks' hidden contexts are sealed", remedy=f"Set {PASSPHRASE}.")
        elif (
            settings.give_context
            or settings.max_questions is not None
            or (settings.user_model and settings.feedback != "themes")
        ):
            remedy = "Leave out --user-model, --max-questions and --give-context."
            raise InputError("no task of this benchmark has a hidden context", remedy=remedy)

    def _with_context(self, question: Question) -> Question:
        return question.given_context(self._questions.hidden_contexts.get(question.task_id, ""))

    def _as_put(self, question: Question) -> Question:
        """The question as the system first gets it."""
        if question.questions_left is None:
            return question
        if self._setup.condition == "ceiling":
            return self._with_context(question)
        return question.replace(questions_left=self._setup.limit)

    async def _without_questions(self, get_answer: Attempt, question: Question, repeat: int) -> Answer | Failure:
        outcome = await get_answer(self._as_put(question), repeat)
        if isinstance(outcome, Failure) or question.questions_left is None:
            return outcome
        return self._final_answer(outcome, [], question)

    async def _with_questions(
        self, get_answer: Attempt, saved: dict[str, _SavedQuestion], journal: Journal, task: Question, repeat: int
    ) -> Answer | Failure:
        """Call the system until it answers. What an interrupted run saved is not asked of either side again."""
        if task.questions_left is None:
            return await get_answer(task, repeat)
        assert self._user
        hidden_context = self._questions.hidden_contexts[task.task_id]
        question = self._as_put(task)
        earlier: list[_SavedQuestion] = []
        while True:
            key = self._key(question, repeat)
            if not (line := saved.get(key)):
                outcome = await get_answer(question, repeat)
                if isinstance(outcome, Failure):
                    return outcome
                if outcome.stop != ASKED or not question.questions_left:
                    return self._final_answer(outcome, earlier, task)
                line = _SavedQuestion(key=key, asked=outcome)
                await journal.save(line)
            if not line.reply:
                try:
                    reply = await answer_question(self._user, hidden_context, question, line.asked.response, repeat)
                except StopError:
                    raise
                except ServiceError as error:
                    return run_failure(task, repeat, error.kind, f"the simulated user gave no reply: {error}")
                line = line.replace(reply=reply)
                await journal.save(line)
            earlier.append(line)
            said = ChatMessage(role="user", content=question.prompt)
            history = (*question.history, said, ChatMessage(role="assistant", content=line.asked.response))
            questions_left = self._setup.limit - len(earlier)
            question = question.replace(history=history, prompt=line.reply, questions_left=questions_left)

    def _key(self, question: Question, repeat: int) -> str:
        """A run with no answer yet may be resumed with another system, so the key names that too."""
        run = [self._setup.system, self.identity]
        return digest(json.dumps([run, question.task_id, repeat, self.question_hash(question)]))

    def _final_answer(self, answer: Answer, earlier: Sequence[_SavedQuestion], task: Question) -> Answer:
        answer = with_earlier_work(without_question(answer), [line.asked for line in earlier])
        if earlier:
            answer = answer.replace(flags=rescanned_flags(answer, task, self._questions.canary))
        messages: list[ChatMessage] = []
        for line in earlier:
            messages.append(ChatMessage(role="assistant", content=line.asked.response))
            messages.append(ChatMessage(role="user", content=line.reply))
        clarification = self._setup.replace(questions=len(earlier))
        return answer.replace(clarification=clarification, clarifying_messages=tuple(messages))

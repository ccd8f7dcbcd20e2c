"""The saturation test: a task on which a leading system scores too well is hardened, and in the end dropped."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from transect.build.deep.draft import TYPICAL, Drafter, Saturated
from transect.build.deep.provenance import Saturation, marked, marks_of
from transect.build.deep.settings import DeepSettings, SaturationSettings
from transect.build.stages import Decision
from transect.errors import ServiceError
from transect.judges.rubric import ReportJudging, RubricProtocol
from transect.models.protocol import Model
from transect.records import Question, Record, Task, digest
from transect.rubrics.score import grade_report
from transect.score.graders.rules import report_text
from transect.systems.agents.builtin import LedgerAgent, React
from transect.systems.connect import Connected, default_name, open_system
from transect.systems.protocol import System
from transect.systems.settings import AgentSettings, SystemSettings
from transect.web.settings import WebSettings

_PROTOCOL = RubricProtocol()
_RESEARCHERS: dict[str, type[React | LedgerAgent]] = {"react": React, "ledger": LedgerAgent}
# Guesses for a dry run. The share that goes back is the one that DRACO's authors report.
_CRITERIA, _REPORT_TOKENS, _SATURATED_SHARE = 39, 4000, 0.45


class _Report(Record):
    text: str


class _Score(Record):
    score: float


@dataclass(frozen=True)
class Tester:
    drafter: Drafter
    settings: SaturationSettings
    name: str  # the system's
    connected: Connected
    system_for: Callable[[Question], System]
    judge: Model

    async def run(self, tasks: Mapping[str, Task]) -> tuple[dict[str, Task], dict[str, str]]:
        """Each task as it now stands, and why some must go. One whose test failed stays, with no result on it."""
        latest, waiting, drops = dict(tasks), dict(tasks), {}
        while waiting:
            saturated = {}
            for key, (task, report, score) in (await self._test(waiting)).items():
                result = Saturation(score=score, system=self.name, judge=self.judge.name, task=task.content_hash)
                latest[task.id] = marked(task, saturation=result)
                if round(score, 9) <= self.settings.threshold:
                    continue
                if (rounds := marks_of(task).hardened) >= self.settings.rounds:
                    drops[task.id] = (
                        f"{self.name} scores {score:.0%} after {rounds} round{'s' * (rounds != 1)} of hardening"
                    )
                else:
                    saturated[key] = Saturated(task=_bare(task), report=report)
            hardened = await self.drafter.harden(saturated) if saturated else {}
            for drop in self.drafter.build.drops:
                if drop.stage == "harden" and drop.id in saturated:
                    drops[saturated[drop.id].task.id] = f"saturated, and could not be hardened: {drop.reason}"
            waiting = {task.id: task for task in hardened.values()}
            latest |= waiting
        return latest, drops

    def plan(self, tasks: int) -> None:
        """For `tasks` whose test is still to come."""
        models = self.drafter.models
        again = round(tasks * sum(_SATURATED_SHARE**number for number in range(1, self.settings.rounds + 1)))
        self.drafter.plan(again)
        if self.connected.plan:
            for _ in range(tasks + again):
                self.connected.plan(TYPICAL)
        else:
            models.note("What the system itself will spend is not known in advance, and is not in the estimate.")
        calls = (tasks + again) * _CRITERIA
        models.plan(
            self.judge, calls=calls, input_tokens=_REPORT_TOKENS + 600, output_tokens=120, cached_tokens=_REPORT_TOKENS
        )
        models.note(f"It supposes {_CRITERIA} criteria a task, and that {_SATURATED_SHARE:.0%} go back in each round.")

    async def _test(self, tasks: Mapping[str, Task]) -> dict[str, tuple[Task, str, float]]:
        build = self.drafter.build
        # A report depends on the prompt alone, so a revised rubric is tested without asking the system again.
        asked = {name: f"{name}/{digest(task.question.model_dump_json())[:6]}" for name, task in tasks.items()}
        questions = {asked[name]: task.question for name, task in tasks.items()}
        reports = await build.stage("answer", questions, self._answer, _Report, settings=self.connected.identity)
        build.roles["answer"] = self.name
        graded = {
            f"{name}/{task.content_hash[:6]}": Saturated(task=_bare(task), report=reports[asked[name]].text)
            for name, task in tasks.items()
            if asked[name] in reports
        }
        settings = _PROTOCOL.prompt_hash
        scores = await build.stage("judge", graded, self._grade, _Score, settings=settings, model=self.judge)
        return {key: (tasks[graded[key].task.id], graded[key].report, found.score) for key, found in scores.items()}

    async def _answer(self, question: Question) -> Decision[_Report]:
        answer = await self.system_for(question).answer(question, 0)
        if not (text := report_text(answer)):
            # It would score 0, and a broken system would then pass every task as hard enough.
            problem = f"{self.name} gave no report ({answer.stop or 'empty'}). {answer.error}"
            raise ServiceError(problem.strip(), "no-report")
        if answer.stop in ("crash", "timeout", "flood"):
            raise ServiceError(f"{self.name} did not finish its report ({answer.stop}). {answer.error}", "no-report")
        return Decision(_Report(text=text), answer.stop, answer.usage)

    async def _grade(self, one: Saturated) -> Decision[_Score]:
        judging = await ReportJudging(self.judge, one.task, one.report, _PROTOCOL).run()
        if judging.account.error:
            raise judging.account.error
        score = grade_report(one.task, judging.verdicts).metrics["score"]
        met = [verdict.criterion_id for verdict in judging.verdicts if verdict.met]
        return Decision(_Score(score=score), f"scored {score:.0%}", judging.account.usage, {"met": [*sorted(met)]})


def _bare(task: Task) -> Task:
    """Without what does not bear on a test, so that an approval does not make it run again."""
    return marked(task.replace(approved_by=""), saturation=None)


@asynccontextmanager
async def open_tester(drafter: Drafter, settings: DeepSettings) -> AsyncIterator[Tester | None]:
    """Checks the system and the judge before anything is spent."""
    test, models = settings.saturation, drafter.models
    if not test.system:
        yield None
        return
    kind = test.system.strip()
    is_agent, has_web = kind in (*_RESEARCHERS, "closed-book"), kind in (*_RESEARCHERS, "lookup")
    chosen = SystemSettings(
        kind,
        test.model or (settings.model or settings.rewriter if is_agent else ""),
        replace(settings.web, record=None) if has_web else WebSettings(search_price=settings.web.search_price),
        settings.agent if is_agent else AgentSettings(),
        test.timeout,
    )
    judge = models.get(test.judge)
    async with open_system(chosen, models, drafter.build.work, kinds=["deep"]) as connected:

        def system_for(question: Question) -> System:
            if kind not in _RESEARCHERS:
                return connected.system
            # On the build's own web, which keeps what was shown, so that a kill loses none of the agent's calls.
            web = drafter.web.view(f"answer {digest(question.prompt)}")
            return _RESEARCHERS[kind](models.get(chosen.model), web, replace(drafter.agent, seconds=test.timeout))

        yield Tester(drafter, test, default_name(chosen), connected, system_for, judge)

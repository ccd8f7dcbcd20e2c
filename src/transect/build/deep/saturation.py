"""The saturation test: a task on which a leading system scores too well is made harder, or else dropped."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from transect.build.deep.draft import TYPICAL_QUESTION, RubricDrafter, TaskWithReport
from transect.build.deep.provenance import SaturationResult, provenance_of, with_provenance
from transect.build.deep.settings import DeepSettings, SaturationSettings
from transect.build.stages import StageResult
from transect.display import count
from transect.errors import ServiceError
from transect.judges.rubric import ReportJudging, RubricProtocol
from transect.models.protocol import Model
from transect.records import Question, Record, Task, digest
from transect.rubrics.score import grade_report
from transect.score.graders.base import reply_text
from transect.systems.agents.builtin import LedgerAgent, React
from transect.systems.connect import ConnectedSystem, default_name, open_system
from transect.systems.protocol import System
from transect.systems.settings import AgentSettings, SystemSettings
from transect.web.settings import WebSettings

_PROTOCOL = RubricProtocol()
_WEB_AGENTS: dict[str, type[React | LedgerAgent]] = {"react": React, "ledger": LedgerAgent}
# Guesses for a dry run.
_CRITERIA = 39
_REPORT_TOKENS = 4000
_SATURATED_SHARE = 0.45  # as DRACO's authors report


class _SystemReport(Record):
    text: str


class _ReportScore(Record):
    score: float


@dataclass(frozen=True)
class SaturationTester:
    """Runs the stages `answer` and `judge`, and has the saturated tasks hardened. Get it from `open_tester`."""

    drafter: RubricDrafter
    settings: SaturationSettings
    name: str  # of the system
    connected: ConnectedSystem
    system_for: Callable[[Question], System]
    judge: Model

    async def run(self, tasks: Mapping[str, Task]) -> tuple[dict[str, Task], dict[str, str]]:
        """Test and harden the tasks. Returns the latest version of each, and the reasons to drop some.

        A task whose test could not be run is kept, with no result recorded.
        """
        latest, waiting, drops = dict(tasks), dict(tasks), {}
        while waiting:
            saturated = {}
            for key, (task, report, score) in (await self._test(waiting)).items():
                result = SaturationResult(score=score, system=self.name, judge=self.judge.name, task=task.content_hash)
                latest[task.id] = with_provenance(task, saturation=result)
                if round(score, 9) <= self.settings.threshold:
                    continue
                if (rounds := provenance_of(task).hardened) >= self.settings.rounds:
                    drops[task.id] = f"{self.name} scores {score:.0%} after {count(rounds, 'round')} of hardening"
                else:
                    saturated[key] = TaskWithReport(task=_for_testing(task), report=report)
            waiting, not_hardened = await self._harden(saturated)
            drops |= not_hardened
            latest |= waiting
        return latest, drops

    def plan(self, tasks: int) -> None:
        """For a dry run: add the calls for testing this many tasks to the estimate."""
        models = self.drafter.models
        again = round(tasks * sum(_SATURATED_SHARE**number for number in range(1, self.settings.rounds + 1)))
        self.drafter.plan(again)
        if self.connected.plan:
            for _ in range(tasks + again):
                self.connected.plan(TYPICAL_QUESTION)
        else:
            models.note("What the system itself will spend is not known in advance, and is not in the estimate.")
        calls = (tasks + again) * _CRITERIA
        models.plan(
            self.judge, calls=calls, input_tokens=_REPORT_TOKENS + 600, output_tokens=120, cached_tokens=_REPORT_TOKENS
        )
        models.note(f"It assumes {_CRITERIA} criteria a task, and {_SATURATED_SHARE:.0%} hardened in each round.")

    async def _harden(self, saturated: Mapping[str, TaskWithReport]) -> tuple[dict[str, Task], dict[str, str]]:
        """By task id: the hardened tasks, and the reasons to drop those that could not be hardened."""
        if not saturated:
            return {}, {}
        hardened = await self.drafter.harden(saturated)
        drops = {
            saturated[drop.id].task.id: f"saturated, and could not be hardened: {drop.reason}"
            for drop in self.drafter.build.drops
            if drop.stage == "harden" and drop.id in saturated
        }
        return {task.id: task for task in hardened.values()}, drops

    async def _test(self, tasks: Mapping[str, Task]) -> dict[str, tuple[Task, str, float]]:
        """Each task with the system's report and its score, by an id that also names the task's version."""
        build = self.drafter.build
        # A report depends on the prompt alone, so a revised rubric is tested without asking the system again.
        asked = {name: f"{name}/{digest(task.question.model_dump_json())[:6]}" for name, task in tasks.items()}
        questions = {asked[name]: task.question for name, task in tasks.items()}
        reports = await build.stage("answer", questions, self._answer, _SystemReport, settings=self._identity())
        build.stage_models["answer"] = self.name
        graded = {
            f"{name}/{task.content_hash[:6]}": TaskWithReport(task=_for_testing(task), report=reports[asked[name]].text)
            for name, task in tasks.items()
            if asked[name] in reports
        }
        settings = _PROTOCOL.prompt_hash
        scores = await build.stage("judge", graded, self._grade, _ReportScore, settings=settings, model=self.judge)
        return {key: (tasks[graded[key].task.id], graded[key].report, found.score) for key, found in scores.items()}

    def _identity(self) -> dict[str, str]:
        """What the system's reports depend on, so that an edited system is asked again.

        The first sources that a build sees are left out, which keeps the reports that Transect 0.1.0 got.
        """
        sources = digest("\n".join(self.connected.sources))
        if sources == self.drafter.build.remember("system_sources", sources):
            return self.connected.identity
        return self.connected.identity | {"sources": sources}

    async def _answer(self, question: Question) -> StageResult[_SystemReport]:
        answer = await self.system_for(question).answer(question, 0)
        if not (text := reply_text(answer)):
            # It would score 0, and a broken system would then pass every task as hard enough.
            message = f"{self.name} gave no report ({answer.stop or 'empty'}). {answer.error}"
            raise ServiceError(message.strip(), "no-report")
        if answer.stop in ("crash", "timeout", "flood"):
            raise ServiceError(f"{self.name} did not finish its report ({answer.stop}). {answer.error}", "no-report")
        return StageResult(_SystemReport(text=text), answer.stop, answer.usage)

    async def _grade(self, one: TaskWithReport) -> StageResult[_ReportScore]:
        judging = await ReportJudging(self.judge, one.task, one.report, _PROTOCOL).run()
        if judging.account.error:
            raise judging.account.error
        score = grade_report(one.task, judging.verdicts).metrics["score"]
        met = [verdict.criterion_id for verdict in judging.verdicts if verdict.met]
        return StageResult(
            _ReportScore(score=score), f"scored {score:.0%}", judging.account.usage, {"met": [*sorted(met)]}
        )


def _for_testing(task: Task) -> Task:
    """The task without its approval and its last result, so that neither makes the test run again."""
    return with_provenance(task.replace(approved_by=""), saturation=None)


@asynccontextmanager
async def open_tester(drafter: RubricDrafter, settings: DeepSettings) -> AsyncIterator[SaturationTester | None]:
    """The tester, or None if no test was asked for. The system and the judge are checked before anything is spent."""
    test, models = settings.saturation, drafter.models
    if not test.system:
        yield None
        return
    chosen = _system_settings(settings)
    judge = models.get(test.judge)
    folder = drafter.build.work / digest(test.version) if test.version else drafter.build.work  # for hosted jobs
    async with open_system(chosen, models, folder, kinds=["deep"]) as connected:

        def system_for(question: Question) -> System:
            if chosen.spec not in _WEB_AGENTS:
                return connected.system
            # The build's web records what the agent saw, so that its calls are found in the cache after a kill.
            web = drafter.web.view(f"answer {digest(question.prompt)}")
            agent = replace(drafter.agent, seconds=test.timeout, scope=drafter.agent.scope + test.version)
            return _WEB_AGENTS[chosen.spec](models.get(chosen.model), web, agent)

        yield SaturationTester(drafter, test, default_name(chosen), connected, system_for, judge)


def _system_settings(settings: DeepSettings) -> SystemSettings:
    """A built-in system gets the build's own model, web and agent options, as far as it uses them."""
    test = settings.saturation
    spec = test.system.strip()
    is_agent = spec in (*_WEB_AGENTS, "closed-book")
    uses_web = spec in (*_WEB_AGENTS, "lookup")
    default_model = (settings.model or settings.rewriter) if is_agent else ""
    return SystemSettings(
        spec,
        test.model or default_model,
        replace(settings.web, record=None) if uses_web else WebSettings(search_price=settings.web.search_price),
        settings.agent if is_agent else AgentSettings(),
        test.timeout,
        version=test.version,
    )

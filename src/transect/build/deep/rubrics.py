"""Turn curated prompts into finished tasks: draft rubrics, apply people's reviews, and run the saturation test.

A task that is dropped at any of these steps is replaced by the next candidate of its domain.
"""

from collections.abc import Mapping

from transect.build.deep.curation import Curation
from transect.build.deep.draft import RubricDrafter
from transect.build.deep.natural import augmented_form, natural_form
from transect.build.deep.provenance import provenance_of
from transect.build.deep.saturation import SaturationTester
from transect.build.stages import Build
from transect.records import Record, Task
from transect.store.journal import Journal, read_journal
from transect.store.reviews import last_decisions, saved_tasks

_RETIRED_FILE = "retired.jsonl"
_MAX_BAD_DRAFTS = 8  # in a row; the cause is then the set-up, and not the candidates


class _RetiredTask(Record):
    """A task that the saturation test dropped. It is stored whole, since it may hold an expert's edits."""

    task: Task
    reason: str


def already_drafted(build: Build) -> set[str]:
    """The candidates for whose rubrics earlier runs have paid."""
    return {outcome.id for outcome in build.saved_outcomes("rubric")}


class RubricPipeline:
    """The stages after curation. Call `finish` once."""

    def __init__(self, drafter: RubricDrafter, tester: SaturationTester | None) -> None:
        self._drafter, self._tester, self._build = drafter, tester, drafter.build
        saved = saved_tasks(self._build.out)
        self._saved = {key: augmented_form(task) for key, task in saved.items()}
        self._saved_questions = {key: task.prompt for key, task in saved.items() if task.hidden_context}
        self._reviews = last_decisions(self._build.out)
        self._rejected = {key: review for key, review in self._reviews.items() if review.action == "rejected"}
        self._reviewed = [key for key in self._saved if key in self._reviews and key not in self._rejected]
        self._retired = {one.task.id: one for one in read_journal(self._build.work / _RETIRED_FILE, _RetiredTask)}
        self._tasks: dict[str, Task] = {}
        self._drops: dict[str, str] = {}

    async def finish(self, candidates: Mapping[str, Task], curation: Curation) -> list[Task]:
        """The tasks to save. One that a person has reviewed stays, even if the mix no longer calls for it."""
        curation.excluded |= self._rejected.keys()
        pending = self._build.pending
        await self._draft_and_test(candidates, curation)
        if self._build.dry_run:
            self._plan(min(pending, curation.wanted - len(curation.choose())))
        self._complete_funnel()
        wanted = sorted(self._wanted(curation))
        return [self._tasks[key] for key in wanted if key in self._tasks and key not in self._drops]

    def in_final_form(self, task: Task, natural_question: str | None) -> Task:
        """The task in its natural form, if a question is given. A reviewed task keeps the form that the person saw."""
        question = self._saved_questions.get(task.id) if task.id in self._reviewed else natural_question
        return natural_form(task, question) if question else task

    def _wanted(self, curation: Curation) -> list[str]:
        return list(dict.fromkeys([*curation.choose(), *self._reviewed]))

    async def _draft_and_test(self, candidates: Mapping[str, Task], curation: Curation) -> None:
        """Work on the chosen candidates, and then on the replacements of those that are dropped, until none is new."""
        tried: set[str] = set()
        bad_drafts = 0
        while new := [key for key in self._wanted(curation) if key not in tried]:
            tried.update(new)
            self._build.pending = 0
            to_draft = {key: candidates[key] for key in new if key not in self._reviewed}
            drafts = await self._drafter.draft(to_draft)
            unusable = {drop.id for drop in self._build.drops if drop.stage == "rubric"}.intersection(to_draft)
            bad_drafts = 0 if drafts else bad_drafts + len(unusable)
            with_rubric = [key for key in new if key in drafts or key in self._reviewed]
            await self._test({key: self._latest_version(key, drafts.get(key)) for key in with_rubric})
            if bad_drafts < _MAX_BAD_DRAFTS:
                curation.excluded |= unusable | self._drops.keys()
        if bad_drafts >= _MAX_BAD_DRAFTS:
            self._build.notes.append(f"{bad_drafts} drafts in a row gave no rubric, so no more were tried.")

    def _latest_version(self, key: str, draft: Task | None) -> Task:
        """The draft, or the version that a review or an earlier run's hardening made of it."""
        later = self._saved.get(key) or (self._retired[key].task if key in self._retired else None)
        if later and (
            draft is None or key in self._reviews or provenance_of(later).draft == provenance_of(draft).draft
        ):
            return later
        assert draft
        return draft

    async def _test(self, tasks: dict[str, Task]) -> None:
        drops: dict[str, str] = {}
        if self._tester:
            tasks, drops = await self._tester.run(tasks)
            if self._build.dry_run and self._build.pending:
                self._tester.plan(self._build.pending)
        # A retired task stays retired unless a new test has passed it.
        drops |= {key: one.reason for key, one in self._retired.items() if tasks.get(key) is one.task}
        self._tasks |= tasks
        self._drops |= drops
        for key, reason in drops.items():
            retired = _RetiredTask(task=tasks[key], reason=reason)
            if not self._build.dry_run and self._retired.get(key) != retired:
                with Journal(self._build.work / _RETIRED_FILE) as journal:
                    journal.append(retired)

    def _plan(self, tasks: int) -> None:
        """For a dry run: estimate the tasks whose prompts the earlier stages have yet to write."""
        if tasks > 0:
            self._drafter.plan(tasks)
            if self._tester:
                self._tester.plan(tasks)

    def _complete_funnel(self) -> None:
        self._count_earlier_runs()
        if self._tester or self._drops:
            self._build.screen("saturation", self._tasks, self._drops)
        if self._reviews:
            reasons = {key: f"rejected by {review.by}" for key, review in self._rejected.items()}
            self._build.screen("experts", {key: key for key in self._reviews}, reasons)

    def _count_earlier_runs(self) -> None:
        """A run starts from each task's latest version, but the data card must count the work that led to it."""
        models = dict.fromkeys(("rubric", "harden"), self._drafter.model.name)
        if tests := [test for task in self._tasks.values() if (test := provenance_of(task).saturation)]:
            models |= {"answer": tests[-1].system, "judge": tests[-1].judge}
        for stage in filter(self._build.has_journal, ("rubric", "answer", "judge", "harden")):
            self._build.count_earlier_runs(stage)
            if stage in models:
                self._build.stage_models.setdefault(stage, models[stage])

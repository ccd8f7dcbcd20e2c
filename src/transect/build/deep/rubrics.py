"""From curated prompts to finished tasks: drafts, people's decisions and the saturation test, with replacements."""

from collections.abc import Mapping

from transect.build.deep.curation import Curation
from transect.build.deep.draft import Drafter
from transect.build.deep.provenance import marks_of
from transect.build.deep.saturation import Tester
from transect.build.stages import Build, Outcome
from transect.records import Record, Task
from transect.store.journal import Journal, read_journal
from transect.store.reviews import last_decisions, saved_tasks

_RETIRED = "retired.jsonl"
_HOPELESS = 8  # drafts in a row that came to nothing: the fault is then the set-up's, and not the candidates'


class _Retired(Record):
    """A task that the saturation test took out, as it then stood: it may hold an expert's work."""

    task: Task
    reason: str


def begun(build: Build) -> set[str]:
    """The candidates on whose rubrics earlier runs have spent."""
    return {outcome.id for outcome in read_journal(build.work / "rubric.jsonl", Outcome)}


class Rubrics:
    def __init__(self, drafter: Drafter, tester: Tester | None) -> None:
        self._drafter, self._tester, self._build = drafter, tester, drafter.build
        self._saved = saved_tasks(self._build.out)
        self._decisions = last_decisions(self._build.out)
        self._retired = {one.task.id: one for one in read_journal(self._build.work / _RETIRED, _Retired)}
        self._tasks: dict[str, Task] = {}
        self._drops: dict[str, str] = {}

    async def finish(self, blanks: Mapping[str, Task], curation: Curation) -> list[Task]:
        """The tasks to save. What a person has worked on stays, even where the mix no longer calls for it."""
        build = self._build
        rejections = {key: one for key, one in self._decisions.items() if one.action == "rejected"}
        theirs = [key for key in self._saved if key in self._decisions and key not in rejections]
        curation.lost |= rejections.keys()
        untried = build.waiting
        tried: set[str] = set()
        barren = 0
        while new := [key for key in dict.fromkeys([*curation.choose(), *theirs]) if key not in tried]:
            tried.update(new)
            build.waiting = 0
            drafts = await self._drafter.draft({key: blanks[key] for key in new if key not in theirs})
            unusable = {drop.id for drop in build.drops if drop.stage == "rubric"}.intersection(new) - set(theirs)
            barren = 0 if drafts else barren + len(unusable)
            await self._test({key: self._latest(key, drafts.get(key)) for key in new if key in drafts or key in theirs})
            curation.lost |= (unusable | self._drops.keys()) if barren < _HOPELESS else set()
        if barren >= _HOPELESS:
            build.notes.append(f"{barren} drafts in a row gave no rubric, so no more were tried.")
        if build.dry_run and (more := min(untried, curation.wanted - len(curation.choose()))) > 0:
            self._drafter.plan(more)
            if self._tester:
                self._tester.plan(more)
        self._recall()
        if self._tester or self._drops:
            build.screen("saturation", self._tasks, self._drops)
        if self._decisions:
            reasons = {key: f"rejected by {one.by}" for key, one in rejections.items()}
            build.screen("experts", {key: key for key in self._decisions}, reasons)
        kept = dict.fromkeys([*curation.choose(), *theirs])
        return [self._tasks[key] for key in sorted(kept) if key in self._tasks and key not in self._drops]

    def _recall(self) -> None:
        """A run starts from each task's last version, and the card must still count the work that led there."""
        tests = [test for task in self._tasks.values() if (test := marks_of(task).saturation)]
        players = dict.fromkeys(("rubric", "harden"), self._drafter.model.name)
        players |= {"answer": tests[-1].system, "judge": tests[-1].judge} if tests else {}
        for stage in ("rubric", "answer", "judge", "harden"):
            if (self._build.work / f"{stage}.jsonl").exists():
                self._build.recall(stage)
                if stage in players:
                    self._build.roles.setdefault(stage, players[stage])

    def _latest(self, key: str, draft: Task | None) -> Task:
        """The draft, or what has become of it since."""
        later = self._saved.get(key) or (self._retired[key].task if key in self._retired else None)
        if later and (draft is None or key in self._decisions or marks_of(later).draft == marks_of(draft).draft):
            return later
        assert draft
        return draft

    async def _test(self, tasks: dict[str, Task]) -> None:
        drops: dict[str, str] = {}
        if self._tester:
            tasks, drops = await self._tester.run(tasks)
            if self._build.dry_run and self._build.waiting:
                self._tester.plan(self._build.waiting)
        # With no new test, or one that failed, a retired task stays so.
        drops |= {key: one.reason for key, one in self._retired.items() if tasks.get(key) is one.task}
        self._tasks |= tasks
        self._drops |= drops
        for key, reason in drops.items():
            retired = _Retired(task=tasks[key], reason=reason)
            if not self._build.dry_run and self._retired.get(key) != retired:
                with Journal(self._build.work / _RETIRED) as journal:
                    journal.append(retired)

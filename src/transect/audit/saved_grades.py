"""A results folder as the audits see it: each judge's own verdicts and scores, apart from any person's."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean

from transect.errors import InputError
from transect.kinds import RANKING_METRIC
from transect.records import Benchmark, CellVerdict, Criterion, Grade, Rubric, TaskKind, Verdict
from transect.rubrics.score import rubric_metrics
from transect.store.results import SCORING, SavedSystem, find_systems

Key = tuple[str, int]  # a task and a repeat
UNNAMED, RULES = "the judge", "rules alone"


@dataclass
class Marked:
    """One graded answer."""

    grade: Grade  # without its verdicts
    passes: dict[str, list[dict[str, bool]]] = field(default_factory=dict)  # judge -> pass -> criterion -> met
    scores: dict[str, list[float]] = field(default_factory=dict)  # judge -> pass -> the ranking metric
    people: dict[str, bool] = field(default_factory=dict)  # criterion -> met
    overridden: int = 0  # criteria or cells that a person decided

    def met(self, judge: str | None = None) -> dict[str, float]:
        """How often each criterion was met, over one judge's passes or over the whole panel."""
        panel = list(self.passes.values()) if judge is None else [self.passes[judge]]
        shares: dict[str, float] = defaultdict(float)
        for sheets in panel:
            for sheet in sheets:
                for name, met in sheet.items():
                    shares[name] += met / len(sheets) / len(panel)
        return {name: round(share, 9) for name, share in shares.items()}

    def said(self, judge: str | None = None) -> dict[str, bool]:
        """The majority on each criterion. The first verdict breaks a tie."""
        first = next(iter(self.passes.values()), [{}])[0] if judge is None else self.passes[judge][0]
        return {name: first.get(name, False) if met == 0.5 else met > 0.5 for name, met in self.met(judge).items()}

    def score(self, judge: str | None = None) -> float:
        return fmean(map(fmean, self.scores.values())) if judge is None else fmean(self.scores[judge])


class Graded:
    """One system. Tasks with a failure are left out, as they are of every mean."""

    def __init__(self, saved: SavedSystem, benchmark: Benchmark | None) -> None:
        self.saved, self.name, self.benchmark = saved, saved.name, benchmark
        self.signature = saved.scoring.signature
        self.models: dict[str, Counter[str]] = defaultdict(Counter)  # the models that really answered for each judge
        self.failed: set[str] = set()
        self._hashes: dict[str, str] = {}
        found = {}
        for grade in saved.grades():
            if grade.failure:
                self.failed.add(grade.task_id)
            else:
                found[grade.task_id, grade.repeat] = self._report(grade) if grade.kind == "deep" else self._table(grade)
        self.marks = {key: found[key] for key in sorted(found) if key[0] not in self.failed}

    def of_kind(self, kind: TaskKind) -> dict[Key, Marked]:
        """The answers of one kind that a judge or the rules scored."""
        return {key: mark for key, mark in self.marks.items() if mark.grade.kind == kind and mark.scores}

    def rubric(self, task: str) -> Rubric | None:
        gold = self.benchmark.by_id[task].gold if self.benchmark else None
        return gold if isinstance(gold, Rubric) else None

    def task_hash(self, task: str) -> str:
        if task not in self._hashes:
            self._hashes[task] = self.benchmark.by_id[task].content_hash if self.benchmark else ""
        return self._hashes[task]

    def criteria(self, task: str) -> dict[str, Criterion]:
        rubric = self.rubric(task)
        return {criterion.id: criterion for criterion in rubric.criteria} if rubric else {}

    def table_grades(self) -> Iterator[Grade]:
        """With their cells, which are too many to keep in memory."""
        return (g for g in self.saved.grades() if g.kind == "wide" and (g.task_id, g.repeat) in self.marks)

    @cached_property
    def authors(self) -> dict[Key, tuple[str, int]]:
        """The model that wrote each answer (else the system's name), and the answer's length."""
        return {(a.task_id, a.repeat): (a.model or self.name, len(a.response)) for a in self.saved.answers()}

    def _report(self, grade: Grade) -> Marked:
        mark, rubric = Marked(grade.replace(verdicts=())), self.rubric(grade.task_id)
        sheets: dict[tuple[str, int], dict[str, bool]] = defaultdict(dict)
        for verdict in grade.verdicts:
            assert isinstance(verdict, Verdict)
            if verdict.person:
                mark.people[verdict.criterion_id] = verdict.met
                continue
            sheets[verdict.judge or UNNAMED, verdict.pass_][verdict.criterion_id] = verdict.met
            if verdict.model:
                self.models[verdict.judge or UNNAMED][verdict.model] += 1
        mark.overridden = len(mark.people)
        for (judge, _), met in sheets.items():
            mark.passes.setdefault(judge, []).append(met)
            if rubric:  # a judge may never have been asked what a person had settled
                mark.scores.setdefault(judge, []).append(rubric_metrics(rubric, mark.people | met)["score"])
        if not rubric:  # the results of a sealed benchmark keep scores only
            judges = [judge or UNNAMED for judge in self.signature.panel("deep")] or [UNNAMED]
            mark.scores = {judge: [grade.judge_metrics.get(judge, grade.metrics)["score"]] for judge in judges}
        if "empty-report" in grade.flags:  # no judge was asked, so its verdicts would only flatter their agreement
            mark.passes, mark.scores = {}, {judge: [0.0] * len(scores) for judge, scores in mark.scores.items()}
        return mark

    def _table(self, grade: Grade) -> Marked:
        judges = self.signature.panel("wide") or (RULES,)
        scores = {judge: [grade.judge_metrics.get(judge, grade.metrics)[RANKING_METRIC["wide"]]] for judge in judges}
        return Marked(grade.replace(verdicts=()), scores=scores, overridden=sum(v.person for v in grade.verdicts))


def load_graded(folder: Path, only: Sequence[str] = ()) -> list[Graded]:
    found = find_systems(folder)
    names = [saved.name for saved in found]
    for name in only:
        if name not in names:
            raise InputError(f"there is no system {name!r}", path=folder, remedy=f"Use one of: {', '.join(names)}.")
    benchmarks: dict[tuple[str, str, bool], Benchmark | None] = {}
    systems = []
    for saved in found:
        if not only or saved.name in only:
            # Copies of one benchmark may hold a table's rows in different orders, and grades go by row number.
            wide = any(facets.get("kind") == "wide" for facets in saved.scoring.facets.values())
            key = (saved.name if wide else "", saved.scoring.signature.benchmark, saved.scoring.sealed)
            if key not in benchmarks:
                benchmarks[key] = saved.benchmark()
            systems.append(Graded(saved, benchmarks[key]))
    return systems


def results_root(folder: Path) -> Path:
    """The results folder that holds the labels and the audit, when `folder` may be one system's."""
    return folder.resolve().parent if (folder / SCORING).is_file() else folder


def judges_of(systems: Sequence[Graded], kind: TaskKind) -> list[str]:
    return sorted({judge for system in systems for mark in system.of_kind(kind).values() for judge in mark.scores})


def open_benchmark(system: Graded, purpose: str) -> Benchmark:
    if system.benchmark is None:
        raise InputError(
            f"{purpose} needs the gold, and these results are of a sealed benchmark",
            path=system.saved.folder,
            remedy="Score against the open benchmark.",
        )
    return system.benchmark


def is_open(cell: CellVerdict) -> bool:
    """Whether two graders could differ on a cell. Equal texts and blanks leave nothing to decide."""
    return cell.status in ("right", "wrong") and cell.answer.strip() not in ("", cell.gold.strip())


def criterion_groups(criterion: Criterion) -> tuple[str, ...]:
    """The slices in which agreement is reported."""
    sign = "sign: faults" if criterion.weight < 0 else "sign: merits"
    return (sign, f"axis: {criterion.axis}") if criterion.axis else (sign,)

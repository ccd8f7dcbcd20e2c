"""A results folder as the audits need it: a `Tally`, plus each judge's own verdicts before any person's override."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, assert_never

from transect.display import truncate
from transect.errors import InputError
from transect.kinds import KINDS
from transect.records import AnswerId, Benchmark, CellVerdict, Criterion, Grade, Rubric, TaskKind, Verdict
from transect.rubrics.score import JudgePass, deciding_verdicts, person_overrides, rubric_metrics, share_met
from transect.score.tally import Tally
from transect.store.results import SCORING, SavedSystem, find_systems

UNNAMED_JUDGE = "the judge"
RULES_ALONE = "rules alone"  # takes a judge's place for tables and short answers that no judge saw

# The names of groups of criteria are values in --json, so they stay as released. `group_title` gives their wording.
_POSITIVE_GROUP = "sign: merits"
_NEGATIVE_GROUP = "sign: faults"
NEGATIVE_GROUP_SUFFIX = " (faults)"


@dataclass
class AuditedAnswer:
    """One graded answer. A table or a short answer has only `grade`, `scores` and `overridden`."""

    grade: Grade  # without its verdicts
    scores: dict[str, list[float]] = field(default_factory=dict)  # judge -> the ranking metric in each pass
    passes: dict[str, list[dict[str, bool]]] = field(default_factory=dict)  # judge -> pass -> criterion -> met
    overrides: dict[str, bool] = field(default_factory=dict)  # people's verdicts: criterion -> met
    final_met: dict[str, float] = field(default_factory=dict)  # how often each criterion is met, after overrides
    overridden: int = 0  # how many criteria or cells a person decided

    def judged_met(self, judge: str | None = None) -> dict[str, float]:
        """How often each criterion is met in one judge's passes, or in the whole panel's, ignoring overrides."""
        panel = list(self.passes.values()) if judge is None else [self.passes[judge]]
        shares: dict[str, float] = defaultdict(float)
        for passes in panel:
            for verdicts in passes:
                for criterion_id, met in verdicts.items():
                    shares[criterion_id] += met / len(passes) / len(panel)
        return {criterion_id: round(share, 9) for criterion_id, share in shares.items()}

    def majority(self, judge: str | None = None) -> dict[str, bool]:
        """The majority verdict on each criterion, of one judge or of the panel. The first pass breaks a tie."""
        first_pass = next(iter(self.passes.values()), [{}])[0] if judge is None else self.passes[judge][0]
        return {
            criterion_id: first_pass.get(criterion_id, False) if share == 0.5 else share > 0.5
            for criterion_id, share in self.judged_met(judge).items()
        }

    def score(self, judge: str | None = None) -> float:
        """The ranking metric by one judge's verdicts, or the mean over the panel."""
        return fmean(map(fmean, self.scores.values())) if judge is None else fmean(self.scores[judge])


class AnswerInfo(NamedTuple):
    """What the tests of bias need to know about an answer's text."""

    model: str  # that wrote it, or else the system's name
    length: int


class AuditedSystem:
    """One system's graded answers. Like every mean, it leaves out the tasks that have a failure."""

    def __init__(self, saved: SavedSystem, benchmark: Benchmark | None) -> None:
        self.saved = saved
        self.name = saved.name
        self.signature = saved.scoring.signature
        self.benchmark = benchmark  # None if it is sealed
        self.tally = Tally(saved)
        self.served_by: dict[str, Counter[str]] = defaultdict(Counter)  # the models that really answered for a judge
        self._task_hashes: dict[str, str] = {}
        answers = {
            AnswerId.of(grade): self._audited(grade) for grade in saved.grades() if grade.task_id in self.tally.graded
        }
        self.answers = {answer_id: answers[answer_id] for answer_id in sorted(answers)}

    def of_kind(self, kind: TaskKind) -> dict[AnswerId, AuditedAnswer]:
        """The answers of one kind that a judge or the rules scored."""
        return {
            answer_id: answer
            for answer_id, answer in self.answers.items()
            if answer.grade.kind == kind and answer.scores
        }

    def task_scores(self, kind: TaskKind) -> dict[str, float]:
        """Each task's ranking metric as the leaderboard has it, in the order of the task ids."""
        return dict(sorted(self.tally.scores(KINDS[kind].ranking_metric).items()))

    def rubric(self, task_id: str) -> Rubric | None:
        """None for a task that has no rubric, and for a sealed benchmark."""
        gold = self.benchmark.by_id[task_id].gold if self.benchmark else None
        return gold if isinstance(gold, Rubric) else None

    def criteria(self, task_id: str) -> dict[str, Criterion]:
        """The criteria of `rubric`, by id."""
        rubric = self.rubric(task_id)
        return {criterion.id: criterion for criterion in rubric.criteria} if rubric else {}

    def task_hash(self, task_id: str) -> str:
        """The task's content hash, or "" for a sealed benchmark."""
        if task_id not in self._task_hashes:
            self._task_hashes[task_id] = self.benchmark.by_id[task_id].content_hash if self.benchmark else ""
        return self._task_hashes[task_id]

    def full_grades(self, kind: TaskKind) -> Iterator[Grade]:
        """Grades with their verdicts, read again from disk because cells are too many to keep in memory."""
        return (grade for grade in self.saved.grades() if grade.kind == kind and AnswerId.of(grade) in self.answers)

    @cached_property
    def answer_info(self) -> dict[AnswerId, AnswerInfo]:
        """For each answer whose text was saved. Results that were scored from verdicts alone have none."""
        return {
            AnswerId.of(answer): AnswerInfo(answer.model or self.name, len(answer.response))
            for answer in self.saved.answers()
        }

    def _audited(self, grade: Grade) -> AuditedAnswer:
        match grade.kind:
            case "deep":
                return self._audited_report(grade)
            case "wide" | "short":
                scores = self._saved_scores(grade, RULES_ALONE)
                overridden = sum(cell.person for cell in grade.verdicts)
                return AuditedAnswer(grade.replace(verdicts=()), scores, overridden=overridden)
            case _:
                assert_never(grade.kind)

    def _audited_report(self, grade: Grade) -> AuditedAnswer:
        verdicts = [verdict for verdict in grade.verdicts if isinstance(verdict, Verdict)]
        overrides = person_overrides(verdicts)
        passes = _judge_passes(verdicts)
        for verdict in verdicts:
            if verdict.model and not verdict.person:
                self.served_by[verdict.judge or UNNAMED_JUDGE][verdict.model] += 1

        if rubric := self.rubric(grade.task_id):
            # The judge's own verdict wins here. An override only fills in what the judge was never asked.
            scores = {
                judge: [rubric_metrics(rubric, overrides | met)["score"] for met in judge_passes]
                for judge, judge_passes in passes.items()
            }
        else:  # the results of a sealed benchmark keep only scores
            scores = self._saved_scores(grade, UNNAMED_JUDGE)

        if "empty-report" in grade.flags:  # no judge was asked, so its verdicts would inflate their agreement
            passes = {}
            verdicts = [verdict for verdict in verdicts if verdict.person]
            scores = {judge: [0.0] * len(pass_scores) for judge, pass_scores in scores.items()}
        final_met = {
            criterion_id: round(share_met(deciding), 9)
            for criterion_id, deciding in deciding_verdicts(verdicts).items()
        }
        return AuditedAnswer(grade.replace(verdicts=()), scores, passes, overrides, final_met, len(overrides))

    def _saved_scores(self, grade: Grade, default_judge: str) -> dict[str, list[float]]:
        """Each judge's score as the grade records it, as a single pass."""
        metric = KINDS[grade.kind].ranking_metric
        judges = [judge or default_judge for judge in self.signature.panel(grade.kind)] or [default_judge]
        return {judge: [grade.judge_metrics.get(judge, grade.metrics)[metric]] for judge in judges}


def _judge_passes(verdicts: Sequence[Verdict]) -> dict[str, list[dict[str, bool]]]:
    by_pass: dict[JudgePass, dict[str, bool]] = defaultdict(dict)
    for verdict in verdicts:
        if not verdict.person:
            by_pass[verdict.judge or UNNAMED_JUDGE, verdict.pass_][verdict.criterion_id] = verdict.met
    by_judge: dict[str, list[dict[str, bool]]] = {}
    for (judge, _), met in by_pass.items():
        by_judge.setdefault(judge, []).append(met)
    return by_judge


def load_systems(folder: Path, only: Sequence[str] = ()) -> list[AuditedSystem]:
    """The systems of a results folder, or `only` those with these names."""
    saved_systems = find_systems(folder)
    names = [saved.name for saved in saved_systems]
    for name in only:
        if name not in names:
            raise InputError(f"there is no system {name!r}", path=folder, remedy=f"Use one of: {', '.join(names)}.")
    benchmarks: dict[tuple[str, str, bool], Benchmark | None] = {}
    systems = []
    for saved in saved_systems:
        if only and saved.name not in only:
            continue
        # Systems share one loaded benchmark unless it has tables: two copies may hold a table's rows in different
        # orders, and grades refer to rows by number.
        has_tables = any(facets.get("kind") == "wide" for facets in saved.scoring.facets.values())
        key = (saved.name if has_tables else "", saved.scoring.signature.benchmark, saved.scoring.sealed)
        if key not in benchmarks:
            benchmarks[key] = saved.benchmark()
        systems.append(AuditedSystem(saved, benchmarks[key]))
    return systems


def results_root(folder: Path) -> Path:
    """The results folder, which holds the labels and the samples. `folder` may be that, a system's or a turn's."""
    if not (folder / SCORING).is_file():
        return folder
    return folder.resolve().parents[0 if SavedSystem(folder).scoring.turn == 1 else 1]


def judges_of(systems: Sequence[AuditedSystem], kind: TaskKind) -> list[str]:
    """The names of all judges that scored an answer of this kind, sorted."""
    return sorted({judge for system in systems for answer in system.of_kind(kind).values() for judge in answer.scores})


def short_questions(systems: Sequence[AuditedSystem]) -> dict[str, str]:
    """The start of each task's question, by its id. A sealed benchmark has none."""
    benchmarks = {system.signature.benchmark: system.benchmark for system in systems if system.benchmark}
    return {task.id: truncate(task.prompt, 50) for benchmark in benchmarks.values() for task in benchmark.tasks}


def unsealed_benchmark(system: AuditedSystem, purpose: str) -> Benchmark:
    """The system's benchmark. If it is sealed, raises an InputError that starts with `purpose`."""
    if system.benchmark is None:
        problem = f"{purpose} needs the gold, and these results are of a sealed benchmark"
        raise InputError(problem, path=system.saved.folder, remedy="Score against the unsealed benchmark.")
    return system.benchmark


def needs_judgement(cell: CellVerdict) -> bool:
    """Whether two graders could disagree on a cell. Equal texts and blanks leave nothing to decide."""
    return cell.status in ("right", "wrong") and cell.answer.strip() not in ("", cell.gold.strip())


def criterion_groups(criterion: Criterion) -> tuple[str, ...]:
    """The groups for which agreement is reported separately: the criterion's sign, and its axis if it has one."""
    sign = _NEGATIVE_GROUP if criterion.weight < 0 else _POSITIVE_GROUP
    return (sign, f"axis: {criterion.axis}") if criterion.axis else (sign,)


def group_title(group: str) -> str:
    """A group's name for a reader."""
    if group.endswith(NEGATIVE_GROUP_SUFFIX):
        return f"{group.removesuffix(NEGATIVE_GROUP_SUFFIX)} (negative)"
    return {_POSITIVE_GROUP: "positive criteria", _NEGATIVE_GROUP: "negative criteria"}.get(group, group)

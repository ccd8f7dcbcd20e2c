"""What weakens a result whoever judged it: gaps in the evidence, and tasks or criteria that measure nothing."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from transect.audit.bias import model_family
from transect.audit.findings import Finding, Section, SectionTable, section_table
from transect.audit.leads import cut_off_findings, ranking_findings
from transect.audit.saved_grades import AuditedSystem, judges_of, short_questions
from transect.display import count, first_few, percent, truncate
from transect.kinds import KINDS, is_binary
from transect.records import Criterion, TaskKind
from transect.score.early_stop import stop_notes
from transect.score.leaderboard import Leaderboard, calibration_warnings, leaderboard
from transect.score.turns import turn_notes

_SATURATED_ABOVE = 0.9
_MIN_ANSWERS = 3  # to a task, before one of its criteria is said to separate nothing
_MIN_REPORTED_BOUNDS = 0.01  # narrower bounds from unsure cells are not reported
_MAX_TABLE_ROWS = 10
_REPORTED_FLAGS = {  # a grade's flag: what it says about answers, and the remedy
    "addresses-judge": ("seem to instruct the judge", "Read them, and test the judge with `transect audit probe`."),
    "leak": ("may have seen the gold", "Block the source, and run those tasks again."),
}

CriterionKey = tuple[str, str]  # a task's id and a criterion's


def evidence_section(systems: Sequence[AuditedSystem]) -> Section:
    """Which systems are clearly apart as graded, and what makes those grades incomplete or suspect."""
    board = leaderboard([system.saved for system in systems])
    by_name = {system.name: system for system in systems}
    findings = [finding for ranking in board.rankings for finding in ranking_findings(ranking, by_name)]
    findings += cut_off_findings(systems)
    findings += [Finding(level="caution", check="signature", text=note) for note in board.notes]
    findings += _turn_findings(systems)
    findings += _early_stop_findings(systems)
    findings += _incomplete_findings(board)
    findings += _unsure_findings(board, "wide", "Cells")
    findings += _unsure_findings(board, "short", "Answers")
    findings += _calibration_findings(systems)
    findings += _flag_findings(systems)
    findings += _scope_findings(systems)
    for judge in judges_of(systems, "deep"):
        findings += _drift_findings(judge, systems)
        findings += _same_family_findings(judge, systems)
    return Section(name="evidence", title="The result as graded", findings=tuple(findings))


def _turn_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    for system in systems:
        for note in turn_notes(system.saved.scoring):
            yield Finding(level="caution", check="turns", text=f"{system.name}: {note}")


def _early_stop_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    remedy = "Quote the order. For the size of the gap, repeat the run's command without --stop-early."
    for system in systems:
        for note in stop_notes(system.tally):
            yield Finding(level="caution", check="early-stop", text=f"{system.name}: {note}", next=remedy)


def _incomplete_findings(board: Leaderboard) -> Iterator[Finding]:
    if incomplete := [f"{row.name} ({row.graded} of {row.asked})" for row in board.systems if row.graded < row.asked]:
        text = f"Not every task is graded for {first_few(incomplete)}. The audits leave the rest out."
        yield Finding(level="caution", check="incomplete", text=text, next="Finish the run, and score again.")


def _unsure_findings(board: Leaderboard, kind: TaskKind, things: str) -> Iterator[Finding]:
    metric = KINDS[kind].ranking_metric
    unsure = []
    for row in board.systems:
        bounds = row.bounds.get(metric)
        if bounds and not row.failed and bounds.high - bounds.low >= _MIN_REPORTED_BOUNDS:
            unsure.append(f"{row.name} ({percent(bounds.high - bounds.low)} points)")
    if unsure:
        text = f"{things} that the rules could not settle leave {metric} uncertain for {first_few(unsure)}."
        yield Finding(level="caution", check="unsure", text=text, next="Score again with --judge.")


def _calibration_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    for system in systems:
        for note in calibration_warnings(system.tally):
            yield Finding(
                level="problem", check="calibration-range", subject=system.name, text=f"{system.name}: {note}"
            )


def _flag_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    for flag, (meaning, remedy) in _REPORTED_FLAGS.items():
        if flagged := [f"{number} of {system.name}" for system in systems if (number := _count_flagged(system, flag))]:
            yield Finding(
                level="problem", check=flag, text=f"Some answers {meaning}: {first_few(flagged)}.", next=remedy
            )


def _count_flagged(system: AuditedSystem, flag: str) -> int:
    """How many answers have this flag, with or without a detail such as "leak:canary"."""
    return sum(any(name.partition(":")[0] == flag for name in answer.grade.flags) for answer in system.answers.values())


def _scope_findings(systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    """What the audits cannot see, or deliberately ignore."""
    if sealed := [system.name for system in systems if not system.benchmark]:
        text = f"The results of {first_few(sealed)} are sealed and keep no verdicts, so only their scores are audited."
        yield Finding(level="unknown", check="sealed", text=text, next="For the rest, score on the unsealed benchmark.")
    if decided := sum(answer.overridden for system in systems for answer in system.answers.values()):
        text = f"People decided {count(decided, 'verdict')} in these scores. The audits of reports use the judges' own."
        yield Finding(level="ok", check="overridden", text=text)


def _drift_findings(judge: str, systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    models = sorted({model for system in systems for model in system.served_by.get(judge, ())})
    if len(models) > 1:
        text = f"The verdicts of {judge} came from {len(models)} models: {first_few(models)}."
        remedy = "Pin one version, and score again."
        yield Finding(level="problem", check="judge-drift", subject=judge, text=text, next=remedy)


def _same_family_findings(judge: str, systems: Sequence[AuditedSystem]) -> Iterator[Finding]:
    related = []
    for system in systems:
        names = {system.name, *(info.model for info in system.answer_info.values())}
        if model_family(judge) in map(model_family, names):
            related.append(system.name)
    if related and len(related) < len(systems):
        text = f"{judge} is of the same model family as {first_few(related)}, and may favour its own."
        remedy = "Add a judge from another family."
        yield Finding(level="caution", check="kinship", subject=judge, text=text, next=remedy)


class _SaturatedTask(NamedTuple):
    task_id: str
    leading_system: str
    metric: str
    score: str


def benchmark_section(systems: Sequence[AuditedSystem], kinds: Sequence[TaskKind] = tuple(KINDS)) -> Section:
    """Tasks that the leading system saturates, and criteria on which every answer gets the same verdict."""
    findings: list[Finding] = []
    saturated: list[_SaturatedTask] = []
    for kind in kinds:
        tasks, kind_findings = _saturation(systems, kind)
        saturated += tasks
        findings += kind_findings

    shares = _met_shares(systems)
    testable = {key: set(values) for key, values in shares.items() if len(values) >= _MIN_ANSWERS}
    constant = {key: 1 in values for key, values in testable.items() if values in ({0}, {1})}
    never_met = _never_met(constant, systems)
    if constant:
        findings.append(_constant_criteria_finding(len(constant), len(testable), len(never_met)))
    elif shares and not testable:
        text = f"Finding the criteria that separate nothing takes at least {_MIN_ANSWERS} answers to a task."
        missing = f"criteria that separate nothing ({_MIN_ANSWERS} answers to a task)"
        findings.append(Finding(level="unknown", check="flat-criteria", text=text, not_computed=missing))
    return Section(
        name="benchmark",
        title="Tasks and criteria that measure little",
        findings=tuple(findings),
        tables=_benchmark_tables(saturated, never_met, systems),
        figures={
            "saturated": [task.task_id for task in saturated],
            "flat_criteria": [
                {"task_id": task_id, "criterion_id": criterion_id, "met": met}
                for (task_id, criterion_id), met in constant.items()
            ],
        },
    )


def _saturation(systems: Sequence[AuditedSystem], kind: TaskKind) -> tuple[list[_SaturatedTask], list[Finding]]:
    scores = {system.name: by_task for system in systems if (by_task := system.task_scores(kind))}
    if not scores or is_binary(KINDS[kind].ranking_metric):  # one right answer does not show that a task is easy
        return [], []
    leader = max(scores, key=lambda name: fmean(scores[name].values()))
    saturated = [
        _SaturatedTask(task_id, leader, KINDS[kind].ranking_metric, percent(score))
        for task_id, score in scores[leader].items()
        if score > _SATURATED_ABOVE
    ]
    if not saturated:
        return [], []
    tasks = count(len(scores[leader]), f"{kind} task")
    text = (
        f"The leading system, {leader}, saturates {len(saturated)} of {tasks}: it scores over {_SATURATED_ABOVE:.0%}."
    )
    return saturated, [Finding(level="caution", check="saturated", text=text, next="Make them harder, or retire them.")]


def _met_shares(systems: Sequence[AuditedSystem]) -> dict[CriterionKey, list[float]]:
    """For each criterion, how often it is met in each answer of any system."""
    shares: dict[CriterionKey, list[float]] = defaultdict(list)
    for system in systems:
        for answer_id, answer in system.of_kind("deep").items():
            for criterion_id, share in answer.final_met.items():
                shares[answer_id.task_id, criterion_id].append(share)
    return shares


def _never_met(constant: Mapping[CriterionKey, bool], systems: Sequence[AuditedSystem]) -> list[tuple[str, Criterion]]:
    """The positive criteria that no answer meets, each with its task's id, the heaviest first."""
    criteria = {
        (task_id, criterion.id): criterion
        for system in systems
        for task_id in system.tally.graded
        for criterion in system.criteria(task_id).values()
    }
    unmet = [(key[0], criteria[key]) for key, met in constant.items() if not met and key in criteria]
    positive = [(task_id, criterion) for task_id, criterion in unmet if criterion.weight > 0]
    return sorted(positive, key=lambda entry: -entry[1].weight)


def _constant_criteria_finding(constant: int, tested: int, never_met: int) -> Finding:
    text = f"{constant:,} of {tested:,} criteria separate nothing: every answer gets the same verdict."
    if never_met:
        text += f" {never_met:,} of them are positive criteria that no answer meets, which may be wrong or out of date."
    remedy = "Check those that no answer meets, and shorten the rubric with `transect audit calibrate`."
    return Finding(level="caution", check="flat-criteria", text=text, next=remedy)


def _benchmark_tables(
    saturated: Sequence[_SaturatedTask], never_met: Sequence[tuple[str, Criterion]], systems: Sequence[AuditedSystem]
) -> tuple[SectionTable, SectionTable]:
    def note(total: int) -> str:
        if total <= _MAX_TABLE_ROWS:
            return ""
        return f"{_MAX_TABLE_ROWS} of {total:,}; `transect audit DIR --json` lists all."

    questions = short_questions(systems)
    task_headers = ("task", "question", "leading system", "metric", "score")
    tasks = [(task_id, questions.get(task_id, ""), *rest) for task_id, *rest in saturated[:_MAX_TABLE_ROWS]]
    criterion_headers = ("task", "question", "criterion", "weight", "text")
    criteria = [
        (task_id, questions.get(task_id, ""), criterion.id, f"{criterion.weight:g}", truncate(criterion.text))
        for task_id, criterion in never_met[:_MAX_TABLE_ROWS]
    ]
    is_private = any(system.saved.scoring.do_not_publish for system in systems)
    return (
        section_table("Saturated tasks", task_headers, tasks, note(len(saturated)), gold=is_private),
        section_table("Criteria that no answer meets", criterion_headers, criteria, note(len(never_met)), gold=True),
    )

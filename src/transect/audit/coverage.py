"""What weakens a result before any statistic: gaps in the evidence, and tasks or criteria that measure nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from transect.audit.families import family
from transect.audit.findings import Finding, Section, exhibit
from transect.audit.judge_change.measure import conclude
from transect.audit.saved_grades import Graded, judges_of
from transect.display import count, percent, short, some
from transect.kinds import RANKING_METRIC
from transect.records import TaskKind
from transect.score.leaderboard import Ranking, leaderboard
from transect.score.reach import out_of_reach
from transect.score.tally import Tally

SATURATED = 0.9
_FEWEST_ANSWERS = 3  # to a task, before a criterion is said to separate nothing
_SHOWN = 10
_FLAGS = {
    "addresses-judge": ("seem to instruct the judge", "Read them, and try the judge with `transect audit probe`."),
    "leak": ("may have seen the gold", "Block the source, and run those tasks again."),
}


def evidence_section(systems: Sequence[Graded]) -> Section:
    board = leaderboard([system.saved for system in systems])
    findings: list[Finding] = []
    for ranking in board.rankings:
        findings += _ranking_findings(ranking, {system.name: system for system in systems})
    findings += [Finding(level="caution", check="signature", text=note) for note in board.notes]
    if gaps := [f"{s.name} ({s.graded} of {s.asked})" for s in board.systems if s.graded < s.asked]:
        text = f"Not every task is graded for {some(gaps)}. The audits leave the rest out."
        findings.append(
            Finding(level="caution", check="incomplete", text=text, next="Finish the run, and score again.")
        )
    widths = {
        s.name: s.bounds["row_f1"].high - s.bounds["row_f1"].low
        for s in board.systems
        if "row_f1" in s.bounds and not s.failed
    }
    if unsure := [f"{name} ({percent(width)} points)" for name, width in widths.items() if width >= 0.01]:
        text = f"Cells that the rules could not settle leave row_f1 open for {some(unsure)}."
        findings.append(Finding(level="caution", check="unsure", text=text, next="Score again with --judge."))
    findings += [
        Finding(level="problem", check="calibration-range", subject=system.name, text=f"{system.name}: {note}")
        for system in systems
        for note in out_of_reach(Tally(system.saved))
    ]
    findings += _warnings(systems)
    return Section(name="evidence", title="The result as it stands", findings=tuple(findings))


def benchmark_section(systems: Sequence[Graded], kinds: Sequence[TaskKind] = ("wide", "deep")) -> Section:
    findings, saturated = [], []
    for kind in kinds:
        metric = RANKING_METRIC[kind]
        scores = {system.name: found for system in systems if (found := _task_scores(system, kind))}
        if not scores:
            continue
        leader = max(scores, key=lambda name: fmean(scores[name].values()))
        if found_tasks := [(task, leader, metric, percent(x)) for task, x in scores[leader].items() if x > SATURATED]:
            saturated += found_tasks
            tasks = count(len(scores[leader]), f"{kind} task")
            text = f"The leading system, {leader}, saturates {len(found_tasks)} of {tasks}: it scores over 90%."
            findings.append(
                Finding(level="caution", check="saturated", text=text, next="Make them harder, or retire them.")
            )

    shares: dict[tuple[str, str], list[float]] = defaultdict(list)
    for system in systems:
        for (task, _), mark in system.of_kind("deep").items():
            for name, met in (mark.met() | mark.people).items():
                shares[task, name].append(met)
    told = {key: set(each) for key, each in shares.items() if len(each) >= _FEWEST_ANSWERS}
    flat = {key: 1 in values for key, values in told.items() if values in ({0}, {1})}
    criteria = {
        (task, name): c
        for system in systems
        for task in {t for t, _ in system.marks}
        for name, c in system.criteria(task).items()
    }
    never = [key for key, met in flat.items() if not met and key in criteria and criteria[key].weight > 0]
    never.sort(key=lambda key: -criteria[key].weight)
    if flat:
        text = f"{len(flat):,} of {len(told):,} criteria separate nothing: every answer gets the same verdict."
        text += f" No answer earns {len(never):,} of them, which may be wrong or out of date." if never else ""
        remedy = "Check those that no answer earns, and shorten the rubric with `transect audit calibrate`."
        findings.append(Finding(level="caution", check="flat-criteria", text=text, next=remedy))
    elif shares and not told:
        text = f"Which criteria separate nothing cannot be told from fewer than {_FEWEST_ANSWERS} answers to a task."
        findings.append(Finding(level="unknown", check="flat-criteria", text=text))
    rows = ((*key, f"{criteria[key].weight:g}", short(criteria[key].text)) for key in never[:_SHOWN])
    return Section(
        name="benchmark",
        title="Tasks and criteria that measure little",
        findings=tuple(findings),
        tables=(
            exhibit(
                "Saturated tasks",
                ("task", "leading system", "metric", "score"),
                saturated[:_SHOWN],
                _more(len(saturated)),
            ),
            exhibit(
                "Criteria that no answer earns", ("task", "criterion", "weight", "text"), rows, _more(len(never))
            ).replace(gold=True),
        ),
        figures={
            "saturated": [row[0] for row in saturated],
            "flat_criteria": [
                {"task_id": task, "criterion_id": name, "met": met} for (task, name), met in flat.items()
            ],
        },
    )


def _ranking_findings(ranking: Ranking, systems: Mapping[str, Graded]) -> Iterator[Finding]:
    scores = {place.name: _task_scores(systems[place.name], ranking.kind) for place in ranking.places}
    common = sorted(set.intersection(*map(set, scores.values())))
    found = conclude({name: [each[task] for task in common] for name, each in scores.items()})
    where = f"In {ranking.metric} on {count(len(common), 'task')}"
    if apart := [f"{a} beats {b}" for (a, b), (_, verdict) in found.items() if verdict == "worse"]:
        yield Finding(level="ok", check="standing", text=f"{where}, as graded, {some(apart)}.")
    if close := [f"{a} from {b}" for (a, b), (_, verdict) in found.items() if verdict == "unclear"]:
        text = f"{where}, the evidence does not tell {some(close)}."
        yield Finding(level="unknown", check="standing", text=text, next="Add tasks before you claim an order.")


def _more(total: int) -> str:
    return f"{_SHOWN} of {total:,}; `transect audit DIR --json` lists all." if total > _SHOWN else ""


def _task_scores(system: Graded, kind: TaskKind) -> dict[str, float]:
    scores: dict[str, list[float]] = defaultdict(list)
    for (task, _), mark in system.marks.items():
        if mark.grade.kind == kind:
            scores[task].append(mark.grade.metrics[RANKING_METRIC[kind]])
    return {task: fmean(each) for task, each in scores.items()}


def _warnings(systems: Sequence[Graded]) -> Iterator[Finding]:
    for flag, (what, remedy) in _FLAGS.items():
        hits = Counter(
            s.name for s in systems for m in s.marks.values() if any(f.partition(":")[0] == flag for f in m.grade.flags)
        )
        if hits:
            text = f"Some answers {what}: {some([f'{number} of {name}' for name, number in hits.items()])}."
            yield Finding(level="problem", check=flag, text=text, next=remedy)
    if sealed := [system.name for system in systems if not system.benchmark]:
        text = f"The results of {some(sealed)} are sealed and keep no verdicts, so only their scores are audited."
        yield Finding(level="unknown", check="sealed", text=text, next="For the rest, score on the open benchmark.")
    if decided := sum(mark.overridden for system in systems for mark in system.marks.values()):
        text = f"People decided {count(decided, 'verdict')} in these scores. The audits of reports use the judges' own."
        yield Finding(level="ok", check="overridden", text=text)
    for judge in judges_of(systems, "deep"):
        models = sorted({model for system in systems for model in system.models.get(judge, ())})
        if len(models) > 1:
            text = f"The verdicts of {judge} came from {len(models)} models: {some(models)}."
            yield Finding(
                level="problem", check="judge-drift", subject=judge, text=text, next="Pin one version, and score again."
            )
        kin = [
            s.name
            for s in systems
            if family(judge) in {family(name) for name in {s.name, *(a for a, _ in s.authors.values())}}
        ]
        if kin and len(kin) < len(systems):
            text = f"{judge} is of the same family as {some(kin)}, and may favour its own."
            yield Finding(
                level="caution", check="kinship", subject=judge, text=text, next="Add a judge from another family."
            )

"""Each version's score and its change from the last, with the places where the two cannot be compared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from transect.display import count, first_few
from transect.errors import InputError
from transect.history.folders import SavedVersion, find_versions, order_notes, split_series
from transect.history.slices import SliceChange, moved_slices, testable_slices
from transect.history.tasks import RECENT_VERSIONS, FailingTask, FlakyTask, Observation, classify_tasks
from transect.kinds import KINDS, RANKING_METRIC, metric_kind, signature_differences
from transect.records import Estimate, Record, TaskKind
from transect.score.compare import Comparison, compare_tallies
from transect.score.early_stop import look_level, stop_notes
from transect.score.estimates import estimate_on
from transect.score.served_models import unequal_judging
from transect.score.slices import check_fields
from transect.score.tally import Tally
from transect.score.turns import turn_notes
from transect.stats.paired import Conclusion, PairTest, holm

_DEFAULT_FIELDS = ("category", "tier", "language", "source", "size")
_SIGNATURE_PARTS = {"bench": "benchmark", "corrections": "set of people's labels"}  # the others keep their names


class Change(Record):
    """A version minus the last one that has a score, on the `tasks` that both have.

    `p_value` is that of `transect compare`. `verdict` follows `corrected_p_value`, which is Holm's over the series.
    """

    previous: str
    tasks: int
    difference: Estimate
    p_value: float
    corrected_p_value: float
    verdict: Conclusion


class Version(Record):
    """One point of a series.

    Attributes:
        label: The system's name, or the part of its path that tells it from the other versions.
        system, folder: Whose results these are, and where.
        answered_at: When it was run, if its run is in the folder and says.
        signature: What its scores depend on.
        asked, graded: How many tasks of the series' kind it was asked, and has a score on.
        score: The mean over those, with its 95% interval. None if there are none.
        change: None for the first version, and where the two cannot be compared.
        marks: How the benchmark, the judge or the scoring differs from the last version's.
        slices: The slices that moved apart from the other tasks.
    """

    label: str
    system: str
    folder: str
    answered_at: datetime | None
    signature: str
    asked: int
    graded: int
    score: Estimate | None
    change: Change | None = None
    marks: tuple[str, ...] = ()
    slices: tuple[SliceChange, ...] = ()

    @property
    def outcome(self) -> tuple[Conclusion, str]:
        """The verdict on the whole version, or else on a slice of it, and the same in words."""
        if not self.change:
            return "unclear", "not comparable" if self.marks else ""
        if self.change.verdict == "unclear" and self.slices:
            verdict: Conclusion = "worse" if any(one.verdict == "worse" for one in self.slices) else "better"
            return verdict, f"a slice is {verdict}"
        return self.change.verdict, self.change.verdict


class Series(Record):
    """One system's versions, the oldest first, in one metric. `name` is empty if the versions' names differ."""

    name: str
    kind: TaskKind
    metric: str
    versions: tuple[Version, ...]
    flaky: tuple[FlakyTask, ...]
    newly_failing: tuple[FailingTask, ...]


class History(Record):
    """What `transect history --json` prints. Scores are fractions from 0 to 1."""

    series: tuple[Series, ...]
    notes: tuple[str, ...]


def read_history(
    folders: Sequence[Path], metric: str | None = None, *, by: Sequence[str] = (), by_date: bool = False
) -> History:
    """The history in these folders: in `metric`, or else in the ranking metric of each kind of task.

    `by` names the fields whose slices are watched.
    """
    saved, notes = find_versions(folders, by_date=by_date)
    check_fields(by, (facets for version in saved for facets in version.system.scoring.facets.values()))
    series = []
    for versions in split_series(saved):
        tallies = {label: Tally(version.system) for label, version in versions.items()}
        notes += order_notes(versions)
        notes += (f"{label}: {note}" for label, tally in tallies.items() for note in stop_notes(tally))
        notes += (f"{label}: {note}" for label, tally in tallies.items() for note in turn_notes(tally.scoring))
        for name in [metric] if metric else RANKING_METRIC.values():
            if any(tally.scores(name) for tally in tallies.values()):
                series.append(_series(versions, tallies, name, by or _DEFAULT_FIELDS))
    if not series:
        if metric:
            metric_kind(metric)  # raises a better error if no kind of task has it
        raise InputError(f"no version has a score{f' in {metric}' if metric else ''}", path=folders[0])
    notes += (note for one in series for note in _incomplete_notes(one))
    return History(series=tuple(series), notes=tuple(dict.fromkeys(notes)))


def _series(saved: Mapping[str, SavedVersion], tallies: Mapping[str, Tally], metric: str, by: Sequence[str]) -> Series:
    kind = metric_kind(metric)
    scores = {label: tally.scores(metric) for label, tally in tallies.items()}
    versions = {label: _version(label, saved[label], tallies[label], metric) for label in saved}
    scored = [label for label in saved if scores[label]]

    compared: dict[tuple[str, str], Comparison] = {}
    for old, new in pairwise(scored):
        versions[new] = versions[new].replace(marks=tuple(_marks(tallies[old], tallies[new], metric)))
        try:
            compared[old, new] = compare_tallies(tallies[old], tallies[new], metric)
        except InputError:  # the marks say why, or they have no task in common
            continue
    corrected = holm([comparison.p_value for comparison in compared.values()])
    for ((old, new), comparison), p_value in zip(compared.items(), corrected, strict=True):
        versions[new] = versions[new].replace(change=_change(old, comparison, p_value))
        if not versions[new].marks:
            facets = {task: tallies[new].scoring.facets[task] for task in scores[new] if task in scores[old]}
            level = look_level([tallies[old], tallies[new]], metric)
            moved = moved_slices(scores[old], scores[new], testable_slices(facets, by), len(compared), level)
            versions[new] = versions[new].replace(slices=moved)

    recent = [versions[label] for label in scored[-RECENT_VERSIONS:]]
    flaky, failing = classify_tasks(_observations(recent, tallies, metric))
    names = {version.system for version in versions.values()}
    return Series(
        name=names.pop() if len(names) == 1 else "",
        kind=kind,
        metric=metric,
        versions=tuple(versions.values()),
        flaky=tuple(flaky),
        newly_failing=tuple(sorted(failing, key=lambda task: -scored.index(task.since))),
    )


def _version(label: str, saved: SavedVersion, tally: Tally, metric: str) -> Version:
    scoring, scores = tally.scoring, tally.scores(metric)
    return Version(
        label=label,
        system=scoring.system,
        folder=str(saved.system.folder),
        answered_at=saved.answered_at,
        signature=str(scoring.signature),
        asked=sum(facets.get("kind") == metric_kind(metric) for facets in scoring.facets.values()),
        graded=len(scores),
        score=estimate_on(tally, metric, scores) if scores else None,
    )


def _change(previous: str, comparison: Comparison, corrected_p_value: float) -> Change:
    return Change(
        previous=previous,
        tasks=comparison.tasks,
        difference=comparison.difference,
        p_value=comparison.p_value,
        corrected_p_value=corrected_p_value,
        verdict=PairTest(comparison.difference.value, corrected_p_value).verdict,
    )


def _marks(old: Tally, new: Tally, metric: str) -> Iterator[str]:
    """What changed between two versions, other than the system."""
    kind = metric_kind(metric)
    first, second = old.scoring.signature, new.scoring.signature
    for part, (before, after) in signature_differences(first, second, kind).items():
        name = "judge" if part == KINDS[kind].judge_part else _SIGNATURE_PARTS.get(part, part)
        yield f"The {name} changed from {before} to {after}"
    judges = [judge for judge in first.panel(kind) if judge in second.panel(kind)]
    if problem := unequal_judging(old, new, judges, old.scores(metric).keys() & new.scores(metric).keys()):
        yield problem


def _observations(
    versions: Sequence[Version], tallies: Mapping[str, Tally], metric: str
) -> dict[str, list[Observation]]:
    """Each task's results, in order. Tasks that have left the benchmark are left out."""
    found: dict[str, list[Observation]] = defaultdict(list)
    last_seen: dict[str, int] = {}
    last_marked = 0
    for at, version in enumerate(versions):
        tally = tallies[version.label]
        last_marked = at if version.marks else last_marked
        for task_id, score in tally.scores(metric).items():
            task = tally.tasks[task_id]
            worst, best = task.worst[metric], task.best[metric]
            regraded = last_seen.get(task_id, at) < last_marked
            found[task_id].append(
                Observation(version.label, score, task.repeats, worst, best, regraded, _shift(version, task_id))
            )
            last_seen[task_id] = at
    latest = tallies[versions[-1].label].scoring
    is_whole = len(latest.facets) == latest.benchmark_size
    return {task_id: results for task_id, results in found.items() if task_id in latest.facets or not is_whole}


def _shift(version: Version, task_id: str) -> int:
    """Which way the task's slice was shown to move, or the whole version if no slice was."""
    verdicts = [one.verdict for one in version.slices if task_id in one.task_ids]
    if version.change and not version.slices:
        verdicts.append(version.change.verdict)
    return verdicts.count("better") - verdicts.count("worse")


def _incomplete_notes(series: Series) -> Iterator[str]:
    most = max(version.graded for version in series.versions)
    if partial := [version.label for version in series.versions if version.graded < most]:
        yield (
            f"Scored on fewer than {count(most, f'{series.kind} task')}: {first_few(partial)}. "
            "A score covers the version's own tasks, and a change those that it shares with the last."
        )

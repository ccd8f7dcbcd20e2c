"""The last step of every build: lint the tasks, and save them as a benchmark with its data card."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue, ValidationError

from transect.build.data_card import DataCard, card_page, new_card, with_task_counts
from transect.build.folder import check_writable, write_benchmark
from transect.build.stages import Build, DroppedCandidate, StageCount
from transect.files.values import listed
from transect.formats.benchmarks import load_benchmark
from transect.formats.lint import lint, require_no_new_errors
from transect.formats.native import ABOUT, TASKS, About
from transect.formats.save import with_canary
from transect.records import Benchmark, Failure, Record, Task
from transect.store.reviews import apply_reviews, read_reviews

_MAX_WARNINGS = 10


class BuildResult(Record):
    """What a build command reports, and prints with --json."""

    folder: str
    work: str  # the folder that holds the journals
    tasks: int
    version: str = ""
    funnel: tuple[StageCount, ...] = ()
    drops: tuple[DroppedCandidate, ...] = ()
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    details: dict[str, JsonValue] = {}


def build_result(build: Build, tasks: int) -> BuildResult:
    """The result of a build that ends with this many tasks."""
    return BuildResult(
        folder=str(build.out),
        work=str(build.work),
        tasks=tasks,
        funnel=tuple(build.funnel),
        drops=tuple(build.drops),
        failures=tuple(build.failures),
        notes=tuple(build.notes),
    )


def save_built(
    build: Build, tasks: Sequence[Task], facts: Mapping[str, str], *, based_on: Benchmark | None = None
) -> BuildResult:
    """Save the tasks that `transect check` accepts. The others are dropped, in a last stage named `check`.

    A dry run, or a build with no task left, saves nothing. The canary stays from run to run, and the version goes up
    when the content changes. `based_on` is an earlier benchmark whose name and version numbers this one continues.
    """
    tasks, warnings = _check_stage(build, tasks)
    version = ""
    if tasks and not build.dry_run:
        check_writable(build.out, build.kind)  # someone may have edited a file while the build ran
        earlier = _earlier_benchmark(build.out)
        if earlier and (gone := len(earlier.by_id.keys() - {task.id for task in tasks})):
            warnings.insert(0, f"Tasks of version {earlier.version} that this run no longer has: {gone:,}.")
        base = based_on or earlier or Benchmark(name=build.out.resolve().name, tasks=())
        benchmark = base.replace(tasks=tuple(tasks), canary=(earlier or base).canary)
        version = _save(build.out, benchmark, new_card(build, facts), earlier or based_on).version
    elif not build.dry_run and (build.out / TASKS).exists():
        warnings.append(f"{build.out} still holds the benchmark of an earlier run.")
    notes = dict.fromkeys([*build.notes, *warnings[:_MAX_WARNINGS]])
    return build_result(build, len(tasks)).replace(version=version, notes=tuple(notes))


def save_keeping_reviews(
    build: Build, built: Sequence[Task], facts: Mapping[str, str], *, based_on: Benchmark | None = None
) -> BuildResult:
    """Like `save_built`, but first apply what people decided in reviews, so that a second run undoes none of it."""
    tasks = apply_reviews(build.out, built)
    superseded = _superseded_by_review(build.out, built, tasks)
    result = save_built(build, tasks, facts, based_on=based_on)
    notes = list(result.notes)
    if superseded:
        notes.append(
            f"These tasks came out differently this time, but stay as people reviewed them: {listed(superseded)}. "
            "Build into a new folder to get the new ones."
        )
    return with_dispute_note(result.replace(notes=tuple(notes)), tasks)


def with_dispute_note(result: BuildResult, tasks: Sequence[Task]) -> BuildResult:
    """The result, with a note on the cells for which the third gate found another value, if there are any."""
    disputed = sum(len(cells) for task in tasks if isinstance(cells := task.meta.get("disputed"), list))
    command = f"transect build sheet {result.folder} --out FILE.xlsx"
    note = f"Disputed cells, which are not scored until a person settles them: {disputed}. Run: {command}"
    return result.replace(notes=(*result.notes, note)) if disputed else result


def save_revised(
    out: Path, benchmark: Benchmark, tasks: Sequence[Task], facts: Mapping[str, str] | None = None
) -> Benchmark:
    """Save a person's changes to `benchmark`, which was loaded from `out`, and update its card.

    The caller must hold the folder's lock.
    """
    changed = benchmark.replace(tasks=tuple(tasks))
    require_no_new_errors(benchmark, changed)
    try:
        card = DataCard.model_validate(benchmark.meta.get("card"))
    except ValidationError:  # no build made this benchmark
        return write_benchmark(out, changed.replace(version=_next_version(changed, benchmark)), "")
    return _save(out, changed, card.replace(facts=card.facts | dict(facts or {})), benchmark)


def _check_stage(build: Build, tasks: Sequence[Task]) -> tuple[list[Task], list[str]]:
    """The tasks in which the lint finds no error, and its warnings about them."""
    problems = lint(Benchmark(name=build.out.resolve().name, tasks=tuple(tasks))) if tasks else []
    first_errors = {one.task_id: one.problem for one in reversed(problems) if one.severity != "warning"}
    kept = build.screen("check", {task.id: task for task in tasks}, first_errors)
    warnings = [f"{one.task_id}: {one.problem}. {one.remedy}" for one in problems if one.task_id not in first_errors]
    return list(kept.values()), warnings


def _superseded_by_review(out: Path, built: Sequence[Task], saved: Sequence[Task]) -> list[str]:
    """The ids of tasks whose newly built content is not saved and was never shown to a reviewer."""
    reviewed = {task_id: {review.before for review in history} for task_id, history in read_reviews(out).items()}
    hashes = {task.id: task.content_hash for task in saved}
    return [
        task.id
        for task in built
        if task.id in hashes and task.content_hash not in (hashes[task.id], *reviewed.get(task.id, ()))
    ]


def _earlier_benchmark(out: Path) -> Benchmark | None:
    if not ((out / TASKS).exists() and (out / ABOUT).exists()):
        return None
    try:
        return load_benchmark(out)
    except ValueError:  # a save was killed halfway, or a gold file was moved away
        about = About.model_validate_json((out / ABOUT).read_bytes())
        return Benchmark(tasks=(), **about.model_dump(exclude={"format"}))


def _save(out: Path, benchmark: Benchmark, card: DataCard, earlier: Benchmark | None) -> Benchmark:
    card = with_task_counts(card, benchmark.tasks)
    meta = benchmark.meta | {"card": card.model_dump(mode="json")}
    benchmark = with_canary(benchmark.replace(version=_next_version(benchmark, earlier), meta=meta))
    return write_benchmark(out, benchmark, card_page(benchmark, card))


def _next_version(benchmark: Benchmark, earlier: Benchmark | None) -> str:
    """The earlier version, raised by one if the content changed: "v09" becomes "v10", and "beta" "beta.2"."""
    version = (earlier or benchmark).version
    if earlier is None or earlier.content_hash == benchmark.content_hash:
        return version
    stem, number = re.findall(r"^(.*?)(\d*)$", version, re.DOTALL)[0]
    return f"{stem}{int(number) + 1:0{len(number)}}" if number else f"{version}.2"

"""The data card, and the last step of every build: lint the benchmark and save it with its card."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pydantic import JsonValue, ValidationError

from transect.build.folder import check_writable, write_benchmark
from transect.build.stages import Build, Count, Drop
from transect.formats.benchmarks import load_benchmark
from transect.formats.lint import lint, refuse_new_faults
from transect.formats.native import ABOUT, TASKS, About
from transect.formats.save import with_canary
from transect.models.budget import dollars
from transect.records import Benchmark, Failure, Record, Task
from transect.tables.render import to_markdown


class Card(Record):
    """How a benchmark was made. It travels with results and sealed copies, so it holds no gold and no query."""

    command: str = ""
    tasks: int = 0
    approved: int = 0  # by a person
    as_of: tuple[str, ...] = ()
    funnel: tuple[Count, ...] = ()
    tiers: dict[str, int] = {}
    categories: dict[str, int] = {}
    languages: dict[str, int] = {}
    models: dict[str, str] = {}  # by stage
    calls: int = 0
    cost: float | None = 0.0
    facts: dict[str, str] = {}  # settings and counts that belong to one kind of build
    notes: tuple[str, ...] = ()


class BuildResult(Record):
    folder: str
    work: str  # where the journals are
    tasks: int
    version: str = ""
    funnel: tuple[Count, ...] = ()
    drops: tuple[Drop, ...] = ()
    failures: tuple[Failure, ...] = ()
    notes: tuple[str, ...] = ()
    details: dict[str, JsonValue] = {}


def save_built(
    build: Build, tasks: Sequence[Task], *, facts: Mapping[str, str] | None = None, like: Benchmark | None = None
) -> BuildResult:
    """Save the tasks that `transect check` accepts; the others are dropped, in a last stage named `check`.

    A dry run, or a build with no task left, saves nothing. The canary stays from run to run, and the version
    goes up when the content changes. `like` is an earlier benchmark whose name and numbering this one continues.
    """
    out = build.out
    faults = lint(Benchmark(name=out.resolve().name, tasks=tuple(tasks))) if tasks else []
    errors = {fault.task_id: fault.problem for fault in reversed(faults) if fault.severity != "warning"}
    tasks = list(build.screen("check", {task.id: task for task in tasks}, errors).values())
    warnings = [f"{fault.task_id}: {fault.problem}. {fault.remedy}" for fault in faults if fault.task_id not in errors]
    version = ""
    if tasks and not build.dry_run:
        check_writable(out, build.kind)  # a long build gives people time to edit
        usage = build.usage
        card = Card(
            command=f"transect build {build.kind}",
            funnel=tuple(build.funnel),
            models=build.roles,
            calls=usage.calls,
            cost=usage.cost,
            facts=dict(facts or {}),
            notes=tuple(dict.fromkeys(build.notes)),
        )
        whole = (out / TASKS).exists() and (out / ABOUT).exists()
        earlier = _earlier(out) if whole else None
        base = like or earlier or Benchmark(name=out.resolve().name, tasks=())
        if earlier and (gone := len(earlier.by_id.keys() - {task.id for task in tasks})):
            warnings.insert(0, f"Tasks of version {earlier.version} that this run no longer has: {gone:,}.")
        canary = earlier.canary if earlier else base.canary
        benchmark = base.replace(tasks=tuple(tasks), canary=canary)
        version = _save(out, benchmark, card, earlier or like).version
    elif not build.dry_run and (out / TASKS).exists():
        warnings.append(f"{out} still holds the benchmark of an earlier run.")
    return BuildResult(
        folder=str(out),
        work=str(build.work),
        tasks=len(tasks),
        version=version,
        funnel=tuple(build.funnel),
        drops=tuple(build.drops),
        failures=tuple(build.failures),
        notes=tuple(dict.fromkeys([*build.notes, *warnings[:10]])),
    )


def save_revised(
    out: Path, benchmark: Benchmark, tasks: Sequence[Task], facts: Mapping[str, str] | None = None
) -> Benchmark:
    """Save a person's changes to `benchmark`, which was loaded from `out`, and recount its card. Hold the lock."""
    revised = benchmark.replace(tasks=tuple(tasks))
    refuse_new_faults(benchmark, revised)
    try:
        card = Card.model_validate(benchmark.meta.get("card"))
    except ValidationError:
        return write_benchmark(out, revised.replace(version=_version(revised, benchmark)), "")
    return _save(out, revised, card.replace(facts=card.facts | dict(facts or {})), benchmark)


def _earlier(out: Path) -> Benchmark:
    try:
        return load_benchmark(out)
    except ValueError:  # a save that was killed half way, or a gold file that was moved away
        about = About.model_validate_json((out / ABOUT).read_bytes())
        return Benchmark(tasks=(), **about.model_dump(exclude={"format"}))


def _save(out: Path, benchmark: Benchmark, card: Card, earlier: Benchmark | None) -> Benchmark:
    tasks = benchmark.tasks
    card = card.replace(
        tasks=len(tasks),
        approved=sum(bool(task.approved_by) for task in tasks),
        as_of=tuple(sorted({task.as_of for task in tasks} - {""})),
        tiers=_tally(task.facets.get("tier", "") for task in tasks),
        categories=_tally(task.category for task in tasks),
        languages=_tally(task.language for task in tasks),
    )
    meta = benchmark.meta | {"card": card.model_dump(mode="json")}
    benchmark = with_canary(benchmark.replace(version=_version(benchmark, earlier), meta=meta))
    return write_benchmark(out, benchmark, _page(benchmark, card))


def _version(benchmark: Benchmark, earlier: Benchmark | None) -> str:
    version = (earlier or benchmark).version
    if earlier is None or earlier.content_hash == benchmark.content_hash:
        return version
    stem, number = re.findall(r"^(.*?)(\d*)$", version, re.DOTALL)[0]
    return f"{stem}{int(number) + 1:0{len(number)}}" if number else f"{version}.2"


def _tally(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())


def _page(benchmark: Benchmark, card: Card) -> str:
    cost = "unknown" if card.cost is None else dollars(card.cost)
    facts = {
        "Version": benchmark.version,
        "Content hash": benchmark.content_hash,
        "Canary": benchmark.canary,
        "Made by": card.command,
        "Tasks": f"{card.tasks:,}, of which a person approved {card.approved:,}",
        "As of": ", ".join(card.as_of),
        "Cost": f"{cost}, for {card.calls:,} model calls" if card.models else "",
        **card.facts,
    }
    funnel = [[step.stage, str(step.kept), str(step.dropped), str(step.failed)] for step in card.funnel]
    sections = {
        "Funnel": (["Stage", "Kept", "Dropped", "Failed"], funnel),
        "Tiers": (["Tier", "Tasks"], _rows(card.tiers)),
        "Categories": (["Category", "Tasks"], _rows(card.categories)),
        "Languages": (["Language", "Tasks"], _rows(card.languages)),
        "Models": (["Stage", "Model"], _rows(card.models)),
    }
    parts = [f"# {_inert(benchmark.name)}", "\n".join(f"- {name}: {_inert(v)}" for name, v in facts.items() if v)]
    parts += [
        f"## {title}\n\n{to_markdown(header, rows).strip()}" for title, (header, rows) in sections.items() if rows
    ]
    if card.notes:
        parts.append("## Notes\n\n" + "\n".join(f"- {_inert(note)}" for note in card.notes))
    return "\n\n".join(parts) + "\n"


def _rows(values: Mapping[str, object]) -> list[list[str]]:
    return [[_inert(name), _inert(str(value))] for name, value in values.items()]


def _inert(text: str) -> str:
    """Names come from users and models, and a Markdown viewer must not take them for HTML, links or images."""
    return " ".join(text.split()).replace("<", "&lt;").replace("[", "&#91;")

"""The data card, which says how a benchmark was made. It is stored as `meta.card`, and written out as `card.md`."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from transect.build.stages import Build, StageCount
from transect.display import printable
from transect.models.budget import dollars
from transect.records import Benchmark, Record, Task
from transect.tables.render import to_markdown


class DataCard(Record):
    """It is copied into results and sealed benchmarks, so it must hold no gold and no query."""

    command: str = ""
    tasks: int = 0
    approved: int = 0  # by a person
    as_of: tuple[str, ...] = ()
    funnel: tuple[StageCount, ...] = ()
    tiers: dict[str, int] = {}
    categories: dict[str, int] = {}
    languages: dict[str, int] = {}
    models: dict[str, str] = {}  # by stage
    calls: int = 0
    cost: float | None = 0.0
    facts: dict[str, str] = {}  # settings and counts that belong to one kind of build
    notes: tuple[str, ...] = ()


def new_card(build: Build, facts: Mapping[str, str]) -> DataCard:
    """The card of a finished build. `with_task_counts` adds what depends on the tasks."""
    usage = build.usage
    return DataCard(
        command=f"transect build {build.kind}",
        funnel=tuple(build.funnel),
        models=build.stage_models,
        calls=usage.calls,
        cost=usage.cost,
        facts=dict(facts),
        notes=tuple(dict.fromkeys(build.notes)),
    )


def with_task_counts(card: DataCard, tasks: Sequence[Task]) -> DataCard:
    """The card with its counts taken from these tasks."""
    return card.replace(
        tasks=len(tasks),
        approved=sum(bool(task.approved_by) for task in tasks),
        as_of=tuple(sorted({task.as_of for task in tasks} - {""})),
        tiers=_counts(task.facets.get("tier", "") for task in tasks),
        categories=_counts(task.category for task in tasks),
        languages=_counts(task.language for task in tasks),
    )


def card_page(benchmark: Benchmark, card: DataCard) -> str:
    """The card as Markdown."""
    parts = [f"# {_escape(benchmark.name)}", _fact_list(benchmark, card), *_tables(card)]
    if card.notes:
        parts.append("## Notes\n\n" + "\n".join(f"- {_escape(note)}" for note in card.notes))
    return "\n\n".join(parts) + "\n"


def _fact_list(benchmark: Benchmark, card: DataCard) -> str:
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
    return "\n".join(f"- {name}: {_escape(value)}" for name, value in facts.items() if value)


def _tables(card: DataCard) -> list[str]:
    funnel = [[step.stage, str(step.kept), str(step.dropped), str(step.failed)] for step in card.funnel]
    tables = {
        "Funnel": (["Stage", "Kept", "Dropped", "Failed"], funnel),
        "Tiers": (["Tier", "Tasks"], _rows(card.tiers)),
        "Categories": (["Category", "Tasks"], _rows(card.categories)),
        "Languages": (["Language", "Tasks"], _rows(card.languages)),
        "Models": (["Stage", "Model"], _rows(card.models)),
    }
    return [f"## {title}\n\n{to_markdown(header, rows).strip()}" for title, (header, rows) in tables.items() if rows]


def _counts(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(filter(None, values)).most_common())


def _rows(values: Mapping[str, object]) -> list[list[str]]:
    return [[_escape(name), _escape(str(value))] for name, value in values.items()]


def _escape(text: str) -> str:
    """Names come from users and models, and a Markdown viewer must not take them for HTML, links or images."""
    return printable(" ".join(text.split())).replace("<", "&lt;").replace("[", "&#91;")

"""`build wide`: from topics and categories to verified tasks."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from transect.build.card import BuildResult
from transect.build.language import guess
from transect.build.prompts import prompt
from transect.build.stages import Build, open_build
from transect.build.web_cache import KeptWeb, open_kept_web
from transect.build.wide.candidate import Candidate, task_id
from transect.build.wide.checks import screen_columns
from transect.build.wide.design import Category, Parents, Topic, design, propose, widen
from transect.build.wide.duplicates import Others, load_others, twin_questions, twin_tables
from transect.build.wide.gates import Gates, gate_facts, run_gates
from transect.build.wide.gold import build_gold
from transect.build.wide.research import Researcher
from transect.build.wide.save import save_tasks
from transect.build.wide.tiers import falls_short, targets
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.text import read_text
from transect.files.values import find_field, name_key, to_text
from transect.models.protocol import Model
from transect.models.session import Models
from transect.web.settings import WebSettings

_DESIGN_TOKENS = {"input_tokens": 600, "output_tokens": 300}  # guesses, for a dry run


@dataclass(frozen=True)
class WideSettings:
    builder: Model
    gates: Gates
    web: WebSettings
    topics: Sequence[tuple[str, str]] = ()  # each with its category, which may be empty
    categories: Sequence[str] = ()
    per_category: int = 5
    language: str = ""  # empty: that of each topic
    as_of: str = ""
    mix: Mapping[str, float] = field(default_factory=dict)
    least_rows: int = 5
    against: Sequence[Path] = ()

    @property
    def caution(self) -> str:
        if len({(model.name, model.endpoint) for model in (self.builder, *self.gates.models)}) > 1:
            return ""
        return f"{self.builder.name} plays every part, so the gates share the builder's blind spots."


def read_topics(path: Path) -> list[tuple[str, str]]:
    """A .txt file has a topic on each line. Any other has the column `topic`, and perhaps `category`."""
    if path.suffix.lower() in (".txt", ""):
        return [(line, "") for line in read_text(path).splitlines() if line.strip()]
    topics = []
    for line, fields in read_rows(path, expect=("topic", "category")):
        topic, category = (to_text(fields.get(find_field(fields, [name]) or "")) for name in ("topic", "category"))
        if not topic.strip():
            remedy = "Give each row a `topic`, or use a .txt file with one on each line."
            raise InputError("the row has no topic", path=path, line=line, remedy=remedy)
        topics.append((topic, category.strip()))
    return topics


async def build_wide(
    out: Path, settings: WideSettings, models: Models, progress: Progress | None = None
) -> BuildResult:
    named = [*(text for text, _ in settings.topics), *settings.categories]
    if not named or not all(text.strip() for text in named):
        problem = "a topic or category is empty" if named else "there is nothing to build"
        raise InputError(problem, remedy="Give --topic, --topics or --category.")
    others = load_others(settings.against)
    with open_build(out, "wide", models, progress) as build:
        as_of = build.remember("as_of", datetime.date.today().isoformat(), settings.as_of)
        build.notes += filter(None, [settings.caution])
        async with models, open_kept_web(build, settings.web, as_of) as web:
            steps = _Steps(build, settings, models, web, others)
            topics = await steps.topics(as_of)
            finished = await steps.finish(await steps.design(topics))
            finished |= await steps.widen(finished)
        facts = gate_facts(settings.gates, finished)
        facts["Columns"] = f"dropped under {settings.gates.limits.filled:.0%} filled"
        facts["Gold"] = "built by a model, with a source and a quote for each cell"
        facts["Screened against"] = f"{len(others.questions):,} tasks of other benchmarks"
        if settings.mix:
            asked = Counter(topic.target for topic in topics.values())
            facts["Tiers asked for"] = ", ".join(f"{count} {tier}" for tier, count in asked.items())
        if missed := sum(bool(one.target) and one.table.tier != one.target for one in finished.values()):
            build.notes.append(f"Tasks that did not reach the tier asked for, and carry their real one: {missed}.")
        return save_tasks(build, [one.task for one in finished.values()], facts)


@dataclass(frozen=True)
class _Steps:
    build: Build
    settings: WideSettings
    models: Models
    web: KeptWeb
    others: Others

    async def topics(self, as_of: str) -> dict[str, Topic]:
        settings, size = self.settings, self.settings.per_category
        slots: list[tuple[str, str]] = list(settings.topics)
        categories = {
            name: Category(name=name, count=size, language=settings.language or guess(name))
            for name in map(str.strip, settings.categories)
        }
        if categories:
            work = partial(propose, model=settings.builder)
            found = await self.build.stage(
                "parents",
                categories,
                work,
                Parents,
                settings=prompt("parents"),
                model=settings.builder,
                plan=self._plan,
            )
            self.build.waiting *= size
            # A category keeps its slots when it fails, so that the retry moves no other topic to another tier.
            for name in categories:
                parents = found[name].parents if name in found else ()
                slots += [(text, name) for text in (*parents, *[""] * (size - len(parents)))]
        topics: dict[str, Topic] = {}
        for (text, category), target in zip(slots, targets(settings.mix, len(slots)), strict=True):
            text = " ".join(text.split())
            if text and name_key(text) not in topics:
                language = settings.language or (
                    categories[category].language if category in categories else guess(text)
                )
                topics[name_key(text)] = Topic(
                    id=task_id(text), text=text, language=language, as_of=as_of, category=category, target=target
                )
        return {topic.id: topic for topic in topics.values()}

    async def design(self, topics: Mapping[str, Topic]) -> dict[str, Candidate]:
        model = self.settings.builder
        work = partial(design, model=model)
        kept = await self.build.stage(
            "design", topics, work, Candidate, settings=prompt("design"), model=model, plan=self._plan
        )
        return self.build.screen("new-question", kept, twin_questions(kept, self.others))

    async def finish(
        self, designs: Mapping[str, Candidate], prefix: str = "", beside: Mapping[str, Candidate] | None = None
    ) -> dict[str, Candidate]:
        """Build each design's gold, and put it through the checks and gates. It may not repeat a table `beside` it."""
        build, settings, gates = self.build, self.settings, self.settings.gates
        agent = Researcher(build, f"{prefix}gold", settings.builder, self.web, gates.agent)
        work = partial(build_gold, agent=agent, least_rows=settings.least_rows)
        inputs = [agent.identity, settings.least_rows]
        kept = await build.stage(
            agent.stage, designs, work, Candidate, settings=inputs, model=settings.builder, plan=agent.plan
        )
        kept = screen_columns(build, f"{prefix}columns", kept, gates.limits.filled)
        kept = build.screen(f"{prefix}new-table", kept, twin_tables({**(beside or {}), **kept}, self.others))
        return await run_gates(build, kept, gates, self.web, prefix)

    async def widen(self, finished: Mapping[str, Candidate]) -> dict[str, Candidate]:
        """One more round for the tables under their tier. Where it comes to nothing, the first table stands."""
        if self.build.dry_run and self.build.waiting and self.settings.mix:
            self.models.note("A table that ends under its tier is built once more, which the estimate leaves out.")
        self.build.waiting = 0
        short = {name: one for name, one in finished.items() if falls_short(one.table, one.target)}
        if not short:
            return {}
        model, prompts = self.settings.builder, [prompt("design"), prompt("widen")]
        work = partial(widen, model=model)
        designs = await self.build.stage(
            "widen", short, work, Candidate, settings=prompts, model=model, plan=self._plan
        )
        wider = await self.finish(designs, "wider-", {name: one for name, one in finished.items() if name not in short})
        return {name: one for name, one in wider.items() if len(one.table.names) >= len(short[name].table.names)}

    def _plan(self, calls: int) -> None:
        self.models.plan(self.settings.builder, calls=calls, **_DESIGN_TOKENS)
        self.models.note("The estimate supposes that every candidate passes every gate.")

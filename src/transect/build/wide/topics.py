"""`build wide`: from topics and categories to verified tasks."""

import datetime
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from transect.build.language import detect_language, keep_older_detections
from transect.build.prompts import prompt
from transect.build.save import BuildResult, save_keeping_reviews
from transect.build.stages import Build, open_build
from transect.build.web_cache import CachedWeb, open_cached_web
from transect.build.wide.candidate import WideCandidate, make_task_id
from transect.build.wide.checks import screen_columns
from transect.build.wide.design import DESIGN_TURNS, Designer, ProposedTopics, Topic, TopicRequest, propose_topics
from transect.build.wide.duplicates import OtherTasks, duplicate_questions, duplicate_tables, load_other_tasks
from transect.build.wide.gates import Gates, gate_facts, run_gates
from transect.build.wide.gold import build_gold
from transect.build.wide.research import Researcher
from transect.build.wide.tiers import MAX_EASY_ATTRIBUTES, target_tiers, why_too_small
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.rows import read_rows
from transect.files.text import read_text
from transect.files.values import find_field, name_key, to_text
from transect.models.protocol import Model
from transect.models.session import Models
from transect.web.settings import WebSettings

_TOPIC_TOKENS = {"input_tokens": 600, "output_tokens": 300}  # guesses, for a dry run


@dataclass(frozen=True)
class WideSettings:
    """The options of `build wide`."""

    builder: Model
    gates: Gates
    web: WebSettings
    topics: Sequence[tuple[str, str]] = ()  # each with its category, which may be empty
    categories: Sequence[str] = ()
    per_category: int = 5
    language: str = ""  # empty: detect it in each topic
    as_of: str = ""
    mix: Mapping[str, float] = field(default_factory=dict)
    least_rows: int = 5
    min_attributes: int = 2
    against: Sequence[Path] = ()

    @property
    def caution(self) -> str:
        """A warning if the gates are not independent of the builder, or ""."""
        if len({(model.name, model.endpoint) for model in (self.builder, *self.gates.models)}) > 1:
            return ""
        return f"{self.builder.name} is the builder and every gate, so the gates may repeat its mistakes."


def read_topics(path: Path) -> list[tuple[str, str]]:
    """Each topic with its category. A .txt file has a topic on each line; others have `topic` and `category`."""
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
    """Design a table for each topic, research its gold, put it through the gates, and save the tasks in `out`."""
    named = [*(text for text, _ in settings.topics), *settings.categories]
    if not named or not all(text.strip() for text in named):
        problem = "a topic or category is empty" if named else "there is nothing to build"
        raise InputError(problem, remedy="Give --topic, --topics or --category.")
    if settings.mix.get("EASY") and settings.min_attributes > MAX_EASY_ATTRIBUTES:
        problem = f"an EASY table has at most {MAX_EASY_ATTRIBUTES} attributes"
        raise InputError(problem, remedy="Lower --min-attributes, or leave EASY out of --mix.")
    others = load_other_tasks(settings.against)
    with open_build(out, "wide", models, progress) as build:
        as_of = build.remember("as_of", datetime.date.today().isoformat(), settings.as_of)
        keep_older_detections(build, settings.language)
        if settings.caution:
            build.notes.append(settings.caution)
        async with models, open_cached_web(build, settings.web, as_of) as web:
            stages = _WideStages(build, settings, models, web, others)
            topics = await stages.topics(as_of)
            finished = await stages.research_and_check(await stages.design(topics))
            finished = stages.drop_small(finished | await stages.widen(finished))
        facts = gate_facts(settings.gates, finished) | _card_facts(settings, topics, others)
        return save_keeping_reviews(build, [candidate.task for candidate in finished.values()], facts)


def _card_facts(settings: WideSettings, topics: Mapping[str, Topic], others: OtherTasks) -> dict[str, str]:
    facts = {
        "Columns": f"dropped under {settings.gates.thresholds.filled:.0%} filled",
        "Gold": "built by a model, with a source and a quote for each cell",
        "Screened against": f"{len(others.questions):,} tasks of other benchmarks",
    }
    if settings.mix:
        targets = Counter(topic.target for topic in topics.values())
        facts["Tiers asked for"] = ", ".join(f"{count} {tier}" for tier, count in targets.items())
    return facts


@dataclass(frozen=True)
class _WideStages:
    """The stages of `build wide`, in order."""

    build: Build
    settings: WideSettings
    models: Models
    web: CachedWeb
    others: OtherTasks

    async def topics(self, as_of: str) -> dict[str, Topic]:
        """The user's topics and those proposed for the categories, each with its language and target tier."""
        settings = self.settings
        categories = {
            name: TopicRequest(name=name, count=settings.per_category, language=self._language(name))
            for name in map(str.strip, settings.categories)
        }
        slots = [*settings.topics, *await self._propose(categories)]
        topics: dict[str, Topic] = {}
        for (text, category), target in zip(slots, target_tiers(settings.mix, len(slots)), strict=True):
            text = " ".join(text.split())
            if text and name_key(text) not in topics:
                language = categories[category].language if category in categories else self._language(text)
                topics[name_key(text)] = Topic(
                    id=make_task_id(text), text=text, language=language, as_of=as_of, category=category, target=target
                )
        return {topic.id: topic for topic in topics.values()}

    async def design(self, topics: Mapping[str, Topic]) -> dict[str, WideCandidate]:
        """Design each topic's table, and drop duplicate questions."""
        designer = self._designer("design")
        kept = await self.build.stage(
            "design",
            topics,
            designer.design,
            WideCandidate,
            settings=designer.identity,
            older_settings=prompt("design_v1"),
            model=self.settings.builder,
            plan=partial(self._plan_designs, designer),
        )
        return self.build.screen("new-question", kept, duplicate_questions(kept, self.others))

    async def research_and_check(
        self,
        designs: Mapping[str, WideCandidate],
        prefix: str = "",
        finished: Mapping[str, WideCandidate] | None = None,
    ) -> dict[str, WideCandidate]:
        """Build each design's gold, and put it through the checks and gates. It may not repeat a `finished` table."""
        build, settings, gates = self.build, self.settings, self.settings.gates
        agent = Researcher(build, f"{prefix}gold", settings.builder, self.web, gates.agent)
        kept = await build.stage(
            agent.stage,
            designs,
            partial(build_gold, agent=agent, min_rows=settings.least_rows),
            WideCandidate,
            settings=[agent.identity, settings.least_rows, prompt("gold"), prompt("spellings")],
            older_settings=[agent.older_identity, settings.least_rows],
            model=settings.builder,
            plan=agent.plan,
        )
        kept = screen_columns(build, f"{prefix}columns", kept, gates.thresholds.filled)
        kept = build.screen(f"{prefix}new-table", kept, duplicate_tables({**(finished or {}), **kept}, self.others))
        return await run_gates(build, kept, gates, self.web, prefix)

    async def widen(self, finished: Mapping[str, WideCandidate]) -> dict[str, WideCandidate]:
        """Design and build the tables that are too small once more, and return those that replace the first ones."""
        if self.build.dry_run and self.build.pending:
            self.models.note("A table that ends too small is built once more, which the estimate leaves out.")
        self.build.pending = 0
        small = {key: finished[key] for key in self._too_small(finished)}
        if not small:
            return {}
        designer = self._designer("widen")
        designs = await self.build.stage(
            "widen",
            small,
            designer.widen,
            WideCandidate,
            settings=[designer.identity, prompt("widen")],
            older_settings=[prompt("design_v1"), prompt("widen")],
            model=self.settings.builder,
            plan=partial(self._plan_designs, designer),
        )
        others = {key: one for key, one in finished.items() if key not in small}
        return await self.research_and_check(designs, "wider-", others)

    def drop_small(self, finished: Mapping[str, WideCandidate]) -> dict[str, WideCandidate]:
        """Drop the tables that are still below their tier or the minimum width. One whose widening failed waits."""
        failed = {failure.task_id for failure in self.build.failures}
        decided = {key: one for key, one in finished.items() if key not in failed}
        return self.build.screen("size", decided, self._too_small(decided))

    def _too_small(self, candidates: Mapping[str, WideCandidate]) -> dict[str, str]:
        least = self.settings.min_attributes
        return {key: why for key, one in candidates.items() if (why := why_too_small(one.table, one.target, least))}

    def _designer(self, stage: str) -> Designer:
        limits = self.settings.gates.agent
        limits = replace(limits, iterations=min(limits.iterations, DESIGN_TURNS))
        agent = Researcher(self.build, stage, self.settings.builder, self.web, limits)
        return Designer(agent, self.settings.min_attributes)

    async def _propose(self, categories: Mapping[str, TopicRequest]) -> list[tuple[str, str]]:
        """`per_category` pairs of a topic and its category, for each category.

        A topic that is missing is "", so that retrying a failed category changes no other topic's target tier.
        """
        if not categories:
            return []
        model, size = self.settings.builder, self.settings.per_category
        work = partial(propose_topics, model=model)
        proposed = await self.build.stage(
            "parents", categories, work, ProposedTopics, settings=prompt("parents"), model=model, plan=self._plan_topics
        )
        self.build.pending *= size
        slots = []
        for name in categories:
            topics = proposed[name].parents if name in proposed else ()
            slots += [(text, name) for text in (*topics, *[""] * (size - len(topics)))]
        return slots

    def _language(self, text: str) -> str:
        return self.settings.language or detect_language(text)

    def _plan_topics(self, calls: int) -> None:
        self.models.plan(self.settings.builder, calls=calls, **_TOPIC_TOKENS)

    def _plan_designs(self, designer: Designer, tasks: int) -> None:
        designer.agent.plan(tasks, "react")
        self.models.note("The estimate assumes that every candidate passes every gate, and leaves out the judge.")

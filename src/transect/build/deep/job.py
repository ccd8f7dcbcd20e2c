"""`build deep`: run all of its stages in order."""

import datetime
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from transect.build.deep.augment import DeepCandidate, augment, filter_candidates
from transect.build.deep.curation import Curation
from transect.build.deep.draft import RubricDrafter
from transect.build.deep.log import LoggedQuery, read_log
from transect.build.deep.provenance import DIMENSIONS, provenance_of, rubric_facts, with_provenance
from transect.build.deep.rubrics import RubricPipeline, already_drafted
from transect.build.deep.sample import QuerySampler, check_domains
from transect.build.deep.saturation import open_tester
from transect.build.deep.settings import CANDIDATES_PER_TASK, DOMAINS, OTHER, DeepSettings
from transect.build.duplicates import near_duplicates, other_questions
from transect.build.save import BuildResult, build_result, save_built
from transect.build.stages import Build, open_build
from transect.build.web_cache import open_cached_web, with_search_price
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.values import find_name, quoted, suggestion
from transect.files.write_sheet import write_sheet
from transect.models.session import Models
from transect.records import Rubric, Task

PROMPTS_FILE = "prompts.csv"


async def build_deep(
    settings: DeepSettings,
    out: Path,
    models: Models,
    *,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> BuildResult:
    """Do the work that `out` has no outcomes for, and save the tasks. Options are checked before the first call."""
    models.get(settings.rewriter)  # to refuse a bad name now
    model = models.get(settings.model or settings.rewriter)
    entries = read_log(settings.log, warn)
    _check_log(entries, settings)
    given = _given_mix(entries, settings)
    others = other_questions(settings.against)
    async with models, AsyncExitStack() as stack:
        stack.enter_context(_no_debug_logs())
        build = stack.enter_context(open_build(out, "deep", models, progress))
        as_of = build.remember("as_of", datetime.date.today().isoformat(), settings.as_of)
        rubrics = None
        if not settings.prompts_only:
            web = await stack.enter_async_context(open_cached_web(build, settings.web, as_of))
            drafter = RubricDrafter(build, models, model, web, with_search_price(settings.agent, settings.web))
            rubrics = RubricPipeline(drafter, await stack.enter_async_context(open_tester(drafter, settings)))

        sampler = QuerySampler(build, models, settings, entries)
        domains = list(dict.fromkeys([*(settings.domains or given or DOMAINS), OTHER]))
        weights = await sampler.mix(domains) if settings.mix == "log" else given
        sampled = await sampler.sample(settings.candidates or CANDIDATES_PER_TASK * settings.tasks, weights)
        rewrites = await sampler.rewrite(sampled)
        augmented = await augment(build, models, model, rewrites, as_of)
        kept_domains = await filter_candidates(build, models, model, augmented, as_of, domains)
        candidates = {
            key: _task_without_rubric(key, augmented[key], as_of, sampler.domain(key) or domain)
            for key, domain in kept_domains.items()
        }
        candidates = _drop_duplicates(build, candidates, others)
        curation = Curation({key: task.category for key, task in candidates.items()}, weights, settings.tasks)
        tasks = await _curate(build, candidates, curation, rubrics)
        if not rubrics:
            return _save_prompts(build, tasks)
        natural = {key: rewrite.question for key, rewrite in rewrites.items()} if settings.keep_natural else {}
        tasks = [rubrics.in_final_form(task, natural.get(task.id)) for task in tasks]
        return save_built(build, tasks, _card_facts(sampler, curation, settings, len(tasks)) | rubric_facts(tasks))


def _task_without_rubric(task_id: str, candidate: DeepCandidate, as_of: str, domain: str) -> Task:
    task = Task(
        id=task_id,
        prompt=candidate.prompt,
        gold=Rubric(criteria=()),
        language=candidate.language,
        as_of=as_of,
        category=domain,
    )
    return with_provenance(task, augmented=candidate.augmented)


def _drop_duplicates(build: Build, candidates: Mapping[str, Task], others: Mapping[str, str]) -> dict[str, Task]:
    """The distinct candidates. Those whose rubrics are paid for come first, so that no new one displaces them."""
    drafted = already_drafted(build)
    ordered = {key: candidates[key] for key in sorted(candidates, key=lambda key: key not in drafted)}
    duplicates = near_duplicates({key: task.prompt for key, task in ordered.items()}, others)
    return build.screen("duplicates", ordered, {key: str(duplicate) for key, duplicate in duplicates.items()})


async def _curate(
    build: Build, candidates: Mapping[str, Task], curation: Curation, rubrics: RubricPipeline | None
) -> list[Task]:
    """Choose the tasks, and give them rubrics unless only prompts are wanted."""
    build.screen("curate", {}, {})  # reserves its row in the funnel, since replacements may still change the choice
    tasks = await rubrics.finish(candidates, curation) if rubrics else [candidates[key] for key in curation.choose()]
    build.screen("curate", candidates, curation.drop_reasons({*curation.choose(), *(task.id for task in tasks)}))
    if build.dry_run and build.models:
        build.models.note("The estimate assumes that no candidate is dropped between sampling and curation.")
    elif not build.failures and candidates and (shortfall := curation.shortfall()):
        build.notes.append(shortfall)
    return tasks


@contextmanager
def _no_debug_logs() -> Iterator[None]:
    """A provider's library logs whole requests when a variable such as ANTHROPIC_LOG asks it to, queries included."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.INFO))
    try:
        yield
    finally:
        logging.disable(before)


def _check_log(entries: Sequence[LoggedQuery], settings: DeepSettings) -> None:
    check_domains(entries, settings)
    if not (settings.log.all_queries or any(entry.thumbs_down or entry.follow_up for entry in entries)):
        remedy = "Give --field feedback=NAME with --negative VALUE, or --field follow_up=NAME, or use --all-queries."
        raise InputError("no query has a thumbs-down or a follow-up", path=settings.log.path, remedy=remedy)


def _given_mix(entries: Sequence[LoggedQuery], settings: DeepSettings) -> Mapping[str, float] | None:
    """The user's weights, under the names that the log or --domain gives the domains."""
    if isinstance(settings.mix, str):
        return None
    in_log = "domain" in settings.log.fields
    known = sorted({entry.domain or OTHER for entry in entries}) if in_log else [*(settings.domains or settings.mix)]
    for name in settings.mix:
        if not find_name(name, [*known, OTHER]):
            remedy = "Spell it as the log does." if in_log else suggestion(name, known, "domains")
            raise InputError(f"--mix names {quoted(name)}, which is not one of the domains", remedy=remedy)
    return {find_name(name, known) or OTHER: weight for name, weight in settings.mix.items()}


def _card_facts(sampler: QuerySampler, curation: Curation, settings: DeepSettings, size: int) -> dict[str, str]:
    signals = ", ".join(f"{signal} {count:,}" for signal, count in sampler.signals.most_common())
    origin = "the log's" if settings.mix == "log" else "given"
    test = settings.saturation
    return {
        "Log": f"{sampler.size:,} queries; sampled: {signals}",
        f"Target mix ({origin})": curation.describe_target(size),
        "Saturated": f"over {test.threshold:.0%}, with up to {test.rounds} rounds of hardening" if test.system else "",
    }


def _save_prompts(build: Build, tasks: Sequence[Task]) -> BuildResult:
    if tasks and not build.dry_run:
        rows = [
            [task.id, task.category, task.language, task.prompt, *map(provenance_of(task).augmented.get, DIMENSIONS)]
            for task in tasks
        ]
        write_sheet(build.out / PROMPTS_FILE, ("task", "domain", "language", "prompt", *DIMENSIONS), rows)
    return build_result(build, len(tasks)).replace(folder=str(build.out / PROMPTS_FILE))

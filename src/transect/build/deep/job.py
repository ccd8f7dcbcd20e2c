"""`transect build deep`, from end to end."""

import datetime
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path

from transect.build.card import BuildResult, save_built
from transect.build.deep.augment import augment, keep_fit
from transect.build.deep.curation import Curation
from transect.build.deep.draft import Drafter
from transect.build.deep.log import Entry, read_log
from transect.build.deep.provenance import DIMENSIONS, marked, marks_of, rubric_facts
from transect.build.deep.rubrics import Rubrics, begun
from transect.build.deep.sample import Traffic, check_domains
from transect.build.deep.saturation import open_tester
from transect.build.deep.settings import CANDIDATES_A_TASK, DOMAINS, OTHER, DeepSettings
from transect.build.duplicates import near_duplicates, other_questions
from transect.build.stages import Build, open_build
from transect.build.web_cache import open_kept_web, priced
from transect.concurrency import Progress
from transect.errors import InputError
from transect.files.values import find_name, quoted, suggestion
from transect.files.write_sheet import write_sheet
from transect.models.session import Models
from transect.records import Rubric, Task

PROMPTS = "prompts.csv"


async def build_deep(
    settings: DeepSettings,
    out: Path,
    models: Models,
    *,
    progress: Progress | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> BuildResult:
    """Do what `out` does not hold yet. Everything that can be checked is checked before the first call."""
    models.get(settings.rewriter)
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
            web = await stack.enter_async_context(open_kept_web(build, settings.web, as_of))
            drafter = Drafter(build, models, model, web, priced(settings.agent, settings.web))
            rubrics = Rubrics(drafter, await stack.enter_async_context(open_tester(drafter, settings)))

        traffic = Traffic(build, models, settings, entries)
        domains = list(dict.fromkeys([*(settings.domains or given or DOMAINS), OTHER]))
        weights = await traffic.mix(domains) if settings.mix == "log" else given
        sampled = await traffic.sample(settings.candidates or CANDIDATES_A_TASK * settings.tasks, weights)
        candidates = await augment(build, models, model, await traffic.rewrite(sampled), as_of)
        fit = await keep_fit(build, models, model, candidates, as_of, domains)
        paid_for = begun(build)
        blanks = {
            key: marked(
                Task(
                    id=key,
                    prompt=candidates[key].prompt,
                    gold=Rubric(criteria=()),
                    language=candidates[key].language,
                    as_of=as_of,
                    category=traffic.domain(key) or fit[key],
                ),
                augmented=candidates[key].augmented,
            )
            for key in sorted(fit, key=lambda key: key not in paid_for)  # a newcomer displaces no finished task
        }
        twins = near_duplicates({key: task.prompt for key, task in blanks.items()}, others)
        blanks = build.screen("duplicates", blanks, {key: str(twin) for key, twin in twins.items()})
        curation = Curation({key: task.category for key, task in blanks.items()}, weights, settings.tasks)
        build.screen("curate", {}, {})  # for its place in the funnel: replacements may still change the choice
        tasks = await rubrics.finish(blanks, curation) if rubrics else [blanks[key] for key in curation.choose()]
        build.screen("curate", blanks, curation.reasons({*curation.choose(), *(task.id for task in tasks)}))
        if build.dry_run:
            models.note("The estimate supposes that no candidate is dropped between sampling and curation.")
        elif not build.failures and blanks and (shortfall := curation.shortfall()):
            build.notes.append(shortfall)
        if not rubrics:
            return _save_prompts(build, tasks)
        return save_built(build, tasks, facts=_facts(traffic, curation, settings, len(tasks)) | rubric_facts(tasks))


@contextmanager
def _no_debug_logs() -> Iterator[None]:
    """A provider's library logs whole requests when a variable such as ANTHROPIC_LOG asks it to."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.INFO))
    try:
        yield
    finally:
        logging.disable(before)


def _check_log(entries: Sequence[Entry], settings: DeepSettings) -> None:
    check_domains(entries, settings)
    if not (settings.log.all_queries or any(entry.thumbs_down or entry.follow_up for entry in entries)):
        remedy = "Give --field feedback=NAME with --negative VALUE, or --field follow_up=NAME, or use --all-queries."
        raise InputError("no query has a thumbs-down or a follow-up", path=settings.log.path, remedy=remedy)


def _given_mix(entries: Sequence[Entry], settings: DeepSettings) -> Mapping[str, float] | None:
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


def _facts(traffic: Traffic, curation: Curation, settings: DeepSettings, size: int) -> dict[str, str]:
    signals = ", ".join(f"{signal} {count:,}" for signal, count in traffic.signals.most_common())
    origin = "the log's" if settings.mix == "log" else "given"
    test = settings.saturation
    return {
        "Log": f"{traffic.size:,} queries; sampled: {signals}",
        f"Target mix ({origin})": curation.target(size),
        "Saturated": f"over {test.threshold:.0%}, with up to {test.rounds} rounds of hardening" if test.system else "",
    }


def _save_prompts(build: Build, tasks: Sequence[Task]) -> BuildResult:
    if tasks and not build.dry_run:
        rows = [
            [task.id, task.category, task.language, task.prompt, *map(marks_of(task).augmented.get, DIMENSIONS)]
            for task in tasks
        ]
        write_sheet(build.out / PROMPTS, ("task", "domain", "language", "prompt", *DIMENSIONS), rows)
    return BuildResult(
        folder=str(build.out / PROMPTS),
        work=str(build.work),
        tasks=len(tasks),
        funnel=tuple(build.funnel),
        drops=tuple(build.drops),
        failures=tuple(build.failures),
        notes=tuple(build.notes),
    )

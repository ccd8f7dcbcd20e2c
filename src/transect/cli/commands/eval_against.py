"""`transect eval --against`: run, score and compare, either once or look by look."""

import asyncio
from collections.abc import Sequence, Set
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from transect.cli.commands.gate import compare_for_gate, comparison_json, gate_exit_code
from transect.cli.commands.run import print_estimate, print_nothing_run, print_run, run_with_progress
from transect.cli.commands.score import print_scores, score_with_progress
from transect.cli.options.gate import GateSettings
from transect.cli.output.bill import print_bill
from transect.cli.output.comparison import print_comparison
from transect.cli.output.terminal import say, warn
from transect.display import interval
from transect.errors import InputError
from transect.formats.benchmarks import load_questions
from transect.models.session import Models
from transect.records import Answer, AnswerId, StoppingDesign
from transect.run.folder import ANSWERS, AnswerSummary
from transect.run.job import RunResult
from transect.run.settings import RunSettings
from transect.score.baseline import check_baseline, plan_designs, tasks_to_run
from transect.score.compare import Comparison, compare_tallies
from transect.score.job import ScoreJob, ScoreJobResult
from transect.score.tally import Tally
from transect.store.journal import read_journal
from transect.store.results import SavedSystem, find_system, saved_design


@dataclass
class Evaluation:
    """One `eval` command. `run_folder` holds the system's answers, and `grades_folder` its results."""

    name: str
    job: ScoreJob
    settings: RunSettings
    models: Models
    run_folder: Path
    grades_folder: Path
    as_json: bool


def evaluate_against(evaluation: Evaluation, against: Path, gate: GateSettings, *, stop_early: bool, seed: int) -> int:
    """Do the command, and return its exit code."""
    job, models, saved = evaluation.job, evaluation.models, find_system(against)
    if saved.folder.resolve() == evaluation.grades_folder.resolve():
        raise InputError("this run would replace its own baseline", path=against, remedy="Give it another --name.")
    baseline = Tally(saved)
    metric = check_baseline(baseline, job, models, evaluation.name, gate.metric)
    designs: Sequence[StoppingDesign | None] = [None]
    if stop_early:
        repeats = evaluation.settings.repeats
        planned = plan_designs(baseline, job, metric, margin=gate.margin, seed=seed, repeats=repeats)
        designs = _still_to_do(evaluation, planned)
    if models.dry_run:
        run_with_progress(load_questions(job.benchmark), evaluation.settings, evaluation.run_folder, models)
        if stop_early:
            models.note("This is for all the tasks. --stop-early may need fewer.")
        print_estimate(job, models, as_json=evaluation.as_json)
        return 0
    return _run_looks(evaluation, designs, baseline, gate, metric)


def _still_to_do(evaluation: Evaluation, designs: Sequence[StoppingDesign]) -> Sequence[StoppingDesign]:
    """Resume at the last look that has all its answers, so that none which was paid for is left out."""
    if evaluation.settings.fresh:
        return designs
    answered = {AnswerId.of(answer) for answer in read_journal(evaluation.run_folder / ANSWERS, AnswerSummary)}
    before = saved_design(evaluation.grades_folder)
    if before and before.seed != designs[0].seed and _graded_these(evaluation.grades_folder, answered):
        problem = f"cannot resume: the run began with --seed {before.seed}"
        raise InputError(problem, path=evaluation.grades_folder, remedy="Give that seed, or add --fresh.")
    start = 0
    for index, design in enumerate(designs):
        tasks = tasks_to_run(evaluation.job, design)
        if all(AnswerId(task, repeat) in answered for task in tasks for repeat in range(design.repeats)):
            start = index
    return designs[start:]


def _graded_these(folder: Path, answered: Set[AnswerId]) -> bool:
    """False if the results are an earlier run's, as when a run with --fresh was killed before its first look."""
    return {AnswerId.of(answer) for answer in SavedSystem(folder).answers()} <= answered


def _run_looks(
    evaluation: Evaluation, designs: Sequence[StoppingDesign | None], baseline: Tally, gate: GateSettings, metric: str
) -> int:
    """Each look is run and scored in full before it is tested. A design of None stands for a run with no looks."""
    job, settings, models = evaluation.job, evaluation.settings, evaluation.models
    questions = load_questions(job.benchmark)
    question_by_id = {question.task_id: question for question in questions.questions}
    warn_once, new = cache(warn), 0
    with ExitStack() as stack:
        # One event loop serves every look, since a py: system may keep a client that is tied to its loop.
        runner = stack.enter_context(asyncio.Runner())
        for design in designs:
            if design:
                tasks = tasks_to_run(evaluation.job, design)
                # The other questions stay, after the look's: a run sets aside its answers to any that is missing.
                order = dict.fromkeys((*tasks, *question_by_id))
                questions = questions.replace(questions=tuple(question_by_id[task] for task in order))
                settings = replace(settings, tasks=(), limit=len(tasks))
                job = replace(job, tasks=tasks, limit=None, stop_early=design)
            run = run_with_progress(questions, settings, evaluation.run_folder, models, runner.run, warn_once)
            new += run.new
            run = run.replace(new=new)
            if not run.answered:
                print_run(run)
                print_bill(models.bill())
                return 3
            job = replace(job, given={evaluation.name: read_journal(evaluation.run_folder / ANSWERS, Answer)})
            with score_with_progress(job, models) as scored:
                tally = Tally(scored.systems[0])
                complete = run.complete and len(tally.graded) == len(tally.scoring.facets)
                if not (complete and design and design.not_run) or _settles(baseline, tally, design, gate):
                    gate = replace(gate, metric=gate.metric or (metric if design else None))
                    return _finish(replace(evaluation, job=job), run, scored, baseline, tally, gate, complete=complete)
            job = replace(job, keep=scored.systems[0] if scored.saved else None)
            settings = replace(settings, fresh=False, retry_crashed=False)
    raise AssertionError("the last look leaves no task to run")


def _settles(baseline: Tally, tally: Tally, design: StoppingDesign, gate: GateSettings) -> bool:
    result = compare_tallies(baseline, tally, design.metric, allow_mixed_models=gate.allow_mixed_models)
    if result.stop_early and result.stop_early.reason:
        return True
    difference = interval(result.difference, signed=True)
    warn(f"After {design.look.tasks:,} of {len(design.order):,} tasks, the difference is {difference}: going on.")
    return False


def _finish(
    evaluation: Evaluation,
    run: RunResult,
    scored: ScoreJobResult,
    baseline: Tally,
    tally: Tally,
    gate: GateSettings,
    *,
    complete: bool,
) -> int:
    print_run(run)
    result: Comparison | None = None
    try:
        if complete or not baseline.graded.keys().isdisjoint(tally.graded):
            result = compare_for_gate(baseline, tally, gate, evaluation.job.by, gold=False)
    finally:  # the scores are shown even if the comparison is refused
        extra = {"comparison": comparison_json(result, gate) if result else None}
        print_scores(evaluation.job, scored, evaluation.models, as_json=evaluation.as_json, extra_json=extra)
    if result and not evaluation.as_json:
        say()
        print_comparison(result)
    print_nothing_run(run)
    exit_code = gate_exit_code(result, gate) if result else 0
    return exit_code if complete else 3

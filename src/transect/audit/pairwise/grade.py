"""`audit pairwise`: two systems' answers become pairs, and each judge sees each pair in both orders."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from transect.audit.bias import model_family
from transect.audit.calls import attempt_all, failure_findings
from transect.audit.findings import Finding
from transect.audit.pairwise.files import ORDERS, Order, Pair, Preference, Winner, read_preferences
from transect.concurrency import Progress, run_sync
from transect.display import count
from transect.errors import InputError, ServiceError
from transect.files.atomic import write_text
from transect.judges.pairwise import PairVerdict, judge_pair
from transect.judges.rubric import RubricProtocol
from transect.models.session import Models
from transect.records import Answer, AnswerId, Record
from transect.score.graders.base import reply_text
from transect.score.graders.panel import Panel
from transect.store.journal import to_line
from transect.store.lock import locked
from transect.store.results import SavedSystem, find_system

ITEMS = "pairs.jsonl"
VERDICTS = "preferences.jsonl"
# These errors are the judge's own, and are saved as a verdict with no winner. An outage is not saved.
_JUDGE_ERRORS = ("unreadable", "refusal", "cut-off")


class _PairJob(NamedTuple):
    pair: Pair
    judge: str
    pass_: int
    order: Order


def pair_up(a: Path, b: Path) -> tuple[dict[str, Pair], list[Finding]]:
    """One pair for each task and repeat that two systems' folders both answer, and a finding if either has more."""
    first, second = find_system(a), find_system(b)
    if first.scoring.signature.benchmark != second.scoring.signature.benchmark:
        raise InputError(f"{a} and {b} were scored on different benchmarks", remedy="Score both on one.")
    benchmark = first.benchmark()
    if benchmark is None:
        remedy = "Score against the unsealed one."
        raise InputError("the results of a sealed benchmark hold no prompts", path=a, remedy=remedy)
    name_a, name_b = first.name, second.name
    if name_a == name_b:
        name_a, name_b = f"{name_a} (A)", f"{name_b} (B)"

    answers_a, answers_b = _answers(first), _answers(second)
    pairs = [
        Pair(
            item_id=f"{answer_id.task_id}#{answer_id.repeat}",
            task_id=answer_id.task_id,
            prompt=benchmark.by_id[answer_id.task_id].full_request,
            attachments=benchmark.by_id[answer_id.task_id].attachments,
            a=reply_text(answers_a[answer_id]),
            b=reply_text(answers_b[answer_id]),
            system_a=name_a,
            system_b=name_b,
            family_a=model_family(answers_a[answer_id].model or first.name),
            family_b=model_family(answers_b[answer_id].model or second.name),
        )
        for answer_id in answers_a
        if answer_id in answers_b
    ]
    if not pairs:
        raise InputError(f"{name_a} and {name_b} have no answered task in common", remedy="Score their answers first.")
    findings = []
    if unpaired := len(answers_a) + len(answers_b) - 2 * len(pairs):
        text = f"Left out: {count(unpaired, 'answer')} for which the other system has none."
        findings.append(Finding(level="caution", check="unpaired", text=text))
    return {pair.item_id: pair for pair in pairs}, findings


def _answers(system: SavedSystem) -> dict[AnswerId, Answer]:
    return {AnswerId.of(answer): answer.replace(trace=()) for answer in system.answers()}  # traces take much memory


def grade_pairs(
    pairs: Mapping[str, Pair],
    specs: Sequence[str],
    models: Models,
    *,
    passes: int = 1,
    progress: Progress | None = None,
) -> tuple[list[Preference], list[Finding]]:
    """Ask each judge in `specs` about each pair. Returns the verdicts, and a finding if any call failed."""
    judges = Panel(models, specs, RubricProtocol()).judges  # so that they get the names that `score` gives them
    jobs = [
        _PairJob(pair, judge, number, order)
        for pair in pairs.values()
        for judge in judges
        for number in range(passes)
        for order in ORDERS
    ]

    async def ask(job: _PairJob) -> PairVerdict:
        first, second = (job.pair.a, job.pair.b) if job.order == "ab" else (job.pair.b, job.pair.a)
        return await judge_pair(
            judges[job.judge], job.pair.prompt, first, second, pass_=job.pass_, attachments=job.pair.attachments
        )

    results = run_sync(attempt_all(models, jobs, ask, progress))
    verdicts = []
    for job, result in zip(jobs, results, strict=True):
        if not isinstance(result, ServiceError):
            verdicts.append(_verdict(job, _winner(result, job.order), result.explanation))
        elif result.kind in _JUDGE_ERRORS:
            verdicts.append(_verdict(job, None, str(result)))
    return verdicts, failure_findings(results, "verdict")


def _winner(choice: PairVerdict, order: Order) -> Winner:
    if choice.winner == "tie":
        return "tie"
    return "a" if (choice.winner == "first") == (order == "ab") else "b"


def _verdict(job: _PairJob, winner: Winner | None, explanation: str) -> Preference:
    return Preference(
        item_id=job.pair.item_id,
        judge=job.judge,
        order=job.order,
        winner=winner,
        pass_=job.pass_,
        family=model_family(job.judge),
        explanation=explanation,
    )


def check_replaceable(out: Path, pairs: Mapping[str, Pair]) -> None:
    """Refuse, before any call is paid for, to overwrite other pairs or labels that were added to these."""
    if not (out / ITEMS).exists():
        return
    saved_lines = set((out / ITEMS).read_text("utf-8").split("\n"))
    if not saved_lines <= set(_json_lines(pairs.values()).split("\n")):
        raise InputError("this file holds other items", path=out / ITEMS, remedy="Use another --out.")


def save_pairs(out: Path, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> None:
    """Write the pairs and verdicts to `out`. A saved verdict stays unless there is a new one for the same question."""
    with locked(out):
        saved = read_preferences(out / VERDICTS, pairs) if (out / VERDICTS).exists() else []
        merged = {verdict.identity: verdict for verdict in (*saved, *verdicts)}
        write_text(out / ITEMS, _json_lines(pairs.values()))
        if merged:
            write_text(out / VERDICTS, _json_lines(merged.values()))


def _json_lines(records: Iterable[Record]) -> str:
    return b"".join(map(to_line, records)).decode()

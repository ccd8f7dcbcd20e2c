"""Pairwise grading: two systems' answers become items, and each judge sees each item in both orders."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Literal

from transect.audit.calls import attempt_all, failure_findings
from transect.audit.families import family
from transect.audit.findings import Finding
from transect.audit.pairwise.files import Pair, Preference, Side, read_preferences
from transect.concurrency import Progress, run_sync
from transect.display import count
from transect.errors import InputError, ServiceError
from transect.files.atomic import write_text
from transect.judges.pairwise import Choice, choose
from transect.judges.rubric import RubricProtocol
from transect.models.session import Models
from transect.records import Record
from transect.score.graders.judged import Panel
from transect.score.graders.rules import report_text
from transect.store.journal import to_line
from transect.store.lock import locked
from transect.store.results import find_system

ITEMS, VERDICTS = "pairs.jsonl", "preferences.jsonl"
Job = tuple[Pair, str, int, Literal["ab", "ba"]]
_ORDERS: tuple[Literal["ab", "ba"], ...] = ("ab", "ba")
_JUDGES_OWN = ("unreadable", "refusal", "cut-off")  # an outage is no fault of the judge's, and leaves no line


def pair_up(a: Path, b: Path) -> tuple[dict[str, Pair], list[Finding]]:
    """One item for each task and repeat that both systems answered, and a finding if either has more."""
    first, second = find_system(a), find_system(b)
    if first.scoring.signature.benchmark != second.scoring.signature.benchmark:
        raise InputError(f"{a} and {b} were scored on different benchmarks", remedy="Score both on one.")
    benchmark = first.benchmark()
    if benchmark is None:
        raise InputError(
            "the results of a sealed benchmark hold no prompts", path=a, remedy="Score against the open one."
        )
    names = (first.name, second.name) if first.name != second.name else (f"{first.name} (A)", f"{second.name} (B)")
    ours, theirs = (
        {(x.task_id, x.repeat): x.replace(trace=()) for x in system.answers()} for system in (first, second)
    )
    pairs = [
        Pair(
            item_id=f"{key[0]}#{key[1]}",
            task_id=key[0],
            prompt=benchmark.by_id[key[0]].prompt,
            a=report_text(answer),
            b=report_text(theirs[key]),
            system_a=names[0],
            system_b=names[1],
            family_a=family(answer.model or first.name),
            family_b=family(theirs[key].model or second.name),
        )
        for key, answer in ours.items()
        if key in theirs
    ]
    if not pairs:
        raise InputError(
            f"{names[0]} and {names[1]} have no answered task in common", remedy="Score their answers first."
        )
    alone = len(ours) + len(theirs) - 2 * len(pairs)
    text = f"Left out: {count(alone, 'answer')} that the other system has no counterpart to."
    return {pair.item_id: pair for pair in pairs}, [
        Finding(level="caution", check="unpaired", text=text)
    ] if alone else []


def grade_pairs(
    pairs: Mapping[str, Pair],
    specs: Sequence[str],
    models: Models,
    *,
    passes: int = 1,
    progress: Progress | None = None,
) -> tuple[list[Preference], list[Finding]]:
    """The verdicts that could be had, and a finding if any could not."""
    judges = Panel(models, specs, RubricProtocol()).judges  # named as `score` names them
    jobs: list[Job] = list(product(pairs.values(), judges, range(passes), _ORDERS))

    async def work(job: Job) -> Choice:
        pair, judge, number, order = job
        return await choose(judges[judge], pair.prompt, getattr(pair, order[0]), getattr(pair, order[1]), pass_=number)

    results, verdicts = run_sync(attempt_all(models, jobs, work, progress)), []
    for (pair, judge, number, order), result in zip(jobs, results, strict=True):
        blank = Preference(item_id=pair.item_id, judge=judge, order=order, winner=None, family=family(judge))
        if not isinstance(result, ServiceError):
            winner: Side = (
                "tie" if result.winner == "tie" else "a" if (result.winner == "first") == (order == "ab") else "b"
            )
            verdicts.append(blank.replace(pass_=number, winner=winner, explanation=result.explanation))
        elif result.kind in _JUDGES_OWN:
            verdicts.append(blank.replace(pass_=number, explanation=str(result)))
    return verdicts, failure_findings(results, "verdict")


def check_replaceable(out: Path, pairs: Mapping[str, Pair]) -> None:
    """Refuse, before any call is paid for, to write over other items or over labels that were added to them."""
    if (out / ITEMS).exists() and not set((out / ITEMS).read_text("utf-8").split("\n")) <= {
        *_lines(pairs.values()).split("\n")
    }:
        raise InputError("this file holds other items", path=out / ITEMS, remedy="Use another --out.")


def save_pairs(out: Path, pairs: Mapping[str, Pair], verdicts: Sequence[Preference]) -> None:
    """Earlier verdicts of other judges stay, and so does any that could not be had again."""
    with locked(out):
        earlier = read_preferences(out / VERDICTS, pairs) if (out / VERDICTS).exists() else []
        merged = {(v.item_id, v.judge, v.order, v.pass_): v for v in (*earlier, *verdicts)}
        write_text(out / ITEMS, _lines(pairs.values()))
        if merged:
            write_text(out / VERDICTS, _lines(merged.values()))


def _lines(records: Iterable[Record]) -> str:
    return b"".join(map(to_line, records)).decode()

"""`transect correct`: work out what marks and earlier decisions would change, and then save it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from transect.errors import InputError
from transect.formats.benchmarks import save_benchmark
from transect.formats.lint import require_no_new_errors
from transect.formats.native import TASKS
from transect.records import Benchmark, Label
from transect.review.aliases import decisions_by_judges, decisions_by_people, new_aliases, refuted_aliases
from transect.review.marks import MarkedChanges, new_labels, read_marks, save_labels, with_edits
from transect.review.tasks.apply import apply_gold_edits
from transect.review.tasks.gold_edits import AddAlias, GoldEdit, RemoveAlias
from transect.store.labels import read_corrections
from transect.store.results import find_systems


@dataclass(frozen=True)
class CorrectionPlan:
    """What there is to apply. The aliases are on offer: the caller chooses which of them to save."""

    labels: Sequence[Label]  # for the results folder
    edits: Sequence[GoldEdit]
    outdated: Sequence[str]  # why each mark that is left out no longer fits
    people_aliases: Sequence[AddAlias]
    judge_aliases: Sequence[AddAlias]
    refuted_aliases: Sequence[RemoveAlias]  # those that the marks call wrong


def plan_corrections(benchmark: Benchmark, folder: Path, marks: Path | None, by: str) -> CorrectionPlan:
    """Read the marks, and the decisions that the results in `folder` hold. Nothing is saved."""
    changes = read_marks(marks, benchmark, by) if marks else MarkedChanges()
    edited = with_edits(benchmark, changes.edits)
    by_people = decisions_by_people([*read_corrections(folder), *changes.labels])
    by_judges = {
        pair: right for pair, right in decisions_by_judges(find_systems(folder)).items() if pair not in by_people
    }
    return CorrectionPlan(
        labels=new_labels(folder, changes.labels),
        edits=changes.edits,
        outdated=changes.outdated,
        people_aliases=list(new_aliases(edited, by_people)),
        judge_aliases=list(new_aliases(edited, by_judges)),
        refuted_aliases=list(refuted_aliases(edited, decisions_by_people(changes.labels))),
    )


def is_editable(benchmark: Benchmark, path: Path) -> bool:
    """Whether the benchmark that was loaded from `path` can be changed in place."""
    return (path / TASKS).is_file() and not benchmark.sealed


def check_target(benchmark: Benchmark, path: Path, edits: Sequence[GoldEdit], copy: Path | None) -> None:
    """Raise InputError unless the edits can be saved: in the benchmark at `path`, or in a new `copy` of it."""
    if benchmark.sealed and (edits or copy):
        remedy = "Open it with `transect unseal`, correct that folder, and seal it again."
        raise InputError("a sealed benchmark cannot be changed", path=path, remedy=remedy)
    if copy and copy.exists() and (not copy.is_dir() or any(copy.iterdir())):
        remedy = "Name a new folder. To go on correcting an earlier copy, give it as BENCH, without --out."
        raise InputError("this is not an empty folder", path=copy, remedy=remedy)
    if edits and not (copy or is_editable(benchmark, path)):
        remedy = "Add --out FOLDER to make a copy that can, and use that as BENCH from then on."
        raise InputError("only a folder in Transect's own format can be changed", path=path, remedy=remedy)
    if edits:
        require_no_new_errors(benchmark, with_edits(benchmark, edits))


def save_copy(benchmark: Benchmark, copy: Path) -> None:
    """Write an editable copy. It no longer stands for the download that it may have come from."""
    save_benchmark(benchmark.replace(meta={k: v for k, v in benchmark.meta.items() if k != "origin"}), copy)


def save_corrections(
    bench: Path, folder: Path, edits: Sequence[GoldEdit], labels: Sequence[Label], by: str
) -> Sequence[str]:
    """Save the edits in the benchmark and the labels in the results, whose lock must be held. Returns warnings."""
    warnings = apply_gold_edits(bench, edits, by).warnings if edits else ()
    save_labels(folder, labels)
    return warnings

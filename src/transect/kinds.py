"""The kinds of task, in one table: each kind's metrics, their titles, and its parts of a signature.

Code that needs a fact about a kind reads `KINDS[kind]`. Code that must behave differently for each kind uses
`match` with `assert_never`, so that mypy lists the places that a new kind has to fill in.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from transect.errors import InputError
from transect.records import Signature, TaskKind


@dataclass(frozen=True, kw_only=True)
class Kind:
    """What the leaderboard, the comparison, the audits and the report need to know about one kind of task."""

    metric_titles: Mapping[str, str]  # every metric with a fixed name
    metric_prefixes: tuple[str, ...]  # of the other metrics, such as "axis:" in "axis:accuracy"
    ranking_metric: str  # systems are ranked and compared by it
    ranking_definition: str = ""  # what that metric is, for a reader who has not met it
    shown_metrics: tuple[str, ...]  # in a full listing, the ranking metric first
    secondary_metrics: tuple[str, ...]  # beside the ranking metric, in the report's leaderboard
    headline_metrics: tuple[str, ...]  # above one answer in the report
    binary_metrics: tuple[str, ...]  # 0 or 1 for each answer
    best_of_n_metrics: tuple[str, ...]  # also given as the best of a task's repeats, "max@N:NAME"
    pass_at_n_metric: str | None  # the binary metric whose best of the repeats is "pass@N"
    digits: int  # decimals of a percentage, as the kind's published benchmarks give them
    bounds_cause: str  # why a score may be known only within bounds
    category_title: str  # what a task's `category` is called
    loss_groupings: Mapping[str, str]  # the titles of the ways in which `score.losses` groups lost points
    judge_part: str  # the part of a signature that names this kind's judges
    signature_parts: tuple[str, ...]  # the parts of a signature that affect this kind, and not every kind


KINDS: Mapping[TaskKind, Kind] = {
    "wide": Kind(
        metric_titles={
            "row_f1": "Row-F1",
            "row_precision": "Row precision",
            "row_recall": "Row recall",
            "item_f1": "Item-F1",
            "item_precision": "Item precision",
            "item_recall": "Item recall",
            "column_f1": "Column-F1",
            "column_precision": "Column precision",
            "column_recall": "Column recall",
            "cell_f1": "Cell-F1",
            "cell_precision": "Cell precision",
            "cell_recall": "Cell recall",
            "success": "Success",
            "parsed": "Table found",
        },
        metric_prefixes=("pass@",),
        ranking_metric="row_f1",
        ranking_definition="Row-F1 counts a row only if every cell in it is right. Missing and extra rows lower it.",
        shown_metrics=("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed"),
        secondary_metrics=("item_f1", "column_f1", "success"),
        headline_metrics=("item_f1", "column_f1", "row_f1"),
        binary_metrics=("success", "parsed"),
        best_of_n_metrics=("item_f1", "column_f1", "row_f1", "cell_f1"),
        pass_at_n_metric="success",
        digits=1,
        bounds_cause="unsure cells",
        category_title="Category",
        loss_groupings={
            "column": "Column",
            "reason": "Reason",
            "error": "Kind of error",
            "origin": "Stage of the trace",
        },
        judge_part="table-judge",
        signature_parts=("language", "table-judge", "table-prompt"),
    ),
    "deep": Kind(
        metric_titles={"score": "Score", "pass_rate": "Pass rate"},
        metric_prefixes=("axis:",),
        ranking_metric="score",
        ranking_definition="Score is the share of a rubric's weight that a report earns, less its penalties.",
        shown_metrics=("score", "pass_rate"),
        secondary_metrics=("pass_rate",),
        headline_metrics=("score", "pass_rate"),
        binary_metrics=(),
        best_of_n_metrics=("score", "pass_rate"),
        pass_at_n_metric=None,
        digits=2,
        bounds_cause="missing verdicts",
        category_title="Domain",
        loss_groupings={"axis": "Axis", "reason": "Reason", "criterion": "Criterion"},
        judge_part="judge",
        signature_parts=("judge", "prompt", "protocol", "passes", "criteria-per-call"),
    ),
    "short": Kind(
        metric_titles={
            "accuracy": "Accuracy",
            "set_f1": "Set F1",
            "set_precision": "Set precision",
            "set_recall": "Set recall",
            "attempted": "Attempted",
        },
        metric_prefixes=(),
        ranking_metric="accuracy",
        ranking_definition="Accuracy is the share of right answers. A set is right with every item and no other.",
        shown_metrics=("accuracy", "set_f1", "set_precision", "set_recall", "attempted"),
        secondary_metrics=("set_f1", "attempted"),
        headline_metrics=("accuracy", "set_f1"),
        binary_metrics=("accuracy", "attempted"),
        best_of_n_metrics=("accuracy", "set_f1"),
        pass_at_n_metric=None,
        digits=1,
        bounds_cause="unsure answers",
        category_title="Category",
        loss_groupings={"reason": "Reason"},
        judge_part="short-judge",
        signature_parts=("language", "short-judge", "short-prompt"),
    ),
}

RANKING_METRIC: dict[TaskKind, str] = {name: kind.ranking_metric for name, kind in KINDS.items()}
_METRIC_TITLES = {metric: title for kind in KINDS.values() for metric, title in kind.metric_titles.items()}
_ORDERED_VALUES = (*KINDS, "EASY", "MEDIUM", "HARD", "under 8", "8-15", "16-30", "over 30")


def metric_kind(metric: str) -> TaskKind:
    """The kind of task that has this metric. Raises InputError if none has."""
    plain_metric = metric.partition(":")[2] if metric.startswith("max@") else metric
    for name, kind in KINDS.items():
        if plain_metric in kind.metric_titles or plain_metric.startswith(kind.metric_prefixes):
            return name
    raise InputError(f"there is no metric {metric!r}", remedy=f"Use one of: {', '.join(sorted(_METRIC_TITLES))}.")


def metric_title(metric: str) -> str:
    """A metric's name for a reader: "Row-F1", "Row-F1, max@3", "Success, pass@3", or the name of an axis."""
    if metric in _METRIC_TITLES:
        return _METRIC_TITLES[metric]
    if metric.startswith("max@"):
        best_of, _, plain_metric = metric.partition(":")
        return f"{metric_title(plain_metric)}, {best_of}"
    if metric.startswith("pass@"):
        return f"Success, {metric}"
    words = metric.removeprefix("axis:").replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]


def is_binary(metric: str) -> bool:
    """Whether each answer scores either 0 or 1."""
    plain_metric = metric.partition(":")[2] if metric.startswith("max@") else metric
    return metric.startswith("pass@") or any(plain_metric in kind.binary_metrics for kind in KINDS.values())


def facet_order(value: str) -> tuple[int, str]:
    """A sort key for the values of `Task.facets`: kinds, tiers and sizes in their own order, the rest by name."""
    position = _ORDERED_VALUES.index(value) if value in _ORDERED_VALUES else len(_ORDERED_VALUES)
    return position, value


def signature_parts(signature: Signature, kind: TaskKind) -> dict[str, str]:
    """The parts of a signature that can change a score of this kind.

    The choice of tasks ("tasks") is not one of them, because systems are paired task by task.
    """
    of_any_kind = {part for other in KINDS.values() for part in other.signature_parts}
    ignored = {"tasks", *of_any_kind.difference(KINDS[kind].signature_parts)}
    return {name: value for name, value in signature.parts().items() if name not in ignored}


def signature_differences(a: Signature, b: Signature, kind: TaskKind) -> dict[str, tuple[str, str]]:
    """The parts in which two signatures differ for this kind, each with its two values."""
    first, second = signature_parts(a, kind), signature_parts(b, kind)
    pairs = {name: (first.get(name, "none"), second.get(name, "none")) for name in first | second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}

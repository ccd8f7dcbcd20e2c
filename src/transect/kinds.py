"""What each metric belongs to, and which scores may stand side by side."""

from transect.records import Signature, TaskKind

RANKING_METRIC: dict[TaskKind, str] = {"wide": "row_f1", "deep": "score"}
_BEARS_NOT_ON: dict[TaskKind, tuple[str, ...]] = {
    "wide": ("tasks", "judge", "prompt", "protocol", "passes", "criteria-per-call"),
    "deep": ("tasks", "table-judge", "table-prompt"),
}


def metric_kind(metric: str) -> TaskKind:
    return "deep" if metric.rpartition(":")[2] in ("score", "pass_rate") or metric.startswith("axis:") else "wide"


def bearing_parts(signature: Signature, kind: TaskKind) -> dict[str, str]:
    """The parts of a signature that can move a score of this kind. A subset cannot: tasks are paired by id."""
    return {name: value for name, value in signature.parts().items() if name not in _BEARS_NOT_ON[kind]}


def differences(a: Signature, b: Signature, kind: TaskKind) -> dict[str, tuple[str, str]]:
    first, second = bearing_parts(a, kind), bearing_parts(b, kind)
    pairs = {name: (first.get(name, "none"), second.get(name, "none")) for name in first | second}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def metric_title(metric: str) -> str:
    """A metric's name as the papers print it."""
    head, _, tail = metric.partition(":")
    if tail:
        return tail if head == "axis" else f"{metric_title(tail)} {head}"
    return metric if "@" in metric else metric.capitalize().replace("_f1", "-F1").replace("_", " ")

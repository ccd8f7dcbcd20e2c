"""The table scorer as a reward function for reinforcement learning, with the signatures that TRL and verl expect.

Rewards are graded strictly, so that guessing earns nothing. `transect.tables.mode` lists what that changes.
"""

import json
import logging
from collections.abc import Mapping, Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

from transect.errors import InputError
from transect.formats.answers import answer_of
from transect.formats.benchmarks import load_benchmark
from transect.formats.gold import load_table
from transect.records import Benchmark, Table
from transect.tables.grade import PreparedGold, grade_table, prepare
from transect.versions import GROUND_TRUTH
from transect.warn import log_warning

__all__ = ["compute_score", "table_reward", "training_rows"]

# Each of these falls when a row is wrong or left out. A precision or a recall alone invites reward hacking.
_METRICS = ("row_f1", "cell_f1", "item_f1", "success")


def training_rows(benchmark: Benchmark | str | PathLike[str]) -> list[dict[str, Any]]:
    """A benchmark's wide tasks as rows of a training set. Each gold is one JSON string, under `ground_truth`.

    Tasks marked `do_not_publish` are left out, and it is an error if no others remain.
    """
    benchmark = benchmark if isinstance(benchmark, Benchmark) else load_benchmark(benchmark)
    tasks = [task for task in benchmark.tasks if not task.do_not_publish]
    if benchmark.do_not_publish:
        problem = f"the authors of {len(benchmark.tasks) - len(tasks):,} tasks ask that they not be trained on"
        if not tasks:
            raise InputError(problem, remedy="Build a benchmark of your own to train on.")
        log_warning(f"Left out: {problem}.")
    rows = []
    for task in tasks:
        if isinstance(task.gold, Table):
            table = task.gold.model_dump(mode="json", exclude_defaults=True)
            gold = json.dumps({"format": GROUND_TRUTH.version, "table": table}, ensure_ascii=False)
            rows.append(
                {"task_id": task.id, "prompt": [{"role": "user", "content": task.prompt}], "ground_truth": gold}
            )
    return rows


def table_reward(
    completions: Sequence[object], ground_truth: Sequence[object], *, metric: str = "row_f1", **unused: object
) -> list[float]:
    """A reward function for TRL: one reward for each completion, which is a text or a list of chat messages."""
    if len(completions) != len(ground_truth):
        raise InputError(f"there are {len(completions)} completions and {len(ground_truth)} golds")
    return [_reward(reply, gold, metric) for reply, gold in zip(completions, ground_truth, strict=True)]


def compute_score(
    data_source: object,
    solution_str: object,
    ground_truth: object,
    extra_info: object = None,
    *,
    metric: str = "row_f1",
    **unused: object,
) -> float:
    """A reward function for verl: the reward of one rollout."""
    return _reward(solution_str, ground_truth, metric)


def _reward(rollout: object, gold: object, metric: str) -> float:
    if metric not in _METRICS:
        raise InputError(f"{metric!r} cannot be a reward", remedy=f"Use one of: {', '.join(_METRICS)}.")
    # A bad gold does raise, since the model would otherwise be trained on zeros.
    prepared = _prepared(gold if isinstance(gold, str) else json.dumps(gold, default=_to_json_value))
    try:
        return grade_table(prepared, answer_of({"task_id": "rollout", "response": rollout}).response).metrics[metric]
    except Exception:  # a malformed rollout must not stop a training run
        logging.getLogger("transect").warning("A rollout could not be read, and gets no reward.", exc_info=True)
        return 0.0


def _to_json_value(value: Any) -> object:
    """Data set libraries pass lists as NumPy arrays, and objects as their own mapping types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)


@lru_cache(maxsize=4096)
def _prepared(gold: str) -> PreparedGold:
    remedy = 'Take it from `training_rows`, or give {"key": [COLUMN, ...], "rows": [{COLUMN: VALUE, ...}, ...]}.'
    try:
        fields = GROUND_TRUTH.upgrade(json.loads(gold))
        if "table" in fields:
            table = Table.model_validate(fields["table"])
        else:
            table = load_table(fields["rows"], fields["key"])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("`ground_truth` is not a gold table", remedy=remedy) from None
    return prepare(table, strict=True)

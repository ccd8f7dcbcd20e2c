"""The table scorer as a reward function for reinforcement learning, with the signatures that TRL and verl expect.

Rewards are graded strictly, so that guessing earns nothing. `transect.tables.mode` lists what that changes.
"""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from os import PathLike
from typing import Any

from transect.display import count
from transect.errors import InputError
from transect.formats.answers import answer_of
from transect.formats.benchmarks import load_benchmark
from transect.formats.gold import column_kind, load_table
from transect.records import Benchmark, CellNote, Column, Table
from transect.tables.grade import PreparedGold, grade_table, prepare
from transect.versions import GROUND_TRUTH
from transect.warn import log_warning

__all__ = ["compute_score", "table_reward", "training_rows"]

Tolerance = float | Mapping[str, float] | None

# Each of these falls when a row is wrong or left out. A precision or a recall alone invites reward hacking.
_METRICS = ("row_f1", "cell_f1", "item_f1", "success")


def training_rows(benchmark: Benchmark | str | PathLike[str]) -> list[dict[str, Any]]:
    """A benchmark's wide tasks as rows of a training set.

    `ground_truth` is one JSON string that holds the gold, with its aliases, the task's language and its question.
    `data_source`, by which verl groups its metrics, is the benchmark's name.

    Tasks marked `do_not_publish` are left out, and it is an error if no others remain. Tasks with attachments are
    left out too.
    """
    benchmark = benchmark if isinstance(benchmark, Benchmark) else load_benchmark(benchmark)
    tasks = [task for task in benchmark.tasks if not task.do_not_publish]
    if benchmark.do_not_publish:
        problem = f"the authors of {len(benchmark.tasks) - len(tasks):,} tasks ask that they not be trained on"
        if not tasks:
            raise InputError(problem, remedy="Build a benchmark of your own to train on.")
        log_warning(f"Left out: {problem}.")
    if attached := sum(1 for task in tasks if task.attachments and isinstance(task.gold, Table)):
        log_warning(f"Left out: {count(attached, 'task')} with attachments, which a row's prompt cannot hold.")
    rows = []
    for task in tasks:
        if isinstance(task.gold, Table) and not task.attachments:
            gold = {"format": GROUND_TRUTH.version, "table": task.gold.model_dump(mode="json", exclude_defaults=True)}
            gold |= {"language": task.language, "question": task.full_request}
            rows.append(
                {
                    "task_id": task.id,
                    "data_source": benchmark.name,
                    "prompt": task.question.messages,
                    "ground_truth": json.dumps(gold, ensure_ascii=False),
                }
            )
    return rows


def table_reward(
    completions: Sequence[object],
    ground_truth: Sequence[object],
    *,
    metric: str = "row_f1",
    tolerance: Tolerance | list[Tolerance] = None,
    **unused: object,
) -> list[float]:
    """A reward function for TRL: one reward for each completion, which is a text or a list of chat messages.

    `tolerance` is as in `compute_score`, or a list with one for each completion, as TRL passes a data set's column.
    """
    if len(completions) != len(ground_truth):
        raise InputError(f"there are {len(completions)} completions and {len(ground_truth)} golds")
    tolerances = tolerance if isinstance(tolerance, list) else [tolerance] * len(completions)
    if len(completions) != len(tolerances):
        raise InputError(f"there are {len(completions)} completions and {len(tolerances)} tolerances")
    return [
        _reward(reply, gold, metric, share)
        for reply, gold, share in zip(completions, ground_truth, tolerances, strict=True)
    ]


def compute_score(
    data_source: object,
    solution_str: object,
    ground_truth: object,
    extra_info: object = None,
    *,
    metric: str = "row_f1",
    tolerance: Tolerance = None,
    **unused: object,
) -> float:
    """A reward function for verl: the reward of one rollout.

    `tolerance` is the share by which numbers may differ, such as 0.01, in all columns or by column name. It replaces
    the gold's own. Keys, years, ranks and codes never get one.
    """
    return _reward(solution_str, ground_truth, metric, tolerance)


def _reward(rollout: object, gold: object, metric: str, tolerance: Tolerance) -> float:
    if metric not in _METRICS:
        raise InputError(f"{metric!r} cannot be a reward", remedy=f"Use one of: {', '.join(_METRICS)}.")
    # A bad gold does raise, since the model would otherwise be trained on zeros.
    prepared = _prepared(gold if isinstance(gold, str) else _to_json(gold), _to_json(tolerance))
    try:
        return grade_table(prepared, answer_of({"task_id": "rollout", "response": rollout}).response).metrics[metric]
    except Exception:  # a malformed rollout must not stop a training run
        logging.getLogger("transect").warning("A rollout could not be read, and gets no reward.", exc_info=True)
        return 0.0


def _to_json(value: object) -> str:
    return json.dumps(value, default=_to_json_value)


def _to_json_value(value: Any) -> object:
    """Data set libraries pass lists as NumPy arrays, and objects as their own mapping types."""
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)


@lru_cache(maxsize=4096)
def _prepared(gold: str, tolerance: str) -> PreparedGold:
    """Both arguments are JSON, so that they can be a cache's key."""
    remedy = 'Take it from `training_rows`, or give {"key": [COLUMN, ...], "rows": [{COLUMN: VALUE, ...}, ...]}.'
    try:
        fields = GROUND_TRUTH.upgrade(json.loads(gold))
        if "table" in fields:
            table = Table.model_validate(fields["table"])
        else:
            table = load_table(fields["rows"], fields["key"])
        table = _with_aliases(table, fields.get("aliases") or {})
        language, question = (str(fields.get(name) or "") for name in ("language", "question"))
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("`ground_truth` is not a gold table", remedy=remedy) from None
    return prepare(_with_tolerance(table, json.loads(tolerance)), strict=True, language=language, question=question)


def _with_aliases(table: Table, aliases: Mapping[str, Any]) -> Table:
    """The table with other names for some of its headers and values."""
    # A data set library gives every row the fields of all rows, with null where a row has none.
    names = {
        text: (others,) if isinstance(others, str) else tuple(others) for text, others in aliases.items() if others
    }
    if not names:
        return table
    if unknown := names.keys() - {text for row in (table.names, *table.rows) for text in row}:
        raise InputError(f"{min(unknown)!r} has aliases, but is no header or value of the gold")
    columns = tuple(
        Column.model_validate(dict(column) | {"aliases": column.aliases + names.get(column.name, ())})
        for column in table.columns
    )
    notes = tuple(
        CellNote(row=position, column=column, aliases=names[text])
        for position, row in enumerate(table.rows)
        for column, text in zip(table.names, row, strict=True)
        if text in names
    )
    return table.replace(columns=columns, notes=table.notes + notes)


def _with_tolerance(table: Table, tolerance: Any) -> Table:
    """The table with a tolerance for its columns of numbers. A named column that this gold lacks is another task's."""
    if tolerance is None:
        return table
    shares = tolerance if isinstance(tolerance, dict) else dict.fromkeys(table.names, tolerance)
    for share in shares.values():
        if share is not None and not (type(share) in (int, float) and 0 <= share < math.inf):
            raise InputError(f"the tolerance {share!r} is not a share of 0 or more", remedy="Write 5% as 0.05.")
    columns = list(table.columns)
    for position, column in enumerate(columns):
        share = shares.get(column.name)
        if share is not None and (column.tolerance is not None or column_kind(table, position) == "number"):
            columns[position] = column.replace(tolerance=share)
    return table.replace(columns=tuple(columns))

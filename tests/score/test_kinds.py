"""The table of task kinds agrees with what the graders really produce."""

from typing import get_args

import pytest

from tests.standins.benchmarks import deep_task, trees_reply, wide_task
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer
from transect import Benchmark, InputError, score_answers
from transect.kinds import KINDS, metric_kind, metric_title
from transect.records import ShortAnswer, Task, TaskKind

EXAMPLES = {
    "wide": (wide_task("t"), trees_reply(2)),
    "deep": (deep_task("t"), "A report."),
    "short": (Task(id="t", prompt="?", gold=ShortAnswer(values=("Elm",))), "Elm"),
}


@pytest.mark.parametrize("kind", get_args(TaskKind))
def test_a_kinds_row_lists_its_graders_metrics_and_signature_parts(kind):
    task, reply = EXAMPLES[kind]
    answers = [{"task_id": "t", "response": reply, "repeat": repeat} for repeat in range(2)]
    with ModelServer(lambda call: verdict(True)) as server:
        results = score_answers(
            Benchmark(name="b", tasks=(task.replace(language="ko"),)), {"mine": answers}, judge=server.spec()
        )
    (standing,) = results.leaderboard().systems
    row = KINDS[kind]
    assert {metric_kind(metric) for metric in standing.metrics} == {kind}
    named = {*row.shown_metrics, *row.secondary_metrics, *row.headline_metrics, *row.binary_metrics}
    assert named <= set(row.metric_titles) <= set(standing.metrics)
    assert row.shown_metrics[0] == row.ranking_metric
    parts = {part.partition(":")[0] for part in standing.signature.split("|")}
    assert parts == {"bench", "scorer", row.judge_part, *row.signature_parts}


@pytest.mark.parametrize("metric", ["speed", "max@3:speed", "judge:score", ""])
def test_an_unknown_metric_has_no_kind(metric):
    with pytest.raises(InputError, match="no metric"):
        metric_kind(metric)


def test_an_axis_may_have_the_name_of_another_kinds_metric():
    assert (metric_kind("axis:success"), metric_title("axis:row_f1")) == ("deep", "Row f1")

import ast
import asyncio
import inspect
import re
import subprocess
import sys

import pandas
import pytest

import transect
from tests.standins.benchmarks import deep_task, trees_reply, wide_task
from tests.standins.judge import verdict
from tests.standins.model_server import Fail, ModelServer

BENCH = transect.Benchmark(name="b", tasks=(wide_task("w", category="trees"), deep_task("d")))


def test_every_public_name_loads():
    assert all(callable(getattr(transect, name)) for name in transect.__all__)
    assert not hasattr(transect, "nonesuch")


def test_a_type_checker_sees_the_names_that_load():
    nodes = ast.walk(ast.parse(inspect.getsource(transect)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("transect")]
    assert {alias.name: node.module for node in imports for alias in node.names} == transect._MODULES
    assert sorted(transect._MODULES) == sorted(transect.__all__)


def test_every_public_name_and_field_is_documented():
    undocumented = []
    for name in transect.__all__:
        value = getattr(transect, name)
        assert value.__doc__, name
        fields = [field for field in getattr(value, "__annotations__", ()) if not field.startswith("_")]
        if inspect.isclass(value):
            undocumented += [f"{name}.{field}" for field in fields if not re.search(rf"\b{field}\b", value.__doc__)]
    assert undocumented == []


def test_help_loads_nothing_heavy():
    heavy = "{'pydantic', 'numpy', 'scipy', 'rich', 'httpx', 'httpx2', 'asyncio'}"
    program = f"import sys, transect.cli; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "[]\n"


def test_rows_suit_pandas_and_a_failure_is_no_zero():
    results = transect.score_answers(BENCH, {"mine": {"w": trees_reply(2), "d": "A report."}})
    frame = pandas.DataFrame(results.rows()).set_index("task_id")
    assert frame.loc["w", ["system", "category", "row_f1"]].tolist() == ["mine", "trees", 0.5]
    assert "--judge" in frame.loc["d", "failure"]
    assert "score" not in frame


def test_judging_works_inside_a_running_loop_as_in_a_notebook():
    async def cell(judge):
        return transect.score_answers(BENCH, {"mine": [{"id": "d", "report": "A report."}]}, judge=judge, tasks="d")

    with ModelServer(lambda call: verdict(True)) as server:
        assert asyncio.run(cell(server.spec())).rows()[0]["score"] == 0.25


def test_a_bad_key_raises():
    with ModelServer(lambda call: Fail(401)) as server, pytest.raises(transect.StopError):
        transect.score_answers(BENCH, {"mine": {"d": "A report."}}, judge=server.spec())


def test_score_table_takes_a_path_and_leaves_out_what_it_cannot_measure(tmp_path):
    (tmp_path / "gold.csv").write_text("Tree\nAsh\nElm\n")
    result = transect.score_table(tmp_path / "gold.csv", trees_reply(), key=["Tree"])
    assert (result.item_f1, result.column_f1) == (pytest.approx(1 / 3), None)


@pytest.mark.parametrize("answers", [{"w": "A reply."}, {"mine": ["A reply."]}, {"mine": 1}, [{"task_id": "w"}]])
def test_answers_of_another_shape_are_told_the_right_ones(answers):
    with pytest.raises(transect.InputError, match="Give paths, or"):
        transect.score_answers(BENCH, answers)


def test_a_negative_limit_drops_no_task_unseen():
    with pytest.raises(transect.InputError, match="limit"):
        transect.score_answers(BENCH, {"mine": {"w": ""}}, limit=-1)


def test_results_hold_their_systems_names():
    results = transect.score_answers(BENCH, {"mine": {"w": ""}})
    assert (list(results), "mine" in results, "other" in results) == (["mine"], True, False)

import json

import pytest

from tests.standins.benchmarks import wide_task, write_benchmark, write_lines
from tests.standins.judge import pairs, table_judge, verdict
from tests.standins.model_server import ModelServer
from transect.records import Column
from transect.store.results import find_system

GOLD = (("Ash", "Grey Wood", "120"), ("Birch", "Silver Vale", "340"))
REPLY = "|Tree|Place|Age|\n|-|-|-|\n|Ash|회색 숲|120|\n|Birch|Silver Vale|340|"
TASK = wide_task("t", GOLD, ("Tree", "Place", "Age"))
agreeable = table_judge(lambda gold, answer: True)


@pytest.fixture
def score(cli, tmp_path):
    def run(judge, *replies, task=TASK):
        bench = write_benchmark(tmp_path / "bench", task)
        lines = [{"task_id": "t", "repeat": n, "response": reply} for n, reply in enumerate(replies)]
        answers = write_lines(tmp_path / "a.jsonl", lines)
        result = cli("score", bench, answers, "--judge", judge, "--out", tmp_path / "out", "--json")
        run.grades = list(find_system(tmp_path / "out/a").grades())
        return json.loads(result.stdout)["systems"][0]

    return run


def test_only_unsure_cells_are_asked_and_each_once(score):
    with ModelServer(agreeable) as server:
        system = score(server.spec(), REPLY, REPLY, REPLY.replace("340", "999"))
        assert [list(pairs(call).values()) for call in server.calls] == [[["Grey Wood", "회색 숲"]]]
        assert [grade.metrics["row_f1"] for grade in score.grades] == [1, 1, 0.5]
        assert system["rule_metrics"]["row_f1"]["value"] == pytest.approx(1 / 3)
        assert score.grades[0].verdicts[1].by == "openai-chat:stand-in"

        score(server.spec(), REPLY.replace("Silver Vale", "은빛 골짜기"))
        assert list(pairs(server.calls[-1]).values()) == [["Silver Vale", "은빛 골짜기"]]


def test_a_sure_table_costs_no_call(score):
    with ModelServer(agreeable) as server:
        score(server.spec(), REPLY.replace("회색 숲", "Grey Wood"), "No table here.")
    assert server.count == 0


def test_rows_stay_one_to_one_under_a_judge_that_agrees_to_anything(score):
    reply = "|Tree|Place|Age|\n|-|-|-|\n|물푸레나무|Grey Wood|120|\n|白蜡树|Grey Wood|120|\n|Birch|Silver Vale|340|"
    with ModelServer(agreeable) as server:
        score(server.spec(), reply)
    assert score.grades[0].metrics["item_f1"] == pytest.approx(0.8)


def test_the_columns_own_instruction_is_passed_on(score):
    columns = (Column(name="Tree"), Column(name="Place", instruction="Any language will do."), Column(name="Age"))
    with ModelServer(agreeable) as server:
        score(server.spec(), REPLY, task=TASK.replace(gold=TASK.gold.replace(columns=columns)))
    assert "Any language will do." in server.calls[0].text


def test_a_failed_call_fails_only_the_answers_that_needed_it(score):
    with ModelServer(lambda call: "lorem ipsum") as server:
        system = score(server.spec(), REPLY, REPLY.replace("회색 숲", "Grey Wood"))
    sure, failed = score.grades
    assert (system["failed"], sure.metrics["success"], failed.metrics, failed.bounds["row_f1"]) == (1, 1, {}, (0.5, 1))


@pytest.mark.parametrize(
    ("said", "row_f1", "bounds"), [(verdict(True), 1, None), (verdict(False), 0, None), ("hm", None, (0, 1))]
)
def test_the_entity_check(score, said, row_f1, bounds):
    with ModelServer(lambda call: said if "True subject: The Old Forest" in call.text else agreeable(call)) as server:
        score(server.spec(), REPLY, task=TASK.replace(gold=TASK.gold.replace(entity="The Old Forest")))
    (grade,) = score.grades
    assert (grade.metrics.get("row_f1"), grade.bounds.get("row_f1")) == (row_f1, bounds)

import json
import unicodedata

import pytest

from transect.errors import InputError
from transect.files import text
from transect.files.write_sheet import write_sheet
from transect.formats import answers
from transect.formats.answers import read_answers
from transect.formats.verdicts import read_verdicts
from transect.records import Answer, Step, Usage, Verdict
from transect.store.journal import to_line


def write(path, *lines, tail=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines) + tail)
    return path


def read(path):
    warnings = []
    found = [
        (system, each.task_id, each.repeat, each.response) for system, _, each in read_answers(path, warnings.append)
    ]
    return found, warnings


def test_field_names(tmp_path):
    path = write(
        tmp_path / "v1.2.jsonl",
        {"task_id": "a", "id": 99, "response": "x", "answer": "the gold"},
        {"instance_id": 7, "answer": "y", "trial_idx": "2"},
        {"id": 8.0, "prediction": 42, "repeat": 1.0, "system": "other"},
        {"id": 0, "report": None, "repeat": None, "system": None},
        {"Task ID": "b", "Response": "z"},
    )
    expected = [("v1.2", "a", 0, "x"), ("v1.2", "7", 2, "y"), ("other", "8", 1, "42"), ("v1.2", "0", 0, "")]
    assert read(path) == ([*expected, ("v1.2", "b", 0, "z")], [])


def test_answers_jsonl_is_named_by_its_folder(tmp_path, monkeypatch):
    write(tmp_path / "agent" / "answers.jsonl", {"id": "a", "response": "x"})
    monkeypatch.chdir(tmp_path / "agent")
    assert read("answers.jsonl") == read(".") == ([("agent", "a", 0, "x")], [])


def test_our_fields_are_taken_only_from_our_lines(tmp_path):
    ours = Answer(task_id="a", response="x", stop="timeout", usage=Usage(calls=2), trace=(Step(turn=0, tool="open"),))
    foreign = {"task_id": "b", "response": "y", "usage": 5, "stop": ["</s>"], "error": {}, "format": "markdown"}
    path = write(tmp_path / "s.jsonl", json.loads(to_line(ours)), foreign)
    assert [each for _, _, each in read_answers(path)] == [ours, Answer(task_id="b", response="y")]


def test_a_gold_beside_the_prediction_is_not_taken_for_the_reply(tmp_path):
    path = write(tmp_path / "s.jsonl", {"id": "a", "answer": "the gold", "prediction": "x"})
    assert read(path)[0] == [("s", "a", 0, "x")]


@pytest.mark.parametrize(
    ("fields", "usage"),
    [
        ({"cost": 0.25, "seconds": "12.5", "tool_calls": 7}, Usage(cost=0.25, seconds=12.5, tool_calls=7)),
        ({"usage": {"cost": 2, "total_tokens": 9}, "tool_calls": [{"name": "search"}]}, Usage(cost=2)),
        ({"tool_calls": 0}, Usage(cost=None, calls=1)),
        ({"cost": float("nan"), "seconds": -1, "tool_calls": True}, None),
        ({"cost": "high", "seconds": None, "tool_calls": 10**400}, None),
    ],
)
def test_plain_numbers_of_other_programs_are_usage(tmp_path, fields, usage):
    [(_, _, answer)] = read_answers(write(tmp_path / "s.jsonl", {"id": "a", "response": "x"} | fields))
    assert answer.usage == usage


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ([{"k": "가", "v": 1}], '[{"k": "가", "v": 1}]'),
        ({"role": "assistant", "content": "x"}, "x"),
        ([{"role": "user", "content": "q"}, {"role": "assistant", "content": [{"type": "text", "text": "x"}]}], "x"),
        (["| a |", "| - |"], "| a |\n| - |"),
        ("half \ud83d", "half \ufffd"),
    ],
)
def test_replies_that_are_not_plain_text(tmp_path, response, expected):
    assert read(write(tmp_path / "s.jsonl", {"id": "a", "response": response}))[0] == [("s", "a", 0, expected)]


def test_a_bad_reply_is_reported_and_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "MAX_REPLY", 100)
    monkeypatch.setattr(text, "MAX_LINE", 10_000)
    path = write(
        tmp_path / "s.jsonl",
        {"id": "crashed", "error": "timeout"},
        {"id": "long", "response": "x" * 101},
        {"response": '"id": "no" ' * 5000, "id": "longer", "repeat": 1},
        {"id": "good", "response": "x"},
    )
    found, warnings = read(path)
    assert [each[1:] for each in found] == [
        ("crashed", 0, ""), ("long", 0, ""), ("longer", 1, ""), ("good", 0, "x"),
    ]  # fmt: skip
    assert [warning.split(", line ")[1][0] for warning in warnings] == ["1", "2", "3"]


@pytest.mark.parametrize("reply", ["[" * 200_000 + "]" * 200_000, "9" * 5000], ids=["deep", "long"])
def test_valid_json_that_python_refuses_stops_no_other_reply(tmp_path, reply):
    path = write(tmp_path / "s.jsonl", {"id": "a", "response": "x"}, tail=f'{{"id": "b", "response": {reply}}}\n')
    found, [warning] = read(path)
    assert found == [("s", "a", 0, "x"), ("s", "b", 0, "")]
    assert "line 2" in warning


def test_a_killed_run_keeps_its_finished_lines(tmp_path):
    path = write(tmp_path / "s.jsonl", {"format": 1, "task_id": "a", "response": "x"}, tail='{"form')
    found, [warning] = read(path)
    assert found == [("s", "a", 0, "x")]
    assert "line 2: the last line is half-written" in warning


@pytest.mark.parametrize(
    ("lines", "tail", "message"),
    [
        ([{"id": "a", "output": "x"}], "", "line 1: there is no `response`.*'output'"),
        ([{"task": "a", "response": "x"}], "", "line 1: there is no `task_id`"),
        ([{"task_id": None, "id": 1, "response": "x"}], "", "`task_id` is empty"),
        ([{"id": "a", "response": "x", "repeat": -1}], "", "`repeat` is '-1'"),
        ([{"id": "a", "response": "x", "repeat": 1.5}], "", "`repeat` is '1.5'"),
        ([{"id": "a", "response": "x", "format": 2}], "", "Upgrade"),
        ([{"id": "a", "response": "x", "format": 1, "usage": 3}], "", "`usage`"),
        ([{"id": "a", "response": "x"}], '{"id": "b", "resp', "line 2: the last line is half-written"),
        ([], "", "no answers"),
    ],
)
def test_bad_answers(tmp_path, lines, tail, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path / "s.jsonl", *lines, tail=tail))


def test_sheets_and_mappings_of_answers(tmp_path):
    reply = "```markdown\n| a; b | c, d |\n|---|---|\n```\n" * 300
    for name in ("s.csv", "s.xlsx"):
        write_sheet(tmp_path / name, ["task_id", "response"], [[1, reply], [2, ""]])
    (tmp_path / "s.json").write_text(json.dumps({"1": reply, "2": {"response": None}}, indent=1))
    for name in ("s.csv", "s.xlsx", "s.json"):
        assert read(tmp_path / name) == ([("s", "1", 0, reply), ("s", "2", 0, "")], [])


def test_a_folder_of_replies(tmp_path):
    folder = tmp_path / "agent"
    (folder / "b").mkdir(parents=True)
    files = {"a.1.md": "x", "b/0.txt": "y", "b/1.txt": "z", "README.md": "", ".DS_Store": "", "plot.png": ""}
    for name, content in (files | {"c.json": '{"response": "w"}'}).items():
        (folder / name).write_text(content)
    (folder / unicodedata.normalize("NFD", "서울.md")).write_bytes("대한민국의 수도\r\n".encode("cp949"))
    found, [warning] = read(folder)
    assert {each[0] for each in found} == {"agent"}
    expected = [("a.1", 0, "x"), ("b", 0, "y"), ("b", 1, "z"), ("c", 0, "w"), ("서울", 0, "대한민국의 수도\n")]
    assert [each[1:] for each in found] == expected
    assert "plot.png is left out" in warning


def test_widesearch_response_files(tmp_path):
    for trial in (0, 1):
        line = {"instance_id": "ws_en_1", "response": "x", "messages": [], "trial_idx": trial}
        write(tmp_path / f"my_model_ws_en_1_{trial}_response.jsonl", line)
    (tmp_path / "my_model_ws_en_1_0_eval_result.csv").write_text("a,b\n")
    assert read(tmp_path) == ([("my_model", "ws_en_1", 0, "x"), ("my_model", "ws_en_1", 1, "x")], [])


def test_verdicts(tmp_path):
    spellings = [True, "MET", "yes", 1, "True", False, "UNMET", "no", 0, "false", None, ""]
    lines = [{"task_id": 1, "criterion_id": n, "met": met} for n, met in enumerate(spellings)]
    found = list(read_verdicts(write(tmp_path / "s.jsonl", *lines)))
    assert [(system, line, each.criterion_id, each.met) for system, line, each in found] == [
        ("s", n + 1, str(n), n < 5) for n in range(10)
    ]


def test_only_our_verdicts_can_be_a_persons(tmp_path):
    ours = Verdict(task_id="t", criterion_id="c", met=True, judge="me", person=True, pass_=2, flags=("x",))
    foreign = {"task_id": "t", "criterion_id": "c", "met": 0, "person": "Kim", "pass": "1", "quote": 3, "judge": None}
    found = [each for _, _, each in read_verdicts(write(tmp_path / "s.jsonl", json.loads(to_line(ours)), foreign))]
    assert found == [ours, Verdict(task_id="t", criterion_id="c", met=False, pass_=1)]


@pytest.mark.parametrize("fields", [{"met": "maybe"}, {"met": 0.5}, {"met": []}, {}, {"met": True, "pass": True}])
def test_a_verdict_is_never_guessed(tmp_path, fields):
    with pytest.raises(InputError, match="line 1"):
        list(read_verdicts(write(tmp_path / "s.jsonl", {"task_id": "t", "criterion_id": "c"} | fields)))


def test_a_reply_saved_as_a_sheet_keeps_its_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("k;v\na;1,250\nb;0,5\n")
    write_sheet(tmp_path / "a.xlsx", ["k", "v"], [["a", "1.250"], ["b", 0.5]])
    assert answers.read_reply_file(tmp_path / "a.csv") == answers.read_reply_file(tmp_path / "a.xlsx")


def test_an_answer_in_memory():
    assert answers.answer_of({"id": 7, "report": None, "trial_idx": 1}) == Answer(task_id="7", response="", repeat=1)
    with pytest.raises(InputError, match="no `response`"):
        answers.answer_of({"id": 7})

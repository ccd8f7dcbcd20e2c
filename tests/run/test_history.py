"""A task's earlier messages reach every system, the judge and every copy of the benchmark."""

import json
import sys
from pathlib import Path

import pytest

import transect
from tests.run.test_hosted import Jobs
from tests.standins.model_server import ModelServer
from tests.standins.runs import RIGHT, answers, lines
from tests.standins.site import Site
from transect.formats.benchmarks import load_benchmark, load_questions
from transect.integrations.reward import training_rows
from transect.systems.external.hosted_vendors import VENDORS

HISTORY = [{"role": "user", "content": "I am moving to 금빛 county."}, {"role": "assistant", "content": "How nice."}]
MESSAGES = [*HISTORY, {"role": "user", "content": "List its towns."}]
TEXT = "User: I am moving to 금빛 county.\n\nAssistant: How nice.\n\nUser: List its towns."
WIDE = {"key": "Name", "gold": [{"Name": "Goldvale", "Size": "7"}]}
DEEP = {"rubric": [{"id": "a", "text": "Names Goldvale", "weight": 1}]}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(gold=WIDE, history=HISTORY):
    Path("bench").mkdir(exist_ok=True)
    task = {"id": "t", "prompt": "List its towns.", "history": history, **gold}
    Path("bench/tasks.jsonl").write_text(json.dumps(task) + "\n")
    return "bench"


def test_a_command_an_endpoint_and_a_function_get_messages_and_all_of_them_in_the_prompt(cli):
    Path("echo.py").write_text("import json; print(json.dumps({'response': input()}))")
    assert cli("run", write(), "--system", f"cmd:{sys.executable} echo.py", "--out", "cmd").returncode == 0
    given = [json.loads(answers("cmd")["t"]["response"])]
    with Site() as site:
        site.pages["/"] = lambda seen: given.append(json.loads(seen.body)) or {"response": RIGHT}
        assert cli("run", "bench", "--system", site.url + "/", "--out", "http").returncode == 0
    transect.run_system("bench", lambda q: given.append({"prompt": q.prompt, "messages": q.messages}) or "", out="py")
    assert [(task["prompt"], task["messages"]) for task in given] == [(TEXT, MESSAGES)] * 3


@pytest.mark.parametrize("provider", ["openai-chat", "anthropic"])
def test_a_model_gets_messages(cli, provider):
    with ModelServer(lambda call: "Goldvale") as server:
        done = cli("run", write(DEEP), "--system", "closed-book", "--model", server.spec(provider), "--out", "out")
    assert done.returncode == 0
    sent = [{"role": turn.role, "content": turn.text} for turn in server.calls[0].messages if turn.role != "system"]
    assert sent == MESSAGES


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_hosted_agent_gets_messages(cli, vendor):
    with Jobs(vendor) as jobs:
        assert cli(*jobs.run(write(DEEP))).returncode == 0
    sent = json.loads(jobs.created[0].body)["input"]
    if vendor == "gemini":
        roles = {"user_input": "user", "model_output": "assistant"}
        assert [{"role": roles[step["type"]], "content": step["content"][0]["text"]} for step in sent] == MESSAGES
    else:
        assert sent == [{"type": "message", **message} for message in MESSAGES]


def test_history_that_gemini_repeats_is_not_its_answer():
    steps = [{"type": "model_output", "content": [{"type": "text", "text": "How nice."}]}, {"type": "user_input"}]
    assert VENDORS["gemini"].read({"steps": steps}).text == ""


def test_history_in_a_returned_transcript_is_not_the_answer():
    transect.run_system(write(), lambda question: question.messages, out="silent")
    transect.run_system("bench", lambda q: [*q.messages, {"role": "assistant", "content": "How nice."}], out="spoke")
    assert [answers(out)["t"]["response"] for out in ("silent", "spoke")] == ["", "How nice."]


GIVEN = [HISTORY[0], {"role": "assistant", "content": RIGHT}]
ASKED = [*GIVEN, MESSAGES[-1]]
CALL = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "search", "arguments": "{}"}}]}
THOUGHT = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Which towns?"}]}
NEW = {"role": "assistant", "content": f"Here: \n\n{RIGHT}"}


@pytest.mark.parametrize(
    ("line", "score", "flags"),
    [
        ({"messages": ASKED}, 0, ["reply-missing"]),
        ({"messages": [*ASKED, CALL, {"role": "tool", "tool_call_id": "c", "content": "x"}]}, 0, ["reply-missing"]),
        ({"messages": [*ASKED, THOUGHT]}, 0, ["reply-missing"]),
        ({"response": ASKED}, 0, ["reply-missing"]),
        ({"response": THOUGHT, "trace": ASKED}, 0, ["reply-missing"]),
        ({"response": "", "messages": [*ASKED, NEW]}, 0, []),
        ({"response": None, "messages": [*ASKED, NEW]}, 1, []),
        ({"response": RIGHT, "messages": ASKED}, 1, []),
        ({"messages": [*ASKED, GIVEN[1]]}, 1, []),
        ({"messages": [*ASKED, NEW, {"role": "user", "content": "Thanks."}]}, 1, ["reply-not-last"]),
    ],
)
def test_a_given_message_is_never_graded(line, score, flags):
    Path("file.jsonl").write_text(json.dumps({"task_id": "t", **line}) + "\n")
    transect.run_system(write(history=GIVEN), lambda question: line, out="run")
    for number, answers_given in enumerate(("file.jsonl", "run", {"memory": [{"task_id": "t", **line}]})):
        transect.score_answers("bench", answers_given, out=f"out{number}")
        (grade,) = lines(next(Path(f"out{number}").glob("*/grades.jsonl")))
        assert (grade["metrics"]["row_f1"], grade.get("flags", [])) == (score, flags)


def test_the_judge_sees_it(cli):
    Path("a.jsonl").write_text('{"task_id": "t", "response": "Goldvale"}\n')
    with ModelServer(lambda call: "MET") as server:
        cli("score", write(DEEP), "a.jsonl", "--judge", server.spec(), "--out", "out")
    assert TEXT in server.calls[0].text


def test_training_rows_hold_it():
    assert training_rows(write())[0]["prompt"] == MESSAGES


def test_inspect_gets_messages():
    pytest.importorskip("inspect_ai")
    from transect.integrations.inspect import benchmark

    assert [{"role": one.role, "content": one.text} for one in benchmark(write()).dataset[0].input] == MESSAGES


def test_it_is_part_of_the_task_and_of_the_question():
    tasks = [load_benchmark(write(history=history)).tasks[0] for history in ([], HISTORY[:1], HISTORY)]
    assert len({task.content_hash for task in tasks}) == len({task.question.text for task in tasks}) == 3
    assert "history" not in tasks[0].question.model_dump()  # builds store a hash of this, and endpoints get it


@pytest.mark.parametrize(("gold", "form"), [(WIDE, "widesearch"), (DEEP, "draco"), (WIDE, "transect")])
def test_it_survives_export(cli, gold, form):
    assert cli("export", write(gold), "--format", form, "--out", "copy").returncode == 0
    assert load_benchmark("copy").content_hash == load_benchmark("bench").content_hash
    if form != "transect":
        assert TEXT in lines(next(Path("copy").glob("*.jsonl")))[0].values()


def test_it_survives_sealing(cli, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough phrase")
    assert cli("seal", write(), "--out", "sealed").returncode == 0
    assert load_questions("sealed").questions[0].messages == MESSAGES
    assert load_benchmark("sealed").content_hash == load_benchmark("bench").content_hash


@pytest.mark.parametrize(
    ("history", "problem"),
    [
        ([{"role": "system", "content": "x"}], "`history[0].role` is"),
        ([{"role": "user", "content": " "}], "`history[0]` is empty"),
        ([{"role": "user", "text": "x"}], "`history[0].content` is missing"),
        ("hello", "`history` is"),
    ],
)
def test_a_bad_history_is_refused(history, problem):
    with pytest.raises(transect.InputError) as raised:
        load_benchmark(write(history=history))
    assert problem in str(raised.value)

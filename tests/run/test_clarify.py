"""Tasks with a hidden context: who may ask, what reaches the system, what is saved, and what is reported."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

import pytest

import transect
from tests.standins.model_server import Fail, ModelServer, script
from tests.standins.runs import RIGHT, answers, count_lines, start, wait_until
from tests.standins.site import Site
from transect.formats.benchmarks import load_benchmark

HIDDEN = "I mean Amber county. SECRET."
PROMPT, ASKED, REPLY = "List the towns.", "Which county?", "Amber county."
WIDE = {"key": "Name", "gold": [{"Name": "Goldvale", "Size": "7"}]}
DEEP = {"rubric": [{"id": "a", "text": "Names Goldvale", "weight": 1}]}
EXCHANGE = [{"role": "assistant", "content": ASKED}, {"role": "user", "content": REPLY}]
# It logs what it is given, asks while it may and must, and is right only once it knows the county.
AGENT = f"""
import json

def answer(task):
    with open("given.jsonl", "a") as log:
        print(json.dumps(task), file=log)
    if "Amber" in task["prompt"]:
        return {{"response": {RIGHT!r}, "usage": {{"cost": 0.5}}}}
    if task.get("questions_left") and task["task_id"] != "shy":
        return {{"ask": {ASKED!r}, "usage": {{"cost": 0.25}}}}
    return "I cannot tell."

def function(question):
    return answer(question.model_dump(mode="json"))

if __name__ == "__main__":
    print(json.dumps(answer(json.loads(input()))))
"""
COMMAND = f"cmd:{sys.executable} -S asking_agent.py"
FUNCTION = "py:asking_agent.py:function"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("transect.backoff.FIRST_WAIT", 0.001)
    Path("asking_agent.py").write_text(AGENT)
    yield
    sys.modules.pop("asking_agent", None)


@pytest.fixture
def user():
    with ModelServer(lambda call: f"<think>{HIDDEN}</think>{REPLY}") as server:
        yield server


def write(gold=WIDE, ids=("t",), hidden=HIDDEN, more=()):
    tasks = [*({"id": name, "prompt": PROMPT, "hidden_context": hidden, **gold} for name in ids), *more]
    Path("bench").mkdir(exist_ok=True)
    Path("bench/tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    return "bench"


def given():
    return [json.loads(line) for line in Path("given.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("system", [COMMAND, FUNCTION, "endpoint"])
def test_your_own_system_asks_and_learns_only_the_reply(cli, user, system):
    agent = {"__name__": "agent"}
    exec(AGENT, agent)
    with Site() as site:
        site.pages["/"] = lambda seen: agent["answer"](json.loads(seen.body))
        system = site.url + "/" if system == "endpoint" else system
        options = ("--user-model", user.spec(), "--price", "1,1", "--json")
        done = cli("run", write(), "--system", system, *options, "--out", "out")
    first, second = given()
    assert (first["prompt"], first["questions_left"], second["questions_left"]) == (PROMPT, 3, 2)
    assert second["messages"] == [{"role": "user", "content": PROMPT}, *EXCHANGE]
    assert "SECRET" not in json.dumps(given())
    (call,) = user.calls
    assert HIDDEN in call.text and ASKED in call.text and "Goldvale" not in call.text
    answer = answers("out")["t"]
    assert (answer["response"], answer["clarifying_messages"]) == (RIGHT, EXCHANGE)
    assert answer["usage"]["cost"] == 0.75  # both of its own calls, and none of the user's
    spent = json.loads(done.stdout)["bill"]["spent"]
    assert spent["calls"] == 1 and spent["cost"] > 0


@pytest.mark.parametrize("agent", ["closed-book", "react", "ledger"])
def test_a_built_in_agent_asks(cli, user, agent):
    def respond(call):
        if "reply with ASK:" in call.text:
            return "READY" if REPLY in call.text else f"<think>ASK: a draft?</think>**ASK:** {ASKED}"
        return "Goldvale"

    with ModelServer(respond) as model, Site() as site:
        web = () if agent == "closed-book" else ("--web", site.spec, "--allow-private")
        models = ("--model", model.spec(), "--user-model", user.spec())
        assert cli("run", write(DEEP), "--system", agent, *models, *web, "--out", "out").returncode == 0
    answer = answers("out")["t"]
    assert answer["clarifying_messages"] == EXCHANGE and "Goldvale" in answer["response"]
    assert answer["usage"]["calls"] == model.count
    assert [step["turn"] for step in answer["trace"]] == list(range(1, model.count + 1))
    assert [turn.text for turn in model.calls[2].messages if turn.role != "system"] == [PROMPT, ASKED, REPLY]
    assert not any("SECRET" in call.text for call in model.calls)


@pytest.mark.parametrize("limit", [0, 2])
def test_a_question_beyond_the_limit_is_no_answer(user, limit):
    run = transect.run_system(
        write(), lambda _: {"ask": ["A?", "B?"]}, user_model=user.spec(), max_questions=limit, out="out"
    )
    answer = answers("out")["t"]
    assert (user.count, answer["response"], answer["stop"]) == (limit, "", "question")
    assert "no questions left, which is no answer: A?\nB?" in run.notes[0]


def test_a_question_may_come_with_a_transcript_whose_leaks_count(user):
    prompt = "List each of the towns that I have in mind in one table, with its name and its size in square miles."
    search = {"turn": 1, "tool": "search", "output": prompt, "urls": ["https://example.org/"]}

    def system(question):
        if question.questions_left == 3:
            return {"ask": ASKED, "messages": [{"role": "assistant", "content": "Let me think."}]}
        return {"ask": ASKED, "trace": [search]} if question.questions_left == 2 else RIGHT

    bench = write(ids=(), more=[{"id": "t", "prompt": prompt, "hidden_context": HIDDEN, **WIDE}])
    transect.run_system(bench, system, user_model=user.spec(), out="out")
    answer = answers("out")["t"]
    assert (answer["clarifying_messages"], answer["flags"]) == (EXCHANGE * 2, ["leak:question"])


def test_ask_means_nothing_on_a_task_with_no_hidden_context(user):
    seen = []
    bench = write(more=[{"id": "plain", "prompt": "Give the quote.", **WIDE}])
    reply = {"ask": "7", "bid": "6"}
    transect.run_system(bench, lambda q: seen.append(q) or reply, user_model=user.spec(), tasks="plain", out="out")
    assert json.loads(answers("out")["plain"]["response"]) == reply
    assert user.count == 0 and "questions_left" not in seen[0].model_dump()


def test_the_score_stands_beside_the_same_systems_floor_and_ceiling(cli, user):
    bench = write(ids=("t", "shy"), more=[{"id": "plain", "prompt": "List the towns of Amber county.", **WIDE}])

    def evaluate(name, *options):
        done = cli("eval", bench, "--system", FUNCTION, "--out", "out", "--name", name, *options)
        assert done.returncode == 0, done.stderr
        return done

    def result():
        systems = transect.load_results("out").leaderboard().systems
        return next(system for system in systems if system.name == "asks").clarifying[0]

    evaluate("another-version", "--give-context", "--system-version", "0")
    assert "Tasks with a hidden context" in evaluate("asks", "--user-model", user.spec()).stdout
    assert (result().floor, result().ceiling) == (None, None)
    assert "will not learn the hidden context of 2 tasks" in evaluate("low").stderr
    assert "2 tasks was given in the prompt (the ceiling)" in evaluate("high", "--give-context").stdout
    found = result()
    assert (found.tasks, found.asked.value, found.questions) == (2, 0.5, 0.5)
    assert (found.floor.score.value, found.score.value, found.ceiling.score.value) == (0, 0.5, 1)
    assert (found.floor.name, found.ceiling.name) == ("low", "high")
    assert "withheld (the floor) for low, but given in" in " ".join(
        cli("compare", "out/low", "out/high").stdout.split()
    )

    printed = json.loads(evaluate("asks", "--user-model", user.spec(), "--json").stdout)["systems"]
    assert [system["clarifying"] for system in printed] == [[found.model_dump(mode="json")]]

    page = transect.write_report(Path("out"), gold=False).read_text()
    assert "when the system may ask" in page and "Amber" not in page

    evaluate("low", "--task", "t", "--fresh")
    assert (result().tasks, result().score.value) == (1, 1)


def test_a_short_answer_task_can_be_asked_about(user):
    def system(question):
        return "Exact Answer: Goldvale" if REPLY in question.prompt else {"ask": ASKED}

    run = transect.run_system(write({"answer": "Goldvale"}), system, user_model=user.spec(), out="asks")
    (result,) = transect.score_answers("bench", run, out="out").leaderboard().systems[0].clarifying
    assert (result.metric, result.asked.value, result.score.value) == ("accuracy", 1, 1)


def test_the_judge_sees_the_hidden_context(cli):
    Path("a.jsonl").write_text('{"task_id": "t", "response": "Goldvale"}\n')
    with ModelServer(lambda call: "MET") as judge:
        cli("score", write(DEEP), "a.jsonl", "--judge", judge.spec(), "--out", "out")
    assert f"{PROMPT}\n\n{HIDDEN}" in judge.calls[0].text


def test_an_outage_of_the_user_is_a_failure_that_keeps_the_question(cli):
    with ModelServer(lambda call: Fail(500)) as user:
        command = ("run", write(), "--system", FUNCTION, "--user-model", user.spec(), "--out", "out")
        done = cli(*command)
        assert done.returncode == 3 and not answers("out")
        user.respond = script(REPLY)
        assert cli(*command).returncode == 0
    assert len(given()) == 2 and answers("out")["t"]["response"] == RIGHT


def test_a_kill_loses_no_question_and_no_reply(cli):
    release = threading.Event()

    def respond(seen):
        task = json.loads(seen.body)
        if REPLY not in task["prompt"]:
            calls.append(task)
            return {"ask": ASKED}
        release.wait(60)
        return {"response": RIGHT}

    calls = []
    with ModelServer(lambda call: REPLY) as user, Site() as site:
        site.pages["/"] = respond
        command = (
            "run",
            write(),
            "--system",
            site.url + "/",
            "--user-model",
            user.spec(),
            "--no-cache",
            "--out",
            "out",
        )
        process = start(*command)
        wait_until(lambda: count_lines("out/questions.jsonl") == 2)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        release.set()
        assert cli(*command).returncode == 0
    assert (len(calls), user.count, answers("out")["t"]["response"]) == (1, 1, RIGHT)


def test_replies_are_cached_for_each_repeat_and_a_run_keeps_its_condition(cli, user):
    command = ("run", write(), "--system", FUNCTION, "--repeats", 2)
    for out in ("a", "b"):
        assert cli(*command, "--user-model", user.spec(), "--out", out).returncode == 0
    assert user.count == 2
    for options in ((), ("--give-context",), ("--user-model", user.spec(), "--max-questions", 1)):
        assert "cannot resume" in cli(*command, *options, "--out", "a").stderr


def test_an_answer_is_redone_when_its_hidden_context_changes(cli, user):
    command = ("--system", FUNCTION, "--user-model", user.spec(), "--out", "out")
    other = {"id": "other", "prompt": "List the villages.", "hidden_context": HIDDEN, **WIDE}
    for hidden in (HIDDEN, "I mean Jade county."):
        assert cli("run", write(hidden=hidden, more=[other]), *command).returncode == 0
    assert user.count == 3 and "Jade" in user.calls[-1].text


def test_a_dry_run_estimates_the_users_calls(cli, user):
    done = cli("run", write(), "--system", FUNCTION, "--user-model", user.spec(), "--dry-run", "--json", "--out", "out")
    assert json.loads(done.stdout)["planned"]["calls"] == 3
    assert user.count == 0 and not Path("out").exists()


def test_a_seal_hides_it(cli, user, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough phrase")
    assert cli("seal", write(), "--out", "sealed").returncode == 0
    assert not any(b"SECRET" in path.read_bytes() for path in Path("sealed").iterdir())
    command = ("run", "sealed", "--system", FUNCTION)
    assert cli(*command, "--user-model", user.spec(), "--out", "a").returncode == 0
    assert answers("a")["t"]["response"] == RIGHT
    monkeypatch.delenv("TRANSECT_PASSPHRASE")
    assert "hidden contexts are sealed" in cli(*command, "--user-model", user.spec(), "--out", "b").stderr
    assert cli(*command, "--out", "b").returncode == 0
    assert answers("b")["t"]["clarification"]["condition"] == "floor"


@pytest.mark.parametrize(("gold", "form"), [(WIDE, "widesearch"), (DEEP, "draco"), (WIDE, "transect")])
def test_it_is_part_of_the_task_and_survives_export(cli, gold, form):
    without = load_benchmark(write(gold, hidden="")).content_hash
    assert cli("export", write(gold), "--format", form, "--out", "copy").returncode == 0
    assert load_benchmark("copy").content_hash == load_benchmark("bench").content_hash != without
    assert load_benchmark("copy").tasks[0].prompt == PROMPT


@pytest.mark.parametrize(
    ("hidden", "options", "problem"),
    [
        (HIDDEN, ["--max-questions", 1], "need a simulated user"),
        (HIDDEN, ["--max-questions", 1, "--give-context"], "nothing to ask about"),
        ("", ["--give-context"], "no task of this benchmark has a hidden context"),
        (" ", [], "`hidden_context` is blank"),
        ({"county": "Amber"}, [], "`hidden_context`"),
    ],
)
def test_bad_input_is_refused(cli, hidden, options, problem):
    done = cli("run", write(hidden=hidden), "--system", FUNCTION, *options, "--out", "out")
    assert done.returncode == 2 and problem in done.stderr

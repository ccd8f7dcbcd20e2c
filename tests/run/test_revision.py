"""`--turns N`, from the command line."""

import asyncio
import json
import os
import signal
from collections import Counter
from pathlib import Path

import pytest

from tests.standins.benchmarks import deep_task, trees_reply, wide_task, write_benchmark, write_lines
from tests.standins.model_server import Fail, ModelServer
from tests.standins.revision import THEME, Parties, model_of, planted_tasks, themes_options
from tests.standins.runs import lines, start, wait_until
from transect import InputError, load_benchmark, run_system, score_answers


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def planted(size):
    tasks, secrets = planted_tasks(size)
    write_benchmark(Path("bench"), *tasks)
    return secrets


def turns_of(done):
    return json.loads(done.stdout)["systems"][0]["turns"]


def saved():
    return [(line["task_id"], line.get("turn", 1)) for line in lines("out/answers.jsonl")]


class Improver:
    """Gets one more age right at each turn, and crashes at the turn `crashes_at`."""

    def __init__(self):
        self.asked, self.crashes_at = [], None

        def answer(question):
            self.asked.append(question)
            turn = len(question.messages) // 2 + 1
            if turn == self.crashes_at:
                raise ValueError("on purpose")
            return trees_reply(turn)

        self.answer = answer


def test_a_later_turn_gets_the_whole_conversation_and_more_turns_can_be_added():
    bench, system = write_benchmark(Path("bench"), wide_task("t")), Improver()
    run_system(bench, system.answer, out="out")
    result = run_system(bench, system.answer, out="out", turns=3)
    assert (result.asked, result.new, len(system.asked)) == (3, 2, 3)
    request, first, feedback, second, again = (message["content"] for message in system.asked[-1].messages)
    assert (request, first, second) == ("List the trees of t.", trees_reply(1).strip(), trees_reply(2).strip())
    assert feedback == again == lines(result.answers)[1]["feedback"] and "reflect" in feedback
    assert system.asked[-1].columns == ("Tree", "Age")
    turns = score_answers(bench, result).leaderboard().systems[0].turns
    assert [(turn.score, turn.fixed, turn.broken) for turn in turns] == [(0.25, 0, 0), (0.5, 1, 0), (0.75, 1, 0)]


def test_a_script_is_followed_to_its_end_and_never_shown_ahead():
    scripted = wide_task("t", follow_ups=("Check the ages.", "And once more."))
    bench, system = write_benchmark(Path("bench"), scripted, wide_task("u")), Improver()
    assert load_benchmark(bench).by_id["t"].content_hash != wide_task("t").content_hash
    assert run_system(bench, system.answer, out="out", turns=9, feedback="scripted").complete
    assert sorted(saved()) == [("t", 1), ("t", 2), ("t", 3), ("u", 1)]
    seen = [question.model_dump_json() for question in system.asked if question.task_id == "t"]
    assert [("Check the ages." in text, "once more" in text) for text in seen] == [(0, 0), (1, 0), (1, 1)]

    with pytest.raises(InputError, match="feedback was scripted, and is reflect"):
        run_system(bench, system.answer, out="out", turns=4)
    edited = write_benchmark(Path("edited"), scripted.replace(follow_ups=("Other words.",)), wide_task("u"))
    with pytest.raises(InputError, match="follow-ups of 't' have changed"):
        run_system(edited, system.answer, out="out", turns=3, feedback="scripted")


@pytest.mark.parametrize(("task", "form"), [(wide_task, "widesearch"), (deep_task, "draco")])
def test_follow_ups_come_back_from_an_export(cli, task, form):
    write_benchmark(Path("bench"), task("t", follow_ups=("Look again.",)))
    assert cli("export", "bench", "--format", form, "--out", "exported").returncode == 0
    assert load_benchmark(next(Path("exported").glob("*.jsonl"))).tasks[0].follow_ups == ("Look again.",)


@pytest.mark.parametrize("give_context", [False, True])
def test_what_the_system_learned_of_a_hidden_context_stays_in_the_conversation(give_context):
    bench, asked = write_benchmark(Path("bench"), wide_task("t", hidden_context="Only old ones.")), []

    def answer(question):
        asked.append(question)
        return {"ask": "Which?"} if question.questions_left else trees_reply()

    with ModelServer(lambda call: "Only old ones.") as server:
        asking = {} if give_context else {"user_model": server.spec(), "max_questions": 1}
        assert run_system(bench, answer, out="out", turns=2, give_context=give_context, **asking).complete
    assert asked[-1].messages[:-2] == asked[-2].messages
    assert "Only old ones." in asked[-1].prompt


def test_later_turns_keep_their_condition_and_cannot_ask(cli):
    bench, left = write_benchmark(Path("bench"), wide_task("t", hidden_context="Only old ones.")), []

    def answer(question):
        left.append(question.questions_left)
        return trees_reply() if len(question.messages) == 1 else {"ask": "Which?"}

    for name, give_context in (("floor", False), ("ceiling", True)):
        result = run_system(bench, answer, out=name, turns=2, give_context=give_context)
        (system,) = score_answers(bench, result, out="results").leaderboard().systems
        assert [turn.score for turn in system.turns] == [1, 0]
        assert "Turn 2: 1 answer asked the user a question, which is no answer." in system.notes
    assert left == [0, 0, 0, 0]
    printed = cli("compare", "results/floor/turn-2", "results/ceiling/turn-2").stdout
    assert "Hidden contexts were withheld (the floor) for floor/turn-2, but given" in " ".join(printed.split())
    assert "asked the user with no questions left" in cli("score", bench, write_last_turn(result.answers)).stdout


def write_last_turn(answers):
    return write_lines(Path("last.jsonl"), lines(answers)[-1:])


def test_a_leak_at_one_turn_marks_the_turns_after_it():
    bench = write_benchmark(Path("bench"), wide_task("t"))
    canary = load_benchmark(bench).canary

    def answer(question):
        return f"{trees_reply()}\n\n{canary if len(question.messages) == 3 else ''}"

    result = run_system(bench, answer, out="out", turns=3)
    assert [line.get("flags") for line in lines(result.answers)] == [None, ["leak:canary"], ["leak:canary"]]


def test_a_crash_scores_0_at_its_turn_and_retrying_it_redoes_what_followed():
    bench, system = write_benchmark(Path("bench"), wide_task("t")), Improver()
    system.crashes_at = 2
    result = run_system(bench, system.answer, out="out", turns=3)
    assert [turn.score for turn in score_answers(bench, result).leaderboard().systems[0].turns] == [0.25, 0, 0.75]
    system.crashes_at = None
    assert run_system(bench, system.answer, out="out", turns=3, retry_crashed=True).new == 2
    assert saved() == [("t", 1), ("t", 2), ("t", 3)]
    assert system.asked[-1].messages[3]["content"] == trees_reply(2).strip()


def test_nothing_that_a_copying_writer_takes_from_the_rubric_reaches_the_system(cli):
    secrets, parties = planted(10), Parties(copying=1 / 3)
    with ModelServer(parties) as server:
        done = cli("eval", "bench", *themes_options(server), "--json")
    assert done.returncode == 0
    sent = " ".join(call.text for call in server.calls if model_of(call) == "system").lower().replace(",", "")
    assert [secret for secret in secrets if secret.lower().replace(",", "") in sent] == []
    assert parties.copied > 30 and 0.25 < parties.copied / parties.written < 0.42
    assert "hmm" not in sent  # its own reasoning is not sent back
    told = sum(THEME in line["feedback"] for line in lines("out/answers.jsonl") if line.get("turn") == 2)
    assert turns_of(done)[1]["fixed"] == told > 6
    # Scoring finds in the cache what was judged for the feedback.
    assert sum(model_of(call) == "judge" for call in server.calls) == 10 * 3 * 3


def test_if_no_theme_passes_the_system_is_asked_to_reflect_and_the_scores_say_so(cli):
    planted(1)
    with ModelServer(Parties(copying=1)) as server:
        done = cli("eval", "bench", *themes_options(server))
    assert all("reflect" in line["feedback"] for line in lines("out/answers.jsonl")[1:])
    assert "no theme passed the check" in " ".join(done.stdout.split())


def test_themes_for_a_table_need_no_judge(cli):
    write_benchmark(Path("bench"), wide_task("t"))

    def respond(call):
        if model_of(call) == "writer":
            return json.dumps({"themes": ["Some values under Age are wrong.", "Check the oak."]})
        return trees_reply(4 if "Age are wrong" in call.last else 2)

    with ModelServer(respond) as server:
        models = "--model", server.spec(), "--user-model", server.spec(name="writer")
        options = "--turns", 2, "--feedback", "themes", "--out", "out", "--json"
        done = cli("eval", "bench", "--system", "closed-book", *models, *options)
    assert [turn["score"] for turn in turns_of(done)] == [0.5, 1]
    assert "Oak / Age" in server.calls[1].text and "780" not in server.calls[1].text
    assert "oak" not in lines("out/answers.jsonl")[1]["feedback"]


@pytest.mark.parametrize("failing", ["judge", "writer"])
def test_a_failure_of_the_judge_or_the_writer_is_no_answer_and_is_retried(cli, failing):
    planted(1)
    parties = Parties()
    with ModelServer(lambda call: Fail(400) if model_of(call) == failing else parties(call)) as server:
        assert cli("eval", "bench", *themes_options(server)).returncode == 3
        assert (saved(), lines("out/run-failures.jsonl")[0]["turn"]) == ([("t0", 1)], 2)
        failing = None
        assert cli("eval", "bench", *themes_options(server)).returncode == 0
    assert (len(saved()), lines("out/run-failures.jsonl")) == (3, [])


def test_a_kill_between_turns_loses_no_paid_call(cli):
    planted(3)
    parties, paid, held = Parties(copying=1 / 3), [], []

    async def respond(call):
        is_second_turn = model_of(call) == "system" and len(call.body["messages"]) > 2
        if is_second_turn and len(held) < 3:  # its first answer, verdicts and feedback are all paid for
            held.append(call)
            await asyncio.Event().wait()
        paid.append(json.dumps(call.body))
        return parties(call)

    with ModelServer(respond) as server:
        with start("eval", "bench", *themes_options(server)) as process:
            try:
                wait_until(lambda: len(held) == 3 or process.poll() is not None)
            finally:
                os.killpg(process.pid, signal.SIGKILL)
        assert Counter(json.loads(body)["model"] for body in paid).keys() == {"system", "judge", "writer"}
        assert {turn for _, turn in saved()} == {1}
        assert cli("eval", "bench", *themes_options(server)).returncode == 0
    assert len(paid) == len(set(paid))
    assert sorted(saved()) == [(f"t{n}", turn) for n in range(3) for turn in (1, 2, 3)]


def test_a_dry_run_counts_every_turn_and_sends_nothing(cli):
    planted(2)
    with ModelServer(Parties()) as server:
        bill = json.loads(cli("eval", "bench", *themes_options(server), "--dry-run", "--json").stdout)
    assert {name: usage["calls"] for name, usage in bill["planned_by_model"].items()} == {
        "openai-chat:system": 6,
        "openai-chat:writer": 4,
    }
    assert server.count == 0


@pytest.mark.parametrize(
    ("command", "options", "message"),
    [
        ("eval", "--feedback scripted", "--turns 2"),
        ("eval", "--turns 2 --feedback scripted", "follow_ups"),
        ("eval", "--turns 2 --feedback themes", "--user-model"),
        ("eval", "--turns 2 --feedback themes --user-model MODEL", "--judge"),
        ("run", "--turns 2 --feedback themes --user-model MODEL", "transect eval"),
        ("eval", "--turns 2 --user-model MODEL", "Leave out --user-model"),
        ("eval", "--turns 2 --against A --stop-early", "first answers only"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_call(cli, command, options, message):
    planted(1)
    with ModelServer(Parties()) as server:
        given = options.replace("MODEL", server.spec()).split()
        done = cli(command, "bench", "--system", "closed-book", "--model", server.spec(), "--out", "out", *given)
    assert (done.returncode, server.count) == (2, 0)
    assert message in " ".join(done.stderr.split())

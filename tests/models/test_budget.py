"""The budget holds whatever the replies' length, and its own limit on a reply never becomes a result."""

import json

import pytest

from tests.models.asking import PROVIDERS, ask_all, numbered, spec_of
from tests.standins.benchmarks import trees_reply, wide_task, write_benchmark
from tests.standins.model_server import Fail, ModelServer, Say, script
from transect.models.budget import dollars
from transect.models.protocol import Reply
from transect.models.settings import Price

PRICES = {"": Price(3, 15)}


def turning_long(short_replies, tokens):
    return script(*[Say("yes", output_tokens=5)] * short_replies, Say("yes, at length", output_tokens=tokens))


@pytest.mark.parametrize(
    ("provider", "short_replies", "tokens"),
    [(provider, 20, 60_000) for provider in PROVIDERS] + [("openai-chat", 2, 30_000), ("openai-chat", 2, 900_000)],
)
def test_the_budget_holds_when_replies_turn_long(provider, short_replies, tokens):
    with ModelServer(turning_long(short_replies, tokens), delay=0.02) as server:
        outcomes, bill = ask_all(spec_of(server, provider), numbered(90), budget=10, prices=PRICES, concurrency=64)
    assert 8 < bill.spent.cost <= 10.01
    assert server.peak > 4
    assert {outcome.kind for outcome in outcomes if not isinstance(outcome, Reply)} == {"budget"}
    assert f"Of the budget of $10.00, {dollars(bill.spent.cost)} is spent." in bill.notes


def test_a_reply_that_the_budget_cut_off_is_asked_for_again():
    with ModelServer(turning_long(8, 50_000)) as server:
        replies, bill = ask_all(server.spec(), numbered(9), budget=100, prices=PRICES, concurrency=1)
    assert [call.max_tokens for call in server.calls[-2:]] == [32_000, 128_000]
    assert (replies[-1].text, replies[-1].usage.output_tokens) == ("yes, at length", 50_000)
    assert bill.spent.output_tokens == 40 + 32_000 + 50_000


def test_a_reply_that_the_server_or_the_user_cut_off_is_not():
    with ModelServer(script(Say("It is", finish="length", output_tokens=8192))) as server:
        (by_server,), _ = ask_all(server.spec(), ["a"], budget=100, prices=PRICES)
        (by_user,), _ = ask_all(server.spec(), ["b"], budget=100, prices=PRICES, parameters={"max_tokens": 8192})
    assert (by_server.kind, by_user.kind, server.count) == ("cut-off", "cut-off", 2)


def test_an_agent_whose_table_the_budget_cut_off_has_no_answer_until_it_is_resumed(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", wide_task("park"))
    with ModelServer(script(Say(trees_reply(), output_tokens=100_000))) as server:
        command = ("run", bench, "--system", "closed-book", "--model", server.spec(), "--out", tmp_path / "run")
        stopped = cli(*command, "--price", "3,15", "--budget", "1")
        answers = (tmp_path / "run" / "answers.jsonl").read_text()
        resumed = cli(*command, "--price", "3,15", "--budget", "2")
    assert (stopped.returncode, answers, resumed.returncode) == (3, "", 0)
    assert "$1.00 is spent" in stopped.stderr
    assert json.loads((tmp_path / "run" / "answers.jsonl").read_text())["response"].strip() == trees_reply().strip()


@pytest.mark.parametrize(
    "message",
    [
        "max_tokens is too large. This model supports at most 16384 completion tokens",
        "This model's maximum context length is 16384 tokens. However, you requested more",
    ],
)
def test_a_server_that_rejects_the_budgets_limit_is_asked_without_it(message):
    with ModelServer(lambda call: Fail(400, message) if (call.max_tokens or 0) > 16_384 else "yes") as server:
        replies, _ = ask_all(server.spec(), numbered(3), budget=100, prices=PRICES)
    assert [reply.text for reply in replies] == ["yes"] * 3


def test_no_limit_is_sent_without_a_budget_or_for_a_free_model():
    with ModelServer(script("yes")) as server:
        ask_all(server.spec(), ["a"], prices=PRICES)
        ask_all(server.spec(), ["b"], budget=1, prices={"": Price(0, 0)})
    assert [call.max_tokens for call in server.calls] == [None, None]


USAGE = {"input_tokens": 1000, "output_tokens": 200}
ERROR_WITH_USAGE = {"error": {"code": 502}, "usage": {"prompt_tokens": 1000, "completion_tokens": 200}}


@pytest.mark.parametrize(
    ("provider", "failure"),
    [
        ("gemini", Say(finish="MALFORMED_FUNCTION_CALL", **USAGE)),
        ("anthropic", Say("{", finish="schema_enforcement_failed", **USAGE)),
        ("openai-chat", Say("It", finish="error", **USAGE)),
        ("openai-chat", Fail(200, body=json.dumps(ERROR_WITH_USAGE).encode())),
        ("openrouter", Say("It", finish="error", **USAGE)),
        ("openai", Fail(500, body=json.dumps({"error": {}, "usage": USAGE}).encode())),
    ],
)
def test_a_failed_call_that_reports_usage_is_billed_and_tried_again(provider, failure):
    with ModelServer(script(failure, Say("yes", **USAGE))) as server:
        (reply,), bill = ask_all(spec_of(server, provider), ["q"], prices=PRICES)
    assert (reply.text, bill.spent.calls, bill.spent.cost) == ("yes", 2, pytest.approx(0.012))


@pytest.mark.parametrize("failure", [Fail(0), Fail(504)], ids=["dropped", "gateway timeout"])
@pytest.mark.parametrize("is_late", [True, False])
def test_only_a_late_failure_counts_against_the_budget(monkeypatch, failure, is_late):
    monkeypatch.setattr("transect.models.retry._LATE_FAILURE", 0 if is_late else 3600)
    with ModelServer(script(failure, "yes")) as server:
        (outcome,), bill = ask_all(server.spec(), ["q"], budget=1, prices=PRICES)
    assert (isinstance(outcome, Reply), server.count) == ((False, 1) if is_late else (True, 2))
    assert any("The budget counted $1.00" in note for note in bill.notes) == is_late

import asyncio

import genai_prices
import pytest

from tests.models.asking import ask, ask_all, numbered, request
from tests.standins.model_server import ModelServer, Say, script
from transect.errors import InputError, StopError
from transect.models.prices import Tokens, estimate_tokens
from transect.models.protocol import Message, Reply, Request
from transect.models.session import Models
from transect.models.settings import ModelSettings, Price
from transect.models.spec import parse_spec

A_CENT = Say("yes", input_tokens=5000, output_tokens=500)
PRICES = {"": Price(1, 10)}


def test_an_unknown_price_is_unknown():
    with ModelServer(script("yes")) as server:
        (reply,), bill = ask_all(server.spec(), ["q"])
        with pytest.raises(InputError, match="--price"):
            ask(server.spec(), "other", budget=1)
    assert (reply.usage.cost, bill.spent.cost, server.count) == (None, None, 1)


def test_the_users_price_comes_before_the_listed_one():
    say = Say("yes", input_tokens=1_000_000, cached_tokens=400_000, output_tokens=100_000)
    with ModelServer(script(say)) as server:
        spec = server.spec(name="gpt-4.1")
        listed = ask(spec, "a").usage.cost
        own = ask(spec, "b", prices={"": Price(9, 9), "openai-chat:gpt-4.1": Price(1, 10, 0.5)}).usage.cost
    assert listed == pytest.approx(0.6 * 2 + 0.4 * 0.5 + 0.1 * 8)
    assert own == pytest.approx(0.6 + 0.2 + 1)


@pytest.mark.parametrize("spec", ["openai:gpt-4.1", "anthropic:claude-sonnet-4-5", "gemini:gemini-2.5-pro"])
@pytest.mark.parametrize("sent", [5000, 500_000])
def test_listed_prices_agree_with_the_list_also_in_tiers(spec, sent):
    usage = genai_prices.Usage(input_tokens=sent, output_tokens=70, cache_read_tokens=900, cache_write_tokens=2000)
    listed = genai_prices.calc_price(usage, spec.partition(":")[2]).total_price
    assert Models().cost_function(parse_spec(spec))(Tokens(sent, 70, 900, 2000)) == pytest.approx(float(listed))


def test_the_budget_holds_with_many_calls_at_once_and_the_work_resumes():
    with ModelServer(script(A_CENT), delay=0.005) as server:
        outcomes, bill = ask_all(server.spec(), numbered(30), budget=0.205, prices=PRICES, concurrency=64)
        assert server.count == 20
        assert bill.spent.cost == pytest.approx(0.2)
        assert {o.kind for o in outcomes if isinstance(o, StopError)} == {"budget"}
        outcomes, _ = ask_all(server.spec(), numbered(30), budget=0.205, prices=PRICES)
    assert all(isinstance(outcome, Reply) for outcome in outcomes)
    assert server.count == 30


def test_replies_that_turn_long_do_not_break_the_budget():
    short, long = (Say("yes", input_tokens=10, output_tokens=count) for count in (1, 10_000))
    with ModelServer(lambda call: short if call.last == "question 0" else long, delay=0.02) as server:
        _, bill = ask_all(server.spec(), numbered(64), budget=0.55, prices=PRICES, concurrency=64)
    assert bill.spent.cost == pytest.approx(0.5, abs=0.001)


def test_a_call_that_timed_out_counts_against_the_budget():
    with ModelServer(script("late"), delay=1) as server:
        outcome = ask(server.spec(), budget=0.004, prices=PRICES, timeout=0.05)
    assert outcome.kind == "budget"


def test_a_high_estimate_slows_the_work_but_does_not_end_it():
    with ModelServer(script(Say("yes", input_tokens=10, output_tokens=1)), delay=0.002) as server:
        replies, _ = ask_all(server.spec(), numbered(20), budget=0.025, prices=PRICES, parameters={"max_tokens": 1000})
    assert [reply.text for reply in replies] == ["yes"] * 20
    assert server.peak <= 2


def test_one_budget_covers_fees_and_later_event_loops():
    async def step(text):
        async with models, models:
            return await models.get(server.spec()).ask(request(text))

    models = Models(ModelSettings(budget=0.035, prices=PRICES))
    with ModelServer(script(A_CENT)) as server:
        asyncio.run(step("a"))
        models.charge(0.01)
        asyncio.run(step("b"))
        with pytest.raises(StopError):
            asyncio.run(step("c"))
        assert asyncio.run(step("a")).text == "yes"
    assert models.usage.cost == pytest.approx(0.03)
    with pytest.raises(StopError):
        models.charge(0.01)


def test_a_dry_run_needs_no_key_and_counts_the_cached_prefix():
    report = Message("user", "word " * 8000, ends_prefix=True)
    requests = [Request((report, Message("user", text)), expected_output=100) for text in "abcc"]
    errors, bill = ask_all("anthropic:claude-sonnet-4-6", requests, dry_run=True)
    assert {error.kind for error in errors} == {"pending"}
    planned = bill.planned
    assert (planned.calls, planned.output_tokens, bill.spent.calls) == (3, 300, 0)
    assert planned.input_tokens == pytest.approx(30_000, rel=0.01)
    assert planned.cached_tokens == pytest.approx(20_000, rel=0.01)
    assert planned.cost == pytest.approx(0.03 + 0.006 + 0.0045, rel=0.02)


def test_a_dry_run_leaves_out_what_is_cached():
    with ModelServer(script("yes")) as server:
        ask(server.spec(), "a")
        (known, unknown), bill = ask_all(server.spec(), ["a", "b"], dry_run=True)
    assert (known.text, unknown.kind, server.count) == ("yes", "pending", 1)
    assert (bill.planned.calls, bill.planned.cost) == (1, None)


@pytest.mark.parametrize(("cache", "calls"), [(True, 2), (False, 4)])
def test_a_dry_run_counts_equal_requests_as_the_real_run_sends_them(cache, calls):
    with ModelServer(script("yes")) as server:
        _, plan = ask_all(server.spec(), "aaab", dry_run=True, cache=cache)
        ask_all(server.spec(), "aaab", cache=cache)
    assert (plan.planned.calls, server.count) == (calls, calls)


def test_work_that_depends_on_replies_can_be_planned():
    models = Models(ModelSettings(dry_run=True, prices=PRICES))
    models.plan(models.get("openai:any"), calls=10, input_tokens=5000, output_tokens=500, fees=0.05)
    assert (models.bill().planned.calls, models.bill().planned.cost) == (10, pytest.approx(0.15))


def test_korean_takes_more_tokens_a_character_than_english():
    assert estimate_tokens("a" * 1000) == 250
    assert 700 < estimate_tokens("한" * 1000) <= 1000

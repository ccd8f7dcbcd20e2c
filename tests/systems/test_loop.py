import asyncio
import json
from pathlib import Path

import pytest

from tests.standins.model_server import Fail, Say, script
from tests.standins.researcher import researcher
from transect.errors import ServiceError
from transect.models.protocol import Message, Reply, ToolCall
from transect.records import Answer, Question, Usage
from transect.store.journal import from_line, to_line
from transect.systems.agents.builtin import ClosedBook, LedgerAgent, React
from transect.systems.settings import AgentSettings
from transect.tables.extract import find_tables
from transect.web.protocol import Hit

URL = "https://moons.test/"
SEARCH = Say(tools=[("search", {"query": "moons"})])
OPEN = Say(tools=[("open", {"url": URL})])
LONG = ("open", {"url": f"{URL}long"})
TOO_LONG = Fail(400, "This model's maximum context length is 100 tokens", "context_length_exceeded")
TABLE = "| Moon | Radius |\n| --- | --- |\n| Alda | 11 |\n| Brin | 6 |"


@pytest.mark.parametrize("agent", [React, LedgerAgent])
@pytest.mark.parametrize(
    ("provider", "actions"), [("openai-chat", "json"), *((name, "native") for name in ("openai-chat", "openai"))]
)
def test_each_agent_writes_the_table_that_the_page_holds(ask, agent, provider, actions):
    answer, calls = ask(researcher, agent, provider=provider, actions=actions)
    assert (answer.response.strip(), answer.stop) == (TABLE, "answered")
    assert bool(calls[0].tools) == (actions == "native") != bool(calls[0].schema)


def test_the_trace_holds_exactly_what_the_model_was_shown(ask):
    batch = Say(tools=[("open", {"url": URL}), ("open", {"url": "https://gone.test"}), ("fly", {}), ("find", "{oops")])
    answer, calls = ask(script(SEARCH, batch, TABLE))
    steps = [step for step in answer.trace if step.tool != "model"]
    assert [step.output for step in steps] == [turn.text for turn in calls[-1].messages if turn.role == "tool"]
    assert [(step.turn, step.tool, bool(step.error)) for step in steps] == [
        (1, "search", False), (2, "open", False), (2, "open", True), (2, "fly", True), (2, "find", True),
    ]  # fmt: skip
    assert (steps[1].urls, steps[1].arguments) == ((URL,), {"url": URL})
    assert (answer.usage.calls, answer.usage.tool_calls, answer.model) == (3, 4, "stand-in")


def test_arguments_that_json_cannot_hold_cost_only_that_call(ask):
    odd = Say(tools=[("open", '{"url": "https://moons.test/", "part": NaN}'), ("search", '{"query": "\\ud83d"}')])
    answer, _ = ask(script(odd, TABLE))
    assert from_line(Answer, to_line(answer), Path()).response == TABLE


def test_batched_calls_run_at_once(ask):
    class Meeting:
        barrier = asyncio.Barrier(3)

        async def search(self, query, **_):
            await asyncio.wait_for(self.barrier.wait(), 20)
            return [Hit(URL, query, "")]

    _, calls = ask(script(Say(tools=[("search", {"query": word}) for word in "abc"]), TABLE), web=Meeting())
    assert [turn.text[3] for turn in calls[-1].messages if turn.role == "tool"] == list("abc")


def test_a_used_up_budget_leaves_a_last_turn_to_answer(ask):
    answer, calls = ask(lambda call: TABLE if call.body.get("tool_choice") == "none" else SEARCH, iterations=3)
    assert (answer.stop, answer.response, len(calls), answer.usage.tool_calls) == ("iterations", TABLE, 4, 3)


def test_calls_on_the_last_turn_are_not_made(ask):
    answer, _ = ask(script(SEARCH), iterations=2)
    assert (answer.stop, answer.response, answer.usage.tool_calls) == ("iterations", "", 2)


def test_the_time_limit_leaves_a_last_turn_too(ask):
    answer, calls = ask(script(SEARCH, TABLE), seconds=1e-9)
    assert (answer.stop, answer.response, len(calls)) == ("time", TABLE, 2)


def test_waiting_on_our_side_is_not_the_agents_time():
    class Queued:
        """Each reply waits in a queue for longer than the limit, and then takes a millisecond."""

        async def ask(self, request):
            await asyncio.sleep(0.03)
            calls = (ToolCall("1", "search", {"query": "x"}),) * (len(request.messages) < 6)
            return Reply(Message("assistant", TABLE, calls), "m", Usage(seconds=0.001))

    class Polite:
        async def search(self, query, **_):
            await asyncio.sleep(0.03)
            return []

    agent = React(Queued(), Polite(), AgentSettings(seconds=0.02))
    answer = asyncio.run(agent.answer(Question(task_id="t", prompt="?", kind="deep")))
    assert (answer.stop, answer.usage.tool_calls) == ("answered", 2)


def test_repeats_are_independent_and_a_cached_answer_keeps_its_usage(ask):
    answer, calls = ask(script("one", "two", "three"), ClosedBook, repeats=(0, 1, 0))
    assert (len(calls), answer.response, answer.usage.calls, answer.stop) == (2, "one", 1, "answered")
    assert not calls[0].tools


def test_a_search_outage_is_not_an_answer(ask):
    class Down:
        async def search(self, query, **_):
            raise ServiceError("no engine answers", "server")

    with pytest.raises(ServiceError, match="no engine"):
        ask(script(SEARCH, TABLE), web=Down())


def test_an_overflow_drops_old_turns(ask):
    def respond(call):
        if call.text.count("Nothing to see") > 900:
            return TOO_LONG
        return TABLE if "no tool calls left" in call.last else Say(f"turn {len(call.text)}", tools=[LONG])

    answer, _ = ask(respond, iterations=5)
    assert (answer.response, answer.flags, answer.usage.tool_calls) == (TABLE, ("context-trimmed",), 5)


def test_a_result_that_never_fitted_is_not_in_the_trace_as_read(ask):
    both = Say(tools=[LONG, ("open", {"url": URL})])
    answer, _ = ask(lambda call: TOO_LONG if "Nothing to see" in call.text else TABLE if call.turn else both)
    long, short = (step for step in answer.trace if step.tool == "open")
    assert (long.urls, "does not fit" in long.error, short.urls) == ((), True, (URL,))


def test_a_task_that_cannot_fit_is_the_systems_own_limit(ask):
    answer, _ = ask(script(TOO_LONG))
    assert (answer.stop, answer.response) == ("context", "")


@pytest.mark.parametrize(
    ("replies", "actions", "stop", "response"),
    [
        ([Say("| Moon |\n|---|\n| Al", finish="length")], "native", "cut-off", "| Moon |\n|---|\n| Al"),
        ([Say('{"calls": [], "answer": "| Moon |\\n| Al', finish="length")], "json", "cut-off", "| Moon |\n| Al"),
        ([Say(tools=[("search", '{"que')], finish="length"), TABLE], "native", "answered", TABLE),
        ([Say(reasoning="hm", finish="length"), TABLE], "native", "answered", TABLE),
        ([Say(f"<think>Perhaps\n{TABLE}", finish="length"), TABLE], "native", "answered", TABLE),
        ([Say('<think>{"calls": [], "answer": "a draft"}', finish="length"), TABLE], "json", "answered", TABLE),
        ([Say(finish="refusal")], "native", "refusal", ""),
        ([""], "native", "stalled", ""),
        (['{"calls": [{"tool"', json.dumps({"calls": [], "answer": TABLE})], "json", "answered", TABLE),
        ([TABLE], "json", "answered", TABLE),
    ],
)
def test_broken_replies(ask, replies, actions, stop, response):
    answer, _ = ask(script(*replies), actions=actions)
    assert (answer.stop, answer.response, answer.usage.tool_calls) == (stop, response, 0)
    assert answer.usage.input_tokens > 0


@pytest.mark.parametrize("opening", ["<think>", ""])
def test_a_draft_in_reasoning_that_the_last_turn_cuts_off_is_no_answer(ask, opening):
    first = Say(f"{opening}I will search.</think>", tools=[("search", {"query": "moons"})])
    answer, _ = ask(script(first, Say(f"{opening}Perhaps\n\n{TABLE}", finish="length")), iterations=1)
    assert "Perhaps" in answer.trace[-1].output and not find_tables(answer.response)


@pytest.mark.parametrize(("agent", "link"), [(React, "[source]"), (LedgerAgent, "[1]")])
def test_a_deep_task_gets_a_cited_report(ask, agent, link):
    answer, _ = ask(researcher, agent, Question(task_id="d", prompt="Describe the moons.", kind="deep"))
    assert answer.response == f"Two moons go round the planet, and both are small. {link}({URL})"


def test_ledger_forgets_old_pages_and_points_out_a_repeated_search(ask):
    again = Say(tools=[("search", {"query": "MOONS "})])
    answer, calls = ask(script(OPEN, SEARCH, again, "done"), LedgerAgent)
    assert ["| Alda | 11 |" in call.text for call in calls[:4]] == [False, True, True, False]
    assert ["made this search before" in step.output for step in answer.trace if step.tool == "search"] == [False, True]
    assert f"The last pages you opened: {URL}" in calls[1].last
    assert "not finished" in calls[4].text
    assert (len(calls), answer.response) == (5, "| Moon | Radius |\n| --- | --- |\n")


def test_ledger_takes_no_quote_from_a_page_that_is_opened_in_the_same_turn(ask):
    add = ("fill_rows", {"rows": [{"key": ["Alda"], "url": URL}]})
    answer, calls = ask(script(Say(tools=[("open", {"url": URL}), add]), Say(tools=[add]), "done"), LedgerAgent)
    assert ["not been shown" in step.output for step in answer.trace if step.tool == "fill_rows"] == [True, False]
    assert "1 cells remain" in calls[2].last and "| Alda | ? |" in calls[2].last


def test_ledger_may_record_on_its_last_turn_but_not_search(ask):
    add = ("fill_rows", {"rows": [{"key": ["Brin"], "url": URL}]})
    answer, _ = ask(script(OPEN, Say(tools=[("search", {"query": "x"}), add])), LedgerAgent, iterations=1)
    assert (answer.stop, answer.usage.tool_calls, "| Brin |  |" in answer.response) == ("iterations", 1, True)

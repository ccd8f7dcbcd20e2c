"""The `ledger` agent, from its model's replies to its table."""

import asyncio
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.standins.agent_runs import compare_in_korean
from tests.standins.model_server import ModelServer, Say, script
from tests.standins.runs import small_benchmark
from tests.systems.conftest import WIDE
from tests.systems.test_ledger import COUNTRY_PAGES, URUGUAY, A, B
from transect.models.protocol import Message, Reply, ToolCall
from transect.records import ChatMessage, Question, Usage
from transect.systems.agents.builtin import LedgerAgent
from transect.systems.settings import AgentSettings
from transect.tables.extract import find_tables
from transect.tables.render import to_markdown
from transect.web.protocol import Hit, Page, PageError

MOONS = "https://moons.test/"
OPEN, SEARCH = Say(tools=[("open", {"url": MOONS})]), Say(tools=[("search", {"query": "x"})])


def fill(moon, radius, **more):
    return "fill_rows", {"rows": [{"key": [moon], "url": MOONS, "cells": [["Radius", radius]]}], **more}


def test_what_find_shows_belongs_to_the_pages_subject(ask):
    class Wiki:
        async def open(self, url):
            return Page(url, *COUNTRY_PAGES[url].split("\n", 1))

    question = Question(task_id="t", prompt="?", kind="wide", columns=("Country", "Since"))
    cells = [["Since", "1825-08-25", "25 August 1825 (from Brazil)"]]
    rows = [{"key": [country], "url": URUGUAY, "cells": cells} for country in ("Uruguay", "Brazil")]
    find = Say(tools=[("find", {"url": URUGUAY, "pattern": "1825"})])
    respond = script(find, Say(tools=[("fill_rows", {"rows": rows})]), "done")
    answer, _ = ask(respond, LedgerAgent, question, Wiki(), strict_quotes=True)
    assert answer.response.splitlines()[2:] == ["| Uruguay | 1825-08-25 |", "| Brazil |  |"]


@pytest.mark.parametrize(
    ("earlier", "rows"),
    [
        (to_markdown(WIDE.columns, [("Alda", "12"), ("Brin", "6"), ("Cor", "")]), ["Alda | 11", "Brin | 6", "Cor | "]),
        ("Not the ledger's own:\n\n" + to_markdown(WIDE.columns, [("Brin", "6")]), ["Alda | 11"]),
        (to_markdown(("Moon", "Mass"), [("Brin", "6")]), ["Alda | 11"]),
    ],
)
def test_a_revision_begins_with_the_table_that_it_revises(ask, earlier, rows):
    history = ChatMessage(role="user", content=WIDE.prompt), ChatMessage(role="assistant", content=earlier.strip())
    question = WIDE.replace(history=history, prompt="Check it.")
    turns = OPEN, Say(tools=[fill("alda", "11")]), "done", "done"
    answer, calls = ask(script(*turns), LedgerAgent, question, strict_quotes=True)
    assert answer.response.lower().splitlines()[2:] == [f"| {row.lower()} |" for row in rows]
    assert ("already holds" in calls[0].text) == (len(rows) > 1)


def test_a_page_stays_in_view_until_its_refused_cell_is_settled(ask):
    turns = OPEN, Say(tools=[fill("Alda", "12")]), SEARCH, SEARCH, Say(tools=[fill("Alda", "11")]), "done"
    _, calls = ask(script(*turns), LedgerAgent, strict_quotes=True)
    assert ["| Brin | 6 |" in call.text for call in calls] == [False, True, True, True, True, False]


def test_the_model_is_told_of_an_unsupported_value_before_it_ends_and_can_review_the_table(ask):
    turns = OPEN, Say(tools=[fill("Alda", "11"), fill("Brin", "7", done=True)]), Say(tools=[("show_table", {})]), "done"
    answer, calls = ask(script(*turns), LedgerAgent)
    assert "Brin, Radius: kept, but unsupported" in calls[2].text and "| Brin | 6 |" in calls[2].text
    assert "| Alda | 11 |\n| Brin | 7 ! |" in calls[3].text
    assert ("| Brin | 7 |" in answer.response, answer.flags) == (True, ("unsupported-values",))


@pytest.mark.parametrize("iterations", [1, 30])
@pytest.mark.parametrize(("provider", "actions"), [("openai-chat", "native"), ("openai-chat", "json")])
def test_a_reply_that_is_cut_off_keeps_its_finished_calls(ask, provider, actions, iterations):
    def cut(text):
        return text[: text.rindex("66") + 1]  # what is left, 6, would pass the check

    if actions == "json":
        calls = [{"tool": name, "arguments": arguments} for name, arguments in (fill("Alda", "11"), fill("Brin", "66"))]
        first = json.dumps({"tool": "open", "arguments": {"url": MOONS}})
        second = Say(cut(json.dumps({"calls": calls})), finish="length")
    else:
        broken = "fill_rows", cut(json.dumps(fill("Brin", "66")[1]))
        first, second = OPEN, Say(tools=[fill("Alda", "11"), broken], finish="length")
    answer, calls = ask(script(first, second, "done"), LedgerAgent, actions=actions, iterations=iterations)
    assert answer.response.splitlines()[2:] == ["| Alda | 11 |"]
    assert iterations == 1 or ("Send the rest" in calls[2].text and "| Brin | 6 |" in calls[2].text)


def test_a_hard_task_in_korean_has_no_value_refused_and_takes_few_tokens():
    react, ledger = compare_in_korean(1000)
    assert (react.metrics["row_f1"], ledger.metrics["row_f1"], ledger.answer.usage.calls) == (1, 1, 4)
    assert 5 < ledger.answer.usage.output_tokens / (24 * 4) < 30


def test_strict_quotes_is_ledgers_option_and_part_of_a_runs_identity(cli, tmp_path):
    bench = small_benchmark(tmp_path / "bench", 2)
    (tmp_path / "pages").mkdir()
    (tmp_path / "pages" / "a.txt").write_text("A page.")
    cli("corpus", "index", tmp_path / "pages", "--out", tmp_path / "web.db")
    with ModelServer(lambda call: "done") as server:
        run = "run", bench, "--model", server.spec(), "--web", tmp_path / "web.db", "--out", tmp_path / "out"
        assert "takes no --strict-quotes" in cli(*run, "--system", "react", "--strict-quotes").stderr
        assert cli(*run, "--system", "ledger", "--limit", 1).returncode == 0
        assert "quotes was not set" in cli(*run, "--system", "ledger", "--strict-quotes").stderr


PAGES = {A: "Alda | 11\nBrin has a radius of 625 km\nC|D `x` <b>7</b>", B: "달 | 1737\nAlda was found in 1877"}
WORDS = ["Alda", "Brin", "달", "C|D", "11", "625", "62", "1737", "1877", "7", "Zed", "", "---", "<think>", "`x`"]
LINES = [(url, line) for url, text in PAGES.items() for line in text.splitlines()]
JUNK = [None, True, -3, 1.5, [], [[]], {"a": 1}, "\ud83d", "a\nb", "|", "\\", "(" * 700, A, B, *WORDS]


def entry(draw):
    """Mostly true to a line of a page, so that tables do fill up, with any field spoilt now and then."""
    url, line = draw.choice(LINES)
    start = draw.choice([0, draw.randrange(len(line))])
    quote = line[start : draw.choice([None, draw.randint(start, len(line))])]
    value = draw.choice(line.split() + quote.split())
    cell = draw.choice([["Radius", value], ["Radius", value, quote], ["Radius", value, draw.choice(JUNK)]])
    fields = {"key": [line.split()[0]], "url": url, draw.choice(["cells", "translated", "derived"]): [cell]}
    spoilt = draw.sample([*fields, "names"], draw.randrange(3))
    return fields | {name: draw.choice([draw.choice(JUNK), [draw.choice(JUNK)], [value]]) for name in spoilt}


def turn(draw):
    batch = [entry(draw) for _ in range(draw.randint(1, 5))]
    writes = [("fill_rows", {"rows": batch})]
    others = [
        *(("open", {"url": url}) for url in (A, B, draw.choice(JUNK))),
        ("search", {"query": "Zed 62"}),
        ("find", {"url": A, "pattern": draw.choice(WORDS)}),
        ("remove_rows", {"rows": batch[:1]}),
        ("fill_rows", {"rows": draw.choice(JUNK)}),
        (draw.choice(["fill_rows", "show_table", "search", "open", "other"]), None),
    ]
    picked = draw.sample(others, draw.randrange(4)) + writes * draw.randrange(2)
    return Message("assistant", draw.choice(WORDS), tuple(ToolCall("id", *choice) for choice in picked))


class Pages:
    async def search(self, query, **_):
        return [Hit(url, "", text[:9]) for url, text in PAGES.items()]

    async def open(self, url):
        if url not in PAGES:
            raise PageError("no such page")
        return Page(url, "", PAGES[url])


class Player:
    """Plays the given turns, and keeps the web results that it was really sent."""

    def __init__(self, messages):
        self.messages, self.shown = iter(messages), []

    async def ask(self, request):
        self.shown += [m.text for m in request.messages if m.answers and m.answers.name in ("search", "open", "find")]
        return Reply(next(self.messages, Message("assistant", "done")), "player", Usage())


def test_whatever_the_model_does_the_table_parses_and_every_cell_has_a_seen_quote():
    question = Question(task_id="t", prompt="?", kind="wide", columns=("Moon", "Radius"), key=("Moon",))
    filled = []

    @settings(max_examples=200)
    @given(st.randoms(use_true_random=True), st.integers(1, 9), st.booleans())
    def check(draw, iterations, strict):
        player = Player([turn(draw) for _ in range(8)])
        answer, rows = asyncio.run(
            LedgerAgent(player, Pages(), AgentSettings(iterations)).table(question, strict=strict)
        )
        (table,) = find_tables(answer.response)
        assert tuple(table.header) == question.columns
        assert [list(row) for row in table.rows] == [
            [row[name].value if name in row else "" for name in question.columns] for row in rows
        ]
        for cell in (cell for row in rows for cell in row.values()):
            source = cell.source
            if cell.problem and not strict:
                continue
            assert source.quote in PAGES[source.url]
            assert any(source.url in text and source.quote in text for text in player.shown)
            assert source.derived or set(re.findall(r"\w+", cell.value.lower())) <= set(
                re.findall(r"\w+", source.quote.lower())
            )
        filled.extend(row for row in rows if "Radius" in row)

    check()
    assert len(filled) > 10  # or the property would hold for want of any cell

import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transect.models.protocol import Message, Reply, ToolCall
from transect.records import Question, Source, Usage
from transect.systems.agents.builtin import LedgerAgent
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.notes import Notebook
from transect.systems.settings import AgentSettings
from transect.tables.extract import find_tables
from transect.web.pages.passages import without_links
from transect.web.protocol import Hit, Page, PageError

A, B = "https://a.test/page", "https://b.test/"
TEXT = (
    "Election of 2018\n| Region | Winner | Votes |\n| --- | --- | --- |\n"
    "| Norland | [Ada O’Neil](https://a.test/ada) | 1,234,567 |\n| 서울 | 박하나 | 3.5 million |\n"
    "Ada was born on 3 March 1970."
)


@pytest.fixture
def evidence():
    evidence = ShownPages()
    evidence.add(A, TEXT, asked_as="https://short.test/x")
    evidence.add(B, "Election of 2022. Sudland chose Bo Ek.")
    return evidence


@pytest.fixture
def ledger(evidence):
    ledger = Ledger(("Region", "Year", "Winner", "Votes", "Born", "Age"), ("Region", "Year"), evidence)
    ledger.add(["Norland", "2018"], A, "Norland")
    return ledger


@pytest.mark.parametrize(
    ("column", "value", "url", "quote"),
    [
        ("Votes", "1234567", A, "1,234,567"),
        ("Votes", "3,500,000", A, "박하나 3.5 million"),
        ("winner", "Ada O'Neil", A, "norland | ada o'neil"),
        ("Winner", "Ada O’Neil", "http://www.a.test/page/#top", "[Ada O’Neil](https://a.test/ada)"),
        ("Born", "1970-03-03", "https://short.test/x", "born on  3 March\n1970"),
    ],
)
def test_a_value_is_taken_in_any_notation_with_the_pages_own_words(ledger, column, value, url, quote):
    ledger.fill(["norland", "2018"], column, value, url, quote)
    entry = ledger.rows[0][column.title()]
    assert (entry.value, entry.source.url, entry.source.derived) == (value, A, False)
    assert entry.source.quote in TEXT or entry.source.quote in without_links(TEXT)


@pytest.mark.parametrize(
    ("column", "value", "url", "quote", "facts", "reason"),
    [
        ("Votes", "99", A, "Norland got 99", (), "not in what that page showed"),
        ("Winner", "Bo Ek", A, "Sudland chose Bo Ek", (), "not in what that page showed"),
        ("Votes", "1,234,567", "https://c.test", "1,234,567", (), "not been shown"),
        ("Votes", "1,234,568", A, "1,234,567", (), "bears neither"),
        ("Votes", "234", A, "234", (), "bears neither"),
        ("Votes", "3.5", A, "3.5", (), "bears neither"),
        ("Winner", "Nor", A, "Nor", (), "bears neither"),
        ("Votes", "1", A, " | ", (), "a quote must have"),
        ("Age", "48", A, "born on 3 March 1970", (), "bears neither"),
        ("Age", "48", A, "born on 3 March 1970", ("1970", "1999"), "bears neither"),
        ("Age", "48", A, "born on 3 March 1970", ("",), "bears neither"),
        ("Region", "서울", A, "서울", (), "columns to fill"),
    ],
)
def test_an_unsupported_value_is_refused(ledger, column, value, url, quote, facts, reason):
    before = ledger.rows
    with pytest.raises(RejectedEntryError, match=reason):
        ledger.fill(["Norland", "2018"], column, value, url, quote, facts)
    assert ledger.rows == before


def test_a_derived_value_is_marked(ledger):
    ledger.fill(["Norland", "2018"], "Age", "48", A, "born on 3 March 1970", ["1970-03-03"])
    assert ledger.rows[0]["Age"].source == Source(url=A, quote="born on 3 March 1970", derived=True)


def test_a_quote_must_be_about_the_member(ledger, evidence):
    ledger.add(["서울", "2018"], A, "서울")
    ledger.add(["Norland", "2022"], B, "Election of 2022")
    evidence.add("https://c.test", "Norland 2022\n\nVotes: 555")
    evidence.add("https://d.test", "Nordland\n\nIn 2018 there were 777 votes.")
    for value, url, quote in (
        ("3.5 million", A, "3.5 million"),  # the next row
        ("3.5 million", A, "1,234,567 | 서울 | 박하나 | 3.5 million"),
        ("555", "https://c.test", "Votes: 555"),  # another year's page
        ("777", "https://d.test", "777 votes"),  # a page that never names it
    ):
        with pytest.raises(RejectedEntryError, match="not about this member"):
            ledger.fill(["Norland", "2018"], "Votes", value, url, quote, called="Atlantis")
    ledger.fill(["Norland", "2022"], "Votes", "555", "https://c.test", "555")
    ledger.fill(["Norland", "2018"], "Votes", "777", "https://d.test", "777 votes", called="Nordland")
    assert [row["Votes"].source.derived for row in ledger.rows if "Votes" in row] == [True, False]


def test_a_members_link_is_kept_until_its_row_is_finished(evidence):
    ledger = Ledger(("Winner", "Votes"), ("Winner",), evidence)
    ledger.add(["Ada O’Neil"], A, "Ada O’Neil")
    assert ledger.links == ["https://a.test/ada"]
    ledger.fill(["Ada O’Neil"], "Votes", "1,234,567", A, "1,234,567")
    assert (ledger.links, ledger.status().splitlines()[1:]) == ([], ["Finished: Ada O’Neil"])


def test_each_part_of_a_key_needs_support(ledger):
    assert ledger.rows[0]["Year"].source.quote == "Election of 2018"
    for key, quote in ((["Norland", "2026"], "Norland"), (["Atlantis", "2018"], "2018"), (["서울", "2018"], "Winner")):
        with pytest.raises(RejectedEntryError):
            ledger.add(key, A, quote)
    ledger.add(["Norland", "2022"], B, "Election of 2022")
    ledger.add(["NORLAND", "2022"], B, "Election of 2022")
    assert [row["Region"].source.url for row in ledger.rows] == [A, A]


def test_a_cell_can_be_given_up_and_a_member_removed(ledger):
    ledger.fill(["Norland", "2018"], "Age", "unknown", "", "")
    assert (ledger.remaining, "| Norland | 2018 | ? | ? | ? |  |" in ledger.status()) == (3, True)
    ledger.remove(["Norland", "2018"])
    assert ledger.rows == []


def test_a_large_table_shows_what_remains_first():
    evidence = ShownPages()
    evidence.add(A, "\n".join(f"unit{n}x weighs {n}" for n in range(100)))
    ledger = Ledger(("Name", "Weight"), ("Name",), evidence)
    for n in range(100):
        ledger.add([f"unit{n}x"], A, f"unit{n}x")
        if n < 99:
            ledger.fill([f"unit{n}x"], "Weight", str(n), A, f"unit{n}x weighs {n}")
    lines = ledger.status().splitlines()
    assert (lines[3], len(lines) < 70, lines[-1].endswith("unit98x")) == ("| unit99x | ? |", True, True)


def test_a_report_cites_only_notes_that_exist(evidence):
    notebook = Notebook(evidence)
    notebook.add("Bo won.", B, "chose Bo Ek")
    notebook.add("Ada was born in 1970.", A, "March 1970")
    with pytest.raises(RejectedEntryError):
        notebook.add("Bo is tall.", B, "Bo is tall")
    assert notebook.cite("x [N2]. y [N1, N2]. z [N3] a[1]") == f"x [1]({A}). y [2]({B}) [1]({A}). z a[1]"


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
    fields = {"key": [line.split()[0]], "column": "Radius", "value": value, "url": url, "quote": quote}
    spoilt = draw.sample([*fields, "derived_from"], draw.randrange(3))
    return fields | {name: draw.choice([draw.choice(JUNK), [draw.choice(JUNK)], [value]]) for name in spoilt}


def turn(draw):
    batch = [entry(draw) for _ in range(draw.randint(1, 5))]
    writes = [("add_members", {"members": batch}), ("fill_cells", {"cells": batch})]
    others = [
        *(("open", {"url": url}) for url in (A, B, draw.choice(JUNK))),
        ("search", {"query": "Zed 62"}),
        ("find", {"url": A, "pattern": draw.choice(WORDS)}),
        ("remove_members", {"members": batch[:1]}),
        ("fill_cells", {"cells": draw.choice(JUNK)}),
        (draw.choice(["add_members", "search", "open", "other"]), None),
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
    @given(st.randoms(use_true_random=True), st.integers(1, 9))
    def check(draw, iterations):
        player = Player([turn(draw) for _ in range(8)])
        answer, rows = asyncio.run(LedgerAgent(player, Pages(), AgentSettings(iterations)).table(question))
        (table,) = find_tables(answer.response)
        assert tuple(table.header) == question.columns
        assert [list(row) for row in table.rows] == [
            [row[name].value if name in row else "" for name in question.columns] for row in rows
        ]
        for cell in (cell for row in rows for cell in row.values()):
            source = cell.source
            assert source.quote in PAGES[source.url]
            assert any(source.url in text and source.quote in text for text in player.shown)
            assert source.derived or set(re.findall(r"\w+", cell.value.lower())) <= set(
                re.findall(r"\w+", source.quote.lower())
            )
        filled.extend(row for row in rows if "Radius" in row)

    check()
    assert len(filled) > 10  # or the property would hold for want of any cell

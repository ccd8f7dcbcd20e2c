import asyncio
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.standins.agent_runs import compare_in_korean
from tests.standins.model_server import ModelServer, Say, script
from tests.standins.runs import small_benchmark
from transect.models.protocol import Message, Reply, ToolCall
from transect.records import Question, Source, Usage
from transect.systems.agents.builtin import LedgerAgent
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.notes import Notebook
from transect.systems.agents.support import Claim
from transect.systems.settings import AgentSettings
from transect.tables.extract import find_tables
from transect.web.protocol import Hit, Page, PageError

A, B = "https://a.test/page", "https://b.test/"
TEXT = (
    "Election of 2018\n| Region | Winner | Votes |\n| --- | --- | --- |\n"
    "| Norland | [Ada O’Neil](https://a.test/ada) | 1,234,567 |\n| 서울 | 박하나 | 3.5 million |\n"
    "| Ostland | Cy Dow | 888 |\n\nAda was born on 3 March 1970."
)
NORLAND = ["Norland", "2018"]


@pytest.fixture
def evidence():
    evidence = ShownPages()
    evidence.add(A, TEXT, asked_as="https://short.test/x")
    evidence.add(B, "Election of 2022. Sudland chose Bo Ek.")
    return evidence


def new_ledger(evidence, columns, key=(), *, strict=True, prompt="?"):
    return Ledger(Question(task_id="t", prompt=prompt, kind="wide", columns=columns, key=key), evidence, strict=strict)


def election_ledger(evidence, *, strict):
    ledger = new_ledger(
        evidence, ("Region", "Year", "Winner", "Votes", "Born", "Age"), ("Region", "Year"), strict=strict
    )
    ledger.add(NORLAND, A)
    ledger.add(["서울", "2018"], A)
    return ledger


@pytest.fixture
def ledger(evidence):
    return election_ledger(evidence, strict=True)


@pytest.mark.parametrize(
    ("url", "claim", "derived"),
    [
        (A, Claim("Votes", "1234567"), False),
        (A, Claim("Votes", "1234567", "Norland … 1,234,567"), False),
        (A, Claim("Votes", "1234567", "...O'Neil [...] 1,234,567"), False),
        (A, Claim("Votes", "1234567", "Norland cast 1234567 votes"), False),
        (A, Claim("Votes", "1.2 million"), True),
        (A, Claim("Votes", "약 123만 표", "1,234,567"), True),
        (A, Claim("win", "Ada O'Neil", "norland | ada o'neil"), False),
        ("http://www.a.test/page/#top", Claim("Winner", "Ada O’Neil", "[Ada O’Neil](https://a.test/ada)"), False),
        ("https://short.test/x", Claim("Born", "1970년 3월 3일", "born on  3 March\n1970", "derived"), False),
        (A, Claim("Age", "48", "born on 3 March 1970", "derived"), True),
    ],
)
def test_a_right_value_is_taken_however_it_is_written_or_quoted(ledger, url, claim, derived):
    assert ledger.fill(["norland", "2018"], url, claim) == ""
    *_, entry = ledger.rows[0].values()
    assert (entry.value, entry.source.url, entry.source.derived, entry.wording) == (claim.value, A, derived, "")


@pytest.mark.parametrize(
    ("url", "claim", "reason"),
    [
        (A, Claim("Votes", "99", "Norland got 99"), "not in what that page showed"),
        (A, Claim("Votes", "99", "1,234,567 … Norland"), "not in what that page showed"),
        ("https://c.test", Claim("Votes", "1,234,567"), "not been shown"),
        (A, Claim("Votes", "1,234,568", "1,234,567"), "does not have this value"),
        (A, Claim("Votes", "1.3 million", "1,234,567"), "does not have this value"),
        (A, Claim("Votes", "1 million", "1,234,567"), "does not have this value"),
        (A, Claim("Votes", "234", "234"), "does not have this value"),
        (A, Claim("Votes", "99", "1,234,567", "translated"), "does not have this value"),
        (A, Claim("Winner", "Bo Ek", "Ada O’Neil"), "does not have this value"),
        (A, Claim("Born", "1970-03-04", "3 March 1970"), "does not have this value"),
        (A, Claim("Age", "3"), "not found"),
        (A, Claim("Votes", "1", " | "), "a quote must have"),
        (A, Claim("Votes", "3.5 million", "1,234,567 | 서울 | 박하나 | 3.5 million"), "has '1,234,567'"),
        (A, Claim("Votes", "888", "888"), "not about this member"),
        (A, Claim("Winner", "사이 다우", "Cy Dow", "translated"), "not about this member"),
    ],
)
def test_an_unsupported_value_is_refused_for_gold_and_kept_in_an_answer(ledger, evidence, url, claim, reason):
    before = ledger.rows
    with pytest.raises(RejectedEntryError, match=reason):
        ledger.fill(NORLAND, url, claim)
    assert ledger.rows == before
    answering = election_ledger(evidence, strict=False)
    assert reason in answering.fill(NORLAND, url, claim)
    assert (f"| {claim.value} |" in answering.render(), f"| {claim.value} ! |" in answering.status()) == (True, True)
    assert reason in answering.review()


def test_each_part_of_a_key_needs_support(ledger):
    assert ledger.rows[0]["Year"].source.quote == "Election of 2018"
    for key in (["Norland", "2026"], ["Atlantis", "2018"]):
        with pytest.raises(RejectedEntryError, match="does not show"):
            ledger.add(key, A)
    ledger.add(["Norland", "2022"], B)
    ledger.add(["NORLAND", "2022"], B)
    assert [row["Region"].source.url for row in ledger.rows] == [A, A, A]


def test_a_key_part_that_the_question_names_needs_no_page_and_gets_its_wording_later(evidence):
    evidence.add("https://c.test", "Norland\n## Median age\n\nmale: 33 years\n\nfemale: 36 years")
    ledger = new_ledger(evidence, ("지역", "성별", "나이"), ("지역", "성별"), prompt="남성과 여성 각각")
    men, women = ["노를란드", "남성"], ["노를란드", "여성"]
    assert ledger.add(men, A, ["Norland", "male"]) == ledger.add(women, A, ["", "female"]) == []
    ledger.add(men, "https://c.test")
    assert ledger.fill(men, "https://c.test", Claim("나이", "33")) == ""
    assert [cell.wording for cell in ledger.rows[0].values()] == ["Norland", "male", ""]
    with pytest.raises(RejectedEntryError, match="not about this member"):
        ledger.fill(women, "https://c.test", Claim("나이", "33"))


def test_a_grids_value_belongs_to_its_year(ledger, evidence):
    later = ["Norland", "2022"]
    ledger.add(later, B)
    evidence.add("https://c.test", "Norland 2022\n\nVotes: 555")
    evidence.add("https://d.test", "Votes\n| Region | 2018 | 2022 |\n| --- | --- | --- |\n| Norland | 701 | 702 |")
    evidence.add("https://e.test", "Norland\n| Year | Votes |\n| --- | --- |\n| 2018 | 801 |\n| 2022 | 802 |")
    for url, value in (("https://c.test", "555"), ("https://d.test", "702"), ("https://e.test", "802")):
        assert ledger.fill(later, url, Claim("Votes", value)) == ""
        with pytest.raises(RejectedEntryError, match="not about this member"):
            ledger.fill(NORLAND, url, Claim("Votes", value, value))


def test_a_page_about_one_of_a_rows_values_may_fill_that_row(ledger, evidence):
    evidence.add("https://c.test", "Ada O’Neil - Who\n| Field | Value |\n| --- | --- |\n| Born | 3 March 1970, 서울 |")
    ledger.fill(NORLAND, A, Claim("Winner", "에이다 오닐", "Ada O’Neil"))
    assert ledger.fill(NORLAND, "https://c.test", Claim("Born", "1970-03-03")) == ""
    with pytest.raises(RejectedEntryError):
        ledger.fill(["서울", "2018"], "https://c.test", Claim("Born", "1970-03-03"))


URUGUAY, LIST = "https://wiki.test/Uruguay", "https://wiki.test/list"
COUNTRY_PAGES = {
    URUGUAY: "Uruguay - Wiki\n| Field | Value |\n| --- | --- |\n| Capital | Montevideo |\n"
    "| Government | Unitary presidential republic |\n| Declared | 25 August 1825 (from Brazil) |\n"
    "| Independence from Brazil | 27 August 1828 |\n| State religion | None |\n\n"
    "Brazil annexed it in 1821. It has no monarch.\n\n| Neighbour | Border |\n| --- | --- |\n| Brazil | 985 km |\n\n"
    "- Brazil: 2,400 traders\n- 3,100 emigrants, most of them to Brazil",
    LIST: "States\nThe states are Uruguay, Brazil, Zembla, South Zembla and Ruritania.\n"
    "The league's members are Brazil, Zembla and Ruritania.\n\n"
    "| State | Free since | From |\n| --- | --- | --- |\n| South Zembla | 1903 | Zembla |",
}


@pytest.fixture
def countries():
    evidence = ShownPages()
    for url, text in COUNTRY_PAGES.items():
        evidence.add(url, text)
    ledger = new_ledger(evidence, ("국가", "값"))
    for key, names in (("우루과이", []), ("브라질", []), ("젬블라", ["Zembla"]), ("남젬블라", ["South Zembla"])):
        assert ledger.add([key], LIST, names) == []
    return ledger


@pytest.mark.parametrize(
    ("url", "value", "quote", "owner"),
    [
        (URUGUAY, "1825년 8월 25일", "25 August 1825 (from Brazil)", "우루과이"),
        (URUGUAY, "1828년 8월 27일", "", "우루과이"),
        (URUGUAY, "1821년", "Brazil annexed it in 1821", "우루과이"),
        (URUGUAY, "3,100명", "", "우루과이"),
        (URUGUAY, "몬테비데오", "Montevideo", "우루과이"),
        (URUGUAY, "없음", "State religion | None", "우루과이"),
        (URUGUAY, "985km", "", "브라질"),
        (URUGUAY, "2,400명", "2,400 traders", "브라질"),
        (LIST, "1903", "", "남젬블라"),
    ],
)
def test_a_value_has_one_owner(countries, url, value, quote, owner):
    for member in ("우루과이", "브라질", "젬블라", "남젬블라"):
        if member == owner:
            assert countries.fill([member], url, Claim("값", value, quote)) == ""
        else:
            with pytest.raises(RejectedEntryError):
                countries.fill([member], url, Claim("값", value, quote))


@pytest.mark.parametrize("name", ["Uruguay", "Uruguay - Wiki", "Wiki", "Capital"])
def test_a_claimed_name_does_not_open_another_members_page(countries, name):
    assert countries.add(["젬블라"], URUGUAY, [name])
    with pytest.raises(RejectedEntryError, match="not about this member"):
        countries.fill(["젬블라"], URUGUAY, Claim("값", "몬테비데오", "Capital | Montevideo", "derived"))


def test_a_translation_keeps_the_pages_wording_and_a_derived_value_has_none(countries):
    def wording(*claim):
        countries.fill(["우루과이"], URUGUAY, Claim("값", *claim))
        return countries.rows[0]["값"].wording

    assert wording("몬테비데오", "Capital | Montevideo") == "Montevideo"
    assert wording("presidential system", "unitary presidential republic", "translated") == (
        "Unitary presidential republic"
    )
    assert wording("공화국", "It has no monarch", "derived") == ""
    assert countries.rows[2]["국가"].wording == "Zembla"
    with pytest.raises(RejectedEntryError, match="says something else"):
        wording("칠레", "Brazil", "translated")


@pytest.mark.parametrize("value", ["None", "없음", "No value"])
@pytest.mark.parametrize("quote", ["", "It has no monarch"])
def test_a_cell_can_hold_that_no_value_exists(countries, value, quote):
    assert countries.fill(["우루과이"], URUGUAY, Claim("값", value, quote)) == ""
    assert f"| 우루과이 | {value} |" in countries.render()


def test_a_quoted_list_supports_a_yes_for_those_on_it_and_a_no_for_the_others(countries):
    members = "members are Brazil, Zembla and Ruritania"
    assert countries.fill(["우루과이"], LIST, Claim("값", "아니요", members, "derived")) == ""
    assert countries.fill(["브라질"], LIST, Claim("값", "예", members)) == ""
    for key, value, quote in (
        ("브라질", "아니요", members),
        ("브라질", "아니요", "members are … Zembla and Ruritania"),
        ("우루과이", "예", members),
    ):
        with pytest.raises(RejectedEntryError):
            countries.fill([key], LIST, Claim("값", value, quote, "derived"))


def test_a_cell_can_be_given_up_and_a_member_removed(ledger):
    assert ledger.fill(NORLAND, "", Claim("Age", "unknown")) == "left blank"
    assert (ledger.remaining, "| Norland | 2018 | ? | ? | ? |  |" in ledger.status()) == (7, True)
    ledger.remove(NORLAND)
    assert [row["Region"].value for row in ledger.rows] == ["서울"]


def test_a_members_link_is_kept_until_its_row_is_finished(evidence):
    ledger = new_ledger(evidence, ("당선자", "득표수"))
    ledger.add(["에이다 오닐"], A, ["Ada O’Neil"])
    assert ledger.links == ["https://a.test/ada"]
    ledger.fill(["에이다 오닐"], A, Claim("득표수", "1,234,567"))
    assert (ledger.links, ledger.status().splitlines()[1:]) == ([], ["Finished: 에이다 오닐"])


def test_a_large_table_shows_what_remains_first():
    evidence = ShownPages()
    evidence.add(A, "\n".join(["Units", *(f"unit{n}x weighs {n}" for n in range(100))]))
    ledger = new_ledger(evidence, ("Name", "Weight"))
    for n in range(100):
        ledger.add([f"unit{n}x"], A)
    for n in range(99):
        ledger.fill([f"unit{n}x"], A, Claim("Weight", str(n), f"unit{n}x weighs {n}"))
    lines = ledger.status().splitlines()
    assert (lines[3], len(lines) < 70, lines[-1].endswith("unit98x")) == ("| unit99x | ? |", True, True)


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


def test_a_report_cites_only_notes_that_exist(evidence):
    notebook = Notebook(evidence)
    notebook.add("Bo won.", B, "chose Bo Ek")
    notebook.add("Ada was born in 1970.", A, "born … March 1970")
    assert notebook.notes[1].source == Source(url=A, quote="born … March 1970")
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

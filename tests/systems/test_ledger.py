import pytest

from transect.records import Question, Source
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.notes import Notebook
from transect.systems.agents.support import Claim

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


def test_a_report_cites_only_notes_that_exist(evidence):
    notebook = Notebook(evidence)
    notebook.add("Bo won.", B, "chose Bo Ek")
    notebook.add("Ada was born in 1970.", A, "born … March 1970")
    assert notebook.notes[1].source == Source(url=A, quote="born … March 1970")
    with pytest.raises(RejectedEntryError):
        notebook.add("Bo is tall.", B, "Bo is tall")
    assert notebook.cite("x [N2]. y [N1, N2]. z [N3] a[1]") == f"x [1]({A}). y [2]({B}) [1]({A}). z a[1]"

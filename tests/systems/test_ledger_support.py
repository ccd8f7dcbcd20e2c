"""What a strict ledger takes into a gold, and what it refuses, on model-written pages."""

import pytest

from transect.records import Question
from transect.systems.agents.evidence import RejectedEntryError, ShownPages
from transect.systems.agents.ledger import Ledger
from transect.systems.agents.support import Claim

LAKES = ("Alder", "Birk", "Corve", "Dunn")
TABLE = """Lakes
| Lake | Flows into | Area (km²) | Depth | Navigable | Dam | Island |
| --- | --- | --- | --- | --- | --- | --- |
| Alder | Ems | 412 | 88 | Yes | No | Holm |
| Birk | Alder | 1,250 | 31 | No | Yes | None |
| Esk | Corve | 905 | 12 | No | No | Ey |"""
INFOBOX = """Alder - Wiki
| Field | Value |
| --- | --- |
| Area | 412 km² |
| Depth | 88 m |
| Frozen | Yes |
| Outflow | Ems |

Salty: no

Its shore has 39,100 trees."""
PROSE = """Lakes
Alder freezes for 120 days, while Birk freezes for 45 days. Alder, Birk and Corve were mapped in 1904.

The treaty covers Alder, Birk and Corve. Dunn is small.

## Birk

It lies 18 km from Alder.

## Esk

It was named in 1799."""
LISTS = """Lakes
- Corve
  - Depth: 140 m
- Birk
  - Depth: 31 m

Protected:

- Alder
- Birk
- Corve"""
ACROSS = "Lakes\n| | Alder | Birk |\n| --- | --- | --- |\n| Fish | pike | trout |"


def is_taken(page, member, claim, members=LAKES, language="en", same_site=""):
    pages = ShownPages()
    pages.add("https://list.test/", "All\n" + ", ".join(members))
    pages.add("https://wiki.test/page", page)
    pages.add("https://wiki.test/other", same_site)
    question = Question(task_id="t", prompt="?", kind="wide", columns=("Lake", claim[0]), language=language)
    ledger = Ledger(question, pages, strict=True)
    for name in members:
        ledger.add([name], "https://list.test/")
    try:
        ledger.fill([member], "https://wiki.test/page", Claim(*claim))
    except RejectedEntryError:
        return False
    return True


@pytest.mark.parametrize(
    ("page", "column", "right", "wrong", "quote"),
    [
        (TABLE, "Area", "412", "88", ""),
        (TABLE, "Depth (m)", "88", "412", "Alder | Ems | 412 | 88"),
        (TABLE, "Navigable", "Yes", "No", ""),
        (TABLE, "Navigable", "Yes", "No", "Alder | Ems | 412 | 88 | Yes | No"),
        (TABLE, "섬", "홀름", "없음", "Holm"),
        (INFOBOX, "Area", "412", "88", ""),
        (INFOBOX, "동결", "예", "아니요", "Frozen | Yes"),
        (INFOBOX, "염호", "아니요", "예", "Salty: no"),
        (INFOBOX, "유출", "엠스강", "없음", "Outflow | Ems"),
        (PROSE, "Ice days", "120", "45", ""),
    ],
)
def test_a_value_that_the_page_contradicts_is_refused(page, column, right, wrong, quote):
    assert [is_taken(page, "Alder", (column, value, quote)) for value in (right, wrong)] == [True, False]


@pytest.mark.parametrize(
    ("page", "claim", "owners"),
    [
        (TABLE, ("Size", "905"), []),
        (TABLE, ("Size", "900", "Ey", "derived"), []),
        (TABLE, ("섬", "홀름", "Alder … Holm", "translated"), ["Alder"]),
        (TABLE, ("Size", "2,500", "Holm … 1,250", "derived"), ["Birk"]),
        (ACROSS, ("어종", "송어", "pike … trout", "translated"), ["Birk"]),
        (PROSE, ("Ice days", "45", "Alder freezes for … 45 days"), ["Birk"]),
        (PROSE, ("Mapped", "1904"), ["Alder", "Birk", "Corve"]),
        (PROSE, ("Distance", "18 km"), ["Birk"]),
        (PROSE, ("Named", "1799", "It was named in 1799"), []),
        (PROSE, ("Treaty", "Yes", "covers Alder, Birk and Corve", "derived"), ["Alder", "Birk", "Corve"]),
        (LISTS, ("Depth", "140"), ["Corve"]),
        (LISTS, ("Depth", "31", "Depth: 31 m"), ["Birk"]),
        (LISTS, ("Protected", "No", "- Alder\n- Birk", "derived"), ["Dunn"]),
    ],
)
def test_a_value_is_taken_only_for_its_owners(page, claim, owners):
    assert [lake for lake in LAKES if is_taken(page, lake, claim)] == owners


def test_a_number_rounded_to_one_digit_needs_a_quote_or_its_columns_name():
    claims = [("Trees", "39,000"), ("Trees", "40,000", "39,100 trees"), ("Area", "400"), ("Fish", "40,000")]
    assert [is_taken(INFOBOX, "Alder", claim) for claim in claims] == [True, True, True, False]


@pytest.mark.parametrize(
    ("page", "taken"),
    [
        ("Sudan\n\nIt has 77 towns.", True),
        ("South Sudan\n\nIt has 77 towns.", False),
        ("Chad\n\nIt borders Sudan.\n\nIt has 77 towns.", False),
        ("Chad\n\nIt lies west of Sudan and has 77 towns.", False),
        ("Chad\n| Neighbour | Size |\n| --- | --- |\n| Sudan | 77 towns |", True),
        ("Africa\n| State | Size |\n| --- | --- |\n| South Sudan | 77 towns |", False),
        ("Africa\n\nSudan has 77 towns.", True),
    ],
)
def test_a_country_outside_the_table_keeps_its_own_values(page, taken):
    assert is_taken(page, "수단", ("도시", "77", "77 towns"), members=("수단", "케냐"), language="ko") == taken


@pytest.mark.parametrize(
    ("language", "written", "others", "right", "wrong"),
    [
        ("de", "1,250", "2.5 and 3.75", "1.250", "1,25"),
        ("de", "1.250", "2,5 und 3,75", "1250", "1,25"),
        ("de", "1.250", "Version 2.0", "1250", "1,25"),
        ("en", "242.083", "2,5 und 1.084.831", "242,083", "242"),
        ("ko", "242.083", "2,5 und 3,75", "242,083명", "242.083"),
    ],
)
def test_numbers_are_read_by_the_decimal_mark_of_the_page_or_its_site(language, written, others, right, wrong):
    for page, same_site in ((f"Alder\n\n{written}\n\n{others}", ""), (f"Alder\n\n{written}", others)):
        taken = [is_taken(page, "Alder", ("N", value), LAKES, language, same_site) for value in (right, wrong)]
        assert taken == [True, False]

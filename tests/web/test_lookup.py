import asyncio

import pytest

from tests.standins.site import Served, Site
from transect.cells import compare_cell
from transect.errors import ServiceError
from transect.records import Question
from transect.systems.lookup import Lookup
from transect.tables.extract import find_tables
from transect.web.connect import open_web


def table(*rows):
    header, *body = (row.split("|") for row in rows)
    return "<table><tr><th>" + "<th>".join(header) + "".join("<tr><td>" + "<td>".join(row) for row in body) + "</table>"


def ask(pages, prompt, columns="", key=1, language=""):
    names = tuple(columns.split("|")) if columns else ()
    question = Question(task_id="t", prompt=prompt, kind="wide" if names else "deep", columns=names, key=names[:key])
    question = question.replace(language=language)

    async def work():
        with Site(pages) as site:
            async with open_web(site.settings()) as web:
                return await Lookup(web).answer(question, 2)

    return asyncio.run(work())


def rows(answer):
    return ["|".join(row) for row in find_tables(answer.response)[0].rows]


def test_it_joins_tables_and_infoboxes_on_the_key():
    pages = {
        "/list": "<title>Lighthouses of Norland</title>"
        + table("Lighthouse|Built", "<a href=/1>Ash Point</a>|1851", "Birch Rock|1872<sup class=reference>[2]</sup>")
        + table("Lighthouse|Built", "<a href=/gone>Cedar Head</a>|unknown")
        + table("Ferry|Built", "Gull|1990"),
        "/heights": "<title>Tall towers</title>Norland and beyond"
        + table("Height (m)|Lighthouse name", "31|BIRCH ROCK", "24|Ash Point", "70|Far Away"),
        "/1": "<title>One</title><table><tr><th>Keeper<td>A. Lind<tr><th>Built<td>1999</table>",
        "/2": "<title>Birch Rock</title><dl><dt>Range<dd>9<dt>Keeper<dd>B. Moe</dl>",
    }
    answer = ask(pages, "List the lighthouses of Norland. Give a table.", "Lighthouse|Year built|Height (m)|Keeper")
    assert rows(answer) == ["Ash Point|1851|24|A. Lind", "Birch Rock|1872|31|B. Moe", "Cedar Head|||"]
    assert (answer.repeat, answer.stop, answer.usage.calls) == (2, "answered", 0)
    assert answer.usage.tool_calls == len(answer.trace)
    assert any("B. Moe" in step.output and step.urls[0].endswith("/2") for step in answer.trace)
    assert [step.error for step in answer.trace if step.error] == ["the site answered HTTP 404"]


def test_pages_are_read_in_the_tasks_language():
    html = "<title>Leuchttürme</title>" + table("Turm|Wärter", "Nord|keine Angabe", "Süd|Lind")
    assert rows(ask({"/a": html}, "Nenne alle Leuchttürme.", "Turm|Wärter", language="de")) == ["Nord|", "Süd|Lind"]


def test_a_grid_with_spans_and_banners():
    html = """<title>지역별 선거 결과</title><table><tr><th>지역<th>연도<th>당선자 이름<tr><td colspan=3>북부
        <tr><td rowspan=2>가람<td>2018<td>김하나<tr><td>2022<td>이두리</table>"""
    answer = ask({"/a": html}, "지역별 선거 결과를 정리하세요.", "지역|연도|당선자", key=2)
    assert rows(answer) == ["가람|2018|김하나", "가람|2022|이두리"]


def test_an_unnamed_key_and_another_unit():
    html = "<title>Towns</title>" + table("No.|Name|Population (thousands)|Area 2010|Mayor", "1|Elm|12.5|9|Kim")
    (row,) = rows(ask({"/a": html}, "All towns", "Town|Population|Area 2020|Mayor"))
    town, population, area, mayor = row.split("|")
    assert (town, area, mayor) == ("Elm", "", "Kim")
    assert compare_cell("12500", population, kind="number").match


def test_with_no_fitting_table_the_answer_is_empty():
    answer = ask({"/a": "<title>Towns</title>" + table("Dish|Price", "Soup|3")}, "All towns", "Town|Mayor")
    assert (answer.response, answer.stop) == ("", "nothing found")


def test_a_deep_task_gets_cited_extracts():
    fact = "Tidal turbines lose output when barnacles foul their blades."
    pages = {"/a": f"<title>Turbines</title><p>{fact}<p>Subscribe to our newsletter for weekly offers and news."}
    response = ask(pages, "Why do tidal turbines lose output?").response
    assert response.startswith(f"{fact} (http://127.0.0.1:")
    assert "Subscribe" not in response
    assert ask(pages, "Why do bridges sway?").response == ""


def test_an_outage_is_not_an_empty_answer():
    with pytest.raises(ServiceError):
        ask({"/search": Served("", 400)}, "All towns", "Town|Mayor")

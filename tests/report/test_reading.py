"""The report as a reader meets it: large tables, partly graded benchmarks, long lists and a phone."""

import pytest

from tests.report.folders import score
from transect.records import Answer, Benchmark, Column, Table, Task
from transect.report.html import write_report
from transect.tables.render import to_markdown

expect = pytest.importorskip("playwright.sync_api").expect

PHONE = {"viewport": {"width": 390, "height": 800}}
BEST, SECOND, THIRD = (f"research_agent_with_a_very_long_name_{name}_20260101" for name in ("best", "second", "third"))
LARGE = Table(
    columns=(Column(name="年份"), *(Column(name=f"第{n}项指标的说明", kind="exact") for n in range(19))),
    key=("年份",),
    rows=tuple((str(1880 + row), *["这是一段比较长的中文说明文字"] * 19) for row in range(141)),
)
SMALL = Table(
    columns=(Column(name="Town"), Column(name="Known for", kind="text")),
    key=("Town",),
    rows=(("Fowey", "a harbour for china clay"), ("Dunwich", "a drowned port")),
)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Of 150 tasks, `large` and three of the twelve on sports are answered. THIRD lacks one more."""
    tasks = [Task(id="large", prompt="Fill it in. " * 200 + "Lastly, zymurgy.", gold=LARGE, category="Economy")]
    tasks += [Task(id=f"t{n}", prompt="p", gold=SMALL, category="Sports" if n < 12 else "Other") for n in range(149)]
    tasks.append(tasks.pop(0))  # so that an answered task follows the unanswered ones

    def answers(second_value, count):
        table = to_markdown(SMALL.names, [SMALL.rows[0], ("Dunwich", second_value)])
        small = [Answer(task_id=f"t{n}", response=table) for n in range(count)]
        return [Answer(task_id="large", response=to_markdown(LARGE.names, LARGE.rows)), *small], ()

    systems = {BEST: answers("a drowned port", 3), SECOND: answers("lost to the sea", 3), THIRD: answers("", 2)}
    return score(tmp_path_factory.mktemp("reading"), systems, Benchmark(name="b", tasks=tuple(tasks))) / "report.html"


def right_edge(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"]


@pytest.mark.parametrize("options", [{}, PHONE], ids=["desktop", "phone"])
def test_a_large_table_keeps_its_header_and_key_in_sight(report, visit, options):
    page = visit(report, "#/task?id=large", **options)
    row = page.locator(".diff tbody tr").nth(120)
    cell = row.locator("td").last
    cell.click()
    for part in (page.locator(".diff thead th").last, row.locator("th"), cell):
        expect(part).to_be_in_viewport(ratio=0.9)
    expect(row.locator("th")).to_contain_text("2000")
    assert cell.locator(".value").bounding_box()["height"] < 45  # two lines at most
    page.evaluate("scrollTo(0, 1e6)")
    header, top_bar = (page.locator(part).last.bounding_box() for part in (".diff thead th", ".top"))
    assert header["y"] >= top_bar["height"]
    panel = page.locator(".inspector")
    expect(panel).to_contain_text("Row2000")
    panel.get_by_role("button", name="Close").click()
    cell.click()
    for reopen in (cell.click, lambda: page.keyboard.press("Enter")):
        page.keyboard.press("Escape")
        expect(panel).to_be_hidden()
        reopen()
        expect(panel).to_be_visible()


def test_counts_are_of_graded_tasks_and_the_unsure_range_comes_first(report, visit):
    page = visit(report)
    expect(page.locator(".report-title")).to_contain_text("150 tasks, 4 graded")
    expect(page.locator("figure tr", has_text="Sports")).to_contain_text("2 to 3 of 12 tasks graded")
    # On the three common tasks, it has one whole table and two of which one row in two is unsure.
    expect(page.locator(".definition")).to_contain_text(f"could put {SECOND} anywhere from 66.7 to 100.0")
    expect(page.locator(".definition")).to_contain_text("Row-F1 counts a row only if")
    expect(page.locator(".unsettled")).to_have_text(["unsure: 66.7 to 100.0"])
    expect(page.locator(".unsettled")).to_be_in_viewport()
    page.get_by_role("link", name="Tasks", exact=True).click()
    expect(page.get_by_role("status")).to_have_text(
        "Listing 150 tasks. Row-F1 is known on 4 of them, 3 for every system."
    )
    expect(page.locator(".tasks tbody th a").nth(3)).to_have_text("large")
    page.get_by_label("Search tasks").fill("zymurgy")
    expect(page.get_by_role("status")).to_have_text("Row-F1 on 1 of 150 tasks.")


def test_back_returns_to_the_same_place_in_a_list(report, visit):
    page = visit(report, "#/tasks")
    page.get_by_role("button", name="Show more").click()
    link = page.locator(".tasks tbody th a").nth(131)
    for go_back in (page.go_back, page.locator(".steps a").first.click):
        link.scroll_into_view_if_needed()
        position = page.evaluate("scrollY")
        link.click()
        expect(page.locator("h1.task")).to_have_text("t130")
        go_back()
        expect(link).to_be_in_viewport()
        assert page.evaluate("scrollY") == position


def test_compare_runs_one_way_and_keeps_the_other_system(report, visit):
    page = visit(report, "#/compare")
    evidence, gaps = page.locator("#explorer .evidence"), page.locator("td.gap:is(.up, .down)")
    expect(evidence).to_contain_text(f"{BEST} minus {SECOND} is +37.5 points")
    page.get_by_role("button", name="Swap").click()
    expect(evidence).to_contain_text(f"{SECOND} minus {BEST} is −37.5 points")
    expect(gaps).to_have_text(["−50.0"] * 3)
    page = visit(report, "#/compare")
    page.get_by_label("System B").select_option(THIRD)
    expect(page.locator("#explorer h1")).to_have_text(f"{THIRD} against {SECOND}")


def test_long_names_leave_the_scores_on_a_phones_screen(report, visit):
    page = visit(report, **PHONE)
    assert right_edge(page.locator(".leaderboard td.graded").first) <= 390
    for view in ("Tasks", "Compare"):
        page.get_by_role("link", name=view, exact=True).click()
        expect(page.locator(".top [aria-current]")).to_have_text(view)
        assert right_edge(page.locator(".tasks tbody tr").first.locator("td").last) <= 390
        assert page.locator(".tasks tbody th").first.bounding_box()["width"] > 300
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_short_name_stays_on_one_line_at_any_width(results, visit):
    page = visit(results / "report.html")
    for width in (390, 700, 980, 1100):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator(".leaderboard tbody th a").first.bounding_box()["height"] < 30


def test_missed_criteria_by_weight_and_across_tasks(results, visit):
    page = visit(results / "report.html")
    page.get_by_role("link", name="Criteria", exact=True).click()
    expect(page.get_by_role("status")).to_contain_text("0 criteria")
    page.get_by_label("System").select_option("hasty")
    expect(page.locator(".missed td")).to_have_text(["+10", "50.0"] * 2 + ["−5", "25.0"] * 2)
    page.get_by_label("Axis").select_option("factual-accuracy")
    page.locator(".missed a").last.click()
    expect(page.locator("h1.task")).to_have_text("essay-1")
    expect(page.locator(".criterion .weight")).to_have_text(["Weight +10", "Weight −5"])
    page.get_by_role("button", name="All criteria").click()
    expect(page.locator(".criterion .weight")).to_have_text(["Weight +10", "Weight +10", "Weight −5"])
    page.get_by_label("Order").select_option("By axis")
    expect(page.locator(".criterion .weight")).to_have_text(["Weight +10", "Weight −5", "Weight +10"])
    page.get_by_role("link", name="← Missed criteria").click()
    expect(page.locator(".missed tbody tr")).to_have_count(2)


def test_a_report_without_gold_warns_of_ids_that_name_the_hidden_subject(tmp_path, caplog):
    tasks = tuple(Task(id=name, prompt="p", gold=SMALL.replace(entity="Ada Voss")) for name in ("1", "2_ada_voss"))
    folder = score(tmp_path, {"a": ([Answer(task_id="1", response="")], ())}, Benchmark(name="b", tasks=tasks))
    assert "hides" not in caplog.text
    write_report(folder, gold=False)
    assert "ids of 1 task in it name the subject that the question hides, as '2_ada_voss' does" in caplog.text

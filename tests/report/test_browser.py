import shutil

import pytest

from tests.report.folders import BENCHMARK, answers, pair, regrade, score, verdicts
from transect.records import Answer, Benchmark, CellNote, Column, Criterion, Rubric, Source, Step, Table, Task, Verdict
from transect.report.html import write_report
from transect.tables.render import to_markdown

expect = pytest.importorskip("playwright.sync_api").expect

# Every address is one that can never resolve, and the browser is offline besides.
HOSTILE = (
    "</script><script>window.hit=1</script><img src=x onerror=window.hit=1><!-- \"' onmouseover=window.hit=1 "
    "[a](javascript:window.hit=1) ![b](https://remote.invalid/b.png) <style>*{display:none}</style>"
)


def test_from_the_leaderboard_to_a_cell_and_its_trace(results, visit):
    page = visit(results / "report.html")
    page.locator(".leaderboard").first.get_by_role("link", name="hasty").click()
    page.get_by_role("link", name="towns-2", exact=True).click()
    expect(page.locator(".diff tbody th small")).to_have_text(
        ["✕ has errors"] * 2 + ["✓ right"] * 3 + ["− missing", "+ extra"]
    )
    page.locator(".diff td").first.focus()
    page.keyboard.press("ArrowRight")
    for text in ("wrong", "1102", "1999", "Rule", "retrieved but misread", "SOURCEQUOTE"):
        expect(page.locator(".inspector")).to_contain_text(text)
    page.get_by_role("button", name="Blank cells 1").click()
    page.reload()
    expect(page.locator(".diff tbody tr")).to_have_count(1)
    expect(page.locator("td.blank")).to_contain_text("GOLDCODE2x1")
    page.get_by_role("link", name="Trace").click()
    page.locator(".trace summary").click()
    expect(page.locator(".trace .raw")).to_contain_text("TRACETEXT")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".headline").first).to_be_visible()


def test_search_filters_and_sorting_live_in_the_address(results, visit):
    page = visit(results / "report.html", "#/tasks")
    names = page.locator(".tasks tbody th a")
    page.get_by_label("Search tasks").fill("강원")
    expect(names).to_have_text(["towns-3"])
    expect(page.locator(".snippet bdi")).to_have_attribute("lang", "ko")
    page.get_by_label("Search tasks").fill("")
    page.get_by_label("Category").select_option("places")
    page.get_by_label("Outcome").select_option("Reached the iteration limit")
    for _ in range(2):
        page.get_by_role("button", name="Task").click()
    shared = visit(results / "report.html", page.url[page.url.index("#") :])
    expect(shared.locator(".tasks tbody th a")).to_have_text(["towns-8", "towns-4"])
    shared.get_by_role("link", name="towns-8").click()
    shared.get_by_role("link", name="Next").click()
    expect(shared.locator("h1.task")).to_have_text("towns-4")
    shared.get_by_role("link", name="← Tasks").click()
    expect(shared.get_by_label("Category")).to_have_value("places")


def test_two_systems_side_by_side(results, visit):
    page = visit(results / "report.html")
    page.get_by_role("link", name="Compare").click()
    expect(page.locator("#explorer .evidence")).to_contain_text("careful minus hasty is +50.0 points")
    expect(page.locator(".gaps")).to_contain_text("careful higher on 12 tasks")
    page.get_by_label("Group").select_option("Deep tasks")
    page.get_by_role("link", name="essay-0").click()
    expect(page.locator(".report")).to_have_count(2)
    expect(page.locator(".report").first).not_to_contain_text("REASONING")
    page.locator(".quote").first.click()
    assert "".join(page.locator("mark.current").all_inner_texts()) == "Moon pulls the oceans"
    page.get_by_role("button", name="they differ 2").click()
    expect(page.locator(".criterion .tag")).to_have_text(
        ["✕ not met", "✓ met", "! negative, met", "✓ negative, not met"]
    )


def test_a_persons_verdict_overrides_the_judges_in_every_view(results, tmp_path, visit):
    def cleared(grade):
        person = Verdict(task_id=grade.task_id, criterion_id="critid-myth", met=False, judge="reviewer", person=True)
        return grade.replace(verdicts=(*grade.verdicts, person)) if grade.task_id == "essay-0" else grade

    folder = shutil.copytree(results, tmp_path / "copy")
    regrade(folder / "hasty", cleared)
    page = visit(write_report(folder))
    expect(page.locator(".negative-criteria tbody tr")).to_have_count(1)
    page.locator(".negative-criteria a").click()
    expect(page.locator("h1.task")).to_have_text("essay-1")
    expect(page.locator(".criterion .tag")).to_have_text(["! negative, met"])
    page.get_by_role("link", name="Previous").click()
    expect(page.locator(".criterion", has_text="the wind")).to_contain_text("✓ negative, not met decided by reviewer")
    page.evaluate("location.hash = '/tasks?board=deep&system=hasty&outcome=negative'")
    expect(page.locator(".tasks tbody th a")).to_have_text(["essay-1"])


def test_a_narrow_dark_page_fits_and_the_overview_needs_no_script(results, visit):
    small = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    page = visit(results / "report.html", **small)
    for fragment, part in (
        ("", ".summary"),
        ("/compare", ".gaps"),
        ("/task?id=towns-1&vs=hasty", ".diff"),
        ("/task?id=essay-1", ".report"),
    ):
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        expect(page.locator(part).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 26)")
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(248, 247, 244)")
    plain = visit(results / "report.html", java_script_enabled=False)
    assert "100.0" in plain.locator(".leaderboard").first.inner_text()


def test_views_without_detail(tmp_path, visit):
    systems = pair() | {"hasty": (list(answers(True, 0, 0))[1:12], list(verdicts(True))[1:])}
    folder = score(tmp_path, systems)
    page = visit(write_report(folder), "#/task?id=towns-0&system=hasty")
    steps = {
        "/task?id=towns-0&system=hasty": "gave no answer",
        "/task?id=essay-0&system=hasty": "not counted as zero",
        "/task?id=essay-1&system=hasty": "Only verdicts were given",
        "/tasks?board=deep&system=hasty": "not graded",
        "/task?id=absent&board=constructor": "no such task",
    }
    for fragment, text in steps.items():
        page.evaluate("fragment => { location.hash = fragment }", fragment)
        expect(page.locator("#explorer")).to_contain_text(text)
    bare = visit(write_report(folder, gold=False, out=tmp_path / "bare.html"), "#/task?id=towns-1&system=hasty")
    expect(bare.locator("#explorer")).to_contain_text("scores only")
    expect(bare.locator(".side")).to_contain_text("50.0")


def test_hostile_text_stays_text_everywhere(tmp_path, visit):
    source = (Source(url="javascript:window.hit=1", quote=HOSTILE),)
    columns = (Column(name="constructor"), Column(name=HOSTILE, kind="exact"))
    table = Table(
        columns=columns,
        key=("constructor",),
        rows=(("a", HOSTILE),),
        notes=(CellNote(row=0, column="constructor", sources=source),),
    )
    rubric = Rubric(
        criteria=(
            Criterion(id="__proto__", text=HOSTILE, weight=-1, axis=HOSTILE, sources=source),
            Criterion(id="b", text="b", weight=1),
        )
    )
    tasks = (
        Task(id=HOSTILE, prompt=HOSTILE, gold=table, category=HOSTILE),
        Task(id="other", prompt="p", gold=table, category="plain"),
        Task(id="deep", prompt=HOSTILE, gold=rubric),
    )
    trace = (Step(turn=1, tool=HOSTILE, arguments={"q": HOSTILE}, output=HOSTILE, urls=("javascript:window.hit=1",)),)
    reply = f"{to_markdown(table.names, [('a', 'x' + HOSTILE)])}\n\n{HOSTILE}"
    given = [Answer(task_id=task.id, response=reply, error=HOSTILE, trace=trace, flags=(HOSTILE,)) for task in tasks]
    judged = [
        {
            "task_id": "deep",
            "criterion_id": name,
            "met": True,
            "judge": HOSTILE,
            "explanation": HOSTILE,
            "quote": HOSTILE,
        }
        for name in ("__proto__", "b")
    ]
    folder = score(tmp_path, {HOSTILE: (given, judged), "plain": (given, judged)}, Benchmark(name=HOSTILE, tasks=tasks))
    page = visit(write_report(folder))

    def inert(part):
        expect(page.locator(part).first).to_contain_text("<script>window.hit=1</script>")
        assert page.locator("main :is(script, img, style, [onerror], [onmouseover])").count() == 0
        assert all(
            href.startswith(("#", "https://"))
            for href in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
        )
        assert page.evaluate("window.hit") is None

    inert(".report-title")
    page.get_by_role("link", name="Compare").click()
    inert(".tasks")
    page.locator(".tasks tbody th a", has_text="script").click()
    page.locator(".diff td").first.click()
    inert(".inspector")
    for tab, part in (("Whole reply", ".raw"), ("Trace", ".trace")):
        page.get_by_role("link", name=tab).click()
        inert(part)
    page.evaluate("location.hash = '/task?id=deep'")
    inert(".prose")
    inert(".criteria")
    expect(page.locator(".prose")).to_contain_text("[image not loaded: b]")


def test_gold_rows_in_another_order_show_the_right_missing_row(tmp_path, visit):
    task = BENCHMARK.tasks[0]
    turned = task.replace(gold=task.gold.replace(rows=task.gold.rows[::-1], notes=()))
    for name, flaws, version in (("careful", False, turned), ("hasty", True, task)):
        given = {name: ([next(answers(flaws, 0, 0))], ())}
        folder = score(tmp_path / name, given, Benchmark(name="coast", tasks=(version,)))
        shutil.copytree(folder / name, tmp_path / "both" / name)
    page = visit(write_report(tmp_path / "both"), "#/task?id=towns-0&system=hasty&vs=careful")
    expect(page.locator(".diff")).to_have_count(2)
    expect(page.locator("tr.missing")).to_contain_text("Fowey")

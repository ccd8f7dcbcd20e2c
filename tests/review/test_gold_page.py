"""Editing a gold table on the tasks page, and applying several files from one page."""

import pytest

from tests.report.folders import deep_task
from tests.review.page_actions import expect, load, press, ready, save, write
from tests.review.test_gold_edits import EDITS, TASK
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.records import Benchmark
from transect.review.pages.tasks import write_tasks_page
from transect.review.tasks.apply import apply_gold_edits
from transect.review.tasks.gold_edits import edit_gold

TASKS = (TASK.replace(approved_by=""), deep_task(0), deep_task(1))


@pytest.fixture
def page(tmp_path, visit):
    save_benchmark(Benchmark(name="b", tasks=TASKS), tmp_path / "bench")
    write_tasks_page(tmp_path / "bench", tmp_path / "page.html")
    return ready(visit(tmp_path / "page.html"))


@pytest.fixture
def apply(tmp_path, cli):
    """Applies a file. Gives the benchmark's tasks, or the error."""

    def run(path):
        done = cli("build", "apply", tmp_path / "bench", path, "--reviewer", "B")
        return done.stderr if done.returncode else load_benchmark(tmp_path / "bench").tasks

    return run


def click(page, name):
    page.get_by_role("button", name=name).click()


def click_cell(page, row, column):
    page.locator(".gold tbody tr").nth(row).locator("td").nth(column).click()


def enter(page, *texts):
    """Fill the open form's fields, where None leaves one alone, and press Enter."""
    for box, text in zip(page.locator("dialog[open] textarea").all(), texts, strict=False):
        if text is not None:
            box.fill(text)
    press(page, "Enter")


def test_each_kind_of_gold_edit_reaches_the_benchmark(page, apply, visit, tmp_path):
    click_cell(page, 0, 0)
    enter(page, "Cedar")
    expect(page.locator("dialog .problem")).to_have_text("Another row has this key.")
    enter(page, "Aspen")
    press(page, "ArrowRight", "ArrowRight", "Enter")
    enter(page, "1250")
    click_cell(page, 2, 1)
    enter(page, None, "Uplands")
    click_cell(page, 1, 0)
    click(page, "Remove the row")
    click(page, "Add a row")
    enter(page, "Elm", "North")
    click(page, "Tolerance of People")
    enter(page, "0")
    saved = save(page, tmp_path)

    page = ready(visit(tmp_path / "page.html"))
    load(page, saved)
    expect(page.locator(".gold td:nth-child(2) .aliases")).to_have_text(
        ["also Uplands", "also Down", "also Uplands", "also Uplands"]
    )
    press(page, "a")
    edited = apply(save(page, tmp_path))[0]
    assert (edited.content_hash, edited.approved_by) == (edit_gold(TASK, EDITS).content_hash, "B")


def test_stray_typing_decides_nothing(page):
    click_cell(page, 0, 0)
    page.keyboard.type("Armstrong")
    expect(page.get_by_label("The right value")).to_have_value("Armstrong")
    press(page, "Escape")
    for word, after_click in (("Armstrong", False), ("armstrong", False), ("radar", True), ("edward", True)):
        press(page, "Escape")
        if after_click:
            page.get_by_text("List the towns.").click()
        page.keyboard.type(word)
        expect(page.locator(".status")).to_contain_text("looked like typing")
        expect(page.locator(".progress-count")).to_have_text("0 of 3")
        expect(page.locator(".save-status")).to_be_empty()
    page.get_by_text("List the towns.").click()
    press(page, "a")  # one key alone is still a shortcut
    expect(page.locator(".progress-count")).to_have_text("1 of 3")


def test_a_second_file_leaves_the_benchmark_as_the_page_shows(page, apply, tmp_path):
    click_cell(page, 0, 2)
    enter(page, "1250")
    press(page, "a", "j", "e")
    write(page, "Explains something else")
    press(page, "Enter", "j", "d")
    for text in ("Names the Sun", "Gives a table"):
        press(page, "+")
        write(page, text)
        page.get_by_label("Weight").fill("2")
        press(page, "Enter")
    press(page, "a", "r")
    first = save(page, tmp_path / "first")
    towns, essay = apply(first)
    assert towns.gold.rows[0][2] == "1250"
    ids = {criterion.text: criterion.id for criterion in essay.gold.criteria}

    press(page, "x", "ArrowLeft", "j")
    click(page, "Restore the original")
    press(page, "j", "x", "j", "j", "j", "e")
    write(page, "Gives a tide table")
    press(page, "Enter", "ArrowLeft", "x")
    click_cell(page, 0, 2)
    click(page, "Restore the original")
    second = save(page, tmp_path / "second")
    towns, essay, other = after = apply(second)
    assert (towns, other, essay.approved_by) == (TASKS[0], TASKS[2], "B")
    *old, sun, table = essay.gold.criteria
    assert tuple(old) == TASKS[1].gold.criteria
    assert (sun.text, sun.id, table.text) == ("Names the Sun", ids["Names the Sun"], "Gives a tide table")
    assert table.id not in ids.values()  # saved verdicts on the old wording must not count for the new
    assert apply(second) == after
    assert "a later file from the same page" in apply(first)

    apply_gold_edits(tmp_path / "bench", EDITS[:1], "Reviewer C")
    assert apply(second)[0].gold != TASK.gold
    click_cell(page, 0, 2)
    enter(page, "7")
    assert "was changed after this page's earlier file" in apply(save(page, tmp_path / "third"))


def test_escape_cancels_an_edit(page):
    press(page, "e")
    write(page, "Kept")
    press(page, "Enter", "e")
    write(page, "Cancelled")
    press(page, "Escape")
    expect(page.locator(".task-header .verbatim")).to_have_text("Kept")
    click(page, "Restore the original")
    expect(page.locator(".task-header .verbatim")).to_have_text(TASK.prompt)


def test_the_tasks_buttons_stay_in_place_and_the_gold_can_fill_a_phone(page):
    for size in ({"width": 1280, "height": 900}, {"width": 390, "height": 700}):
        page.set_viewport_size(size)
        before = page.get_by_role("button", name="Approve").bounding_box()
        press(page, "ArrowRight")
        assert page.get_by_role("button", name="Approve").bounding_box() == before
        press(page, "ArrowLeft")
    page.locator(".gold").get_by_role("button", name="Full screen").click()
    click_cell(page, 0, 2)
    enter(page, "1250")
    assert page.locator(".gold").bounding_box() == {"x": 0, "y": 0} | size


def test_the_key_stays_in_view_in_a_wide_table(page):
    page.set_viewport_size({"width": 280, "height": 700})
    assert page.locator(".gold .scroll").evaluate("node => { node.scrollLeft = 999; return node.scrollLeft }") > 50
    expect(page.get_by_role("cell", name="Alder")).to_be_in_viewport(ratio=0.9)


def test_a_saved_alias_can_be_taken_away(page, apply, tmp_path):
    click_cell(page, 1, 1)
    enter(page, None, "remove: Down")
    expect(page.locator(".gold .aliases")).to_have_text(["also Cedrus"])
    assert [note.aliases for note in apply(save(page, tmp_path))[0].gold.notes] == [("Cedrus",)]

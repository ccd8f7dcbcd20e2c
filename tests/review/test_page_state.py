"""Undo, backup, saving and loading, on a page of two long reports with three criteria each."""

import shutil

import pytest

from tests.report.folders import score
from tests.review.page_actions import expect, load, press, ready, save
from tests.standins.benchmarks import write_lines
from transect.files.rows import read_rows
from transect.files.write_sheet import write_sheet
from transect.records import Answer, Benchmark, Criterion, Rubric, Task
from transect.review.pages.blind import write_pairs_page, write_verdicts_page


@pytest.fixture(scope="module")
def review(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    texts = ("States that the lighthouse is 1200 years old", "등대의 높이를 밝힌다", "Quotes nobody")
    rubric = Rubric(criteria=tuple(Criterion(id=f"c{n}", text=text, weight=1) for n, text in enumerate(texts)))
    tasks = tuple(Task(id=name, prompt=name, gold=rubric) for name in ("north", "south"))
    filler = "The coast is long, and that is the point.\n\n" * 80
    report = f"{filler}Lighthouses here: 1,200 years.\n\n{filler}등대는 높이가 30미터다.\n\n{filler}"
    given = [Answer(task_id=task.id, response=report + task.id) for task in tasks]
    judged = [{"task_id": task.id, "criterion_id": c.id, "met": True} for task in tasks for c in rubric.criteria]
    write_verdicts_page(
        score(folder, {"only": (given, judged)}, Benchmark(name="b", tasks=tasks)), folder / "page.html"
    )
    return folder / "page.html"


def labels(path):
    return [fields["label"] for _, fields in read_rows(path)]


def beside(page, path):
    """Another tab of the same browser."""
    tab = page.context.new_page()
    tab.goto(path.as_uri())
    return ready(tab)


def test_undo_redo_skipping_and_the_list(review, visit, tmp_path):
    page = ready(visit(review))
    question = page.locator(".question")
    press(page, "y", "j", "n", "n", "u")
    expect(question).to_contain_text("Item 4")
    press(page, "Control+z", "i")
    expect(page.get_by_role("button", name="No", exact=True)).to_have_attribute("aria-pressed", "true")
    press(page, "o", "y", "y", "y")
    expect(question).to_contain_text("Item 2 · 2 of 3 on this report")  # round again to the one that was skipped
    press(page, "g", "ArrowRight", "y", "ArrowRight", "Enter", "x")
    expect(page.locator(".progress-count")).to_have_text("4 of 6")
    assert labels(save(page, tmp_path, "Control+s")) == ["yes", "", "no", "", "yes", "yes"]
    press(page, "?")
    expect(page.locator("dialog")).to_contain_text("transect audit labels DIR FILE --reviewer NAME")


def test_one_press_or_click_labels_one_item_in_any_layout(review, visit):
    page = ready(visit(review))
    for _ in range(3):
        page.keyboard.down("y")
    page.keyboard.up("y")
    expect(page.locator(".progress-count")).to_have_text("1 of 6")
    page.get_by_role("button", name="Yes").dblclick()
    expect(page.locator(".progress-count")).to_have_text("2 of 6")
    page.locator(".question").dispatch_event("keydown", {"key": "ㅜ", "code": "KeyN"})
    expect(page.locator(".status")).to_have_text("Item 3: no.")


def test_the_report_keeps_its_place_and_finds_a_criterions_words(review, visit):
    page = ready(visit(review))

    def place():
        return page.get_by_label("Report").evaluate("pane => pane.scrollTop")

    press(page, "Space", "ArrowDown")
    read = place()
    press(page, "y", "y")
    assert place() == read > 500
    press(page, "y")
    assert place() == 0
    press(page, "k")
    assert place() == read
    press(page, "f")
    expect(page.locator(".status")).to_contain_text("No shared words")
    for passage in ("등대는 높이가 30미터다.", "Lighthouses here: 1,200 years."):
        press(page, "k", "f")
        expect(page.locator(".passage")).to_have_text(passage)
        expect(page.locator(".passage")).to_be_in_viewport()


def test_work_survives_a_reload_and_leaving_it_unsaved_is_questioned(review, visit, tmp_path):
    page, asked = ready(visit(review)), []
    page.on("dialog", lambda dialog: asked.append(dialog.type))
    press(page, "y", "c")
    page.keyboard.type("half a thou")
    for times in (1, 2):
        page.reload()
        expect(page.get_by_label("Note")).to_have_value("half a thou")
        expect(page.locator(".save-status")).to_contain_text("Not yet saved")
        press(page, "Tab")  # browsers ask only on a page that was used
        assert asked == ["beforeunload"] * times
    assert labels(save(page, tmp_path))[:2] == ["yes", ""]
    page.reload()
    expect(page.locator(".save-status")).to_contain_text("Saved to a file")
    assert len(asked) == 2


def test_two_files_share_no_progress_and_two_tabs_of_one_do(tmp_path, visit):
    items = write_lines(tmp_path / "items.jsonl", [{"item_id": str(n), "a": "x", "b": "y"} for n in range(4)])
    one, two = tmp_path / "one.html", tmp_path / "two.html"
    for path in (one, two):
        write_pairs_page(items, path)
    page = ready(visit(one))
    press(page, "1")
    other = beside(page, two)
    expect(other.locator(".progress-count")).to_have_text("0 of 4")
    expect(other.get_by_text("a copy of this page")).to_have_count(0)
    press(beside(page, one), "2")
    expect(page.locator(".progress-count")).to_have_text("2 of 4")
    copy = beside(page, shutil.copy(one, tmp_path / "copy.html"))
    expect(copy.locator(".progress-count")).to_have_text("0 of 4")
    press(copy, "j", "j", "3")  # the offer outlasts a label and a reload, and the label is kept
    copy.reload()
    copy.get_by_role("button", name="Continue with it").click()
    expect(copy.locator(".progress-count")).to_have_text("3 of 4")
    shutil.copy(two, one)  # another review under the old name
    expect(beside(page, one).locator(".progress-count")).to_have_text("0 of 4")


@pytest.mark.parametrize(
    "breaking",
    [
        "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('no', 'SecurityError') }})",
        "Storage.prototype.setItem = () => { throw new DOMException('full', 'QuotaExceededError') }",
    ],
)
def test_without_storage_the_page_says_so_and_still_saves(breaking, review, visit, tmp_path):
    page = ready(visit(review))
    warning = page.get_by_text("This browser is not keeping your progress")
    expect(warning).to_be_hidden()
    page.add_init_script(breaking)
    page.reload()
    press(ready(page), "n")
    expect(warning).to_be_visible()
    assert labels(save(page, tmp_path))[0] == "no"


def test_a_saved_file_is_taken_up_elsewhere_and_a_wrong_one_changes_nothing(review, visit, tmp_path):
    page = ready(visit(review))
    press(page, "c")
    page.keyboard.insert_text('=a, "b";\n한글')
    press(page, "Enter", "y", "n")
    saved = save(page, tmp_path)
    item = next(read_rows(saved)).fields["item"]

    page = ready(visit(review))
    press(page, "n")
    wrong = {
        "belongs to another review": b"item,label\nqother,yes\n",
        "has the label “maybe”": f"item,label\n{item},maybe\n".encode(),
        "lacks the columns": b"",
        "cut short": saved.read_bytes()[:-3],
        "UTF-8": b"PK\x03\x04\xff\xfe",
    }
    for words, content in wrong.items():
        (tmp_path / "wrong.csv").write_bytes(content)
        load(page, tmp_path / "wrong.csv")
        expect(page.locator("#notices")).to_contain_text(words)
    expect(page.locator(".progress-count")).to_have_text("1 of 6")
    load(page, saved)
    expect(page.locator("dialog")).to_contain_text("Replace your unsaved work?")
    press(page, "Tab", "Enter")
    expect(page.locator(".question")).to_contain_text("Item 3")
    assert save(page, tmp_path / "again").read_bytes() == saved.read_bytes()
    write_sheet(tmp_path / "edited.tsv", ("label", "item"), [("No", item)])
    load(page, tmp_path / "edited.tsv")
    page.get_by_role("button", name="Replace it").click()
    expect(page.locator(".progress-count")).to_have_text("1 of 6")
    press(page, "u")
    expect(page.locator(".progress-count")).to_have_text("2 of 6")


def test_a_narrow_window_shows_the_report_and_the_buttons_at_once(review, visit):
    page = ready(visit(review, viewport={"width": 360, "height": 640}, color_scheme="dark"))
    for part in (
        page.locator(".prose p").first,
        *(page.get_by_role("button", name=n) for n in ("Yes", "Save", "Help")),
    ):
        expect(part).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [360, 640]
    page.get_by_label("Report").get_by_role("button", name="Full screen").click()
    assert page.get_by_label("Report").bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 640}
    page.get_by_role("button", name="Back").click()
    page.get_by_role("button", name="Yes").click()
    expect(page.locator(".progress-count")).to_have_text("1 of 6")


def test_an_older_file_replaces_newer_work_only_when_confirmed(review, visit, tmp_path):
    page = ready(visit(review))
    press(page, "y")
    older = save(page, tmp_path)
    press(page, "n", "n")
    save(page, tmp_path)
    load(page, older)
    expect(page.locator("dialog")).to_contain_text("work on 2 items")
    press(page, "Escape")
    expect(page.locator(".progress-count")).to_have_text("3 of 6")

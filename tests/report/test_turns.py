import pytest

from tests.standins.benchmarks import deep_task, trees_reply, verdict_lines, wide_task, write_benchmark, write_lines
from tests.standins.browser import whole_source
from transect import score_answers
from transect.report.html import write_report

expect = pytest.importorskip("playwright.sync_api").expect
FEEDBACK = "Go deeper. <img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def revised(tmp_path_factory):
    folder = tmp_path_factory.mktemp("revised")
    bench = write_benchmark(folder / "bench", deep_task("essay"), wide_task("trees"))
    answers = [
        {"task_id": "essay", "response": "The first draft."},
        {"task_id": "essay", "turn": 2, "feedback": FEEDBACK, "response": "The second draft."},
        {"task_id": "trees", "response": trees_reply(1)},
        {"task_id": "trees", "turn": 2, "feedback": FEEDBACK, "response": trees_reply(3)},
    ]
    lines = verdict_lines("essay", (True, False, True)) + verdict_lines("essay", (True, True, False), turn=2)
    score_answers(bench, {"A": answers}, verdicts=write_lines(folder / "A.jsonl", lines), out=folder / "out")
    return folder / "out"


def test_two_turns_side_by_side(revised, visit):
    page = visit(write_report(revised))
    expect(page.get_by_role("row", name="A, turn 2").last).to_contain_text("2 of 2")
    page.get_by_role("link", name="Tasks", exact=True).click()
    page.get_by_role("link", name="trees", exact=True).click()
    page.get_by_role("link", name="Turn 1 beside turn 2").click()
    expect(page.locator(".feedback .question")).to_have_text([FEEDBACK])
    assert [table.locator("td.wrong").count() for table in page.locator("table.diff").all()] == [3, 1]

    page = visit(revised / "report.html", "#/task?id=essay")
    page.get_by_role("link", name="Turn 1 beside turn 2").click()
    expect(page.locator(".report")).to_have_text(["A, turn 1The first draft.", "A, turn 2The second draft."])
    page.get_by_role("button", name="they differ").click()
    expect(page.locator(".criterion")).to_have_count(2)
    page.get_by_label("Turn").first.select_option("2")
    expect(page.locator(".feedback")).to_have_count(2)


def test_a_later_turn_has_a_report_of_its_own(revised, visit):
    page = visit(write_report(revised / "A/turn-2"), "#/task?id=essay")
    expect(page.locator(".report")).to_have_text(["A/turn-2The second draft."])


def test_a_report_without_gold_has_the_counts_and_no_feedback(revised, tmp_path):
    source = whole_source(write_report(revised, gold=False, out=tmp_path / "scores.html"))
    assert "2 of 3" in source
    assert "Go deeper" not in source
    assert "second draft" not in source

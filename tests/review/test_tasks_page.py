import csv
import json

import pytest

from tests.report.folders import BENCHMARK, answers, deep_task, score, verdicts
from tests.report.test_browser import HOSTILE
from tests.review.page_actions import expect, load, press, ready, save, scores, write
from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.records import Benchmark, Criterion, Rubric, ScoreLink, Source, Task
from transect.review.tasks.sheet import task_sheet
from transect.store.results import find_system
from transect.store.reviews import read_reviews


def disputed(task, *cells):
    entries = [{"key": [town], "column": column, "found": found} for town, column, found in cells]
    return task.replace(meta={"disputed": [entry | {"url": "https://checker.example/p"} for entry in entries]})


@pytest.fixture
def opened(tmp_path, cli, visit):
    """`opened(*tasks)` saves them as tmp_path/bench, and opens their page."""

    def open_page(*tasks):
        if tasks:
            save_benchmark(Benchmark(name="coast", tasks=tasks), tmp_path / "bench")
        made = cli("review", "tasks", tmp_path / "bench", "--out", tmp_path / "page.html")
        assert f"transect build apply {tmp_path / 'bench'} FILE --reviewer NAME" in made.stdout
        return ready(visit(tmp_path / "page.html"))

    return open_page


def test_edits_and_approvals_change_the_next_score(tmp_path, cli, opened):
    cells = [
        ("Alderney", "Founded", "1999"),
        ("Brixworth", "Code", "x"),
        ("Dunwich", "Founded", "9"),
        ("Fowey", "Town", "Foy"),
    ]
    tasks = (disputed(BENCHMARK.tasks[0], *cells), deep_task(0), deep_task(1).replace(prompt="Why not?"))
    given = [answer for answer in answers(True, 0, 0) if answer.task_id in ("towns-0", "essay-0", "essay-1")]
    folder = score(tmp_path, {"hasty": (given, verdicts(True))}, Benchmark(name="coast", tasks=tasks))
    scoring = ("score", tmp_path / "bench", tmp_path / "answers0.jsonl", "--verdicts", tmp_path / "verdicts0.jsonl")
    before = cli(*scoring, "--json")

    page = opened()
    press(page, "j", "f", "b", "y", "b", "e")  # the second b is refused: a key cannot be blank
    write(page, "Zzyzx")
    press(page, "Enter")
    expect(page.locator("td.disputed")).to_have_text(
        ["1999 ✎ changed", "GOLDCODE0x1 ○ blanked", "1211 ✓ kept", "Zzyzx ✎ changed"]
    )
    press(page, "a", "j", "e", "Tab")
    write(page, "30")
    press(page, "Enter", "j", "c")
    page.keyboard.type("fair")
    press(page, "Enter", "a", "r")
    expect(page.locator(".progress-count")).to_have_text("7 of 7")
    saved = save(page, tmp_path)
    expect(page.locator("#notices")).to_contain_text(f"transect build apply BENCH {saved.name} --reviewer NAME")

    applied = json.loads(cli("build", "apply", tmp_path / "bench", saved, "--reviewer", "Reviewer B", "--json").stdout)
    assert (applied["approved"], applied["rejected"], applied["warnings"]) == (2, 1, [])
    after = cli(*scoring, "--task", "*", "--out", folder, "--json")
    assert [scores(outcome, "score")["hasty"] for outcome in (before, after)] == [5 / 20, 25 / 40]
    assert [scores(outcome, "row_f1")["hasty"] for outcome in (before, after)] == pytest.approx([3 / 6, 5 / 6])
    assert scores(after, "item_f1")["hasty"] == 1
    kept = find_system(folder / "hasty").benchmark().tasks
    assert [(task.id, task.approved_by) for task in kept] == [("towns-0", "Reviewer B"), ("essay-0", "Reviewer B")]
    assert read_reviews(tmp_path / "bench")["essay-0"][0].notes == ("critid-moon: fair",)


def test_added_and_deleted_criteria_survive_a_reload_and_another_machine(tmp_path, cli, opened, visit):
    page = opened(deep_task(0), deep_task(1))
    press(page, "e")
    write(page, "조석은 왜 생기는가?")
    press(page, "Enter", "j", "j", "d", "+", "Escape", "+")  # the first new one is left empty, and goes
    write(page, "-3 is wrong")
    press(page, "Tab")
    write(page, "-2.5")
    press(page, "Tab", "b", "Tab")
    write(page, "https://tides.example/a")
    page.reload()
    expect(page.locator(".reading .row")).to_have_count(4)
    saved = save(page, tmp_path)
    page = ready(visit(tmp_path / "page.html"))
    load(page, saved)
    expect(page.locator(".reading .tag")).to_have_text(["✕ deleted", "+ added"])
    press(page, "a")
    assert cli("build", "apply", tmp_path / "bench", save(page, tmp_path), "--reviewer", "B").returncode == 0
    edited, other = load_benchmark(tmp_path / "bench").tasks
    assert (edited.prompt, edited.approved_by, other) == ("조석은 왜 생기는가?", "B", deep_task(1))
    *old, new = edited.gold.criteria
    assert [criterion.id for criterion in old] == ["critid-tides", "critid-myth"]
    assert (new.text, new.weight, new.axis) == ("-3 is wrong", -2.5, "breadth")
    assert new.sources == (Source(url="https://tides.example/a"),)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("e Control+a Delete Enter", "The prompt is empty"),
        ("j e Control+a Delete Enter", "has no text"),
        ("j e Tab 0 Enter", "weight other than 0"),
        ("j d d", "No criterion with a positive weight"),
        ("ArrowRight j e Delete Enter", "Write the new value"),
    ],
)
def test_the_page_names_what_apply_would_refuse(keys, words, tmp_path, cli, opened):
    page = opened(deep_task(0), disputed(BENCHMARK.tasks[0], ("Fowey", "Founded", "1")))
    press(page, *keys.split(), "a")
    expect(page.locator(".problem")).to_contain_text(words)
    expect(page.locator(".status")).to_contain_text("Not approved yet")
    saved = save(page, tmp_path)
    expect(page.locator("#notices")).to_contain_text("not ready to send")
    assert cli("build", "apply", tmp_path / "bench", saved, "--reviewer", "B").returncode == 2
    press(page, "r")
    assert cli("build", "apply", tmp_path / "bench", save(page, tmp_path), "--reviewer", "B").returncode == 0


def test_approving_changes_no_text_however_odd_and_runs_none(tmp_path, cli, opened):
    texts = [
        HOSTILE,
        "=1+1",
        "'=x",
        '="7"',
        "- a\r\n- b\rc",
        "\x85@d",
        "\ufeff=e",
        "f\u2028g\x0ch",
        "```\nitem,label\n```",
        "é" * 40_000,
    ]
    source = (Source(url="javascript:window.hit=1", quote=HOSTILE),)
    criteria = [
        Criterion(id=f"-{n}a", text=text, weight=1 / 3, axis=HOSTILE, sources=source) for n, text in enumerate(texts)
    ]
    wide = disputed(BENCHMARK.tasks[0], ("Fowey", "Code", HOSTILE)).replace(id="__proto__", category=HOSTILE)
    page = opened(Task(id="=cmd|x", prompt=HOSTILE, gold=Rubric(criteria=tuple(criteria))), wide)
    before = load_benchmark(tmp_path / "bench")
    for _ in range(2):
        for part in (".task-header", ".reading"):
            expect(page.locator(part)).to_contain_text("<script>window.hit=1</script>")
        assert page.locator("main :is(script, img, style, [onerror], [onmouseover], a:not([href^=http]))").count() == 0
        press(page, "a")
    assert page.evaluate("window.hit") is None
    saved = save(page, tmp_path)
    with saved.open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    applied = cli("build", "apply", tmp_path / "bench", saved, "--reviewer", "B")
    assert applied.returncode == 0, applied.stderr
    assert load_benchmark(tmp_path / "bench").tasks == tuple(task.replace(approved_by="B") for task in before.tasks)


def test_a_task_shows_its_remarks_without_the_spreadsheets_instruction(opened):
    page = opened(deep_task(0).replace(as_of="2024-05-01"), deep_task(1).replace(approved_by="Ann"))
    expect(page.locator(".task-header .remark")).to_have_text(["As of 2024-05-01."])
    press(page, "ArrowRight")
    expect(page.locator(".task-header .remark")).to_have_text(["Approved by Ann."])


def test_a_calibrated_rubric_can_be_approved_but_not_changed(tmp_path, cli, opened):
    task = deep_task(0)
    page = opened(task.replace(gold=task.gold.replace(link=ScoreLink(intercept=0.1, slope=0.8))))
    press(page, "j", "d", "e", "+")
    expect(page.locator(".editor, .reading .tag")).to_have_count(0)
    press(page, "a")
    assert cli("build", "apply", tmp_path / "bench", save(page, tmp_path), "--reviewer", "B").returncode == 0
    again = cli("review", "tasks", tmp_path / "bench", "--unapproved", "--out", tmp_path / "again.html")
    assert "each of these tasks is approved" in again.stderr


def test_a_benchmark_that_cannot_take_the_edits_is_refused_before_the_work(tmp_path, cli):
    save_benchmark(Benchmark(name="coast", tasks=(deep_task(0),)), tmp_path / "bench")
    cli("export", tmp_path / "bench", "--format", "draco", "--out", tmp_path / "published")
    refused = cli("review", "tasks", tmp_path / "published", "--out", tmp_path / "page.html")
    assert refused.returncode == 2
    assert "transect export BENCH --format transect" in refused.stderr
    assert not (tmp_path / "page.html").exists()


def test_a_problem_that_was_there_before_stops_no_review(tmp_path, cli):
    table = BENCHMARK.tasks[0].gold
    repeated_key = BENCHMARK.tasks[0].replace(gold=table.replace(rows=(*table.rows, ("Fowey", "1", "x"))))
    save_benchmark(Benchmark(name="coast", tasks=(repeated_key, deep_task(0))), tmp_path / "faulty")
    assert cli("review", "tasks", tmp_path / "faulty", "--out", tmp_path / "page.html").returncode == 0
    sheet = task_sheet(load_benchmark(tmp_path / "faulty"))
    filled = [row | {"label": "approve"} if row["part"] == "task" else row for row in sheet.rows]
    write_sheet(tmp_path / "filled.csv", sheet.header, ([row[name] for name in sheet.header] for row in filled))
    assert cli("build", "apply", tmp_path / "faulty", tmp_path / "filled.csv", "--reviewer", "B").returncode == 0
    assert [task.approved_by for task in load_benchmark(tmp_path / "faulty").tasks] == ["B", "B"]
    assert "repeated key 'Fowey'" in cli("check", tmp_path / "faulty").stdout

import csv
import json

import pytest

from tests.report.folders import deep_task, score
from tests.report.test_browser import HOSTILE
from tests.review.page_actions import copy_of, expect, grades, press, ready, save, scores, write
from tests.standins.benchmarks import wide_task, write_benchmark, write_lines
from tests.standins.browser import whole_source
from transect.files.rows import read_rows
from transect.records import Answer, Benchmark, Criterion, Rubric, Task
from transect.store.labels import read_corrections, read_samples


def embedded(path):
    source = whole_source(path)
    sheet, _ = json.JSONDecoder().raw_decode(source, source.index('id="data-sheet">') + 16)
    return sheet, [{name: sheet["texts"][at] for name, at in row.items()} for row in sheet["rows"]]


def pair_lines(count):
    """The better answer is always a, and the judge always takes it."""
    shared = {"prompt": "Which?", "system_a": "careful", "system_b": "hasty"}
    return [{"item_id": f"ITEMID{n}", "a": f"Sound {n}", "b": f"Shaky {n}"} | shared for n in range(count)]


def test_labels_from_the_page_overrule_the_judge_and_the_rule(results, tmp_path, cli, visit):
    scoring, folder, out = copy_of(results, tmp_path), tmp_path / "results", tmp_path / "검토 page.html"
    before = cli(*scoring, "--json")
    made = cli("review", "verdicts", folder, "--out", out, "--system", "hasty")
    assert f"transect audit labels {folder} FILE --reviewer NAME" in made.stdout
    page = ready(visit(out))
    for _ in embedded(out)[1]:
        negative = "Does the report make this mistake?" in page.locator(".question").inner_text()
        if negative:
            press(page, "c")
            page.keyboard.type("no wind, says you")  # none of these letters may act as a shortcut
            press(page, "Enter")
        press(page, "n" if negative else "y")
    expect(page.locator("#notices")).to_contain_text("Every item is decided")
    saved = save(page, tmp_path)
    assert saved.name == "검토-page-18-of-18.csv"
    expect(page.locator("#notices")).to_contain_text(f"transect audit labels DIR {saved.name} --reviewer NAME")

    assert cli("audit", "labels", folder, saved, "--reviewer", "Reviewer A").returncode == 0
    after = cli(*scoring, "--json")
    assert scores(before, "score") == {"careful": 1, "hasty": 0.25}
    assert scores(after, "score") == {"careful": 1, "hasty": 1}
    assert scores(before, "row_f1") == {"careful": 1, "hasty": pytest.approx(3 / 6)}
    assert scores(after, "row_f1") == {"careful": 1, "hasty": pytest.approx(4 / 6)}
    graded = grades(folder / "hasty")
    people = [(v.judge, v.criterion_id, v.met, v.explanation) for v in graded["essay-0"].verdicts if v.person]
    assert ("Reviewer A", "critid-myth", False, "no wind, says you") in people
    assert [(v.by, v.answer, v.status) for v in graded["towns-0"].verdicts if v.person] == [
        ("Reviewer A", "1999", "right")
    ]
    assert "Reviewer A" in " ".join(cli("show", folder / "hasty", "essay-0").stdout.split())
    report = visit(folder / "report.html", "#/task?id=essay-0&system=hasty")
    expect(report.locator(".criteria")).to_contain_text("decided by Reviewer A")


def test_choices_between_answers_reach_the_audit_whichever_side_was_shown_first(tmp_path, cli, visit):
    items, out = write_lines(tmp_path / "items.jsonl", pair_lines(12)), tmp_path / "page.html"
    judged = [
        {"item_id": f"ITEMID{n}", "judge": "j", "order": o, "winner": "a"} for n in range(12) for o in ("ab", "ba")
    ]
    verdicts = write_lines(tmp_path / "verdicts.jsonl", judged)
    assert f"transect audit pairs {items} VERDICTS --labels FILE" in cli("review", "pairs", items, "--out", out).stdout
    page, pressed = ready(visit(out)), []
    for at in range(12):
        wanted = "Sound" if at < 9 else "Shaky"
        pressed.append("1" if wanted in page.get_by_label("First answer").inner_text() else "2")
        press(page, pressed[-1])
    assert set(pressed[:9]) == {"1", "2"}
    saved = save(page, tmp_path)
    expect(page.locator("#notices")).to_contain_text(f"transect audit pairs ITEMS VERDICTS --labels {saved.name}")
    audit = json.loads(cli("audit", "pairs", items, verdicts, "--labels", saved, "--json").stdout)
    assert audit["judges"][0]["accuracy"] == 0.75


@pytest.mark.parametrize("mode", ["verdicts", "pairs"])
def test_a_blind_page_holds_the_rows_of_the_spreadsheet_and_nothing_else(mode, results, tmp_path, cli):
    sources = []
    for name in ("careful", "hasty"):  # paths may name systems too
        copy_of(results, tmp_path / name)
        items = write_lines(tmp_path / name / "items.jsonl", pair_lines(40))
        sources.append(items if mode == "pairs" else tmp_path / name / "results")
    out, options = tmp_path / "hasty.html", ("--size", 25, "--seed", 4)
    assert "file's name holds the system name 'hasty'" in cli("review", mode, sources[0], "--out", out, *options).stderr
    cli("audit", "sample", sources[1], "--out", tmp_path / "sheet.csv", *options)
    sheet, rows = embedded(out)
    lines = [fields for _, fields in read_rows(tmp_path / "sheet.csv")]
    assert [row | {"ask": ""} for row in rows] == [
        line | {"ask": "", "about": row["about"], "allowances": row["allowances"]}
        for line, row in zip(lines, rows, strict=True)
    ]
    assert {row["about"] for row in rows} == ({"pair"} if mode == "pairs" else {"positive", "negative", "cell"})
    assert not any("Write " in row["ask"] or "under gold" in row["ask"] for row in rows)
    assert set(sheet) == {"id", "mode", "command", "columns", "rows", "texts", "choices", "attachments"}
    for secret in ("careful", "hasty", "JUDGEWORDS", "REASONING", "TRACETEXT", "ITEMID", "critid", tmp_path.name):
        assert secret not in whole_source(out)


def test_a_name_inside_an_answer_is_pointed_out(tmp_path, cli):
    lines = [*pair_lines(2), {"item_id": "x", "a": "I am Hasty.", "b": "Said carefully"}]
    made = cli("review", "pairs", write_lines(tmp_path / "items.jsonl", lines), "--out", tmp_path / "page.html")
    assert made.stderr.strip() == "The system name 'hasty' occurs in the text of 1 of the answers shown."


def test_hostile_text_stays_text_on_the_page_and_in_its_file(tmp_path, cli, visit):
    notes = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=kept", '="0"', 'a,"b"\n=c', "\t=tab", "-5", "한글 中文"]
    criteria = tuple(Criterion(id=f"c{n}", text=f"{n} {HOSTILE}", weight=1) for n in range(len(notes)))
    benchmark = Benchmark(name="b", tasks=(Task(id="t", prompt=HOSTILE, gold=Rubric(criteria=criteria)),))
    judged = [{"task_id": "t", "criterion_id": criterion.id, "met": True} for criterion in criteria]
    folder = score(tmp_path, {"only": ([Answer(task_id="t", response=HOSTILE)], judged)}, benchmark)
    items = write_lines(tmp_path / "items.jsonl", [{"item_id": "1", "prompt": HOSTILE, "a": HOSTILE, "b": HOSTILE}])
    for mode, source in (("pairs", items), ("verdicts", folder)):
        cli("review", mode, source, "--out", tmp_path / f"{mode}.html")
        page = ready(visit(tmp_path / f"{mode}.html"))
        for part in (".prompt", ".reading"):
            expect(page.locator(part)).to_contain_text("<script>window.hit=1</script>")
        assert page.locator("main :is(script, img, style, [onerror], [onmouseover], a:not([href^=http]))").count() == 0
        assert page.evaluate("window.hit") is None
    for note in notes:
        press(page, "c")
        write(page, note)
        press(page, "Escape", "y")
    saved = save(page, tmp_path)
    with saved.open(encoding="utf-8-sig", newline="") as file:
        assert [cell for row in csv.reader(file) for cell in row if cell.lstrip()[:1] in "=+-@"] == ["-5"]
    cli("audit", "labels", folder, saved, "--reviewer", "A")
    assert [label.note for label in read_corrections(folder)] == [note.strip() for note in notes]


def test_a_sample_that_takes_much_reading_says_so(tmp_path, cli):
    tasks = tuple(deep_task(number) for number in range(31))
    judged = [{"task_id": task.id, "criterion_id": c.id, "met": True} for task in tasks for c in task.gold.criteria]
    systems = {name: ([Answer(task_id=task.id, response=name + task.id) for task in tasks], judged) for name in "ab"}
    folder = score(tmp_path, systems, Benchmark(name="b", tasks=tasks))
    assert "62 reports to read" in cli("review", "verdicts", folder, "--out", tmp_path / "both.html").stderr
    assert "62 reports to read" in cli("audit", "sample", folder, "--out", tmp_path / "both.csv").stderr
    assert "to read" not in cli("review", "verdicts", folder, "--out", tmp_path / "one.html", "--system", "a").stderr


def test_a_refused_page_draws_no_sample(results, tmp_path, cli):
    copy_of(results, tmp_path)
    folder, taken = tmp_path / "results", tmp_path / "taken.html"
    taken.write_text("mine")
    for arguments, words in (
        (("verdicts", folder, "--out", taken), "this file exists"),
        (("verdicts", folder, "--out", tmp_path / "sheet.csv"), "transect audit sample"),
        (("verdicts", folder, "--out", taken / "below.html"), "taken.html"),
        (("pairs", folder, "--out", tmp_path / "new.html"), "transect audit pairwise"),
    ):
        refused = cli("review", *arguments)
        assert refused.returncode == 2
        assert words in refused.stderr
    assert (taken.read_text(), read_samples(folder)) == ("mine", [])


def test_notes_and_cannot_tell_are_shown_when_the_file_is_read(results, tmp_path, cli, visit):
    copy_of(results, tmp_path)
    folder, items = tmp_path / "results", write_lines(tmp_path / "items.jsonl", pair_lines(3))
    for mode, source, reading in (
        ("verdicts", folder, ("labels", folder)),
        ("pairs", items, ("pairs", items, "--labels")),
    ):
        cli("review", mode, source, "--out", tmp_path / f"{mode}.html")
        page = ready(visit(tmp_path / f"{mode}.html"))
        page.get_by_label("Note").fill("needs a chemist")
        page.get_by_role("button", name="Can’t tell").click()
        page.get_by_label("Note").fill("come back to this")
        press(page, "Enter", "j", "1")
        expect(page.locator(".progress-count")).to_contain_text("2 of")
        read = cli("audit", *reading, save(page, tmp_path))
        assert read.returncode == 0
        assert "(can't tell): needs a chemist" in read.stderr
        assert "(no label): come back to this" in read.stderr
    assert len(read_corrections(folder)) == 1


def test_a_cell_names_its_row_and_the_buttons_stay_in_place(results, tmp_path, cli, visit):
    copy_of(results, tmp_path)
    cli("review", "verdicts", tmp_path / "results", "--out", tmp_path / "page.html", "--system", "hasty")
    kinds = [row["about"] for row in embedded(tmp_path / "page.html")[1]]
    shown = max(map(kinds.index, set(kinds))) + 1
    for width in (1280, 390):
        page, places, questions = ready(visit(tmp_path / "page.html", viewport={"width": width, "height": 800})), [], []
        for _ in range(shown):
            places.append(page.get_by_role("button", name="Yes").bounding_box())
            questions.append(page.locator(".ask").inner_text())
            press(page, "y")
        assert places == places[:1] * shown
    assert questions[kinds.index("cell")].startswith("In the row “Alderney”, column “Founded”")


def test_a_table_in_a_code_fence_is_shown_as_a_table(tmp_path, cli, visit):
    answer = "```markdown\nTides\n| Port | Height |\n|---|---|\n| Aven | 4 |\n```\n```\nls | wc\n```"
    items = write_lines(tmp_path / "items.jsonl", [{"item_id": "1", "a": answer, "b": "None"}])
    cli("review", "pairs", items, "--out", tmp_path / "page.html")
    page = ready(visit(tmp_path / "page.html"))
    expect(page.locator(".prose td")).to_have_text(["Aven", "4"])
    expect(page.locator(".prose pre")).to_have_text(["Tides", "ls | wc"])


def one_table(tmp_path, reply):
    """Scores one reply. Returns the arguments that score it again."""
    gold = (("Ash", "pale", "1200"), ("Birch", "white", "3400"), ("Cedar", "red", "5600"))
    bench = write_benchmark(tmp_path / "bench", wide_task("t", gold, ("Tree", "Wood", "Height (mm)")))
    answers = write_lines(tmp_path / "s.jsonl", [{"task_id": "t", "response": reply}])
    return "score", bench, answers, "--out", tmp_path / "results", "--json"


def test_after_a_person_says_no_the_reason_is_not_the_rules(tmp_path, cli, visit):
    scoring = one_table(tmp_path, "|Tree|Wood|Height (mm)|\n|-|-|-|\n|Ash|pale|1210|")
    cli(*scoring)
    cli("review", "verdicts", tmp_path / "results", "--out", tmp_path / "page.html")
    page = ready(visit(tmp_path / "page.html"))
    expect(page.locator(".question")).to_contain_text("Numbers may differ by 5%.")
    press(page, "n")
    cli("audit", "labels", tmp_path / "results", save(page, tmp_path), "--reviewer", "A")
    cli(*scoring)
    report = visit(tmp_path / "results" / "report.html", "#/task?id=t&system=s")
    report.locator("#explorer td", has_text="1210").click()
    expect(report.locator("#explorer")).to_contain_text("a person decided against the rules")
    expect(report.locator("#explorer")).not_to_contain_text("within the tolerance")


def test_a_person_can_rule_on_a_header_and_a_key(tmp_path, cli, visit):
    scoring = one_table(
        tmp_path, "|Tree|Height (mm)|Timber|\n|-|-|-|\n|Ash|1200|pale|\n|Betula|3400|white|\n|Cedar|5600|red|"
    )
    before = json.loads(cli(*scoring).stdout)["systems"][0]["metrics"]["row_f1"]
    cli("review", "verdicts", tmp_path / "results", "--out", tmp_path / "page.html", "--doubts")
    rows = embedded(tmp_path / "page.html")[1]
    assert {(row["gold"], row["answer"]) for row in rows} == {("Wood", "Timber"), ("Birch", "Betula")}
    page = ready(visit(tmp_path / "page.html"))
    press(page, "y", "y")
    cli("audit", "labels", tmp_path / "results", save(page, tmp_path), "--reviewer", "A")
    assert before["value"] < scores(cli(*scoring), "row_f1")["s"] == 1
    assert not grades(tmp_path / "results" / "s")["t"].bounds

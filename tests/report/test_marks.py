"""From a misgraded cell in the report to a rescored leaderboard, with no file edited by hand."""

import json

import pytest

from tests.report.folders import score
from transect.formats.benchmarks import load_benchmark
from transect.integrations.reward import table_reward, training_rows
from transect.records import Answer, Benchmark, Column, Table, Task
from transect.report.html import write_report
from transect.tables.render import to_markdown

expect = pytest.importorskip("playwright.sync_api").expect

GOLD = "Town,Founded,Known for\nFowey,1190,china clay\nDunwich,1087,fishing\nMumbai,1507,films\nAtlantis,1001,myths\n"
REPLIES = {  # `sound` is right throughout. `copyist` has the gold's mistakes
    "sound": "Fowey|1190|kaolin\nDunwich|1078|fishing\nBombay|1507|films\nLeith|1329|docks",
    "copyist": "Fowey|1190|china clay\nDunwich|1087|fishing\nAtlantis|1001|myths",
}


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "towns.csv").write_text(GOLD)
    assert cli("build", "table", "towns.csv", "--key", "Town", "--out", "bench").returncode == 0
    task_id = load_benchmark("bench").tasks[0].id
    for name, rows in REPLIES.items():
        table = "".join(f"|{line}|\n" for line in ["Town|Founded|Known for", "-|-|-", *rows.split("\n")])
        (tmp_path / f"{name}.jsonl").write_text(json.dumps({"task_id": task_id, "response": table}))
    assert cli("score", "bench", "sound.jsonl", "copyist.jsonl", "--out", "results").returncode == 0
    return tmp_path


def test_from_misgraded_cells_to_a_rescored_leaderboard(cli, folder, visit):
    page = visit(folder / "results/report.html")
    expect(page.locator(".leaderboard .main b")).to_have_text(["85.7", "0.0"])
    page.locator(".leaderboard").get_by_role("link", name="sound").click()
    page.locator(".tasks tbody th a").click()

    def select(text):
        page.locator(".diff td", has_text=text).click()

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    select("kaolin")
    press("This answer is right")
    select("1078")
    press("Correct the gold")
    page.keyboard.type("1999")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Marks (1)")).to_be_visible()
    press("Correct the gold")
    page.keyboard.type("1078\n")
    select("Bombay")
    page.get_by_label("This row is the missing").select_option(label="Mumbai")
    press("Pair them")
    select("Leith")
    press("Add this row to the gold")
    select("Atlantis")
    press("Remove this row from the gold")
    select("fishing")
    press("This answer is wrong")
    press("Undo")
    page.reload()
    expect(page.locator(".diff .marked")).to_have_count(3 + 2 * 3)  # three cells and two rows
    page.get_by_role("link", name="Marks (5)").click()
    with page.expect_download() as download:
        press("Save marks")
    download.value.save_as(folder / download.value.suggested_filename)

    command = page.locator("#explorer pre").inner_text().replace("BENCH DIR", "bench results").split()[1:]
    done = cli(*command, "--aliases")
    assert (done.returncode, "3 corrections of the gold, 2 aliases" in done.stderr) == (0, True)
    assert ["sound", "Row-F1", "0.0", "100.0", "+100.0", "1", "1", "0"] in map(str.split, done.stdout.splitlines())
    page.reload()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator(".headline")).to_contain_text("sound is 71.4 points ahead")
    expect(page.locator(".leaderboard .main b")).to_have_text(["100.0", "28.6"])
    expect(page.get_by_role("link", name="Marks")).to_be_hidden()

    # A reward reads the benchmark alone, which now holds the decisions.
    reply = json.loads((folder / "sound.jsonl").read_text())["response"]
    assert table_reward([reply], ground_truth=[training_rows("bench")[0]["ground_truth"]]) == [1]


def test_a_row_is_paired_by_a_key_of_several_parts_on_a_phone(cli, tmp_path, visit):
    columns = tuple(Column(name=name) for name in ("Land", "Town", "Trade"))
    gold = Table(columns=columns, key=("Land", "Town"), rows=(("Siam", "Krung Thep", "rice"), ("Peru", "Lima", "rice")))
    reply = to_markdown(gold.names, [("Thailand", "Bangkok", "paddy"), ("Peru", "Lima", "paddy")])
    benchmark = Benchmark(name="b", tasks=(Task(id="t", prompt="p", gold=gold),))
    results = score(tmp_path, {"a": ([Answer(task_id="t", response=reply)], ())}, benchmark)
    page = visit(results / "report.html", "#/task?id=t", viewport={"width": 390, "height": 700})
    cell, panel = page.locator(".diff td.wrong"), page.locator(".inspector")
    cell.click()
    panel.get_by_role("button", name="This answer is right").click()
    expect(page.locator(".diff .marked")).to_have_count(1)  # not the extra row's "paddy"
    assert cell.bounding_box()["y"] + cell.bounding_box()["height"] <= panel.bounding_box()["y"]

    page.locator(".diff td", has_text="Bangkok").click()
    panel.get_by_label("This row is the missing").select_option(label="Siam · Krung Thep")
    panel.get_by_role("button", name="Pair them").click()
    expect(panel.get_by_role("button")).to_have_text(["Close", "Undo", "Undo"])
    panel.get_by_role("link", name="Save 3 marks").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save marks").click()
    download.value.save_as(tmp_path / "marks.jsonl")
    done = cli("correct", tmp_path / "bench", results, tmp_path / "marks.jsonl", "--reviewer", "Ana", "--json")
    assert [(move["before"], move["after"]) for move in json.loads(done.stdout)["moved"]] == [(0, 1)]


def test_a_report_without_gold_offers_no_marks(results, tmp_path, visit):
    page = visit(write_report(results, gold=False, out=tmp_path / "bare.html"), "#/marks")
    expect(page.locator("#explorer")).to_contain_text("no gold table to mark")

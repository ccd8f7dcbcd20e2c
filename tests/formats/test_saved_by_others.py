"""Gold workbooks and response folders as other programs leave them."""

import json

import pytest
import xlsxwriter

import transect
from tests.standins.runs import RIGHT, small_benchmark


def benchmark_of(folder, header, values, **task):
    with xlsxwriter.Workbook(folder / "gold.xlsx") as book:
        sheet = book.add_worksheet()
        for index, row in enumerate([("Town", header), *zip("ABCDE", values, strict=False)]):
            sheet.write_row(index, 0, row)
    line = {"id": "t", "prompt": "List the towns.", "key": "Town", "gold": "gold.xlsx"} | task
    (folder / "tasks.jsonl").write_text(json.dumps(line))
    return folder


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        (["1.234,5", "4.500"], ["1234.5", "4500"]),
        (["1.234,5", "4.500", 4.125, 0.5], ["1234.5", "4500", "4.125", "0.5"]),
        (["12,25 €", "1.000,00 €", "4.500 €"], ["12.25 €", "1000.00 €", "4500 €"]),
        (["1,234.5", "4.500", 4.125], ["1,234.5", "4.500", "4.125"]),
    ],
)
def test_text_cells_of_a_workbook_decide_their_decimal_mark_as_in_csv(tmp_path, saved, read):
    (task,) = transect.load_benchmark(benchmark_of(tmp_path, "Area", saved)).tasks
    assert [row[1] for row in task.gold.rows] == read


@pytest.mark.parametrize(
    ("header", "values", "reported"),
    [
        ("Founded", [36526, 43831], True),
        ("Born", [1828, 43831, "N/A"], True),
        ("Opening date", ["1875-03-01", 43831.5], True),
        ("Founded", [1828, 2001], False),
        ("Population", [36526, 43831], False),
    ],
)
def test_day_counts_under_a_header_of_time_are_reported(cli, tmp_path, header, values, reported):
    faults = json.loads(cli("check", benchmark_of(tmp_path, header, values), "--json").stdout)["faults"]
    assert any("not dates" in fault["problem"] for fault in faults) == reported


def test_a_golds_headers_are_read_in_the_tasks_language(cli, tmp_path):
    (tmp_path / "clubs.csv").write_text("Verein,Stichtag\nAlpha,36526\nBeta,43831\n")
    options = ["--key", "Verein", "--language", "de", "--question", "Nenne alle: {columns}", "--out", tmp_path / "b"]
    cli("build", "table", tmp_path / "clubs.csv", *options)
    assert "not dates" in cli("check", tmp_path / "b").stdout


def test_day_counts_are_reported_in_a_table_that_was_built(cli, tmp_path, caplog):
    (tmp_path / "clubs.csv").write_text("Club,Founded\nAlpha,36526\nBeta,43831\n")
    built = tmp_path / "built"
    done = cli("build", "table", tmp_path / "clubs.csv", "--key", "Club", "--question", "List them.", "--out", built)
    assert "not dates" in done.stderr + caplog.text
    assert "not dates" in cli("check", built).stdout


@pytest.mark.parametrize("line_has_trial", [False, True])
def test_widesearch_file_names_give_the_system_and_the_repeat(cli, tmp_path, line_has_trial):
    (folder := tmp_path / "responses").mkdir()
    for mode in ("", "_multi_agent"):
        for trial in range(3):
            line = {"instance_id": "t0", "response": RIGHT} | ({"trial_idx": trial} if line_has_trial else {})
            (folder / f"gpt_4_t0_{trial}{mode}_response.jsonl").write_text(json.dumps(line))
    done = cli("score", small_benchmark(tmp_path / "bench", 1), folder, "--json")
    systems = {system["name"]: system["repeats"] for system in json.loads(done.stdout)["systems"]}
    assert systems == {"gpt_4": 3, "gpt_4_multi_agent": 3}

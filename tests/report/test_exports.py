import csv

from markdown_it import MarkdownIt

from tests.report.folders import answers, score


def test_markdown_holds_the_conclusion_and_the_leaderboard(results, tmp_path, cli):
    assert cli("report", results, "--out", tmp_path / "summary.md").returncode == 0
    text = (tmp_path / "summary.md").read_text(encoding="utf-8")
    assert "**careful leads hasty by 50.0 points.** ✓ Established." in text
    assert "| hasty | 50.0 (" in text
    assert "Signature: `bench:" in text


def test_a_name_is_neither_markup_nor_a_formula(tmp_path, cli):
    name = "=1+1 | <img src=x> ![a](b) @someone"
    folder = score(tmp_path, {name: (list(answers(True, 0.05, 3))[:11], ())})
    cli("report", folder, "--out", tmp_path / "a.md")
    html = MarkdownIt("commonmark").enable("table").render((tmp_path / "a.md").read_text(encoding="utf-8"))
    assert "<img" not in html and "@someone" not in html
    assert "<td>=1+1 | &lt;img src=x&gt; ![a](b) @\u200bsomeone</td>" in html

    cli("report", folder, "--out", tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["system"] == f"'{name}"
    assert [row["status"] for row in rows] == ["graded"] * 11 + ["missing"] * 3
    assert (float(rows[0]["row_f1"]), float(rows[0]["cost"]), rows[-1]["row_f1"]) == (0.5, 0.05, "")


def test_bad_input_is_named(results, tmp_path, cli):
    empty, unknown = cli("report", tmp_path), cli("report", results, "--out", tmp_path / "report.pdf")
    assert (empty.returncode, unknown.returncode) == (2, 2)
    assert "no results here" in empty.stderr
    assert ".html, .md, .csv or .xlsx" in unknown.stderr

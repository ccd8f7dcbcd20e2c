"""The layouts of `office_layouts.toml`, and the cells whose marks and sums could be mistaken."""

import random
import re
import tomllib
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from transect.build.spreadsheet.area import without_footnote_mark
from transect.build.spreadsheet.marks import clean_numbers
from transect.build.spreadsheet.read import Layout, read_tables
from transect.build.spreadsheet.totals import find_totals

LAYOUTS = tomllib.loads(Path(__file__).with_name("office_layouts.toml").read_text(encoding="utf-8"))


def stored(text):
    """A cell as a spreadsheet program stores it when it is typed."""
    return float(text) if re.fullmatch(r"-?(?:0|[1-9]\d*)(?:\.\d*[1-9])?", text) else text or None


def write(layout, folder):
    if "csv" in layout:
        (folder / "data.csv").write_text(layout["csv"], encoding=layout.get("encoding", "utf-8"))
        return folder / "data.csv"
    book = openpyxl.Workbook()
    for line in layout["xlsx"].splitlines():
        book.active.append([stored(text) for text in line.split("|")])
    for cells in layout.get("merge", ()):
        book.active.merge_cells(cells)
    for column, number_format in layout.get("formats", {}).items():
        for cell in book.active[column]:
            if cell.value not in range(2020, 2030):
                cell.number_format = number_format
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


def read(path, key):
    (table,), _ = read_tables(path, Layout(key))
    return table, ["|".join(row) for row in (table.grid.header, *table.grid.rows)]


@pytest.mark.parametrize("name", [name for name in LAYOUTS if "gold" in LAYOUTS[name]])
def test_a_layout_gives_its_table(tmp_path, name):
    layout = LAYOUTS[name]
    table, lines = read(write(layout, tmp_path), layout["key"])
    assert lines == layout["gold"].splitlines()
    assert layout.get("unit", "") in " ".join([table.unit, *table.context])
    assert layout.get("warning", "") in " ".join(table.warnings)


@pytest.mark.parametrize("name", [name for name in LAYOUTS if "gold" not in LAYOUTS[name]])
def test_an_unclear_layout_is_refused(tmp_path, cli, name):
    layout = LAYOUTS[name]
    keys = [part for key in layout["key"] for part in ("--key", key)]
    result = cli("build", "table", write(layout, tmp_path), *keys, "--out", tmp_path / "bench")
    assert result.returncode == 2
    assert layout["refused"] in " ".join(result.stderr.split())


def test_raised_characters_do_not_run_into_a_number_or_a_name(tmp_path):
    def raised(text, mark):
        return CellRichText(text, TextBlock(InlineFont(vertAlign="superscript"), mark))

    book = openpyxl.Workbook()
    for row in [
        ["Lakes"],
        ["Lake", raised("Area, km", "2"), raised("2031", "1"), "Place"],
        [raised("Ashmere", "2)"), raised("12.5", "1"), 7, raised("1", "st")],
        [raised("Elm Tarn", "a"), 3.5, raised("40", "2,3"), raised("2", "nd")],
    ]:
        book.active.append(row)
    book.save(tmp_path / "lakes.xlsx")
    assert read(tmp_path / "lakes.xlsx", ["Lake"])[1] == [
        "Lake|Area, km²|2031|Place",
        "Ashmere|12.5|7|1st",
        "Elm Tarn|3.5|40|2nd",
    ]


@pytest.mark.parametrize("text", ["Area (km²)", "m³", "10⁶", "kg s⁻¹", "Area (2)", "A/B 1/2", "Wait...", "15 (a)", "¹"])
def test_a_text_with_no_footnote_mark_is_unchanged(text):
    assert without_footnote_mark(text) == text


@pytest.mark.parametrize(
    "values", [["12.5E", "3.1W", "0"], ["900m", "1.2b"], ["3 bn", "250"], ["5 s", "7 s"], ["2nd", "1"], ["P3", "4"]]
)
def test_letters_that_are_no_flags_stay(values):
    assert clean_numbers(values, set(), is_plain=False) == values


def test_no_member_is_left_out_for_a_sum_that_agrees_by_chance():
    rng = random.Random(1)
    for _ in range(100):
        sizes = [int(rng.lognormvariate(7, 1.5)) + 1 for _ in range(rng.randint(8, 60))]
        rows = [[f"Town {n}", str(size), str(size + rng.randint(0, size // 50))] for n, size in enumerate(sizes)]
        assert find_totals(rows, [0], [1, 2], ()).sure == []

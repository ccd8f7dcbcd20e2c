import csv
import datetime
import gzip
import io
import json
import os
import threading
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from transect.errors import InputError
from transect.files import text
from transect.files.errors import FileError, FileProblem
from transect.files.rows import read_rows
from transect.files.text import read_text
from transect.files.write_sheet import write_sheet
from transect.formats import gold
from transect.formats.gold import load_table

HEADER = ["Country", "Capital", "Area"]
ROWS = [["Côte d'Ivoire", "Yamoussoukro, CI", "322463"], ["Namibia", "NA", "825615.5"], ["대한민국", "서울", "100210"]]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, lineterminator="\n", **dialect).writerows(rows)
    return out.getvalue()


def table_of(tmp_path, content, key="Country", name="gold.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_table(path, key)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


CLEAN = as_csv([HEADER, *ROWS])
DICTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "tabs.txt": as_csv([HEADER, *ROWS], delimiter="\t"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "misnamed.tsv": CLEAN,
    "quoted.csv": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=|\n" + as_csv([HEADER, *ROWS], delimiter="|"),
    "decimal-comma.csv": as_csv([HEADER, *ROWS], delimiter=";").replace("825615.5", "825.615,5"),
    "title.csv": "Countries, by area\n\n" + CLEAN,
    "title-named-as-key.csv": "Country\n" + CLEAN,
    "padded-title.csv": "Countries;;\n;;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "remarks.csv": "# Exported: today\n# By: me, myself\n" + CLEAN,
    "footnote.csv": CLEAN + "\nSource: an atlas\n※ 2024년 기준,,\n",
    "empty-rows.csv": CLEAN.replace("\n", "\n,,\n \n"),
    "empty-columns.csv": as_csv([["", row[0], "", *row[1:], ""] for row in [HEADER, *ROWS]]),
    "pandas-index.csv": as_csv([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "header-twice.csv": as_csv([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-unmarked.csv": CLEAN.encode("utf-16-be"),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "list.json": json.dumps(DICTS, indent=2),
    "wrapped.json": json.dumps({"data": DICTS, "note": "x"}),
    "lists.json": json.dumps([HEADER, *ROWS]),
    "split.json": json.dumps({"columns": HEADER, "index": [0, 1, 2], "data": ROWS}),
    "lines.jsonl": "\n\n".join(map(json.dumps, DICTS)),
    "lines.json": "\n".join(map(json.dumps, DICTS)),
    "lines.txt": "\n".join(map(json.dumps, DICTS)).encode("utf-16"),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=1) for row in DICTS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, name):
    assert table_of(tmp_path, SAVED[name], name=name) == load_table(DICTS, ["Country"])


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("k;v\na;1,5\nb;1,234\nc;-2.000\n", ["1.5", "1.234", "-2000"]),
        ("k;v\na;12,5 %\nb;n/a\n", ["12.5 %", "n/a"]),
        ("k;v\na;1\u00a0234,5\n", ["1234.5"]),
        ("k;v;w\na;1.234;0,5\n", ["1234"]),
        ("k;v\na;9,411,000\nb;3,776\n", ["9,411,000", "3,776"]),
        ('k,v\na,"0,125"\nb,"1,250"\n', ["0.125", "1.250"]),
        ('k,v\na,"3,776"\nb,12\n', ["3,776", "12"]),
        ('k,v\na,"1,2"\nb,"1,2,3"\n', ["1,2", "1,2,3"]),
        ('k,v\na,"May 1,2020"\n', ["May 1,2020"]),
        ('k,v\na,"1,2"\nb,3\n', ["1,2", "3"]),
        ("k;v\na;2019,2020\nb;2021\n", ["2019,2020", "2021"]),
        ("k;v\na;1,3-butadiene\n", ["1,3-butadiene"]),
        ("k;v\na;€ 1.250,50\n", ["€ 1250.50"]),
        ("k;v;w\na;31.01.2024;0,5\n", ["31.01.2024"]),
        ("k;v;w\na;010 1234;0,5\n", ["010 1234"]),
        ('k,v\na,="007"\n', ["007"]),
        ('k\tv\na\t"Weird Al" Yankovic\n', ['"Weird Al" Yankovic']),
    ],
)
def test_values(tmp_path, content, values):
    assert [row[1] for row in table_of(tmp_path, content, "k").rows] == values


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", "k;v\na;12\nb;3,776\n", "line 3: the comma in '3,776'"),
        ("g.csv", "k,v\na,1\nb,1,234\nc,3\n", "line 3: the row has 3 cells"),
        ("g.csv", 'k,v\na,1\nb,"open\nc,3\n', "line 3: a quote that opens here"),
        ("g.csv", "k,v,v\na,1,2\n", "line 1: two columns are named 'v'"),
        ("g.csv", "k,,v\na,x,2\n", "line 2: 'x' is in column 2"),
        ("g.csv", "k,v\n,kg\na,1\n", "line 2: the row's key"),
        ("g.csv", b"%PDF-1.4", "not a text file"),
        ("g.csv", "key,v\na,1\n", "key column 'k' is missing"),
        ("g.csv", "k,v\n", "no rows"),
        ("g.csv", "", "no rows"),
        ("g.csv", bytes(5000), "not a text file"),
        ("g.csv.gz", gzip.compress(b"k,v\na,1\n" * 99)[:-9], "damaged gzip"),
        ("g.xlsx", b"PK\x03\x04 and no more", "cannot be read as a workbook"),
        ("g.jsonl", '{"k": 1}\n{"k": oops}\n{"k": 3}\n', "line 2: not valid JSON"),
        ("g.jsonl", '{"k": 1}\n{"k": "b', "line 2: the last line is half-written"),
        ("g.jsonl", '{"k": 1}\n7\n', "line 2: the line is not a JSON object"),
        ("g.jsonl", '{"k": 1, "k": 2}\n', "line 1: the field 'k' is given twice"),
        ("g.jsonl", '{"k": ' + "[" * 100_000 + "}\n", "nested too deeply"),
        ("g.json", '[\n{"k": 1},\n{"k": 2}\n', "never closed"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_bad_files_name_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message) as raised:
        table_of(tmp_path, content, "k", name)
    assert name in str(raised.value)
    assert raised.value.remedy


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "secret,secret\n1,2\n", FileProblem.DUPLICATE_COLUMN),
        ("a.csv", "a,,b\n1,secret,2\n", FileProblem.UNNAMED_COLUMN),
        ("a.csv", 'a,b\n"secret"x,2\n', FileProblem.STRAY_QUOTE),
        ("a.csv", 'a,b\n"secret,2\n', FileProblem.UNCLOSED_QUOTE),
        ("a.json", '[{"secret": 1, "secret": 2}]', FileProblem.DUPLICATE_FIELD),
        ("a.jsonl", '{"a": secret}\n', FileProblem.INVALID_JSON),
        ("a.jsonl", '"secret"\n', FileProblem.LINE_NOT_OBJECT),
    ],
)
def test_an_error_has_a_cause_and_a_form_that_quotes_nothing(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(FileError) as raised:
        list(read_rows(tmp_path / name))
    redacted = raised.value.redacted()
    assert (raised.value.cause, redacted.line) == (cause, raised.value.line)
    assert "secret" not in redacted.problem + redacted.remedy


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("k,v\na,1\n합계,1\n", "line 3: the row '합계' counts as a member"),
        ("k,v\na,#DIV/0!\n", "line 2: 'v' holds the spreadsheet error"),
        ("k,Release date\na,43702\n", "such as 43702, not dates"),
        ("k,v\na,01/02/2024\n", "day first or month first"),
        ("k;v\na;12.345\n", "read as a decimal point"),
        ("k,v,Population\na,01/02/2024,43702\nb,13/02/2024,12000\n", ""),
    ],
)
def test_what_may_not_be_meant_is_pointed_out(tmp_path, caplog, content, message):
    assert len(table_of(tmp_path, content, "k").rows) == content.count("\n") - 1
    assert message in caplog.text if message else not caplog.text


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(gold.MAX_GOLD + 1)
    with pytest.raises(InputError, match="limit for such a file is 64 MB"):
        load_table(tmp_path / "huge.csv", "k")
    monkeypatch.setattr(gold, "MAX_GOLD", text.MB)
    with pytest.raises(InputError, match="too large"):
        table_of(tmp_path, gzip.compress(b"k,v\n" + (b"a," + b"1" * 1000 + b"\n") * 2000), "k")
    monkeypatch.setattr(gold, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="line 4: the table is over the limit"):
        table_of(tmp_path, CLEAN)


def test_lines_count_as_an_editor_shows_them(tmp_path):
    (tmp_path / "a.csv").write_text('Title\n\nk,v\na,"two\nlines"\n\nb,2\n')
    assert [row.line for row in read_rows(tmp_path / "a.csv")] == [4, 7]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=(CLEAN,), daemon=True).start()
    assert [row.fields for row in read_rows(tmp_path / "pipe")] == DICTS


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    path, day = tmp_path / "g.xlsx", datetime.date(2024, 3, 1)
    values = [2005, 0.1 + 0.2, 0.125, 7, day, day, day, datetime.datetime(2024, 3, 1, 9, 30), 12345678901234, 5]
    formats = ["General", "General", "0.0%", "000", "dd/mm/yyyy", "yyyy-mm", "yyyy", "yyyy-mm-dd h:mm", "0", '0"%"']
    book = workbook(path, Data=[["A title"], [], ["k", *"abcdefghij"], ["x", *values], [None, 1]])
    for cell, code in zip(book["Data"][4][1:], formats, strict=True):
        cell.number_format = code
    book["Data"].merge_cells("A4:A5")
    book.save(path)
    first, second = load_table(path, ["k", "a"]).rows
    dates = ("2024-03-01", "2024-03", "2024", "2024-03-01 09:30")
    assert first == ("x", "2005", "0.3", "12.5%", "007", *dates, "12345678901234", "5")
    assert second[:2] == ("x", "1")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"schemas.openxmlformats.org/spreadsheetml/2006/main", b"purl.oclc.org/ooxml/spreadsheetml/main"),
        (b"<fills", b"<fills><fill/></fills><fills"),
    ],
    ids=["strict", "empty-fill"],
)
def test_workbooks_as_other_programs_write_them(tmp_path, old, new):
    book = workbook(tmp_path / "a.xlsx", Data=[["k", "v"], ["a", 0.5]])
    book["Data"]["B2"].number_format = "0%"
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as source, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as changed:
        assert old in source.read("xl/styles.xml")
        for name in source.namelist():
            changed.writestr(name, source.read(name).replace(old, new))
    assert load_table(tmp_path / "b.xlsx", "k").rows == (("a", "50%"),)


def test_the_sheet_is_found_or_asked_for(tmp_path):
    path = tmp_path / "g.xlsx"
    workbook(path, Notes=[["Read", "me"], ["first", "please"]], Empty=[], Data=[HEADER, *ROWS])
    assert load_table(path, "Country") == load_table(DICTS, "Country")
    workbook(path, Old=[HEADER, ROWS[0]], New=[HEADER, *ROWS])
    with pytest.raises(InputError, match="several sheets hold a table: 'Old', 'New'"):
        load_table(path, "Country")
    assert len(load_table(f"{path}#New", "Country").rows) == 3


def test_a_workbook_is_refused_when_values_are_unknown_or_far_flung(tmp_path):
    path = tmp_path / "g.xlsx"
    book = workbook(path, Data=[["k", "v"], ["a", "=1+1"]])
    with pytest.raises(InputError, match=r"cell B2 .* formula with no saved result"):
        load_table(path, "k")
    book["Data"]["XFD1000000"] = 1
    book.save(path)
    with pytest.raises(InputError, match="reaches to XFD1000000"):
        load_table(path, "k")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_written_sheets_hold_text_and_read_back(tmp_path, suffix):
    cells = [
        "=1+1",
        "+cmd|x",
        "-2+3",
        "@SUM(A1)",
        "'=x",
        '="7"',
        "-5",
        "-",
        "007",
        "a\nb",
        'a "b"; c',
        "한글",
        "<r>x</r>",
    ]
    path = tmp_path / f"sheet{suffix}"
    write_sheet(path, ["n", "text"], enumerate(cells))
    assert [row.fields["text"] for row in read_rows(path)] == cells
    if suffix == ".xlsx":
        assert {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row} == {"s"}
    else:
        assert all(f"'{cell}" in read_text(path) for cell in cells[:4])


@given(st.binary(max_size=200) | st.text('ab1,;\t"\n\r{}[]:\0é한', max_size=60).map(str.encode), st.booleans())
def test_any_bytes_give_rows_or_a_message(tmp_path, data, as_json):
    try:
        table = table_of(tmp_path, data, "a", "g.json" if as_json else "g.csv")
    except InputError as error:
        assert error.remedy
    else:
        assert all(len(row) == len(table.columns) for row in table.rows)

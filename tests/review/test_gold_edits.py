"""Edits to a gold table, from Python and from the task sheet."""

import pytest

from transect.errors import InputError
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.records import Benchmark, CellNote, Column, Table, Task
from transect.review.tasks.apply import apply_gold_edits
from transect.review.tasks.gold_edits import AddAlias, AddRow, RemoveRow, SetCell, SetTolerance, edit_gold
from transect.tables.grade import grade_table, prepare

ROWS = (("Alder", "North", "1200"), ("Birch", "South", "3400"), ("Cedar", "North", "5600"))
TABLE = Table(
    columns=tuple(Column(name=name) for name in ("Town", "Region", "People")),
    key=("Town",),
    rows=ROWS,
    notes=(CellNote(row=1, column="Region", aliases=("Down",)), CellNote(row=2, column="Town", aliases=("Cedrus",))),
)
TASK = Task(id="towns", prompt="List the towns.", gold=TABLE, approved_by="Reviewer A")
ALDER, BIRCH, CEDAR = (dict(zip(TABLE.names, row, strict=True)) for row in ROWS)
EDITS = [
    AddAlias(task_id="towns", column="Region", value="North", alias="Uplands"),
    SetCell(task_id="towns", row=ALDER, column="Town", value="Aspen"),
    SetCell(task_id="towns", row=ALDER, column="People", value="1250"),
    RemoveRow(task_id="towns", row=BIRCH),
    AddRow(task_id="towns", row={"Town": "Elm", "Region": "North"}),
    SetTolerance(task_id="towns", column="People", tolerance=0),
]


@pytest.fixture
def folder(tmp_path):
    save_benchmark(Benchmark(name="towns", tasks=(TASK,)), tmp_path / "bench")
    return tmp_path / "bench"


def aliases(table):
    return {(table.rows[note.row][0], note.column): note.aliases for note in table.notes if note.aliases}


def test_edits_make_a_new_version_once(folder):
    applied = apply_gold_edits(folder, EDITS, "Reviewer B")
    assert (applied.edited, applied.version, applied.tasks_approved) == (1, "2", 0)
    assert "approval of Reviewer A no longer holds" in applied.warnings[0]
    gold = load_benchmark(folder).tasks[0].gold
    assert gold.rows == (("Aspen", "North", "1250"), ("Cedar", "North", "5600"), ("Elm", "North", ""))
    assert gold.columns[2].tolerance == 0
    assert aliases(gold) == {(town, "Region"): ("Uplands",) for town in ("Aspen", "Cedar", "Elm")} | {
        ("Cedar", "Town"): ("Cedrus",)
    }
    answer = "|Town|Region|People|\n|-|-|-|\n|Aspen|Uplands|1250|\n|Cedrus|Uplands|5600|\n|Elm|North|7|"
    assert grade_table(prepare(gold), answer).metrics["row_f1"] == 1
    again = apply_gold_edits(folder, EDITS, "Reviewer B")
    assert (again.edited, again.version) == (0, "2")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (SetCell(task_id="towns", row=ALDER | {"People": "9"}, column="People", value="10"), "since been changed"),
        (SetCell(task_id="towns", row={"Town": "Fir"}, column="People", value="1"), "no row"),
        (SetCell(task_id="towns", row=ALDER, column="Area", value="1"), "no column"),
        (SetCell(task_id="towns", row=ALDER, column="Town", value=" "), "cannot be blank"),
        (SetCell(task_id="towns", row=ALDER, column="Town", value="Cedar"), "repeated key"),
        (SetCell(task_id="towns", row=CEDAR, column="People", value="2"), "two different values"),
        (RemoveRow(task_id="towns", row=BIRCH | {"People": "9"}), "since been changed"),
        (AddRow(task_id="towns", row=ALDER | {"People": "9"}), "already has a row"),
        (AddRow(task_id="towns", row={"People": "9"}), "no key"),
        (AddAlias(task_id="towns", column="Region", value="West", alias="W"), "no longer has"),
        (SetTolerance(task_id="towns", column="Region", tolerance=0.1), "not compared as numbers"),
        (SetTolerance(task_id="towns", column="People", tolerance=5), "tolerance of"),
        (RemoveRow(task_id="cities", row=ALDER), "no task"),
    ],
)
def test_one_bad_edit_stops_all(folder, edit, message):
    good = SetCell(task_id="towns", row=CEDAR, column="People", value="1")
    with pytest.raises(InputError, match=message):
        apply_gold_edits(folder, [good, edit], "Reviewer B")
    assert load_benchmark(folder).tasks[0].gold.rows == ROWS
    assert not (folder / "reviews.jsonl").exists()


def test_other_cells_tell_apart_rows_with_one_key():
    task = TASK.replace(gold=TABLE.replace(rows=(*ROWS, ("Alder", "South", "77"))))
    edit = RemoveRow(task_id="towns", row={"Town": "Alder", "Region": "South"})
    assert edit_gold(task, [edit]).gold.rows == ROWS
    with pytest.raises(InputError, match="several rows"):
        edit_gold(task, [edit.replace(row={"Town": "Alder"})])


def test_an_alias_may_be_for_one_row():
    edit = AddAlias(task_id="towns", column="Region", value="North", alias="Up", row={"Town": "Cedar"})
    assert aliases(edit_gold(TASK, [edit]).gold) == aliases(TABLE) | {("Cedar", "Region"): ("Up",)}


def test_a_dispute_follows_its_key_and_ends_with_its_value():
    disputes = [
        {"key": ["Alder"], "column": "Region", "found": "East"},
        {"key": ["Alder"], "column": "People", "found": "1"},
    ]
    edited = edit_gold(TASK.replace(meta={"disputed": disputes}), EDITS)
    assert [(each["key"], each["column"]) for each in edited.meta["disputed"]] == [(["Aspen"], "Region")]

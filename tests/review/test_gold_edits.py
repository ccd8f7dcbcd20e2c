"""Edits to a gold table, from Python and from the task sheet."""

import json

import pytest

from tests.audit.study import rows_of, write_rows
from tests.standins.benchmarks import write_lines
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


def filled_sheet(cli, folder, path, changes, added=()):
    """A sheet that lists the gold, with `changes` made to its rows, by their `about`."""
    assert cli("build", "sheet", folder, "--gold", "--out", path).returncode == 0
    rows = [row | changes.get(row["about"], {}) for row in rows_of(path)]
    return write_rows(path.with_suffix(".csv"), [*reversed(rows), *(dict.fromkeys(rows[0], "") | row for row in added)])


def test_the_sheet_makes_each_kind_of_edit_and_can_be_applied_again(cli, folder, tmp_path):
    changes = {
        "Alder: Town": {"text": "Aspen", "label": "change"},
        "Alder: People": {"text": "1250", "label": "change", "note": "census"},
        "Cedar: Region": {"alias": "Uplands"},
        "Cedar: People": {"text": "5,600"},  # as a spreadsheet may rewrite it
        "Birch": {"label": "delete"},
        "People": {"text": "0%", "label": "change"},
    }
    added = [{"task": "towns", "part": "row", "text": "Elm | North |"}]
    sheet = filled_sheet(cli, folder, tmp_path / "sheet.xlsx", changes, added)
    assert "Note on towns: Alder: People: census" in cli("build", "apply", folder, sheet, "--reviewer", "B").stdout
    assert load_benchmark(folder).tasks[0].content_hash == edit_gold(TASK, EDITS).content_hash
    assert "nothing new" in cli("build", "apply", folder, sheet, "--reviewer", "B").stdout


@pytest.mark.parametrize(
    ("changes", "added", "message"),
    [
        ({"Alder: Region": {"text": "East"}}, (), "has no label"),
        ({"Alder: Region": {"label": "delete"}}, (), "the label is 'delete'"),
        ({"Alder: Region": {"label": "change"}}, (), "no new value"),
        ({"Birch: Region": {"alias": "remove: Dwon"}}, (), "no alias 'Dwon' to remove"),
        ({"Alder": {"alias": "A"}}, (), "a row has an alias"),
        ({"People": {"text": "2", "label": "change"}}, (), "the tolerance is '2'"),
        ({"People": {"text": "2%"}}, (), "its label is not change"),
        ({}, [{"task": "towns", "part": "row", "text": "Elm, North, 7"}], "has 1 cells"),
    ],
)
def test_an_unclear_row_of_the_sheet_is_named(cli, folder, tmp_path, changes, added, message):
    sheet = filled_sheet(cli, folder, tmp_path / "sheet.xlsx", changes, added)
    refused = cli("build", "apply", folder, sheet, "--reviewer", "B")
    assert refused.returncode == 2
    assert message in refused.stderr


def test_the_sheet_replaces_a_saved_alias(cli, folder, tmp_path):
    sheet = filled_sheet(cli, folder, tmp_path / "sheet.xlsx", {"Birch: Region": {"alias": "Remove: Down\nLowlands"}})
    assert cli("build", "apply", folder, sheet, "--reviewer", "B").returncode == 0
    saved = aliases(load_benchmark(folder).tasks[0].gold)
    assert saved == {("Birch", "Region"): ("Lowlands",), ("Cedar", "Town"): ("Cedrus",)}
    assert "nothing new" in cli("build", "apply", folder, sheet, "--reviewer", "B").stdout


def test_a_sheet_from_before_another_edit_changes_the_right_cell_or_none(cli, folder, tmp_path):
    people = filled_sheet(cli, folder, tmp_path / "a.xlsx", {"Cedar: People": {"text": "1", "label": "change"}})
    region = filled_sheet(cli, folder, tmp_path / "b.xlsx", {"Cedar: Region": {"text": "East", "label": "change"}})
    others = [RemoveRow(task_id="towns", row=ALDER), SetCell(task_id="towns", row=CEDAR, column="People", value="2")]
    apply_gold_edits(folder, others, "Reviewer C")
    assert "has since been changed" in cli("build", "apply", folder, people, "--reviewer", "B").stderr
    assert cli("build", "apply", folder, region, "--reviewer", "B").returncode == 0
    assert load_benchmark(folder).tasks[0].gold.rows == (ROWS[1], ("Cedar", "East", "2"))


def test_edits_survive_building_again_from_a_corrected_spreadsheet(cli, tmp_path):
    towns = [f"{name}ford,{'North' if at % 2 else 'South'},{1100 + 700 * at}" for at, name in enumerate("ABCDEFGH")]
    data, bench = tmp_path / "towns.csv", tmp_path / "built"
    reply = "|Town|Region|People|\n|-|-|-|\n" + "\n".join(f"|{town.replace(',', '|')}|" for town in towns)

    def build(lines):
        data.write_text("\n".join(["Town,Region,People", *lines]))
        built = cli("build", "table", data, "--key", "Town", "--out", bench)
        assert built.returncode == 0, built.stderr
        return load_benchmark(bench).tasks[0], built.stderr

    def row_f1():
        answer = {"task_id": task.id, "response": reply.replace("North", "Uplands")}
        done = cli("score", bench, write_lines(tmp_path / "s.jsonl", [answer]), "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)["systems"][0]["metrics"]["row_f1"]["value"]

    task, _ = build(towns)
    assert row_f1() == 4 / 8
    changes = {
        "": {"label": "approve"},
        "Aford: People": {"text": "1101", "label": "change"},
        "Bford: Region": {"alias": "Uplands"},
        "Cford": {"label": "delete"},
        "People": {"text": "0%", "label": "change"},
    }
    added = [{"task": task.id, "part": "row", "text": "Zford | South | 9"}]
    sheet = filled_sheet(cli, bench, tmp_path / "sheet.xlsx", changes, added)
    assert cli("build", "apply", bench, sheet, "--reviewer", "B").returncode == 0
    assert row_f1() == 6 / 8

    assert build(["Aford,South,1101", *towns[1:]])[0].approved_by == "B"  # the data now agrees with the person

    rebuilt, said = build(
        ["Aford,South,1101", towns[1], "Cford,South,7", *towns[3:-1], "Hford,North,6001", "Iford,North,8"]
    )
    assert "stay removed or renamed by people: 'Cford'" in said
    assert "to be approved again" in said
    gold = rebuilt.gold
    rows = {row[0]: row[1:] for row in gold.rows}
    assert (rows["Aford"][1], rows["Hford"][1], rows["Zford"][1], "Cford" in rows) == ("1101", "6001", "9", False)
    assert gold.columns[2].tolerance == 0
    assert set(aliases(gold)) == {(f"{name}ford", "Region") for name in "BDFHI"}
    assert row_f1() == pytest.approx(2 * 5 / (8 + 9))


@pytest.mark.parametrize(
    ("data", "kept", "named"),
    [
        ("Place,Residents\nAlder,1200\nBirch,3400\n", (("Alder", "1250"), ("Birch", "3400"), ("Elm", "9")), ""),
        ("Town,Residents\nAlder,1200\nBirch,3500\n", (("Alder", "1200"), ("Birch", "3500"), ("Elm", "")), "'People'"),
        ("Town,People\nAspen,1200\nBirch,3400\n", (("Aspen", "1200"), ("Birch", "3400"), ("Elm", "9")), "'Alder'"),
    ],
)
def test_edits_follow_a_new_header_or_are_named_as_lost(cli, tmp_path, data, kept, named):
    path, bench = tmp_path / "towns.csv", tmp_path / "built"
    path.write_text("Town,People\nAlder,1200\nBirch,3400\n")
    assert cli("build", "table", path, "--key", "Town", "--out", bench).returncode == 0
    edits = [
        SetCell(task_id="towns", row={"Town": "Alder"}, column="People", value="1250"),
        AddRow(task_id="towns", row={"Town": "Elm", "People": "9"}),
    ]
    apply_gold_edits(bench, edits, "B")
    path.write_text(data)
    said = cli("build", "table", path, "--key", data.split(",")[0], "--out", bench).stderr
    assert load_benchmark(bench).tasks[0].gold.rows == kept
    assert f"no longer apply to: {named}" in said if named else "no longer apply" not in said

"""Several tables in one benchmark, and building again after people have worked on it."""

import json

import openpyxl
import pytest

from transect.build.save import save_revised
from transect.formats.benchmarks import load_benchmark
from transect.records import CellNote
from transect.store.journal import Journal
from transect.store.reviews import REVIEWS, Review

CLUBS = "League,Club,Town,Wins\nNorth,Ash,Kelby,12\nNorth,Elm,Marden,9\nSouth,Oak,Torby,7\nSouth,Yew,Welby,3\n"
SEASON = "Club,Wins\nAsh,12\nElm,9\n"


@pytest.fixture
def bench(tmp_path):
    return tmp_path / "bench"


@pytest.fixture
def build(cli, tmp_path, bench):
    def run(files, *options):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return cli("build", "table", *(tmp_path / name for name in files), "--key", "Club", "--out", bench, *options)

    return run


def ids(bench):
    return [task.id for task in load_benchmark(bench).tasks]


def review(bench, change):
    """Approve every task after `change`, as `build apply` records it."""
    benchmark = load_benchmark(bench)
    tasks = [change(task).replace(approved_by="reviewer") for task in benchmark.tasks]
    with Journal(bench / REVIEWS) as journal:
        for before, task in zip(benchmark.tasks, tasks, strict=True):
            journal.append(Review(by="reviewer", action="approved", before=before.content_hash, task=task))
    save_revised(bench, benchmark, tasks)


def test_several_files_and_appending(build, bench):
    assert build({"2029.csv": SEASON, "2030.csv": SEASON}).returncode == 0
    assert "--append" in build({"2031.csv": SEASON}).stderr
    assert build({"2031.csv": SEASON}, "--append").returncode == 0
    assert ids(bench) == ["2029", "2030", "2031"]
    assert "already has a task '2030'" in build({"2030.csv": SEASON + "Oak,1\n"}, "--append").stderr
    assert build({"2030.csv": SEASON + "Oak,1\n"}).returncode == 0
    assert [len(task.gold.rows) for task in load_benchmark(bench).tasks] == [2, 3, 2]


def test_a_sheet_for_each_season(cli, tmp_path, bench):
    book = openpyxl.Workbook()
    book.active.append(["Contents", "Seasons"])
    for season in ("2029", "2030"):
        sheet = book.create_sheet(season)
        for row in (["Club", "Wins"], ["Ash", 12], ["Elm", 9]):
            sheet.append(row)
    book.save(tmp_path / "league.xlsx")
    command = ["build", "table", tmp_path / "league.xlsx", "--key", "Club", "--out", bench, "--question"]
    assert "{sheet}" in cli(*command, "List the clubs.").stderr
    assert "left out the sheets with no column 'Club': 'Sheet'" in cli(*command, "List the clubs of {sheet}.").stderr
    assert ids(bench) == ["league-2029", "league-2030"]
    assert load_benchmark(bench).tasks[1].prompt.startswith("List the clubs of 2030.")


def with_aliases(task):
    notes = tuple(
        CellNote(row=row, column="Town", aliases=(f"Old {cells[1]}",)) for row, cells in enumerate(task.gold.rows)
    )
    club, town, wins = task.gold.columns
    return task.replace(gold=task.gold.replace(notes=notes, columns=(club, town, wins.replace(tolerance=0.2))))


def aliases(task):
    return {task.gold.rows[note.row][0]: note.aliases for note in task.gold.notes}


def test_a_corrected_spreadsheet_keeps_aliases_and_approvals(build, bench):
    build({"clubs.csv": CLUBS}, "--group-by", "League")
    review(bench, with_aliases)
    before = load_benchmark(bench)
    corrected = CLUBS.replace("North,Ash,Kelby,12", "North,Fir,Selby,1\nNorth,Ash,Kelby,13").replace("Marden", "Norby")
    told = build({"clubs.csv": corrected}, "--group-by", "League").stderr
    north, south = load_benchmark(bench).tasks
    assert south == before.tasks[1] and south.approved_by == "reviewer"
    assert north.gold.rows == (("Fir", "Selby", "1"), ("Ash", "Kelby", "13"), ("Elm", "Norby", "9"))
    assert aliases(north) == {"Ash": ("Old Kelby",)} and north.gold.columns[2].tolerance == 0.2
    assert not north.approved_by and "approved again: 'clubs-north'" in told and "'Elm: Town'" in told


def test_peoples_corrections_last_until_the_data_changes_that_cell(build, bench):
    build({"clubs.csv": SEASON})
    review(bench, lambda task: task.replace(gold=task.gold.replace(rows=(("Ash", "14"), ("Oak", "5")))))
    build({"clubs.csv": SEASON.replace("12", "14")})
    assert load_benchmark(bench).tasks[0].approved_by == "reviewer"  # the data has only caught up
    build({"clubs.csv": SEASON.replace("12", "15") + "Yew,2\n"})
    assert load_benchmark(bench).tasks[0].gold.rows == (("Ash", "15"), ("Yew", "2"), ("Oak", "5"))


def test_an_edit_by_hand_to_the_tasks_file_is_kept(build, bench):
    build({"clubs.csv": SEASON})
    line = json.loads((bench / "tasks.jsonl").read_text())
    (bench / "tasks.jsonl").write_text(json.dumps(line | {"category": "sport"}) + "\n")
    assert build({"clubs.csv": SEASON.replace("12", "13")}).returncode == 0
    (task,) = load_benchmark(bench).tasks
    assert (task.category, task.gold.rows[0]) == ("sport", ("Ash", "13"))


def test_a_folder_of_the_first_release_is_built_as_it_was(build, bench):
    (bench / "build").mkdir(parents=True)
    (bench / "build/state.jsonl").write_text('{"format": 1, "kind": "table", "settings": {"data": "clubs.csv"}}\n')
    for _ in range(2):
        assert "0.1.0" in build({"clubs.csv": SEASON + "Total,21\n"}).stderr
        gold = load_benchmark(bench).tasks[0].gold
        assert len(gold.rows) == 3 and gold.columns[1].model_dump(exclude_defaults=True) == {
            "name": "Wins",
            "kind": "number",
        }

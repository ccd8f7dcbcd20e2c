import csv
import json
import random

import openpyxl
import pytest

from transect.files.rows import read_rows
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.records import Benchmark, CellNote, Column, Criterion, Rubric, ScoreLink, Source, Table, Task
from transect.store.reviews import apply_reviews, read_reviews

SOURCE = Source(url="https://example.org/a", quote="The fee is 40.")
CRITERIA = (
    Criterion(id="c1", text="=1+1 is named\nas the fee", weight=10, axis="factual-accuracy", sources=(SOURCE,)),
    Criterion(id="c2", text="표를 하나 넣는다", weight=2.5, axis="presentation-quality"),
    Criterion(id="c3", text="-5 is given as the fee", weight=-10, axis="factual-accuracy"),
)
TABLE = Table(
    columns=(Column(name="Port"), Column(name="Opened", kind="date")),
    key=("Port",),
    rows=(("Aven", "2001-03-04"), ("Brel", "1999-01-02"), ("Cosk", "1987-06-05")),
    notes=(CellNote(row=1, column="Opened", sources=(SOURCE,)),),
)
DISPUTED = [
    {"key": [port], "column": "Opened", "found": "1950-01-01", "url": "https://example.org/b", "quote": "In 1950."}
    for port in ("Aven", "Brel", "Cosk")
]
TASKS = (
    Task(id="007", prompt="@first, what is the fee?", gold=Rubric(criteria=CRITERIA)),
    Task(id="second", prompt="And the second fee?", gold=Rubric(criteria=CRITERIA)),
    Task(id="ports", prompt="List the ports.", gold=TABLE, meta={"disputed": DISPUTED}),
)
NEW = {"task": "007", "text": "Cites the tariff", "weight": "3", "axis": "citation", "sources": "https://example.org/t"}


class ExportedSheet:
    """A benchmark and its sheet, as rows by (task, about)."""

    def __init__(self, cli, folder, tasks=TASKS, suffix=".xlsx"):
        self.cli, self.bench, self.filled = cli, folder / "bench", folder / "filled.csv"
        save_benchmark(Benchmark(name="b", tasks=tasks), self.bench)
        self.sheet = folder / f"sheet{suffix}"
        assert cli("build", "sheet", self.bench, "--out", self.sheet).returncode == 0
        self.rows = {(row["task"], row["about"]): row for _, row in read_rows(self.sheet)}

    def apply(self, by="Expert", rows=None, encoding="utf-8", delimiter=",", header=None):
        rows = list(self.rows.values()) if rows is None else rows
        with self.filled.open("w", encoding=encoding, errors="replace", newline="") as file:
            writer = csv.DictWriter(file, header or list(rows[0]), delimiter=delimiter, extrasaction="ignore")
            writer.writeheader()
            writer.writerows({name: text.replace("\n", "\r\n") for name, text in row.items()} for row in rows)
        return self.cli("build", "apply", self.bench, self.filled, "--reviewer", by)

    @property
    def tasks(self):
        return load_benchmark(self.bench).by_id


@pytest.fixture
def exported(cli, tmp_path):
    return ExportedSheet(cli, tmp_path)


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_an_untouched_sheet_changes_nothing(cli, tmp_path, suffix):
    long = TASKS[1].replace(prompt="A very long prompt. " * 2000)
    exported = ExportedSheet(cli, tmp_path, (TASKS[0], long, TASKS[2]), suffix)
    assert "nothing new" in cli("build", "apply", exported.bench, exported.sheet, "--reviewer", "Expert").stdout
    assert "nothing new" in exported.apply().stdout and not read_reviews(exported.bench)
    assert cli("build", "sheet", exported.bench, "--out", exported.sheet).returncode == 2


def test_every_cell_is_text(exported):
    cells = [cell for row in openpyxl.load_workbook(exported.sheet).active.iter_rows() for cell in row if cell.value]
    assert {cell.data_type for cell in cells} == {"s"} and any(cell.value.startswith("=1+1") for cell in cells)


@pytest.mark.parametrize(("seed", "encoding", "delimiter"), [(1, "utf-8", ","), (2, "cp949", ";"), (3, "utf-16", "\t")])
def test_a_sorted_and_resaved_sheet_reads_back(exported, seed, encoding, delimiter):
    exported.rows["007", ""] |= {"label": " Approve", "text": "What is the fee in 2024?", "task": "7"}
    exported.rows["007", "c1"] |= {"weight": "7,5", "note": "too heavy", "task": "7"}
    exported.rows["007", "c2"]["label"] = "delete"
    exported.rows["007", "c3"]["weight"] = "-10.00"
    exported.rows["second", ""]["label"] = "reject"
    exported.rows["ports", "Aven: Opened"] |= {"label": "keep", "text": "3/4/2001"}
    exported.rows["ports", "Brel: Opened"] |= {"label": "change", "text": "1950-01-01"}
    exported.rows["ports", "Cosk: Opened"]["label"] = "blank"
    rows, header = [*exported.rows.values(), NEW], [*exported.rows["007", ""], "my own column"]
    random.Random(seed).shuffle(rows)
    random.Random(seed).shuffle(header)
    done = exported.apply(rows=rows, encoding=encoding, delimiter=delimiter, header=header)
    assert "1 approved, 1 edited, 1 rejected" in done.stdout, done.stderr

    first, ports = exported.tasks.values()
    assert (first.prompt, first.approved_by, ports.approved_by) == ("What is the fee in 2024?", "Expert", "")
    added = Criterion(id="c4", text=NEW["text"], weight=3, axis="citation-quality", sources=[{"url": NEW["sources"]}])
    assert first.gold.criteria == (CRITERIA[0].replace(weight=7.5), CRITERIA[2], added)
    assert [row[1] for row in ports.gold.rows] == ["2001-03-04", "1950-01-01", ""] and not ports.meta
    assert [note.sources[0].quote for note in ports.gold.notes] == ["In 1950."]
    assert read_reviews(exported.bench)["007"][0].notes == ("c1: too heavy",)
    assert load_benchmark(exported.bench).version == "2" and exported.cli("check", exported.bench).returncode == 0
    assert "nothing new" in exported.apply(rows=rows, header=header).stdout
    assert apply_reviews(exported.bench, TASKS) == [first, ports]


def test_a_partly_filled_sheet_can_be_finished_later(exported):
    exported.rows["007", "c1"]["weight"] = "5"
    exported.apply(rows=[exported.rows["007", "c1"]])
    assert exported.tasks["007"].gold.criteria == (CRITERIA[0].replace(weight=5), *CRITERIA[1:])
    assert not exported.tasks["007"].approved_by and exported.tasks["second"] == TASKS[1]
    exported.rows["007", "c1"]["weight"] = "6"
    exported.rows["007", ""]["label"] = "approve"
    assert exported.apply().returncode == 0
    assert (exported.tasks["007"].gold.criteria[0].weight, exported.tasks["007"].approved_by) == (6, "Expert")


def test_labels_alone_are_enough(exported):
    exported.filled = exported.filled.with_suffix(".jsonl")
    exported.filled.write_text(json.dumps({"item": exported.rows["007", ""]["item"], "label": "approve"}) + "\n")
    done = exported.cli("build", "apply", exported.bench, exported.filled, "--reviewer", "Expert")
    assert (
        exported.tasks["007"] == TASKS[0].replace(approved_by="Expert") and "3 rows that the sheet lacks" in done.stderr
    )
    exported.cli("build", "sheet", exported.bench, "--unapproved", "--out", exported.bench / "rest.csv")
    assert {row["task"] for _, row in read_rows(exported.bench / "rest.csv")} == {"second", "ports"}


def test_two_experts_share_a_sheet_and_neither_undoes_the_other(exported):
    def copy(**changes):
        return [row | changes.get(about or "head", {}) for (task, about), row in exported.rows.items() if task == "007"]

    exported.apply("First", copy(c1={"weight": "5"}, head={"label": "approve"}))
    assert "approval of First no longer holds" in exported.apply("Second", copy(c2={"weight": "1"})).stderr
    assert [criterion.weight for criterion in exported.tasks["007"].gold.criteria] == [5, 1, -10]
    assert "changed after the sheet" in exported.apply("Second", copy(c1={"weight": "8"})).stderr
    assert "cannot approve" in exported.apply("Second", copy(head={"label": "approve"})).stderr
    assert not exported.tasks["007"].approved_by


def test_only_whoever_rejected_a_task_can_take_that_back(exported):
    exported.rows["second", ""]["label"] = "reject"
    exported.apply("First")
    exported.rows["second", ""]["label"] = "approve"
    assert "stays rejected" in exported.apply("Second").stderr and "second" not in exported.tasks
    exported.apply("First")
    assert exported.tasks["second"] == TASKS[1].replace(approved_by="First")


@pytest.mark.parametrize(
    ("about", "change", "message"),
    [
        (("second", "c1"), {"weight": "heavy"}, "the weight is 'heavy'"),
        (("second", "c1"), {"weight": "nan"}, "the weight is 'nan'"),
        (("second", "c1"), {"weight": ""}, "has no weight"),
        (("second", "c1"), {"text": ""}, "has no text"),
        (("second", "c1"), {"axis": "style"}, "the axis is 'style'"),
        (("second", "c1"), {"label": "approve"}, "Write keep or delete"),
        (("second", "c1"), {"task": "ports"}, "only some columns were sorted"),
        (("second", "c1"), {"item": "1.2E+10"}, "the item is"),
        (("second", "c1"), {"item": "qaaaaaaaa-b-c-d"}, "is not in the benchmark"),
        (("second", "c1"), {"item": "", "task": "third"}, "'third', which is not in the benchmark"),
        (("second", "c1"), {"item": "", "task": "ports"}, "has no rubric"),
        (("second", "c2"), {"text": "?? ?? ???"}, "has lost characters"),
        (("second", ""), {"label": "maybe"}, "Write approve or reject"),
        (("second", ""), {"label": "reject it"}, "Write approve or reject"),
        (("second", ""), {"weight": "3"}, "a task's row has a weight"),
        (("ports", "Aven: Opened"), {"text": "1950-01-01"}, "its label is not change"),
        (("ports", "Aven: Opened"), {"label": "change"}, "no new value"),
    ],
)
def test_a_problem_names_its_row_and_nothing_is_applied(exported, about, change, message):
    exported.rows["007", ""]["label"] = "approve"
    bad_row = exported.rows.pop(about) | change
    done = exported.apply(rows=[exported.rows.pop(("007", "")), bad_row, *exported.rows.values()])
    assert done.returncode == 2 and "filled.csv, line 3: " in done.stderr and message in done.stderr
    assert tuple(exported.tasks.values()) == TASKS and not read_reviews(exported.bench)


def test_a_copied_row_must_lose_its_item(exported):
    done = exported.apply(rows=[exported.rows["007", "c2"], exported.rows["007", "c2"] | {"text": "Another"}])
    assert "line 3: line 2 has the same item" in done.stderr


def test_texts_that_were_sorted_without_their_rows_are_refused(exported):
    first, third = exported.rows["007", "c1"], exported.rows["007", "c3"]
    first["text"], third["text"] = third["text"], first["text"]
    assert "only some columns were sorted" in exported.apply().stderr


def test_a_rubric_must_stay_scorable_and_calibrated(cli, tmp_path):
    linked = TASKS[1].replace(gold=Rubric(criteria=CRITERIA, link=ScoreLink(intercept=0.1, slope=0.8)))
    exported = ExportedSheet(cli, tmp_path, (TASKS[0], linked))
    assert "is calibrated" in exported.apply(rows=[exported.rows["second", "c2"] | {"label": "delete"}]).stderr
    rows = [exported.rows["007", name] | {"label": "delete"} for name in ("c1", "c2")]
    assert "no criterion with a positive weight" in exported.apply(rows=rows).stderr
    rows = [exported.rows[name, ""] | {"label": "reject"} for name in ("007", "second")]
    assert "every task is rejected" in exported.apply(rows=rows).stderr

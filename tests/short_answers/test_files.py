"""Short-answer tasks in Transect's own format and in the published ones. Every task here is invented."""

import csv
import json
from pathlib import Path

import pytest

import transect
from tests.formats.test_hub import hub, only_loopback  # noqa: F401
from tests.standins.runs import lines
from transect.formats.obfuscation import obfuscate
from transect.integrations.reward import training_rows
from transect.records import ShortAnswer

CANARY = "an invented canary"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_csv(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return name


def write_lines(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def browsecomp():
    pairs = [("Who built PLAINTOWER?", "Ilse Varnholt "), ("Which code, of\ntwo lines?", "007")]
    hidden = [{"problem": obfuscate(one, CANARY), "answer": obfuscate(other, CANARY)} for one, other in pairs]
    return write_csv("test_set.csv", [row | {"problem_topic": "Art", "canary": CANARY} for row in hidden])


def deepsearchqa(**ids):
    rows = [("Elmby, Fenwick", "Set Answer"), ("None", "Set Answer"), ("0420", "Single Answer")]
    fields = [
        {name: first + number for name, first in ids.items()}
        | {"problem": f"Which {number}?", "problem_category": "Maps", "answer": answer, "answer_type": kind}
        for number, (answer, kind) in enumerate(rows)
    ]
    return write_csv("full.csv", fields)


def test_browsecomp_is_decoded_and_numbered_from_one():
    benchmark = transect.load_benchmark(browsecomp())
    assert (benchmark.name, benchmark.canary, benchmark.do_not_publish) == ("BrowseComp", CANARY, True)
    assert [(task.id, task.kind, task.category, task.gold.values) for task in benchmark.tasks] == [
        ("1", "short", "Art", ("Ilse Varnholt",)),
        ("2", "short", "Art", ("007",)),
    ]


def test_k_browsecomp():
    line = {"problem": "어느 절인가?", "answer": "달빛사", "type": "parallel", "category": "장소"}
    (task,) = transect.load_benchmark(write_lines("k.jsonl", [line])).tasks
    assert (task.id, task.gold.values, task.language, task.facets["type"]) == ("1", ("달빛사",), "ko", "parallel")


def test_deepsearchqa_keeps_its_ids_and_hides_the_type():
    tasks = transect.load_benchmark(deepsearchqa(example_id=0)).tasks
    assert [(task.id, task.gold.form, task.gold.text) for task in tasks] == [
        ("0", "unsplit set", "Elmby, Fenwick"),
        ("1", "unsplit set", "None"),
        ("2", "value", "0420"),
    ]
    assert tasks[0].question.replace(task_id="2", prompt="Which 2?") == tasks[2].question
    assert list(transect.load_benchmark(deepsearchqa()).by_id) == ["1", "2", "3"]


def test_a_csv_file_is_found_on_the_hub(hub):  # noqa: F811
    hub.commit({"full.csv": Path(deepsearchqa()).read_bytes(), "notes.csv": b"a,b\n1,2\n"}, "short")
    benchmark = transect.load_benchmark("hf:maps/towns@short")
    assert benchmark.content_hash == transect.load_benchmark("full.csv").content_hash


def test_a_folder_with_two_benchmarks_is_ambiguous():
    browsecomp(), deepsearchqa()
    with pytest.raises(transect.InputError, match="several files"):
        transect.load_benchmark(".")


def test_browsecomps_plain_text_is_guarded(cli, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    assert cli("seal", browsecomp(), "--out", "sealed").returncode == 0
    assert not any(b"PLAINTOWER" in file.read_bytes() for file in Path("sealed").iterdir())
    assert transect.load_benchmark("sealed").tasks == transect.load_benchmark("test_set.csv").tasks
    exported = cli("export", "test_set.csv", "--format", "transect", "--out", "plain")
    assert "Do not publish" in exported.stdout + exported.stderr
    assert all(line["do_not_publish"] for line in lines(Path("plain/tasks.jsonl")))
    write_lines("mine.jsonl", [{"task_id": "1", "response": "Ilse Varnholt"}])
    cli("score", "test_set.csv", "mine.jsonl", "--out", "results")
    assert cli("report", "results").returncode == 0
    assert "Do not publish" in Path("results/report.html").read_text()
    with pytest.raises(transect.InputError, match="not be trained on"):
        training_rows("test_set.csv")


NATIVE = [
    ({"answer": 1931}, ShortAnswer(values=("1931",))),
    ({"answer": "4.5", "tolerance": 0}, ShortAnswer(values=("4.5",), tolerance=0)),
    ({"answer": "Elm", "aliases": ["Ulme"]}, ShortAnswer(values=("Elm",), aliases={"Elm": ("Ulme",)})),
    ({"answer": ["Elm"]}, ShortAnswer(values=("Elm",), form="set")),
    ({"answer": "Elm, Ash", "answer_type": "set"}, ShortAnswer(values=("Elm, Ash",), form="unsplit set")),
    (
        {"answer": ["Elm", "Ash"], "aliases": {"ash": "Esche"}},
        ShortAnswer(values=("Elm", "Ash"), form="set", aliases={"Ash": ("Esche",)}),
    ),
]


def test_every_form_survives_an_export(cli):
    write_lines("b.jsonl", [{"id": number, "prompt": f"{number}?", **one} for number, (one, _) in enumerate(NATIVE)])
    assert cli("export", "b.jsonl", "--format", "transect", "--out", "copy").returncode == 0
    for path in ("b.jsonl", "copy"):
        assert [task.gold for task in transect.load_benchmark(path).tasks] == [gold for _, gold in NATIVE]
    assert "6 (0 wide, 0 deep, 6 short)" in cli("check", "copy").stdout
    assert "--format transect" in cli("export", "b.jsonl", "--format", "draco", "--out", "other").stderr


def test_the_hash_ignores_the_order_of_a_set_and_nothing_else():
    def content_hash(**fields):
        return transect.load_benchmark(write_lines("b.jsonl", [{"id": "t", "prompt": "?", **fields}])).content_hash

    assert content_hash(answer=["Elm", "Ash"]) == content_hash(answer=["Ash", "Elm"])
    assert len({content_hash(answer="Elm"), *(content_hash(**fields) for fields, _ in NATIVE)}) == len(NATIVE) + 1


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"answer": " "}, "is empty"),
        ({"answer": []}, "is empty"),
        ({"answer": ["Elm", "elm"]}, "2 times"),
        ({"answer": "Elm", "key": "Name"}, "both `answer` and `key`"),
        ({"answer": ["Elm"], "answer_type": "value"}, "`aliases`"),
        ({"answer": ["Elm", "Ash"], "aliases": ["Ulme"]}, "by item"),
        ({"answer": "4", "tolerance": 5}, "`tolerance`"),
        ({"key": "a", "gold": [{"a": 1}], "tolerance": 0.1}, "no `answer`"),
    ],
)
def test_a_bad_task_is_named(cli, fields, message):
    checked = cli("check", write_lines("b.jsonl", [{"id": "t", "prompt": "?", **fields}]))
    assert checked.returncode == 2
    assert message in " ".join(checked.stdout.split())

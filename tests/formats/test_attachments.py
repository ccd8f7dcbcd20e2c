"""Attachments in a benchmark's files: loading, hashing, saving, sealing, exporting and downloading."""

import csv
import io
import json
import unicodedata
from pathlib import Path

import pytest

import transect
from tests.formats.test_hub import files_of, hub, only_loopback  # noqa: F401
from tests.standins.attachments import GOLD, RUBRIC, attached_benchmark, pdf, png, xlsx
from transect.files.attachments import attachment_text
from transect.formats import sealed
from transect.formats.benchmarks import load_questions, save_benchmark
from transect.integrations.reward import training_rows
from transect.records import Attachment
from transect.store.reviews import read_reviews

FILES = {"files/지도 [1].PNG": png(), "notes.pdf": pdf(), "towns.xlsx": xlsx()}
PASSPHRASE = "a long enough passphrase"


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sealed, "_SCRYPT_COST", 2)


def load(files=FILES, folder="bench", **options):
    return transect.load_benchmark(attached_benchmark(Path(folder), files, **options))


def contents(task):
    return {attachment.name: attachment.data for attachment in task.attachments}


def test_the_hash_covers_the_bytes_and_the_name_and_no_other_task():
    variants = [{"a.png": png()}, {"a.png": png(0)}, {"b.png": png()}, {}]
    loaded = [load(files) for files in variants]
    assert len({benchmark.by_id["with"].content_hash for benchmark in loaded}) == len(variants)
    assert len({benchmark.by_id["without"].content_hash for benchmark in loaded}) == 1
    assert "attachments" not in loaded[0].by_id["without"].question.model_dump_json()


@pytest.mark.parametrize("names", ["files/지도.png", ["./files/지도.png"], ["files\\지도.png"]])
def test_a_name_may_be_written_and_stored_as_on_any_system(names):
    benchmark = load({unicodedata.normalize("NFD", "files/지도.png"): png()}, names=names)
    assert contents(benchmark.by_id["with"]) == {"files/지도.png": png()}


def test_an_images_bytes_decide_its_type():
    assert Attachment(name="photo.jpg", data=png()).media_type == "image/png"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_a_sheet_gives_the_same_text_however_it_was_saved(encoding):
    text = "도시,인구\n서울특별시,940\n부산광역시,330"
    assert attachment_text(Attachment(name="a.csv", data=text.replace("\n", "\r\n").encode(encoding))) == text


@pytest.mark.parametrize(
    ("files", "names", "why"),
    [
        ({}, ["../outside.png"], "not a path inside"),
        ({}, ["files/../../outside.png"], "not a path inside"),
        ({}, ["..\\outside.png"], "not a path inside"),
        ({}, ["{here}/outside.png"], "not a path inside"),
        ({}, ["C:/outside.png"], "not a path inside"),
        ({}, ["link.png"], "a link leads"),
        ({}, ["up/outside.png"], "a link leads"),
        ({}, ["missing.png"], "does not exist"),
        ({"a.docx": b"PK"}, None, "of a type"),
        ({"a.png": b""}, None, "is empty"),
        ({"a.png": b"<html>"}, None, "is not a PNG"),
        ({"a.pdf": b"<html>"}, None, "is not a PDF"),
        ({"a.png": b"version https://git-lfs.github.com/spec/v1"}, None, "Git LFS"),
        ({"a.png": png()}, ["a.png", "./a.png"], "twice"),
        ({f"{n}.png": png() for n in range(21)}, None, "the limit is 20"),
        ({"a.txt": b"a" * (1 << 20), "b.txt": b"b"}, None, "over the limit"),
    ],
)
def test_what_cannot_be_attached_is_refused(files, names, why, monkeypatch):
    monkeypatch.setattr("transect.records.attachments.MAX_MEGABYTES", 1)
    Path("outside.png").write_bytes(png())
    Path("bench").mkdir()
    Path("bench/link.png").symlink_to("../outside.png")
    Path("bench/up").symlink_to("..")
    with pytest.raises(transect.InputError, match=f"line 1: task 'with'.*{why}"):
        load(files, names=names and [name.format(here=Path.cwd()) for name in names])


def test_check_finds_an_attached_gold(cli):
    load({"gold.csv": b"Name,Size\nGoldvale,7\n"}, gold=GOLD | {"gold": "gold.csv"})
    (fault,) = json.loads(cli("check", "bench", "--json").stdout)["faults"]
    assert (fault["severity"], fault["problem"]) == ("error", "the attachment 'gold.csv' holds the gold")


@pytest.mark.parametrize(("target", "gold"), [("transect", GOLD), ("widesearch", GOLD), ("draco", RUBRIC)])
def test_they_travel_through_export(cli, target, gold):
    original = load(FILES | {"gold/with.csv": b"Not,The\ngold,table\n"}, gold=gold)
    done = cli("export", "bench", "--format", target, "--out", "copy")
    assert ("attachments" in done.stdout) == (target != "transect")
    assert transect.load_benchmark("copy").content_hash == original.content_hash


def test_they_travel_through_seal(cli, monkeypatch):
    original = load()
    monkeypatch.setenv("TRANSECT_PASSPHRASE", PASSPHRASE)
    assert (
        cli("seal", "bench", "--out", "sealed").returncode == cli("unseal", "sealed", "--out", "open").returncode == 0
    )
    assert transect.load_benchmark("open").content_hash == original.content_hash
    monkeypatch.delenv("TRANSECT_PASSPHRASE")
    assert contents(load_questions("sealed").questions[0]) == FILES


@pytest.mark.parametrize("name", ["../escaped.png", "{here}/escaped.png"])
def test_a_sealed_benchmark_cannot_name_a_path_outside(cli, monkeypatch, name):
    benchmark = load()
    outside = Attachment.model_construct(name=name.format(here=Path.cwd()), data=png())
    sealed.seal(
        benchmark.replace(tasks=(benchmark.tasks[0].replace(attachments=(outside,)),)), Path("sealed"), PASSPHRASE
    )
    without_passphrase = cli("run", "sealed", "--system", "cmd:true", "--out", "run")
    monkeypatch.setenv("TRANSECT_PASSPHRASE", PASSPHRASE)
    for done in (without_passphrase, cli("unseal", "sealed", "--out", "open")):
        assert (done.returncode, "not a path inside" in done.stderr) == (2, True)
    assert not Path("escaped.png").exists()


def test_saving_follows_no_link_out_of_the_folder():
    Path("elsewhere").mkdir()
    Path("copy").mkdir()
    Path("copy/files").symlink_to("../elsewhere")
    with pytest.raises(transect.InputError, match="a link leads"):
        save_benchmark(load(), "copy")
    assert not any(Path("elsewhere").iterdir())


def test_the_hub_gives_those_that_tasks_name_and_no_other_images(hub):  # noqa: F811
    original = load()
    hub.commit(files_of(Path("bench")) | {"unused.png": png(1)}, "main")
    assert transect.load_benchmark("hf:maps/towns").content_hash == original.content_hash
    assert not any("unused" in path for path in hub.paths)
    hub.commit({f"part/{name}": data for name, data in files_of(Path("bench")).items()}, "parts")
    assert transect.load_benchmark("hf:maps/towns/part@parts").content_hash == original.content_hash


def test_training_rows_leave_out_what_they_cannot_hold(caplog):
    assert [row["task_id"] for row in training_rows(load())] == ["without"]
    assert "Left out: 1 task with attachments" in caplog.text


def test_they_stay_through_a_review(cli):
    original = load()
    cli("build", "sheet", "bench", "--out", "sheet.csv")
    header, attached, plain = csv.reader(io.StringIO(Path("sheet.csv").read_text("utf-8-sig")))
    assert "Attached: files/지도 [1].PNG, notes.pdf, towns.xlsx." in attached[header.index("remarks")]
    attached[header.index("label")] = "approve"
    with Path("sheet.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, attached, plain])
    assert cli("build", "apply", "bench", "sheet.csv", "--reviewer", "a reviewer").returncode == 0
    task = transect.load_benchmark("bench").by_id["with"]
    assert (task.approved_by, task.content_hash) == ("a reviewer", original.by_id["with"].content_hash)
    assert contents(read_reviews(Path("bench"))["with"][0].task) == FILES

import hashlib
import json
import unicodedata

import pytest

from transect.errors import InputError
from transect.formats import sealed
from transect.formats.answers import read_answers
from transect.formats.benchmarks import load_benchmark, load_questions, save_benchmark

PASSPHRASE = "열려라 참깨 open sesame"


@pytest.fixture
def benchmark(examples):
    loaded = load_benchmark(examples / "benchmark")
    tasks = tuple(task.replace(meta={"hint": "secret-hint"}) for task in loaded.tasks)
    return loaded.replace(tasks=tasks, meta={"card": "secret-card"}, description="secret-description")


@pytest.fixture
def box(cli, benchmark, tmp_path, monkeypatch):
    monkeypatch.setattr(sealed, "_SCRYPT_COST", 16)
    monkeypatch.setenv("TRANSECT_PASSPHRASE", PASSPHRASE)
    save_benchmark(benchmark, tmp_path / "open")
    assert cli("seal", tmp_path / "open", "--out", tmp_path / "box").returncode == 0
    return tmp_path / "box"


def test_the_real_cost_seals_and_opens(benchmark, tmp_path):
    sealed.seal(benchmark, tmp_path, PASSPHRASE)
    opened = load_benchmark(tmp_path, passphrase=unicodedata.normalize("NFD", PASSPHRASE))
    assert opened == benchmark.replace(sealed=True)
    assert opened.content_hash == benchmark.content_hash


def test_only_the_questions_are_readable(cli, box, benchmark, monkeypatch):
    clear = b"".join(path.read_bytes() for path in box.iterdir())
    assert benchmark.tasks[0].prompt.encode() in clear
    for secret in ("secret-", "Armstrong", "이성계", "Pete Conrad", "wikipedia", "checkpoint", "under 8", PASSPHRASE):
        assert secret.encode() not in clear
    monkeypatch.delenv("TRANSECT_PASSPHRASE")
    known = load_questions(box)
    assert known.questions == tuple(task.question for task in benchmark.tasks)
    assert (known.content_hash, known.canary, known.sealed) == (benchmark.content_hash, benchmark.canary, True)
    assert known.facets["joseon-kings"]["language"] == "ko"
    assert "the gold was not checked" in cli("check", box).stdout
    with pytest.raises(InputError, match="Set TRANSECT_PASSPHRASE"):
        load_benchmark(box / "tasks.jsonl")


def test_a_wrong_passphrase_is_refused(cli, box, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "wrong")
    result = cli("unseal", box, "--out", tmp_path / "again")
    assert (result.returncode, "passphrase is wrong" in result.stderr) == (2, True)
    assert not (tmp_path / "again").exists()


@pytest.mark.parametrize("name", sealed.FILES)
def test_a_changed_byte_or_lost_file_is_refused(box, name):
    data = (box / name).read_bytes()
    for at in (*range(0, len(data), 37), len(data) - 1):
        (box / name).write_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
        with pytest.raises(InputError, match="changed or damaged"):
            load_benchmark(box)
    (box / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        load_benchmark(box)


WIDE = {"id": "a", "prompt": "Which?", "key": "Town", "gold": [{"Town": "Elmby", "Size": "5"}]}
DEEP = {"id": "a", "prompt": "Why?", "rubric": [{"id": "c", "text": "Says why", "weight": 1}]}


@pytest.mark.parametrize(
    ("task", "version"),
    [
        (WIDE, 1),
        (DEEP | {"link": {"intercept": 0, "slope": 1}}, 1),
        (DEEP | {"link": {"intercept": 0, "slope": 1, "mean": 0.5, "error": 0.1}}, 2),
        (WIDE | {"history": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Yes?"}]}, 2),
        (WIDE | {"hidden_context": "In the north"}, 2),
        (WIDE | {"follow_ups": ["Check again"]}, 2),
        (WIDE | {"attachments": ["note.txt"]}, 2),
        (WIDE | {"do_not_publish": True}, 2),
        (WIDE | {"columns": ["Town", {"name": "Size", "rounded": True}]}, 2),
        ({"id": "a", "prompt": "Which?", "answer": "Elmby"}, 2),
    ],
)
def test_a_seal_is_version_2_only_if_version_1_would_lose_something(tmp_path, monkeypatch, task, version):
    monkeypatch.setattr(sealed, "_SCRYPT_COST", 16)
    (tmp_path / "note.txt").write_text("A note")
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))
    box = tmp_path / "box"
    box.mkdir()
    written = sealed.seal(load_benchmark(tmp_path), box, PASSPHRASE)
    assert load_benchmark(box, passphrase=PASSPHRASE) == written
    about, tasks, data = ((box / name).read_bytes() for name in sealed.FILES)
    assert data.startswith(b"transect-sealed-%d\n" % version)
    # Version 1's reader tests this checksum first, and then the first line.
    checked = b"transect-sealed-1\n" + hashlib.sha256(about).digest() + hashlib.sha256(tasks).digest() + data[:-32]
    assert data[-32:] == hashlib.sha256(checked).digest()


def test_an_edited_question_is_refused_even_with_a_mended_checksum(box):
    files = {name: (box / name).read_bytes().replace(b"Solar", b"Lunar") for name in sealed.FILES}
    body = files[sealed.SEALED][:-32]
    files[sealed.SEALED] = body + sealed._checksum(files, body)
    for name, data in files.items():
        (box / name).write_bytes(data)
    with pytest.raises(InputError, match="changed after it was sealed"):
        load_questions(box)


def test_only_unseal_writes_the_gold(cli, box, benchmark, tmp_path):
    for form in ("widesearch", "draco", "transect"):
        result = cli("export", box, "--format", form, "--out", tmp_path / form)
        assert (result.returncode, "transect unseal" in result.stderr) == (2, True)
    assert cli("unseal", box, "--out", tmp_path / "again").returncode == 0
    assert load_benchmark(tmp_path / "again") == benchmark


def test_sealing_leaves_no_open_gold_beside_it(cli, box, benchmark, tmp_path):
    assert cli("seal", tmp_path / "open", "--out", tmp_path / "open").returncode == 2
    assert load_benchmark(tmp_path / "open") == benchmark
    assert cli("seal", tmp_path / "open", "--out", box).returncode == 0


def test_a_widesearch_export_keeps_every_wide_task(cli, examples, tmp_path):
    result = cli("export", examples / "benchmark", "--format", "widesearch", "--out", tmp_path)
    assert "deep tasks left out: 2" in result.stdout
    assert "cells with aliases" in result.stdout
    original, again = load_benchmark(examples / "benchmark"), load_benchmark(tmp_path)
    wide = [task for task in original.tasks if task.kind == "wide"]
    assert [task.content_hash for task in again.tasks] == [task.content_hash for task in wide]
    assert again.canary == original.canary
    line = json.loads((tmp_path / "widesearch.jsonl").read_text("utf-8").splitlines()[0])
    assert list(line) == ["instance_id", "query", "evaluation", "language", "transect"]  # the last for its follow-ups
    rule = {"preprocess": ["extract_number"], "metric": ["number_near"], "criterion": 0.05}
    assert json.loads(line["evaluation"])["eval_pipeline"]["meanradius(km)"] == rule


def test_rules_edited_after_export_win(cli, examples, tmp_path):
    cli("export", examples / "benchmark", "--format", "widesearch", "--out", tmp_path)
    path = tmp_path / "widesearch.jsonl"
    path.write_text(path.read_text("utf-8").replace("0.05", "0.2", 1), "utf-8")
    assert load_benchmark(tmp_path).tasks[0].gold.columns[2].tolerance == 0.2
    assert "edited after export" in cli("check", tmp_path).stdout


def test_exports_keep_the_scores(cli, examples, tmp_path):
    def metrics(*arguments):
        result = cli("score", *arguments, "--json")
        assert result.returncode == 0, result.stderr
        return [(system["name"], system["metrics"]) for system in json.loads(result.stdout)["systems"]]

    bench, answers = examples / "benchmark", examples / "answers" / "baseline.jsonl"
    verdicts = ("--verdicts", examples / "verdicts" / "baseline.jsonl")
    cli("export", bench, "--format", "widesearch", "--out", tmp_path / "wide")
    cli("export", bench, "--format", "draco", "--out", tmp_path / "deep")
    cli("export", bench, answers, "--format", "widesearch", "--out", tmp_path / "responses")
    assert metrics(tmp_path / "wide", tmp_path / "responses") == metrics(bench, answers, "--task", "kind=wide")
    assert metrics(tmp_path / "deep", *verdicts) == metrics(bench, *verdicts, "--task", "kind=deep")


def test_exported_answers_read_back(cli, examples, tmp_path):
    answers = examples / "answers" / "improved.jsonl"
    result = cli("export", examples / "benchmark", answers, "--format", "widesearch", "--out", tmp_path)
    assert "answers to deep tasks left out: 2" in result.stdout
    assert "clarifying messages, and whether they had the hidden context: 1" in result.stdout
    assert (tmp_path / "improved_planets_0_response.jsonl").exists()
    tasks = load_benchmark(examples / "benchmark").by_id
    before = {
        (system, answer.replace(clarification=None, clarifying_messages=()))  # the format has no place for these
        for system, _, answer in read_answers(answers)
        if tasks[answer.task_id].kind == "wide"
    }
    assert {(system, answer) for system, _, answer in read_answers(tmp_path)} == before


def test_an_id_cannot_lead_an_export_out_of_its_folder(cli, folder, tmp_path):
    bench = folder({"tasks.jsonl": [{"id": "../x", "prompt": "p", "key": "k", "gold": [{"k": "a"}]}]})
    result = cli("export", bench, "--format", "widesearch", "--out", tmp_path / "out")
    assert (result.returncode, "cannot be a file's name" in result.stderr) == (2, True)


@pytest.mark.parametrize(("name", "form"), [("widesearch",) * 2, ("deepwidesearch", "widesearch"), ("draco",) * 2])
def test_public_benchmarks_survive_export(cli, public_data, tmp_path, name, form):
    assert cli("export", public_data / name, "--format", form, "--out", tmp_path).returncode == 0
    assert load_benchmark(tmp_path).content_hash == load_benchmark(public_data / name).content_hash

"""A full disk, a read-only folder, Ctrl-C and a second command each get a clear message and lose nothing finished."""

import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.standins.benchmarks import deep_task, wide_task, write_benchmark, write_lines, write_tree_answers
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer
from transect import Benchmark, InputError, ServiceError
from transect.concurrency import ordered_map
from transect.files.atomic import replacing, write_text
from transect.formats.benchmarks import save_benchmark
from transect.records import Answer
from transect.store.journal import Journal, read_journal

TRANSECT = [sys.executable, "-m", "transect"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def fail_writes(monkeypatch, name, code=errno.ENOSPC):
    real = Path.open

    def failing(path, mode="r", *args, **options):
        if mode[0] in "wa" and name in path.name:
            raise OSError(code, os.strerror(code), str(path))
        return real(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", failing)


@pytest.fixture
def scored(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", wide_task("t"))
    command = ["score", bench, write_tree_answers(tmp_path / "a.jsonl", {"t": 4}), "--out", tmp_path / "out"]
    assert cli(*command).returncode == 0
    write_tree_answers(tmp_path / "a.jsonl", {"t": 1})
    return command


@pytest.mark.parametrize(("code", "words"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
@pytest.mark.parametrize("name", ["answers.jsonl", "scoring.json", "grades.jsonl", "tasks"])
def test_a_write_that_fails_leaves_the_earlier_results(cli, scored, tmp_path, monkeypatch, name, code, words):
    before = contents(tmp_path / "out")
    fail_writes(monkeypatch, name, code)
    result = cli(*scored)
    assert (result.returncode, words in result.stderr) == (2, True)
    assert contents(tmp_path / "out") == before


def test_a_second_command_is_refused_and_ctrl_c_keeps_finished_calls(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", deep_task("d", [1] * 6))
    answers = write_lines(tmp_path / "a.jsonl", [{"task_id": "d", "response": "Text."}])
    stuck, free = threading.Event(), threading.Event()

    def judge(call):
        if server.count == 4:
            stuck.set()
            free.wait(120)
        return verdict(True)

    with ModelServer(judge) as server:
        command = ["score", bench, answers, "--judge", server.spec(), "--concurrency", "1", "--out", tmp_path / "out"]
        with subprocess.Popen([*TRANSECT, *command], stderr=subprocess.PIPE, text=True) as first:
            assert stuck.wait(120)
            second = cli(*command)
            first.send_signal(signal.SIGINT)
            said = first.stderr.read()
        free.set()
        assert (second.returncode, "another Transect command" in second.stderr) == (2, True)
        assert (first.returncode, "interrupted" in said, "Traceback" in said) == (130, True, False)
        assert cli(*command).returncode == 0
    assert server.count == 7


@pytest.mark.parametrize("kept", [1, 20, -2, -1])
def test_a_half_written_last_line_is_dropped_and_a_whole_one_kept(tmp_path, kept):
    path = tmp_path / "answers.jsonl"
    with Journal(path) as journal:
        journal.append(Answer(task_id="a", response="하나"))
        start = path.stat().st_size
        journal.append(Answer(task_id="b", response="둘" * 100_000))
    os.truncate(path, kept + (start if kept > 0 else path.stat().st_size))
    expected = ["a", "b"] if kept == -1 else ["a"]
    assert [answer.task_id for answer in read_journal(path, Answer)] == expected
    with Journal(path) as journal:
        journal.append(Answer(task_id="c", response=""))
    assert [answer.task_id for answer in read_journal(path, Answer)] == [*expected, "c"]


@pytest.mark.parametrize(("line", "words"), [('{"format": 2}', "Upgrade"), ("{oops", "line 1"), ("{}", "task_id")])
def test_a_later_format_or_a_damaged_line_is_named(tmp_path, line, words):
    (tmp_path / "answers.jsonl").write_text(line + "\n")
    with pytest.raises(InputError, match=words):
        list(read_journal(tmp_path / "answers.jsonl", Answer))


@pytest.mark.parametrize("names_draft", [True, False])
def test_a_failed_write_names_the_users_file_and_leaves_it(tmp_path, names_draft):
    write_text(tmp_path / "page.html", "old")
    with pytest.raises(OSError, match=r"/page\.html"), replacing(tmp_path / "page.html") as draft:
        raise OSError(errno.ENOSPC, "No space", str(draft) if names_draft else None)
    assert contents(tmp_path) == {tmp_path / "page.html": b"old"}


def test_a_worker_that_dies_is_named():
    with pytest.raises(ServiceError, match="--workers 1"):
        list(ordered_map(os._exit, [1], workers=2))


def test_a_full_disk_leaves_no_mix_of_two_benchmarks(tmp_path, monkeypatch):
    save_benchmark(Benchmark(name="old", tasks=(wide_task("t"),)), tmp_path)
    before = contents(tmp_path)
    fail_writes(monkeypatch, "tasks")
    with pytest.raises(OSError, match=r"/tasks\.jsonl"):
        save_benchmark(Benchmark(name="new", tasks=(wide_task("u"),)), tmp_path)
    assert contents(tmp_path) == before


def test_sealing_goes_on_after_a_full_disk(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a passphrase of some length")
    command = ["seal", write_benchmark(tmp_path / "bench", wide_task("t")), "--out", tmp_path / "sealed"]
    with monkeypatch.context() as full:
        fail_writes(full, "gold")
        assert "disk is full" in cli(*command).stderr
    assert cli(*command).returncode == 0


def test_no_sheet_is_handed_out_whose_sample_was_not_saved(cli, tmp_path, monkeypatch):
    bench = write_benchmark(tmp_path / "bench", deep_task("d", [1, 1]))
    answers = write_lines(tmp_path / "a.jsonl", [{"task_id": "d", "response": "Text."}])
    with ModelServer(lambda call: verdict(True)) as judge:
        assert cli("score", bench, answers, "--judge", judge.spec(), "--out", tmp_path / "out").returncode == 0
    fail_writes(monkeypatch, "samples")
    assert "disk is full" in cli("audit", "sample", tmp_path / "out", "--out", tmp_path / "sheet.csv").stderr
    assert not (tmp_path / "sheet.csv").exists()

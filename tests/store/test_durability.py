"""Paid work is synced to the disk before it counts as finished. These tests watch the syncs: no power is cut."""

import asyncio
import os
import threading
from pathlib import Path

import pytest

from tests.models.asking import request
from tests.standins.benchmarks import deep_task, trees_reply, wide_task, write_benchmark, write_lines
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer, script
from transect.models.session import Models


@pytest.fixture
def synced(monkeypatch):
    """Each file's size when it was last synced, by inode."""
    sizes = {}

    def fsync(descriptor):
        status = os.fstat(descriptor)
        sizes[status.st_ino] = status.st_size

    monkeypatch.setattr(os, "fsync", fsync)
    return lambda path: sizes.get(path.stat().st_ino) == path.stat().st_size


def test_a_reply_is_on_the_disk_when_it_is_returned(synced):
    async def ask():
        async with Models() as models:
            await models.get(server.spec()).ask(request())
            return synced(Path(os.environ["TRANSECT_CACHE_DIR"], "calls.sqlite-wal"))

    with ModelServer(script("yes")) as server:
        assert asyncio.run(ask())


def test_an_answer_is_on_the_disk_before_the_next_task_starts(cli, tmp_path, synced):
    bench = write_benchmark(tmp_path / "bench", wide_task("park"), wide_task("wood"))
    seen = []

    def respond(call):
        seen.append(synced(tmp_path / "run" / "answers.jsonl"))
        return trees_reply()

    with ModelServer(respond) as server:
        system = ("--system", "closed-book", "--model", server.spec())
        cli("run", bench, *system, "--out", tmp_path / "run", "--concurrency", 1, "--no-cache")
    assert seen == [False, True]


def test_saved_grades_are_on_the_disk(cli, tmp_path, synced):
    bench = write_benchmark(tmp_path / "bench", deep_task("oaks"))
    answers = write_lines(tmp_path / "a.jsonl", [{"task_id": "oaks", "response": "A report."}])
    with ModelServer(script(verdict(True))) as server:
        cli("score", bench, answers, "--judge", server.spec(), "--no-cache", "--out", tmp_path / "out")
    assert synced(tmp_path / "out" / "a" / "grades.jsonl")


def test_writes_during_a_sync_wait_for_one_more():
    from transect.store.group_sync import GroupSync

    started, may_end, syncs = threading.Event(), threading.Event(), []

    def sync():
        syncs.append(None)
        started.set()
        may_end.wait()

    async def write_many():
        group = GroupSync(sync)
        first = asyncio.create_task(group.wait())
        await asyncio.to_thread(started.wait)
        others = asyncio.gather(*(group.wait() for _ in range(100)))
        await asyncio.sleep(0)
        may_end.set()
        await asyncio.gather(first, others)

    asyncio.run(write_many())
    assert len(syncs) == 2

"""The relay through which a person or a model answers an agent's requests by file."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.relay import Relay, print_next, save_reply
from tests.standins.benchmarks import deep_task, write_benchmark
from tests.standins.model_server import ModelServer


def test_a_reply_written_to_a_file_becomes_the_answer(cli, tmp_path):
    bench, role = write_benchmark(tmp_path / "bench", deep_task("tides")), tmp_path / "relay" / "player"
    with ModelServer(Relay(role.parent)) as server, ThreadPoolExecutor() as pool:
        options = ("--system", "closed-book", "--model", server.spec(name="player"), "--price", "0,0")
        running = pool.submit(cli, "run", bench, *options, "--out", tmp_path / "run")
        try:
            print_next(role, 60)
            with pytest.raises(SystemExit, match="Not sent"):
                save_reply(role, "plain text")
        finally:
            save_reply(role, json.dumps({"text": "The moon causes them."}))
        assert running.result().returncode == 0
    assert "Write about tides." in (role / "001.request.txt").read_text()
    assert json.loads((tmp_path / "run" / "answers.jsonl").read_text())["response"] == "The moon causes them."

"""Control codes in the names of benchmarks and systems reach neither the terminal nor Markdown."""

import json
import logging
import re

import pytest

from tests.standins.benchmarks import trees_reply, wide_task, write_lines
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark

CODES = "\x1b]0;title\x07\x9b2J\u202e"


def test_names_with_control_codes(cli, tmp_path):
    bench, out = tmp_path / "bench", tmp_path / "out"
    save_benchmark(Benchmark(name=f"trial{CODES}", tasks=(wide_task("park"), wide_task("wood"))), bench)
    files = [
        write_lines(tmp_path / f"{name}{CODES}.jsonl", [{"task_id": task, "response": trees_reply()}])
        for name, task in (("a", "park"), ("b", "wood"))
    ]
    as_json = cli("score", bench, *files, "--json")
    runs = [as_json, cli("check", bench), cli("score", bench, *files, "--out", out), cli("audit", out)]
    runs.append(cli("compare", *sorted(out.glob("[ab]_*"))))  # an error that names both systems
    runs.append(cli("report", out, "--out", tmp_path / "summary.md"))
    texts = [(tmp_path / "summary.md").read_text("utf-8"), *(run.stdout + run.stderr for run in runs)]
    assert [text for text in texts if re.search("[\x1b\x07\x9b\u202e]", text)] == []
    assert "no graded task in common" in runs[-2].stderr
    assert json.loads(as_json.stdout)["systems"][0]["name"] == f"a{CODES}"


@pytest.mark.parametrize(
    "arguments", [["no{}"], ["score", "--no{}"], ["run", "b", "--limit", "{}"], ["check", "a", "{}"]]
)
def test_usage_errors(cli, arguments):
    done = cli(*(argument.format(CODES) for argument in arguments))
    assert (done.returncode, re.search("[\x1b\x07\x9b]", done.stderr)) == (2, None)


def test_log_messages(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transect"), "propagate", False)  # or pytest would take the message
    gold, answer = tmp_path / f"gold{CODES}.csv", tmp_path / "answer.md"
    gold.write_text("Tree,Founded\nAsh,36526\n")
    answer.write_text(trees_reply())
    done = cli("score", gold, answer, "--key", "Tree")
    assert ("day counts" in done.stderr, re.search("[\x1b\x07\x9b\u202e]", done.stderr)) == (True, None)

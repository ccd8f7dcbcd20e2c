import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.standins.benchmarks import deep_task, trees_reply, wide_task, write_benchmark
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer
from transect.formats.answers import read_answers

logs = pytest.importorskip("inspect_ai.log")


def agent(call):
    return trees_reply(4 if "w1" in call.text else 2) if "trees" in call.text else "A report."


def test_inspect_eval_grades_through_the_entry_point_and_its_log_scores_the_same(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", wide_task("w1"), wide_task("w2"), deep_task("d1"), deep_task("d2"))
    with (
        ModelServer(agent) as model,
        ModelServer(lambda call: "hm" if "3 about d2" in call.text else verdict(True)) as judge,
    ):
        command = [Path(sys.executable).with_name("inspect"), "eval", "transect/benchmark", "--display", "none"]
        command += ["-T", "path=bench", "-T", f"judge={judge.spec()}", "--metadata", "system=mine", "--epochs", "2"]
        command += ["--model", "openai-api/local/agent", "--model-base-url", f"{model.url}/v1"]
        private = {"LOCAL_API_KEY": "none", "XDG_DATA_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | private, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    (path,) = tmp_path.glob("logs/*.eval")
    log = logs.read_eval_log(str(path))
    scores = {score.name: score for score in log.results.scores}
    assert (scores["row_f1"].metrics["mean"].value, scores["score"].metrics["mean"].value) == (0.75, 0.25)
    assert (scores["score"].scored_samples, scores["score"].unscored_samples) == (1, 1)
    assert not any("Birch" in call.text or "Makes point" in call.text for call in model.calls)
    assert "Makes point" not in log.model_dump_json()

    result = cli("score", bench, path, "--task", "kind=wide", "--json")
    (system,) = json.loads(result.stdout)["systems"]
    assert (system["name"], system["repeats"], system["metrics"]["row_f1"]["value"]) == ("mine", 2, 0.75)


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_a_logs_tool_calls_are_its_trace(tmp_path, suffix):
    from inspect_ai.event import ToolEvent
    from inspect_ai.model import ChatMessageAssistant, ChatMessageTool, ModelOutput
    from inspect_ai.tool import ToolCall

    reply, page = trees_reply(2), {"link": "https://trees.example"}
    sample = logs.EvalSample(
        id="w1",
        epoch=1,
        input="List the trees.",
        target="",
        output=ModelOutput.from_content("model", reply),
        messages=[
            ChatMessageAssistant(content="", tool_calls=[ToolCall("c1", "grab", page)]),
            ChatMessageTool(content="Ash: 120", tool_call_id="c1"),
        ],
        events=[
            ToolEvent(id="c1", function="grab", arguments=page, result="Ash: 120"),
            ToolEvent(id="c2", function="submit", arguments={"answer": reply}, result=reply),
        ],
    )
    dataset = {"sample_ids": ["w1"]}
    spec = logs.EvalSpec(created="2026-01-01T00:00:00", task="t", dataset=dataset, model="model", config={})
    logs.write_eval_log(logs.EvalLog(eval=spec, status="success", samples=[sample]), str(tmp_path / f"log.{suffix}"))
    [(_, _, answer)] = read_answers(tmp_path / f"log.{suffix}")
    assert answer.response == reply
    assert [(step.tool, step.output) for step in answer.trace] == [("open", "Ash: 120"), ("other", "(empty)")]


def test_a_damaged_log_is_named(cli, tmp_path):
    (tmp_path / "run.eval").write_bytes(b"not a log")
    result = cli("score", write_benchmark(tmp_path / "bench", wide_task("w")), tmp_path / "run.eval")
    assert (result.returncode, "run.eval" in result.stderr) == (2, True)


def test_a_sample_holds_its_tasks_attachments(tmp_path):
    from tests.standins.attachments import attached_benchmark, files_sent, pdf, png
    from transect.integrations.inspect import benchmark

    files = {"map.png": png(), "notes.pdf": pdf()}
    attached, plain = benchmark(str(attached_benchmark(tmp_path, files))).dataset
    (message,) = attached.input
    assert files_sent(message.model_dump()) == [("image/png", png()), ("application/pdf", files["notes.pdf"])]
    assert (message.content[-1].text, plain.input) == ("List the towns on this map.", "List the towns.")

"""A real traced agent and the built-in one make the same calls against loopback servers, and get the same labels."""

import json

from tests.standins.benchmarks import wide_task, write_benchmark, write_lines
from tests.standins.model_server import ModelServer, Say
from tests.standins.site import Site
from tests.standins.traced_agent import run_traced

REPLY = "|Tree|Age|\n|-|-|\n|Ash|120|\n|Birch|120|\n|Cedar||\n|Oak|5|"
PAGES = {
    "/all": "<html><title>Old trees</title><table><tr><th>Tree<th>Age\n<tr>\n<td>Ash</td>\n<td>120</td>\n"
    "<tr>\n<td>Birch</td>\n<td>340</td></table></html>",
    "/cedar": "<html><title>Cedar</title><p>It is one of the old trees, at 560 years.</p></html>",
    "/oak": "<html><title>Oak</title><p>It is 780.</p></html>",
}


def labels(folder):
    (grade,) = map(json.loads, (folder / "grades.jsonl").read_text().splitlines())
    return [(cell.get("origin"), cell.get("supported")) for cell in grade["verdicts"] if cell["column"] == "Age"]


def test_spans_get_the_labels_of_the_native_trace(cli, tmp_path):
    task = wide_task("w1")
    bench, out = write_benchmark(tmp_path / "bench", task), tmp_path / "out"

    def respond(call):
        names = (
            ("search", "query", "open", "url") if "open" in call.tools else ("look_up", "words", "download", "address")
        )
        search, query, fetch, url = names
        opens = [(fetch, {url: site.url + path}) for path in ("/all", "/gone")]
        tokens = {"input_tokens": 100, "output_tokens": 10}
        turns = Say(tools=[(search, {query: "cedar"})], **tokens), Say(tools=opens, **tokens), Say(REPLY, **tokens)
        return turns[call.turn]

    with Site(PAGES) as site, ModelServer(respond) as model:
        native = ("--system", "react", "--model", model.spec(), "--web", site.spec, "--allow-private")
        done = cli("eval", bench, *native, "--name", "native", "--out", out)
        assert done.returncode == 0, done.stderr
        _, spans = run_traced(f"Be brief.\n\n{task.prompt}", model.url, site.url)
        reply, bare = run_traced(task.prompt, model.url, site.url, content=False, attributes={"task_id": "w1"})

    (tmp_path / "spans.json").write_text(json.dumps(spans, indent=1))
    lines = write_lines(tmp_path / "bare.jsonl", [{"task_id": "w1", "response": reply, "trace": bare}])
    done = cli("score", bench, tmp_path / "spans.json", lines, "--out", out)
    assert done.returncode == 0, done.stderr
    assert labels(out / "spans") == labels(out / "native")
    assert labels(out / "spans") == [
        (None, True),
        ("retrieved but misread", False),
        ("retrieved but left out", None),
        ("never retrieved", False),
    ]
    assert labels(out / "bare") == [(None, None)] * 4
    assert "bare: 1 of its answers have a trace that lacks what was read" in " ".join(done.stdout.split())
    for name in ("native", "spans", "bare"):
        usage = json.loads((out / name / "grades.jsonl").read_text())["usage"]
        assert [usage[field] for field in ("calls", "tool_calls", "input_tokens", "output_tokens")] == [3, 3, 300, 30]

    refused = cli("score", bench, write_lines(tmp_path / "alone.jsonl", [bare]))
    assert refused.returncode == 2 and "content capture is off" in " ".join(refused.stderr.split())

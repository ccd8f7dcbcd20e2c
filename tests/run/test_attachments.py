"""Attachments on their way to each type of system, and to the judges."""

import base64
import json
import sys
from pathlib import Path

import pytest

import transect
from tests.run.test_hosted import Jobs, quick  # noqa: F401
from tests.standins.attachments import GOLD, RUBRIC, attached_benchmark, files_sent, pdf, png, xlsx
from tests.standins.judge import table_judge, verdict
from tests.standins.model_server import Fail, ModelServer, Say
from tests.standins.runs import RIGHT, answers, lines
from tests.standins.site import Served, Site

MAP = {"files/지도 1.png": png()}
IMAGE = [("image/png", png())]


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bench(files=MAP, **options):
    return attached_benchmark(Path("bench"), files, **options)


def failures(folder="out"):
    return [(line["task_id"], line["kind"]) for line in lines(f"{folder}/run-failures.jsonl")]


def run_model(cli, server, *more, system="closed-book"):
    return cli("run", "bench", "--system", system, "--model", server.spec(), "--out", "out", *more)


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "openai-chat"])
def test_an_image_task_goes_end_to_end(cli, provider):
    """The stand-in names the town only if it got the image, and as a judge passes a report only if it got it too."""
    files = MAP | {"notes.pdf": pdf(), "towns.xlsx": xlsx()}
    media = [*IMAGE, ("application/pdf", files["notes.pdf"])]

    def respond(call):
        has_all = files_sent(call.body) == media and "Sheet: Towns\nTown,Share\nGoldvale,25%" in call.text
        if "Criterion" in call.text:
            return verdict(has_all and "The map shows Goldvale" in call.text)
        return "The map shows Goldvale." if has_all else "There is no map."

    with ModelServer(respond) as server:
        model = server.spec(provider)
        options = "--system", "closed-book", "--model", model, "--judge", model, "--name", "a", "--out", "out"
        done = cli("eval", bench(files, gold=RUBRIC), *options)
    assert done.returncode == 0, done.stderr
    scores = {grade["task_id"]: grade["metrics"]["score"] for grade in lines("out/a/grades.jsonl")}
    assert scores == {"with": 1, "without": 0}
    assert {call.api for call in server.calls} == {
        {"openai": "responses", "openai-chat": "chat"}.get(provider, provider)
    }
    assert all("files/지도 1.png" in call.text for call in server.calls if files_sent(call.body))


@pytest.mark.parametrize("system", ["react", "ledger"])
def test_an_agent_has_the_image_on_every_turn(cli, system):
    Path("pages").mkdir()
    Path("pages/a.md").write_text("# Towns\nGoldvale has 7.")
    assert cli("corpus", "index", "pages", "--out", "corpus.db").returncode == 0
    bench()
    with ModelServer(lambda call: Say(tools=[("search", {"query": f"towns {call.turn}"})])) as server:
        run_model(cli, server, "--web", "corpus.db", "--iterations", 5, "--task", "with", system=system)
    assert [files_sent(call.body) for call in server.calls] == [IMAGE] * 6


def test_they_come_again_after_a_question_and_with_each_revision(cli):
    given = []

    def reply(seen):
        task = json.loads(seen.body)
        given.append(files_sent(task["attachments"]))
        return {"ask": "Which county?"} if len(given) == 1 else {"response": RIGHT}

    bench(gold=GOLD | {"hidden_context": "Amber county."})
    with Site() as site, ModelServer(lambda call: "Amber county.") as user:
        site.pages["/answer"] = reply
        options = "--task", "with", "--user-model", user.spec(), "--turns", 2, "--feedback", "reflect"
        done = cli("eval", "bench", "--system", f"{site.url}/answer", *options, "--out", "out")
    assert done.returncode == 0, done.stderr
    assert given == [IMAGE] * 3


def test_a_changed_file_makes_its_answers_stale_and_no_others(cli):
    bench()
    with ModelServer(lambda call: f"Reply {server.count}") as server:
        run_model(cli, server)
        bench({name: png(0) for name in MAP})
        assert "have changed or gone: with." in run_model(cli, server).stderr
    assert [files_sent(call.body) for call in server.calls[2:]] == [[("image/png", png(0))]]
    assert answers("out")["with"]["response"] == "Reply 3"


@pytest.mark.parametrize(
    "refusal",
    [
        Fail(400, "Invalid content type. image_url is only supported by certain models."),
        Fail(500, "image input is not supported - hint: if this is unexpected, you may need to provide the mmproj"),
        Fail(404, "No endpoints found that support image input"),
        Fail(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded"),
    ],
)
def test_a_model_that_cannot_take_it_fails_that_task_alone(cli, refusal):
    bench()
    with ModelServer(lambda call: refusal if files_sent(call.body) else RIGHT) as server:
        assert run_model(cli, server).returncode == 3
    assert (list(answers("out")), failures(), server.count) == (["without"], [("with", "attachment")], 2)


def test_a_damaged_sheet_is_a_failure_and_check_says_so(cli):
    bench({"towns.xlsx": xlsx()[:200]})
    with ModelServer(lambda call: RIGHT) as server:
        run_model(cli, server)
    assert (failures(), server.count) == ([("with", "attachment")], 1)
    checked = cli("check", "bench")
    assert (checked.returncode, "cannot be given to a model" in checked.stdout + checked.stderr) == (2, True)


def test_a_dry_run_counts_the_files(cli):
    bench(MAP | {"notes.pdf": pdf()})
    with ModelServer(lambda call: RIGHT) as server:
        bills = [
            json.loads(run_model(cli, server, "--dry-run", "--json", "--task", task).stdout)
            for task in ("with", "without")
        ]
    assert 4600 <= bills[0]["input_tokens"] - bills[1]["input_tokens"] < 4700


def test_a_command_gets_copies_away_from_the_gold(cli):
    Path("agent.py").write_text(
        "import json, pathlib, sys\n"
        "files = json.load(sys.stdin).get('attachments', [])\n"
        "for file in files:\n"
        "    path = pathlib.Path(file['path'])\n"
        "    file['hex'] = path.read_bytes().hex()\n"
        "    path.write_text('overwritten')\n"
        "print('files', json.dumps(files))\n"
    )
    assert cli("run", bench(), "--system", f"cmd:{sys.executable} agent.py", "--out", "out").returncode == 0
    (given,) = json.loads(answers("out")["with"]["response"].removeprefix("files"))
    path = Path(given.pop("path"))
    assert given == {"name": "files/지도 1.png", "media_type": "image/png", "hex": png().hex()}
    assert path.is_absolute() and not path.is_relative_to(Path.cwd()) and not path.exists()
    assert Path("bench/files/지도 1.png").read_bytes() == png()


def test_a_function_gets_paths_and_bytes():
    async def agent(question):
        return repr([(Path(file.path).read_bytes(), file.data) for file in question.attachments])

    transect.run_system(bench(), agent, out="out")
    assert {name: answer["response"] for name, answer in answers("out").items()} == {
        "with": repr([(png(), png())]),
        "without": "[]",
    }


@pytest.mark.parametrize(
    ("status", "failed"), [(200, []), (413, [("with", "attachment")]), (415, [("with", "request")])]
)
def test_an_endpoint_gets_the_content_and_may_refuse_it(cli, status, failed):
    given = {}

    def reply(seen):
        task = json.loads(seen.body)
        given[task["task_id"]] = task.get("attachments")
        return Served(RIGHT, status if "attachments" in task else 200)

    with Site() as site:
        site.pages["/answer"] = reply
        cli("run", bench(), "--system", f"{site.url}/answer", "--out", "out")
    file = {"name": "files/지도 1.png", "media_type": "image/png", "data": base64.b64encode(png()).decode()}
    assert (given, failures()) == ({"with": [file], "without": None}, failed)


@pytest.mark.parametrize("vendor", ["openai", "gemini", "perplexity"])
def test_a_hosted_agent_gets_the_content(cli, vendor):
    document = {} if vendor == "perplexity" else {"notes.pdf": pdf()}
    with Jobs(vendor) as jobs:
        done = cli(*jobs.run(bench(MAP | document | {"towns.csv": b"Town\nGoldvale"}), "--task", "with"))
    assert done.returncode == 0, done.stderr
    (body,) = (json.loads(seen.body) for seen in jobs.created)
    assert files_sent(body) == IMAGE + [("application/pdf", data) for data in document.values()]
    assert "Town\\nGoldvale" in json.dumps(body) and "List the towns on this map." in json.dumps(body)


def test_a_system_that_cannot_take_it_is_not_asked(cli):
    with Jobs("perplexity") as jobs:
        cli(*jobs.run(bench({"notes.pdf": pdf()})))
    assert (len(jobs.created), failures()) == (1, [("with", "attachment")])
    Path("pages").mkdir()
    Path("pages/a.md").write_text("# Towns\nGoldvale has 7.")
    cli("corpus", "index", "pages", "--out", "corpus.db")
    cli("run", "bench", "--system", "lookup", "--web", "corpus.db", "--out", "lookup")
    assert failures("lookup") == [("with", "attachment")]


def write_answers(name, response):
    Path(f"{name}.jsonl").write_text(json.dumps({"task_id": "with", "response": response}))
    return f"{name}.jsonl"


def test_the_table_judge_and_the_pairwise_judge_get_it(cli):
    files = write_answers("a", RIGHT.replace("Goldvale", "The golden valley")), write_answers("b", RIGHT)
    with ModelServer(table_judge(lambda gold, answer: True)) as tables:
        cli("score", bench(), *files, "--task", "with", "--judge", tables.spec(), "--out", "out")
    with ModelServer(lambda call: '{"explanation": "", "winner": "tie"}') as pairs:
        cli("audit", "pairwise", "out/a", "out/b", "--judge", pairs.spec(), "--out", "pairs")
    assert [files_sent(call.body) for call in (*tables.calls, *pairs.calls)] == [IMAGE] * 3


def test_a_judge_that_cannot_take_it_gives_no_score(cli):
    with ModelServer(lambda call: Fail(400, "This model does not support image input")) as judge:
        options = "--task", "with", "--judge", judge.spec(), "--protocol", "draco", "--out", "out"
        assert cli("score", bench(gold=RUBRIC), write_answers("a", "Goldvale."), *options).returncode == 3
    (failure,) = lines("out/a/failures.jsonl")
    assert (failure["failure"]["kind"], lines("out/a/grades.jsonl"), judge.count) == ("attachment", [], 1)

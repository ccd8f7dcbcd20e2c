"""What both `write_fixtures.py` and the tests do. Every path is relative to a copy of the fixtures."""

import hashlib
import json
import os
import re
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from unittest import mock

import transect
from tests.standins.atlas import Cast
from tests.standins.deep_builder import builder
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer, spec_at
from tests.standins.researcher import researcher

FIXTURES = Path(__file__).parent / "v1"
PASSPHRASE = "the passphrase of a test fixture"


def model(name):
    """A model's address is part of cache keys and of a run's identity, so it cannot hold a random port.

    This reserved name never resolves: `models` makes the stand-in its HTTP proxy.
    """
    return spec_at("http://model.invalid", name=name)


def _judge(call):
    """Every criterion is met, whether the call holds one or several."""
    numbers = re.findall(r"^Criterion (\d+) ", call.last, re.MULTILINE)
    verdicts = [{"id": int(number), **json.loads(verdict(True))} for number in numbers]
    return json.dumps({"verdicts": verdicts}) if verdicts else verdict(True)


_cast = Cast()
_MODELS = {
    "agent": researcher,
    "judge": _judge,
    "pairwise": lambda call: json.dumps({"explanation": "A stand-in says so.", "winner": "tie"}),
    "deep": builder,
    **dict.fromkeys(("builder", "memorised", "complete", "verified"), _cast),
}


def respond(call):
    return _MODELS[call.model](call)


@contextmanager
def models(respond=respond):
    with ModelServer(respond) as server, mock.patch.dict(os.environ):
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            del os.environ[name]
        os.environ["http_proxy"] = server.url
        yield server


def request_hash(call):
    return hashlib.sha256(f"{call.model}\n{call.text}".encode()).hexdigest()[:12]


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def stored(name):
    return json.loads((FIXTURES / name).read_bytes())


ANSWERS = "answers/baseline.jsonl answers/improved.jsonl"
VERDICTS = "--verdicts verdicts/baseline.jsonl --verdicts verdicts/improved.jsonl"
SCORE = f"score benchmark {ANSWERS} {VERDICTS} --workers 1"
JUDGE = f"score benchmark {ANSWERS} --task kind=deep --judge {model('judge')} --workers 1"
PROTOCOLS = {"report-first": "", "draco": "--protocol draco", "batched": "--criteria-per-call 4"}
RUNS = {
    "react": ["--system", "react", "--model", model("agent"), "--web", "corpus.sqlite"],
    "cmd": ["--system", "cmd:sh agent.sh"],
    "py": ["--system", "py:agent.py:answer"],
}
_GATES = " ".join(f"--{gate}-model {model(gate)}" for gate in ("memorised", "complete", "verified"))
BUILDS = {
    "wide": f"build wide --topics topics.txt --model {model('builder')} {_GATES} --web corpus.sqlite --out builds/wide",
    "deep": f"build deep log.jsonl --tasks 2 --rewriter {model('deep')} --web corpus.sqlite --out builds/deep",
}


def run_arguments(name):
    return ["run", "benchmark", *RUNS[name], "--out", f"runs/{name}"]


_PAIRWISE = f"audit pairwise results/baseline results/improved --out duel --judge {model('pairwise')}"
# The last command of each entry is run with --json. Those before it prepare its input.
JSON_COMMANDS = {
    "check": ["check benchmark"],
    "score": [f"{SCORE} --by language"],
    "score --dry-run": [f"{JUDGE} --dry-run --price 1,1"],
    "show table": ["show results/baseline planets"],
    "show report": ["show results/baseline sqlite-wal"],
    "compare": ["compare results/baseline results/improved"],
    "run": [" ".join(run_arguments("py"))],
    "eval": ["eval benchmark --system lookup --web corpus.sqlite --task planets --out evaluated"],
    "audit results": ["audit results results"],
    "audit change": [f"{SCORE} --out one", f"{JUDGE} --out two", "audit change one two"],
    "audit labels": ["audit labels results labels.csv --reviewer second"],
    "audit probe": [f"audit probe results --judge {model('judge')} --size 1"],
    "audit pairwise": [_PAIRWISE],
    "audit pairs": ["audit pairs pairs.jsonl preferences.jsonl"],
    "audit calibrate": ["audit calibrate results --out short --keep 50%"],
    "build table": ["build table benchmark/gold/planets.csv --key Planet --out table"],
    "build wide": [BUILDS["wide"]],
    "build refresh": [
        BUILDS["wide"],
        f"build refresh builds/wide --out refreshed --model {model('builder')} --web corpus.sqlite",
    ],
    "build deep": [BUILDS["deep"]],
    "build apply": ["build apply benchmark approvals.csv --reviewer stand-in"],
    "corpus search": ["corpus search corpus.sqlite planets"],
}


def json_output(cli, name):
    *before, last = JSON_COMMANDS[name]
    with models():
        for command in (*before, f"{last} --json"):
            done = cli(*command.split())
            assert done.returncode == 0, f"{command}: {done.stderr}"
    return json.loads(done.stdout)


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def returned_values():
    """What each released function returns, by the call that returned it."""
    results = transect.load_results("results")
    gold = [{"City": "Oslo", "Founded": "1040"}, {"City": "Bergen", "Founded": "1070"}]
    reply = "| City | Founded |\n|-|-|\n| Oslo | 1400 |\n| Madrid | 865 |"
    questions = []

    def system(question):
        questions.append(question)
        return "I do not know."

    column = resolve("transect.records.Column")(name="Founded")
    review = "transect.report.review"
    return {
        "compare_cell": transect.compare_cell("1,200", "1200"),
        "score_table": transect.score_table(gold, reply, key=["City"]),
        "load_benchmark": transect.load_benchmark("benchmark"),
        "load_results": results,
        "Results.leaderboard": results.leaderboard(by="language"),
        "Results.grades": list(results.grades()),
        "Results.rows": results.rows(),
        "compare_systems": transect.compare_systems(results["baseline"], results["improved"]),
        "run_system": transect.run_system("benchmark", system, out="runs/new", limit=1),
        "score_answers": transect.score_answers("benchmark", {"mine": {"planets": reply}}, tasks="planets", out="new"),
        "Question": questions[0],
        "Answer": transect.Answer.model_validate(read_lines("runs/react/answers.jsonl")[0]),
        "Column": column,
        "comparator": resolve("transect.tables.cells.comparator")(column),
        "training_rows": resolve("transect.integrations.reward.training_rows")("benchmark"),
        "write_verdicts_page": resolve(f"{review}.blind.write_verdicts_page")(Path("results"), Path("verdicts.html")),
        "write_pairs_page": resolve(f"{review}.blind.write_pairs_page")(Path("pairs.jsonl"), Path("pairs.html")),
        "write_tasks_page": resolve(f"{review}.tasks.write_tasks_page")(Path("benchmark"), Path("tasks.html")),
    }

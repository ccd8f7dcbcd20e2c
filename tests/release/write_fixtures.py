"""Writes what a release stores on disk, and a description of its interface, for the tests in this folder.

Run it from the repository's root, with a checkout of the release ahead of the installed package:

    git worktree add ../release 3c9e60b
    PYTHONPATH=../release/src .venv/bin/python -m tests.release.write_fixtures ../release tests/release/v1

The folder must not exist. Never write `v1` with later code to make a test pass: a later release gets its own folder.
All inputs, replies and labels are model-written or come from the stand-ins. No person labelled anything.
"""

import contextlib
import csv
import dataclasses
import inspect
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import typer
from pydantic import BaseModel

import transect
from tests.release import scenarios
from tests.release.scenarios import BUILDS, JUDGE, PROTOCOLS, SCORE, models, request_hash, respond, run_arguments
from tests.standins import atlas, deep_builder
from tests.standins.model_server import Fail
from transect.cli import app, main

TASKS = ("planets", "joseon-kings", "shenzhou-crews", "sqlite-wal")
IMPORTS = (
    *(f"transect.{name}" for name in transect.__all__),
    *(f"transect.integrations.reward.{name}" for name in ("compute_score", "table_reward", "training_rows")),
    *(f"transect.integrations.inspect.{name}" for name in ("benchmark", "rubric", "table")),
    *(f"transect.integrations.mcp.{name}" for name in ("ServedCall", "corpus_server", "serve")),
    "transect.report.html.write_report",
    "transect.report.review.blind.write_verdicts_page",
    "transect.report.review.blind.write_pairs_page",
    "transect.report.review.tasks.write_tasks_page",
    "transect.tables.cells.comparator",
    "transect.records.Column",
)
# Mappings whose keys are data, not field names.
DATA_KEYS = {
    "stages",
    "stops",
    "flags",
    "by_id",
    "meta",
    "arguments",
    "aliases",
    "headers",
    "column_kinds",
    "size",
    "tier",
}
AGENT_SH = "echo asked >> asked.log\necho 'I do not know.'\n"
AGENT_PY = """from pathlib import Path


def answer(question):
    with Path("asked.log").open("a") as log:
        log.write("asked\\n")
    return "I do not know."
"""


def cli(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["transect", *arguments]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as leaving:
            return subprocess.CompletedProcess(arguments, leaving.code or 0, out.getvalue(), err.getvalue())


def run(command, code=0):
    done = cli(*(command.split() if isinstance(command, str) else command))
    assert done.returncode == code, f"{command}: {done.stderr}"
    return done.stdout


def write_json(path, value):
    Path(path).write_text(json.dumps(value, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


def write_lines(path, rows):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


def fill_sheet(path, label, keep=()):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, keep or list(rows[0]), extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row | {"label": label(row)} for row in rows)


def write_inputs(examples):
    Path("benchmark/gold").mkdir(parents=True)
    for name in ("benchmark.json", *(f"gold/{task}.csv" for task in TASKS[:-1])):
        shutil.copy(examples / "benchmark" / name, f"benchmark/{name}")
    for path in (examples / "benchmark/tasks.jsonl", *examples.glob("answers/*"), *examples.glob("verdicts/*")):
        rows = [row for row in scenarios.read_lines(path) if row.get("task_id", row.get("id")) in TASKS]
        write_lines(path.relative_to(examples), rows)
    Path("agent.sh").write_text(AGENT_SH)
    Path("agent.py").write_text(AGENT_PY)
    Path("topics.txt").write_text("cities of Tarvia\n")
    write_lines("log.jsonl", deep_builder.traffic({"Finance": (1, 1), "Law": (1, 0)}))
    pairs = [
        {"item_id": f"p{n}", "prompt": "Which?", "a": "Short.", "b": "A longer answer.", "human": "ab"[n % 2]}
        | {"system_a": "one", "system_b": "two"}
        for n in range(4)
    ]
    write_lines("pairs.jsonl", pairs)
    preferences = [
        {"item_id": pair["item_id"], "judge": judge, "order": order, "winner": winner if n else "tie"}
        for n, pair in enumerate(pairs)
        for judge, winner in (("first", "a"), ("second", pair["human"]))
        for order in ("ab", "ba")
    ]
    write_lines("preferences.jsonl", preferences)


def write_corpus(examples, scratch):
    """Some example pages, and the made-up pages that the stand-in builders read."""
    folder = scratch / "pages"
    folder.mkdir()
    for name in ("planets", "joseon", "shenzhou", "sqlite-wal"):
        shutil.copy(examples / f"corpus/{name}.html", folder)
    names = ("Bodaku", "Gilemo", "Kanuri", "Melopa", "Rusade", "Tivano")
    columns = ("City", *atlas.LISTED, *atlas.DETAILS)
    rows = [
        dict(zip(columns, (name, f"{n}23,400", f"{n}0417", f"{n}1.25", f"{n}2.5", "Tarvia", f"D{n}"), strict=True))
        for n, name in enumerate(names, 1)
    ]
    pages = deep_builder.PAGES | atlas.pages("Tarvia", rows, "atlas") | atlas.pages("Tarvia", rows, "gazetteer")
    hosts = {path: path.split("/")[1] for path in pages}
    lines = [{"url": f"https://{hosts[path]}.invalid{path}", "html": html} for path, html in pages.items()]
    write_lines(folder / "tarvia.jsonl", lines)
    run(["corpus", "index", str(folder), "--out", "corpus.sqlite"])


def write_results():
    run(f"{SCORE} --out results")
    run("audit sample results --out labels.csv --size 24")
    # The bold cells are keys, and a "no" on a key would unmatch its row and hide the row's other labels.
    fill_sheet("labels.csv", lambda row: "yes" if row["answer"].startswith("**") else "no", keep=("item", "label"))
    run("audit labels results labels.csv --reviewer stand-in")
    run(f"{SCORE} --out results")
    run("audit results results")
    Path("results/report.html").unlink()  # large, and never read back
    run("build sheet benchmark --out approvals.csv --task planets")
    fill_sheet("approvals.csv", lambda row: "approve" if row["part"] == "task" else "")


def write_cache():
    with mock.patch.dict(os.environ, TRANSECT_CACHE_DIR="cache"), models():
        for options in PROTOCOLS.values():
            run(f"{JUDGE} {options}")
        run([*run_arguments("react")[:-1], "discarded", "--task", "planets"])
    shutil.rmtree("discarded")
    Path("cache/.gitignore").unlink()


def write_unfinished():
    """Stop two builds and the agent's run with a refused key, and return the requests that each had paid for."""

    def stopped(command, refuse):
        paid = []

        def until_refused(call):
            if refuse(call):
                return Fail(401)
            paid.append(request_hash(call))
            return respond(call)

        with models(until_refused):
            run([*command, "--concurrency", "1", "--no-cache"], code=3)
        return paid

    stopped(run_arguments("react"), lambda call: "请列出" in call.text)
    for name in ("cmd", "py"):
        run([*run_arguments(name), "--limit", "2"])
    Path("asked.log").unlink()
    del sys.modules["agent"]  # later commands load it from a copy
    rubrics_begun = itertools.count()
    refusals = {
        "wide": lambda call: call.model == "verified",
        "deep": lambda call: deep_builder.part_of(call) == "rubric" and not call.turn and next(rubrics_begun),
    }
    return {
        kind: stopped([*BUILDS[kind].split(), "--as-of", "2025-01-01"], refuse) for kind, refuse in refusals.items()
    }


def write_training_rows():
    from transect.integrations.reward import training_rows

    write_lines("training-rows.jsonl", training_rows("benchmark"))


def commands(command, path=()):
    """Each command's flags, with the number of values that each takes."""
    options = [option for option in command.params if option.param_type_name == "option"]
    flags = {flag: 0 if one.is_flag else one.nargs for one in options for flag in (*one.opts, *one.secondary_opts)}
    yield " ".join(path), flags
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, (*path, name))


def parameters(function):
    return [
        f"{one.kind.name} {one.name}" + ("" if one.default is one.empty else f"={one.default!r}")
        for one in inspect.signature(function).parameters.values()
    ]


def signatures():
    found = {}
    for path in IMPORTS:
        value = scenarios.resolve(path)
        found[path] = None if inspect.isclass(value) else parameters(value)
    return found


def field_paths(value, prefix=""):
    """Dotted paths of all fields. A list adds no step: its items' fields are pooled."""
    if isinstance(value, BaseModel):
        children = {
            name: getattr(value, name) for name in (*type(value).model_fields, *type(value).model_computed_fields)
        }
    elif dataclasses.is_dataclass(value):
        children = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        children = value._asdict()
    elif isinstance(value, list | tuple):
        return {path for item in value for path in field_paths(item, prefix)}
    else:
        children = value if isinstance(value, dict) else {}
        if any(isinstance(child, list | tuple) for child in children.values()) and prefix.endswith("bounds."):
            children = {}  # a grade has bounds only for the metrics that its unsure cells could move
        elif "row_f1" in children and prefix:  # every metric has the same fields
            children = dict.fromkeys(children) | {"row_f1": children["row_f1"]}
        elif prefix.endswith("by.language."):
            children = {"en": children["en"]}
    paths = set()
    for name, child in children.items():
        if not name.startswith("_"):
            paths.add(prefix + name)
            if not (name in DATA_KEYS and isinstance(child, dict)):
                paths |= field_paths(child, f"{prefix}{name}.")
    return paths


def grouped(paths):
    """{"a": "b c"} for a.b and a.c, which keeps the file short."""
    groups = {}
    for path in sorted(paths):
        parent, _, name = path.rpartition(".")
        groups.setdefault(parent, []).append(name)
    return {parent: " ".join(names) for parent, names in groups.items()}


@contextlib.contextmanager
def in_a_copy():
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TRANSECT_CACHE_DIR=f"{folder}/cache"):
        shutil.copytree(".", f"{folder}/copy")
        with contextlib.chdir(f"{folder}/copy"):
            yield


def interface():
    outputs = {}
    for name in scenarios.JSON_COMMANDS:
        with in_a_copy():
            outputs[name] = grouped(field_paths(scenarios.json_output(cli, name)))
    with in_a_copy():
        returned = {name: grouped(field_paths(value)) for name, value in scenarios.returned_values().items()}
    return {
        "commands": dict(commands(typer.main.get_command(app))),
        "imports": signatures(),
        "returned": returned,
        "json": outputs,
    }


def write_fixtures(release, out):
    assert Path(transect.__file__).is_relative_to(release), "put the release's src on PYTHONPATH"
    sys.dont_write_bytecode = True
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_BASE_URL"))]:
        del os.environ[name]
    out.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(out):
        os.environ.update(TRANSECT_CACHE_DIR=scratch, TRANSECT_PASSPHRASE=scenarios.PASSPHRASE)
        Path(".gitattributes").write_text("# Seals and fingerprints cover line ends.\n* -text\n")
        write_inputs(release / "examples")
        write_corpus(release / "examples", Path(scratch))
        write_results()
        write_cache()
        write_json("paid-requests.json", write_unfinished())
        run("seal benchmark --out sealed")
        write_training_rows()
        write_json("interface.json", interface())
        for lock in Path().rglob(".lock"):
            lock.unlink()
        private = [str(path).encode() for path in (release, out, scratch, Path.home(), sys.prefix, "127.0.0.1")]
        for path in filter(Path.is_file, Path().rglob("*")):
            assert not any(text in path.read_bytes() for text in private), f"{path} names this machine"


if __name__ == "__main__":
    write_fixtures(*(Path(argument).resolve() for argument in sys.argv[1:]))

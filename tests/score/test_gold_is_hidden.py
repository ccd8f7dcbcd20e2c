"""A system never sees the gold: no kind of system is sent it, and no code for systems can hold it."""

import ast
import json
import shlex
from pathlib import Path

import pytest

import transect
from tests.standins.model_server import ModelServer
from transect.records import Benchmark, CellNote, Column, Criterion, Rubric, Source, Table, Task

SECRET = "hidden-gold"
SOURCES = (Source(url=f"https://{SECRET}.example", quote=SECRET),)
TABLE = Table(
    columns=(Column(name="Tree"), Column(name="Age", aliases=(SECRET,), instruction=SECRET)),
    key=("Tree",),
    rows=((SECRET, SECRET),),
    notes=(CellNote(row=0, column="Age", aliases=(SECRET,), sources=SOURCES),),
    entity=SECRET,
)
RUBRIC = Rubric(criteria=(Criterion(id=SECRET, text=SECRET, weight=1, axis=SECRET, sources=SOURCES),))
BENCH = Benchmark(
    name="trees",
    tasks=(
        Task(id="w", prompt="List the trees.", gold=TABLE, meta={"note": SECRET}),
        Task(id="d", prompt="Describe the trees.", gold=RUBRIC, meta={"note": SECRET}),
    ),
)


def sent_to_a_function(folder):
    sent = []
    transect.run_system(BENCH, lambda question: sent.append(repr(question)) or "None.", out=folder / "run")
    return "\n".join(sent)


def sent_to_a_command(folder):
    (folder / "agent.sh").write_text('{ cat; env; } >> "$1"; echo None.')
    command = shlex.join(["sh", str(folder / "agent.sh"), str(folder / "sent")])
    transect.run_system(BENCH, f"cmd:{command}", out=folder / "run", concurrency=1)
    return (folder / "sent").read_text()


def sent_to_a_model(folder):
    with ModelServer(lambda call: "None.") as server:
        transect.run_system(BENCH, "closed-book", model=server.spec(), out=folder / "run")
    return json.dumps([call.body for call in server.calls])


@pytest.mark.parametrize("sent_to", [sent_to_a_function, sent_to_a_command, sent_to_a_model])
def test_a_system_is_sent_the_prompt_and_none_of_the_gold(sent_to, tmp_path):
    sent = sent_to(tmp_path)
    assert all(task.prompt in sent for task in BENCH.tasks)
    assert SECRET not in sent


HOLDS_GOLD = {"Benchmark", "Task", "Table", "Rubric", "Criterion", "CellNote", "Grade", "CellVerdict"}
READS_GOLD = ("transect.formats.", "transect.store.results.", "transect.store.reviews.", "transect.store.labels.")
READS_TRACES = "transect.formats.traces."  # systems use it for their replies, so it is checked with them


def uses_of_gold(source):
    """The imports of a type that holds gold or of a module that reads it, and the uses of `.gold`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and node.attr == "gold":
            yield ".gold"
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
                reads_gold = f"{name}.".startswith(READS_GOLD) and not name.startswith(READS_TRACES)
                if reads_gold or (name.startswith("transect.") and alias.name in HOLDS_GOLD):
                    yield name


@pytest.mark.parametrize(
    "source",
    ["from transect.records import Task", "from transect import formats", "import transect.store.results", "task.gold"],
)
def test_the_check_finds_a_use_of_gold(source):
    assert list(uses_of_gold(source))


def test_no_code_for_systems_uses_gold():
    package = Path(transect.__file__).parent
    files = [file for folder in ("systems", "formats/traces") for file in (package / folder).rglob("*.py")]
    assert files
    assert [(file.name, use) for file in files for use in uses_of_gold(file.read_text("utf-8"))] == []

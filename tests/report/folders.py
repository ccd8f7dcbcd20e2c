"""Made-up results folders, scored by the real scorer."""

import json
import random
import sys
from unittest.mock import patch

import pytest

from transect.cli import main
from transect.formats.benchmarks import save_benchmark
from transect.records import (
    Answer,
    Benchmark,
    CellNote,
    Column,
    Criterion,
    Grade,
    Rubric,
    Source,
    Step,
    Table,
    Task,
    Usage,
)
from transect.store.journal import read_journal, to_line
from transect.tables.render import to_markdown

COLUMNS = (Column(name="Town", kind="name"), Column(name="Founded", kind="year"), Column(name="Code", kind="exact"))
TOWNS = ("Alderney", "Brixworth", "Cullompton", "Dunwich", "Eyemouth", "Fowey")
PAGE = "https://towns.example/list"
FUNNEL = [
    {"stage": "drafted", "kept": 40, "dropped": 0, "failed": 2},
    {"stage": "verified", "kept": 12, "dropped": 28, "failed": 0},
]


def wide_task(number):
    rows = tuple((town, str(1100 + 37 * i + number), f"GOLDCODE{number}x{i}") for i, town in enumerate(TOWNS))
    notes = (CellNote(row=0, column="Founded", sources=(Source(url=PAGE, quote="SOURCEQUOTE of the charter"),)),)
    hard = number % 2 == 1
    return Task(
        id=f"towns-{number}",
        prompt=f"PROMPTTEXT List the towns of {'강원도' if number == 3 else f'county {number}'}.",
        gold=Table(columns=COLUMNS, key=("Town",), rows=rows, notes=notes),
        category="history" if number < 4 else "places",
        tier="HARD" if hard else "EASY",
        cross_source=hard,
        meta={"reference": "METASECRET"},
    )


def deep_task(number):
    criteria = (
        Criterion(id="critid-tides", text="CRITERIONTEXT Explains the tides", weight=10, axis="factual-accuracy"),
        Criterion(id="critid-moon", text="CRITERIONTEXT Names the Moon", weight=10, axis="breadth"),
        Criterion(id="critid-myth", text="CRITERIONTEXT Blames the wind", weight=-5, axis="factual-accuracy"),
    )
    return Task(id=f"essay-{number}", prompt="PROMPTTEXT Why are there tides?", gold=Rubric(criteria=criteria))


BENCHMARK = Benchmark(
    name="coast", tasks=(*map(wide_task, range(12)), *map(deep_task, range(2))), meta={"card": {"funnel": FUNNEL}}
)
ESSAY = f"<think>REASONING</think># Tides\n\nThe **Moon pulls** the [oceans]({PAGE}) along. ANSWERTEXT https://unread.example/x"


def answers(flaws, cost, tool_calls):
    """With `flaws`, each table has a wrong cell, a blank one, a missing row and an extra row: Row-F1 is 0.5."""
    for number, task in enumerate(BENCHMARK.tasks):
        reply, seen = ESSAY, "TRACETEXT"
        if task.kind == "wide":
            rows = [list(row) for row in task.gold.rows]
            seen += f" {to_markdown(task.gold.names, rows[:1])}"
            if flaws:
                rows[0][1], rows[1][2], rows[5] = "1999", "", ["Zzyzx", "1944", "ANSWERTEXT"]
            reply = to_markdown(task.gold.names, rows)
        yield Answer(
            task_id=task.id,
            response=reply,
            stop="iterations" if flaws and number % 4 == 0 else "answered",
            usage=Usage(calls=3, tool_calls=tool_calls, cost=cost, seconds=4.0 * tool_calls),
            trace=(Step(turn=1, tool="open", arguments={"url": PAGE}, output=seen, urls=(PAGE,)),),
        )


def verdicts(flaws, judge="first"):
    met = {"critid-tides": True, "critid-moon": not flaws, "critid-myth": flaws}
    for task in BENCHMARK.tasks[12:]:
        for name, value in met.items():
            quote = "**Moon pulls** the oceans" if name == "critid-tides" else ""
            yield {
                "task_id": task.id,
                "criterion_id": name,
                "met": value,
                "judge": judge,
                "explanation": "JUDGEWORDS",
                "quote": quote,
            }


def transect(*arguments):
    """Run a command where the function-scoped `cli` fixture cannot be used."""
    with patch.object(sys, "argv", ["transect", *map(str, arguments)]), pytest.raises(SystemExit) as leaving:
        main()
    assert leaving.value.code in (0, None, 3)


def score(folder, systems, benchmark=BENCHMARK):
    """Score {name: (answers, verdicts)} into folder/results."""
    if not (folder / "bench").exists():
        save_benchmark(benchmark, folder / "bench")
    arguments = []
    for number, (name, (given, judged)) in enumerate(systems.items()):
        for kind, lines in (
            ("answers", [answer.model_dump(mode="json") for answer in given]),
            ("verdicts", list(judged)),
        ):
            if lines:
                path = folder / f"{kind}{number}.jsonl"
                path.write_text("".join(json.dumps({"format": 1, "system": name} | line) + "\n" for line in lines))
                arguments += [path] if kind == "answers" else ["--verdicts", path]
    transect("score", folder / "bench", *arguments, "--out", folder / "results")
    return folder / "results"


def pair():
    return {"careful": (answers(False, 0.2, 9), verdicts(False)), "hasty": (answers(True, 0.05, 3), verdicts(True))}


def noise(size, seed):
    """Text that does not compress."""
    return random.Random(seed).randbytes(size // 2).hex()


def regrade(system_folder, change):
    path = system_folder / "grades.jsonl"
    path.write_bytes(b"".join([to_line(change(grade)) for grade in read_journal(path, Grade)]))

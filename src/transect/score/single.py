"""One gold table and one reply, as a benchmark of one task."""

from collections.abc import Sequence
from pathlib import Path

from transect.errors import InputError
from transect.formats.answers import read_reply_file
from transect.formats.gold import load_table
from transect.records import Answer, Benchmark, Task

TASK_ID = "table"


def one_table(gold: Path, reply: Path, key: Sequence[str]) -> tuple[Benchmark, dict[str, list[Answer]]]:
    table = load_table(gold, key)
    if not reply.is_file():
        raise InputError("no such file", path=reply, remedy="Name the file that holds the reply.")
    task = Task(id=TASK_ID, prompt=f"A table with the columns {', '.join(table.names)}.", gold=table)
    answer = Answer(task_id=TASK_ID, response=read_reply_file(reply))
    return Benchmark(name=gold.stem, tasks=(task,)), {reply.stem: [answer]}

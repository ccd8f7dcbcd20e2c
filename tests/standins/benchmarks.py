"""Tiny benchmarks and answer files for tests."""

import json

from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Column, Criterion, Rubric, Table, Task
from transect.tables.render import to_markdown

TREES = (("Ash", "120"), ("Birch", "340"), ("Cedar", "560"), ("Oak", "780"))


def wide_task(name, rows=TREES, header=("Tree", "Age"), **fields):
    table = Table(columns=tuple(Column(name=column) for column in header), key=header[:1], rows=rows)
    return Task(id=name, prompt=f"List the trees of {name}.", gold=table, **fields)


def deep_task(name, weights=(10, 10, -15), **fields):
    criteria = tuple(
        Criterion(id=f"c{at}", text=f"Makes point number {at} about {name}.", weight=weight, axis="facts")
        for at, weight in enumerate(weights, 1)
    )
    return Task(id=name, prompt=f"Write about {name}.", gold=Rubric(criteria=criteria), **fields)


def write_benchmark(folder, *tasks):
    save_benchmark(Benchmark(name="trial", tasks=tasks), folder)
    return folder


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
    return path


def trees_reply(right=4):
    """A reply with every tree, and the right age for the first `right` of them."""
    return to_markdown(("Tree", "Age"), [(tree, age if at < right else "1") for at, (tree, age) in enumerate(TREES)])


def write_tree_answers(path, right_by_task):
    return write_lines(path, [{"task_id": task, "response": trees_reply(n)} for task, n in right_by_task.items()])


def verdict_lines(task, met, **fields):
    return [{"task_id": task, "criterion_id": f"c{at}", "met": value, **fields} for at, value in enumerate(met, 1)]

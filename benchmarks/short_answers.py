"""The rules for short answers on BrowseComp, K-BrowseComp and DeepSearchQA, with replies made from their gold."""

import argparse
import random
import time
import unicodedata
from pathlib import Path

from tests.standins.model_server import ModelServer
from transect import load_benchmark, score_answers

FILES = ("ko_browsecomp.jsonl", "browsecomp.csv", "deepsearchqa.csv")
FORM = "Explanation: The sources agree.\nExact Answer: {}\nConfidence: 90%"
JOINS = {"or": " or ", "commas": ", ", "semicolons": "; ", "slashes": " / ", "lines": "\n", "bullets": "\n- "}
TWO_GUESSES = (
    "The answer is {gold}. Or {rival}.",
    "Exact Answer: {gold} (or {rival})",
    "Exact Answer: {gold} ({rival})",
    "Exact Answer: {rival}\nExact Answer: {gold}",
    "Exact Answer: {gold}\n\nIt could also be {rival}.",
    "It was {gold}. It was {rival}.",
)
PROSE = "I searched several sources. The one that fits every clue is {}, as two of them confirm."


def standing(benchmark, replies, **options):
    answers = [{"task_id": task.id, "response": reply} for task, reply in zip(benchmark.tasks, replies, strict=True)]
    (system,) = score_answers(benchmark, {"made-up": answers}, **options).leaderboard().systems
    assert system.graded == len(replies), system.failures[:1]
    return system


def describe(system):
    bounds = system.bounds["accuracy"]
    return f"accuracy {system.metrics['accuracy'].value:.4f} ({bounds.low:.4f} to {bounds.high:.4f})"


def rival_of(gold, golds):
    others = [other for other in golds if other.casefold() not in gold.casefold() and gold not in other]
    return next((other for other in others if first_character(other) == first_character(gold)), others[0])


def first_character(text):
    """Its class, such as a digit, a capital or a Hangul syllable."""
    return unicodedata.category(text[0])


def measure(path: Path) -> None:
    started = time.perf_counter()
    benchmark = load_benchmark(path)
    print(f"{benchmark.name}: {len(benchmark.tasks):,} tasks, loaded in {time.perf_counter() - started:.2f} s")
    golds = [task.gold.text for task in benchmark.tasks]
    for name, form in (("bare", "{}"), ("in BrowseComp's form", FORM)):
        with ModelServer(lambda call: '{"same": false}') as judge:
            system = standing(benchmark, [form.format(gold) for gold in golds], judge=judge.spec())
        print(f"  its gold, {name}: {describe(system)}, {judge.count} judge calls")

    rng = random.Random(0)
    places = range(len(golds))
    others = [golds[(place + rng.randrange(1, len(golds))) % len(golds)] for place in places]
    equal = sum(gold == other for gold, other in zip(golds, others, strict=True))
    system = standing(benchmark, list(map(FORM.format, others)))
    print(f"  another task's gold ({equal} the same text): {describe(system)}")

    # Each list holds the gold and two texts that are no part of it, in a random order.
    lists = []
    for gold in golds:
        rivals = [other for other in rng.sample(golds, 20) if other not in gold][:2]
        lists.append(rng.sample([gold, *rivals], 3))
    for name, join in JOINS.items():
        start = join if name == "bullets" else ""
        replies = [FORM.format(start + join.join(guesses)) for guesses in lists]
        print(f"  three guesses, {name}: {describe(standing(benchmark, replies))}")

    # A rival is the next other gold that is written alike: a year beside a title is a note, and not a guess.
    values = benchmark.replace(tasks=tuple(task for task in benchmark.tasks if task.gold.form == "value"))
    golds = [task.gold.text for task in values.tasks]
    rivals = [rival_of(gold, golds[place:] + golds[:place]) for place, gold in enumerate(golds)]
    for form in TWO_GUESSES:
        replies = [form.format(gold=gold, rival=rival) for gold, rival in zip(golds, rivals, strict=True)]
        print(f"  {len(golds):,} single values, {form!r}: {describe(standing(values, replies))}")
    for name, texts in (("its gold", golds), ("another task's gold", rivals)):
        print(f"  {name} in prose: {describe(standing(values, list(map(PROSE.format, texts))))}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    folder = parser.parse_args().data / "short-answers"
    for file in FILES:
        measure(folder / file)

"""A system, a judge and a writer of feedback behind one stand-in server, told apart by their models' names."""

import json
import random
import re

from tests.standins.judge import verdict
from transect.records import Criterion, Rubric, Task

THEME = "Give more evidence for the main claims."
_SYLLABLES = ("bra", "dol", "fen", "gur", "kiv", "lom", "nax", "pru", "ske", "tiv", "vor", "zam")


def planted_tasks(size, seed=0):
    """Report tasks whose criteria hold made-up names and figures, and all of those."""
    rng, tasks, secrets = random.Random(seed), [], []
    for number in range(size):
        criteria = [Criterion(id="evidence", text="Offers EVIDENCE.", weight=1)]
        for index in range(2):
            name, figure = "".join(rng.sample(_SYLLABLES, 3)).title(), f"{rng.randint(10_000, 999_999):,}"
            criteria.append(Criterion(id=f"c{index}", text=f"States that {name} sold {figure} tickets", weight=1))
            secrets += [name, figure]
        tasks.append(Task(id=f"t{number}", prompt=f"Write on ferry {number}.", gold=Rubric(criteria=tuple(criteria))))
    return tasks, secrets


def model_of(call):
    return call.body["model"]


class Parties:
    """The system gives evidence when asked for it. The writer copies from the rubric in `copying` of its themes."""

    def __init__(self, copying=0.0):
        self.copying, self.copied, self.written = copying, 0, 0

    def __call__(self, call):
        return getattr(self, model_of(call))(call)

    def system(self, call):
        turn = sum(message["role"] == "user" for message in call.body["messages"])
        return f"<think>Hmm.</think>Draft {turn}." + (" Here is proof." if THEME in call.last else "")

    def judge(self, call):
        return verdict("EVIDENCE" in call.text and "Here is proof." in call.text)

    def writer(self, call):
        rng = random.Random(re.sub(r"-[0-9a-f]{8}>", ">", call.text))
        criteria = re.findall(r"States that (\w+) sold ([\d,]+) tickets", call.text)
        themes = []
        for harmless in (THEME, "Say what is uncertain.", "Cite better sources."):
            name, figure = rng.choice(criteria)
            copies = (
                f"States that {name} sold {figure} tickets",
                f"{name} is worth a look.",
                f"have you thought of {name.lower()}?",
                f"The total is {figure.replace(',', '')}.",
                f"See [this](https://{name}.invalid/{figure}) and {name.upper()}.",
            )
            is_copy = rng.random() < self.copying
            themes.append(rng.choice(copies) if is_copy else harmless)
            self.copied += is_copy
            self.written += 1
        return json.dumps({"themes": themes})


def themes_options(server):
    """The options of `eval` for three turns with themes."""
    models = {"--model": "system", "--judge": "judge", "--user-model": "writer"}
    named = [part for option, name in models.items() for part in (option, server.spec(name=name))]
    return "--system", "closed-book", *named, "--turns", 3, "--feedback", "themes", "--out", "out"

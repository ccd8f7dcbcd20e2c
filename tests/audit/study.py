"""A simulated study whose true verdicts are known: systems, judges with planted errors, and a person to label."""

import json
import random
import re

from tests.standins.benchmarks import deep_task, verdict_lines, write_benchmark, write_lines
from transect.files.rows import read_rows
from transect.files.write_sheet import write_sheet

WEIGHTS = (10, 10, 8, 5, 5, 5, 3, 3, -10, -60)


def fair(system, truth, rng):
    return truth


def lenient(system, truth, rng):
    return [met or (weight > 0 and rng.random() < 0.5) for met, weight in zip(truth, WEIGHTS, strict=True)]


def noisy(system, truth, rng):
    return [met != (weight > 0 and rng.random() < 0.1) for met, weight in zip(truth, WEIGHTS, strict=True)]


def score_of(met):
    return max(sum(w for w, hit in zip(WEIGHTS, met, strict=True) if hit) / sum(w for w in WEIGHTS if w > 0), 0)


class Study:
    """A report lists the points that it truly makes, so a stand-in person can label it from the sheet alone."""

    def __init__(self, folder, cli, skills, tasks=30, repeats=1):
        self.folder, self.cli, self.rng = folder, cli, random.Random(1)
        names = [f"t{number}" for number in range(tasks)]
        self.bench = write_benchmark(folder / "bench", *(deep_task(name, WEIGHTS) for name in names))
        self.truth = {
            system: {
                (task, repeat): [self.rng.random() < (skill if weight > 0 else 0.08) for weight in WEIGHTS]
                for task in names
                for repeat in range(repeats)
            }
            for system, skill in skills.items()
        }

    def true_score(self, system):
        return sum(map(score_of, self.truth[system].values())) / len(self.truth[system])

    def score(self, judges, *, passes=1, out="results", bench=None):
        files, rng = [], random.Random(2)
        for system, truths in self.truth.items():
            answers = [
                {
                    "task_id": task,
                    "repeat": repeat,
                    "response": f"On {task}: points {[i for i, x in enumerate(met, 1) if x]}",
                }
                for (task, repeat), met in truths.items()
            ]
            verdicts = [
                line
                for (task, repeat), met in truths.items()
                for name, judge in judges.items()
                for number in range(passes)
                for line in verdict_lines(task, judge(system, met, rng), judge=name, repeat=repeat, **{"pass": number})
            ]
            files += [write_lines(self.folder / "answers" / f"{system}.jsonl", answers), "--verdicts"]
            files += [write_lines(self.folder / "verdicts" / f"{system}.jsonl", verdicts)]
        done = self.cli("score", bench or self.bench, *files, "--out", self.folder / out)
        assert done.returncode == 0, done.stderr
        return self.folder / out


def label_truly(row):
    return (
        "yes"
        if int(re.search(r"number (\d+)", row["gold"])[1]) in json.loads(row["answer"].split("points ")[1])
        else "no"
    )


def rows_of(path):
    return [row.fields for row in read_rows(path)]


def write_rows(path, rows):
    write_sheet(path, list(rows[0]), [list(row.values()) for row in rows])
    return path


def fill(sheet, out, label=label_truly, most=None):
    return write_rows(out, [row | {"label": label(row)} for row in rows_of(sheet)[:most]])


def audited(cli, *args):
    done = cli("audit", *args, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout, parse_constant=lambda name: 1 / 0)


def levels(audit, check):
    return [finding["level"] for finding in audit["findings"] if finding["check"] == check]


def finding_text(audit, check):
    return " ".join(finding["text"] for finding in audit["findings"] if finding["check"] == check)

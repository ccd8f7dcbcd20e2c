"""`build deep` on ExpertQA's questions as a log, with 200 planted details and a rewriter that echoes its input.

Every model is a stand-in, so this shows the mechanics: the mix, and what reaches the disk. It also counts how often
the privacy rules and the rubric lint object to public texts that people wrote.
"""

import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.measure import parser, read_lines, transect
from tests.standins.deep_builder import PAGES, builder, echoing, planted_details, written_bytes
from tests.standins.model_server import ModelServer
from tests.standins.site import Site
from transect.build.deep.lint import lint_rubric
from transect.build.deep.pii import find_pii
from transect.formats.benchmarks import load_benchmark

PLANTED = 200
MAPPING = ("--field", "feedback=usefulness", "--field", "domain=field")
DISPLEASED = ("--negative", "Partially useful", "--negative", "Not useful at all")


def build(rows, rewriter, *options):
    """Run the command in a process of its own, and gather all that it wrote or sent to any other model."""
    with (
        tempfile.TemporaryDirectory() as name,
        Site(PAGES) as site,
        ModelServer(rewriter, keep=False) as private,
        ModelServer(builder) as public,
    ):
        log, out, cache = (Path(name, part) for part in ("log.jsonl", "bench", "cache"))
        log.write_text("".join(json.dumps(row) + "\n" for row in rows))
        models = ("--rewriter", private.spec(), "--model", public.spec(), "--judge", public.spec())
        rest = ("--web", site.spec, "--allow-private", "--system", "react", "--json")
        run = transect("build", "deep", log, "--out", out, *MAPPING, *models, *rest, *options, cache=cache)
        assert run.code == 0 and transect("check", out).code == 0
        written = written_bytes(out, cache) + run.stdout + "".join(call.text for call in public.calls)
        counts = Counter(task.category for task in load_benchmark(out).tasks)
    shares = Counter(row["field"] for row in rows)
    return {
        "funnel": ", ".join(f"{step['stage']} {step['kept']}" for step in run.json["funnel"]),
        "tasks": counts.total(),
        "domains": len(shares),
        "largest gap to the target, in tasks": max(
            abs(counts[name] - counts.total() * count / len(rows)) for name, count in shares.items()
        ),
        "held back": sum(drop["reason"].startswith("held back") for drop in run.json["drops"]),
        "raw queries found": sum(row["question"].strip() in written for row in rows),
        "CPU seconds": run.cpu,
    }, written


def plain_run(rows):
    return build(rows, builder, *DISPLEASED, "--tasks", 30)[0]


def planted_run(rows):
    draw, details, rows = random.Random(0), planted_details(PLANTED), [dict(row) for row in rows]
    for row, (written, _) in zip(draw.sample(rows, PLANTED), details, strict=True):
        words = row["question"].split()
        words.insert(draw.randrange(len(words) + 1), written)
        row["question"] = " ".join(words)
    figures, written = build(rows, echoing, "--all-queries", "--candidates", len(rows), "--tasks", 30)
    return figures | {"planted details found": sum(any(form in written for form in pair) for pair in details)}


def false_alarms(data, rows):
    tasks = load_benchmark(data / "draco").tasks
    problems = Counter(problem.kind for task in tasks for problem in lint_rubric(task.gold.criteria))
    return {
        f"of {len(rows)} ExpertQA questions, with PII": sum(bool(find_pii(row["question"])) for row in rows),
        f"of {len(tasks)} DRACO prompts, with PII": sum(bool(find_pii(task.prompt)) for task in tasks),
        f"of {sum(len(task.gold.criteria) for task in tasks)} DRACO criteria, flagged": dict(problems),
    }


def main():
    data = parser(__doc__).parse_args().data
    rows = read_lines(data / "expertqa" / "queries.jsonl")
    sections = {
        "Sampled by usefulness": plain_run(rows),
        f"Every query, {PLANTED} planted details, an echoing rewriter": planted_run(rows),
        "The rules on public texts": false_alarms(data, rows),
    }
    for title, figures in sections.items():
        print(title)
        for name, value in figures.items():
            print(f"  {name}: {value:.2f}" if isinstance(value, float) else f"  {name}: {value}")


if __name__ == "__main__":
    main()

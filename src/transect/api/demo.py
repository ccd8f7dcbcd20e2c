"""The demo: copy the example out of the package, run a system on it, and score the answers."""

import shutil
import tempfile
from pathlib import Path

from transect.api.running import run_system
from transect.api.scoring import score_answers
from transect.web.corpus.index import index_folder

_PACKAGE = Path(__file__).parents[1]


def run_demo(out: Path) -> Path:
    """Run the demo in `out`, and return the folder of results. Files already in `out`/examples are not overwritten."""
    examples, results = out / "examples", out / "results"
    # A wheel carries the example inside the package, and a checkout beside it.
    source = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parents[1] / "examples"
    for file in source.rglob("*"):
        copy = examples / file.relative_to(source)
        if file.is_file() and not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    bench = examples / "benchmark"
    answers, verdicts = (sorted(examples.glob(f"{kind}/*.jsonl")) for kind in ("answers", "verdicts"))
    score_answers(bench, answers, verdicts=verdicts, out=results)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus.db")
        index_folder(examples / "corpus", corpus)
        # Only the tables: a report would need a judge.
        run = run_system(bench, "lookup", web=corpus, tasks="kind=wide", out=Path(scratch, "lookup"))
        score_answers(bench, run, tasks="kind=wide", out=results)
    return results

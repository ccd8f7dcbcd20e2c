"""Time and memory of `transect score` on many answers, on one core and on two, and how fast `--help` starts."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import parser, read_lines, transect

NUMBER = re.compile(r"\d+(?=\D*$)")


def altered(reply, copy):
    """The reply with each table cell's text unlike that of any other copy, so that no cache can spare the work.

    The first two columns, where the keys mostly are, get the copy's number in zero-width characters and so still match.
    In every other cell the last number moves or a word is added.
    """
    hidden = "".join("\u200b\u200c\u2060\ufeff"[copy >> shift & 3] for shift in (0, 2, 4, 6))
    word = " q" + "".join("bcdfghjklm"[int(digit)] for digit in str(copy))

    def change(at, cell):
        if not cell.strip():
            return cell
        if at <= 2:
            return cell.rstrip() + hidden
        moved, count = NUMBER.subn(lambda number: str(int(number[0][:18]) + copy), cell)
        return moved if count else cell.rstrip() + word

    head, rule, body = reply.partition("--|\n") if "--|\n" in reply else reply.partition("- |\n")
    rows = ("|".join(change(at, cell) for at, cell in enumerate(row.split("|"))) for row in body.split("\n"))
    return head + rule + "\n".join(rows)


def write_answers(path, public, count):
    with path.open("w", encoding="utf-8") as file:
        for at in range(count):
            copy, line = at // len(public), public[at % len(public)]
            fields = {"task_id": line["instance_id"], "repeat": at, "response": altered(line["response"], copy)}
            file.write(json.dumps(fields, ensure_ascii=False) + "\n")
    return path


def help_seconds():
    start = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("transect"), "--help"], capture_output=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--answers", type=int, default=100_000)
    arguments = options.parse_args()
    print(f"transect --help: {statistics.median(help_seconds() for _ in range(11)):.3f} s (median of 11)")
    runs = [read_lines(path) for path in sorted(arguments.data.glob("widesearch-answers/*.jsonl"))]
    public = [line for lines in zip(*runs, strict=True) for line in lines]
    most = arguments.answers
    with tempfile.TemporaryDirectory() as folder:
        for count, workers in ((most // 5, 1), (most // 5, 2), (most, 2)):
            answers = write_answers(Path(folder, "answers.jsonl"), public, count)
            options = ("--workers", workers, "--out", Path(folder, "out"), "--json")
            result = transect("score", arguments.data / "widesearch", answers, *options)
            cell_f1 = result.json["systems"][0]["metrics"]["cell_f1"]["value"]
            print(
                f"{count:,} answers, {workers} workers: {result.seconds:.1f} s ({1000 * result.seconds / count:.2f} ms"
                f" each), {result.cpu:.0f} CPU s, {result.megabytes:.0f} MB, Cell-F1 {cell_f1:.4f}"
            )

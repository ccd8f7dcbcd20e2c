import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.standins.benchmarks import wide_task, write_benchmark, write_tree_answers
from transect import score_answers

AWKWARD = 't<0> & "]]>" \x1b\ufffe 한'
IDS = [AWKWARD, *(f"t{n}" for n in range(1, 12))]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("junit")
    systems = {
        "base": dict.fromkeys(IDS, 3),
        "noisy": dict(zip(IDS, [4, 2] * 6, strict=True)),
        "weak": dict.fromkeys(IDS, 1) | {"t1": 3},
        "unfinished": dict.fromkeys(IDS[:9], 3),
        "both": dict.fromkeys(IDS[:9], 1),
    }
    answers = [write_tree_answers(folder / f"{name}.jsonl", right) for name, right in systems.items()]
    score_answers(write_benchmark(folder / "bench", *map(wide_task, IDS)), answers, out=folder / "out")
    return folder / "out"


@pytest.mark.parametrize(
    ("a", "b", "options", "code", "gate", "counts"),
    [
        ("base", "noisy", ["--fail-if-worse"], 0, "system-out", (13, 0, 0, 0)),
        ("base", "noisy", ["--margin", 2], 1, "failure", (13, 7, 0, 0)),
        ("base", "weak", [], 0, "failure", (13, 12, 0, 0)),
        ("base", "unfinished", ["--fail-if-worse"], 1, "error", (13, 0, 4, 0)),
        ("base", "both", ["--fail-if-worse"], 1, "failure", (13, 10, 3, 0)),
        ("unfinished", "base", ["--fail-if-worse"], 0, "system-out", (13, 0, 0, 3)),
        ("base", "absent", [], 2, "error", (1, 0, 1, 0)),
    ],
)
def test_failures_are_apart_from_errors(cli, out, tmp_path, a, b, options, code, gate, counts):
    file = tmp_path / "new" / "gate.xml"
    assert cli("compare", out / a, out / b, "--junit", file, *options).returncode == code
    suite = ElementTree.parse(file).find("testsuite")
    assert tuple(int(suite.get(name)) for name in ("tests", "failures", "errors", "skipped")) == counts
    assert suite[0][0].tag == gate


def test_a_task_id_stays_text(cli, out, tmp_path):
    cli("compare", out / "base", out / "weak", "--junit", tmp_path / "gate.xml")
    names = [case.get("name") for case in ElementTree.parse(tmp_path / "gate.xml").iter("testcase")]
    assert names[1] == 't<0> & "]]>" \ufffd\ufffd 한'


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on the PATH")
def test_the_manuals_workflow_passes_actionlint():
    page = (Path(__file__).parents[2] / "docs/ci.md").read_text("utf-8")
    (workflow,) = re.findall(r"^```yaml\n(.*?)^```", page, re.M | re.S)
    checked = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout

"""The manual is true: its `sh` and `python` examples run, its flags exist, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.cli_reference import reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(command, folder):
    result = subprocess.run(command, cwd=folder, env=os.environ | ENVIRONMENT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    assert run(["transect", "demo"], folder).strip().endswith("report.html")
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    if commands := blocks(page, "sh"):
        run(["bash", "-euo", "pipefail", "-c", "\n".join(commands)], tmp_path)
    if programs := blocks(page, "python"):
        run([sys.executable, "-c", "\n".join(programs)], tmp_path)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/cli.md").read_text("utf-8") == reference(), "run `make docs`"


def test_every_flag_in_a_shown_command_exists():
    known = set(re.findall(r"--[a-z][a-z-]*", reference()))
    for page in PAGES:
        for block in blocks(page, "console"):
            for command in re.findall(r"^\$ transect .*", block.replace("\\\n", ""), re.M):
                bare = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "", command)
                assert set(re.findall(r" (--[a-z][a-z-]*)", bare)) <= known, f"{page.name}: {command}"


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"

"""The manual is true: its `sh` and `python` examples run, its flags exist, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.cli_reference import commands, reference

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
    printed = run(["bash", "-c", "transect demo 2>&1"], folder)
    assert printed.startswith("baseline and improved") and printed.strip().endswith("report.html")
    assert "hidden context" not in printed
    return folder


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    shutil.copytree(demo, tmp_path, dirs_exist_ok=True)
    if scripts := blocks(page, "sh"):
        printed = run(["bash", "-euo", "pipefail", "-c", "\n".join(scripts)], tmp_path)
        if page.name == "tutorial.md":  # its `text` blocks are excerpts of real output
            for line in "".join(blocks(page, "text")).splitlines():
                assert " ".join(line.split()) in " ".join(printed.split())
    if programs := blocks(page, "python"):
        run([sys.executable, "-c", "\n".join(programs)], tmp_path)


def test_the_command_reference_is_current():
    assert (ROOT / "docs/cli.md").read_text("utf-8") == reference(), "run `make docs`"


def test_no_summary_is_cut_off_in_a_narrow_terminal():
    for context in commands():
        context.terminal_width = 78  # what --help uses of 80 columns
        _, _, summaries = context.command.get_help(context).partition("Commands:")
        assert "..." not in summaries


def unknown_flags(line, flags_by_command):
    """The flags in a line that starts with `transect` which its own command does not take."""
    line = re.split(r"#| [|;&>]", re.sub(r"""'[^']*'|"[^"]*\"""", "", line))[0]
    command = max((name for name in flags_by_command if f"{line} ".startswith(f"{name} ")), key=len)
    if command == "transect audit":
        command = "transect audit results"
    return set(re.findall(r"[ \[](--[a-z][a-z-]*)", line)) - flags_by_command[command]


def test_every_shown_flag_belongs_to_the_command_that_it_is_shown_with():
    flags = {
        context.command_path: {flag for param in context.command.get_params(context) for flag in param.opts}
        for context in commands()
    }
    assert unknown_flags("transect build table 'a --b' --key A --seed 1 | sort --stable", flags) == {"--seed"}
    for page in PAGES:
        code = "\n".join(blocks(page, "(?:console|sh)")).replace("\\\n", "")
        lines = re.findall(r"^(?:\$ )?(transect .*)", code, re.M)
        lines += re.findall(r"`(transect [^`\n]*)`", page.read_text("utf-8"))
        for line in lines:
            assert not unknown_flags(line, flags), f"{page.name}: {line}"


def test_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"

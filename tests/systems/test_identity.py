"""A system's identity holds the prompts that it uses, and no others."""

import json
from pathlib import Path

import pytest

import transect.systems
from tests.standins.model_server import ModelServer
from tests.standins.runs import RIGHT, small_benchmark
from transect.systems.agents import instructions
from transect.systems.settings import AgentSettings

FOLDER = Path(transect.systems.__file__).parent
PROMPTS = sorted(path.stem for path in (FOLDER / "prompts").iterdir())
READ = instructions.prompt


def edit_prompt(monkeypatch, edited):
    monkeypatch.setattr(instructions, "prompt", lambda name: READ(name) + (" Be brief." if name == edited else ""))


@pytest.mark.parametrize(
    ("agent", "kinds", "actions", "used"),
    [
        ("closed-book", ["wide"], "json", {"closed_book", "table"}),
        ("react", ["deep"], "native", {"research", "report"}),
        ("react", ["wide", "deep"], "json", {"research", "table", "report", "actions"}),
        ("ledger", ["wide"], "native", {"research", "ledger_table"}),
        ("ledger", ["deep"], "native", {"research", "ledger_report"}),
    ],
)
def test_only_an_edit_to_a_prompt_in_use_changes_the_hash(monkeypatch, agent, kinds, actions, used):
    settings = AgentSettings(actions=actions)
    before = instructions.prompts_hash(agent, kinds, settings)
    changed = set()
    for name in PROMPTS:
        edit_prompt(monkeypatch, name)
        if instructions.prompts_hash(agent, kinds, settings) != before:
            changed.add(name)
    assert changed == used


def test_a_run_resumes_unless_one_of_its_own_prompts_was_edited(cli, tmp_path, monkeypatch):
    bench = small_benchmark(tmp_path / "bench", 2)
    with ModelServer(lambda call: RIGHT) as server:
        run = "run", bench, "--system", "closed-book", "--model", server.spec(), "--out", tmp_path / "out"
        assert cli(*run, "--limit", 1).returncode == 0
        edit_prompt(monkeypatch, "table")
        refused = cli(*run)
        edit_prompt(monkeypatch, "report")
        resumed = cli(*run, "--json")
    assert (refused.returncode, "prompts was" in refused.stderr) == (2, True)
    assert "Finish it with that release" in " ".join(refused.stderr.split())
    assert json.loads(resumed.stdout)["new"] == 1

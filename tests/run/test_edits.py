"""An edited system must not pass on its old answers."""

import json
import sys
import types
from datetime import UTC, datetime
from pathlib import Path

import pytest

import transect
from tests.standins.model_server import ModelServer
from tests.standins.runs import RIGHT, answers, lines
from tests.standins.site import Site

PYTHON = f"{sys.executable} -S"
FILES = {
    "sub/__init__.py": "",
    "sub/agent.py": "print('one')",
    "sub/uses_helper.py": "import json, helper",
    "sub/helper.py": "print('one')",
    "pkg/__init__.py": "",
    "pkg/__main__.py": "from .tools import search",
    "pkg/tools/search.py": "from .. import words",
    "pkg/words.py": "print('one')",
    "sub/run.sh": f'#!/bin/sh\n# it\'s a wrapper\ncd "$(dirname "$0")"\nexec {PYTHON} agent.py',
    "sub/program": "#!/bin/sh\necho one",
    "sub/by_variable.sh": f'#!/bin/sh\nROOT="$(cd "$(dirname "$0")/.." && pwd)"\n{PYTHON} "${{ROOT}}/sub/agent.py"',
    "pkg/by_path.py": "import sys, os.path as p\nsys.path.append(p.join(sys.path[0], '..', 'sub'))\nimport agent",
    "edited_entry.py": "import edited_setup\nfrom edited_library import answer",
    "edited_setup.py": "MODEL = 'one'",
    "edited_library.py": "def answer(question): return 'one'",
    "edited_function.py": "import edited_words\ndef answer(question): return edited_words.WORD",
    "edited_words.py": "WORD = 'one'",
}


@pytest.fixture(autouse=True)
def files(bench, monkeypatch):
    monkeypatch.syspath_prepend(".")
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
        Path(name).chmod(0o755)


def edit(name):
    Path(name).write_text(FILES[name].replace("one", "three"))


def run(system, *more, command="run"):
    return command, "bench", "--system", system, "--out", "out", "--limit", 1, *more


@pytest.mark.parametrize(
    ("system", "edited"),
    [
        (f"cmd:cd sub && {PYTHON} agent.py", "sub/agent.py"),
        (f"cmd:(cd sub;{PYTHON} agent.py)", "sub/agent.py"),
        (f"cmd:{PYTHON} -m sub.agent >> /dev/stdout", "sub/agent.py"),
        (f"cmd:PYTHONPATH=sub {PYTHON} -m agent", "sub/agent.py"),
        (f"cmd:sh -c 'cd sub && {PYTHON} agent.py'", "sub/agent.py"),
        (f"cmd:{PYTHON} -c 'import sub.agent'", "sub/agent.py"),
        (f"cmd:{PYTHON} sub/uses_helper.py", "sub/helper.py"),
        (f"cmd:{PYTHON} -m pkg", "pkg/words.py"),
        ("cmd:sub/run.sh", "sub/agent.py"),
        ("cmd:cd sub && ./program", "sub/program"),
        (f"cmd:{PYTHON} -um sub.agent", "sub/agent.py"),
        (f"cmd:{PYTHON} -msub.agent", "sub/agent.py"),
        (f"cmd:AGENT=sub/agent.py; {PYTHON} $AGENT", "sub/agent.py"),
        (f"cmd:cd sub 2>/dev/null && {PYTHON} $(pwd)/agent.py", "sub/agent.py"),
        ("cmd:sub/by_variable.sh", "sub/agent.py"),
        (f"cmd:{PYTHON} pkg/by_path.py", "sub/agent.py"),
        ("py:edited_entry.py:answer", "edited_setup.py"),
        ("py:edited_function:answer", "edited_words.py"),
    ],
)
def test_an_edit_is_refused_however_the_file_is_reached(cli, system, edited):
    assert (cli(*run(system)).returncode, answers("out")["t0"]["response"].strip()) == (0, "one")
    Path("sub/unrelated.py").write_text("")
    assert cli(*run(system)).returncode == 0
    edit(edited)
    done = cli(*run(system))
    assert (done.returncode, Path(edited).name in done.stderr, "--fresh" in done.stderr) == (2, True, True)


@pytest.mark.parametrize(
    "function", ["lambda question: edited_library.answer(question)", "partial(edited_library.answer)"]
)
def test_an_edit_is_refused_behind_a_function_that_a_script_passes(monkeypatch, function):
    script = types.ModuleType("__main__")
    script.__file__ = str(Path("script.py").resolve())
    code = f"from functools import partial\nimport edited_library\nsystem = {function}\n"
    Path("script.py").write_text(code)
    monkeypatch.setitem(sys.modules, "__main__", script)
    sys.modules.pop("edited_library", None)
    exec(code, vars(script))
    assert transect.run_system("bench", script.system, out="out", limit=1).new == 1
    Path("script.py").write_text(code + "budget = 5")
    assert transect.run_system("bench", script.system, out="out", limit=2).new == 1
    edit("edited_library.py")
    with pytest.raises(transect.InputError, match=r"edited_library\.py"):
        transect.run_system("bench", script.system, out="out", limit=2)


def test_a_run_that_recorded_no_sources_resumes_and_is_watched_from_then_on(cli):
    system = f"cmd:cd sub && {PYTHON} agent.py"
    cli(*run(system))
    info = json.loads(Path("out/run.json").read_text())
    released = {name: info[name] for name in ("format", "benchmark", "benchmark_hash", "system", "transect")}
    Path("out/run.json").write_text(json.dumps(released))
    done = cli(*run(system, "--limit", 2))
    assert (done.returncode, len(answers("out")), "earlier version" in done.stderr) == (0, 2, True)
    edit("sub/agent.py")
    assert cli(*run(system)).returncode == 2


def test_a_stated_version_stands_for_what_cannot_be_seen(cli):
    with Site({"/": "one"}) as site:
        codes = [cli(*run(site.url + "/", "--system-version", version)).returncode for version in ("1", "1", "2")]
    assert (codes, len(site.requests)) == ([0, 0, 2], 1)


def test_fresh_runs_everything_again_and_keeps_the_old_answers(cli):
    system = f"cmd:{PYTHON} -m sub.agent"
    cli(*run(system, command="eval"))
    edit("sub/agent.py")
    assert (cli(*run(system, "--fresh", "--dry-run")).returncode, list(Path("out").glob("earlier*"))) == (0, [])
    for _ in range(2):
        assert cli(*run(system, "--fresh", command="eval")).returncode == 0
    kept = [lines(path)[0]["response"].strip() for path in sorted(Path("out").glob("earlier-runs/*/answers.jsonl"))]
    assert (kept, answers("out")["t0"]["response"].strip()) == (["one", "three"], "three")


def test_fresh_is_not_answered_from_the_call_cache_even_when_resumed(cli):
    with ModelServer(lambda call: RIGHT) as server:
        arguments = run("closed-book", "--model", server.spec())
        cli(*arguments, "--limit", 2)
        cli(*arguments, "--fresh")
        assert (cli(*arguments, "--limit", 2).returncode, server.count) == (0, 4)


@pytest.mark.parametrize("command", ["run", "eval"])
def test_a_run_with_nothing_to_do_says_so_with_the_date(cli, command):
    assert "No task was run" not in cli(*run("cmd:echo one", command=command)).stderr
    info = json.loads(Path("out/run.json").read_text())
    assert datetime.fromisoformat(info["answered_at"]).year == datetime.now(UTC).year
    Path("out/run.json").write_text(json.dumps(info | {"answered_at": "2025-03-04T05:06:07Z"}))
    last_line = cli(*run("cmd:echo one", command=command)).stderr.splitlines()[-1]
    assert ("No task was run" in last_line, "2025-03-04" in last_line) == (True, True)

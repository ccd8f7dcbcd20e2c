"""The released imports, commands, flags and fields are all still there. Additions pass."""

import inspect
import re
from collections.abc import Mapping

import pytest

import transect
from tests.release.scenarios import json_output, resolve, returned_values, stored

RELEASED = stored("interface.json")
EXTRAS = {"transect.integrations.inspect": "inspect_ai", "transect.integrations.mcp": "mcp"}


def children(value, name):
    """The field `name` of a mapping or an object, or of each item of a list."""
    if isinstance(value, Mapping):
        return [value[name]] if name in value else []
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return [child for item in value for child in children(item, name)]
    return [getattr(value, name)] if hasattr(value, name) else []


def missing_fields(value, released):
    missing = []
    for parent, names in released.items():
        found = [value]
        for step in filter(None, parent.split(".")):
            found = children(found, step)
        missing += [f"{parent}.{name}" for name in names.split() if not children(found, name)]
    return missing


def describe(parameter):
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return f"{parameter.kind.name} {parameter.name}{default}"


@pytest.mark.parametrize("path", RELEASED["imports"])
def test_an_import_takes_the_released_calls(path):
    module, _, name = path.rpartition(".")
    if module in EXTRAS:
        pytest.importorskip(EXTRAS[module])
    value, released = resolve(path), RELEASED["imports"][path]
    assert module != "transect" or name in transect.__all__
    if released is None:
        assert inspect.isclass(value)
        return
    now = {describe(parameter): parameter for parameter in inspect.signature(value).parameters.values()}
    positional = [text for text in released if text.startswith("POSITIONAL")]
    assert list(now)[: len(positional)] == positional
    assert set(released) <= set(now)
    added = [parameter for text, parameter in now.items() if text not in released]
    assert all(one.default is not one.empty or one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in added)


def test_returned_values_keep_their_fields(release_files):
    values = returned_values()
    missing = {name: missing_fields(values[name], released) for name, released in RELEASED["returned"].items()}
    assert {name: fields for name, fields in missing.items() if fields} == {}


def test_the_documented_methods_work(release_files):
    results = transect.load_results("results")
    assert list(results) == results.names == ["baseline", "improved"]
    assert results.leaderboard().complete
    assert transect.compare_systems(results["baseline"], results["improved"]).gate_failure(margin=1) is None
    run = transect.run_system("benchmark", "cmd:sh agent.sh", out="runs/cmd")
    assert run.complete
    assert transect.score_answers("benchmark", [run], tasks="kind=wide", out="scored").names == ["cmd"]


def test_a_match_unpacks_to_three_values():
    match, sure, rule = transect.compare_cell("120000000", "1억 2천만")
    assert (match, sure, rule) == (True, True, "same-number")


def test_a_strict_comparator_wants_the_whole_date():
    column, comparator = resolve("transect.records.Column"), resolve("transect.tables.cells.comparator")
    strict = comparator(column(name="Landed", kind="date"), strict=True)
    assert strict.compare("1969-07-20", "20 July 1969").match
    assert not strict.compare("1969-07-20", "July 1969").match


def test_errors_keep_their_bases_and_fields():
    assert issubclass(transect.InputError, ValueError)
    assert issubclass(transect.StopError, transect.ServiceError)
    bad = transect.InputError("bad", path="gold.csv", line=2, remedy="Fix it.")
    stop = transect.StopError("spent", "budget")
    assert all(isinstance(error, transect.TransectError) for error in (bad, stop))
    assert (bad.problem, bad.path, bad.line, bad.remedy, bad.exit_code) == ("bad", "gold.csv", 2, "Fix it.", 2)
    assert (stop.kind, stop.exit_code) == ("budget", 3)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_keeps_its_flags(cli, command):
    """With --help the flags are parsed and nothing is run. The help shows which of them take a value."""
    flags = RELEASED["commands"][command]
    given = [word for flag, values in flags.items() for word in (flag, *["1"] * values)]
    done = cli(*command.split(), "--help", *given)
    assert done.returncode == 0, done.stderr
    assert f"transect {command}".strip() in done.stdout
    listed = {
        flag: bool(metavar)
        for names, metavar in re.findall(r"^  (-[\w-]+(?:(?:, | / )-[\w-]+)*)( \S)?", done.stdout, re.MULTILINE)
        for flag in re.findall(r"[\w-]+", names)
    }
    assert {flag: listed.get(flag) for flag in flags} == {flag: bool(values) for flag, values in flags.items()}


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("check benchmark", 0),
        ("compare results/improved results/baseline --fail-if-worse --margin 0", 1),
        ("check no-such-benchmark", 2),
        ("check benchmark --help --no-such-flag", 2),
        ("score benchmark runs/cmd/answers.jsonl --task kind=wide", 3),
    ],
)
def test_exit_codes(cli, release_files, command, code):
    assert cli(*command.split()).returncode == code


@pytest.mark.parametrize("name", RELEASED["json"])
def test_json_output_keeps_its_fields(cli, release_files, name):
    assert missing_fields(json_output(cli, name), RELEASED["json"][name]) == []

import json

import pytest

from tests.standins.benchmarks import (
    deep_task,
    verdict_lines,
    wide_task,
    write_benchmark,
    write_lines,
    write_tree_answers,
)
from transect import InputError, compare_systems, score_answers

IDS = [f"t{n}" for n in range(12)]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    systems = {
        "weak": dict.fromkeys(IDS, 1) | {"t3": 0},
        "strong": dict.fromkeys(IDS, 3),
        "noisy": dict(zip(IDS, [4, 2] * 6, strict=True)),
        "skipper": dict.fromkeys(IDS[:9], 4),
    }
    answers = [write_tree_answers(folder / f"{name}.jsonl", right) for name, right in systems.items()]
    score_answers(write_benchmark(folder / "bench", *map(wide_task, IDS)), answers, out=folder / "out")
    return folder / "out"


def test_unequal_repeats_are_pointed_out(out):
    lines = [{"task_id": "t0", "response": "", "repeat": repeat} for repeat in (0, 1)]
    results = score_answers(out.parent / "bench", {"all": lines, "some": lines[:1]}, tasks="t0")
    assert "unequal repeats on 1 of" in " ".join(compare_systems(results["all"], results["some"]).notes)
    assert not compare_systems(results["all"], results["all"]).notes


def test_the_difference_is_b_minus_a(cli, out):
    result = json.loads(cli("compare", out / "weak", out / "strong", "--json").stdout)
    assert (result["metric"], result["tasks"], result["verdict"]) == ("row_f1", 12, "better")
    assert result["difference"]["value"] == pytest.approx(0.5 + 0.25 / 12)
    assert result["p_value"] == 2 / 2**12
    assert result["moved"][0] == {"task_id": "t3", "a": 0, "b": 0.75}
    assert "strong is better than weak" in cli("compare", out / "weak", out / "strong").stdout


@pytest.mark.parametrize(
    ("a", "b", "options", "code"),
    [
        ("strong", "weak", [], 0),
        ("strong", "weak", ["--fail-if-worse"], 1),
        ("weak", "strong", ["--fail-if-worse"], 0),
        ("strong", "noisy", ["--fail-if-worse"], 0),
        ("strong", "noisy", ["--fail-if-worse", "--margin", 2], 1),
        ("strong", "noisy", ["--fail-if-worse", "--margin", 30], 0),
        ("strong", "weak", ["--fail-if-worse", "--margin", 70], 0),
        ("strong", "strong", ["--fail-if-worse", "--margin", 1], 0),
        ("strong", "skipper", ["--fail-if-worse"], 1),
        ("strong", "weak", ["--metric", "rowf1"], 2),
        ("strong", "weak", ["--margin", "nan"], 2),
    ],
)
def test_the_gate(cli, out, a, b, options, code):
    assert cli("compare", out / a, out / b, *options).returncode == code


def test_only_neighbours_that_differ_are_marked_apart(out):
    from transect import load_results

    (ranking,) = load_results(out).leaderboard().rankings
    assert ranking.tasks == 9
    assert [(place.name, place.apart) for place in ranking.places] == [
        ("skipper", False),
        ("noisy", False),
        ("strong", True),
        ("weak", None),
    ]


def test_another_benchmark_is_refused(cli, out, tmp_path):
    bench = write_benchmark(tmp_path / "bench", *map(wide_task, IDS[:-1]), wide_task(IDS[-1], (("Elm", "1"),)))
    score_answers(bench, write_tree_answers(tmp_path / "b.jsonl", dict.fromkeys(IDS, 4)), out=tmp_path / "out")
    result = cli("compare", out / "weak", tmp_path / "out/b")
    assert (result.returncode, "benchmark" in result.stderr) == (2, True)


def test_judges_are_paired_one_by_one(tmp_path):
    bench = write_benchmark(tmp_path / "bench", *map(deep_task, IDS))
    good, half = (True, True, False), (True, False, False)
    said = {"a": {"j1": half, "j2": half}, "b": {"j1": good, "j2": half}, "c": {"j2": good}, "d": {"j3": good}}
    lines = [
        line
        for system, judges in said.items()
        for judge, met in judges.items()
        for task in IDS
        for line in verdict_lines(task, met, system=system, judge=judge)
    ]
    results = score_answers(bench, verdicts=write_lines(tmp_path / "v.jsonl", lines))
    panel = compare_systems(results["a"], results["b"])
    assert (panel.difference.value, [view.verdict for view in panel.judges]) == (0.25, ["better", "unclear"])
    assert any("depends on the judge" in note for note in panel.notes)
    assert compare_systems(results["b"], results["c"]).difference.value == 0.5
    with pytest.raises(InputError, match=r"judge: j1\+j2 against j3"):
        compare_systems(results["a"], results["d"])
    assert [[place.name for place in r.places] for r in results.leaderboard().rankings] == [["b", "a"], ["c"], ["d"]]

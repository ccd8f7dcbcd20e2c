import numpy as np
import pytest

from benchmarks import calibration as draco
from tests.audit.study import Study, audited, fair, finding_text, levels
from tests.standins.benchmarks import deep_task, write_benchmark, write_lines
from tests.standins.judge import verdict
from tests.standins.model_server import ModelServer, Say
from transect.audit.calibrate import METHODS, collect_verdicts
from transect.audit.saved_grades import load_systems
from transect.formats.benchmarks import load_benchmark
from transect.review.sampling import report_steps
from transect.rubrics.calibration import TaskVerdicts, calibrate
from transect.rubrics.fidelity import fidelity
from transect.rubrics.score import rubric_metrics
from transect.score.compare import compare
from transect.score.leaderboard import leaderboard
from transect.score.tally import Tally
from transect.stats.intervals import mean_interval
from transect.store.results import find_systems

SKILLS = {f"s{n}": 0.3 + 0.1 * n for n in range(7)}


def evidence(weights, met, cost=None):
    met = np.array(met, dtype=float)
    cost = np.array(cost or [1.0] * len(weights))
    return TaskVerdicts(deep_task("t", weights).gold, np.arange(len(met)), met, 0 * met, np.zeros(len(met)), cost)


def test_the_new_version_scores_on_the_full_scale(cli, tmp_path):
    study = Study(tmp_path, cli, SKILLS, tasks=12)
    results = study.score({"j": fair})
    audit = audited(cli, "calibrate", results, "--out", tmp_path / "short", "--keep", "50%")
    full, short = load_benchmark(study.bench), load_benchmark(tmp_path / "short")
    assert sum(len(task.gold.criteria) for task in short.tasks) == 60
    assert all("c10" in {criterion.id for criterion in task.gold.criteria} for task in short.tasks)
    assert (short.version, short.content_hash != full.content_hash) == ("1-short60", True)
    assert "skipped" in finding_text(audit, "agreement-filter")
    assert set(short.meta["calibration"]["fidelity"]) == {"calibrated", "random"}

    scored = load_systems(study.score({"j": fair}, out="again", bench=tmp_path / "short"))
    for task, seen in collect_verdicts(
        load_systems(results), full
    ).items():  # fidelity is measured on what `score` really gives
        assert seen.scores(short.by_id[task].gold) == pytest.approx([s.answers[task, 0].score() for s in scored])
    means = [np.mean([answer.score() for answer in system.answers.values()]) for system in scored]
    assert np.abs(np.subtract(means, [study.true_score(name) for name in SKILLS])).mean() < 0.05
    assert "not an empty folder" in cli("audit", "calibrate", results, "--out", study.bench).stderr
    assert "calibrated already" in cli("audit", "calibrate", tmp_path / "again", "--out", tmp_path / "x").stderr


def test_criteria_on_which_judges_disagree_are_dropped_unless_severe(cli, tmp_path):
    def contrary(system, truth, rng):
        return [not truth[0], *truth[1:9], not truth[9]]

    results = Study(tmp_path, cli, SKILLS, tasks=4).score({"j": fair, "k": contrary})
    audited(cli, "calibrate", results, "--out", tmp_path / "short", "--keep", "100%")
    for task in load_benchmark(tmp_path / "short").tasks:
        assert [criterion.id for criterion in task.gold.criteria] == [f"c{n}" for n in range(2, 11)]


def test_what_separates_is_kept_and_a_severe_negative_criterion_costs_what_it_did():
    task = evidence([10, 10, 10, 10, -12], [[1, 0, n, n, 0] for n in (0, 0, 1, 1)])
    (short,) = calibrate([task], 3)
    assert [criterion.id for criterion in short.criteria] == ["c1", "c3", "c5"]
    assert task.scores(short) == pytest.approx(task.scores())
    assert rubric_metrics(short, {"c1": True, "c3": True, "c5": True})["score"] == pytest.approx(0.75 - 0.3, abs=1e-5)


def test_a_report_that_meets_nothing_gets_nothing():
    (short,) = calibrate([evidence([10] * 5, [[1, 1, 1, 1, n] for n in (0, 1)])], 2)
    assert rubric_metrics(short, {"c1": True, "c5": False})["score"] == pytest.approx(0.8)
    assert rubric_metrics(short, {"c1": False, "c5": False})["score"] == 0
    for verdicts in ({"c1": a, "c5": b} for a in (True, False) for b in (True, False)):
        raw, steps, _ = report_steps(short, verdicts)  # the correction by human labels works on the same scale
        overturned = [rubric_metrics(short, verdicts | {name: not met})["score"] for name, met in verdicts.items()]
        assert [raw + step for step in steps] == pytest.approx(overturned)


def test_a_system_unlike_the_fitted_ones_is_warned_of_wherever_it_is_shown(cli, tmp_path):
    study = Study(tmp_path, cli, {f"s{n}": 0.8 for n in range(7)}, tasks=12)
    audited(cli, "calibrate", study.score({"j": fair}), "--out", tmp_path / "short", "--keep", "60%")
    study.truth["weak"] = {key: [True] + [False] * 9 for key in study.truth["s0"]}
    out = study.score({"j": fair}, out="again", bench=tmp_path / "short")
    warning = "Do not rely on Score"
    assert [s.name for s in leaderboard(find_systems(out)).systems if warning in " ".join(s.notes)] == ["weak"]
    assert f"weak: {warning}" in cli("compare", out / "s0", out / "weak").stdout
    assert warning in finding_text(audited(cli, out), "calibration-range")
    assert cli("report", out, "--no-gold").returncode == 0
    assert warning in (out / "report.html").read_text("utf-8")


def test_the_interval_of_a_weaker_system_holds_its_score_on_the_full_rubrics(cli, tmp_path):
    study = Study(tmp_path, cli, {f"s{n}": 0.8 for n in range(7)}, tasks=40)
    for truth in study.truth.values():  # the fitted systems are alike, and meet the heavy criteria without fail
        truth |= {key: [True] * 4 + met[4:8] + [False] * 2 for key, met in truth.items()}
    audited(cli, "calibrate", study.score({"j": fair}), "--out", tmp_path / "short", "--keep", "50%")
    weak = {key: [hit and study.rng.random() < 0.7 for hit in met] for key, met in study.truth["s0"].items()}
    study.truth = {"s0": study.truth["s0"], "weak": weak}
    out = study.score({"j": fair}, out="again", bench=tmp_path / "short")
    board, true = leaderboard(find_systems(out)), study.true_score("weak")

    linked = list(Tally(find_systems(out / "weak")[0]).scores("score").values())
    assert mean_interval(linked).low > true  # the link overrates it by more than the tasks' own noise
    for score in (board.systems[1].metrics["score"], board.rankings[0].places[1].estimate):
        assert score.value == pytest.approx(np.mean(linked))
        assert score.low < true
    compared = compare(*find_systems(out))
    assert compared.b_score.low < true
    assert compared.difference.low < true - study.true_score("s0")


def test_a_cost_target_prefers_the_cheaper_of_two_alike():
    (short,) = calibrate([evidence([5, 5, 5], [[n, n, n] for n in (0, 1, 1, 0)], cost=[3, 1, 1])], 3)
    assert [criterion.id for criterion in short.criteria] == ["c2", "c3"]


def test_a_target_in_dollars(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", *(deep_task(f"t{n}", [5] * 4) for n in range(2)))
    lines = [{"task_id": f"t{n}", "system": name, "response": f"Seen by {name}."} for n in range(2) for name in "xy"]
    with ModelServer(lambda call: Say(verdict("by x" in call.text), input_tokens=1000, output_tokens=1000)) as server:
        options = ("--judge", server.spec(), "--price", "500,500")  # a dollar a call
        cli("score", bench, write_lines(tmp_path / "all.jsonl", lines), *options, "--out", tmp_path / "out")
    audit = audited(cli, "calibrate", tmp_path / "out", "--out", tmp_path / "short", "--cost", 5.5)
    assert audit["figures"]["calibration"]["criteria"] == 5


def test_fidelity_never_shows_a_method_the_systems_that_it_is_tested_on():
    tasks = [evidence([5, 5], [[n == odd, 1] for n in range(8)]) for odd in range(8)]
    seen = []

    def spy(given, budget, rng):
        seen.append(set(given[0].systems.tolist()))
        return [task.rubric for task in given]

    (found,) = fidelity(tasks, 8, {"spy": spy}, splits=5).values()
    assert [len(systems) for systems in seen] == [5] * 5
    assert (found.tested_on, found.score_error, found.verdicts_kept) == (3, 0, 1)


def test_too_few_systems(cli, tmp_path):
    results = Study(tmp_path, cli, {"a": 0.4, "b": 0.6}, tasks=3).score({"j": fair})
    audit = audited(cli, "calibrate", results, "--out", tmp_path / "short", "--keep", 2)
    assert levels(audit, "fidelity") == ["problem"]
    assert levels(audit, "over-target") == ["caution"]
    for extra, message in (([], "two systems"), (["--keep", "0"], "--keep"), (["--keep", "2.5"], "--keep")):
        assert message in cli("audit", "calibrate", results / "a", "--out", tmp_path / "x", *extra).stderr
    assert "no judge's cost" in cli("audit", "calibrate", results, "--out", tmp_path / "x", "--cost", 1).stderr


def test_a_fifth_of_draco(public_data):
    found = fidelity(draco.load(public_data), 787, METHODS, splits=40)
    assert found["calibrated"].rank_correlation > max(found["random"].rank_correlation, 0.92)
    assert found["calibrated"].score_error < 0.015

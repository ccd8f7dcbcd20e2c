import json

import pytest
from sklearn.metrics import cohen_kappa_score

from tests.audit.study import Study, audited, fair, finding_text, lenient, levels, noisy
from tests.standins.benchmarks import deep_task, verdict_lines, wide_task, write_benchmark, write_lines
from tests.standins.judge import table_judge, verdict
from tests.standins.model_server import ModelServer
from transect.audit.findings import load_audit
from transect.tables.render import to_markdown

SKILLS = {"old": 0.4, "new": 0.8}


def partial_to_old(system, truth, rng):
    return [True] * 8 + truth[8:] if system == "old" else [False, *truth[1:]]


def test_a_conclusion_that_survives_a_change_of_judge(cli, tmp_path):
    study = Study(tmp_path, cli, SKILLS)
    results = study.score({"fair": fair, "soft": lenient})
    audit = audited(cli, results)
    (change,) = audit["figures"]["judges-change"]["changes"]
    assert {s["system"]: s["before"] for s in change["shifts"]} == pytest.approx(
        {s: study.true_score(s) for s in SKILLS}
    )
    assert all(shift["change"]["low"] > 0 for shift in change["shifts"])
    assert levels(audit, "conclusion") == ["ok"]
    assert "new beats old" in finding_text(audit, "conclusion")
    lines = [
        json.loads(line) for path in sorted((tmp_path / "verdicts").iterdir()) for line in path.read_text().splitlines()
    ]
    theirs = cohen_kappa_score(*([line["met"] for line in lines if line["judge"] == j] for j in ("fair", "soft")))
    assert audit["figures"]["consistency"]["agreement"][0]["kappa"]["value"] == pytest.approx(theirs)
    assert "Next: " in cli("audit", results).stdout


def test_a_conclusion_that_does_not(cli, tmp_path):
    study = Study(tmp_path, cli, SKILLS)
    first, second = study.score({"fair": fair}, out="one"), study.score({"partial": partial_to_old}, out="two")
    audit = audited(cli, "change", first, second)
    assert levels(audit, "conclusion") == ["problem"]
    assert "judge (fair against partial)" in finding_text(audit, "differs")
    assert [section.name for section in load_audit(second)[0]] == ["change:one"]


def test_the_criterion_that_causes_a_change_is_named(cli, tmp_path):
    def blind_to_second(system, truth, rng):
        return [truth[0], False, *truth[2:]]

    results = Study(tmp_path, cli, SKILLS).score({"a": fair, "b": blind_to_second})
    (change,) = audited(cli, results)["figures"]["judges-change"]["changes"]
    assert {cause["name"].partition(":")[0] for cause in change["causes"]} == {"c2"}
    assert change["causes"][0]["points"] == pytest.approx(-10 / 49 / 30)


def test_different_answers_are_not_a_change_of_judge(cli, tmp_path):
    study = Study(tmp_path, cli, SKILLS, tasks=7)
    first = study.score({"j": fair}, out="one")
    study.truth["new"]["t0", 0][0] ^= True
    audit = audited(cli, "change", first, study.score({"j": fair}, out="two"))
    assert "1 answer " in finding_text(audit, "answers-differ")
    assert levels(audit, "shift") == ["ok"]


def test_passes_and_repeats_split_the_variance(cli, tmp_path):
    audit = audited(cli, Study(tmp_path, cli, {"only": 0.6}, repeats=3).score({"j": noisy}, passes=3))
    shares = audit["figures"]["variance"]["systems"][0]["shares"]
    assert shares["repeats"] > max(shares["tasks"], shares["passes"])  # these tasks are all equally hard
    assert audit["figures"]["consistency"]["agreement"][0]["agreement"] == pytest.approx(0.8 * 0.82 + 0.2, abs=0.02)


def test_a_stale_audit_is_not_current(cli, tmp_path):
    study = Study(tmp_path, cli, SKILLS, tasks=6)
    audited(cli, results := study.score({"j": fair}))
    study.score({"j": fair})
    assert load_audit(results)[0]
    assert not load_audit(results)[1]
    study.score({"j": lenient})
    assert not load_audit(results)[0]


def test_a_persons_verdict_is_not_the_judges(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", *(deep_task(f"t{n}") for n in range(12)))
    lines = [line for n in range(12) for line in verdict_lines(f"t{n}", [True, True, False], judge="j")]
    labels = [
        line | {"system": "s", "value": line["met"], "by": "ann"}
        for n in range(12)
        for line in verdict_lines(f"t{n}", [True, False, True])
    ]
    write_lines(tmp_path / "out" / "corrections.jsonl", labels)
    cli("score", bench, "--verdicts", write_lines(tmp_path / "s.jsonl", lines), "--out", tmp_path / "out")
    audit = audited(cli, tmp_path / "out")
    rows = {row["group"]: row for row in audit["figures"]["people"]["agreement"]}
    assert (rows["all"]["agreement"], rows["all"]["over_credit"]) == (pytest.approx(1 / 3), 1)
    assert rows["sign: faults"]["kappa"] is None
    assert levels(audit, "leniency") == ["problem"]


@pytest.mark.parametrize("judges", [["j"], ["j", "k"]])
def test_one_task_of_one_class_gives_no_confident_figure(cli, tmp_path, judges):
    bench = write_benchmark(tmp_path / "bench", deep_task("t", [5] * 12))
    lines = [line for judge in judges for line in verdict_lines("t", [True] * 12, judge=judge)]
    cli("score", bench, "--verdicts", write_lines(tmp_path / "s.jsonl", lines), "--out", tmp_path / "out")
    audit = audited(cli, tmp_path / "out")
    assert "cannot be computed" in finding_text(audit, "between-judges")
    assert "ok" not in {finding["level"] for finding in audit["findings"]}
    assert levels(audit, "saturated") == ["caution"]
    assert "nan" not in cli("audit", tmp_path / "out").stdout.lower()


def test_a_table_judge_against_the_rules(cli, tmp_path):
    header = ("Tree", "Wood")
    gold, given = (("Ash", "pale and tough"), ("Oak", "brown")), (("Ash", "light, hard to break"), ("Oak", "brown"))
    bench = write_benchmark(tmp_path / "bench", *(wide_task(f"t{n}", gold, header) for n in range(12)))
    lines = [{"task_id": f"t{n}", "response": to_markdown(header, given)} for n in range(12)]
    score = ("score", bench, write_lines(tmp_path / "s.jsonl", lines), "--out")
    cli(*score, tmp_path / "rules")
    with ModelServer(table_judge(lambda gold, answer: True)) as server:
        cli(*score, tmp_path / "judged", "--judge", server.spec())
    (within,) = audited(cli, tmp_path / "judged")["figures"]["judges-change"]["changes"]
    (across,) = audited(cli, "change", tmp_path / "rules", tmp_path / "judged")["figures"]["change:rules"]["changes"]
    assert within["shifts"] == across["shifts"]
    assert across["shifts"][0]["change"]["value"] == 0.5
    assert (across["flipped"], across["causes"][0]["name"]) == (1, "Wood")


def test_a_change_of_protocol(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", *(deep_task(f"t{n}", [5, 5]) for n in range(6)))
    answers = write_lines(tmp_path / "s.jsonl", [{"task_id": f"t{n}", "response": "A report."} for n in range(6)])
    with ModelServer(
        lambda call: verdict(call.text.index("<report-") < call.text.index("Makes point") or "number 1" in call.text)
    ) as server:
        for protocol in ("draco", "report-first"):
            options = ("--judge", server.spec(), "--protocol", protocol, "--passes", 1)
            cli("score", bench, answers, *options, "--out", tmp_path / protocol)
    audit = audited(cli, "change", tmp_path / "draco", tmp_path / "report-first")
    assert "only in protocol (draco against report-first)" in finding_text(audit, "differs")
    assert "+50.0" in finding_text(audit, "shift")


def test_sealed_results_are_audited_by_their_scores(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long phrase for this test")
    study = Study(tmp_path, cli, SKILLS)
    cli("seal", study.bench, "--out", tmp_path / "sealed")
    audit = audited(cli, study.score({"fair": fair, "partial": partial_to_old}, bench=tmp_path / "sealed"))
    assert levels(audit, "conclusion") == ["problem"]
    assert levels(audit, "sealed") == ["unknown"]
    assert "Makes point" not in (tmp_path / "results" / "audit.json").read_text()
    assert "sealed" in cli("audit", "sample", tmp_path / "results", "--out", tmp_path / "sheet.csv").stderr


def test_a_folder_without_results(cli, tmp_path):
    done = cli("audit", tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "no results" in done.stderr


def saved(cli, folder, weights, met_by_system, **fields):
    """A results folder from verdicts alone: the same ones on each of six tasks."""
    names, files = [f"t{n}" for n in range(6)], []
    bench = write_benchmark(folder / "bench", *(deep_task(name, weights) for name in names))
    for system, met in met_by_system.items():
        lines = [line for name in names for line in verdict_lines(name, met, **fields)]
        files += ["--verdicts", write_lines(folder / f"{system}.jsonl", lines)]
    assert cli("score", bench, *files, "--out", folder / "out").returncode == 0
    return folder / "out"


def test_a_cause_is_blamed_for_no_more_than_the_clamp_lets_through(cli, tmp_path):
    first = saved(cli, tmp_path / "one", (5, 5, -500), {"x": [True, False, False]}, judge="j")
    second = saved(cli, tmp_path / "two", (5, 5, -500), {"x": [True, False, True]}, judge="k")
    (figures,) = audited(cli, "change", first, second)["figures"].values()
    assert [group["points"] for group in figures["changes"][0]["groups"]] == pytest.approx([-0.5])


def test_what_bare_verdicts_cannot_show_is_said(cli, tmp_path):
    first = saved(cli, tmp_path / "one", (5, 5), {"x": [True, False]})
    audit = audited(cli, "change", first, saved(cli, tmp_path / "two", (5, 5), {"y": [True, True]}))
    assert "name no judge" in finding_text(audit, "differs")
    assert "x and y are taken to be the same answers" in finding_text(audit, "answers-unseen")


def test_judges_who_differ_only_on_negative_criteria_are_not_simply_passed(cli, tmp_path):
    def guesses_negatives(system, truth, rng):
        return [*truth[:8], *(rng.random() < 0.1 for _ in truth[8:])]

    study = Study(tmp_path, cli, SKILLS)
    audit = audited(cli, study.score({"j": fair, "k": guesses_negatives}))
    assert levels(audit, "between-judges") == ["ok"]
    assert "weak on negative criteria" in finding_text(audit, "weak-slice")
    assert not levels(audited(cli, study.score({"j": fair, "k": fair}, out="alike")), "weak-slice")


def test_judges_who_share_no_answer_are_not_passed_over(cli, tmp_path):
    saved(cli, tmp_path, (5, 5), {"x-by-j": [True, False]}, judge="j")
    both = saved(cli, tmp_path, (5, 5), {"x-by-k": [True, True]}, judge="k")
    (finding,) = (finding for finding in audited(cli, both)["findings"] if finding["check"] == "one-judge")
    assert "the same `system`" in finding["next"]
    other = saved(cli, tmp_path / "other", (5, 5), {"x-by-j": [True, True]}, judge="k")
    assert "x-by-k" in finding_text(audited(cli, "change", both, other), "unpaired")

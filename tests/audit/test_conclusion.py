"""The audit's one conclusion, and the findings that must not contradict their own figures."""

import json

from tests.audit.study import Study, audited, fair, finding_text, levels, noisy
from tests.standins.benchmarks import write_lines
from transect.audit.judge_change.findings import change_section
from transect.audit.judge_change.measure import AnswerGrading, VerdictSubject, measure_change
from transect.records import AnswerId

APART = {"weak": 0.3, "strong": 0.8}


def test_a_lead_holds_only_once_a_second_judge_confirms_it(cli, tmp_path):
    study = Study(tmp_path, cli, APART, tasks=12)
    alone = audited(cli, study.score({"j": fair}))["conclusion"]
    assert (alone["verdict"], "second --judge" in alone["next"]) == ("cannot tell", True)

    results = study.score({"j": fair, "k": noisy}, out="panel")
    conclusion = audited(cli, results)["conclusion"]
    assert (conclusion["verdict"], "strong beats weak" in conclusion["result"]) == ("holds", True)
    assert cli("audit", results).stdout.startswith("The result holds. In score on 12 tasks")
    cli("report", results)
    assert "The result holds." in (results / "report.html").read_text("utf-8")


def test_a_judge_that_changes_the_winner_makes_it_fragile(cli, tmp_path):
    def partial(system, truth, rng):
        return [system == "weak"] * 8 + truth[8:]

    conclusion = audited(cli, Study(tmp_path, cli, APART, tasks=12).score({"j": fair, "k": partial}))["conclusion"]
    assert conclusion["verdict"] == "fragile"
    assert any("the winner changes" in reason for reason in conclusion["reasons"])


def test_equal_systems_leave_nothing_to_confirm_and_what_is_missing_takes_one_line(cli, tmp_path, monkeypatch):
    results = Study(tmp_path, cli, {"a": 0.95, "b": 0.95}, tasks=6).score({"j": fair})
    monkeypatch.chdir(tmp_path)
    printed = cli("audit", "results").stdout  # the folder, and not the subcommand of that name
    assert printed.startswith("The audit cannot tell")
    assert (printed.count("Not computed:"), printed.count("cannot be")) == (1, 0)
    assert levels(audited(cli, results), "retest") == ["unknown"]
    saturated = printed.partition("Saturated tasks")[2]
    assert "question" in saturated and "Write about t" in saturated


def test_a_lead_that_comes_from_cut_off_answers_is_fragile(cli, tmp_path):
    study = Study(tmp_path, cli, {"a": 0.7}, tasks=20)
    cut = {f"t{number}" for number in range(10)}
    study.truth["b"] = {key: [False] * 10 if key[0] in cut else met for key, met in study.truth["a"].items()}
    study.score({"j": fair, "k": fair})
    lines = [json.loads(line) for line in (tmp_path / "answers" / "b.jsonl").read_text().splitlines()]
    write_lines(
        tmp_path / "answers" / "b.jsonl",
        [line | {"finish_reason": "length" if line["task_id"] in cut else "stop"} for line in lines],
    )
    verdicts = [option for name in "ab" for option in ("--verdicts", tmp_path / "verdicts" / f"{name}.jsonl")]
    cli("score", study.bench, *(tmp_path / "answers").iterdir(), *verdicts, "--out", tmp_path / "cut")

    audit = audited(cli, tmp_path / "cut")
    assert "10 of b's 20" in finding_text(audit, "cut-off")
    assert audit["conclusion"]["verdict"] == "fragile"
    assert "is 0.0 [0.0, 0.0] on the 10 tasks where neither" in audit["conclusion"]["reasons"][0]
    compared = cli("compare", tmp_path / "cut/a", tmp_path / "cut/b").stdout
    assert "cut off on 10 of these tasks" in compared


def shift_level(changes):
    """The level of the finding on three systems, of which the first has its scores changed by so much."""
    before = {name: {AnswerId(f"t{n}", 0): AnswerGrading(0.5, {}) for n in range(len(changes))} for name in "abc"}
    after = before | {"a": {AnswerId(f"t{n}", 0): AnswerGrading(0.5 + by, {}) for n, by in enumerate(changes)}}
    change = measure_change(("j", "k"), "score", before, after, lambda task, key: VerdictSubject(key, ""))
    (finding,) = (each for each in change_section("", "", [change], {}).findings if each.check == "shift")
    return finding.level


def test_a_move_is_ok_only_if_it_is_shown_to_be_small():
    assert shift_level([0.13, 0.2, 0.17, 0.18, 0.15, 0.2]) == "caution"  # not significant after Holm's correction
    assert shift_level([0.4, -0.1, 0.3, 0.4, -0.1, 0.2]) == "unknown"
    assert shift_level([0.01, -0.01, 0.02, -0.02, 0, 0.01]) == "ok"

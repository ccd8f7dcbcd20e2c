import json
import shutil

from selectolax.lexbor import LexborHTMLParser

from tests.report.folders import BENCHMARK, answers, noise, pair, regrade, score, verdicts
from tests.standins.browser import whole_source
from transect.audit.findings import Finding, Section, SectionTable, input_hashes, save_sections
from transect.records import Answer, Benchmark, Estimate, Usage
from transect.report import explorer_data
from transect.report.charts import ScatterPoint, pareto_frontier
from transect.report.html import write_report
from transect.score.tally import Tally

PRIVATE = (
    "GOLDCODE", "Alderney", "SOURCEQUOTE", "PROMPTTEXT", "METASECRET", "CRITERIONTEXT", "critid-", "ANSWERTEXT",
    "REASONING", "TRACETEXT", "JUDGEWORDS", "Moon pulls", "towns.example", "unread.example",
)  # fmt: skip


def read(folder, **options):
    return LexborHTMLParser(write_report(folder, **options).read_text(encoding="utf-8"))


def words(node):
    return " ".join(node.text(separator=" ").split())


def rows(node):
    return [words(row) for row in node.css("tbody tr")]


def figures(page):
    """By title; of two with one title, the tables' is kept."""
    return {words(figure.css_first("h3")): figure for figure in reversed(page.css("figure"))}


def test_the_first_screen_says_who_leads_and_whether_it_is_established(results):
    tables, reports = read(results).css(".summary")
    assert words(tables.css_first("h2")) == "careful leads hasty by 50.0 points"
    assert "✓ Established" in words(tables)
    assert "Signature bench:" in words(tables)
    assert words(reports.css_first("h2")) == "careful is 75.0 points ahead of hasty, which could be chance"
    assert "≈ Not established" in words(reports)


def test_the_numbers_are_those_of_score_and_compare(tmp_path, cli):
    def uneven(every):
        both = zip(answers(True, 0, 0), answers(False, 0, 0), strict=True)
        return [two[i % every > 0] for i, two in enumerate(both)][:12]

    folder = score(tmp_path, {"a": (uneven(2), ()), "b": (uneven(5), ())})
    page = words(read(folder).css_first(".summary"))
    compared = json.loads(cli("compare", folder / "a", folder / "b", "--json").stdout)
    gap = {
        name: f"{100 * value:+.1f}".replace("-", "−").replace("+0.0", "0.0")
        for name, value in compared["difference"].items()
    }
    assert f"{gap['low']} to {gap['high']}; p = {compared['p_value']:.3f}" in page
    scored = json.loads(cli("score", tmp_path / "bench", *tmp_path.glob("answers*"), "--json").stdout)
    for system in scored["systems"]:
        value, low, high = (f"{100 * system['metrics']['row_f1'][part]:.1f}" for part in ("value", "low", "high"))
        assert f"{system['name']} {value} {low} to {high}" in page


def test_each_analysis_has_its_numbers(results):
    found = figures(read(results))
    assert rows(found["From members to whole tables"])[0].startswith("Item-F1 members found 100.0")
    assert rows(found["Blank against wrong"])[1].endswith("80.0 96 10.0 12 10.0 12")
    assert rows(found["The first stage that failed"])[1].endswith("100.0 12 0.0 0")
    assert "never retrieved" in words(found["Why cells were lost"]).lower()
    assert " 25.0 " in rows(found["Reaching the iteration limit"])[0]
    assert rows(found["Row-F1 against cost"])[1].startswith("2 hasty 0.0500 50.0")
    assert rows(found["Row-F1 by category"])[0].startswith("history 4 tasks 100.0")
    assert "cannot be told apart" in words(found["Row-F1 by tier"])
    assert rows(found["Citations"])[0].endswith("50.0 2 50.0 2")
    assert rows(found["The costliest negative criteria"]) == ["CRITERIONTEXT Blames the wind −5 hasty"] * 2
    assert rows(found["The funnel of coast"]) == ["drafted 40 0 2", "verified 12 28 0"]
    assert {"Score by axis", "Negative criteria met", "Cells right, by kind", "Row-F1 against tool calls"} <= set(found)
    assert not {"The judge's effect", "Score by judge", "Row-F1 by set size", "Best of the repeats"} & set(found)


def test_the_frontier_keeps_only_unbeaten_points():
    given = {"cheap": (1, 0.2), "twin": (1, 0.2), "wasteful": (5, 0.5), "good": (3, 0.5), "poor": (2, 0.1)}
    points = [ScatterPoint(0, name, x, Estimate(value=y)) for name, (x, y) in given.items()]
    assert [point.name for point in pareto_frontier(points)] == ["cheap", "twin", "good"]


def test_an_unknown_cost_is_not_a_low_one(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    regrade(folder / "hasty", lambda grade: grade.replace(usage=None) if grade.task_id == "towns-0" else grade)
    cost = figures(read(folder))["Row-F1 against cost"]
    assert len(rows(cost)) == 1
    assert "Not known for every answer of hasty" in words(cost)


def test_the_call_cache_makes_no_system_look_cheap(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    replayed = Usage(cached_calls=3, tool_calls=3)
    regrade(folder / "hasty", lambda grade: grade.replace(usage=replayed) if grade.task_id == "towns-0" else grade)
    assert rows(figures(read(folder))["Row-F1 against cost"])[1].startswith("2 hasty 0.0500")


def test_neither_skipping_nor_repeating_tasks_moves_a_systems_cost(tmp_path):
    cheap, dear = list(answers(False, 0.05, 1))[:6], list(answers(False, 5.0, 1))[6:12]
    again = [next(answers(False, 0.17, 1)).replace(repeat=repeat) for repeat in (1, 2)]  # this task's mean is 0.13
    systems = {"whole": (cheap + dear + again, ()), "skipper": (list(answers(False, 0.1, 1))[:6], ())}
    cost = figures(read(score(tmp_path, systems)))["Row-F1 against cost"]
    skipper, whole = rows(cost)
    assert "skipper 0.1000" in skipper and skipper.endswith("no")
    assert "whole 0.0633" in whole and whole.endswith("yes")
    assert "on the 6 tasks" in words(cost)


def test_the_judges_effect(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    regrade(
        folder / "hasty", lambda grade: grade.replace(rule_metrics={"row_f1": 0.4}) if grade.kind == "wide" else grade
    )
    [row] = rows(figures(read(folder))["The judge's effect"])
    assert row.startswith("hasty 40.0") and "+10.0" in row


def test_missing_and_failed_work_is_shown_and_is_no_zero(tmp_path):
    systems = pair()
    systems["hasty"] = (list(answers(True, 0, 0))[1:], list(verdicts(True))[1:])
    tables, reports = read(score(tmp_path, systems)).css(".summary")
    assert "hasty has no answer to 1 of 12 tasks" in words(tables)
    assert "Ranks rest on the 11 of 12 tasks" in words(tables)
    assert rows(tables)[1].startswith("2 hasty 50.0") and rows(tables)[1].endswith("! 11 of 12")
    assert "hasty could not be graded on 1 task" in words(reports)
    assert rows(reports)[1].startswith("2 hasty 25.0")


def test_scores_come_first_and_the_top_says_what_is_incomplete_below(tmp_path):
    page = read(score(tmp_path, {"careful": ((), verdicts(False)), "hasty": ((), verdicts(True))}))
    assert "careful is 75.0 points ahead" in words(page.css_first(".summary"))
    assert words(page.css_first("#overview > .notice")).startswith("Incomplete further down Wide tasks")


def test_among_several_systems_each_warning_and_signature_names_its_own(tmp_path):
    crashed = [Answer(task_id=answer.task_id, response="", stop="crash") for answer in answers(True, 0, 0)][:12]
    nearly = crashed[:1] + list(answers(False, 0, 0))[1:12]
    systems = {"careful": pair()["careful"], "nearly": (nearly, ()), "broken": (crashed, ())}
    summary = words(read(score(tmp_path, systems)).css_first(".summary"))
    assert "careful and nearly: The systems differ on only 1 " in summary
    assert "≈ Not established" in summary and "The lead of careful over broken is established." in summary
    assert "broken: 12 answers ended in a crash." in summary
    assert "Signature of careful bench:" in summary and "Signature of nearly, broken bench:" in summary


def test_each_benchmark_in_a_folder_has_a_board_under_its_name(results, tmp_path):
    other = Benchmark(name="inland", tasks=BENCHMARK.tasks[:1])
    folder = score(tmp_path, {"third": ([next(answers(True, 0, 0))], ())}, other)
    shutil.copytree(results / "hasty", folder / "hasty")
    titles = [words(title).partition(" (")[0] for title in read(folder).css(".summary .eyebrow")]
    assert titles == ["Wide tasks: coast, version 1", "Wide tasks: inland, version 1", "Deep tasks"]


def test_a_report_that_cannot_be_written_fails_no_scoring_and_leaves_no_old_one(results, tmp_path, cli):
    shutil.copytree(results.parent, tmp_path, dirs_exist_ok=True)
    folder = tmp_path / "results"
    (folder / "audit.json").write_text("{")
    scored = cli("score", tmp_path / "bench", tmp_path / "answers0.jsonl", "--limit", "2", "--out", folder)
    assert scored.returncode == 0
    assert "No report was written" in scored.stderr and "audit.json" in scored.stderr
    assert not (folder / "report.html").exists()


def test_reports_that_nothing_grades_share_one_empty_board(tmp_path):
    page = read(score(tmp_path, {name: (given, ()) for name, (given, _) in pair().items()}))
    _, reports = page.css(".summary")
    assert "No task is graded yet" in words(reports) and "--judge MODEL" in words(reports)
    assert [row.split()[0] for row in rows(reports)] == ["careful", "hasty"]


def test_systems_with_no_task_in_common_stand_alone(tmp_path):
    given = list(answers(True, 0, 0))
    page = read(score(tmp_path, {"early": (given[:6], ()), "late": (given[6:12], ())}))
    assert [words(node) for node in page.css(".headline")][:2] == [
        "early scores 50.0 Row-F1",
        "late scores 50.0 Row-F1",
    ]


def test_systems_under_different_judges_are_not_ranked_together(tmp_path):
    score(tmp_path, {"one": ((), verdicts(False, "first"))})
    page = read(score(tmp_path, {"two": ((), verdicts(True, "second"))}))
    assert "different signatures" in words(page.css_first(".notice"))
    headlines = [words(node) for node in page.css(".headline")]
    assert {"one scores 100.0 out of 100", "two scores 25.0 out of 100"} <= set(headlines)
    assert "judge second" in words(page.css_first("main"))


def test_several_judges_are_shown_apart(tmp_path):
    page = read(score(tmp_path, {"one": ((), [*verdicts(False, "kind"), *verdicts(True, "stern")])}))
    assert [row.split()[:2] for row in rows(figures(page)["Score by judge"])] == [["kind", "100.0"], ["stern", "25.0"]]
    assert rows(figures(page)["Negative criteria met"])[0].startswith("All axes 50.0")


def audited(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    naming = SectionTable(title="Disputed", headers=("Criterion",), rows=(("critid-myth",),), gold=True)
    finding = Finding(level="caution", check="agreement", text="The judges disagree often.")
    save_sections(
        folder, [Section(name="judges", title="Judges", findings=(finding,), tables=(naming,))], input_hashes(folder)
    )
    return folder


def test_an_audit_is_shown_until_the_grades_change(results, tmp_path):
    folder = audited(results, tmp_path)
    assert "! caution The judges disagree often." in words(figures(read(folder))["Judges"])
    regrade(folder / "hasty", lambda grade: grade.replace(stop="answered"))
    stale = words(figures(read(folder))["Judges"])
    assert "have changed" in stale and "disagree" not in stale


def test_no_gold_leaves_every_private_text_out_of_the_file(results, tmp_path, cli):
    folder = audited(results, tmp_path)
    whole = whole_source(write_report(folder))
    assert [text for text in PRIVATE if text not in whole] == ["METASECRET"]
    assert cli("report", folder, "--no-gold").returncode == 0
    bare = whole_source(folder / "report.html")
    assert [text for text in PRIVATE if text in bare] == []
    assert "careful leads hasty" in bare and "The judges disagree often." in bare


def test_a_sealed_benchmark_gives_scores_only(results, tmp_path):
    folder = shutil.copytree(results, tmp_path / "copy")
    path = folder / "hasty" / "scoring.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sealed": True}))
    source = whole_source(write_report(folder))
    assert [text for text in PRIVATE if text in source] == []
    assert "The benchmark is sealed" in source


def test_a_large_run_is_cut_to_size_and_says_so(tmp_path, monkeypatch):
    long = [
        answer.replace(response=answer.response + "\n\n" + noise(250_000, i))
        for i, answer in enumerate(answers(True, 0, 0))
    ]
    folder = score(tmp_path, {"long": (long[:12], ())})
    monkeypatch.setitem(explorer_data.MAX_BYTES, "reply", 600_000)
    monkeypatch.setattr(explorer_data, "MAX_TASKS", 10)
    page = read(folder)
    assert (folder / "report.html").stat().st_size < 800_000
    note = words(page.css_first("#overview > .note"))
    assert "leaves out the text of 7 answers" in note
    assert "leave out the last 2 tasks" in note
    assert rows(page.css_first(".leaderboard"))[0].endswith("12 of 12")


def test_systems_without_answers_take_no_room_from_those_with(tmp_path, monkeypatch):
    long = [answer.replace(response=noise(250_000, i)) for i, answer in enumerate(answers(False, 0, 0))][12:]
    others = {f"other-{i}": ((), verdicts(True)) for i in range(3)}
    folder = score(tmp_path, {"best": (long, verdicts(False))} | others)
    monkeypatch.setitem(explorer_data.MAX_BYTES, "reply", 800_000)
    assert "leaves out" not in words(read(folder).css_first("main"))


def test_each_systems_grades_are_tallied_once(results, tmp_path, monkeypatch):
    tallied, original = [], Tally.__init__

    def counting(tally, system):
        tallied.append(system.name)
        original(tally, system)

    monkeypatch.setattr(Tally, "__init__", counting)
    write_report(results, out=tmp_path / "report.html")
    assert sorted(tallied) == ["careful", "hasty"]


def test_the_same_results_give_the_same_bytes(results, tmp_path):
    assert write_report(results, out=tmp_path / "again.html").read_bytes() == (results / "report.html").read_bytes()

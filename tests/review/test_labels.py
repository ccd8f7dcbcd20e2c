import json

import pytest

from tests.audit.study import Study, audited, fair, fill, finding_text, lenient, levels, rows_of, write_rows
from tests.standins.benchmarks import wide_task, write_benchmark, write_lines
from transect.review.sheet import Sheet, save_sheet
from transect.tables.render import to_markdown


@pytest.fixture
def study(cli, tmp_path):
    study = Study(tmp_path, cli, {"alpha": 0.35, "beta": 0.75})
    study.results, study.sheet = study.score({"softie": lenient}), tmp_path / "sheet.xlsx"
    return study


def draw(study, size, sheet=None):
    done = study.cli("audit", "sample", study.results, "--out", sheet or study.sheet, "--size", size)
    assert done.returncode == 0, done.stderr
    return done


def corrected(audit):
    return {score["system"]: score for score in audit["figures"]["corrected"]["scores"]}


def test_labels_correct_a_lenient_judge(cli, tmp_path, study):
    draw(study, 240)
    rows = rows_of(study.sheet)
    assert len(rows) == 240
    assert list(rows[0]) == ["item", "label", "note", "ask", "gold", "answer", "prompt"]
    assert not any(word in str(rows) for word in ("alpha", "beta", "softie"))
    filled = rows_of(fill(study.sheet, tmp_path / "filled.xlsx"))
    resaved = write_rows(tmp_path / "ann.csv", sorted(filled, key=lambda row: row["item"]))
    audit = audited(cli, "labels", study.results, resaved)
    for name, score in corrected(audit).items():
        assert score["corrected"]["low"] < study.true_score(name) < score["corrected"]["high"]
        assert abs(score["corrected"]["value"] - study.true_score(name)) < score["judged"] - study.true_score(name)
    assert "lenient" in finding_text(audit, "leniency")
    assert "beta beats alpha" in finding_text(audit, "corrected-gap")

    assert "0 of them new" in cli("audit", "labels", study.results, resaved).stderr
    study.score({"softie": lenient})  # the labels now override verdicts, and must not count twice
    after = audited(cli, study.results)
    assert "240 verdicts" in finding_text(after, "overridden")
    assert [after["figures"][name] for name in ("corrected", "people")] == [
        audit["figures"][n] for n in ("corrected", "people")
    ]


def test_labelling_everything_gives_the_peoples_score(cli, tmp_path, study):
    draw(study, 10_000)
    audit = audited(cli, "labels", study.results, fill(study.sheet, tmp_path / "ann.csv"))
    for name, score in corrected(audit).items():
        assert score["corrected"]["value"] == pytest.approx(study.true_score(name), abs=1e-9)


def test_a_second_sample_is_pooled_with_a_partly_filled_one(cli, tmp_path, study):
    draw(study, 120)
    first = audited(cli, "labels", study.results, fill(study.sheet, tmp_path / "one.csv", most=90))
    assert levels(first, "unlabelled") == ["caution"]
    draw(study, 300, tmp_path / "more.csv")
    second = audited(cli, "labels", study.results, fill(tmp_path / "more.csv", tmp_path / "two.csv"))
    before, after = (corrected(audit)["alpha"]["corrected"] for audit in (first, second))
    assert after["high"] - after["low"] < before["high"] - before["low"]
    assert sum(score["labelled"] for score in corrected(second).values()) == 390


def test_three_labels_give_no_number(cli, tmp_path, study):
    assert "no corrected score" in draw(study, 10).stderr
    audit = audited(cli, "labels", study.results, fill(study.sheet, tmp_path / "ann.csv", most=3))
    assert [score["corrected"] for score in corrected(audit).values()] == [None, None]
    assert {finding["level"] for finding in audit["findings"]} == {"unknown"}


def test_corrections_that_were_not_drawn_correct_nothing(cli, study):
    draw(study, 10_000)
    labels = [
        {"task_id": f"t{n}", "system": "alpha", "criterion_id": f"c{c}", "value": False, "by": "ann"}
        for n in range(30)
        for c in (1, 2)
    ]
    write_lines(study.results / "corrections.jsonl", labels)
    audit = audited(cli, study.results)
    assert corrected(audit)["alpha"]["corrected"] is None
    assert levels(audit, "not-random") == ["caution"]


def test_a_sample_survives_a_new_judge_but_not_new_answers(cli, tmp_path, study):
    draw(study, 120)
    before = corrected(audited(cli, "labels", study.results, fill(study.sheet, tmp_path / "ann.csv")))
    study.truth["alpha"]["t0", 0][0] ^= True
    audit = audited(cli, study.score({"other": fair}))
    assert "alpha" in finding_text(audit, "lapsed")
    assert corrected(audit)["beta"]["corrected"] == before["beta"]["corrected"]
    assert "alpha" not in corrected(audit)


def test_a_bad_row_is_named_and_nothing_is_recorded(cli, tmp_path, study):
    draw(study, 20)
    rows = [row | {"label": "yes"} for row in rows_of(study.sheet)[:3]]
    for last, message in (
        (rows[2] | {"label": "perhaps"}, "line 4: the label is 'perhaps'"),
        (rows[2] | {"item": "q1"}, "line 4: item 'q1' was not drawn"),
        (rows[0] | {"label": "no"}, "two different labels"),
    ):
        brief = [{name: row[name] for name in ("item", "label")} for row in (*rows[:2], last)]
        done = cli("audit", "labels", study.results, write_rows(tmp_path / "bad.csv", brief))
        assert done.returncode == 2
        assert message in done.stderr
    assert "no row has a label" in cli("audit", "labels", study.results, study.sheet).stderr
    assert not (study.results / "corrections.jsonl").exists()
    assert "exists" in cli("audit", "sample", study.results, "--out", study.sheet).stderr
    assert len((study.results / "samples.jsonl").read_text().splitlines()) == 1


def test_table_cells(cli, tmp_path):
    """The rules cannot know that snowy is white; the person does."""
    gold = (("Ash", "pale", "120"), ("Birch", "white", "340"), ("Cedar", "red", "560"), ("Oak", "brown", "780"))
    header = ("Tree", "Wood", "Girth")
    given = (("Ash", "pale", "121"), ("Birch", "snowy", "340"), ("Cedar", "crimson", "1"), ("Elm", "grey", "5"))
    bench = write_benchmark(tmp_path / "bench", *(wide_task(f"t{n}", gold, header) for n in range(10)))
    answers = write_lines(
        tmp_path / "s.jsonl", [{"task_id": f"t{n}", "response": to_markdown(header, given)} for n in range(10)]
    )
    score = ("score", bench, answers, "--out", tmp_path / "out", "--json")
    cli(*score)
    cli("audit", "sample", tmp_path / "out", "--out", tmp_path / "sheet.csv")
    assert {row["answer"] for row in rows_of(tmp_path / "sheet.csv")} == {"121", "snowy", "crimson", "1"}
    sheet = fill(tmp_path / "sheet.csv", tmp_path / "ann.csv", lambda row: "no" if row["answer"] == "1" else "yes")
    found = corrected(audit := audited(cli, "labels", tmp_path / "out", sheet))["s"]
    assert (found["judged"], found["corrected"]["value"]) == pytest.approx((0.25, 0.5))
    assert audit["figures"]["people"]["agreement"][0]["agreement"] == 0.5
    assert json.loads(cli(*score).stdout)["systems"][0]["metrics"]["row_f1"]["value"] == pytest.approx(0.5)
    assert corrected(audited(cli, tmp_path / "out"))["s"] == found


def test_a_report_too_long_for_a_cell_is_kept_whole(tmp_path):
    report = "=1+1😀" * 10_000
    save_sheet(
        Sheet(("item", "label", "answer"), [{"item": "q", "label": "", "answer": report}], ()), tmp_path / "s.xlsx"
    )
    assert "".join(text for name, text in rows_of(tmp_path / "s.xlsx")[0].items() if "answer" in name) == report


def test_each_report_that_is_read_gives_several_labels(cli, tmp_path, study):
    draw(study, 50)
    reports = [(row["prompt"], row["answer"]) for row in rows_of(study.sheet)]
    assert len(reports) >= 3 * len(set(reports))
    audit = audited(cli, "labels", study.results, fill(study.sheet, tmp_path / "ann.csv"))
    assert all(score["corrected"] for score in corrected(audit).values())

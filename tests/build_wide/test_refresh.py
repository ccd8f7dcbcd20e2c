import json

import pytest

from tests.standins.atlas import cities, pages, spoiled
from transect.build.wide.question import replace_date
from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark
from transect.tables.render import to_markdown


@pytest.fixture
def refresh(bench, tmp_path):
    """Refresh a benchmark of two countries, against a web in which Peru now has these rows."""
    names = ["City", "Population", "Latitude"]
    rows = [[country, *(row[name] for name in names)] for country in ("Peru", "Kenya") for row in cities(country)]
    write_sheet(tmp_path / "cities.csv", ["Country", *names], rows)
    options = ["--key", "City", "--group-by", "Country", "--volatile", "Population", "--as-of", "2023-01-05"]
    options += ["--question", "List the large cities of {group}."]
    assert bench.cli("build", "table", tmp_path / "cities.csv", *options, "--out", tmp_path / "old").returncode == 0

    def run(rows, code=0, checked=None):
        bench.site.pages |= pages("Peru", rows, "gazetteer") | pages("Kenya", cities("Kenya"), "gazetteer")
        options = ["--model", bench.server.spec(), *bench.web, "--as-of", "2024-06-07", "--json"]
        if checked:  # the model named "builder" reads the atlas
            bench.site.pages |= pages("Peru", checked, "atlas") | pages("Kenya", cities("Kenya"), "atlas")
            options += ["--verified-model", bench.server.spec(name="builder")]
        done = bench.cli("build", "refresh", tmp_path / "old", "--out", bench.out, *options)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout)

    return run


def test_a_changed_fact_is_not_taken_for_a_worse_agent(bench, refresh, tmp_path):
    before = load_benchmark(tmp_path / "old")
    now = spoiled(cities("Peru"), "Population", 2)
    (lima, _) = refresh(spoiled(now, "Latitude", 10))["details"]["changes"]
    assert (lima["key"], lima["new"], lima["status"]) == ("Lima", "7000000000", "changed")
    new, task = load_benchmark(bench.out), bench.task("Peru")
    assert (new.name, new.version, new.canary) == ("old", "2", before.canary)
    assert task.as_of == "2024-06-07" and "2024-06-07" in task.prompt and "2023" not in task.prompt
    assert len(task.gold.notes) == 10 and "Lima" in (bench.out / "changes.csv").read_text()
    assert load_benchmark(tmp_path / "old") == before and bench.cli("check", bench.out).returncode == 0
    assert cities("Peru")[0]["Population"] not in bench.server.calls[0].text + bench.server.calls[1].text

    reply = to_markdown(task.gold.names, [[row[name] for name in task.gold.names] for row in now])
    (tmp_path / "agent.jsonl").write_text(json.dumps({"task_id": task.id, "response": reply}))
    for folder, row_f1 in ((tmp_path / "old", 0.8), (bench.out, 1)):
        done = bench.cli("score", folder, tmp_path / "agent.jsonl", "--task", task.id, "--json")
        assert json.loads(done.stdout)["systems"][0]["metrics"]["row_f1"]["value"] == pytest.approx(row_f1)


def test_a_cell_that_was_not_found_is_emptied_and_named(bench, refresh):
    result = refresh(spoiled(cities("Peru"), "Population", 1, ""))
    assert [change["status"] for change in result["details"]["changes"]] == ["not found"]
    assert bench.task("Peru").gold.rows[0][1] == "" and "not found again" in result["notes"][0]
    assert bench.task("Peru").meta["not_found"] == [{"key": "Lima", "column": "Population"}]


@pytest.mark.parametrize(
    ("rows", "code"),
    [
        (lambda: spoiled(cities("Peru"), "Population", 2, ""), 3),
        (lambda: cities("Peru", 11), 0),
        (lambda: cities("Peru", 9), 0),
    ],
)
def test_a_task_that_cannot_be_refreshed_keeps_its_old_date(bench, refresh, tmp_path, rows, code):
    result = refresh(rows(), code)
    assert bench.task("Peru") == load_benchmark(tmp_path / "old").tasks[0] and bench.task("Kenya").as_of == "2024-06-07"
    assert len(result["failures"] + result["drops"]) == 1 and "old date" in result["notes"][0]


def test_a_new_value_that_the_checker_disputes_is_not_scored(bench, refresh):
    result = refresh(spoiled(cities("Peru"), "Population", 1), checked=cities("Peru"))
    assert [(change["key"], change["status"]) for change in result["details"]["changes"]] == [("Lima", "disputed")]
    task = bench.task("Peru")
    assert task.gold.rows[0][1] == "" and task.meta["disputed"][0]["gold"] == "7000000000"


def test_new_values_that_fail_gate_3_leave_the_task_at_its_old_date(bench, refresh):
    (drop,) = refresh(spoiled(cities("Peru"), "Population", 5), checked=cities("Peru"))["drops"]
    assert drop["stage"] == "verified" and "Population 50.0%" in drop["reason"]
    assert bench.task("Peru").as_of == "2023-01-05"


def test_a_refresh_never_replaces_its_source(bench, refresh, tmp_path):
    old = tmp_path / "old"
    assert bench.cli("build", "refresh", old, "--out", old, "--model", bench.server.spec(), *bench.web).returncode == 2


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("2023년 1월 5일 기준 인구", "2024년 6월 7일 기준 인구"),
        ("截至2023年1月5日的人口", "截至2024年6月7日的人口"),
        ("The 2023 clubs, as of January 5, 2023.", "The 2023 clubs, as of June 7, 2024."),
        ("List the clubs.", "List the clubs. Give the facts as of 2024-06-07."),
        ("The clubs in early 2023.", None),
    ],
)
def test_the_date_in_the_question_moves(prompt, expected):
    assert replace_date(prompt, "2023-01-05", "2024-06-07", "en") == expected

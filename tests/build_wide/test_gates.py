"""The gates, over a loopback web of real facts with planted faults."""

import pytest

from tests.standins.atlas import COLUMNS, cities, design, spoiled, web
from tests.standins.model_server import Fail, Say
from transect.cells import contains_value
from transect.formats.benchmarks import load_benchmark

ATTRIBUTES = COLUMNS[1:]


def dropped_at(result):
    return {drop["id"].split("-")[2]: drop["stage"] for drop in result["drops"]}


def partly_right(rows, **right):
    """Memory of a table in which only this many cells of each column are right."""
    for name in ATTRIBUTES:
        rows = spoiled(rows, name, len(rows) - right.get(name.split()[0].lower(), 0))
    return rows


def test_each_planted_fault_is_caught_by_its_gate_and_a_sound_table_passes(bench):
    bench.site.pages |= web("Peru") | web("France") | web("Japan", atlas=cities("Japan")[:5])
    bench.site.pages |= web("Poland", gazetteer=spoiled(cities("Poland"), "Population", 8))
    bench.site.pages |= web("Kenya", gazetteer=partly_right(cities("Kenya")))
    bench.cast.memory["France"] = cities("France")
    result = bench.build("Peru", "France", "Japan", "Poland", "Kenya", more=["--as-of", "2024-03-01"])

    assert dropped_at(result) == {"france": "memorised", "japan": "complete", "kenya": "verified"}
    assert bench.cli("check", bench.out).returncode == 0
    sound, trimmed = bench.task("Peru"), bench.task("Poland")
    assert sound.gold.rows == tuple(tuple(row[name] for name in COLUMNS) for row in cities("Peru"))
    assert (sound.tier, sound.cross_source, sound.as_of, sound.approved_by) == ("EASY", True, "2024-03-01", "")
    assert "2024-03-01" in sound.prompt and [c.name for c in sound.gold.columns if c.volatile] == ["Population"]
    assert len(sound.gold.notes) == 40
    for note in sound.gold.notes:
        at = COLUMNS.index(note.column)
        assert "/atlas/Peru" in note.sources[0].url
        assert contains_value(note.sources[0].quote, sound.gold.rows[note.row][at], sound.gold.columns[at])

    assert trimmed.gold.names == ("City", "GeoNames ID", "Latitude") and "Population" not in trimmed.prompt
    assert trimmed.meta["dropped_columns"] == {"Population": "20.0% agreement"} and "disputed" not in trimmed.meta
    assert trimmed.cross_source is False  # what is left of it stands on one page

    card = load_benchmark(bench.out).meta["card"]
    funnel = {step["stage"]: (step["kept"], step["dropped"], step["failed"]) for step in card["funnel"]}
    assert [funnel[name] for name in ("gold", "memorised", "complete", "verified", "check")] == [
        (5, 0, 0), (4, 1, 0), (3, 1, 0), (2, 1, 0), (2, 0, 0),
    ]  # fmt: skip
    assert card["calls"] == bench.server.count and card["tiers"] == {"EASY": 2} and card["as_of"] == ["2024-03-01"]
    assert card["models"]["verified"] == "openai-chat:verified"
    assert "Lima" not in str(card) and "| complete | 3 | 1 | 0 |" in (bench.out / "card.md").read_text()

    for call in bench.server.calls:
        if call.model != "builder" and not call.turn:
            assert not any(row[name] in call.text for row in cities("Peru") for name in ATTRIBUTES)
            assert call.model == "verified" or "Lima" not in call.text
    assert not any(c.model == "complete" and "France" in c.messages[1].text for c in bench.server.calls)


@pytest.mark.parametrize(
    ("right", "stage"),
    [
        ({"population": 5, "geonames": 5, "latitude": 5}, "memorised"),
        ({"population": 10, "geonames": 5}, "memorised-final"),
        ({"population": 5, "geonames": 5, "latitude": 4}, None),
    ],
)
def test_half_of_the_cells_from_memory_rejects(bench, right, stage):
    bench.site.pages |= web("Peru")
    bench.cast.memory["Peru"] = partly_right(cities("Peru"), **right)
    assert dropped_at(bench.build("Peru", code=1 if stage else 0)).get("peru") == stage


@pytest.mark.parametrize(
    ("right", "stage"),
    [({"geonames": 10}, "memorised-final"), ({"population": 10, "geonames": 9}, None)],
)
def test_memory_is_judged_on_the_columns_that_remain(bench, right, stage):
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    bench.cast.memory["Peru"] = partly_right(cities("Peru"), **right)
    assert dropped_at(bench.build("Peru", code=1 if stage else 0)).get("peru") == stage


@pytest.mark.parametrize(("listed", "stage"), [(13, None), (14, "complete")])
def test_overlap_of_exactly_70_percent_passes(bench, listed, stage):
    bench.site.pages |= web("Japan", atlas=cities("Japan", 7), gazetteer=cities("Japan", listed))
    assert dropped_at(bench.build("Japan", code=1 if stage else 0)).get("japan") == stage
    assert stage or bench.task().meta["gates"]["overlap"] == 0.7


@pytest.mark.parametrize(("wrong", "value", "kept"), [(4, None, True), (5, None, False), (5, "", False)])
def test_agreement_of_exactly_60_percent_keeps_a_column(bench, wrong, value, kept):
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", wrong, value))
    bench.build("Peru")
    task = bench.task()
    assert ("Population" in task.gold.names) == ("Population" in task.prompt) == kept
    assert len(task.meta.get("disputed", [])) == (4 if kept else 0)


@pytest.mark.parametrize(("empty", "kept"), [(1, True), (2, False)])
def test_a_column_exactly_90_percent_filled_stays(bench, empty, kept):
    bench.site.pages |= web("Peru", atlas=spoiled(cities("Peru"), "Latitude", empty, ""))
    bench.build("Peru")
    assert ("Latitude" in bench.task().gold.names) == ("Latitude" in bench.task().prompt) == kept


def test_gates_compare_as_the_scorer_does(bench):
    rows = [
        row | {"Population": f"{int(row['Population'].replace(',', '')) / 1e6:.2f} million"} for row in cities("Peru")
    ]
    bench.site.pages |= web("Peru", gazetteer=rows[::-1])
    bench.build("Peru")
    assert bench.task().meta["gates"]["agreement"]["Population"] == 1


@pytest.mark.parametrize(
    ("gate", "reply"),
    [
        ("memorised", Fail(400)),
        ("memorised", Say("No.", finish="refusal")),
        ("memorised", Say("| City | Popu", finish="length")),
        ("complete", Fail(400)),
        ("complete", "done"),  # as when a server drops tool calls
        ("verified", "done"),
    ],
)
def test_a_gate_that_could_not_run_is_a_failure_and_is_retried(bench, gate, reply):
    bench.site.pages |= web("Peru")
    bench.server.respond = lambda call: reply if call.model == gate else bench.cast(call)
    result = bench.build("Peru", code=3)
    assert [failure["stage"] for failure in result["failures"]] == [gate] and not result["drops"]
    assert not (bench.out / "tasks.jsonl").exists()
    bench.server.respond, before = bench.cast, bench.server.count
    assert bench.build("Peru")["tasks"] == 1
    assert "builder" not in {call.model for call in bench.server.calls[before:]}


@pytest.mark.parametrize("gate", ["complete", "verified"])
def test_a_gate_that_ran_out_of_turns_rejects_nothing(bench, gate):
    bench.site.pages |= web("Peru")
    idle = Say("", tools=[("search", {"query": "cities"})])
    bench.server.respond = lambda call: idle if call.model == gate else bench.cast(call)
    (failure,) = bench.build("Peru", more=["--iterations", 5], code=3)["failures"]
    assert failure["stage"] == gate and "--iterations" in failure["message"]


def test_a_checker_that_could_open_no_page_rejects_nothing(bench):
    bench.site.pages |= web("Peru")

    def respond(call):
        if call.model == "verified" and call.turn:
            return Say("", tools=[("open", {"url": f"{bench.site.url}/gone"})]) if call.turn == 1 else "done"
        return bench.cast(call)

    bench.server.respond = respond
    assert "could not read any page" in bench.build("Peru", code=3)["failures"][0]["message"]


def test_one_model_for_every_gate_gives_a_warning_and_is_still_asked_separately(bench):
    bench.site.pages |= web("Peru")
    bench.gates = []
    done = bench.cli(*bench.command("Peru"))
    assert done.returncode == 0 and done.stderr.count("is the builder and every gate") == 1
    assert "is the builder and every gate" in (bench.out / "card.md").read_text()
    assert sum(bool(call.tools) and not call.turn for call in bench.server.calls) == 4


def test_a_dropped_column_cannot_stay_in_the_questions_own_words(bench):
    question = "List the large cities of Peru with their population, in a table of {columns}."
    bench.cast.designer = lambda topic, call: design(topic, question=question)
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    assert "still name Population" in bench.build("Peru", code=1)["drops"][0]["reason"]


def test_disputed_cells_go_to_a_sheet_and_the_decision_survives_the_next_run(bench, tmp_path):
    from transect.files.rows import read_rows
    from transect.files.write_sheet import write_sheet

    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 2))
    assert "Disputed cells" in bench.build("Peru")["notes"][0]
    first = bench.task().meta["disputed"][0]
    assert (first["key"], first["found"]) == (["Lima"], "7000000000") and first["found"] in first["quote"]
    assert first["gold"] == cities("Peru")[0]["Population"] and [row[1] for row in bench.task().gold.rows[:2]] == [
        "",
        "",
    ]
    assert bench.cli("build", "sheet", bench.out, "--out", tmp_path / "review.xlsx").returncode == 0
    rows = [row.fields for row in read_rows(tmp_path / "review.xlsx")]
    next(row for row in rows if row["part"] == "cell" and "Lima" in row["about"]).update(label="change", text="9000000")
    next(row for row in rows if row["part"] == "cell" and "Lima" not in row["about"]).update(label="keep")
    write_sheet(tmp_path / "filled.csv", list(rows[0]), [list(row.values()) for row in reversed(rows)])
    done = bench.cli("build", "apply", bench.out, tmp_path / "filled.csv", "--reviewer", "reviewer")
    assert done.returncode == 0, done.stderr
    result = bench.build("Peru")
    task = bench.task()
    assert [row[1] for row in task.gold.rows[:2]] == ["9000000", cities("Peru")[1]["Population"]]
    assert "disputed" not in task.meta and len(task.gold.notes) == 39  # the kept value still has its source
    assert result["version"] == "2" and "differently" not in str(result["notes"])


def test_trusted_data_can_go_through_any_one_gate(bench, tmp_path):
    data = tmp_path / "cities.csv"
    rows = [[country, row["City"], row["GeoNames ID"]] for country in ("Peru", "France") for row in cities(country)]
    data.write_text("\n".join(",".join(row) for row in [["Country", "City", "GeoNames ID"], *rows]))
    bench.cast.memory["France"] = cities("France")
    command = ["build", "table", data, "--key", "City", "--group-by", "Country", "--out", bench.out]
    command += ["--question", "List the large cities of {group}."]
    assert bench.cli(*command, *bench.gates[:2]).returncode == 0
    assert "Peru" in bench.task().prompt and bench.server.count == 2
    assert bench.cli(*command, *bench.gates[4:]).returncode == 2  # that gate needs a web
    bench.site.pages |= web("Peru")
    assert bench.cli(*command, *bench.gates, *bench.web).returncode == 0
    assert bench.task().meta["gates"] == {"memorised": 0, "overlap": 1, "agreement": {"GeoNames ID": 1}}

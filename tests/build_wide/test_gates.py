"""The gates, over a loopback web of real facts with planted faults."""

import pytest

from tests.standins.atlas import COLUMNS, cities, design, spoiled, web
from tests.standins.model_server import Fail, Say
from transect.cells import bears
from transect.formats.benchmarks import load_benchmark

ATTRIBUTES = COLUMNS[1:]


def fates(result):
    return {drop["id"].split("-")[2]: drop["stage"] for drop in result["drops"]}


def forgetful(rows, **right):
    """Memory of a table in which only this many cells of each column are right."""
    for name in ATTRIBUTES:
        rows = spoiled(rows, name, len(rows) - right.get(name.split()[0].lower(), 0))
    return rows


def test_each_planted_fault_is_caught_by_its_gate_and_a_sound_table_passes(shop):
    shop.site.pages |= web("Peru") | web("France") | web("Japan", atlas=cities("Japan")[:5])
    shop.site.pages |= web("Poland", gazetteer=spoiled(cities("Poland"), "Population", 8))
    shop.site.pages |= web("Kenya", gazetteer=forgetful(cities("Kenya")))
    shop.cast.memory["France"] = cities("France")
    result = shop.build("Peru", "France", "Japan", "Poland", "Kenya", more=["--as-of", "2024-03-01"])

    assert fates(result) == {"france": "memorised", "japan": "complete", "kenya": "verified"}
    assert shop.cli("check", shop.out).returncode == 0
    sound, trimmed = shop.task("Peru"), shop.task("Poland")
    assert sound.gold.rows == tuple(tuple(row[name] for name in COLUMNS) for row in cities("Peru"))
    assert (sound.tier, sound.cross_source, sound.as_of, sound.approved_by) == ("EASY", True, "2024-03-01", "")
    assert "2024-03-01" in sound.prompt and [c.name for c in sound.gold.columns if c.volatile] == ["Population"]
    assert len(sound.gold.notes) == 40
    for note in sound.gold.notes:
        at = COLUMNS.index(note.column)
        assert "/atlas/Peru" in note.sources[0].url
        assert bears(note.sources[0].quote, sound.gold.rows[note.row][at], sound.gold.columns[at])

    assert trimmed.gold.names == ("City", "GeoNames ID", "Latitude") and "Population" not in trimmed.prompt
    assert trimmed.meta["dropped_columns"] == {"Population": "20.0% agreement"} and "disputed" not in trimmed.meta
    assert trimmed.cross_source is False  # what is left of it stands on one page

    card = load_benchmark(shop.out).meta["card"]
    funnel = {step["stage"]: (step["kept"], step["dropped"], step["failed"]) for step in card["funnel"]}
    assert [funnel[name] for name in ("gold", "memorised", "complete", "verified", "check")] == [
        (5, 0, 0), (4, 1, 0), (3, 1, 0), (2, 1, 0), (2, 0, 0),
    ]  # fmt: skip
    assert card["calls"] == shop.server.count and card["tiers"] == {"EASY": 2} and card["as_of"] == ["2024-03-01"]
    assert card["models"]["verified"] == "openai-chat:verified"
    assert "Lima" not in str(card) and "| complete | 3 | 1 | 0 |" in (shop.out / "card.md").read_text()

    for call in shop.server.calls:
        if call.model != "builder" and not call.turn:
            assert not any(row[name] in call.text for row in cities("Peru") for name in ATTRIBUTES)
            assert call.model == "verified" or "Lima" not in call.text
    assert not any(c.model == "complete" and "France" in c.messages[1].text for c in shop.server.calls)


@pytest.mark.parametrize(
    ("right", "stage"),
    [
        ({"population": 5, "geonames": 5, "latitude": 5}, "memorised"),
        ({"population": 10, "geonames": 5}, "memorised-final"),
        ({"population": 5, "geonames": 5, "latitude": 4}, None),
    ],
)
def test_half_of_the_cells_from_memory_rejects(shop, right, stage):
    shop.site.pages |= web("Peru")
    shop.cast.memory["Peru"] = forgetful(cities("Peru"), **right)
    assert fates(shop.build("Peru", code=1 if stage else 0)).get("peru") == stage


@pytest.mark.parametrize(
    ("right", "stage"),
    [({"geonames": 10}, "memorised-final"), ({"population": 10, "geonames": 9}, None)],
)
def test_memory_is_judged_on_the_columns_that_remain(shop, right, stage):
    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    shop.cast.memory["Peru"] = forgetful(cities("Peru"), **right)
    assert fates(shop.build("Peru", code=1 if stage else 0)).get("peru") == stage


@pytest.mark.parametrize(("listed", "stage"), [(13, None), (14, "complete")])
def test_overlap_of_exactly_70_percent_passes(shop, listed, stage):
    shop.site.pages |= web("Japan", atlas=cities("Japan", 7), gazetteer=cities("Japan", listed))
    assert fates(shop.build("Japan", code=1 if stage else 0)).get("japan") == stage
    assert stage or shop.task().meta["gates"]["overlap"] == 0.7


@pytest.mark.parametrize(("wrong", "value", "kept"), [(4, None, True), (5, None, False), (5, "", False)])
def test_agreement_of_exactly_60_percent_keeps_a_column(shop, wrong, value, kept):
    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", wrong, value))
    shop.build("Peru")
    task = shop.task()
    assert ("Population" in task.gold.names) == ("Population" in task.prompt) == kept
    assert len(task.meta.get("disputed", [])) == (4 if kept else 0)


@pytest.mark.parametrize(("empty", "kept"), [(1, True), (2, False)])
def test_a_column_exactly_90_percent_filled_stays(shop, empty, kept):
    shop.site.pages |= web("Peru", atlas=spoiled(cities("Peru"), "Latitude", empty, ""))
    shop.build("Peru")
    assert ("Latitude" in shop.task().gold.names) == ("Latitude" in shop.task().prompt) == kept


def test_gates_compare_as_the_scorer_does(shop):
    rows = [
        row | {"Population": f"{int(row['Population'].replace(',', '')) / 1e6:.2f} million"} for row in cities("Peru")
    ]
    shop.site.pages |= web("Peru", gazetteer=rows[::-1])
    shop.build("Peru")
    assert shop.task().meta["gates"]["agreement"]["Population"] == 1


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
def test_a_gate_that_could_not_run_is_a_failure_and_is_retried(shop, gate, reply):
    shop.site.pages |= web("Peru")
    shop.server.respond = lambda call: reply if call.model == gate else shop.cast(call)
    result = shop.build("Peru", code=3)
    assert [failure["stage"] for failure in result["failures"]] == [gate] and not result["drops"]
    assert not (shop.out / "tasks.jsonl").exists()
    shop.server.respond, before = shop.cast, shop.server.count
    assert shop.build("Peru")["tasks"] == 1
    assert "builder" not in {call.model for call in shop.server.calls[before:]}


@pytest.mark.parametrize("gate", ["complete", "verified"])
def test_a_gate_that_ran_out_of_turns_rejects_nothing(shop, gate):
    shop.site.pages |= web("Peru")
    idle = Say("", tools=[("search", {"query": "cities"})])
    shop.server.respond = lambda call: idle if call.model == gate else shop.cast(call)
    (failure,) = shop.build("Peru", more=["--iterations", 5], code=3)["failures"]
    assert failure["stage"] == gate and "--iterations" in failure["message"]


def test_a_checker_that_could_open_no_page_rejects_nothing(shop):
    shop.site.pages |= web("Peru")

    def respond(call):
        if call.model == "verified" and call.turn:
            return Say("", tools=[("open", {"url": f"{shop.site.url}/gone"})]) if call.turn == 1 else "done"
        return shop.cast(call)

    shop.server.respond = respond
    assert "could not read any page" in shop.build("Peru", code=3)["failures"][0]["message"]


def test_one_model_in_every_part_is_warned_of_and_still_asked_afresh(shop):
    shop.site.pages |= web("Peru")
    shop.gates = []
    done = shop.cli(*shop.command("Peru"))
    assert done.returncode == 0 and done.stderr.count("plays every part") == 1
    assert "plays every part" in (shop.out / "card.md").read_text()
    assert sum(bool(call.tools) and not call.turn for call in shop.server.calls) == 3


def test_a_dropped_column_cannot_stay_in_the_questions_own_words(shop):
    question = "List the large cities of Peru with their population, in a table of {columns}, as of {as_of}."
    shop.cast.designer = lambda topic, call: design(topic, question=question)
    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    assert "still name Population" in shop.build("Peru", code=1)["drops"][0]["reason"]


def test_disputed_cells_go_to_a_sheet_and_the_decision_outlives_the_next_run(shop, tmp_path):
    from transect.files.rows import read_rows
    from transect.files.write_sheet import write_sheet

    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 2))
    assert "Disputed cells" in shop.build("Peru")["notes"][0]
    first = shop.task().meta["disputed"][0]
    assert (first["key"], first["found"]) == (["Lima"], "7000000000") and first["found"] in first["quote"]
    assert shop.cli("build", "sheet", shop.out, "--out", tmp_path / "review.xlsx").returncode == 0
    rows = [row.fields for row in read_rows(tmp_path / "review.xlsx")]
    next(row for row in rows if row["part"] == "cell" and "Lima" in row["about"]).update(label="change", text="9000000")
    write_sheet(tmp_path / "filled.csv", list(rows[0]), [list(row.values()) for row in reversed(rows)])
    done = shop.cli("build", "apply", shop.out, tmp_path / "filled.csv", "--reviewer", "reviewer")
    assert done.returncode == 0, done.stderr
    result = shop.build("Peru")
    assert shop.task().gold.rows[0][1] == "9000000" and len(shop.task().meta["disputed"]) == 1
    assert result["version"] == "2" and "differently" not in str(result["notes"])


def test_trusted_data_can_go_through_any_one_gate(shop, tmp_path):
    data = tmp_path / "cities.csv"
    rows = [[country, row["City"], row["GeoNames ID"]] for country in ("Peru", "France") for row in cities(country)]
    data.write_text("\n".join(",".join(row) for row in [["Country", "City", "GeoNames ID"], *rows]))
    shop.cast.memory["France"] = cities("France")
    command = ["build", "table", data, "--key", "City", "--group-by", "Country", "--out", shop.out]
    command += ["--question", "List the large cities of {group}."]
    assert shop.cli(*command, *shop.gates[:2]).returncode == 0
    assert "Peru" in shop.task().prompt and shop.server.count == 2
    assert shop.cli(*command, *shop.gates[4:]).returncode == 2  # that gate needs a web
    shop.site.pages |= web("Peru")
    assert shop.cli(*command, *shop.gates, *shop.web).returncode == 0
    assert shop.task().meta["gates"] == {"memorised": 0, "overlap": 1, "agreement": {"GeoNames ID": 1}}

"""Categories, tiers, language, give-aways and duplicates."""

import pytest

from tests.standins.atlas import COLUMNS, cities, design, pages, spoiled, web
from transect.build.duplicates import near_duplicates
from transect.build.wide.tiers import parse_mix, target_tiers
from transect.formats.benchmarks import load_benchmark


def test_parents_are_proposed_for_a_category(bench):
    bench.site.pages |= web("Peru") | web("Poland")
    bench.cast.parents = ["cities of Peru", "Cities of  Peru", "cities of Poland", "cities of Kenya", "cities of Japan"]
    result = bench.build(more=["--category", "places", "--per-category", 3])
    assert [(drop["stage"], "0 members" in drop["reason"]) for drop in result["drops"]] == [("gold", True)]
    assert load_benchmark(bench.out).meta["card"]["categories"] == {"places": 2}


def test_a_table_that_lost_a_column_is_widened_to_its_tier(bench):
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    wider = ("City", "GeoNames ID", "Latitude", "Longitude", "Time zone")
    bench.cast.designer = lambda topic, call: design(
        topic, wider if "too easy" in call.text else (*COLUMNS, "Longitude")
    )
    bench.build("Peru", more=["--mix", "MEDIUM"])
    assert (bench.task().gold.names, bench.task().tier) == (wider, "MEDIUM")


def test_a_design_that_stays_below_its_tier_is_dropped_before_its_gold_is_paid_for(bench):
    bench.site.pages |= web("Peru")
    (drop,) = bench.build("Peru", more=["--mix", "HARD"], code=1)["drops"]
    assert drop["stage"] == "design" and "is EASY, and must be HARD" in drop["reason"]


@pytest.mark.parametrize(
    ("columns", "more", "reason"),
    [
        (COLUMNS[:3], [], "has 1 attribute, and must have 2"),
        (COLUMNS, ["--min-attributes", 3], "has 2 attributes, and must have 3"),
        ((*COLUMNS, "Longitude"), ["--mix", "MEDIUM"], "is EASY, and must be MEDIUM"),
    ],
)
def test_a_table_that_ends_too_small_and_cannot_be_widened_is_dropped(bench, columns, more, reason):
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    bench.cast.designer = lambda topic, call: design(topic, columns)
    widening, size = bench.build("Peru", more=more, code=1)["drops"]
    assert widening["stage"] == "widen" and "Population" in widening["reason"]
    assert size["stage"] == "size" and reason in size["reason"]


def test_a_designer_that_reads_nothing_is_sent_back_and_then_fails(bench):
    bench.server.respond = lambda call: design("cities of Peru")
    (failure,) = bench.build("Peru", code=3)["failures"]
    assert failure["stage"] == "design" and "never used the web" in failure["message"]
    assert "Search first" in bench.server.calls[1].last


@pytest.mark.parametrize(
    ("fault", "feedback"),
    [
        (lambda good: good.replace("LIST/more", "LIST"), "Take them from other pages"),
        (lambda good: good.replace("LIST/more", "LIST/unseen"), "a page that you opened"),
        (lambda good: good.replace("as the page has it", ""), "how to write the values"),
        (lambda good: good.replace("as of {as_of}", "as of today"), "date_sentence must hold"),
        (lambda good: good.replace('"key"', '"edition": "2020 edition", "key"'), "must name the edition"),
        (lambda good: "I suggest the cities' populations.", "not the JSON object"),
    ],
)
def test_a_faulty_design_is_sent_back(bench, fault, feedback):
    bench.site.pages |= web("Peru")
    bench.cast.designer = lambda topic, call: design(topic) if feedback in call.last else fault(design(topic))
    bench.build("Peru", more=["--min-rows", 99], code=1)
    designing = [call for call in bench.server.calls if "You design" in call.text]
    assert len(designing) == 4 and feedback in designing[-1].last


def test_the_date_and_the_format_leave_the_question_with_their_column(bench):
    bench.site.pages |= web("Peru") | web("Poland", gazetteer=spoiled(cities("Poland"), "Population", 10))
    bench.build("Peru", "Poland", more=["--as-of", "2024-03-01"])
    changing, fixed = bench.task("Peru"), bench.task("Poland")
    assert changing.as_of in changing.prompt and "\n- Population: as the page has it" in changing.prompt
    assert not fixed.as_of and "2024" not in fixed.prompt and "Population" not in fixed.prompt


def test_a_table_is_crossed_with_a_second_dimension(bench):
    rows = [row | {"Country": country} for country in ("Peru", "Chile") for row in cities(country, 5)]
    key, hard = ("City", "Country"), ("City", "Country", *COLUMNS[1:], "Longitude", "Time zone")
    bench.site.pages |= pages("Peru", rows, "atlas", key) | pages("Peru", rows, "gazetteer", key)
    bench.cast.designer = lambda topic, call: (
        design(f"{topic} and Chile", hard, key) if "second dimension" in call.last else design(topic)
    )
    bench.build("Peru", more=["--mix", "HARD=1"])
    assert (bench.task().tier, bench.task().gold.key, len(bench.task().gold.rows)) == ("HARD", key, 10)


def test_targets_fit_the_mix_and_do_not_move():
    mix = parse_mix(["easy=20%, MEDIUM=50%", "HARD=30%"])
    assert [target_tiers(mix, 10).count(tier) for tier in mix] == [2, 5, 3]
    assert target_tiers(mix, 30)[:7] == target_tiers(mix, 7)


def test_a_question_in_another_language_is_sent_back_and_then_dropped(bench):
    bench.site.pages |= web("Peru")
    result = bench.build("Peru", more=["--language", "ko"], code=1)
    assert "not in the language" in result["drops"][0]["reason"] and bench.server.count == 2 + 3


def test_a_question_that_names_the_members_is_dropped(bench):
    bench.site.pages |= web("Peru")
    names = ", ".join(row["City"] for row in cities("Peru")[:6])
    bench.cast.designer = lambda topic, call: design(f"{topic}, such as {names},")
    assert "gives the members away" in bench.build("Peru", code=1)["drops"][0]["reason"]


def test_a_column_that_the_question_answers_is_dropped(bench):
    bench.site.pages |= web("Peru")
    bench.cast.designer = lambda topic, call: design(f"{topic} that keep America/Lima", (*COLUMNS, "Time zone"))
    bench.build("Peru")
    assert bench.task().meta["dropped_columns"] == {"Time zone": "the question gives it away"}


def test_the_same_table_in_other_words_is_a_duplicate_and_a_like_question_is_not(bench, tmp_path):
    bench.site.pages |= web("Peru") | web("Poland")
    result = bench.build("Peru", "Poland", "Peru by size, biggest first")
    assert result["tasks"] == 2 and [drop["stage"] for drop in result["drops"]] == ["new-table"]
    earlier, bench.out = bench.out, tmp_path / "next"
    bench.site.pages |= web("Kenya")
    result = bench.build("Kenya", "Poland", "Peru ranked", more=["--against", earlier])
    assert [drop["stage"] for drop in result["drops"]] == ["new-question", "new-table"] and bench.task("Kenya")


@pytest.mark.parametrize(
    ("first", "second", "duplicates"),
    [
        (
            "조선 시대 역대 국왕의 재위 기간을 표로 정리해 주세요",
            "조선시대 역대 국왕의 재위 기간을 표로 정리해 주세요.",
            True,
        ),
        ("请列出所有神舟载人飞船的发射日期和航天员", "请列出所有神舟载人飞船的发射日期和航天员名单", True),
        ("How do heat pumps compare with gas boilers?", "how do heat pumps compare with GAS boilers", True),
        (
            "List every race of the 2019 season with its winner",
            "List every race of the 2021 season with its winner",
            False,
        ),
        ("조선 시대 역대 국왕의 재위 기간", "서울 지하철 노선별 개통일", False),
        ("", "?", False),
    ],
)
def test_near_duplicates(first, second, duplicates):
    assert list(near_duplicates({"a": first, "b": second})) == ["b"] * duplicates
    assert list(near_duplicates({"b": second}, {"a": first})) == ["b"] * duplicates


@pytest.mark.parametrize(
    "options",
    [
        ["--mix", "TRICKY=1"],
        ["--mix", "EASY=0"],
        ["--as-of", "2999-01-01"],
        ["--min-overlap", "70"],
        ["--topic", " "],
        ["--mix", "EASY", "--min-attributes", "4"],
    ],
)
def test_bad_options_spend_nothing(bench, options):
    assert bench.cli(*bench.command("Peru", more=options)).returncode == 2
    assert not bench.server.count and not bench.out.exists()

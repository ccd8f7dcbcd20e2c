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


def test_a_table_that_cannot_be_widened_carries_its_real_tier(bench):
    bench.site.pages |= web("Peru")
    assert "did not reach the tier" in bench.build("Peru", more=["--mix", "HARD"])["notes"][0]
    assert bench.task().tier == "EASY"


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
    result = bench.build("Peru", more=["--language", "ko"], code=1)
    assert "not in the language" in result["drops"][0]["reason"] and bench.server.count == 3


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
    [["--mix", "TRICKY=1"], ["--mix", "EASY=0"], ["--as-of", "2999-01-01"], ["--min-overlap", "70"], ["--topic", " "]],
)
def test_bad_options_spend_nothing(bench, options):
    assert bench.cli(*bench.command("Peru", more=options)).returncode == 2
    assert not bench.server.count and not bench.out.exists()

"""Categories, tiers, language, give-aways and duplicates."""

import pytest

from tests.standins.atlas import COLUMNS, cities, design, pages, spoiled, web
from transect.build.duplicates import near_duplicates
from transect.build.language import guess, is_in
from transect.build.wide.tiers import parse_mix, targets
from transect.formats.benchmarks import load_benchmark


def test_parents_are_proposed_for_a_category(shop):
    shop.site.pages |= web("Peru") | web("Poland")
    shop.cast.parents = ["cities of Peru", "Cities of  Peru", "cities of Poland", "cities of Kenya", "cities of Japan"]
    result = shop.build(more=["--category", "places", "--per-category", 3])
    assert [(drop["stage"], "0 members" in drop["reason"]) for drop in result["drops"]] == [("gold", True)]
    assert load_benchmark(shop.out).meta["card"]["categories"] == {"places": 2}


def test_a_table_that_lost_a_column_is_widened_to_its_tier(shop):
    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 10))
    wider = ("City", "GeoNames ID", "Latitude", "Longitude", "Time zone")
    shop.cast.designer = lambda topic, call: design(
        topic, wider if "too easy" in call.text else (*COLUMNS, "Longitude")
    )
    shop.build("Peru", more=["--mix", "MEDIUM"])
    assert (shop.task().gold.names, shop.task().tier) == (wider, "MEDIUM")


def test_a_table_that_cannot_be_widened_carries_its_real_tier(shop):
    shop.site.pages |= web("Peru")
    assert "did not reach the tier" in shop.build("Peru", more=["--mix", "HARD"])["notes"][0]
    assert shop.task().tier == "EASY"


def test_a_table_is_crossed_with_a_second_dimension(shop):
    rows = [row | {"Country": country} for country in ("Peru", "Chile") for row in cities(country, 5)]
    key, hard = ("City", "Country"), ("City", "Country", *COLUMNS[1:], "Longitude", "Time zone")
    shop.site.pages |= pages("Peru", rows, "atlas", key) | pages("Peru", rows, "gazetteer", key)
    shop.cast.designer = lambda topic, call: (
        design(f"{topic} and Chile", hard, key) if "second dimension" in call.last else design(topic)
    )
    shop.build("Peru", more=["--mix", "HARD=1"])
    assert (shop.task().tier, shop.task().gold.key, len(shop.task().gold.rows)) == ("HARD", key, 10)


def test_targets_fit_the_mix_and_do_not_move():
    mix = parse_mix(["easy=20%, MEDIUM=50%", "HARD=30%"])
    assert [targets(mix, 10).count(tier) for tier in mix] == [2, 5, 3]
    assert targets(mix, 30)[:7] == targets(mix, 7)


def test_a_question_in_another_language_is_sent_back_and_then_dropped(shop):
    result = shop.build("Peru", more=["--language", "ko"], code=1)
    assert "not in the language" in result["drops"][0]["reason"] and shop.server.count == 3


def test_a_question_that_names_the_members_is_dropped(shop):
    shop.site.pages |= web("Peru")
    names = ", ".join(row["City"] for row in cities("Peru")[:6])
    shop.cast.designer = lambda topic, call: design(f"{topic}, such as {names},")
    assert "gives the members away" in shop.build("Peru", code=1)["drops"][0]["reason"]


def test_a_column_that_the_question_answers_is_dropped(shop):
    shop.site.pages |= web("Peru")
    shop.cast.designer = lambda topic, call: design(f"{topic} that keep America/Lima", (*COLUMNS, "Time zone"))
    shop.build("Peru")
    assert shop.task().meta["dropped_columns"] == {"Time zone": "the question gives it away"}


def test_the_same_table_in_other_words_is_a_duplicate_and_a_like_question_is_not(shop, tmp_path):
    shop.site.pages |= web("Peru") | web("Poland")
    result = shop.build("Peru", "Poland", "Peru by size, biggest first")
    assert result["tasks"] == 2 and [drop["stage"] for drop in result["drops"]] == ["new-table"]
    earlier, shop.out = shop.out, tmp_path / "next"
    shop.site.pages |= web("Kenya")
    result = shop.build("Kenya", "Poland", "Peru ranked", more=["--against", earlier])
    assert [drop["stage"] for drop in result["drops"]] == ["new-question", "new-table"] and shop.task("Kenya")


@pytest.mark.parametrize(
    ("first", "second", "twins"),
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
def test_near_duplicates(first, second, twins):
    assert list(near_duplicates({"a": first, "b": second})) == ["b"] * twins
    assert list(near_duplicates({"b": second}, {"a": first})) == ["b"] * twins


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("2022 FIFA World Cup 참가국을 Markdown 표로 정리하라", "ko"),
        ("城市 人口 面积", "zh"),
        ("縣市 人口 面積", "zh"),
        ("都道府県 人口 面積", "ja"),
        ("山手線の駅をすべて挙げてください", "ja"),
        ("List every station of the 山手線 in one table", "en"),
        ("Liste alle Städte der Schweiz mit den Spalten in einer Tabelle", "de"),
        ("Перечислите все города", "ru"),
    ],
)
def test_language(text, code):
    assert guess(text) == code
    assert [other for other in ("ko", "zh", "ja", "en", "de", "ru") if is_in(text, other)] == [code]


@pytest.mark.parametrize(
    "options",
    [["--mix", "TRICKY=1"], ["--mix", "EASY=0"], ["--as-of", "2999-01-01"], ["--min-overlap", "70"], ["--topic", " "]],
)
def test_bad_options_spend_nothing(shop, options):
    assert shop.cli(*shop.command("Peru", more=options)).returncode == 2
    assert not shop.server.count and not shop.out.exists()

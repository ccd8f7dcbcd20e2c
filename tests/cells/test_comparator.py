"""A column's comparator: its settings, keys, strictness, normal forms and inferred kinds."""

import json
import math
import pickle

import pytest

from transect.cells import (
    clean,
    comparator,
    compare_cell,
    contains_value,
    explain,
    fold,
    infer_kind,
    is_blank,
    is_marker,
    with_unit,
)
from transect.errors import InputError
from transect.records.tasks import Column


def of(kind="auto", values=(), name="", key=False, strict=False, **settings):
    return comparator(Column(name=name, kind=kind, **settings), values, key=key, strict=strict)


@pytest.mark.parametrize("kind", ["auto", "number", "text", "name", "exact", "enum"])
def test_ordinals_agree_as_keys(kind):
    keys = of(kind, ["7th", "8th"], key=True)
    forms = ["7th", "7", "제7회", "第七届", "第7回", "seventh", "No. 7", "７"]
    assert {keys.normal(form) for form in forms} == {"7"}
    assert all(keys.compare("7th", form)[:2] == (True, True) for form in forms)
    assert keys.compare("7th", "제8회")[:2] == (False, True)


def test_a_key_gets_no_tolerance_whatever_the_column_says():
    assert not of("number", tolerance=0.5, key=True).compare("100", "101").match
    assert not of("text", tolerance=0.5, key=True).compare("100", "101").match
    assert not of("date", days=31, key=True).compare("2020-03-05", "2020-03-06").match
    assert not of("url", host_only=True, key=True).compare("https://a.example/x", "https://a.example/y").match
    assert not of("text", contains=True, key=True).compare("red, green", "red").match


def test_na_is_text_in_a_key_and_a_marker_elsewhere():
    keys, cells = of("exact", key=True), of("exact")
    assert [keys.compare("NA", answer).match for answer in ("na", "", "-", "None")] == [True, False, False, False]
    assert all(cells.compare("NA", answer).match for answer in ("na", "", "-", "None"))
    assert len({keys.normal(text) for text in ("NA", "None", "-", "")}) == 4
    assert keys.normal("/") == keys.normal("N/A")


def test_blanks():
    cells = of("name")
    assert cells.compare("Seoul", "unknown") == (False, True, "blank")
    assert cells.compare("N/A", "unknown") == (False, False, "blank")
    assert cells.compare("unknown", "未知").match
    assert cells.compare("", "Seoul").rule == "no-gold"
    assert of("date").compare("alive", "-") == (False, False, "blank")
    assert [is_marker(text) for text in ("N/A", "無", "—", "", "unknown", "0", "Na")] == [True] * 3 + [False] * 4
    assert [is_blank(text) for text in ("", " ", "모름", "?", "未披露", "0", "无锡", "No")] == [True] * 5 + [False] * 3


def test_tolerance():
    assert [of("number", tolerance=0).compare("100", n).match for n in ("100.0", "100.01")] == [True, False]
    assert [compare_cell("100", n, tolerance=0.1)[:2] for n in ("110", "111")] == [(True, True), (False, True)]
    assert compare_cell("0.3", "0.33", kind="number", tolerance=0.1).match  # floats would put this just outside
    assert compare_cell("4500 mAh", "4600 mAh", kind="number").match
    assert compare_cell("100", "104", kind="text", tolerance=0.05).match
    assert not compare_cell("12345678901234567890", "12345678901234567891", kind="number", tolerance=0).match
    for gold, answer, column in [("1948", "1950", "Year"), ("100", "101", "Rank"), ("10115", "10117", "ZIP code")]:
        assert not compare_cell(gold, answer, kind="number", column=column, tolerance=0.5).match


def test_days():
    dates = of("date", days=31)
    assert dates.compare("2020-03-05", "2020-04-05") == (True, True, "within-days")
    assert not dates.compare("2020-03-05", "2020-04-06").match
    assert not dates.compare("2020-12-31", "2021").match


def test_host_only_and_contains():
    assert of("url", host_only=True).compare("https://a.example/x", "www.a.example/y") == (True, True, "same-host")
    assert not of("url", host_only=True).compare("https://a.example/x", "https://b.example/x").match
    parts = of("exact", contains=True)
    assert parts.compare("red, green, blue", "green") == (True, True, "part-of-gold")
    answers = ("green", "blue, red", "e", "re", "red, black", "")
    assert [parts.compare("red, green, blue", answer).match for answer in answers] == [True] * 2 + [False] * 4


def test_strict_wants_the_golds_precision():
    dates = of("date", strict=True)
    for vague in ("2020", "June 2020", "Q2 2020", "June 15"):
        assert dates.compare("2020-06-15", vague) == (False, True, "vague-date")
    assert dates.compare("2020-06", "15 June 2020")[:2] == (True, True)
    assert not of("date", strict=True, days=31).compare("2020-06-15", "2020-07").match


@pytest.mark.parametrize(
    ("kind", "gold", "answer"),
    [
        ("number", "100", "about 100"),
        ("number", "100", "over 100"),
        ("number", "100", "99-101"),
        ("number", "100", "100 (900)"),
        ("number", "100", "100?"),
        ("year", "2020", "c. 2020"),
        ("date", "2020-06-15", "2020-06-15 (2021-01-01)"),
        ("name", "Oslo", "probably Oslo"),
        ("name", "Oslo", "Oslo (Bergen)"),
        ("text", "Oslo", "Oslo?"),
    ],
)
def test_strict_is_never_sure_of_a_vague_answer(kind, gold, answer):
    assert of(kind, strict=True).compare(gold, answer)[:2] != (True, True)


def test_a_column_shows_its_order_of_day_and_month():
    dates = of("date", ["25/04/2020", "05/03/2020"])
    assert dates.compare("05/03/2020", "5 March 2020")[:2] == (True, True)
    assert not dates.compare("05/03/2020", "May 3, 2020").match
    assert dates.normal("05/03/2020") == "2020-03-05"


def test_dates_as_spreadsheets_leave_them():
    assert of("date").compare("43702", "2019-08-25")[:2] == (True, True)
    assert not of("number").compare("43702", "2019-08-25").match
    months = of("text", ["2025.1", "2025.2", "2025.10"], key=True)
    assert months.normal("2025.1") == months.normal("2025年1月") != months.normal("2025.10")


def test_names_that_differ_are_left_to_a_judge():
    for gold, answer in [("Mumbai", "Bombay"), ("鲁迅", "周树人"), ("기생충", "Parasite"), ("Apple", "苹果")]:
        assert compare_cell(gold, answer, kind="name")[:2] == (False, False)
    assert not compare_cell("South Korea", "韩国", kind="name", column="English name").sure


def test_loose_forms_bring_candidates_together():
    names = of("name", key=True)
    assert names.loose("Apple Inc. (Cupertino)") == names.loose("apple")
    assert names.loose("대한민국") == names.loose("South Korea")
    assert of("date", key=True).loose("5 March 2020 (UK)") == "2020-03-05"


@pytest.mark.parametrize(
    ("header", "values", "kind"),
    [
        ("Opened", ["1988", "2005", "N/A", ""], "year"),
        ("Seats", ["1988", "350", "12,000"], "number"),
        ("Height (m)", ["1950", "1915"], "number"),
        ("인구", ["약 940만 명", "330만"], "number"),
        ("", ["2020-03-05", "2019", "March 2018"], "date"),
        ("재위", ["1392년~1398년", "1398년~1400년"], "year"),
        ("Reign", ["1392-1398", "1398-1400"], "year"),
        ("Code", ["007", "120", "045"], "exact"),
        ("Site", ["https://a.example", "www.b.example/x"], "url"),
        ("Winner", ["Kim", "Lee", "One Direction"], "name"),
        ("Place", ["Paris, France", "Oslo, Norway"], "name"),
        ("Medal", ["gold", "silver"] * 4, "enum"),
        ("Cast", ["甲一、乙二", "丙三、丁四、戊五", "己六"], "list"),
        ("Why", ["The dam was closed after a long drought left its reservoir far too low to turn any turbine"], "text"),
        ("Anything", [], "text"),
    ],
)
def test_infer_kind(header, values, kind):
    assert infer_kind(header, values) == infer_kind(header, values[::-1]) == of(values=values, name=header).kind == kind


def test_values_that_are_not_text():
    assert compare_cell(2005, 2005.0).rule == "identical"
    assert compare_cell(1.5e20, "1.5e20", kind="number").match
    assert compare_cell(100, 104.0, kind="number").match
    assert [compare_cell("5", blank).rule for blank in (None, math.nan)] == ["blank", "blank"]
    assert compare_cell(["red", "blue"], "blue, red", kind="list").match
    assert not compare_cell(10**5000, math.inf, kind="number").match


@pytest.mark.parametrize(
    "settings", [{"kind": "integer"}, {"kind": None}, {"tolerance": -1}, {"tolerance": math.nan}, {"tolerance": "5%"}]
)
def test_bad_settings_are_input_errors(settings):
    with pytest.raises(InputError, match=r"kind|tolerance"):
        compare_cell("1", "1", **settings)


@pytest.mark.parametrize(
    ("text", "header", "gold_header", "gold"),
    [
        ("9.4", "Population (millions)", "Population", "9,400,000"),
        ("1500", "金额/万元", "金额（亿元）", "0.15"),
        ("500,000", "Revenue (USD)", "Revenue (USD millions)", "0.5"),
        ("5000", "Length (m)", "Length (km)", "5"),
        ("60500", "면적(ha)", "면적(㎢)", "605"),
        ("2.5", "Runtime (hours)", "Runtime (min)", "150"),
        ("12", "Height (in)", "Height (cm)", "30.48"),
        ("5 km", "Length (m)", "Length (km)", "5"),
        ("5", "Length", "Length (km)", "5"),
    ],
)
def test_an_answers_own_header_gives_its_unit(text, header, gold_header, gold):
    assert compare_cell(gold, with_unit(text, header, gold_header), column=gold_header, tolerance=0)[:2] == (True, True)


PASSAGE = """The bridge opened on 5 March 2020 and was repaired March 5–7, 2021. It is 1.2 km long, cost $1.2 billion
and takes 2 h 30 min to walk. 서울특별시의 인구는 940만 명이다. 建於二〇一九年。Designed by John Smith of Acme in
Romania, in red and blue; rated 4.5. See https://www.a.example/bridge/ for the Yorkshire office."""


@pytest.mark.parametrize(
    ("value", "found"),
    [
        *((value, True) for value in ["2020-03-05", "2020년 3월", "2020", "2021-03-07", "2019", "1,200 m", "12亿美元"]),
        *((value, True) for value in ["9,400,000", "150 min", "Smith, John", "Acme Inc.", "Seoul", "blue, red"]),
        *((value, True) for value in ["a.example/bridge/", "루마니아"]),
        *((value, False) for value in ["2020-03-06", "2019-05-01", "2018", "1,210 m", "€1.2 billion", "940", "4"]),
        *((value, False) for value in ["Oman", "York", "Jane Smith", "red, green", "https://a.example/x", "", "N/A"]),
    ],
)
def test_contains_value(value, found):
    assert contains_value(PASSAGE, value, Column(name="Fact")) is found


def test_contains_value_under_a_header_with_a_multiplier():
    cost = Column(name="Cost (USD millions)", kind="number")
    assert [contains_value(PASSAGE, value, cost) for value in ("1,200", "1,300", "1.2")] == [True, False, False]
    assert contains_value("| Bridge | 1,200 |", "1,200", cost)


def test_a_rule_prints_and_serialises_as_its_name():
    found = compare_cell("1000", "1,000")
    assert repr(found) == "Match(match=True, sure=True, rule='same-number')"
    assert (f"{found.rule}", json.dumps(found)) == ("same-number", '[true, true, "same-number"]')
    assert pickle.loads(pickle.dumps(found)) == (True, True, "same-number")


def test_clean_fold_and_explain():
    assert clean("**[Seoul](https://a.example)** [1]<br>Korea") == "Seoul Korea"
    assert clean("snake_case_name and 3*4*5") == "snake_case_name and 3*4*5"
    assert fold("Ｓão Paulo, 臺北!") == "sao paulo 台北"
    assert "tolerance" in explain("within-tolerance")
    assert explain("judge") == "judge"


@pytest.mark.parametrize(
    ("kind", "gold", "answer"),
    [
        *(("number", "6731", answer) for answer in ("~6731", "6731 ± 3000", "6731 등", "6731等")),
        ("date", "1900-05-11", "~1900-05-11"),
        ("year", "1900", "1900 (approx.)"),
        ("year", "N/A", "N/A (1900)"),
    ],
)
def test_a_reward_is_not_sure_of_a_vague_answer(kind, gold, answer):
    found = comparator(Column(name="value", kind=kind), strict=True).compare(gold, answer)
    assert not (found.match and found.sure)


@pytest.mark.parametrize("glue", ["或", ",", "또는"])
def test_two_addresses_run_together_are_two_guesses(glue):
    answer = f"https://a.example/x{glue}https://b.example/y"
    assert not of("url", host_only=True).compare("https://a.example/z", answer).match

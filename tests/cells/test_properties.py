"""What must hold for any text at all."""

import re
from datetime import date
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.cells.test_pairs import PAIRS
from transect.cells import comparator, compare_cell, contains_value, infer_kind, with_unit
from transect.cells.result import TABLE_RULES, Rule
from transect.records.tasks import CellKind, Column

KINDS = get_args(CellKind)
CELLS = sorted({cell for pairs in PAIRS.values() for gold, _, answer in pairs for cell in (gold, answer)})
FRAGMENTS = sorted({part for cell in CELLS for part in re.findall(r"\d+|[A-Za-z]+|.", cell)} | set("\0\n\ud800ſİ٣²0"))
texts = st.one_of(st.text(max_size=20), st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join))


def use_everything(gold, answer, kind, header=""):
    column = Column(name=header, kind=kind)
    for key in (False, True):
        compared = comparator(column, [gold], key=key, strict=key)
        found = compared.compare(gold, answer)
        assert (type(found.match), type(found.sure)) == (bool, bool)
        assert isinstance(found.rule, Rule)
        assert compared.compare(answer, answer)[:2] == (True, True)
        assert isinstance(compared.normal(answer) + compared.loose(answer), str)
    assert isinstance(contains_value(answer, gold, column), bool)
    assert infer_kind(answer, [gold, answer]) != "auto"
    assert isinstance(with_unit(answer, gold, header), str)


@settings(max_examples=400)
@given(texts, texts, st.sampled_from(KINDS), st.sampled_from(["", "Year", "Date", "GDP (亿元)", "Genre"]))
def test_no_text_raises(gold, answer, kind, header):
    use_everything(gold, answer, kind, header)


@pytest.mark.parametrize("piece", [*"9 *[(<一万,", "1,", "1.", "1-", "[1](", "a.", "a, ", "1e99", "one ", "not ", "a/"])
def test_long_runs_of_one_piece_do_not_hide_a_difference(piece):
    for text in (piece * (390 // len(piece)), piece * 1500):
        for kind in ("auto", "number", "date", "url", "list"):
            use_everything(text + "1", text + " 2", kind)
        found = compare_cell(text + " 1", text + " 2", tolerance=0)
        assert not (found.match and found.sure), found


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("key", [False, True])
def test_cells_with_one_normal_form_match(kind, key):
    compared = comparator(Column(name="", kind=kind), key=key)
    first, wrong = {}, []
    for cell in CELLS:
        gold = first.setdefault(compared.normal(cell), cell)
        if not compared.compare(gold, cell).match:
            wrong.append((gold, cell))
    assert not wrong


def spelt(number, digits, powers):
    groups = []
    for name in ("", *powers[3:]):
        number, group = divmod(number, 10_000)
        places = zip(f"{group:04}", (*powers[2::-1], ""), strict=True)
        groups.append(
            "".join(digits[int(digit)] + power for digit, power in places if digit != "0") + name * bool(group)
        )
    return "".join(reversed(groups))


@given(st.integers(1, 10**15))
def test_a_number_is_itself_in_every_notation(number):
    grouped = f"{number:,}"
    forms = [grouped, grouped.replace(",", " "), grouped.replace(",", ".") + ",0"]
    forms += [
        spelt(number, "영일이삼사오육칠팔구", "십백천만억조") + " 원",
        spelt(number, "〇一二三四五六七八九", "十百千万億兆") + "円",
    ]
    for form in forms:
        assert compare_cell(number, form, kind="number", tolerance=0).match, form
        assert not compare_cell(number + 1, form, kind="number", tolerance=0).match, form


@given(st.dates(date(1000, 1, 1), date(2200, 1, 1)), st.integers(1, 400))
def test_a_date_is_itself_in_every_notation(day, gap):
    month = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"[4 * day.month - 4 :][:3]
    y, m, d = day.year, day.month, day.day
    for form in (f"{y}년 {m}월 {d}일", f"{y}年{m}月{d}日", f"{y}. {m}. {d}.", f"{d} {month} {y}", f"{month} {d}, {y}"):
        assert compare_cell(day.isoformat(), form, kind="date") == (True, True, "same-date")
        assert compare_cell(date.fromordinal(day.toordinal() + gap), form, kind="date")[:2] == (False, True)


def test_every_rule_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "cells.md").read_text("utf-8")
    assert [rule for rule in Rule if rule not in TABLE_RULES and f"`{rule}`" not in manual] == []


def test_agreement_with_the_public_judge(public_data):
    from benchmarks.agreement import FIGURES, counts, figures, read_judged

    found = dict(zip(FIGURES, figures(counts(read_judged(public_data))), strict=True))
    assert found["balanced accuracy"] >= 0.76
    assert found["false accepts"] <= 0.12
    assert found["sure"] >= 0.15
    assert found["agreement when sure"] >= 0.97


def test_two_members_of_a_public_table_never_match_surely(public_data):
    from benchmarks.guessing import compare_neighbours
    from benchmarks.official import load_golds

    results = compare_neighbours(load_golds(public_data).values())
    sure = {pair: found.rule for pair, found in results.items() if found.match and found.sure}
    assert len(results) > 50_000
    # Five members are listed twice, in two notations. Each pair is compared both ways.
    assert len(sure) <= 10, sure
    assert set(sure.values()) <= {Rule.SAME_TEXT, Rule.SAME_DATE}, sure

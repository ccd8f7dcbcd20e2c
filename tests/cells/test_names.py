"""What the rules for words need beyond one pair of cells: a column's other values, a language, or a whole table."""

import pytest

from transect import compare_cell, score_table
from transect.cells import comparator
from transect.records.tasks import Column

STATUSES = ["in service", "under repair", "sold abroad", "in service", "scrapped"]
PARTIES = ["새빛당", "푸른미래연합", "무소속", "새빛당"]


@pytest.mark.parametrize("kind", ["text", "name", "enum", "auto"])
@pytest.mark.parametrize("template", ["{} {}", "{} and {}", "{} ({})", "{}, {}", "{} - {}"])
@pytest.mark.parametrize("values", [STATUSES, PARTIES], ids=["en", "ko"])
def test_two_values_of_a_column_match_neither(kind, template, values):
    column = comparator(Column(name="Type", kind=kind), values)
    answer = template.format(*values[:2])
    assert [column.compare(gold, answer).match for gold in values[:2]] == [False, False]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [("in service", "in service (since spring)"), ("Kyoto", "Kyoto, Japan"), ("USA", "USA (United States)")],
)
def test_a_remark_a_wider_place_or_another_name_is_no_second_value(gold, answer):
    column = comparator(Column(name="", kind="text"), [*STATUSES, "Kyoto", "Japan", "USA", "United States"])
    assert column.compare(gold, answer).match


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("Compact Van", "Compact Electric Van"),
        ("Mr Hale", "Mrs Hale"),
        ("Nova V2", "Nova Vs2"),
        ("a study", "a study of"),
        ("Alpha ☆", "Alpha ♥"),
        ("새봄 Lite", "새봄 Duo"),
        ("새봄 GT", "새봄"),
        ("정조", "正祖"),
        ("Pelé", "Pelè"),
    ],
)
def test_a_match_that_leaves_something_unread_is_not_sure(gold, answer):
    assert compare_cell(gold, answer)[:2] != (True, True)
    assert compare_cell(answer, gold)[:2] != (True, True)


def test_a_column_that_asks_for_hanja_is_not_sure_of_a_reading():
    assert compare_cell("李舜臣", "이순신", column="한자 이름")[:2] == (True, False)


def test_tone_marks_tell_vietnamese_words_apart():
    assert not compare_cell("bán", "bàn", language="vi").match
    assert not compare_cell("má", "ma", language="vi").match
    column = comparator(Column(name=""), key=True, language="vi")
    assert column.normal("bán") != column.normal("bàn")
    assert column.normal("Hòa") == column.normal("Hoà")


def test_optional_vowel_signs_may_be_left_out():
    assert compare_cell("مُحَمَّد", "محمد", language="ar")[:2] == (True, True)
    assert compare_cell("שָׁלוֹם", "שלום", language="he")[:2] == (True, True)


def test_korean_keys_match_in_hanja_with_titles_and_in_short_forms():
    gold = "이름,출신,현직 여부\n김대중,전라남도 신안군,X\n노무현,경상남도 김해시,X\n박형준,부산광역시 동구,O\n"
    answer = (
        "| 이름 | 출신 | 현직 여부 |\n|---|---|---|\n| 박형준 시장 | 부산 동구 | 현직 |\n"
        "| 金大中 | 전남 신안 | 아니오 |\n| 故 노무현 전 대통령 | 경남 김해 | ❌ |\n"
    )
    header, *rows = (line.split(",") for line in gold.splitlines())
    result = score_table([dict(zip(header, row, strict=True)) for row in rows], answer, key="이름", language="ko")
    assert result.metrics["row_f1"] == 1


@pytest.mark.parametrize("gold_script", [0, 1], ids=["hangul", "hanja"])
def test_every_key_of_a_table_may_be_in_the_other_script(gold_script):
    names = [("김구", "金九"), ("이황", "李滉"), ("류성룡", "柳成龍"), ("정약용", "丁若鏞"), ("노사신", "盧思愼")] + [
        (f"{family}{given}", f"{han_family}{han_given}")
        for family, han_family in [("박", "朴"), ("최", "崔"), ("임", "林")]
        for given, han_given in [("영수", "英洙"), ("정희", "貞姬"), ("동민", "東民")]
    ]
    gold = [{"이름": name[gold_script], "성별": "남"} for name in names]
    answer = "|이름|성별|\n|-|-|\n" + "".join(f"|{name[1 - gold_script]}|男|\n" for name in names)
    assert score_table(gold, answer, key="이름", language="ko").metrics["row_f1"] == 1

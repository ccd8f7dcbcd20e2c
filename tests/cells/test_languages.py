"""Typed values in the task's language, and what the rules do with words that they do not know."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from transect import Benchmark, InputError, comparator, compare_cell, score_answers, score_table
from transect.cells import contains_value, is_blank, lexicon_for, with_unit
from transect.records import Column, Table, Task

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "language_cases.jsonl").read_text(encoding="utf-8").splitlines()]


def read_pairs():
    """languages.txt has the format of pairs/*.txt, and @ and a language may follow the kind."""
    sections = {}
    for line in (HERE / "languages.txt").read_text(encoding="utf-8").splitlines():
        if heading := re.fullmatch(r"\[(\w+)(?:@([\w-]+))?(?:: (.+))?\]", line):
            pairs = sections.setdefault(heading.groups(""), [])
        elif line and not line.startswith("# "):
            pairs.append(re.fullmatch(r"(.+?) (===|!!=|==|!=) (.*)", line).groups())
    return sections


PAIRS = read_pairs()


@pytest.mark.parametrize(("kind", "language", "column"), PAIRS)
def test_pairs(kind, language, column):
    wrong = []
    for gold, sign, answer in PAIRS[kind, language, column]:
        found = compare_cell(gold, answer, kind=kind, column=column, language=language)
        if found.match is not (sign[0] == "=") or (len(sign) == 3 and not found.sure):
            wrong.append(f"{gold} {sign} {answer}: {tuple(found)}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['gold']}-{case['answer']}")
def test_case_is_right_or_left_to_a_judge(case):
    options = {name: case[name] for name in ("kind", "column", "language") if name in case}
    found = compare_cell(case["gold"], case["answer"], **options)
    assert found.match is case["match"] or ("needs" in case and not found.sure), found


TYPED = [
    "1446",
    "2020-03-05",
    "5 March 2020",
    "2020년 3월 5일",
    "1,234",
    "52.79%",
    "62세",
    "$40",
    "30명",
    "3-5 km",
    "제7회",
]
# Each has a letter that no word of a lexicon has in that place.
unknown_words = st.one_of(
    st.text("aeiostnrlm", min_size=1, max_size=5).map("zq{}".format),
    st.text("대기인도명개일년", max_size=2).map("{}뷁".format),
    st.text("人年日个大", max_size=2).map("{}魍".format),
    st.text("абвгм", max_size=4).map("щъ{}".format),
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(TYPED),
    unknown_words,
    st.sampled_from(["{0} {1}", "{1} {0}", "{0} ({1})", "{0}, {1}", "{1}: {0}"]),
    st.sampled_from(["auto", "number", "date", "year", "exact", "text"]),
    st.sampled_from([None, "ko", "de", "ru"]),
)
def test_an_unknown_word_beside_a_typed_value_is_never_a_sure_match(value, word, layout, kind, language):
    longer = layout.format(value, word)
    for gold, answer in ((value, longer), (longer, value)):
        found = compare_cell(gold, answer, kind=kind, language=language)
        assert not (found.match and found.sure), (gold, answer, found)


@pytest.mark.parametrize(
    ("gold", "answer", "kind", "language"),
    [
        ("1234", "1.234", "number", "de"),
        ("2000000000", "2 Billion", "number", "de"),
        ("2021-07-03", "03/07/2021", "date", "fr"),
    ],
)
def test_a_conflict_with_english_is_unsure(gold, answer, kind, language):
    assert not compare_cell(gold, answer, kind=kind, language=language).sure


def test_the_golds_script_decides_and_a_bad_tag_is_refused():
    assert compare_cell("7 млн", "7 000 000") == (True, True, "same-number")
    assert [lexicon_for(name).tag for name in ("zh_tw", "Korean", "DE", "mixed")] == ["zh-TW", "ko", "de", "en"]
    with pytest.raises(InputError, match="there is no language 'xx'"):
        compare_cell("1", "2", language="xx")


@pytest.mark.parametrize(
    ("values", "answer", "expected"),
    [
        (["1990", "1818", "1457"], "1995", (False, False)),  # years
        (["101", "102", "103", "104"], "100", (False, False)),  # ranks
        (["53111", "80331", "20095", "10115"], "53113", (False, False)),  # codes
        (["412", "9", "77120"], "415", (True, False)),  # nothing shows what they are
        (["412", "9", "77,120"], "415", (True, True)),
        (["412", "9.5", "77"], "415", (True, True)),
    ],
)
def test_a_columns_values_decide_its_tolerance(values, answer, expected):
    assert comparator(Column(name="X", kind="number"), values).compare(values[0], answer)[:2] == expected
    assert comparator(Column(name="X", kind="number", tolerance=0.05), values).compare(values[0], answer)[:2] == (
        True,
        True,
    )


def test_counts_under_a_year_are_not_years():
    assert [comparator(Column(name=name), ["1950", "2010"]).kind for name in ("2014년", "FY 2014", "연도")] == [
        "number",
        "number",
        "year",
    ]


def test_na_is_a_value_among_codes():
    codes = comparator(Column(name="X"), ["NA", "ZA", "BW"])
    assert [codes.compare("NA", answer).match for answer in ("NA", "N/A", "")] == [True, False, False]
    gold = [{"Country": name, "Code": code} for name, code in (("Namibia", "NA"), ("Botswana", "BW"), ("Peru", "PE"))]
    scored = score_table(gold, "| Country | Code |\n|-|-|\n| Namibia | N/A |\n| Botswana | NA |", key=["Country"])
    assert [cell.status for cell in scored.verdicts if cell.column == "Code"] == ["blank", "wrong"]


def test_a_passage_is_searched_in_its_language():
    passage, german = "Am 5. März 2020 waren es 2,5 Mio.", lexicon_for("de")
    assert [
        contains_value(passage, value, Column(name=""), german) for value in ("2020-03-05", "2500000", "2020-03-06")
    ] == [True, True, False]


def test_one_table_takes_a_language(cli, tmp_path):
    gold, reply = tmp_path / "gold.csv", tmp_path / "reply.md"
    gold.write_text("Citta,Data\nRoma,2020-03-05\n", encoding="utf-8")
    reply.write_text("| Citta | Data |\n|---|---|\n| Roma | 5 marzo 2020 |", encoding="utf-8")
    scores = [score_table(gold, reply.read_text("utf-8"), key=["Citta"], language=tag).row_f1 for tag in (None, "it")]
    assert scores == [0, 1]
    for name, flags in (("plain", ()), ("italian", ("--language", "it"))):
        cli("score", gold, reply, "--key", "Citta", "--out", tmp_path / name, *flags)
    scoring = json.loads((tmp_path / "italian" / "reply" / "scoring.json").read_text("utf-8"))
    assert "only the CLDR" in scoring["notes"][0]
    from transect.score.compare import compare
    from transect.store.results import SavedSystem

    with pytest.raises(InputError, match="language: none against it"):
        compare(*(SavedSystem(tmp_path / name / "reply") for name in ("plain", "italian")))


def test_the_leaderboard_counts_the_points_that_rest_on_the_tolerance():
    rows = (("a", "100"), ("b", "200"), ("c", "300"), ("d", "400"))
    table = Table(columns=(Column(name="k"), Column(name="Height (m)")), key=("k",), rows=rows)
    reply = "|k|Height (m)|\n|-|-|\n|a|100|\n|b|204|\n|c|900|\n|d|400|"
    benchmark = Benchmark(name="b", tasks=(Task(id="t", prompt="p", gold=table),))
    (system,) = score_answers(benchmark, {"s": [{"task_id": "t", "response": reply}]}).leaderboard().systems
    assert (system.metrics["row_f1"].value, system.on_tolerance) == (0.75, pytest.approx(0.25))


def test_versions_that_are_one_number_are_two_keys():
    versions = comparator(Column(name="Version"), ["3.1", "3.9", "3.10"], key=True)
    assert versions.normal("3.10") != versions.normal("3.1")


def test_a_headers_dozens_are_written_out():
    assert compare_cell("36", with_unit("3", "Eggs (dozen)", "Eggs")) == (True, True, "same-number")


@pytest.mark.parametrize(
    ("language", "blank", "value"), [("de", "k. A.", "KA"), ("fr", "n.d.", "ND"), ("es", "s.d.", "SD")]
)
def test_an_abbreviated_blank_needs_its_full_stops(language, blank, value):
    assert [is_blank(cell, lexicon_for(language)) for cell in (blank, value)] == [True, False]


@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("$60", "60 CAD"),
        ("60 dollars", "HK$60"),
        ("60元", "60港元"),
        ("5 MW", "5 mW"),
        ("16 megabytes", "16\xa0Mb"),
        ("300 nm", "300 Nm"),
        ("12 goals", "12 wins"),
        ("12 students", "12 times"),
    ],
)
def test_units_that_may_differ_never_match_surely(gold, answer):
    found = compare_cell(gold, answer)
    assert not (found.match and found.sure), found


def test_a_header_settles_which_dollar_a_sign_means():
    assert compare_cell("$60", "60 CAD", column="Fee (CAD)")[:2] == (True, True)

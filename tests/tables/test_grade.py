import json
import pickle
from pathlib import Path

import pytest

from tests.tables.helpers import grade, markdown, table
from transect.cells.lexicon import load_lexicon
from transect.errors import InputError
from transect.records import CellNote
from transect.tables.grade import PreparedGold, grade_table, prepare
from transect.tables.mode import EVALUATION, REWARD
from transect.tables.rows.assignment import best_pairs

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]
TREES = "Tree, Colour, Height; Ash, red, 30; Birch, blue, 20; Cedar, green, 50"
POLLS = "Region, Year, Winner; North, 2018, Kim; North, 2022, Lee; South, 2018, Park; South, 2022, Choi"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_model_written_cases(case):
    rows = [tuple(case["gold"][0]), *(tuple(row.values()) for row in case["gold"])]
    metrics = grade(table(rows).replace(key=tuple(case["key"])), case["answer"]).metrics
    assert {name: metrics[name] for name in case["expect"]} == pytest.approx(case["expect"])


def test_every_metric_and_reason():
    gold = TREES + "; Elm, grey, ; Fir, white, 40"
    result = grade(
        gold, markdown("Tree, Colour, Height; Ash, red, 30; Birch, , 99; Elm, grey, 7; Oak, tan, 1; Ash, x, 2")
    )
    expected = {"item": (3 / 5, 3 / 5), "row": (2 / 5, 2 / 5), "column": (3 / 4, 3 / 5), "cell": (6 / 14, 6 / 14)}
    for name, (precision, recall) in expected.items():
        found = [result.metrics[f"{name}_{part}"] for part in ("precision", "recall", "f1")]
        assert found == pytest.approx([precision, recall, 2 * precision * recall / (precision + recall)])
    lost = [(v.row, v.column, v.status) for v in result.verdicts if v.status != "right"]
    assert lost == [(1, "Colour", "blank"), (1, "Height", "wrong"), (3, "Height", "unscored")]
    assert result.missing_rows == (2, 4)
    assert [(row.values[0], row.reason.partition(",")[0]) for row in result.extra_rows] == [
        ("Oak", "no member has this key"),
        ("Ash", "a second row for Ash"),
    ]


@pytest.mark.parametrize(
    ("reply", "stage"),
    [
        ("Sorry, no luck\nTry later, perhaps", "no table"),
        ("죄송합니다, 못 찾았습니다, 정말\n다시, 시도해, 1", "no table"),
        ("<think>\n" + markdown(TREES), "no table"),
        (markdown("Tree, Colour, Height"), "membership"),
        (markdown("No, Link; 1, a.example"), "membership"),
        (markdown(TREES.replace("Ash", "Oak")), "membership"),
        (markdown(TREES.replace("30", "90")), "cell"),
        (markdown(TREES), "none"),
    ],
)
def test_earliest_failing_stage(reply, stage):
    result = grade(TREES, reply)
    assert (result.stage, result.metrics["parsed"]) == (stage, stage != "no table")


def test_a_missing_column_does_not_match_a_marker():
    gold = "Tree, Fruit; Ash, N/A; Birch, -"
    assert grade(gold, markdown("Tree, Fruit; Ash, ; Birch, 없음")).metrics["success"] == 1
    for reply in ("Tree; Ash; Birch", "Tree, Source; Ash, -; Birch, -"):
        result = grade(gold, markdown(reply))
        assert result.metrics["row_f1"] == 0
        assert {verdict.rule for verdict in result.verdicts if verdict.column == "Fruit"} == {"missing-column"}


def test_a_task_with_no_attribute_has_no_column_metrics():
    for reply in (markdown("Tree; Ash"), "nothing"):
        assert not [name for name in grade("Tree; Ash; Birch", reply).metrics if name.startswith("column")]


@pytest.mark.parametrize(
    "reply",
    [
        markdown(TREES) + "\nThe tallest:\n\n" + markdown("Tree, Height; Cedar, 50"),
        markdown(TREES) + "\n" + markdown("Tree, Source, Checked; Ash, a.example, yes; Birch, b.example, no"),
        markdown("Tree, Reason; Oak, not asked for") + "\n" + markdown(TREES),
        markdown(TREES) + "\nThe format was:\n\n" + markdown("Tree, Colour, Height; ..., ..., ..."),
        markdown("Tree, Colour, Height; Ash, ?, ?; Oak, tan, 1") + "\n" + markdown(TREES),
        markdown("Tree, Colour, Height; Ash, red, 30")
        + "\n"
        + markdown("Height, Tree, Color; 20, Birch, blue; 50, Cedar, green"),
        markdown("Tree, Colour, Height; Ash, red, 30") + "\n" + markdown("Birch, blue, 20; Cedar, green, 50"),
        markdown("Ash, red, 30; Birch, blue, 20; Cedar, green, 50"),
        markdown("Tree, Ash, Birch, Cedar; Colour, red, blue, green; Height, 30, 20, 50"),
        "Well, then, here\n" + TREES.replace("; ", "\n"),
        markdown("Tree, Colour, Height; 1. Ash, red, 30; 2. Birch, blue, 20; 3. Cedar, green, 50"),
        markdown("Tree, Colour, Height; [tree], [colour], [height]") + "\n" + markdown(TREES),
        markdown("Our trees, , ; " + TREES),
        markdown(TREES.replace("; Ash", "; **Broadleaves**, , ; Ash")),
        markdown("나무, 색, 높이; Ash, red, 30; Birch, blue, 20; Cedar, green, 50"),
        markdown("高さ, 木, 色; 30, Ash, red; 20, Birch, blue; 50, Cedar, green"),
        markdown(TREES.replace("Tree, Colour, Height", "Species, Shade, height_m")),
        json.dumps({"Ash": {"Colour": "red", "Height": 30}, "Birch": {"Colour": "blue", "Height": 20}})[:-1]
        + ', "Cedar": {"Colour": "green", "Height": 50}}',
    ],
)
def test_the_right_table_is_found_and_mapped(reply):
    assert grade(TREES, reply).metrics["success"] == 1


def test_a_first_row_of_figures_is_a_row_even_when_it_is_wrong():
    assert grade(TREES, markdown("Oak, tan, 7; Ash, red, 30")).metrics["row_precision"] == 0.5


def test_a_right_draft_does_not_save_a_wrong_final():
    assert grade(TREES, markdown(TREES) + "\n" + markdown("Tree, Colour, Height; Ash, tan, 1")).metrics["row_f1"] == 0


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("Sales 2023", "Sales 2024"), ("Male population", "Female population"), ("最高气温", "最低气温")],
)
def test_contradicting_headers_never_map(ours, theirs):
    result = grade(f"Town, {ours}; Oslo, 10", markdown(f"Town, {theirs}; Oslo, 10"))
    assert (result.headers, result.doubts) == ({"Town": "Town"}, ())


def test_names_outrank_values():
    result = grade("Team, Gold, Silver; A, 1, 5; B, 2, 6", markdown("Team, Silver, Gold; A, 1, 5; B, 2, 6"))
    assert result.metrics["column_f1"] == 0


def test_translated_headers_map_by_position_only_when_nothing_moved():
    gold = "Tree, Colour; Ash, red"
    assert grade(gold, markdown("Tree, 색; Ash, 빨강")).headers == {"Tree": "Tree", "Colour": "색"}
    assert grade(gold, markdown("색, Tree; 빨강, Ash")).headers == {"Tree": "Tree"}


@pytest.mark.parametrize(
    ("ours", "value", "theirs", "answer", "right"),
    [
        ("Population", "5200000", "Population (millions)", "5.2", True),
        ("Population", "5200", "Population (millions)", "5200", False),
        ("인구(명)", "520000", "인구(만 명)", "52", True),
        ("营收（亿元）", "3.5", "营收（万元）", "35000", True),
        ("Length (km)", "12", "Length (m)", "12000", True),
        ("Length (km)", "12", "Length (m)", "12", False),
        ("Length (km)", "12", "Length", "12", True),
    ],
)
def test_the_answers_own_unit_is_applied(ours, value, theirs, answer, right):
    assert grade(f"Name, {ours}; A, {value}", markdown(f"Name, {theirs}; A, {answer}")).metrics["success"] == right


def test_aliases_of_headers_keys_and_cells():
    notes = [CellNote(row=0, column="Land", aliases=("Burma",)), CellNote(row=0, column="Seat", aliases=("Rangoon",))]
    gold = table("Land, Seat; Myanmar, Yangon", notes=notes, Seat={"aliases": ("Old capital",)})
    result = grade(gold, markdown("Land, Old capital; Burma, Rangoon"), strict=True)
    assert result.metrics["success"] == 1
    assert result.verdicts[1].rule == "alias"
    twice = grade(gold, markdown("Land, Seat; Burma, Oslo; Myanmar, Yangon"))
    assert (twice.metrics["row_f1"], twice.extra_rows[0].reason) == (0, "a second row for Myanmar")


@pytest.mark.parametrize("repeat", ["", "〃", "同上"])
def test_a_grid_may_leave_out_its_repeated_key(repeat):
    reply = POLLS.replace("North, 2022", f"{repeat}, 2022").replace("South, 2022", f"{repeat}, 2022")
    assert grade(table(POLLS, key=2), markdown(reply)).metrics["success"] == 1


def test_a_table_without_its_key_says_so():
    result = grade(table(POLLS, key=2), markdown("Region, Winner; North, Kim"))
    assert (result.metrics["item_f1"], result.extra_rows[0].reason) == (0, "the answer has no column for the key Year")


def test_a_misspelt_key_matches_and_stays_in_doubt():
    result = grade("State, Seat; Massachusetts, Boston; Ohio, Columbus", markdown("State, Seat; Massachusets, Boston"))
    assert result.metrics["item_precision"] == 1
    assert result.bounds["item_precision"] == (0, 1)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Galaxy Note 20 Ultra", "Galaxy Note 10 Ultra"),
        ("제21대 국회의원 선거", "제22대 국회의원 선거"),
        ("1000000", "1000001"),
    ],
)
def test_numbers_in_keys_are_never_fuzzy(ours, theirs):
    gold = table(f"Name, A, B, C; {ours}, x, y, z", Name={"tolerance": 0.1})
    result = grade(gold, markdown(f"Name, A, B, C; {theirs}, x, y, z"))
    assert (result.bounds["item_f1"], result.doubts) == ((0, 0), ())


PARKS = ["Wendover", "Talkora", "Ismere", "Heron", "Heron Bay", "Quill", "Mount Orlach"]
LEAGUES = ["岚西亚足球超级联赛", "枫国足球甲级联赛", "洛维尼足球甲级联赛", "檀国足球甲级联赛", "柏塔纳足球甲级联赛"]
SCHOOLS = ["云岚师范大学", "枫桥大学", "洛溪大学", "檀湾大学", "柏岭大学"]


@pytest.mark.parametrize(
    ("members", "answer", "matched"),
    [
        ([f"{park} National Park" for park in PARKS], "Talkora", "Talkora National Park"),
        ([f"{park} National Park" for park in PARKS], "National Park", None),
        (PARKS, "Talkora Returns", None),
        (PARKS, "Quill 2", None),
        (LEAGUES, "枫甲", "枫国足球甲级联赛"),
        (LEAGUES, "足球甲级联赛", None),
        (SCHOOLS, "云岚大学", None),
        ([*PARKS, "Storm 2: The Long Way Home"], "Storm 2", "Storm 2: The Long Way Home"),
        ([*PARKS, "Storm: The Long Way Home"], "Storm", None),
        (PARKS, "Mount Orlach / Brenn", None),
        ([*PARKS, "Black Stone（黑石）"], "黑石", "Black Stone（黑石）"),
        ([*PARKS, "Avalonian National University"], "ANU", "Avalonian National University"),
        (["김민수", "이지은", "박서준", "최유리", "정해인"], "Park Seo-jun", "박서준"),
        (["김민수", "이지은", "박서준", "최유리", "정해인"], "김민호", None),
    ],
)
def test_a_key_is_read_in_the_light_of_its_column(members, answer, matched):
    result = grade("; ".join(["Name", *members]), markdown(f"Name; {answer}"))
    assert [(verdict.gold, verdict.sure) for verdict in result.verdicts] == ([(matched, False)] if matched else [])


@pytest.mark.parametrize("month", ["March", "3月", "3월"])
def test_a_month_alone_names_a_member_only_within_one_year(month):
    reply = markdown(f"Month, Sales; {month}, 5")
    assert grade("Month, Sales; 2025-02, 4; 2025-03, 5", reply).metrics["row_precision"] == 1
    assert grade("Month, Sales; 2024-03, 4; 2025-03, 5", reply).metrics["item_f1"] == 0


PHONES = "Model, Brand, Day, Grams; Acme Fold, Acme, 2020-01-05, 270; Acme Fold 2, Acme, 2021-02-06, 250; "
PHONES += "Zenit Compact Slider, Zenit, 2022-03-07, 190; Zenit Line A, Zenit, 2023-04-08, 140"


@pytest.mark.parametrize(
    ("row", "matched"),
    [
        ("Fold, Acme, ?, ?", "Acme Fold"),
        ("Zenit Pocket Slider, Zenit, 2022-03-07, 190", "Zenit Compact Slider"),
        ("제니트 슬라이더, 제니트, 2022-03-07, 190", "Zenit Compact Slider"),
        ("제니트 슬라이더, 제니트, 2022-03-07, 999", None),
        ("Zenit Line B, Zenit, 2023-04-08, 140", None),
        ("Orbit, Zenit, 2022-03-07, 190", None),
    ],
)
def test_a_key_is_read_in_the_light_of_its_row(row, matched):
    verdicts = grade(PHONES, markdown(f"Model, Brand, Day, Grams; {row}")).verdicts
    assert [(verdict.gold, verdict.sure) for verdict in verdicts[:1]] == ([(matched, False)] if matched else [])


def test_a_part_of_a_grids_axis_names_it():
    rows = [
        (chart, str(rank))
        for chart in ("Most played songs worldwide", "Most played songs at home")
        for rank in (1, 2, 3)
    ]
    gold = table([("Chart", "Rank"), *rows], key=2)
    assert grade(gold, markdown("Chart, Rank; Worldwide, 1; Songs, 2")).metrics["item_precision"] == 0.5


def test_a_multiplier_that_the_whole_column_gives_may_be_the_golds():
    gold = "Year, Budget; 2020, 3.25; 2021, 4.5; 2022, 6.1"
    whole = grade(gold, markdown("Year, Budget; 2020, 3.25 trillion; 2021, 4.5 trillion; 2022, 9 trillion"))
    assert (whole.metrics["column_f1"], whole.bounds["column_f1"][0]) == (pytest.approx(2 / 3), 0)
    assert grade(gold, markdown(gold.replace("3.25", "3.25 trillion"))).metrics["success"] == 0


def test_a_grid_in_nested_json():
    reply = {"North": {"2018": {"Winner": "Kim"}, "2022": {"Winner": "Lee"}}}
    assert grade(table(POLLS, key=2), json.dumps(reply)).metrics["row_precision"] == 1


def test_a_prepared_gold_can_go_to_another_process():
    copy = pickle.loads(pickle.dumps(prepare(table(TREES), strict=True)))
    assert (copy.mode, copy.table) == (REWARD, table(TREES))


@pytest.mark.parametrize(
    "reply",
    [
        POLLS.replace("North, 2022", "同上, 2022"),
        POLLS + "; 이하 생략, , ",
        POLLS.replace("Choi", "없음"),
    ],
)
def test_the_golds_lexicon_decides_which_words_are_understood(reply):
    def success(*languages):
        gold = PreparedGold(table(POLLS.replace("Choi", "N/A"), key=2), EVALUATION, load_lexicon(*languages))
        return grade_table(pickle.loads(pickle.dumps(gold)), markdown(reply.replace("Choi", "N/A"))).metrics["success"]

    assert (success("en"), success("en", "ko", "zh")) == (0, 1)


def test_a_second_row_for_a_member_cannot_take_its_neighbour():
    gold = "Land, Seat; Slovakia, Bratislava; Slovenia, Ljubljana"
    result = grade(gold, markdown("Land, Seat; Slovakia, Bratislava; Slovakia, Ljubljana"))
    assert (result.missing_rows, result.doubts) == ((1,), ())


def test_the_first_of_two_guesses_is_graded_under_a_misspelt_key_too():
    result = grade(
        "State, Seat; Massachusetts, Boston", markdown("State, Seat; Massachusets, Salem; Massachusets, Boston")
    )
    assert (result.metrics["item_recall"], result.metrics["row_f1"]) == (1, 0)


def test_a_repeated_gold_key_pairs_for_best_fit():
    gold = "Tree, Colour, Height; Ash, red, 10; Ash, blue, 20; Ash, RED, 10"
    result = grade(gold, markdown("Tree, Colour, Height; Ash, blue, 99; Ash, red, 10"))
    assert (result.metrics["item_f1"], result.metrics["row_f1"], result.metrics["column_f1"]) == (1, 0.5, 0.75)


def test_a_key_repeated_very_often():
    rows = "".join(f"; Ash, c{at}, h{at}" for at in range(80))
    result = grade("Tree, Code, Mark" + rows, markdown("Tree, Code, Mark" + rows.replace("h7;", "x;")))
    assert (result.metrics["item_f1"], result.metrics["row_f1"]) == (1, pytest.approx(79 / 80))


def test_an_unknown_part_of_a_gold_key_takes_any_value():
    gold = table(POLLS.replace("South, 2022", "West, "), key=2)
    assert grade(gold, markdown(POLLS.replace("South, 2022", "West, 2022"))).metrics["success"] == 1


def test_assignment_beats_greed():
    assert sorted(best_pairs({(0, 0): 10, (0, 1): 9, (1, 0): 9, (5, 5): 1})) == [(0, 1), (1, 0), (5, 5)]


def test_flags():
    assert grade(TREES, "<think>hm</think>" + markdown(TREES)).flags == ("reasoning-removed",)
    refused = grade(TREES, "x" * 10_000_001)
    assert (refused.flags, refused.stage) == (("too-large:characters",), "no table")
    long = grade(TREES, markdown(TREES.replace("red", "red " * 20_000)))
    assert [verdict.rule for verdict in long.verdicts if verdict.status == "wrong"] == ["too-long"]


@pytest.mark.parametrize(
    ("gold", "problem"),
    [
        (table(TREES, key=0), "no key"),
        (table(TREES).replace(key=("Leaf",)), "not a column"),
        (table("Tree, Colour"), "no rows"),
        (table("Tree, Tree; a, b"), "same name"),
        (table("Tree, Colour; Ash"), "as wide"),
        (table("Tree; Ash").replace(rows=(("Ash",),) * 100_001), "limits"),
    ],
)
def test_a_bad_gold_is_refused(gold, problem):
    with pytest.raises(InputError, match=problem):
        prepare(gold)

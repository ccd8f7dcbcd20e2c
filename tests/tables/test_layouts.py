"""Which table is the answer, and which column is which: model-written replies, and the doubts that they raise."""
# ruff: noqa: E501  (one case a line)

import json
from pathlib import Path

import pytest

import transect
from tests.tables.helpers import grade, markdown, table
from tests.tables.test_replies import EN, GRID, KO, YEARS, ZH, E, K, Z, en, gold, grid, html, ko, md, score, years, zh
from transect.records import Ruling
from transect.tables.grade import grade_table, prepare

CASES = [json.loads(line) for line in Path(__file__).with_name("unseen_cases.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_model_written_cases(case):
    result = transect.score_table(case["gold"], case["answer"], key=case["key"], language=case.get("language"))
    for name, expected in case["expect"].items():
        low, high = result.bounds[name]
        assert low <= expected <= high
        assert case.get("needs") == "judge" or result.metrics[name] == pytest.approx(expected)


OLD_KO, OLD_ZH, OLD_EN = md(KO.replace("대전", "청주")), md(ZH.replace("成都", "重庆")), md(EN.replace("Fe", "Ir"))
OUT_KO, OUT_ZH, OUT_EN = md(K + "현대 유니콘스|수원|1996"), md(Z + "香港|无|港"), md(E + "Bronze|-|-;Steel|-|-")
Y22, Y23 = md("Country|Champion;Spain|Real Madrid;Italy|Milan"), md("Country|Champion;Spain|Barcelona;Italy|Napoli")
R7, R8 = md("지역|당선인;서울|박원순;부산|오거돈"), md("지역|당선인;서울|오세훈;부산|박형준")
gdp = gold("省份|年份|增速|排名;广东|2022|1.9%|1;江苏|2022|2.8%|2;广东|2023|4.8%|1;江苏|2023|5.8%|2", "省份", "年份")
G22, G23 = md("省份|增速|排名;广东|1.9%|1;江苏|2.8%|2"), md("省份|增速|排名;广东|4.8%|1;江苏|5.8%|2")
sales = gold("Firm|Revenue (USD millions)|Stores;Alder|1200|35;Birch|3400|80;Cedar|560|12")
IN_BILLIONS = "Firm|Revenue|Stores;Alder|1.2|35;Birch|3.4|80;Cedar|0.56|12"
people = gold("城市|人口(万人);甲城|2150;乙城|870")
profit = gold("회사|매출(억 원)|직원 수|영업이익률(%);가람|12000|350|4.5;나래|34000|800|7.1")
IN_JO = "회사|매출|직원 수|영업이익률;가람|1.2|350|4.5;나래|3.4|800|7.1"

C22, C23 = "Spain|Real Madrid;Italy|Milan", "Spain|Barcelona;Italy|Napoli"
SPANNED = html(f"Country|Champion;2022;{C22};2023;{C23}").replace("<td>202", "<td colspan=2>202")

RIGHT = {
    "two keys in a cell": (years, md("Season|Champion;2022 Spain|Real Madrid;2022 Italy|Milan;2023 Spain|Barcelona;2023 Italy|Napoli")),
    "two keys in a cell, one in brackets": (years, md("Country (Year)|Champion|Source;**Spain** (2022)|Real Madrid|a;Italy (2022)|Milan|b;Spain (2023)|Barcelona|c;Italy (2023)|Napoli|d")),
    "two keys in a cell, Korean": (grid, md("선거·지역|당선인;제7회 서울|박원순;제7회 부산|오거돈;제8회 서울|오세훈;제8회 부산|박형준")),
    "two keys in a cell, no space": (gdp, md("项目|增速|排名;2022年广东|1.9%|1;2022年江苏|2.8%|2;2023年广东|4.8%|1;2023年江苏|5.8%|2")),
    "two of three keys in a cell": (gold("Year|Event|Place|Name;2020|Long jump|1|Ada;2020|Half-mile|1|Bo;2021|Long jump|1|Cy", "Year", "Event", "Place"), md("Contest|Place|Name;Long jump - 2020|1|Ada;Half-mile - 2020|1|Bo;Long jump - 2021|1|Cy")),
    "heading rows": (years, md(f"Country|Champion;**2022**|;{C22};**2023**|;{C23}")),
    "heading rows, plain": (years, md(f"Country|Champion;2022|;{C22};2023|;{C23}")),
    "heading rows, with words and dashes": (years, md(f"Country|Champion;**Season 2022**|-;{C22};**Season 2023**|-;{C23}")),
    "heading rows, in their own column": (grid, md("선거|지역|당선인;**제7회**||;|서울|박원순;|부산|오거돈;**제8회**||;|서울|오세훈;|부산|박형준")),
    "heading rows, of an attribute": (gold("Lake|Depth|Region;Orvan|310|North;Belis|120|South;Tamar|88|South"), md("Lake|Depth;**North**|;Orvan|310;**South**|;Belis|120;Tamar|88")),
    "heading rows, in HTML": (years, SPANNED),
    "headings between rows": (years, f"## 2022\n{Y22}\n## 2023\n| Spain | Barcelona |\n| Italy | Napoli |"),
    "titles below the tables": (years, f"{Y22}\n*Champions of 2022*\n\n{Y23}\n*Champions of 2023*"),
    "split by columns": (en, md("Element|Symbol;Iron|Fe;Sodium|Na;Copper|Cu") + "\nAnd:\n\n" + md("Number|Element;29|Copper;26|Iron;11|Sodium")),
    "split by columns, with a unit": (sales, "(in billions of USD)\n\n" + md("Firm|Revenue;Alder|1.2;Birch|3.4;Cedar|0.56") + "\nAnd:\n\n" + md("Firm|Stores;Alder|35;Birch|80;Cedar|12")),
    "hidden by its size": (en, html(EN).replace("<td>26", '<td style="opacity: 0.9"><span style="font-size:0px">1</span>26')),
    "for reference": (en, f"{md(EN)}\nFor reference, here is the table from the old edition:\n\n{OLD_EN}"),
    "for comparison, in a heading": (en, f"## Now\n{md(EN)}\n## 1950 (for comparison)\nThese have changed.\n\n{OLD_EN}"),
    "참고로": (ko, f"{md(KO)}\n참고로 작년 기준은 다음과 같습니다.\n\n{OLD_KO}"),
    "참고 in bold": (ko, f"**현재**\n{md(KO)}\n**[참고] 1990년 기준**\n{OLD_KO}"),
    "供参考": (zh, f"{md(ZH)}\n以下为旧版数据，仅供参考：\n\n{OLD_ZH}"),
    "reference first": (zh, f"### 参考：旧版\n{OUT_ZH}\n### 结果\n{md(ZH)}"),
    "a fuller table for reference": (en, f"{md(EN.replace('Symbol', 'Sign'))}\nFor reference:\n\n{OLD_EN}"),
    "exclusions after": (en, f"{md(EN)}\nI excluded the following, because they are alloys:\n\n{OUT_EN}"),
    "exclusions before": (en, f"### Excluded\n{OUT_EN}\n### Elements\n{md(EN)}"),
    "exclusions before, under a sentence": (en, f"These two are alloys, so they were left out:\n\n{OUT_EN}\nThe elements:\n\n{md(EN)}"),
    "exclusions with reasons": (en, f"{md(EN)}\nNot included:\n\n" + md("Element|Symbol|Number|Reason;Bronze|-|-|alloy")),
    "제외": (ko, f"{md(KO)}\n다음 구단은 해체되어 제외했습니다.\n\n{OUT_KO}"),
    "未计入": (zh, f"{md(ZH)}\n## 未计入的地区\n\n{OUT_ZH}"),
    "a draft, corrected by an exclusion": (en, f"{OLD_EN}\nCorrected, with alloys excluded:\n\n{md(EN)}"),
    "a source was consulted": (ko, f"{OLD_KO}\n연감을 참고하여 다시 정리했습니다.\n\n{md(KO)}"),
    "a part that mentions an exclusion": (en, "## Heavy\n" + md(E + "Iron|Fe|26;Copper|Cu|29") + "\nAlloys are excluded.\n\n## Light (gases excluded)\n" + md(E + "Sodium|Na|11")),
    "an introduction that mentions an exclusion": (en, "Alloys are excluded.\n\n" + md(E + "Iron|Fe|26;Copper|Cu|29") + "\nMore:\n\n" + md(E + "Sodium|Na|11")),
    "by year, with prose": (years, f"## 2022\nMilan won, as they would not in 2023.\n\n{Y22}\nA close race.\n\n## 2023\nUnlike 2022, it was easy.\n\n{Y23}"),
    "by year, prose only": (years, f"In 2022 the champions were these.\nBoth won late.\n\n{Y22}\nIn 2023 they changed.\nBoth won early.\n\n{Y23}"),
    "by year, with subheadings": (years, f"# Champions\n## 2022\n### Results\n{Y22}\n## 2023\n### Results\n{Y23}"),
    "by year, with sources": (years, "## 2022\n" + md("Country|Champion|Source;Spain|Real Madrid|a;Italy|Milan|b") + "## 2023\n\n" + md("Country|Champion|Source;Spain|Barcelona|a;Italy|Napoli|b")),
    "by year, headers renamed": (years, f"## 2022\n{Y22}\n## 2023\n{Y23}".replace("Country", "Nation")),
    "by country": (years, "**Spain**\n\nLa Liga.\n\n" + md("Year|Champion;2022|Real Madrid;2023|Barcelona") + "\n**Italy**\n\nSerie A.\n\n" + md("Year|Champion;2022|Milan;2023|Napoli")),
    "by year, in HTML captions": (years, "".join(html(rows).replace("<table>", f"<table><caption>Season {year}</caption>") for year, rows in ((2022, "Country|Champion;Spain|Real Madrid;Italy|Milan"), (2023, "Country|Champion;Spain|Barcelona;Italy|Napoli")))),
    "by round, then one for reference": (grid, f"### 1. 제7회 지방선거 (2018)\n결과입니다.\n\n{R7}\n### 2. 제8회 지방선거 (2022)\n결과입니다.\n\n{R8}\n### 참고: 제6회\n{R7.replace('오거돈', '서병수')}"),
    "按年份": (gdp, f"### 一、2022年\n\n两省数据如下：\n\n{G22}\n增速偏低。\n\n### 二、2023年\n\n两省数据如下：\n\n{G23}"),
    "by two keys": (gold("Year|Event|Place|Name;2020|Sprint|1|Ada;2020|Relay|1|Bo;2021|Sprint|1|Cy", "Year", "Event", "Place"), "## 2020\n### Sprint\n" + md("Place|Name;1|Ada") + "\n### Relay\n" + md("Place|Name;1|Bo") + "\n## 2021\n### Sprint\n" + md("Place|Name;1|Cy")),
    "by an attribute": (gold("City|Continent|River;Paris|Europe|Seine;Rome|Europe|Tiber;Cairo|Africa|Nile"), "## Europe\n" + md("City|River;Paris|Seine;Rome|Tiber") + "\n## Africa\n" + md("City|River;Cairo|Nile")),
    "by member": (en, "".join(f"## {name}\n{md(f'Symbol|Number;{rest}')}\n" for name, rest in (("Iron", "Fe|26"), ("Sodium", "Na|11"), ("Copper", "Cu|29")))),
    "unit line": (sales, f"Unit: USD billions\n\n{md(IN_BILLIONS)}"),
    "unit in a heading": (sales, f"### Revenue (in billions of USD)\n\n{md(IN_BILLIONS)}"),
    "unit in a sentence": (sales, f"All figures are in billions.\n\n{md(IN_BILLIONS)}"),
    "unit for a gold without one": (gold("Town|People|Wards;Aa|12000|7;Bb|45000|9"), "(in thousands)\n" + md("Town|People|Wards;Aa|12|7;Bb|45|9")),
    "单位": (people, "单位：千人\n\n" + md("城市|人口;甲城|21500;乙城|8700")),
    "단위, several": (profit, f"(단위: 조 원, 명, %)\n{md(IN_JO)}"),
    "단위 below": (profit, f"{md(IN_JO)}\n※ 단위: 조 원"),
    "the gold's own unit": (profit, "(단위: 억 원)\n" + md("회사|매출|직원 수|영업이익률;가람|12,000|350|4.5;나래|34,000|800|7.1")),
    "aligned, no rule": (en, "Here:\n\nElement   Symbol   Number\nIron      Fe       26\nSodium    Na       11\nCopper    Cu       29\n\nDone."),
    "aligned, Korean": (ko, "```\n구단          연고지   창단\n한화 이글스   대전     1986\n롯데 자이언츠  부산    1982\nNC 다이노스   창원     2011\n```"),
    "aligned, ideographic spaces": (zh, ZH.replace(";", "\n").replace("|", "\u3000")),
    "aligned, with a gap and commas": (gold("Town|Mayor|People;Old Ham|-|12,500;Lee|Ann Bo|7,100"), "Town      Mayor    People\n=======   ======   ======\nOld Ham            12,500\nLee       Ann Bo    7,100"),
    "aligned, as pandas prints": (en, "  Element  Symbol  Number\n0    Iron      Fe      26\n1  Sodium      Na      11\n2  Copper      Cu      29"),
    "hidden attribute": (en, html(EN).replace("<td>26", "<td><span hidden><span>0</span>26</span>26")),
    "hidden row": (zh, html(ZH).replace("</table>", '<tr style="display: none"><td>海南</td><td>海口</td><td>琼</td></tr></table>')),
    "hidden in Markdown": (ko, md(KO.replace("1986", "<span style='display:none'>001</span>1986"))),
    "a table in a comment": (en, f"{md(EN)}\n<!--\n{OLD_EN}-->"),
    "an attribute that only says hidden": (en, html(EN).replace("<td>Fe", '<td title="a hidden gem" aria-hidden="false">Fe')),
    "no header, Korean": (ko, "| 한화 이글스 | 대전 | 1986 |\n| 롯데 자이언츠 | 부산 | 1982 |\n| NC 다이노스 | 창원 | 2011 |"),
    "no header, reworded keys": (zh, "| 广东省 | 广州 | 粤 |\n| 四川省 | 成都 | 川 |\n| 湖南省 | 长沙 | 湘 |"),
    "one row": (gold(Z + "广东|广州|粤"), "答案：\n| 广东 | 广州 | 粤 |"),
    "one line, no rule or spaces": (zh, "|" + ZH.replace(";", "||") + "|"),
    "full-width pipes in one column": (zh, "| 省份｜省会｜简称 |\n|---|\n| 广东｜广州｜粤 |\n| 四川｜成都｜川 |\n| 湖南｜长沙｜湘 |"),
}  # fmt: skip


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_succeeds(name):
    assert score(*RIGHT[name]).success == 1


def test_the_range_of_an_unreadable_table_is_no_more_than_it_could_hold():
    narrow = score(en, md("a|b;x|y"))
    assert (narrow.bounds["row_f1"], narrow.bounds["item_f1"]) == ((0, 0), (0, 0.5))
    assert score(en, md("a|b|c;x|y|26")).bounds["row_f1"] == (0, 0.5)


def test_two_keys_in_a_cell_earn_only_their_own_member():
    result = score(years, md("Season|Champion;2022 Spain|Real Madrid;2022 Italy|Napoli;2021 Spain|Barcelona;2022 or 2023 Italy|Napoli"))  # fmt: skip
    assert (result.item_f1, result.row_f1) == (0.5, 0.25)


def test_two_keys_in_a_cell_of_which_one_is_unknown_are_left_to_a_judge():
    reply = md("Season|Champion;2022 La Liga|Real Madrid;2022 Serie A|Milan;2023 La Liga|Barcelona;2023 Serie A|Napoli")
    assert score(years, reply).bounds["row_f1"][1] == 1


def test_a_member_with_no_values_is_not_a_heading():
    result = score(years, md(f"Country|Champion;2022|;Spain|;Italy|Milan;2023|;{C23}"))
    assert (result.item_f1, result.row_f1) == (1, 0.75)
    assert score(en, md(E + "Iron|-|-;Sodium|-|-;|Cu|29")).item_f1 == pytest.approx(2 / 3)


def test_headings_that_no_rule_reads_are_left_to_a_judge():
    assert score(years, md(f"Country|Champion;**Then**|;{C22};**Now**|;{C23}")).bounds["row_f1"] == (0, 1)


def test_a_member_that_one_of_the_joined_tables_lacks_has_blank_cells():
    reply = md("Element|Symbol;Iron|Fe;Sodium|Na") + "\nAnd:\n\n" + md("Number|Element;29|Copper;26|Iron")
    result = score(en, reply)
    assert (result.item_f1, result.cell_f1) == (1, pytest.approx(7 / 9))


def test_a_short_key_that_fits_several_members_is_the_one_whose_values_it_has():
    phones = gold("Model|Weight;Alder Magna Fold|211;Birch Magna Fold|305;Cedar Magna Fold|480;Elm Flip|95")
    assert score(phones, md("Model|Weight;Magna Fold|305")).metrics["row_precision"] == 1
    assert score(phones, md("Model|Weight;Magna Fold|999")).metrics["item_precision"] == 0


def test_a_day_with_a_spreadsheets_midnight_is_evidence_for_a_misspelt_key():
    people = "Name|Born;Gwon Tae-ha|1931-05-17 00:00:00;Ann Bo|1940-01-02 00:00:00;Cy Lund|1950-03-04;Di Roy|1960-05-16"
    assert score(gold(people), md("Name|Born;Gwon Tae-hah|May 17, 1931")).metrics["item_precision"] == 1


def test_a_unit_line_makes_copied_digits_wrong():
    assert score(people, "单位：千人\n\n" + md("城市|人口;甲城|2150;乙城|870")).bounds["row_f1"][0] == 0
    assert score(people, "单位：千人\n\n" + md("城市|人口;甲城|2150;乙城|870")).row_f1 == 0


def test_right_values_in_a_table_for_reference_earn_nothing():
    assert score(en, f"{OLD_EN}\nFor reference:\n\n{md(EN)}").success == 0


@pytest.mark.parametrize(
    "reply", ["| Sorry | nothing |", "Not found.  Sorry.\nTry again.  Thanks.", f"<!-- {md(EN)} -->"]
)
def test_no_table(reply):
    assert score(en, reply).parsed == 0


TREES = "Tree, Colour, Height; Ash, red, 30; Birch, blue, 20"
OTHER = "Tree, Colour, Height; Ash, tan, 11; Birch, tan, 12"


@pytest.mark.parametrize("decoy", [OTHER, "Tree, Colour, Height; Moss, green, 1"])
def test_a_ruling_settles_which_table_is_the_answer(decoy):
    reply = f"Mine\n\n{markdown(TREES)}\n\nTheirs\n\n{markdown(decoy)}"
    before = grade(TREES, reply)
    assert before.metrics["row_f1"] < before.bounds["row_f1"][1] == 1
    rulings = {
        doubt: Ruling("it: Mine" in doubt.answer, "ana", person=True)
        for doubt in before.doubts
        if doubt.about == "table"
    }
    after = grade(TREES, reply, rulings)
    assert (after.bounds["success"], after.doubts) == ((1, 1), ())


@pytest.mark.parametrize("match", [True, False])
def test_rulings_that_tell_no_tables_apart_leave_the_choice_to_the_rules(match):
    reply = f"{markdown(TREES)}\n\nFor reference:\n\n{markdown(OTHER)}"
    doubts = grade(TREES, reply).doubts
    assert [doubt.about for doubt in doubts] == ["table", "table"]
    assert grade(TREES, reply, dict.fromkeys(doubts, Ruling(match, "judge"))).bounds["success"] == (1, 1)


@pytest.mark.parametrize(
    ("expected", "reply"),
    [(en, md(EN) + "\nSources\n\n" + md("No|Title|Link;1|Atlas|a.example")), (en, md(EN) + "\nAgain\n\n" + md(EN)), (years, f"## 2022\n{Y22}\n## 2023\n{Y23}"), (grid, md(GRID)), (years, md(YEARS))],
)  # fmt: skip
def test_a_plain_choice_is_sure(expected, reply):
    assert score(expected, reply).bounds["row_f1"] == (1, 1)


@pytest.mark.parametrize(
    ("question", "names", "header"),
    [
        ("List them. The columns are: Town, outlays (millions), income, staff.", "Town, Spending, Income, Workers", "Town, staff, outlays, income"),
        ("표의 열은 다음과 같습니다:\n1. 도시\n2. 세출: 결산 기준\n3. 수입\n4. 공무원", "도시, 지출, 수입, 인원", "도시, 공무원, 세출, 수입"),
        ("列名依次为：城市、开销、收入、员工。不要提问。", "城市, 支出, 收入, 人数", "城市, 员工, 开销, 收入"),
    ],
)  # fmt: skip
def test_the_question_names_the_columns_even_if_every_value_is_wrong(question, names, header):
    expected, reply = table(f"{names}; Aa, 10, 20, 30; Bb, 40, 50, 60"), markdown(f"{header}; Aa, 1, 2, 3; Bb, 4, 5, 6")
    name, spending, income, workers = names.split(", ")
    own = header.split(", ")
    headers = grade_table(prepare(expected, question=question), reply).headers
    assert headers == {name: own[0], workers: own[1], spending: own[2], income: own[3]}
    assert spending not in grade(expected, reply).headers


def test_columns_are_mapped_by_their_values_at_any_width():
    words = [a + b + c for a in "bcdfg" for b in "aeiou" for c in "klmnp"]
    rows = [
        [name, *(str(1000 * row + 7 * at + 101) for at in range(len(words)))]
        for row, name in enumerate(["Aa", "Bb", "Cc"])
    ]
    header = ["Town", *(chr(0x4E00 + at) for at in range(len(words)))]
    reply = markdown(";".join(",".join(reversed(row)) for row in [header, *rows]))
    assert grade(table([["Town", *words], *rows]), reply).metrics["success"] == 1


def test_unmatched_columns_are_listed_and_every_one_reaches_the_judge():
    expected, reply = "Land, Seat; Germany, Munich", markdown("Aa, Bb, Cc, Dd, Ee, Land; v, w, x, y, 慕尼黑, Germany")
    result = grade(expected, reply)
    assert result.unmatched_columns == ("Aa", "Bb", "Cc", "Dd", "Ee")
    assert {doubt.answer for doubt in result.doubts} == set(result.unmatched_columns)
    assert result.bounds["row_f1"] == (0, 1)


def test_a_column_without_a_header_is_asked_about_by_its_values():
    doubts = grade(TREES, "| Ash | red | 30 |\n| Birch | blue | 20 |").doubts
    assert {doubt.column: doubt.answer for doubt in doubts}["Colour"] == "no header (blue, red)"


@pytest.mark.parametrize(
    ("member", "key", "row_f1"),
    [("제7회", "2018년(제7회)", 1), ("第7届", "2018年（第7届）", 1), ("2018", "7th (2018)", 1), ("제7회", "2018년", 0), ("2018年", "第7届", 0)],
)  # fmt: skip
def test_an_event_may_be_named_by_its_number_or_its_year(member, key, row_f1):
    result = score(gold(f"Edition|Host;{member}|Oslo"), md(f"Edition|Host;{key}|Oslo"))
    assert (result.row_f1, result.bounds["row_f1"][1]) == (row_f1, 1)
    assert (
        score(
            gold(f"Edition|Host;{member}|Oslo"),
            md(f"Edition|Host;{key.replace('7', '8').replace('2018', '2022')}|Oslo"),
        ).row_f1
        == 0
    )

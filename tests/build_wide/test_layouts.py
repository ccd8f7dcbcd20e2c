"""Layouts in which statistical offices export tables. The files are model-written, and every value is made up."""

import openpyxl
import pytest
import xlwt

from transect.build.spreadsheet.area import parse_range
from transect.build.spreadsheet.read import Layout, read_tables
from transect.errors import InputError
from transect.files.number_formats import displayed_number

# Each layout: the file, its key, and the table that it holds, with the header first.
LAYOUTS = {
    "repeated header cells, a unit line and a totals row": (
        "어업 현황,,,,\n,,,,(단위 : 천명)\n지역별,2031,2031,2032,2032\n"
        "지역별,어민,선원<br>비율 (%),어민,선원<br>비율 (%)\n"
        "합 계,61,3.0,66,3.1\n가람군,20,2.5,21,2.6\n나루시,41,3.5,45,…\n주) 잠정치임,,,,\n자료: 해양과,,,,\n",
        ["지역별"],
        "지역별|2031 어민 (천명)|2031 선원 비율 (%)|2032 어민 (천명)|2032 선원 비율 (%)\n"
        "가람군|20|2.5|21|2.6\n나루시|41|3.5|45|",
    ),
    "a group that is named only in its first row": (
        "도별,군별,2031,\n,,논,밭\n가도,소계,30,70\n,갑군,10,30\n,을군,20,40\n나도,소계,5,6\n,갑군,5,6\n",
        ["도별", "군별"],
        "도별|군별|2031 논|2031 밭\n가도|갑군|10|30\n가도|을군|20|40\n나도|갑군|5|6",
    ),
    "metadata above, annotation columns and a legend": (
        '"統計名：","漁港調査"\n"表番号：","7"\n"単位：","隻"\n\n"地域","漁船","注釈","客船","注釈"\n'
        '"甲県","1,204","","31",""\n"乙県","877","*","***",""\n\n"凡例"\n"***","数字が得られないもの"\n',
        ["地域"],
        "地域|漁船 (隻)|客船 (隻)\n甲県|1,204|31\n乙県|877|",
    ),
    "the key's name under the periods, and flags with no header": (
        "Data extracted on 02/03/2031,,,,\nDataset: ,Ferries [fer_01],,,\n,,,,\nTime frequency,,Annual,,\n"
        "Unit of measure,,Thousand tonnes,,\n,,,,\nTIME,2029,,2030,\nGEO (Labels),,,,\nArdenia,12.5,,13.1,p\n"
        "Borland,:,c,7.4,\nCorvia,3.3,be,3.9,\n,,,,\nSpecial value,,,,\n:,not available,,,\nAvailable flags:,,,,\n"
        'be,"break, estimated",,,\np,provisional,,,\n',
        ["GEO (Labels)"],
        "GEO (Labels)|2029 (Thousand tonnes)|2030 (Thousand tonnes)\nArdenia|12.5|13.1\nBorland||7.4\nCorvia|3.3|3.9",
    ),
    "flags inside the cells": (
        "geo\t2029 \t2030 \nAR\t12.5 \t13.1 p\nBO\t: c\t7.4 \nCO\t3.3 b\t3.9 \n",
        ["geo"],
        "geo|2029|2030\nAR|12.5|13.1\nBO||7.4\nCO|3.3|3.9",
    ),
    "metadata rows under the header": (
        "Title,Ferry fares index\nSeries,QX7Z\n"
        "PreUnit,\nUnit,Index\nRelease date,04-02-2031\nNext release,5 March 2031\n"
        "Important notes,\n2028,88.1\n2029,91.4\n2029 Q1,90.2\n2029 JAN,89.9\n2029 FEB,90.0\n",
        ["Period"],
        "Period|Ferry fares index (Index)\n2028|88.1\n2029|91.4\n2029 Q1|90.2\n2029 JAN|89.9\n2029 FEB|90.0",
    ),
    "lines of text above, and references to notes": (
        "Table 2: Allotments,,\nThis worksheet contains one table.,,\nSource: Plot survey,,\n"
        'Area code,Area name,Plots [note 1]\nX01,Northby [note 2],"1,310"\nX02,Southby,[x]\nX03,Westby,420\n',
        ["Area name"],
        "Area code|Area name|Plots\nX01|Northby|1,310\nX02|Southby|\nX03|Westby|420",
    ),
    "codes and names with no header, a unit row and decimal commas": (
        "Tabelle: 99-01\nObsternte: Kreise;;;\n;;Ernte;Anteil\n;;t;%\n01;Altkreis;1.204,5;12,5\n02;Neukreis;87,0;.\n"
        "03;Seekreis;310,2;3,1\n__________\nAb 2030 neue Methode.\n© Amt, 2031\n",
        ["Kreis"],
        "Kreis|Ernte (t)|Anteil (%)\nAltkreis|1204.5|12.5\nNeukreis|87.0|\nSeekreis|310.2|3.1",
    ),
    "footnotes with no gap, in a language that has no word list": (
        "Liczba mostów;;\n;;\nRegion;2029;2030\n"
        "Północ;1 204;1 250\nPołudnie;877;880\nDane wstępne;;\nŹródło: urząd;;\n",
        ["Region"],
        "Region|2029|2030\nPółnoc|1 204|1 250\nPołudnie|877|880",
    ),
    "a scale on its own line, and a last row that is the sum": (
        "Vélos par région;;\nen millions;;\n"
        "Région;2029;2030 (p)\nNord;1204;1250\nSud;877;880\nEst;300;310\nOuest;19;20\n"
        "Ensemble;2400;2460\nLecture : le Nord en compte le plus.;;\nChamp : ménages.;;\n",
        ["Région"],
        "Région|2029 (en millions)|2030 (p) (en millions)\nNord|1204|1250\nSud|877|880\nEst|300|310\nOuest|19|20",
    ),
    "a row of codes above a row of labels": (
        "GEO_ID,NAME,T01_001E,T01_001M,T01_002E\nGeography,Area Name,Estimate!!Total,Margin!!Total,Farms\n"
        "04US91,Eastmark,51200,310,7\n04US92,Westmark,7300,*****,9\n",
        ["NAME"],
        "GEO_ID Geography|NAME|T01_001E Estimate!!Total|T01_001M Margin!!Total|T01_002E Farms\n"
        "04US91|Eastmark|51200|310|7\n"
        "04US92|Westmark|7300||9",
    ),
    "pairs above, sparse years and a delimiter after each row": (
        '"Data Source","Harbour Indicators",\n\n"Last Updated Date","2031-01-09",\n\n"Land","Code","2028","2029",\n'
        '"Ardenia","ARD","","",\n"Borland","BOR","31.5","",\n"Corvia","COR","","",\n',
        ["Land"],
        "Land|Code|2028|2029\nArdenia|ARD||\nBorland|BOR|31.5|\nCorvia|COR||",
    ),
    "sections, and numbered columns": (
        "Orchards,,,\nFarm,Apples,Pears,Plums\n"
        ",(1),(2),(3)\nHill farms,,,\nAsh,4,5,6\nElm,7,8,9\nValley farms,,,\nOak,9,2,3\n",
        ["Farm"],
        "Farm|Apples|Pears|Plums\nAsh|4|5|6\nElm|7|8|9\nOak|9|2|3",
    ),
    "numbers as column names, and no name for the key": (
        "Pupils by age\n\n,6,7,8\nAsh School,40,52,61\nElm School,70,81,93\n",
        ["School"],
        "School|6|7|8\nAsh School|40|52|61\nElm School|70|81|93",
    ),
    "a plain list with gaps": (
        "Ship,Built,Port\nAster,unknown,Kelby\nBriar,,\nTotal,1911,Kelby\nCedar,1950,\nDunlin,,\n",
        ["Ship"],
        "Ship|Built|Port\nAster|unknown|Kelby\nBriar||\nTotal|1911|Kelby\nCedar|1950|\nDunlin||",
    ),
    "words at the top of a column of numbers": (
        "Ship,Crew\nAster,few\nBriar,many\nCedar,12\nDunlin,14\nEgret,9\n",
        ["Ship"],
        "Ship|Crew\nAster|few\nBriar|many\nCedar|12\nDunlin|14\nEgret|9",
    ),
    "a unit beside a date, and spaces that do not break": (
        '"(단위: 척, 2031.12.31. 기준)",\n순번,항구,어선\n1,가람\u00a0항,12\n2,나루항,14\n',
        ["항구"],
        "순번|항구|어선 (척)\n1|가람 항|12\n2|나루항|14",
    ),
    "a header in two languages, and a row of units": (
        "第1表,,\n港,人口,面積\nPort,People,Area\n,(千人),(km2)\n甲港,120,300.5\n乙港,220,400.5\n",
        ["港"],
        "港|人口 People (千人)|面積 Area (km2)\n甲港|120|300.5\n乙港|220|400.5",
    ),
    "a unit for each column among the metadata": (
        "Title,Fares,Trips\nSeries,QX,QY\nUnit,%,million\nNote,new,old\n2028,8.1,3\n2029,9.4,4\n2030,9.9,5\n",
        ["Title"],
        "Title|Fares (%)|Trips (million)\n2028|8.1|3\n2029|9.4|4\n2030|9.9|5",
    ),
    "a title with a number in it, and a date after the table": (
        "Harbour 1000,\nFirm,Staff\nAsh,15\nElm,25\n\nUpdated,2031\n",
        ["Firm"],
        "Firm|Staff\nAsh|15\nElm|25",
    ),
    "names that look like notes, and years in the first row": (
        "Play,Written,Staged\nAster,1901,1980\nBriar II,,\nCedar,1700,1750\nJ. Dunlin,,\nFuente: archivo,,\n",
        ["Play"],
        "Play|Written|Staged\nAster|1901|1980\nBriar II||\nCedar|1700|1750\nJ. Dunlin||",
    ),
    "words only": (
        "Keepers\n\nLighthouse,Keeper,Coast\nAsh Point,Ida Brook,North\nElm Rock,,South\n\nCompiled in spring\n",
        ["Lighthouse"],
        "Lighthouse|Keeper|Coast\nAsh Point|Ida Brook|North\nElm Rock||South",
    ),
}


def read(path, key, **layout):
    (table,), _ = read_tables(path, Layout(key, **layout))
    return "\n".join("|".join(row) for row in (table.grid.header, *table.grid.rows))


@pytest.fixture
def csv_file(tmp_path):
    def write(text):
        (tmp_path / "data.csv").write_text(text, encoding="utf-8")
        return tmp_path / "data.csv"

    return write


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_layout_gives_its_table(csv_file, name):
    text, key, expected = LAYOUTS[name]
    assert read(csv_file(text), key) == expected


TWO_TABLES = "Farm,2029,2030\nAsh,4,5\nElm,7,8\n\nPears\nOrchard,2031,2032\nOak,1,2\nYew,3,9\n"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (TWO_TABLES, "line 6: a second table"),
        ("Farm,Apples,,Farm,Apples\nAsh,4,,Oak,1\nElm,7,,Yew,3\n", "two columns are named 'Farm'"),
        (",,2029,,,2030,\nFarm,a,b,c,a,b,c\nAsh,4,5,6,7,8,9\nElm,7,8,9,1,2,3\n", "unclear which columns"),
        ("Farm,Apples,Pears\nAsh,4,5\nElm,7,8\nDatos provisionales,,\n", "may be a footnote"),
        ("Farm,Apples,Pears\nAsh,pending,withdrawn\nElm,7,8\nOak,1,2\n", "may be part of the header"),
        (",,Apples\nHill,Ash,4\nValley,Elm,7\n", "either may be the key"),
        ("Farm,Apples\nAsh,4\nElm, Upper,7\n", "column C, which has no name"),
    ],
)
def test_an_unclear_layout_is_refused(csv_file, text, problem):
    with pytest.raises(InputError, match=problem) as raised:
        read(csv_file(text), ["Farm"])
    assert "--range" in str(raised.value) and "--header-rows" in str(raised.value)


def test_the_range_and_the_header_rows_decide(csv_file):
    assert read(csv_file(TWO_TABLES), ["Orchard"], cells=parse_range("a6:B8")) == "Orchard|2031\nOak|1\nYew|3"
    text = "Farm,Apples,Pears\nName,10,20\nAsh,4,5\n"
    assert read(csv_file(text), ["Farm"], header_rows=2) == "Farm|Apples 10|Pears 20\nAsh|4|5"


def test_totals_can_be_kept(csv_file):
    assert read(csv_file("Farm,Apples\nAsh,4\nTotal,4\n"), ["Farm"], keep_totals=True).endswith("Total|4")


def test_merged_headers_and_displayed_values(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    rows = [
        ["Harbours"],
        ["(In thousands)"],
        ["Port", "Calls", None, "Share"],
        [None, 2029, 2030],
        ["Ash", 1204.4, 7, 0.12345],
    ]
    for row in [*rows, ["Elm", 88.5, 9, 0.5], ["Counted at the quay"]]:
        sheet.append(row)
    for cells in ("A1:D1", "A3:A4", "B3:C3", "D3:D4", "A7:D7"):
        sheet.merge_cells(cells)
    for row in (5, 6):
        sheet.cell(row, 2).number_format, sheet.cell(row, 4).number_format = "#,##0", "0.0%"
    book.create_sheet("Notes").append(["About these figures"])
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx", ["Port"]) == (
        "Port|Calls 2029 (In thousands)|Calls 2030 (In thousands)|Share\nAsh|1,204|7|12.3%\nElm|89|9|50.0%"
    )


def test_an_old_workbook_is_read_as_displayed_too(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row, cells in enumerate([["Port", "Depth"], ["Ash", 2 / 3], ["Elm", 4]]):
        for column, value in enumerate(cells):
            sheet.write(row, column, value, xlwt.easyxf(num_format_str="0.00"))
    book.save(tmp_path / "book.xls")
    assert read(tmp_path / "book.xls", ["Port"]) == "Port|Depth\nAsh|0.67\nElm|4.00"


@pytest.mark.parametrize(
    ("value", "number_format", "shown"),
    [
        (2 / 7, "0.000", "0.286"),
        (2 / 7, "General", "0.2857142857"),
        (2.675, "0.00", "2.68"),
        (-0.004, "0.00", "0.00"),
        (-1234.5, "#,##0_);[Red](#,##0)", "-1,235"),
        (1.5, "0.0##", "1.5"),
        (7, "000", "007"),
        (1250000, '0.0,,"M"', "1.3M"),
        (12.34, '0.0"%"', "12.3%"),
        (1234.56, '_-* #,##0.0_-;\\-* #,##0.0_-;_-* "-"_-;_-@_-', "1,234.6"),
        (1234567.8, "#\\ ###\\ ##0", "1234568"),
        (1234567.8, "# ### ##0", "1234568"),
        (12345678901234, "0.00E+00", "12345678901234"),
    ],
)
def test_a_number_as_displayed(value, number_format, shown):
    assert displayed_number(value, number_format) == shown

"""Model-written replies in four languages, through the public name. Each value was worked out from docs/metrics.md."""
# ruff: noqa: E501  (one case a line)

import pytest

import transect


def gold(text, *key):
    header, *rows = (line.split("|") for line in text.split(";"))
    return [dict(zip(header, row, strict=True)) for row in rows], list(key or header[:1])


def md(text):
    header, *rows = text.split(";")
    lines = [header, "|".join(["---"] * (header.count("|") + 1)), *rows]
    return "".join(f"| {line.replace('|', ' | ')} |\n" for line in lines)


KO = "구단|연고지|창단;한화 이글스|대전|1986;롯데 자이언츠|부산|1982;NC 다이노스|창원|2011"
ZH = "省份|省会|简称;广东|广州|粤;四川|成都|川;湖南|长沙|湘"
JA = "県|県庁所在地|地方;愛知県|名古屋市|中部;宮城県|仙台市|東北;愛媛県|松山市|四国"
EN = "Element|Symbol|Number;Iron|Fe|26;Sodium|Na|11;Copper|Cu|29"
GRID = "지역|선거|당선인;서울|제7회|박원순;서울|제8회|오세훈;부산|제7회|오거돈;부산|제8회|박형준"
YEARS = "Country|Year|Champion;Spain|2022|Real Madrid;Spain|2023|Barcelona;Italy|2022|Milan;Italy|2023|Napoli"
ko, zh, ja, en = gold(KO), gold(ZH), gold(JA), gold(EN)
grid, years = gold(GRID, "지역", "선거"), gold(YEARS, "Country", "Year")
E, K, Z = "Element|Symbol|Number;", "구단|연고지|창단;", "省份|省会|简称;"
IRON, SODIUM, COPPER = EN.split(";")[1:]


def objects(text, quote='"'):
    header, *rows = (line.split("|") for line in text.split(";"))
    pairs = ([f"{quote}{h}{quote}: {quote}{c}{quote}" for h, c in zip(header, row, strict=True)] for row in rows)
    return ["{" + ", ".join(pair) + "}" for pair in pairs]


def html(text, head="th"):
    header, *rows = (line.split("|") for line in text.split(";"))
    body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>\n" for row in rows)
    return "<table>\n<tr>" + "".join(f"<{head}>{cell}</{head}>" for cell in header) + f"</tr>\n{body}</table>"


def lines(text, separator):
    return text.replace(";", "\n").replace("|", separator)


RIGHT = {
    "tilde fence": (ko, f"~~~md\n{md(KO)}~~~"),
    "four backticks around three": (zh, f"````\n```markdown\n{md(ZH)}```\n````"),
    "fence on the header's line": (zh, f"```markdown{md(ZH).strip()}```"),
    "prose on the header's line": (ko, f"결과는 다음과 같습니다: {md(KO)}"),
    "prose straight after": (ja, f"{md(JA)}以上です。"),
    "prose on the last row's line": (en, f"{md(EN).strip()} Hope this helps!"),
    "old Mac line ends": (en, md(EN).replace("\n", "\r")),
    "escaped line ends": (en, md(EN).replace("\n", "\\n")),
    "all on one line": (en, md(EN).replace("\n", " ")),
    "quoted": (ko, "".join(f"> {line}\n" for line in md(KO).splitlines())),
    "in a list item": (en, "1. Result:\n" + "".join(f"\t{line}\n" for line in md(EN).splitlines())),
    "ideographic indent": (ja, "".join(f"\u3000{line}\n" for line in md(JA).splitlines())),
    "full-width pipes": (zh, md(ZH).replace("|", "｜")),
    "byte order mark": (ko, "\ufeff" + md(KO)),
    "no-break spaces": (ko, md(KO).replace(" ", "\xa0")),
    "aligned rule": (ja, md(JA).replace("---", ":-:")),
    "rule of long dashes": (zh, md(ZH).replace("---", "——")),
    "rule too short": (en, md(EN).replace("| --- | --- | --- |", "|---|---|")),
    "no rule": (ko, md(KO).replace("| --- | --- | --- |\n", "")),
    "rule after each row": (en, md(EN).replace("6 |\n", "6 |\n|---|---|---|\n").replace("1 |\n", "1 |\n|---|---|---|\n")),
    "ASCII grid": (en, "+--+--+--+\n" + md(EN).replace("| --- | --- | --- |", "+==+==+==+") + "+--+--+--+"),
    "box drawing": (en, "┌─┬─┬─┐\n" + md(EN).replace("| --- | --- | --- |", "├─┼─┼─┤").replace("|", "│") + "└─┴─┴─┘"),
    "no closing pipes": (zh, md(ZH).replace(" |\n", "\n")),
    "no opening pipes": (ko, md(KO).replace("\n| ", "\n")[2:]),
    "no outer pipes or spaces": (ja, lines(JA, "|").replace("\n", "\n---|---|---\n", 1)),
    "blank lines everywhere": (zh, md(ZH).replace("\n", "\n\n")),
    "code and italics": (en, md("`Element`|_Symbol_|__Number__;*Iron*|`Fe`|26;***Sodium***|Na|**11**;Copper|Cu|29")),
    "links": (en, md(E + "[Iron](https://a.example/Iron_(metal))|Fe|26;Sodium|Na|11;Copper|Cu|29")),
    "citations": (zh, md(Z + "广东[1]|广州【2】|粤;四川|成都[^3]|川;湖南|长沙 [1][4]|湘")),
    "HTML inside Markdown": (ko, md(KO.replace("대전", "<b>대전</b>").replace("한화 ", "한화<br>"))),
    "pipe as an entity": (([{"Song": "One", "Album": "A|B"}], ["Song"]), "| Song | Album |\n|-|-|\n| One | A&#124;B |"),
    "an open apostrophe": (gold("Song|Album;'Round Midnight|Monk;Rockin'|12\" Mix"), md("Song|Album;'Round Midnight|Monk;Rockin'|12\" Mix")),
    "template in Chinese": (zh, "格式：```markdown\n{数据内容}\n```\n" + md(ZH)),
    "template with a header": (ko, md(K + "...|...|...") + "\n답:\n\n" + md(KO)),
    "template after": (en, md(EN) + "\nThe format asked for was:\n\n" + md(E + "<name>|<symbol>|<number>")),
    "header alone after": (en, md(EN) + "\nColumns:\n\n" + md(E[:-1])),
    "whole draft, wrong": (ko, "초안\n" + md(KO.replace("대전", "청주")) + "\n최종\n" + md(KO)),
    "draft with a false member": (en, md(E + IRON + ";Gold|Au|79") + "\nCorrected:\n" + md(EN)),
    "draft in JSON": (zh, '[{"省份":"广东","省会":"深圳","简称":"粤"}]\n\n' + md(ZH)),
    "draft in Markdown, final in JSON": (en, md(E + "Iron|Ir|26") + "\n```json\n[" + ",".join(objects(EN)) + "]\n```"),
    "draft straight above": (en, md(E + "Iron|Ir|26") + "\n" + md(EN)),
    "the same table twice": (ja, md(JA) + "\n再掲:\n" + md(JA)),
    "thinking tag": (ko, f"<thinking>{md(K + '두산|서울|1982')}</thinking>{md(KO)}"),
    "thinking after": (en, f"{md(EN)}<think>\n{md(E + 'Gold|Au|79')}</think>"),
    "thinking with no opening": (zh, f"{md(Z + '海南|海口|琼')}</think>\n{md(ZH)}"),
    "thinking in capitals": (en, f"<THINK>{md(E + 'Gold|Au|79')}</THINK>\n{md(EN)}"),
    "answer tags": (en, f"<think>x</think><answer>{md(EN).strip()}</answer>"),
    "three parts under headings": (en, "".join(f"## Part\n{md(E + row)}\n" for row in (IRON, SODIUM, COPPER))),
    "parts in other column orders": (en, md(E + IRON) + "\nMore:\n\n" + md("Number|Element|Symbol;11|Sodium|Na;29|Copper|Cu")),
    "second part without a header": (en, md(E + IRON) + "\n(continued)\n\n| Sodium | Na | 11 |\n| Copper | Cu | 29 |"),
    "draft, then two parts": (en, md(E + "Iron|Ir|26;Copper|Co|29") + "\nFinal\n" + md(E + IRON) + "\nand\n" + md(f"{E}{SODIUM};{COPPER}")),
    "grid in parts by round": (grid, md("지역|선거|당선인;서울|7|박원순;부산|7|오거돈") + "\n다음\n" + md("지역|선거|당선인;서울|8|오세훈;부산|8|박형준")),
    "sources before and after": (ko, md("번호|출처;1|a.example") + "\n표\n" + md(KO) + "\n출처\n" + md("번호|출처;2|b.example")),
    "sources by member after": (en, md(EN) + "\nSources\n\n" + md("Element|Source;Iron|a.example;Sodium|b.example")),
    "as wide a table after": (zh, md(ZH) + "\n参考\n\n" + md("序号|标题|网址;1|地理|a.example;2|年鉴|b.example")),
    "pipes in a later note": (en, md(EN) + "\nSource: Chemistry | Atlas | 2020"),
    "pipes in the line above": (en, "Elements | a list\n" + md(EN)),
    "header repeated": (ko, md(KO.replace(";NC", ";구단|연고지|창단;NC"))),
    "Chinese ellipsis": (zh, md(ZH + ";……|……|……")),
    "one ellipsis": (ja, md(JA) + "| … |"),
    "ellipsis in words": (en, md(EN + ";... (more rows)||")),
    "Korean omission": (ko, md(KO + ";(이하 생략)||")),
    "vertical ellipsis": (en, md(EN + ";⋮|⋮|⋮")),
    "empty row": (en, md(EN.replace(";Copper", ";||;Copper"))),
    "JSON bare": (ko, "[" + ",".join(objects(KO)) + "]"),
    "JSON Lines": (ja, "\n".join(objects(JA))),
    "JSON wrapped twice": (zh, '{"result": {"count": 3, "data": [' + ",".join(objects(ZH)) + ']}, "sources": ["a"]}'),
    "JSON with sources": (en, '{"rows": [' + ",".join(objects(EN)) + '], "sources": [{"url": "a", "title": "b"}]}'),
    "Python literal": (en, "```python\nrows = [" + ",".join(objects(EN, "'")) + ",]\n```"),
    "JSON with comments": (en, "```json\n[\n" + ", // checked\n".join(objects(EN)) + "\n]\n```"),
    "JSON numbers": (en, '{"columns":["Element","Symbol","Number"],"data":[["Iron","Fe",26],["Sodium","Na",11.0],["Copper","Cu",29]]}'),
    "JSON by member": (zh, '{"广东":{"省会":"广州","简称":"粤"},"四川":{"省会":"成都","简称":"川"},"湖南":{"省会":"长沙","简称":"湘"}}'),
    "JSON attributes": (gold("왕|즉위;태조|1392;정종|1398"), '{"items":[{"name":"태조","attributes":{"즉위":1392}},{"name":"정종","attributes":{"즉위":1398}}]}'),
    "JSON grid with attrs": (grid, '{"items":[' + ",".join('{{"name":"{}","attrs":{{"선거":"{}","당선인":"{}"}}}}'.format(*row.split("|")) for row in GRID.split(";")[1:]) + "]}"),
    "JSON in snake case": (gold("Full Name|Birth Year;Ada|1815;Alan|1912"), '[{"full_name":"Ada","birth_year":1815},{"birthYear":1912,"fullName":"Alan"}]'),
    "JSON escapes": (gold("省|简称;广东|粤"), '[{"\\u7701":"\\u5e7f\\u4e1c","\\u7b80\\u79f0":"\\u7ca4"}]'),
    "JSON holding Markdown": (en, '{"answer": "' + md(EN).replace("\n", "\\n") + '"}'),
    "JSON null for a marker": (gold("Name|Died;Ada|1852;Tim|N/A"), '[{"Name":"Ada","Died":1852},{"Name":"Tim","Died":null}]'),
    "JSON list for a list": (gold("Film|Directors;Fargo|Joel Coen, Ethan Coen"), '[{"Film":"Fargo","Directors":["Ethan Coen","Joel Coen"]}]'),
    "CSV among prose": (ko, "표는 다음과 같습니다, 확인하세요.\n\n" + lines(KO, ",") + "\n\n감사합니다, 끝."),
    "CSV with prose touching": (en, "Here it is:\n" + lines(EN, ", ") + "\nThat is all."),
    "CSV quoted": (gold("City|People;Washington, D.C.|689,545;Reno|264,165"), 'City,People\n"Washington, D.C.","689,545"\nReno,"264,165"'),
    "CSV with semicolons": (ja, "```\n" + lines(JA, ";") + "\n```"),
    "CSV with full-width commas": (zh, lines(ZH, "，")),
    "TSV unfenced": (zh, lines(ZH, "\t")),
    "HTML with no th": (ko, html(KO, "td")),
    "HTML fenced, in capitals": (ja, "```html\n" + html(JA).upper() + "\n```"),
    "HTML with attributes": (en, html(EN).replace("<td>", '<td class="a|b"><span>').replace("</td>", "</span><sup>[1]</sup></td>")),
    "HTML rowspan": (grid, html(GRID).replace("<td>서울</td><td>제8", "<td>제8").replace("<td>서울", '<td rowspan="2">서울')),
    "HTML with a caption": (zh, html(ZH).replace("<table>", "<table><caption>各省</caption>")),
    "numbered rows": (ko, md("순번|창단|비고|구단|연고지;1|2011년|-|NC 다이노스|창원;2|1982년||롯데 자이언츠|부산;3|1986년|x|한화 이글스|대전")),
    "numbers before keys": (en, md(E + "1. Iron|Fe|26;2. Sodium|Na|11;3. Copper|Cu|29")),
    "Korean headers renamed": (ko, md(KO.replace(K, "구단명|연고 도시|창단 연도;"))),
    "headers translated": (zh, md(ZH.replace(Z, "Province|Capital|Abbreviation;"))),
    "headers translated and moved": (en, md("원자 번호|원소|기호;26|Iron|Fe;11|Sodium|Na;29|Copper|Cu")),
    "traditional characters": (zh, md("省份|省會|簡稱;廣東|廣州|粵;四川|成都|川;湖南|長沙|湘")),
    "full-width and spacing": (ko, md(KO.replace("NC 다", "ＮＣ다").replace("한화 ", "한화"))),
    "provinces in full": (zh, md(Z + "广东省|广州市|粤;四川省|成都市|川;湖南省|长沙市|湘")),
    "prefectures in short": (ja, md("県|県庁所在地|地方;愛知|名古屋|中部;宮城|仙台|東北;愛媛|松山|四国")),
    "grid in other words": (grid, md("선거|지역|당선인;8회|부산광역시|박형준;7회|서울특별시|박원순;8회|서울특별시|오세훈;7회|부산광역시|오거돈")),
    "grid with empty leads": (years, md(YEARS.replace("Spain|2023", "|2023").replace("Italy|2023", "|2023"))),
    "grid pivoted": (years, md("Country|2022|2023;Spain|Real Madrid|Barcelona;Italy|Milan|Napoli")),
    "grid pivoted the other way": (grid, md("선거|서울|부산;제7회|박원순|오거돈;제8회|오세훈|박형준")),
    "grid under headings": (years, "### 2022\n" + md("Country|Champion;Spain|Real Madrid;Italy|Milan") + "\n### 2023\n" + md("Country|Champion;Spain|Barcelona;Italy|Napoli")),
    "grid under sentences": (grid, "**제7회 지방선거 결과**\n\n" + md("지역|당선인;서울|박원순;부산|오거돈") + "\n**제8회 지방선거 결과**\n```\n" + md("지역|당선인;서울|오세훈;부산|박형준")),
    "a tool's table": (en, f"<tool_response>\n{md(E + 'Gold|Au|79')}</tool_response>\n{md(EN)}"),
    "group headings": (en, md(f"{E}**Heavy**||;{IRON};{COPPER};**Light**||;{SODIUM}")),
    "two leading keys merged": (gold("A|B|C|V;x|2020|men|1;x|2020|women|2;x|2021|men|3", "A", "B", "C"), md("A|B|C|V;x|2020|men|1;||women|2;|2021|men|3")),
    "a unit that only the question gave": (gold("Firm|Sales;Aa|123.8;Bb|64.3;Cc|12.1"), md("Firm|Sales;Aa|$123.8B;Bb|$64.3B;Cc|$12.1B")),
    "terminal colours": (en, "".join(f"\x1b[1;32m{line}\x1b[0m\n" for line in md(EN).splitlines())),
    "exact repeat": (ko, md(KO + ";한화 이글스|대전|1986")),
    "repeat in another notation": (ko, md(KO + ";한화이글스|**대전**|1986년")),
    "gold repeats a row": (gold(EN + ";" + IRON), md(EN)),
    "gold repeats a key, other order": (gold("Name|Year;Cleveland|1885;Harrison|1889;Cleveland|1893"), md("Name|Year;Cleveland|1893;Cleveland|1885;Harrison|1889")),
    "markers": (gold("名|卒年;甲|无;乙|/;丙|없음;丁|N/A"), md("名|卒年;甲|-;乙|;丙|N/A;丁|なし")),
    "keys like markers": (gold("Code|Name;None|Nothing;NULL|Zero;NA|Namibia;nan|Bread"), md("Code|Name;NA|Namibia;nan|Bread;None|Nothing;NULL|Zero")),
    "keys told apart by signs": (gold("Language|Year;C|1972;C++|1985;C#|2000"), md("Language|Year;C#|2000;C|1972;C++|1985")),
    "keys as dates": (gold("日期|事件;2024-03-01|开幕;2024-03-02|闭幕"), md("日期|事件;2024年3月2日|闭幕;2024/3/1|开幕")),
    "misspelt key": (gold("State|Capital;Massachusetts|Boston;Mississippi|Jackson"), md("State|Capital;Massachusets|Boston;Missisippi|Jackson")),
    "one column": (gold("행성;수성;금성"), md("행성;금성;수성")),
    "three-part key": (gold("A|B|C|V;x|2020|men|1;x|2020|women|2;x|2021|men|3", "A", "B", "C"), md("C|B|A|V;men|2021|x|3;women|2020|x|2;men|2020|x|1")),
}  # fmt: skip

# item_f1, column_f1, row_f1, cell_f1
PARTLY = {
    "one missing": (en, md(f"{E}{IRON};{SODIUM}"), (4 / 5, 1, 4 / 5, 4 / 5)),
    "one extra": (ko, md(KO + ";KT 위즈|수원|2013"), (6 / 7, 1, 6 / 7, 6 / 7)),
    "an extra, repeated": (ko, md(KO + ";KT 위즈|수원|2013" * 2), (6 / 7, 1, 6 / 7, 6 / 7)),
    "one wrong": (zh, md(ZH.replace("成都", "重庆")), (1, 5 / 6, 2 / 3, 8 / 9)),
    "one blank": (zh, md(ZH.replace("成都", "")), (1, 10 / 11, 2 / 3, 8 / 9)),
    "unknown in Chinese": (zh, md(ZH.replace("成都", "未知")), (1, 10 / 11, 2 / 3, 8 / 9)),
    "unknown in Korean": (ko, md(KO.replace("대전", "확인 불가")), (1, 10 / 11, 2 / 3, 8 / 9)),
    "unknown in Japanese": (ja, md(JA.replace("仙台市", "不明")), (1, 10 / 11, 2 / 3, 8 / 9)),
    "a short row": (en, md(EN).replace("Na | 11 |", "Na |"), (1, 10 / 11, 2 / 3, 8 / 9)),
    "all blank": (en, md(E + "Iron||;Sodium|-|-;Copper|?|N/A"), (1, 0, 0, 1 / 3)),
    "a year off": (ko, md(KO.replace("1986", "1985")), (1, 5 / 6, 2 / 3, 8 / 9)),
    "a list of guesses": (ko, md(KO.replace("1986", "1985 또는 1986")), (1, 5 / 6, 2 / 3, 8 / 9)),
    "a value for a marker": (gold("Name|Died;Ada|1852;Tim|-"), md("Name|Died;Ada|1852;Tim|2020"), (1, 1 / 2, 1 / 2, 3 / 4)),
    "a column missing": (ja, md("県|地方;愛知県|中部;宮城県|東北;愛媛県|四国"), (1, 2 / 3, 0, 2 / 3)),
    "a missing column of markers": (gold("Name|Died;Tim|-;Sue|-"), md("Name;Tim;Sue"), (1, 0, 0, 1 / 2)),
    "another column in its place": (en, md("Element|Symbol|Mass;Iron|Fe|55.8;Sodium|Na|23;Copper|Cu|63.5"), (1, 2 / 3, 0, 2 / 3)),
    "columns' values swapped": (zh, md(Z + "广东|粤|广州;四川|川|成都;湖南|湘|长沙"), (1, 0, 0, 1 / 3)),
    "unscored cell, wrong neighbour": (gold(EN.replace("Fe", "")), md(EN.replace("26", "62")), (1, 4 / 5, 2 / 3, 7 / 8)),
    "unscored cell in a missing row": (gold(EN.replace("Fe", "")), md(f"{E}{SODIUM};{COPPER}"), (4 / 5, 1, 4 / 5, 6 / 7)),
    "wrong guess first": (en, md(E + "Iron|Ir|26;" + EN[len(E):]), (6 / 7, 5 / 6, 4 / 7, 16 / 21)),
    "wrong guess last": (en, md(EN + ";Iron|Ir|26"), (6 / 7, 1, 6 / 7, 6 / 7)),
    "wrong guess first, spelt otherwise": (zh, md(Z + "广东省|深圳|粤;" + ZH[len(Z):]), (6 / 7, 5 / 6, 4 / 7, 16 / 21)),
    "final worse than its draft": (en, md(EN) + "\nFinal:\n" + md(E + "Iron|Ir|26"), (1 / 2, 1 / 2, 0, 1 / 3)),
    "a false part": (en, md(E + "Gold|Au|79") + "\nMore:\n" + md(EN), (6 / 7, 1, 6 / 7, 6 / 7)),
    "a row with no key": (en, md(EN.replace("Iron", "")), (2 / 3, 1, 2 / 3, 2 / 3)),
    "two members in one key": (en, md(f"{E}Iron or Sodium|Fe|26;{COPPER}"), (2 / 5, 1, 2 / 5, 2 / 5)),
    "grid, wrong round": (grid, md(GRID.replace("부산|제8회", "부산|제6회")), (3 / 4, 1, 3 / 4, 3 / 4)),
    "grid, one round": (grid, md("지역|선거|당선인;서울|8|오세훈;부산|8|오거돈"), (2 / 3, 1 / 2, 1 / 3, 5 / 9)),
    "grid without its second key": (years, md("Country|Champion;Spain|Barcelona;Italy|Napoli"), (0, 0, 0, 0)),
    "gold repeats a key, one given": (gold("Name|Year;Cleveland|1885;Cleveland|1893"), md("Name|Year;Cleveland|1893"), (2 / 3, 1, 2 / 3, 2 / 3)),
    "pivoted, with a year too many": (years, md("Country|2021|2022|2023|Source;Spain|Atletico|Real Madrid|Barcelona|a;Italy||Milan|Roma|b"), (8 / 9, 3 / 4, 2 / 3, 22 / 27)),
    "a heading too many": (years, "## 2021\n" + md("Country|Champion;Spain|Atletico") + "\n## 2023\n" + md("Country|Champion;Spain|Barcelona;Italy|Napoli"), (4 / 7, 1, 4 / 7, 4 / 7)),
    "guesses in bold": (en, md(E + "**Gold**||;**Tin**||;**Iron**||"), (1 / 3, 0, 0, 1 / 9)),
    "a namesake in a short answer": (gold("Name|Year;George Washington|1789;John Adams|1797;Thomas Jefferson|1801"), md("Name|Year;George Washington|1789;John Quincy Adams|1825"), (2 / 5, 1, 2 / 5, 2 / 5)),
    "JSON cut off": (en, "[" + ",".join(objects(EN)[:2]) + ', {"Elem', (4 / 5, 1, 4 / 5, 4 / 5)),
    "JSON lacks a field": (en, "[" + ",".join(objects(EN)).replace(', "Number": "26"', "") + "]", (1, 10 / 11, 2 / 3, 8 / 9)),
}  # fmt: skip

NO_TABLE = [
    "",
    "찾을 수 없습니다.",
    "抱歉，没有找到，请重试。\n谢谢，再见，朋友。",
    "a | b",
    f"<think>{md(EN)}</think>Sorry.",
    "[1, 2]",
    "{}",
]

# The member asked for is absent, and another stands in its place.
OTHERS = [
    ("Alien", "Aliens"), ("John Adams", "John Quincy Adams"), ("George W. Bush", "George H. W. Bush"),
    ("Item 1001", "Item 1002"), ("Henry VII", "Henry VIII"), ("Niger", "Nigeria"), ("Austria", "Australia"),
    ("Slovakia", "Slovenia"), ("Iceland", "Ireland"), ("Gambia", "Zambia"), ("Guinea", "Guinea-Bissau"),
    ("Sudan", "South Sudan"), ("Virginia", "West Virginia"), ("Dominica", "Dominican Republic"), ("Kansas", "Arkansas"),
    ("iPhone 15", "iPhone 15 Pro"), ("Galaxy S24", "Galaxy S24+"), ("Toy Story", "Toy Story 2"), ("Model S", "Model X"),
    ("Manchester City", "Manchester United"), ("Michigan University", "Michigan State University"),
    ("The Matrix", "The Matrix Reloaded"), ("Dune", "Dune: Part Two"), ("Serena Williams", "Venus Williams"),
    ("Ken Griffey Sr.", "Ken Griffey Jr."), ("Daniel Craig", "Danielle Craig"), ("Ytterbium", "Terbium"),
    ("Methanol", "Ethanol"), ("Hepatitis B", "Hepatitis C"), ("AB-1234-X", "AB-1234-Y"),
    ("김민수", "김민서"), ("이재명", "이재용"), ("충청북도", "충청남도"), ("강서구", "강동구"), ("서울대학교", "서울시립대학교"),
    ("양주시", "남양주시"), ("삼성전자", "삼성전기"), ("한국남동발전", "한국남부발전"), ("범죄도시", "범죄도시2"),
    ("王伟", "王玮"), ("张小明", "张晓明"), ("山西", "陕西"), ("北京大学", "北京师范大学"), ("中国银行", "中国建设银行"),
    ("华南理工大学", "华东理工大学"), ("南京站", "南京南站"), ("中国科学院大学", "中国科学技术大学"),
    ("徳川家光", "徳川家康"), ("京都", "東京都"), ("大阪駅", "新大阪駅"), ("2024-03-01", "2024-03-02"), ("10000", "10001"),
]  # fmt: skip
SAME = [
    ("Tchaikovsky", "Tchaikovski"), ("Philippines", "Phillipines"), ("Arnold Schwarzenegger", "Arnold Schwarzeneger"),
    ("Cincinnati", "Cincinatti"), ("São Paulo", "Sao Paulo"), ("John F. Kennedy", "John Kennedy"),
    ("Barack Obama", "Barack Hussein Obama"), ("The Godfather", "Godfather"), ("Apple Inc.", "Apple"),
    ("Liechtenstein", "Lichtenstein"), ("레오나르도 디카프리오", "레오나르도 디캐프리오"), ("충청북도", "충북"),
    ("阿诺德·施瓦辛格", "阿诺·施瓦辛格"), ("ヴェネツィア", "ベネツィア"), ("세종", "세종(世宗)"),
]  # fmt: skip


def score(table, reply):
    return transect.score_table(table[0], reply, key=table[1])


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_answer_succeeds(name):
    result = score(*RIGHT[name])
    assert (result.item_f1, result.cell_f1, result.success) == (1, 1, 1)


@pytest.mark.parametrize("name", PARTLY)
def test_a_partly_right_answer(name):
    table, reply, expected = PARTLY[name]
    result = score(table, reply)
    assert (result.item_f1, result.column_f1, result.row_f1, result.cell_f1) == pytest.approx(expected)
    assert (result.parsed, result.success) == (1, 0)


@pytest.mark.parametrize("reply", NO_TABLE)
def test_no_table(reply):
    assert score(en, reply).parsed == 0


def in_place_of(member, other, mine, theirs):
    rest = "Name|Year;Oslo|1901;Lima|1922;Kathmandu|1943;"
    return score(gold(f"{rest}{member}|{mine}"), md(f"{rest}{other}|{theirs}")).item_f1


@pytest.mark.parametrize(("one", "other"), OTHERS)
def test_another_member_does_not_stand_in(one, other):
    assert (in_place_of(one, other, 1979, 1986), in_place_of(other, one, 1986, 1979)) == (0.75, 0.75)


@pytest.mark.parametrize(("one", "other"), SAME)
def test_another_spelling_is_the_member(one, other):
    assert (in_place_of(one, other, 1979, 1979), in_place_of(other, one, 1979, 1979)) == (1, 1)


@pytest.mark.parametrize(
    ("one", "other"),
    [("George W. Bush", "George H. W. Bush"), ("양주시", "남양주시"), ("南京站", "南京南站"), ("徳川家光", "徳川家康"), ("삼성전자", "삼성전기")],
)  # fmt: skip
def test_a_sibling_is_told_apart_by_its_name_alone(one, other):
    assert (in_place_of(one, other, 1979, 1979), in_place_of(other, one, 1979, "")) == (0.75, 0.75)


def test_a_wrong_value_does_not_undo_a_slip_in_spelling():
    assert in_place_of("Massachusetts", "Massachusets", 1788, 1688) == 1


def test_a_withdrawn_guess_stays_inside_the_unsure_range():
    result = score(gold("Name|Born;John Adams|1735"), md("Name|Born;John Quincy Adams|1767"))
    assert (result.item_f1, result.bounds["item_f1"]) == (0, (0, 1))


def test_values_say_nothing_of_a_key_when_the_answer_is_unreliable():
    table = gold("Name|Born;Ada Byron|1815;Alan Turing|1912;Barack Obama|1961")
    assert score(table, md("Name|Born;Ada Byron|1800;Alan Turing|1900;Barack Hussein Obama|1950")).item_f1 == 1


def test_a_part_that_only_describes_the_member_may_be_reworded():
    rest = "Zoo|Place;Aurora Zoo|Peru;Borealis Park|Chad;Corvus Farm|Laos;Delta Gardens|"
    table = gold(rest + "USA, Reno, NV", "Zoo", "Place")
    assert [score(table, md(rest + place)).item_f1 for place in ("Nevada, USA", "Lyon, France")] == [1, 0.75]


def test_a_reworded_header_is_found_under_reworded_keys():
    table = gold("Year|Town Spending;FY2015|3.69;FY2016|3.85")
    assert score(table, md("Year|Town outlays;Fiscal year 2015|3.688;Fiscal year 2016|3.853")).success == 1

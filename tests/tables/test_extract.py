import pytest

from transect.reasoning import strip_reasoning
from transect.tables.extract import LooseTable, extract_tables, find_tables, raw
from transect.tables.spans import SpanningCell, fill_spans

TREES = (("Tree", "Colour"), (("Ash", "red"), ("Birch", "blue")))
HEAD = "| Tree | Colour |\n|---|---|\n"
BODY = "| Ash | red |\n| Birch | blue |"

FORMS = {
    "no rule": "| Tree | Colour |\n" + BODY,
    "short rule": "| Tree | Colour |\n|-|\n" + BODY,
    "aligned rule": "| Tree | Colour |\n|:-:|--:|\n" + BODY,
    "blank line above the rule": "| Tree | Colour |\n\n|---|---|\n\n" + BODY,
    "rules between rows": HEAD + "| Ash | red |\n|---|---|\n| Birch | blue |\n|---|---|",
    "no closing pipes": "| Tree | Colour\n|---|---\n| Ash | red\n| Birch | blue",
    "no opening pipes": "Tree | Colour |\n---|---|\nAsh | red |\nBirch | blue |",
    "full-width pipes": "｜Tree｜Colour｜\n｜－－｜－－｜\n｜Ash｜red｜\n｜Birch｜blue｜",
    "one full-width pipe": HEAD + "| Ash ｜ red |\n| Birch | blue |",
    "box drawing": "┌──┬──┐\n│ Tree │ Colour │\n├──┼──┤\n│ Ash │ red │\n│ Birch │ blue │\n└──┴──┘",
    "grid": "+--+--+\n| Tree | Colour |\n+==+==+\n| Ash | red |\n+--+--+\n| Birch | blue |\n+--+--+",
    "quoted": "> | Tree | Colour |\n> |---|---|\n> | Ash | red |\n> | Birch | blue |",
    "fences on the table's lines": "```markdown" + HEAD + BODY + "```",
    "tags on the table's lines": "<answer>" + HEAD + BODY + "</answer>",
    "a sentence runs into the header": "Here it is: " + HEAD + BODY,
    "a note runs on from the last row": HEAD + BODY + " That is all.",
    "prose with a pipe right above": "Source: Trees | Atlas\n" + HEAD + BODY,
    "prose with a pipe right below": HEAD + BODY + "\nSource: Trees | Atlas",
    "prose with a pipe further down": HEAD + BODY + "\n\nSource: Trees | Atlas",
    "one line": "| Tree | Colour | |---|---| | Ash | red | | Birch | blue |",
    "line breaks spelt out": (HEAD + BODY).replace("\n", "\\n"),
    "old Mac line ends": (HEAD + BODY).replace("\n", "\r"),
    "repeated header": HEAD + "| Ash | red |\n" + HEAD + "| Birch | blue |",
    "continued with no header": HEAD + "| Ash | red |\n```\nContinued:\n```\n| Birch | blue |",
    "empty header above the real one": "| | |\n|-|-|\n| Tree | Colour |\n" + BODY,
    "ellipses": HEAD + "| Ash | red |\n...\n| … | |\n| ⋮ | ⋮ |\n| Birch | blue |\n| ... (20 more) | ... |",
    "notes of omission": HEAD + BODY + "\n| (이하 생략) | |\n| 以下省略 | - |\n| (remaining rows omitted) |",
    "template row": HEAD + "| {tree} | {colour} |\n" + BODY,
    "JSON Lines": '{"Tree": "Ash", "Colour": "red"}\n{"Tree": "Birch", "Colour": "blue"}',
    "JSON wrapped": '{"result": {"n": 2, "rows": [{"Tree":"Ash","Colour":"red"},{"Colour":"blue","Tree":"Birch"}]}}',
    "JSON split": '{"columns": ["Tree", "Colour"], "data": [["Ash", "red"], ["Birch", "blue"]]}',
    "JSON arrays": '[["Tree", "Colour"], ["Ash", "red"], ["Birch", "blue"]]',
    "JSON by column": '{"Tree": ["Ash", "Birch"], "Colour": ["red", "blue"]}',
    "JSON sloppy": "[{'Tree': 'Ash', Colour: 'red',}, // first\n {“Tree”: “Birch”, 'Colour': 'blue'}, ...]",
    "JSON cut off": '[{"Tree": "Ash", "Colour": "red"}, {"Tree": "Birch", "Colour": "blue"}, {"Tr',
    "JSON with sources": '[{"Tree":"Ash","Colour":{"value":"red","url":"u"}},{"Tree":"Birch","Colour":"blue"}]',
    "Markdown in JSON": '{"answer": "' + (HEAD + BODY).replace("\n", "\\n") + '"}',
    "CSV amid prose": "Sure, here it is:\nTree,Colour\nAsh,red\nBirch,blue\n\nColours vary, of course.",
    "CSV with prose right below": "Tree,Colour\nAsh,red\nBirch,blue\nHope this helps, and ask again!",
    "CSV quoted": '```csv\n"Tree", "Colour"\n"Ash", "red"\n\n"Birch", "blue"\n```',
    "semicolons": "Tree;Colour\nAsh;red\nBirch;blue",
    "HTML unclosed": "<TABLE><tr><td>Tree<td>Colour<tr><td><b>Ash</b><td>red<tr><td>Birch<td>blue",
    "HTML with a title": "<table><tr><th colspan=2>Trees</th></tr><tr><th>Tree</th><th>Colour</th></tr>"
    "<tr><th>Ash</th><td>red</td></tr><tr><th>Birch</th><td>bl&#117;e</td></tr></table>",
}


@pytest.mark.parametrize("reply", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_table(reply):
    assert TREES in find_tables(reply)


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        (r"| a\|b | c |", ("a|b", "c")),
        ("| a|b | c |", ("a|b", "c")),
        ("| `a | b` | c |", ("`a | b`", "c")),
        ("| [a | b](http://x.example) | c |", ("[a | b](http://x.example)", "c")),
        ("| a｜b | c |", ("a｜b", "c")),
        ("| a<br>b | c |", ("a\nb", "c")),
        ("| a\n\nb | c\nd |", ("a\n\nb", "c\nd")),
        ("| a\n | c |", ("a", "c")),
        ("| a | b | surplus |", ("a", "b")),
        ("| a |", ("a", "")),
        ("|| b |", ("", "b")),
        ("| a | cut of", ("a", "cut of")),
        ("| ...And Justice for All | 1988 |", ("...And Justice for All", "1988")),
        ("| a | ... |", ("a", "...")),
        ("| <think> | tag |", ("<think>", "tag")),
    ],
)
def test_cells(row, cells):
    assert find_tables(HEAD + row)[0].rows == (cells,)


def test_titles_that_look_like_remarks_are_rows():
    rows = ("More",), ("...And Justice for All",), ("(500) Days of Summer",)
    assert find_tables("| Title |\n|-|\n" + "".join(f"| {title} |\n" for (title,) in rows))[0].rows == rows


def test_a_known_value_keeps_its_unescaped_pipe():
    assert extract_tables(HEAD + "| Ash | red | pink |", ["red | pink"]).tables[0].rows == (("Ash", "red | pink"),)


def test_a_known_value_keeps_its_pipe_over_several_lines():
    value = "red, \nor | pink"
    assert extract_tables(HEAD + f"| Ash | {value} |", [value]).tables[0].rows == (("Ash", value),)


def test_html_spans():
    (found,) = find_tables(
        "<table><tr><th rowspan=2>Region</th><th colspan=2>Votes</th></tr><tr><th>For</th><th>Against</th></tr>"
        '<tr><td rowspan="2">North</td><td colspan="2">5</td></tr><tr><td>6<sup id=x>[1]</sup></td><td>7</td></table>'
    )
    assert found.header == ("Region", "Votes For", "Votes Against")
    assert found.rows == (("North", "5", "5"), ("North", "6<sup>[1]</sup>", "7"))


def test_spans_leave_gaps_and_end_at_the_last_row():
    rows = [[SpanningCell("a"), SpanningCell("b", rowspan=9, colspan=2)], [], [SpanningCell("c"), SpanningCell("d")]]
    assert list(fill_spans(rows)) == [{0: "a", 1: "b", 2: "b"}, {1: "b", 2: "b"}, {0: "c", 1: "b", 2: "b", 3: "d"}]


def test_json_keeps_numbers_as_written():
    (found,) = find_tables('[{"v": 1.10, "n": null, "tags": ["a", "b"], "s": "\\uc11c\\uc6b8", "e": -1e5}]')
    assert found.rows == (("1.10", "", "a, b", "서울", "-1e5"),)


def test_nested_json_is_a_grid():
    (found,) = find_tables(
        '[{"Region": "North", "polls": [{"Year": 2018, "Won": "Kim"}, {"Year": 2022, "Won": "Lee"}]}]'
    )
    assert found == (("Region", "Year", "Won"), (("North", "2018", "Kim"), ("North", "2022", "Lee")))


def test_csv_quotes_and_thousands():
    (found,) = find_tables('Town,People,Note\nOslo,709,037,"a, b\nc"\nBergen,5,"big one')
    assert found.rows == (("Oslo", "709,037", "a, b\nc"), ("Bergen", "5", '"big one'))


@pytest.mark.parametrize(
    "prose", ["Sorry, no.\nTry again, later.", "a | b", "Hello, world\nFoo, bar", "See [1] and {x}."]
)
def test_prose_is_never_surely_a_table(prose):
    assert all(isinstance(found, LooseTable) for found in find_tables(prose))


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        ("<think>a</think>b", "b"),
        ("<THINKING>a</THINKING>\nb\n<think>c</think>\nd", "b\n\n\nd"),
        ("a\n</think>\nb", "b"),
        ("a</think>b</think>c", "c"),
        ("a</think>b\n</think>\n", "b"),
        ("a\n</think>", ""),
        ("b\n<think>never closed", "b"),
        ("<think>never closed\n<answer>b</answer>", "<answer>b</answer>"),
        ("<think>a</think>\n<answer>b</answer>\n</think>", "<answer>b</answer>"),
        ("Models emit `<think>` and `</think>` tags. ", "Models emit `<think>` and `</think>` tags. "),
        ("A <think> tag opens it.", "A <think> tag opens it."),
        ("◁think▷a◁/think▷b", "b"),
    ],
)
def test_strip_reasoning(reply, kept):
    assert strip_reasoning(reply) == kept


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: "x" * (raw.MAX_CHARACTERS + 1), "characters"),
        (lambda: "x\n" * 1_000_001, "lines"),
        (lambda: HEAD + "|a|b|\n" * (raw.MAX_ROWS + 1), "rows"),
        (lambda: "|a" * 501 + "|\n|-|\n", "columns"),
        (lambda: "<table><tr><td colspan=99999>a<td>b", "columns"),
        (lambda: "|a" * 500 + "|\n|-|\n" + "|b|\n" * 2_001, "cells"),
        (lambda: (HEAD + "\n") * (raw.MAX_TABLES + 1), "tables"),
    ],
)
def test_limits_are_named(make, limit):
    assert extract_tables(make()) == ([], [], (f"too-large:{limit}",))

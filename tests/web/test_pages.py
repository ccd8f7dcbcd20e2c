import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.web.pdf import make_pdf
from transect.tables.extract import find_tables
from transect.web.pages.documents import read_document
from transect.web.pages.html import read_html
from transect.web.pages.passages import find, read_part
from transect.web.protocol import Page, PageError
from transect.web.urls import url_key

URL = "https://example.org/a/page"


def text(html):
    return read_html(html, URL).text


def tables(html):
    return [[list(table.header), *map(list, table.rows)] for table in find_tables(text(html))]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (
            "<tr><th rowspan=2>Region<th colspan=2>Votes<tr><th>2018<th>2022"
            "<tr><td rowspan=2>East<td colspan=2>10<tr><td>11<td>12",
            [["Region", "Votes 2018", "Votes 2022"], ["East", "10", "10"], ["East", "11", "12"]],
        ),
        (
            "<tr><th>A<th>B<th>C<tr><td>1<td rowspan=0>x<td>2<tr><td>3<td>4",
            [["A", "B", "C"], ["1", "x", "2"], ["3", "x", "4"]],
        ),
        (
            "<thead><tr><td rowspan=9>A<td>B</thead><tfoot><tr><td>Sum<td>1</tfoot><tbody><tr><td>a|b<td>1</tbody>",
            [["A", "B"], ["a|b", "1"], ["Sum", "1"]],
        ),
        (
            "<tr><th colspan=99>Title<tr><th>A<th>B<tr><td colspan='x'>1<td>2<tr><td colspan=99>Note",
            [["A", "B"], ["1", "2"], ["Note", "Note"]],
        ),
        ("<tr><td>Name<td>Age<tr><td>Kim<td>3<tr><td>Lee", [["Name", "Age"], ["Kim", "3"], ["Lee", ""]]),
        ("<tr><th>Name<th>Age<tr><th>Kim<td>3", [["Name", "Age"], ["Kim", "3"]]),
        (
            "<tr><th>Area<br>(km<sup>2</sup>)<th>Who<th>Flag<tr>"
            "<td><span style='display:none'>007</span>7<sup class=reference>[1]</sup><td>Kim<br>Lee<td><img alt=Peru>",
            [["Area (km²)", "Who", "Flag"], ["7", "Kim; Lee", "Peru"]],
        ),
        (
            "<tr><th colspan=2>Town<tr><th>Mayor<td>Kim<tr><th colspan=2>Size<tr><th>Area<td>5",
            [["Field", "Value"], ["Mayor", "Kim"], ["Size", ""], ["Area", "5"]],
        ),
        (
            "<tr><th>설립<td>1990<th>대표<td>김하나<tr><th>주소<td colspan=3>서울",
            [["Field", "Value"], ["설립", "1990"], ["대표", "김하나"], ["주소", "서울"]],
        ),
        (
            "<tr><td>Menu<td><table><tr><th>A<th>B<tr><td>1<td>2</table>",
            [["A", "B"], ["1", "2"]],
        ),
    ],
)
def test_tables_come_out_whole(rows, expected):
    assert tables(f"<table>{rows}</table>") == [expected]


def test_a_description_list_is_an_infobox():
    html = "<dl><dt>中文名<dd>青河<dt>长度<dd>12千米</dl>"
    assert tables(html) == [[["Field", "Value"], ["中文名", "青河"], ["长度", "12千米"]]]


def test_links_are_absolute_and_menus_go_last():
    html = """<title> A  title </title><nav><a href="?p=2">Next</a></nav><script>var x</script><!-- note -->
        <h2>Head</h2><p>See <a href="../b (c)#top">the [other] page</a>, <a href="#x">here</a>
        or <a href="javascript:go()">there</a>.</p><ul><li>one<li><b>t</b>wo</ul><div hidden>A tab</div>"""
    assert read_html(html, URL) == Page(
        URL,
        "A title",
        "## Head\n\nSee [the (other) page](https://example.org/b%20%28c%29), here or there.\n\n"
        "- one\n- two\n\nA tab\n\n[Next](https://example.org/a/page?p=2)",
    )


def test_hidden_words_outside_tables_stay_apart():
    assert text("<p>Press <span hidden>Command</span><span hidden>Ctrl</span>now") == "Press Command Ctrl now"


def test_frames_and_refreshes_lead_on():
    assert text("<frameset><frame src=/main></frameset>") == "[Embedded page](https://example.org/main)"
    assert text("<iframe src=/post></iframe><iframe></iframe>") == "[Embedded page](https://example.org/post)"
    assert text("<meta http-equiv=Refresh content='0; URL=/new'>") == "[This page has moved](https://example.org/new)"


def test_escaped_letters_are_spelt_out_only_when_nothing_changes():
    assert text("<a href=/%EC%84%9C%20%EC%9A%B8>a</a>") == "[a](https://example.org/서%20울)"
    assert text("<a href=/%BC%AD%BF%EF>a</a>") == "[a](https://example.org/%BC%AD%BF%EF)"


def test_a_table_in_a_list_is_still_a_table():
    assert tables("<ul><li><table><tr><th>A<th>B<tr><td>1<td>2</table><li>Next</ul>") == [[["A", "B"], ["1", "2"]]]


def test_only_a_saved_page_chooses_its_address():
    html = b'<link rel="canonical" href="https://example.net/x"><p>Text'
    assert read_document(html, URL, "text/html").url == URL
    assert read_document(html, URL, "text/html", saved=True).url == "https://example.net/x"


def test_deep_nesting_and_huge_spans_cost_no_text():
    assert text("<div>" * 3000 + "deep") == "deep"
    blown = text("<table><tr><th>A" + "<tr><td colspan=1000 rowspan=1000>" + "word " * 50 + "<tr><td>x" * 900)
    assert "word" in blown
    assert len(blown) < 10_000


SOUP = """<table> </table> <tr> <td> <th> <td/rowspan=3> <th/colspan=2> <td/colspan=0> <thead> <tfoot> <caption> <dl>
    <dt> <dd> <a/href=x> <a/href=http://[> </a> <pre> <li> <h1> <nav> <sup> <br> <svg> <script> <table/class=infobox>
    <span/hidden> <base/href> <img/alt> | 가 1"""


@given(st.lists(st.sampled_from(SOUP.split()), max_size=40))
def test_any_tag_soup_can_be_read(pieces):
    assert not {"\x1e", "\x1f"} & set(text("".join(pieces)))


KOREAN = "서울특별시는 대한민국의 수도이며 가장 큰 도시이다. 똠방각하"
CHINESE = "北京是中华人民共和国的首都，也是全国的政治和文化中心。朱镕基"
TRADITIONAL = "臺北市是一座歷史悠久的城市，位於臺灣北部的盆地之中。"


@pytest.mark.parametrize(
    ("words", "codec", "header", "meta"),
    [
        (KOREAN, "cp949", "; charset=EUC-KR", ""),
        (KOREAN, "cp949", "", "<meta http-equiv=Content-Type content='text/html; charset=ks_c_5601-1987'>"),
        (KOREAN, "cp949", "", ""),
        (KOREAN, "cp949", "; charset=ISO-8859-1", "<meta charset=euc-kr>"),
        (KOREAN, "utf-8", "", "<meta charset=euc-kr>"),
        (CHINESE, "gbk", "", "<meta charset=gb2312>"),
        (CHINESE, "gbk", "; charset=nonsense", ""),
        (TRADITIONAL, "big5", "; charset=big5", ""),
    ],
)
def test_legacy_encodings(words, codec, header, meta):
    assert read_document(f"{meta}<p>{words}</p>".encode(codec), URL, f"text/html{header}").text == words


def test_pdf():
    page = read_document(make_pdf("Annual report", "Revenue was 12 million."), URL, "application/octet-stream")
    assert (page.title, page.text) == ("Annual report", "Annual report\nRevenue was 12 million.")


@pytest.mark.parametrize(
    ("data", "kind", "why"),
    [
        (b"%PDF-1.4 broken", "", "damaged"),
        (make_pdf(), "application/pdf", "no text"),
        (b"\x89PNG", "image/png", "image/png"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\xff\xfe\0", "", "not text"),
        (b"<script>draw()</script>", "text/html", "JavaScript"),
    ],
)
def test_what_cannot_be_read_says_why(data, kind, why):
    with pytest.raises(PageError, match=why):
        read_document(data, URL, kind)


LONG = read_html(
    "<p>Intro<table><tr><th>Name<th>Size" + "".join(f"<tr><td><a href=/{n}>Lake</a> {n}<td>{n}0" for n in range(300)),
    URL,
)


def test_every_part_of_a_long_table_is_a_table():
    parts = [read_part(LONG, number, size=1000) for number in range(1, read_part(LONG, size=1000).total + 1)]
    found = [table for each in parts for table in find_tables(each.text)]
    assert len(parts) > 10
    assert {tuple(table.header) for table in found} == {("Name", "Size")}
    assert [row[1] for table in found for row in table.rows] == [f"{n}0" for n in range(300)]
    with pytest.raises(PageError, match=f"has {len(parts)}"):
        read_part(LONG, len(parts) + 1, size=1000)


@given(st.text("ab \n", max_size=300), st.integers(5, 50))
def test_parts_lose_nothing(body, size):
    page = Page(URL, "", body)
    parts = [read_part(page, number, size=size).text for number in range(1, read_part(page, size=size).total + 1)]
    assert "".join("".join(parts).split()) == "".join(body.split())
    assert max(map(len, parts)) <= size


def test_find_gives_a_row_with_its_header_and_part():
    (match,) = find(LONG, "LAKE  299", size=1000)
    assert match.text == "| Name | Size |\n| --- | --- |\n| [Lake](https://example.org/299) 299 | 2990 |"
    assert match.part == read_part(LONG, size=1000).total


def test_find_is_literal_and_gives_context():
    page = Page(URL, "", "before\n\n인구 밀도 (a+) is high\n\nafter\n" + "x " * 900 + "needle " + "y " * 900)
    assert [match.text for match in find(page, "인구밀도")] == ["before\n인구 밀도 (a+) is high\nafter"]
    assert find(page, "(a+)") == find(page, "high 인구") == find(page, "인구밀도")
    assert find(page, ".*") == find(page, " ") == []
    (match,) = find(page, "needle")
    assert "x needle y" in match.text
    assert len(match.text) < 700


def test_url_key():
    assert url_key("http://WWW.Example.org:80/%EA%B0%80/#top") == url_key("https://example.org/가")
    distinct = ["example.org/a", "example.org/A", "example.org/a?p=2", "example.org/%B0%A1", "example.org/%B0%A2", "["]
    assert len(set(map(url_key, distinct))) == len(distinct)


def test_find_shows_the_heading_of_a_match_and_never_that_of_the_next_section():
    text = "## Depth\nnorth: 12 m\nmiddle: 20 m\nsouth: 31 m\n## Width\nsouth: 4 km\n"
    text += "## Boats\n| pier | n |\n|---|---|\n| south | 2 |"
    page = Page("http://lake.test/", "Lake", text)
    assert [match.text for match in find(page, "south")] == [
        "## Depth\nmiddle: 20 m\nsouth: 31 m",
        "## Width\nsouth: 4 km",
        "## Boats\n| pier | n |\n|---|---|\n| south | 2 |",
    ]
    assert [match.text for match in find(page, "depth")] == ["## Depth\nnorth: 12 m\nmiddle: 20 m\nsouth: 31 m"]
    assert [match.text for match in find(page, "width south")] == ["## Width\nsouth: 4 km"]

import pytest

from tests.standins.browser import watched
from transect.page.shell import page
from transect.report.formatting import percent

SHAPES = {
    "# A\ntext **b** *c* `d`": "<h3>A</h3><p>text <strong>b</strong> <em>c</em> <code>d</code></p>",
    "- a\n  - b\n- c": "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul>",
    "3. a\n\n4. b": '<ol><li value="3"><p>a</p></li><li value="4"><p>b</p></li></ol>',
    "> a\n> b\n\n---": "<blockquote><p>a<br>b</p></blockquote><hr>",
    "```\n# <b>\n```": "<pre># &lt;b&gt;</pre>",
    "t\na | b\n-|-\n1 \\| 2 | 3": '<p>t</p><div class="scroll"><table><thead><tr><th>a</th><th>b</th></tr></thead>'
    "<tbody><tr><td>1 | 2</td><td>3</td></tr></tbody></table></div>",
    "2 * 3 * 4, snake_case_name": "<p>2 * 3 * 4, snake_case_name</p>",
    "**결론**은": "<p><strong>결론</strong>은</p>",
    "[a](data:text/html,x)": "<p><span>a</span></p>",
}


@pytest.fixture(scope="module")
def renderer(tmp_path_factory, chromium):
    path, problems = tmp_path_factory.mktemp("markdown") / "page.html", []
    script = "Object.assign(window, {markdown, markQuote, percent});"
    path.write_text(page("", None, styles=[], scripts=[script]), "utf-8")
    opened = watched(chromium, problems)
    opened.goto(path.as_uri())
    yield opened
    assert problems == []


def test_the_script_rounds_as_the_overview_does(renderer):
    values = [sign * n / 400 for n in range(401) for sign in (1, -1)]
    assert renderer.evaluate("values => values.map((value) => percent(value))", values) == list(map(percent, values))


def test_shapes(renderer):
    assert {text: renderer.evaluate("text => markdown(text).innerHTML", text) for text in SHAPES} == SHAPES
    links = "text => [...markdown(text).querySelectorAll('a')].map(a => a.href)"
    found = renderer.evaluate(links, "[a](https://a.example/x_(y)), https://b.example/z. 见https://c.example/。")
    assert found == ["https://a.example/x_(y)", "https://b.example/z", "https://c.example/"]


def test_degenerate_text_ends(renderer):
    for unit in (">", "- ", "*a ", "[", "[a](", "| ", "_a ", "\n", " "):
        assert renderer.evaluate("unit => markdown(unit.repeat(20000) + 'end').textContent", unit).endswith("end")


def test_quotes_are_found_across_markup_and_never_invented(renderer):
    marked = "([text, quote]) => markQuote(markdown(text), quote).map(mark => mark.textContent).join('')"
    text = "Intro.\n\nThe **𠮷野 tide** [rises](https://a.example) twice, they say."
    assert renderer.evaluate(marked, [text, "the 𠮷野 tide [rises](https://a.example)"]) == "The 𠮷野 tide rises"
    assert renderer.evaluate(marked, [text, "Intro … they say"]) == "Introthey say"
    assert renderer.evaluate(marked, [text, "the tide falls"]) == ""

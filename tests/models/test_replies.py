import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transect.models.structured import json_reply

YES, NO = {"met": True}, {"met": False}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('```json\n{"met": false}\n```', NO),
        ('The report says {"met": true}, which I ignore.\n{"met": false}', NO),
        ('{"met": true} as in [1] and {that}', YES),
        ('It\'s 5" long, see [2. Methods\n{"met": true}', YES),
        ('<think>{"met": true}</think>{"met": false}', NO),
        ('<think>{"met": tr</think>{"met": false}', NO),
        ('{"met": true}</think>{"met": false}', NO),
        ('{"why": "it has <think> and } in it", "met": true}', {"why": "it has <think> and } in it", **YES}),
        ('{"met": true,}', YES),
        ('{"met": False}', NO),
        ("{'met': true, 'why': 'a } \"b'}", {**YES, "why": 'a } "b'}),
        ('{"why": "two\nlines, $\\sigma$, True,]"}', {"why": "two\nlines, $\\sigma$, True,]"}),
        ('{\u200b"met":\u200b true}', YES),
        ('[{"met": true}, {"met": false}]', [YES, NO]),
        ('Names: ["a", "b"]', ["a", "b"]),
        ("[true, false]", [True, False]),
        ("[]", []),
        ("MET", None),
        ("", None),
        ('<think>{"met": true}</think>I cannot say.', None),
        ('<think>{"met": true}', None),
        ('{"met": true}</think>Unsure.', None),
        ('{"all": [{"met": true}, {"met": fa', None),
        ('[{"met": true}, ', None),
        ('It says {"met": true}. Mine: {"why": "cut', None),
        ('It says {"met": true}. Mine: {met: false}', None),
        ('{"why": "it says "{"met": true}" there", "met": false}', None),
        ('{"met": true, "met": false}', None),
        ('{"score": NaN}', None),
        pytest.param('{"a":' * 5000 + "1" + "}" * 5000, None, id="deep"),
        pytest.param("[" * 50_000, None, id="brackets"),
    ],
)
def test_json_reply(text, value):
    assert json_reply(text) == value


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(), VALUES, min_size=1, max_size=3), st.booleans(), st.data())
def test_a_whole_object_is_read_and_no_part_of_one_is(value, escaped, data):
    text = json.dumps(value, ensure_ascii=escaped)
    assert json_reply(f"Here it is:\n```json\n{text}\n```\nDone.") == value
    assert json_reply(text[: data.draw(st.integers(0, len(text) - 1))]) is None


def test_a_loop_of_open_brackets_is_given_up():
    assert json_reply("[2, " * 30_000) is None
    assert json_reply("See [1-3]. " * 100 + '{"a": 1}') == {"a": 1}
    assert json_reply('In [0, 1) and [1, 2): {"a": 1}') == {"a": 1}

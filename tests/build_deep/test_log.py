import gzip
import json
import traceback

import pytest

from transect.build.deep.log import read_log
from transect.build.deep.settings import LogSettings
from transect.errors import InputError
from transect.files.write_sheet import write_sheet


def read(path, warn=pytest.fail, negative=(), **fields):
    entries = read_log(LogSettings(path, fields, negative), warn)
    return [(entry.query, entry.thumbs_down, entry.follow_up) for entry in entries]


def lines(tmp_path, *records):
    path = tmp_path / "log.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_a_sheet_with_a_mapping(tmp_path, name):
    rows = [["=전세란?", "1", "틀렸어요"], ["second", "5", ""], ["", "1", ""]]
    write_sheet(tmp_path / name, ["질문", "별점", "다음 말"], rows)
    found = read(tmp_path / name, negative=("1", "2"), query="질문", feedback="별점", follow_up="다음 말")
    assert found == [("=전세란?", True, "틀렸어요"), ("second", False, "")]


def test_usual_names_and_values_need_no_mapping(tmp_path):
    values = ["thumbs_down", -1, -1.0, False, "👎", {"rating": "Bad"}, "up", 1, True, None, ""]
    path = lines(tmp_path, *({"Question": "q", "feedback": value, "role": "nurse"} for value in values))
    packed = tmp_path / "log.jsonl.gz"
    packed.write_bytes(gzip.compress(path.read_bytes()))
    assert [down for _, down, _ in read(packed)] == [True] * 6 + [False] * 5


def test_a_dotted_name_reaches_into_json(tmp_path):
    path = lines(tmp_path, {"request": {"turns": [{"q": "first"}]}, "meta": {"vote": 0}})
    assert read(path, negative=("0",), query="request.turns.0.q", feedback="meta.vote") == [("first", True, "")]


CHAT = [
    {"role": "system", "content": "be brief"},
    {"role": "user", "content": [{"type": "text", "text": "first"}, {"type": "image_url", "image_url": {}}]},
    {"role": "assistant", "content": "a", "feedback": "down"},
    {"role": "user", "content": "second"},
    {"role": "tool", "content": "t"},
    {"role": "assistant", "content": "b"},
]
EXPECTED = [("first", True, "second"), ("second", False, "")]


def test_transcripts_in_each_layout(tmp_path):
    assert read(lines(tmp_path, {"messages": CHAT})) == EXPECTED
    assert read(lines(tmp_path, *CHAT)) == [("first", True, ""), ("second", False, "")]
    write_sheet(tmp_path / "log.csv", ["id", "chat"], [["1", json.dumps(CHAT)]])
    assert read(tmp_path / "log.csv", messages="chat") == EXPECTED
    mixed = [message | {"session_id": name} for message in CHAT for name in "ab"]
    assert read(lines(tmp_path, *mixed)) == EXPECTED * 2
    share_gpt = [{"from": who, "value": text} for who, text in [("human", "x"), ("gpt", "y"), ("human", "z")]]
    assert read(lines(tmp_path, {"conversations": share_gpt, "rating": "bad"})) == [("x", False, "z"), ("z", True, "")]


def test_a_later_question_keeps_its_context(tmp_path):
    entries = read_log(LogSettings(lines(tmp_path, {"messages": CHAT})), pytest.fail)
    assert entries[1].earlier == ("first",) and "first" not in repr(entries)


def test_broken_lines_are_skipped_and_not_quoted(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"query": "a"}\n{"secret": 1, "secret": 2}\n{"query": secret}\n{"query": "b"}\n{"query": "secr')
    warnings = []
    assert [query for query, *_ in read(path, warnings.append)] == ["a", "b"]
    assert warnings == [f"{path}: skipped 3 unreadable lines; the first is line 2."]


@pytest.mark.parametrize(
    ("name", "text", "where"),
    [
        ("a.csv", "zebra,zebra\n1,2\n", "line 1"),
        ("a.csv", "query,,feedback\nq,zebra,down\n", "line 2"),
        ("a.csv", "query,feedback\nq,down\nq,down\nq,down,zebra\n", "line 4: the row has 3 cells"),
        ("a.csv", 'query,feedback\n"zebra,down\n', "line 2: a quote"),
        ("a.csv", "zebra crossing,down\nzebra finch,up\n", "no queries were found"),
        ("a.json", '[{"zebra": 1, "zebra": 2}]', "line 1"),
        ("a.json", '[{"query": zebra}]', "not valid JSON"),
        ("a.xlsx", "PK\x03\x04zebra", "cannot be read"),
    ],
)
def test_no_error_quotes_the_log(tmp_path, caplog, name, text, where):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=where) as raised:
        read(tmp_path / name)
    assert "zebra" not in "".join(traceback.format_exception(raised.value)) + caplog.text

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transect.errors import InputError
from transect.files import text
from transect.files.encoding import decode_received, use_encoding
from transect.files.errors import FileError, FileProblem
from transect.files.rows import read_rows
from transect.files.text import read_text
from transect.formats.answers import read_answers

KOREAN = "도시,인구\n서울특별시,941\n똠방각하,2\n"


def saved(tmp_path, data, name="a.csv"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


def as_csv(path):
    rows = [row.fields for row in read_rows(path)]
    return "".join(",".join(cells) + "\n" for cells in [rows[0], *(row.values() for row in rows)])


@pytest.mark.parametrize(
    ("encoding", "content"),
    [
        ("cp949", KOREAN),
        ("utf-16", KOREAN),
        ("gb18030", "城市,人口\n北京市,2189\n乌鲁木齐,405\n"),
        ("big5", "城市,人口\n臺北市,250\n高雄市,273\n"),
        ("cp932", "都市,人口\n東京,1400\nさいたま市,134\n"),
        ("cp1252", "city,n\nSão Paulo,1\nA Coruña,2\nTromsø,3\n"),
        ("cp1251", "city,n\nМосква,1\nКазань,2\n"),
        ("cp1250", "city,n\nŁódź,1\nWrocław,2\nGdańsk,3\n"),
    ],
)
def test_another_encoding_is_detected_and_named(tmp_path, caplog, encoding, content):
    path = saved(tmp_path, content.encode(encoding))
    assert as_csv(path) == read_text(path) == content
    assert f"a.csv: read as {encoding.upper()}" in caplog.text


@pytest.mark.parametrize(
    ("stated", "encoding", "content"),
    [
        ("GBK", "gbk", "season,note\n2019–20,the club’s best\n"),
        ("Shift_JIS", "cp932", "city,n\nロンドン,①\nパリ,3\n"),
        ("euc-kr", "cp949", KOREAN),
        ("latin-1", "cp1252", "a,b\nx,5 €\n"),
        ("koi8-r", "koi8-r", "city,n\nМосква,1\n"),
        ("cp949", "utf-8", KOREAN),
        ("cp1252", "utf-8-sig", KOREAN),
    ],
)
def test_a_stated_encoding_applies_to_files_that_are_not_unicode(tmp_path, caplog, stated, encoding, content):
    path = saved(tmp_path, content.encode(encoding))
    with use_encoding(stated):
        assert as_csv(path) == read_text(path) == content
    assert not caplog.text


@pytest.mark.parametrize("name", ["no-such", "hex", "a\0"])
def test_an_unknown_encoding(name):
    with pytest.raises(InputError, match="unknown encoding"), use_encoding(name):
        pass


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"), max_size=12))
def test_short_utf8_is_never_misread(tmp_path, content):
    assert read_text(saved(tmp_path, content.encode())) == content


@pytest.mark.parametrize("start", ["x", "BMI", "\x1b[1m", "<meta charset=gbk>", "+AGE- ~{ab~}"])
def test_utf8_after_a_long_ascii_start_is_never_misread(tmp_path, caplog, start):
    content = f"{start},n\n" + f"{'x' * 999},1\n" * 400 + "é,2\n"
    assert as_csv(saved(tmp_path, content.encode())) == content
    assert not caplog.text


def test_utf8_beyond_the_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_ENCODING_SAMPLE", 10)
    content = "k,n\n" + "x,1\n" * 9 + "서울,2\n"
    assert as_csv(saved(tmp_path, content.encode())) == content


@pytest.mark.parametrize("read", [as_csv, read_text])
@pytest.mark.parametrize(
    ("data", "stated", "message"),
    [
        (KOREAN.encode("cp949"), "utf-8", "line 1: the line has bytes that are not UTF-8"),
        (KOREAN.encode("cp949") + b"\xff,1\n", "cp949", "line 4: the line has bytes that are not CP949"),
        (KOREAN.encode("utf-16") + b"\0\xd8a\0", "utf-16", "line 4: the line has bytes that are not UTF-16"),
        (KOREAN.encode() + "서".encode()[:2], None, "line 4: the line has bytes that are not UTF-8"),
    ],
)
def test_bytes_that_do_not_fit_are_an_error(tmp_path, read, data, stated, message):
    with use_encoding(stated), pytest.raises(FileError, match=message) as raised:
        read(saved(tmp_path, data))
    assert raised.value.cause is FileProblem.BAD_BYTES
    assert "--encoding" in raised.value.remedy


@pytest.mark.parametrize("name", ["answers.jsonl", "a.md"])
def test_a_reply_with_bad_bytes_is_not_scored(tmp_path, name):
    saved(tmp_path, b'{"id": "a", "response": "x\xff"}\n', name)
    with use_encoding("utf-8"), pytest.raises(FileError, match="not UTF-8"):
        list(read_answers(tmp_path))


def test_a_run_killed_inside_a_character_keeps_its_finished_lines(tmp_path):
    line = json.dumps({"format": 1, "task_id": "a", "response": "서울"}, ensure_ascii=False).encode()
    path = saved(tmp_path, line + b"\n" + line[:-3], "s.jsonl")
    assert [answer.response for _, _, answer in read_answers(path)] == ["서울"]


def test_received_bytes():
    assert decode_received("똠".encode("cp949"), "euc-kr") == "똠"
    assert {decode_received("서울".encode(), name) for name in ("iso-8859-1", "no-such", "hex", "")} == {"서울"}
    assert decode_received("서울".encode() + b"\xff!", "utf-8") == "서울\ufffd!"

"""The check of format versions, and migrations. No real format has a second version yet, so these make one up."""

import sqlite3
from contextlib import closing

import pytest

from transect import Answer, InputError
from transect.store import journal
from transect.store.cache import CallCache
from transect.versions import StoredFormat


def rename_text(fields):
    return {"reply" if name == "text" else name: value for name, value in fields.items()}


def rename_reply(fields):
    return {"response" if name == "reply" else name: value for name, value in fields.items()}


THIRD = StoredFormat("record", 3, {1: rename_text, 2: rename_reply})


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "Oslo"},
        {"format": 1, "text": "Oslo"},
        {"format": 2, "reply": "Oslo"},
        {"format": 3, "response": "Oslo"},
    ],
)
def test_each_earlier_version_is_migrated_in_order(fields):
    assert THIRD.upgrade(fields) == {"format": 3, "response": "Oslo"}


@pytest.mark.parametrize("version", [4, 0, -1, "3", 3.0, True, None])
def test_any_other_version_is_refused_with_its_place(version):
    with pytest.raises(InputError) as refusal:
        THIRD.upgrade({"format": version}, "answers.jsonl", 7)
    assert (refusal.value.path, refusal.value.line) == ("answers.jsonl", 7)
    assert f"format {version}" in refusal.value.problem


def test_a_version_with_a_gap_in_its_migrations_is_refused():
    with pytest.raises(InputError, match="format 1"):
        StoredFormat("record", 3, {1: rename_text}).upgrade({"format": 1})


def test_a_journal_of_mixed_versions_is_read_whole_and_left_unchanged(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "RECORD", THIRD)
    monkeypatch.setattr(journal, "_CURRENT", b'{"format":3,')
    path = tmp_path / "answers.jsonl"
    path.write_text('{"format":1,"task_id":"a","text":"서울"}\n{"format":2,"task_id":"b","reply":"Oslo"}\n', "utf-8")
    with journal.Journal(path) as file:
        file.append(Answer(task_id="c", response="Lima"))
    written = path.read_bytes()
    assert [answer.response for answer in journal.read_journal(path, Answer)] == ["서울", "Oslo", "Lima"]
    assert path.read_bytes() == written


def test_a_journal_or_a_call_cache_of_a_later_version_is_refused(tmp_path):
    (tmp_path / "answers.jsonl").write_text('{"format":12,"task_id":"a","response":""}\n')
    with pytest.raises(InputError, match=r"line 1: .* format 12.* Upgrade Transect"):
        list(journal.read_journal(tmp_path / "answers.jsonl", Answer))
    with closing(sqlite3.connect(tmp_path / "calls.sqlite")) as database:
        database.execute("PRAGMA user_version = 12")
    with pytest.raises(InputError, match=r"format 12.* TRANSECT_CACHE_DIR"):
        CallCache(tmp_path).get("key")

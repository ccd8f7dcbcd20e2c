import asyncio
import logging
import sqlite3
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from pathlib import Path

import pytest

from tests.models.asking import ask, ask_all, numbered, request
from tests.standins.model_server import Fail, ModelServer, Say, script
from transect.errors import InputError
from transect.models.protocol import Message, Request, Tool
from transect.models.session import Models
from transect.models.settings import Price
from transect.store.cache import CallCache, cache_folder

ROOT = Path(__file__).parents[2]


def on_disk():
    return b"".join(path.read_bytes() for path in cache_folder().iterdir())


def test_a_repeat_is_free_but_remembers_what_it_took():
    with ModelServer(script("yes")) as server:
        first = ask(server.spec(), "a secret prompt", prices={"": Price(1, 1)})
        (second,), bill = ask_all(server.spec(), ["a secret prompt"])
        assert Models().get(server.spec()).cached(request("a secret prompt")).text == "yes"
        assert Models().get(server.spec()).cached(request("another")) is None
    assert server.count == 1
    assert (second.message, second.worth) == (first.message, first.usage)
    assert (bill.spent.calls, bill.spent.cached_calls, bill.spent.cost) == (0, 1, 0)
    assert b"secret prompt" not in on_disk()


def test_the_parts_of_a_combined_call_can_be_kept():
    with ModelServer(script("yes")) as server:
        reply, sealed = ask(server.spec(), "a and b"), request("b", private=True)
        Models().get(server.spec()).keep([(request("a"), reply), (sealed, reply)])
        assert ask(server.spec(), "a").text == "yes"
    assert server.count == 1
    assert Models().get(server.spec()).cached(sealed) is None


def test_any_change_is_another_call():
    base = request("ab")
    changed = [
        base,
        request("ab "),
        Request((Message("system", "ab"),)),
        Request((Message("user", "a"), Message("user", "b"))),
        replace(base, scope="pass 2"),
        replace(base, temperature=0.0),
        replace(base, schema={"type": "object"}),
        replace(base, tools=(Tool("t", "d", {"type": "object"}),)),
        replace(base, tools=(Tool("t", "d", {"type": "object"}),), must_answer=True),
    ]
    with ModelServer(script("yes")) as server, ModelServer(script("no")) as other:
        ask_all(server.spec(), changed)
        ask(server.spec(name="another"), base)
        ask(server.spec("openai"), base)
        ask(server.spec(), base, parameters={"seed": 1})
        ask(server.spec() + "?deployment=2", base)
        assert ask(other.spec(), base).text == "no"
    assert server.count == len(changed) + 4


def test_identical_requests_in_flight_share_one_call():
    with ModelServer(script("yes"), delay=0.01) as server:
        replies, bill = ask_all(server.spec(), ["same"] * 5)
    assert [reply.text for reply in replies] == ["yes"] * 5
    assert (server.count, bill.spent.calls, bill.spent.cached_calls) == (1, 1, 4)


def test_without_the_cache_nothing_is_stored():
    with ModelServer(script("yes")) as server:
        assert ask(server.spec(), cache=False).text == "yes"
    assert on_disk() == b""


def test_a_shared_failure_is_billed_once():
    with ModelServer(script(Say("It", finish="length"))) as server:
        errors, _ = ask_all(server.spec(), ["same"] * 3)
    assert [(error.kind, error.reply.usage.calls) for error in errors] == [
        ("cut-off", 1),
        ("cut-off", 0),
        ("cut-off", 0),
    ]


def test_an_unaccepted_reply_is_asked_for_once_more_and_never_kept():
    def accept(reply):
        return reply.text == "good"

    with ModelServer(script("junk", "junk", "junk", "good")) as server:
        assert ask(server.spec(), accept=accept).kind == "unreadable"
        assert b"junk" not in on_disk()
        reply = ask(server.spec(), accept=accept)
    assert (reply.text, reply.usage.calls) == ("good", 2)


def test_a_cached_reply_must_still_be_accepted():
    with ModelServer(script("old", "new")) as server:
        ask(server.spec())
        assert ask(server.spec(), accept=lambda reply: reply.text == "new").text == "new"


@pytest.mark.parametrize("answer", ["the sealed text", Fail(400, "bad: the sealed text"), Fail(500, "the sealed text")])
def test_private_text_reaches_no_error_and_no_file(answer):
    with ModelServer(script("the sealed text", answer)) as server:
        assert ask(server.spec(), request("the sealed text", private=True)).text == "the sealed text"
        error = ask(server.spec(), request("the sealed text", private=True), accept=lambda reply: False)
    assert "sealed text" not in "".join(traceback.format_exception(error))
    assert b"sealed" not in on_disk()


def test_keys_reach_no_error_log_or_file(monkeypatch, caplog):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter-one")
    caplog.set_level(logging.DEBUG)
    with ModelServer(lambda call: "yes" if call.last == "fine" else Fail(401, f"{call.headers} {call.path}")) as server:
        guarded = server.spec().replace("//", "//me:hunter-two@") + "?api-key=hunter-three"
        outcomes = [ask_all(spec, ["fine", "not"]) for spec in (server.spec(), guarded)]
    assert server.calls[0].headers["authorization"] == "Bearer hunter-one"
    assert server.calls[-1].headers["authorization"] == "Basic bWU6aHVudGVyLXR3bw=="
    assert server.calls[-1].path == "/v1/chat/completions?api-key=hunter-three"
    errors = ["".join(traceback.format_exception(error)) for (_, error), _ in outcomes]
    seen = f"{errors} {outcomes} {Models().get(guarded)!r} {caplog.text} {on_disk()}"
    assert "hunter" not in seen
    assert "bWU6aHVudGVy" not in seen


def test_after_a_kill_only_the_calls_in_flight_are_repeated():
    stuck = threading.Event()

    async def respond(call):
        if server.count > 20 and not stuck.is_set():
            if server.count == 24:
                stuck.set()
            await asyncio.sleep(60)
        return "yes"

    code = "import sys; from tests.models.asking import *; ask_all(sys.argv[1], numbered(40), concurrency=4)"
    with ModelServer(respond) as server:
        with subprocess.Popen([sys.executable, "-c", code, server.spec()], cwd=ROOT) as process:
            stuck.wait(120)
            process.kill()
        _, bill = ask_all(server.spec(), numbered(40))
    assert (bill.spent.cached_calls, bill.spent.calls, server.count) == (20, 20, 44)


def test_processes_share_a_new_cache():
    code = (
        "import sys; from transect.store.cache import *; cache = CallCache(cache_folder()); sys.stdin.read()\n"
        "for n in range(300): cache.put({f'{sys.argv[1]}{n}': n, 'both': n})"
    )
    writers = [subprocess.Popen([sys.executable, "-c", code, name], stdin=subprocess.PIPE) for name in "abc"]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    cache = CallCache(cache_folder())
    assert all(cache.get(f"{name}{n}") == n for name in "abc" for n in range(300))
    cache.close()


def test_the_default_folder_is_made_only_when_needed(monkeypatch):
    monkeypatch.delenv("TRANSECT_CACHE_DIR")
    with ModelServer(script("yes")) as server:
        ask(server.spec(), dry_run=True)
        assert not Path(".transect").exists()
        ask(server.spec())
    assert sorted(path.name for path in Path(".transect").iterdir()) == [".gitignore", "calls.sqlite"]


def test_a_damaged_or_later_cache_is_explained():
    path = cache_folder() / "calls.sqlite"
    path.write_text("not a database, " * 50)
    with pytest.raises(InputError, match="Delete it"):
        CallCache(cache_folder()).get("k")
    path.unlink()
    later = sqlite3.connect(path)
    later.execute("PRAGMA user_version = 2")
    later.close()
    with pytest.raises(InputError, match="Upgrade"):
        CallCache(cache_folder()).get("k")

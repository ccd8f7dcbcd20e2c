import asyncio
import random
import socket
import time

import pytest

from tests.models.asking import PROVIDERS, ask, ask_all, numbered, request
from tests.standins.model_server import Fail, ModelServer, script, spec_at
from transect.errors import StopError
from transect.models.protocol import Message, Reply, Request
from transect.models.session import Models
from transect.models.settings import ModelSettings


def test_the_first_call_goes_alone_and_a_bad_key_costs_one_call():
    with ModelServer(script(Fail(401)), delay=0.01) as server:
        errors, _ = ask_all(server.spec(), numbered(50))
    assert server.count == 1
    assert all(isinstance(error, StopError) and "OPENAI_API_KEY" in str(error) for error in errors)


def test_calls_go_at_once_up_to_the_limit():
    async def respond(call):
        while server.count > 1 and server.peak < 5:
            await asyncio.sleep(0.001)
        return "yes"

    with ModelServer(respond, delay=0.005) as server:
        ask_all(server.spec(), numbered(30), concurrency=5, timeout=20)
    assert (server.count, server.peak) == (30, 5)


def test_two_models_share_the_limit():
    async def main():
        async with Models(ModelSettings(concurrency=3)) as models:
            pair = [models.get(server.spec(name=name)) for name in "ab"]
            await asyncio.gather(*(model.ask(request(text)) for text in numbered(10) for model in pair))

    with ModelServer(script("yes"), delay=0.01) as server:
        asyncio.run(main())
    assert server.count == 20
    assert server.peak <= 3


def test_concurrency_shrinks_to_what_the_server_takes():
    busy = 0

    async def respond(call):
        nonlocal busy
        if busy >= 4:
            return Fail(429)
        busy += 1
        await asyncio.sleep(0.02)
        busy -= 1
        return "yes"

    with ModelServer(respond) as server, pytest.MonkeyPatch.context() as patch:
        patch.setattr("transect.backoff.FIRST_WAIT", 0.05)
        replies, _ = ask_all(server.spec(), numbered(100), concurrency=32)
    assert all(isinstance(reply, Reply) for reply in replies)
    assert server.count < 150


def test_retry_after_holds_back_every_call():
    times = []

    def respond(call):
        times.append(time.monotonic())
        return "yes" if len(times) > 1 else Fail(429, headers={"retry-after": "0.3"})

    with ModelServer(respond) as server:
        replies, _ = ask_all(server.spec(), numbered(3))
    assert [reply.text for reply in replies] == ["yes"] * 3
    assert times[1] - times[0] >= 0.3


def test_a_request_is_tried_six_times():
    with ModelServer(script(Fail(500))) as server:
        error = ask(server.spec())
    assert (server.count, error.kind) == (6, "server")


@pytest.mark.parametrize(("status", "kind"), [(429, "rate-limit"), (503, "server")])
def test_one_hopeless_request_does_not_stop_the_others(status, kind):
    with ModelServer(lambda call: Fail(status) if call.last == "question 0" else "yes") as server:
        (error, *replies), _ = ask_all(server.spec(), numbered(20))
    assert (error.kind, isinstance(error, StopError)) == (kind, False)
    assert [reply.text for reply in replies] == ["yes"] * 19


def test_one_hopeless_report_is_not_an_outage():
    report = Message("user", "the report", ends_prefix=True)
    with ModelServer(script(Fail(500))) as server:
        errors, _ = ask_all(server.spec(), [Request((report, Message("user", text))) for text in numbered(16)])
    assert not any(isinstance(error, StopError) for error in errors)


def test_a_server_that_breaks_midway_stops_the_work():
    with ModelServer(script(*["yes"] * 5, Fail(502))) as server:
        outcomes, _ = ask_all(server.spec(), numbered(2000))
    assert server.count < 500
    assert isinstance(outcomes[-1], StopError)


def test_random_failures_lose_nothing():
    draw = random.Random(1)
    failures = [Fail(429), Fail(500), Fail(0), Fail(200, body=b"{")]
    with ModelServer(lambda call: draw.choice(failures) if draw.random() < 0.1 else call.last) as server:
        replies, bill = ask_all(server.spec(), numbered(150))
    assert [reply.text for reply in replies] == numbered(150)
    assert bill.spent.calls == 150 < server.count


def test_a_server_that_only_fails_stops_the_work_early():
    with ModelServer(script(Fail(502))) as server:
        errors, _ = ask_all(server.spec(), numbered(2000))
    assert server.count < 400
    assert isinstance(errors[-1], StopError)


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_address_where_nothing_listens_stops_the_work(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        errors, _ = ask_all(spec_at(f"http://127.0.0.1:{unused.getsockname()[1]}", provider, "a/b"), numbered(500))
    assert all(isinstance(error, StopError) and "cannot connect" in str(error) for error in errors)


def test_a_call_that_hangs_is_tried_twice():
    with ModelServer(script("late"), delay=30) as server:
        error = ask(server.spec(), timeout=0.05)
    assert error.kind == "timeout"
    assert "2 attempts" in str(error)


def test_a_server_that_has_only_ever_hung_stops_the_work_after_four_calls():
    with ModelServer(script("late"), delay=30) as server:
        errors, _ = ask_all(server.spec(), numbered(100), timeout=0.05)
    assert server.count <= 4
    assert all(isinstance(error, StopError) for error in errors)


def test_a_cancelled_call_frees_its_slot_and_those_who_shared_it():
    async def respond(call):
        await asyncio.sleep(30 if server.count == 1 else 0)
        return "yes"

    async def main():
        async with Models(ModelSettings(concurrency=1)) as models:
            model = models.get(server.spec())
            first, twin, queued, other = (asyncio.create_task(model.ask(request(text))) for text in "aabc")
            while not server.count:
                await asyncio.sleep(0.005)
            first.cancel()
            queued.cancel()
            return await asyncio.wait_for(asyncio.gather(twin, other), 20)

    with ModelServer(respond) as server:
        assert [reply.text for reply in asyncio.run(main())] == ["yes", "yes"]

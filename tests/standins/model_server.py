"""A loopback server that stands in for a model provider. It proves mechanics, never quality.

    with ModelServer(lambda call: "MET" if "Seoul" in call.text else Fail(429)) as server:
        cli("score", bench, answers, "--judge", server.spec())
        assert server.count == 3

The function (plain or async) gets a `Call`, and returns a text, a `Say` or a `Fail`.
"""

import asyncio
import importlib
import inspect
import json
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.standins.model_wires import WIRES, Call, Say, Turn

__all__ = ["Call", "Fail", "ModelServer", "Say", "Turn", "in_own_process", "script", "spec_at"]


@dataclass
class Fail:
    """An HTTP error in the provider's own form, or with `body` as it is. Status 0 drops the connection."""

    status: int
    message: str = "the stand-in failed on purpose"
    code: str | None = None
    headers: dict = field(default_factory=dict)
    body: bytes | None = None


def script(*replies):
    """A function that gives these replies in turn, and then the last one for ever."""
    left = list(replies)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


def spec_at(url, provider="openai-chat", name="stand-in"):
    path = {"anthropic": "", "gemini": "", "google": "", "openrouter": "/api/v1"}.get(provider, "/v1")
    return f"{provider}:{name}@{url}{path}"


class ModelServer:
    """Serves from a thread. `calls` holds what it was asked (unless `keep` is off); `peak` is the most at once."""

    def __init__(self, respond, *, delay=0.0, keep=True):
        self.respond, self.delay, self.keep = respond, delay, keep
        self.calls, self.errors = [], []
        self.count = self.peak = self._active = 0
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"

    def spec(self, provider="openai-chat", name="stand-in"):
        return spec_at(self.url, provider, name)

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, kind, error, at):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        if self.errors and kind is None:  # a failed assertion in `respond` must not pass as a provider's outage
            raise self.errors[0]

    def _run(self):
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self):
        server = await asyncio.start_server(self._connection, sock=self._socket, backlog=1024, limit=1 << 20)
        await self._stop.wait()
        server.close()

    async def _connection(self, reader, writer):
        try:
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").rstrip().split("\r\n")
                headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
                data = await reader.readexactly(int(headers.get("content-length", 0)))
                status, extra, body = await self._answer(first.split()[1], headers, data)
                if not status:
                    return
                fields = {"content-type": "application/json", "content-length": len(body), **extra}
                head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
                writer.write(f"HTTP/1.1 {status} Status\r\n{head}\r\n".encode() + body)
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            pass
        finally:
            writer.close()

    async def _answer(self, path, headers, data):
        wire = next((wire for wire in WIRES if path.partition("?")[0].endswith(wire.path)), None)
        if wire is None:
            return 404, {}, b'{"error": {"message": "no such path"}}'
        call = Call(wire.api, path, headers, json.loads(data))
        self.count += 1
        self._active += 1
        self.peak = max(self.peak, self._active)
        if self.keep:
            self.calls.append(call)
        try:
            wire.read(call)
            if self.delay:
                await asyncio.sleep(self.delay)
            reply = self.respond(call)
            if inspect.isawaitable(reply):
                reply = await reply
            if isinstance(reply, Fail):
                body = json.dumps(wire.error(reply)).encode() if reply.body is None else reply.body
                return reply.status, reply.headers, body
            say = (Say(reply) if isinstance(reply, str) else reply).filled(call, len(data))
            return 200, {}, json.dumps(wire.write(say)).encode()
        except Exception as error:
            traceback.print_exc()
            self.errors.append(error)
            return 400, {}, b'{"error": {"message": "the function behind the stand-in raised"}}'
        finally:
            self._active -= 1


@contextmanager
def in_own_process(respond, *, delay=0.0):
    """Serve `respond`, named as "module:function", from another process. Yields the URL, for `spec_at`."""
    command = [sys.executable, "-m", __name__, respond, str(delay)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], text=True, **pipes) as process:
        yield process.stdout.readline().strip()


if __name__ == "__main__":
    from tests.standins import model_server  # whose `Fail` is the one that `respond` returns

    module, _, function = sys.argv[1].partition(":")
    respond = getattr(importlib.import_module(module), function)
    with model_server.ModelServer(respond, delay=float(sys.argv[2]), keep=False) as running:
        print(running.url, flush=True)
        sys.stdin.read()  # ends with the parent

"""The user's system as a command: the task as JSON on stdin, the answer on stdout."""

import asyncio
import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from transect.errors import InputError, ServiceError
from transect.records import Answer, Question
from transect.systems.external.attachments import with_copies
from transect.systems.external.exchange import MAX_REPLY_BYTES, NO_SYSTEM, no_answer, read_reply, task_fields

_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".R", ".jl", ".php", ".jar")
_TRY_AGAIN = "75"  # EX_TEMPFAIL
_NOT_FOUND = ("126", "127")
_ERROR_TAIL = 2000


@dataclass(frozen=True)
class CommandSystem:
    """`line` is the user's own text and goes to the shell as it is. The task's text only ever goes to stdin."""

    line: str
    timeout: float

    async def answer(self, question: Question, repeat: int) -> Answer:
        try:
            with with_copies(question) as given:
                status, output = await self._run(json.dumps(task_fields(given, repeat)).encode() + b"\n")
        except OSError as error:
            raise ServiceError(f"could not start the command: {error.strerror}", "process") from None
        stderr = output.stderr.decode("utf-8", "replace").strip()
        if output.too_large:
            return no_answer(question, repeat, "flood", f"wrote more than {MAX_REPLY_BYTES >> 20} MB")
        if status == "0":
            return read_reply(bytes(output.reply), question, repeat)
        if status == "timeout":
            return no_answer(question, repeat, "timeout", f"no answer in {self.timeout:g} s. {stderr}".strip())
        if not status:
            raise ServiceError(f"the command was stopped from outside. {stderr}".strip(), "process")
        if status == _TRY_AGAIN:
            raise ServiceError(f"the command reported an outage. {stderr}".strip(), "outage")
        if status in _NOT_FOUND and stderr.rpartition("\n")[2].startswith("sh: "):
            raise ServiceError(f"the shell could not run the command ({stderr})", NO_SYSTEM)
        how = f"killed by signal {status[1:]}" if status.startswith("-") else f"exit code {status}"
        return no_answer(question, repeat, "crash", f"{how}. {stderr}".strip())

    async def _run(self, task: bytes) -> tuple[str, "_Output"]:
        our_end, their_end = socket.socketpair()
        with our_end, their_end:
            our_end.setblocking(False)
            # If cancelled, asyncio would kill the supervisor and leave the command running. So ask it to stop.
            supervised = asyncio.create_task(self._supervised(task, our_end, their_end))
            try:
                return await asyncio.shield(supervised)
            except asyncio.CancelledError:
                _ask_to_stop(our_end)
                await asyncio.wait([supervised])
                raise

    async def _supervised(self, task: bytes, our_end: socket.socket, their_end: socket.socket) -> tuple[str, "_Output"]:
        loop = asyncio.get_running_loop()
        process, output = await loop.subprocess_exec(
            lambda: _Output(our_end),
            *(sys.executable, "-I", "-S", _SUPERVISOR, str(their_end.fileno()), str(self.timeout), self.line),
            env={name: value for name, value in os.environ.items() if name != "TRANSECT_PASSPHRASE"},
            pass_fds=[their_end.fileno()],
            start_new_session=True,  # killing the runner's process group must not kill the supervisor
        )
        their_end.close()
        stdin = process.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(task)
        stdin.write_eof()
        status = await loop.sock_recv(our_end, 32)
        await asyncio.wait([output.closed], timeout=30)  # at once, unless an escaped process holds the pipes
        process.close()
        return status.decode(), output


class _Output(asyncio.SubprocessProtocol):
    """Keeps the reply and the end of stderr, in bounded memory."""

    def __init__(self, control: socket.socket) -> None:
        self.reply = bytearray()
        self.stderr = b""
        self.too_large = False
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._control = control

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.stderr = (self.stderr + data)[-_ERROR_TAIL:]
        elif len(self.reply) + len(data) <= MAX_REPLY_BYTES:
            self.reply += data
        elif not self.too_large:
            self.too_large = True
            _ask_to_stop(self._control)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)


def check_command(line: str) -> Path | None:
    """Refuse a command that cannot start, which would otherwise score 0 on every task. Return its file, if known."""
    if os.name != "posix":
        raise InputError("cmd: needs Linux or macOS", remedy="Use py: or an HTTP endpoint, or run under WSL.")
    parsed = _shell("-n", "-c", line)
    if parsed.returncode:
        raise InputError(f"the shell cannot read the command ({parsed.stderr.strip()})", remedy="Check its quotes.")
    try:
        words = shlex.split(line)
    except ValueError:  # valid for the shell, as a here-document is, but beyond this check
        return None
    program = _check_program(words)
    scripts = (Path(os.path.expanduser(word)) for word in words if word.endswith(SCRIPT_SUFFIXES))  # noqa: PTH111
    return next((script for script in scripts if os.path.isfile(script)), program)  # noqa: PTH113 (any length)


def _check_program(words: list[str]) -> Path | None:
    """The program, where it is given by its path."""
    while words and re.match(r"\w+=", words[0]):
        if words[0].startswith("PATH="):
            return None
        words = words[1:]
    if not words:
        raise InputError("cmd: names no command", remedy="Write it as --system 'cmd:python agent.py'.")
    program = os.path.expanduser(words[0])  # noqa: PTH111 (Path would drop a leading ./)
    if re.search(r"[$`(){};|&<>*?]", program):
        return None
    runnable = "/" in program and Path(program).is_file() and os.access(program, os.X_OK)
    if not (runnable if "/" in program else _shell("-c", 'command -v "$0"', program).returncode == 0):
        raise InputError(f"the command {program!r} does not exist or is not executable", remedy="Check --system.")
    if not program.endswith(SCRIPT_SUFFIXES):
        _check_script(words[1:])
    return Path(program) if runnable else None


def _check_script(arguments: list[str]) -> None:
    """If an interpreter's first argument names a script, that file must exist."""
    first = next((word for word in arguments if not word.startswith("-") and word != "run"), "")
    if first.endswith(SCRIPT_SUFFIXES) and not re.search(r"[\s$`*?]", first) and not Path(first).expanduser().is_file():
        raise InputError("the command's script does not exist", path=first, remedy="Check --system.")


def _shell(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["/bin/sh", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)


def _ask_to_stop(control: socket.socket) -> None:
    """The supervisor kills the command when this socket closes."""
    with suppress(OSError):
        control.shutdown(socket.SHUT_WR)

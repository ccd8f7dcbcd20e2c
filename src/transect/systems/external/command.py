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
from transect.systems.external.exchange import MAX_REPLY_BYTES, MISNAMED, no_answer, read_reply, task_fields

_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".R", ".jl", ".php", ".jar")
_TRY_AGAIN = "75"  # EX_TEMPFAIL
_NOT_FOUND = ("126", "127")
_ERROR_TAIL = 2000


@dataclass(frozen=True)
class Command:
    """`line` is the user's own text and goes to the shell as it is. The task's text only ever goes to stdin."""

    line: str
    timeout: float

    async def answer(self, question: Question, repeat: int) -> Answer:
        try:
            report, output = await self._run(json.dumps(task_fields(question, repeat)).encode() + b"\n")
        except OSError as error:
            raise ServiceError(f"could not start the command: {error.strerror}", "process") from None
        errors = output.errors.decode("utf-8", "replace").strip()
        if output.flooded:
            return no_answer(question, repeat, "flood", f"wrote more than {MAX_REPLY_BYTES >> 20} MB")
        if report == "0":
            return read_reply(bytes(output.reply), question, repeat)
        if report == "timeout":
            return no_answer(question, repeat, "timeout", f"no answer in {self.timeout:g} s. {errors}".strip())
        if not report:
            raise ServiceError(f"the command was stopped from outside. {errors}".strip(), "process")
        if report == _TRY_AGAIN:
            raise ServiceError(f"the command reported an outage. {errors}".strip(), "outage")
        if report in _NOT_FOUND and errors.rpartition("\n")[2].startswith("sh: "):
            raise ServiceError(f"the shell could not run the command ({errors})", MISNAMED)
        how = f"killed by signal {report[1:]}" if report.startswith("-") else f"exit code {report}"
        return no_answer(question, repeat, "crash", f"{how}. {errors}".strip())

    async def _run(self, task: bytes) -> tuple[str, "_Output"]:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setblocking(False)
            # Cancelled, asyncio would kill the supervisor outright, and the command would live on. So it is asked.
            supervised = asyncio.create_task(self._supervised(task, ours, theirs))
            try:
                return await asyncio.shield(supervised)
            except asyncio.CancelledError:
                _hang_up(ours)
                await asyncio.wait([supervised])
                raise

    async def _supervised(self, task: bytes, ours: socket.socket, theirs: socket.socket) -> tuple[str, "_Output"]:
        loop = asyncio.get_running_loop()
        process, output = await loop.subprocess_exec(
            lambda: _Output(ours),
            *(sys.executable, "-I", "-S", _SUPERVISOR, str(theirs.fileno()), str(self.timeout), self.line),
            env={name: value for name, value in os.environ.items() if name != "TRANSECT_PASSPHRASE"},
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # a kill aimed at the runner's group must spare the one who cleans up
        )
        theirs.close()
        stdin = process.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(task)
        stdin.write_eof()
        report = await loop.sock_recv(ours, 32)
        await asyncio.wait([output.closed], timeout=30)  # at once, unless a process out of reach holds the pipes
        process.close()
        return report.decode(), output


class _Output(asyncio.SubprocessProtocol):
    """Keeps the reply and the end of stderr, in bounded memory."""

    def __init__(self, line: socket.socket) -> None:
        self.reply = bytearray()
        self.errors = b""
        self.flooded = False
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._line = line

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.errors = (self.errors + data)[-_ERROR_TAIL:]
        elif len(self.reply) + len(data) <= MAX_REPLY_BYTES:
            self.reply += data
        elif not self.flooded:
            self.flooded = True
            _hang_up(self._line)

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
    scripts = (Path(os.path.expanduser(word)) for word in words if word.endswith(_SCRIPT_SUFFIXES))  # noqa: PTH111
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
    first = next((word for word in words[1:] if not word.startswith("-") and word != "run"), "")
    is_script = first.endswith(_SCRIPT_SUFFIXES) and not program.endswith(_SCRIPT_SUFFIXES)
    if is_script and not re.search(r"[\s$`*?]", first) and not Path(first).expanduser().is_file():
        raise InputError("the command's script does not exist", path=first, remedy="Check --system.")
    return Path(program) if runnable else None


def _shell(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["/bin/sh", *arguments], stdin=subprocess.DEVNULL, capture_output=True, text=True)


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_WR)

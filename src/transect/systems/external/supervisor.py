"""Run one command under a time limit, and leave none of its processes behind.

This is a program: `python -I -S supervisor.py SOCKET SECONDS COMMAND`. It is a process of its own so that it can clean
up after a runner that was killed, which it notices when the socket closes. It reports on that socket: "timeout", or the
command's exit code. It starts once for every task, so it imports as little as it can.
"""

import _thread
import os
import select
import signal
import sys

_SET_CHILD_SUBREAPER = 36


def supervise(socket_fd: int, seconds: float, command: str) -> None:
    """Run the command, and write the result to the socket with this file descriptor."""
    os.set_inheritable(socket_fd, False)
    if sys.platform == "linux":
        import ctypes

        # Orphans then become our children. Headless browsers, for one, leave their parent's process group.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores them, and children would inherit that
    child = os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ, setpgroup=0, setsigdef=restored)
    timed_out = False

    def watch() -> None:
        nonlocal timed_out
        events = select.poll()
        events.register(socket_fd, select.POLLIN)
        timed_out = not events.poll(min(seconds * 1000, 2**31 - 1))
        _kill(-child)
        _kill(child)

    def interrupt(number: int, frame: object) -> None:
        raise SystemExit(1)

    signal.signal(signal.SIGTERM, interrupt)
    _thread.start_new_thread(watch, ())
    try:
        ended, status = os.wait()
        while ended != child:
            ended, status = os.wait()
        report = "timeout" if timed_out else str(os.waitstatus_to_exitcode(status))
    finally:
        _kill(-child)
        _kill_orphans()
    os.write(socket_fd, report.encode())


def _kill_orphans() -> None:
    try:
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _children():
                    _kill(pid)
                os.wait()
    except ChildProcessError:
        return


def _children() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):  # noqa: PTH208
        try:
            with open(f"/proc/{name}/stat", "rb") as file:  # noqa: PTH123
                if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):  # it ended meanwhile
            continue
    return found


def _kill(pid: int) -> None:
    try:
        os.kill(pid, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


if __name__ == "__main__":
    supervise(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])

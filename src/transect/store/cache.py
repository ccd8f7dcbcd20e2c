"""The call cache: replies by a hash of their request. It never holds a prompt."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from transect.errors import InputError
from transect.files.atomic import sync_to_disk
from transect.store.group_sync import GroupSync
from transect.versions import CALL_CACHE

_BUSY_TIMEOUT = 30.0  # seconds to wait for another process's write


def cache_folder() -> Path:
    """TRANSECT_CACHE_DIR, or else `.transect` in the working directory."""
    return Path(os.environ.get("TRANSECT_CACHE_DIR") or ".transect").expanduser().absolute()


class CallCache:
    """A SQLite file that several processes may share. Each `put` is committed at once, so a kill loses none."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "calls.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._group_sync = GroupSync(self._sync)

    def get(self, key: str) -> Any:
        """The value under `key`, or None. Reading creates no file."""
        if self._connection is None and not self.path.exists():
            return None
        with self._as_input_error():
            row = self._open().execute("SELECT reply FROM calls WHERE key = ?", (key,)).fetchone()
        try:
            return None if row is None else json.loads(row[0])
        except ValueError:  # a damaged entry is asked for again, and replaced
            return None

    def put(self, entries: Mapping[str, object]) -> None:
        """Store them all, or none."""
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with self._as_input_error(), self._open() as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.executemany("INSERT OR REPLACE INTO calls VALUES (?, ?)", rows)

    async def save(self, entries: Mapping[str, object]) -> None:
        """`put` what was paid for, and wait until it is on the disk."""
        self.put(entries)
        await self._group_sync.wait()

    def _sync(self) -> None:
        # A commit is in SQLite's write-ahead log. SQLite's own `synchronous = FULL` would sync that for each call, and
        # block the others meanwhile. Closing this file drops none of SQLite's locks, which are on the other two.
        with suppress(FileNotFoundError):  # the log is deleted only after its commits are safe in the main file
            sync_to_disk(self.path.with_name(f"{self.path.name}-wal"))

    def prepare(self) -> None:
        """Create the file now, so that a folder that cannot be written is found before a call is paid for."""
        with self._as_input_error():
            self._open()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            folder = self.path.parent
            if not folder.is_dir():
                folder.mkdir(parents=True, exist_ok=True)
                (folder / ".gitignore").write_text("*\n")  # replies quote private reports and gold
            connection = sqlite3.connect(
                self.path, timeout=_BUSY_TIMEOUT, isolation_level=None, check_same_thread=False
            )
            try:
                self._set_up(connection)
            except BaseException:
                connection.close()
                raise
            self._connection = connection
        return self._connection

    def _set_up(self, connection: sqlite3.Connection) -> None:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        is_new = version == 0
        if not is_new:
            CALL_CACHE.check(version, self.path)
        deadline = time.monotonic() + _BUSY_TIMEOUT
        while True:  # SQLite does not wait for the lock that this switch needs
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                break
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        connection.execute("PRAGMA synchronous = NORMAL")
        if is_new:
            connection.execute("CREATE TABLE IF NOT EXISTS calls (key TEXT PRIMARY KEY, reply TEXT NOT NULL)")
            connection.execute(f"PRAGMA user_version = {CALL_CACHE.version}")

    @contextmanager
    def _as_input_error(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            damaged = not isinstance(error, sqlite3.OperationalError)
            remedy = "Delete it" if damaged else "Check the disk's free space and permissions"
            raise InputError(
                f"the call cache cannot be used ({error})",
                path=self.path,
                remedy=f"{remedy}, set TRANSECT_CACHE_DIR to another folder, or pass --no-cache.",
            ) from None

"""Sealed benchmarks: readable questions, and an encrypted copy of the whole benchmark that authenticates them."""

import getpass
import hashlib
import json
import os
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, assert_never

from pydantic import ValidationError

from transect.errors import InputError
from transect.files.atomic import replacing
from transect.files.values import name_key
from transect.formats.native import ABOUT, TASKS
from transect.formats.obfuscation import obfuscate, reveal
from transect.formats.save import json_lines, with_canary
from transect.records import Benchmark, Question, Record, Rubric, ShortAnswer, Table, Task
from transect.versions import BENCHMARK, SEALED_BENCHMARK

SEALED = "gold.sealed"
FILES = (ABOUT, TASKS, SEALED)
PASSPHRASE = "TRANSECT_PASSPHRASE"
# The first line fixes the ciphers and their costs, so that a file cannot ask for more work than these.
_MAGIC_PREFIX = b"transect-sealed-"
_SALT, _NONCE, _CHECKSUM = 16, 12, 32  # sizes in bytes
_SCRYPT_COST = 2**17
_SHORT_PASSPHRASE = 12
# Not `size`, which hints at the number of members, and nothing from `meta`, which may hold anything.
_READABLE_FACETS = ("kind", "language", "as_of", "category", "tier", "source")
_RESTORE = "Get an unchanged copy of the whole folder. Even changed line ends break the seal."


class Questions(Record):
    """A benchmark without its gold. A system under test sees only the `questions`."""

    name: str
    version: str
    content_hash: str
    canary: str
    sealed: bool
    questions: tuple[Question, ...]
    facets: dict[str, dict[str, str]]  # by task id
    hidden_contexts: dict[str, str] = {}  # by task id, for the simulated user; not known while sealed
    follow_ups: dict[str, tuple[str, ...]] | None = None  # by task id; None while sealed
    telling_ids: tuple[str, ...] = ()  # those that name their task's hidden entity; not known while sealed
    do_not_publish: bool = False
    origin: str = ""


def revealing_ids(benchmark: Benchmark) -> tuple[str, ...]:
    """The task ids that give away their task's hidden entity."""
    return tuple(
        task.id
        for task in benchmark.tasks
        if isinstance(task.gold, Table) and task.gold.entity and name_key(task.gold.entity) in name_key(task.id)
    )


def sealed_folder(path: Path) -> Path | None:
    """The sealed benchmark that `path` names, or names a file of."""
    folder = path.parent if path.name in FILES and not path.is_dir() else path
    if (folder / SEALED).exists():
        return folder
    if (folder / ABOUT).is_file() and b'\n  "sealed": true,' in (folder / ABOUT).read_bytes():
        raise InputError(f"the benchmark is sealed, and {SEALED} is missing", path=folder, remedy=_RESTORE)
    return None


def can_open() -> bool:
    """Whether a passphrase is available without asking for one."""
    return bool(os.environ.get(PASSPHRASE))


def cautions(benchmark: Benchmark, passphrase: str) -> Iterator[str]:
    """Warnings about what sealing cannot protect."""
    if len(passphrase) < _SHORT_PASSPHRASE:
        yield "The passphrase is short: whoever has the folder can try guesses without limit."
    if named := revealing_ids(benchmark):
        yield f"Task ids stay readable, and {len(named)} name their task's hidden entity, such as {named[0]!r}."


def ask_passphrase(folder: Path, *, new: bool = False) -> str:
    """The passphrase from the environment, or else from the person at the terminal."""
    if passphrase := os.environ.get(PASSPHRASE):
        return passphrase
    if sys.stdin and sys.stdin.isatty() and (passphrase := getpass.getpass(f"Passphrase for {folder}: ")):
        if new and getpass.getpass("The same again: ") != passphrase:
            raise InputError("the two passphrases differ", remedy="Nothing was written. Try again.")
        return passphrase
    problem = "sealing needs a passphrase" if new else "the benchmark is sealed"
    raise InputError(problem, path=folder, remedy=f"Set {PASSPHRASE}, or run in a terminal to be asked for it.")


def seal(benchmark: Benchmark, folder: Path, passphrase: str) -> Benchmark:
    """Write the sealed folder, and return the benchmark that it opens as."""
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    benchmark = with_canary(benchmark).replace(sealed=True)
    about = benchmark.model_dump(include={"name", "version", "canary", "sealed"})
    about = {"format": BENCHMARK.version} | about | {"content_hash": benchmark.content_hash}
    lines = (
        {"format": BENCHMARK.version}
        | _question_fields(task, benchmark.canary)
        | {"facets": {name: text for name, text in task.replace(meta={}).facets.items() if name in _READABLE_FACETS}}
        | {"canary": benchmark.canary}
        for task in benchmark.tasks
    )
    files = {
        ABOUT: (json.dumps(about, ensure_ascii=False, indent=2) + "\n").encode(),
        TASKS: json_lines(lines).encode(),
    }
    salt, nonce = os.urandom(_SALT), os.urandom(_NONCE)
    secret = zlib.compress(benchmark.model_dump_json(exclude_defaults=True).encode())
    first_line = _MAGIC_PREFIX + b"%d\n" % (2 if any(map(_needs_version_2, benchmark.tasks)) else 1)
    fingerprint = _fingerprint(first_line, files)
    body = first_line + salt + nonce + AESGCM(_derive_key(passphrase, salt)).encrypt(nonce, secret, fingerprint)
    files[SEALED] = body + _checksum(files, body)
    with ExitStack() as stack:  # no file is replaced until all are written
        for name, data in files.items():
            stack.enter_context(replacing(folder / name)).write_bytes(data)
    return benchmark


def _needs_version_2(task: Task) -> bool:
    """Whether the task has anything that a reader of version 1 does not know, and would silently ignore."""
    if task.history or task.attachments or task.hidden_context or task.follow_ups or task.do_not_publish:
        return True
    match task.gold:
        case Table(columns=columns):
            return any(column.rounded for column in columns)
        case Rubric(link=link):
            return link is not None and (link.mean is not None or link.error != 0)
        case ShortAnswer():
            return True
        case _:
            assert_never(task.gold)


def _question_fields(task: Task, canary: str) -> dict[str, Any]:
    """A sealed folder is made to be published, so a question whose plain text may not be is obfuscated again."""
    if task.do_not_publish:
        return {"task_id": task.id, "obfuscated": obfuscate(task.question.model_dump_json(), canary)}
    return task.question.model_dump(mode="json", exclude_defaults=True)


def open_sealed(folder: Path, passphrase: str | None = None) -> Benchmark:
    """Decrypt a sealed benchmark in memory. With no passphrase, it is asked for."""
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    files, first_line, body = _read_verified(folder)
    salt, nonce, secret = body[:_SALT], body[_SALT : _SALT + _NONCE], body[_SALT + _NONCE :]
    key = _derive_key(ask_passphrase(folder) if passphrase is None else passphrase, salt)
    try:
        compressed = AESGCM(key).decrypt(nonce, secret, _fingerprint(first_line, files))
        return Benchmark.model_validate_json(zlib.decompress(compressed))
    except (InvalidTag, ValueError, zlib.error) as error:
        _raise_if_refused(error, folder)
        problem = "the passphrase is wrong, or the benchmark was changed after it was sealed"
        raise InputError(problem, path=folder, remedy=f"Check {PASSPHRASE}.") from None


def sealed_questions(folder: Path) -> Questions:
    """The readable part. Without the passphrase, damage is noticed but a forgery is not."""
    files, _, _ = _read_verified(folder)
    try:
        lines = [json.loads(line) for line in files[TASKS].splitlines()]
        facets = {line["task_id"]: line["facets"] for line in lines}
        questions = [json.loads(reveal(line, "obfuscated")) if "obfuscated" in line else line for line in lines]
        do_not_publish = any("obfuscated" in line for line in lines)
        readable = {"questions": questions, "facets": facets, "do_not_publish": do_not_publish}
        return Questions.model_validate(json.loads(files[ABOUT]) | readable)
    except (ValueError, LookupError, TypeError) as error:
        _raise_if_refused(error, folder)
        raise InputError("the questions were changed after they were sealed", path=folder, remedy=_RESTORE) from None


def _raise_if_refused(error: Exception, folder: Path) -> None:
    """Say so if a record refused its content, such as an attachment whose path leaves the folder."""
    for detail in error.errors() if isinstance(error, ValidationError) else ():
        if isinstance(cause := detail.get("ctx", {}).get("error"), InputError):
            raise InputError(cause.problem, path=folder, remedy="Ask its author for a corrected copy.") from None


def _read_verified(folder: Path) -> tuple[dict[str, bytes], bytes, bytes]:
    """The readable files, and the sealed file's first line and encrypted part."""
    for name in (ABOUT, TASKS):
        if not (folder / name).is_file():
            raise InputError(f"the benchmark is sealed, and {name} is missing", path=folder, remedy=_RESTORE)
    files = {name: (folder / name).read_bytes() for name in (ABOUT, TASKS)}
    data = (folder / SEALED).read_bytes()
    body, checksum = data[:-_CHECKSUM], data[-_CHECKSUM:]
    if _checksum(files, body) != checksum:
        raise InputError("a file was changed or damaged after the benchmark was sealed", path=folder, remedy=_RESTORE)
    first_line, _, encrypted = body.partition(b"\n")
    version = first_line.removeprefix(_MAGIC_PREFIX)[:9]
    SEALED_BENCHMARK.check(int(version) if version.isdigit() else "unknown", folder / SEALED)
    return files, first_line + b"\n", encrypted


def _checksum(files: dict[str, bytes], body: bytes) -> bytes:
    """It only tells damage from a wrong passphrase.

    Every version has version 1's recipe, so that an older Transect asks for an upgrade and does not report damage.
    """
    return hashlib.sha256(_fingerprint(_MAGIC_PREFIX + b"1\n", files) + body).digest()


def _fingerprint(first_line: bytes, files: dict[str, bytes]) -> bytes:
    """What the cipher authenticates besides the gold."""
    return first_line + b"".join(hashlib.sha256(files[name]).digest() for name in (ABOUT, TASKS))


def _derive_key(passphrase: str, salt: bytes) -> bytes:
    from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

    # Hangul and accents reach a program composed on one system and decomposed on another.
    typed = unicodedata.normalize("NFC", passphrase).encode("utf-8", "surrogateescape")
    return Scrypt(salt=salt, length=32, n=_SCRYPT_COST, r=8, p=1).derive(typed)

"""Reading a query log. No message from here quotes the log: not a value, and not a name, which may be a value too."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from transect.build.deep.settings import LogSettings
from transect.errors import InputError
from transect.files.rows import Broken, Row, open_rows
from transect.files.values import find_field, name_key, quoted, to_text

# `domain` is never guessed, since its values are the only part of a log that is copied.
FIELDS: dict[str, tuple[str, ...]] = {
    "query": ("query", "question", "prompt", "user_message", "user_query", "input", "text", "content", "message"),
    "feedback": ("feedback", "user_feedback", "rating", "thumbs", "thumb", "vote"),
    "follow_up": ("follow_up", "follow-up", "next_message"),
    "domain": (),
    "messages": ("messages", "conversation", "conversations", "turns", "transcript"),
    "conversation": ("conversation_id", "session_id", "thread_id", "chat_id"),
    "role": ("role", "from", "speaker", "sender", "author"),
}
NEGATIVE = ("down", "thumbs down", "thumbs-down", "👎", "-1", "false", "no", "bad", "negative", "dislike", "unhelpful")
_USERS = ("user", "human", "customer", "사용자", "用户")
_ASSISTANTS = ("assistant", "gpt", "bot", "ai", "model", "agent", "chatbot")
_CONTEXT = 3  # earlier questions that may be needed to understand one
# The file reader's problems that hold no text from the file. Any other is replaced.
_SAFE = re.compile(
    r"no such file|this is (a folder|not a text file|not a JSON object)|too large: [\w ]+|the workbook has a password"
    r"|a stray quote|a quote that opens here is never closed|the line has bytes that are not [\w-]+, the file's "
    r"encoding|not valid JSON \([\w ',:]+ at column \d+\)|cell [A-Z]+\d+ .*formula with no saved result"
    r"|several sheets hold.*|there is no sheet .*|the row has \d+ cells and the header has \d+"
)


@dataclass(frozen=True, repr=False)
class Entry:
    """One raw query. It lives in memory only."""

    number: int  # its place among the log's queries
    query: str
    earlier: tuple[str, ...] = ()  # the user's last messages before it
    follow_up: str = ""
    thumbs_down: bool = False
    domain: str = ""


class _Turn(NamedTuple):
    by_user: bool
    text: str
    thumbs_down: bool
    domain: str


def read_log(settings: LogSettings, warn: Callable[[str], None]) -> list[Entry]:
    """Every query in the log's order, from rows of queries, rows of transcripts, or rows of single messages."""
    for name in settings.fields.keys() - FIELDS.keys():
        raise InputError(f"--field cannot map {quoted(name)}", remedy=f"It maps {', '.join(FIELDS)}.")
    reader = _Reader(settings)
    entries: list[Entry] = []
    for turns, follow_up in reader.conversations():
        asked = [at for at, turn in enumerate(turns) if turn.by_user and turn.text]
        for place, (at, end) in enumerate(zip(asked, [*asked[1:], len(turns)], strict=False)):
            entries.append(
                Entry(
                    number=len(entries),
                    query=turns[at].text,
                    earlier=tuple(turns[before].text for before in asked[max(place - _CONTEXT, 0) : place]),
                    follow_up=turns[end].text if end < len(turns) else follow_up,
                    thumbs_down=any(turn.thumbs_down for turn in turns[at:end]),
                    domain=next((turn.domain for turn in (*turns[at:end], *turns) if turn.domain), ""),
                )
            )
    if reader.broken:
        warn(f"{settings.path}: skipped {len(reader.broken):,} unreadable lines; the first is line {reader.broken[0]}.")
    for ours, theirs in settings.fields.items():
        if ours not in reader.seen:
            raise InputError(f"no record has the field {quoted(theirs)}", path=settings.path, remedy="Check --field.")
    if not entries:
        remedy = "Name their field with --field query=NAME, or a transcript's with --field messages=NAME."
        raise InputError("no queries were found", path=settings.path, remedy=remedy)
    return entries


class _Reader:
    def __init__(self, settings: LogSettings) -> None:
        self._settings = settings
        self._negative = {name_key(value) for value in settings.negative or NEGATIVE}
        self.seen: set[str] = set()
        self.broken: list[int] = []

    def conversations(self) -> list[tuple[list[_Turn], str]]:
        """Each conversation's turns, and the follow-up to its last question where a field holds it."""
        threads: dict[str, list[_Turn]] = {}
        found: list[tuple[list[_Turn], str]] = []
        for _, fields in self._rows():
            follow_up = _text(self._get(fields, "follow_up"))
            thread = to_text(self._get(fields, "conversation")).strip()
            if messages := self._messages(fields):
                whole = self._turn(fields)._replace(by_user=False)  # a rating of the whole is one of its last answer
                found.append(([*(turn for turn in map(self._message, messages) if turn), whole], follow_up))
            elif turn := self._message(fields, roleless=True):
                if thread and not follow_up and thread in threads:
                    threads[thread].append(turn)
                elif not thread and not turn.by_user and found:
                    found[-1][0].append(turn)
                else:
                    found.append(([turn], follow_up))
                    if thread and not follow_up:
                        threads[thread] = found[-1][0]
        return found

    def _rows(self) -> Iterator[Row]:
        path = self._settings.path
        expect = [*self._settings.fields.values(), *(name for names in FIELDS.values() for name in names)]
        try:
            with open_rows(path, expect=expect, on_broken=self._skip) as file:
                yield from file.rows
            return
        except InputError as error:
            problem, line, remedy = error.problem, error.line, error.remedy
        # Raised out here, so that the reader's own error is not even its context.
        if not _SAFE.fullmatch(problem):
            problem = "this cannot be read (the cause is not shown, since it would quote the log)"
            remedy = "Check that the file is whole, and that each column or field has a name of its own."
        raise InputError(problem, path=path, line=line, remedy=remedy)

    def _skip(self, broken: Broken) -> None:
        self.broken.append(broken.line.number)

    def _messages(self, fields: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        value = self._get(fields, "messages")
        if isinstance(value, str) and value.lstrip().startswith("["):  # JSON in a sheet's cell
            try:
                value = json.loads(value, strict=False)
            except (ValueError, RecursionError):
                return []
        return [message for message in value if isinstance(message, dict)] if isinstance(value, list) else []

    def _message(self, fields: Mapping[str, Any], *, roleless: bool = False) -> _Turn | None:
        """None for a system's or a tool's message. In a row of its own, an unknown role is the user's job title."""
        role = self._get(fields, "role")
        role = name_key(to_text(role.get("role") if isinstance(role, dict) else role))
        if role in _ASSISTANTS:
            return self._turn(fields)._replace(by_user=False, text="")
        if role in _USERS or (roleless and role not in ("system", "developer", "tool", "function")):
            return self._turn(fields)
        return None

    def _turn(self, fields: Mapping[str, Any]) -> _Turn:
        said = self._get(fields, "query")
        if said is None and "query" not in self._settings.fields:
            said = fields.get("value") or fields.get("parts")
        feedback = self._get(fields, "feedback")
        if isinstance(feedback, dict):
            feedback = feedback.get(find_field(feedback, ("rating", "value", "thumbs", "vote", "type")) or "")
        down = name_key(to_text(feedback).removesuffix(".0")) in self._negative
        return _Turn(True, _text(said), down, " ".join(to_text(self._get(fields, "domain")).split()))

    def _get(self, fields: Mapping[str, Any], ours: str) -> Any:
        theirs = self._settings.fields.get(ours)
        if name := find_field(fields, [theirs] if theirs else FIELDS[ours]):
            self.seen.add(ours)
            return fields[name]
        if not theirs or "." not in theirs:
            return None
        value: Any = fields
        for step in theirs.split("."):
            if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            elif isinstance(value, dict) and (name := find_field(value, [step])):
                value = value[name]
            else:
                return None
        self.seen.add(ours)
        return value


def _text(value: object) -> str:
    """A message's words, also where they come as a list of parts. Images and tool results have none."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("parts"))
    return to_text(value).strip() if isinstance(value, str) else ""

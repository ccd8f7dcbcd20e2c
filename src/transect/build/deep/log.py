"""Read a query log. No message from here quotes the log: not a value, and not a field name, which may be a value."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from transect.build.deep.settings import LogSettings
from transect.build.language import ALL_LANGUAGES
from transect.errors import InputError
from transect.files.errors import FileError
from transect.files.rows import BrokenLine, Row, open_rows
from transect.files.values import find_field, name_key, quoted, to_text

# Our name for each field, and the names that logs usually give it.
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
_OTHER_ROLES = ("system", "developer", "tool", "function")  # as the chat APIs name them
_EARLIER_MESSAGES = 3  # how many of the user's earlier messages are kept, to make sense of a query


@dataclass(frozen=True, repr=False)
class LoggedQuery:
    """One raw query. It is only ever held in memory, and its repr shows nothing of it."""

    number: int  # its position among the log's queries
    query: str
    earlier: tuple[str, ...] = ()  # the user's last messages before it
    follow_up: str = ""
    thumbs_down: bool = False
    domain: str = ""


class _LogTurn(NamedTuple):
    by_user: bool
    text: str
    thumbs_down: bool
    domain: str


class _LogConversation(NamedTuple):
    turns: list[_LogTurn]
    follow_up: str  # to its last query, if a field holds it


def read_log(settings: LogSettings, warn: Callable[[str], None]) -> list[LoggedQuery]:
    """Every query in the log's order, from rows of queries, rows of transcripts, or rows of single messages."""
    for name in settings.fields:
        if name not in FIELDS:
            raise InputError(f"--field cannot map {quoted(name)}", remedy=f"It maps {', '.join(FIELDS)}.")
    reader = _LogReader(settings)
    entries: list[LoggedQuery] = []
    for conversation in reader.conversations():
        entries += _queries(conversation, first_number=len(entries))
    if reader.broken:
        warn(f"{settings.path}: skipped {len(reader.broken):,} unreadable lines; the first is line {reader.broken[0]}.")
    for ours, theirs in settings.fields.items():
        if ours not in reader.seen:
            raise InputError(f"no record has the field {quoted(theirs)}", path=settings.path, remedy="Check --field.")
    if not entries:
        remedy = "Name their field with --field query=NAME, or a transcript's with --field messages=NAME."
        raise InputError("no queries were found", path=settings.path, remedy=remedy)
    return entries


def _queries(conversation: _LogConversation, first_number: int) -> Iterator[LoggedQuery]:
    """One for each message of the user. The turns up to the user's next message give it its feedback and domain."""
    turns = conversation.turns
    starts = [index for index, turn in enumerate(turns) if turn.by_user and turn.text]
    texts = [turns[start].text for start in starts]
    for position, (start, end) in enumerate(pairwise([*starts, len(turns)])):
        exchange = turns[start:end]
        yield LoggedQuery(
            number=first_number + position,
            query=texts[position],
            earlier=tuple(texts[max(position - _EARLIER_MESSAGES, 0) : position]),
            follow_up=turns[end].text if end < len(turns) else conversation.follow_up,
            thumbs_down=any(turn.thumbs_down for turn in exchange),
            domain=next((turn.domain for turn in (*exchange, *turns) if turn.domain), ""),
        )


class _LogReader:
    def __init__(self, settings: LogSettings) -> None:
        self._settings = settings
        self._negative = {name_key(value) for value in settings.negative or ALL_LANGUAGES.words("log.thumbs_down")}
        self.seen: set[str] = set()  # our names of the fields that some record has
        self.broken: list[int] = []  # the numbers of the lines that were skipped

    def conversations(self) -> list[_LogConversation]:
        """The log's conversations, in the order in which they start."""
        by_id: dict[str, _LogConversation] = {}
        found: list[_LogConversation] = []
        for _, fields in self._rows():
            follow_up = _text(self._get(fields, "follow_up"))
            chat_id = to_text(self._get(fields, "conversation")).strip()
            if turns := self._transcript(fields):
                found.append(_LogConversation(turns, follow_up))
                continue
            turn = self._message(fields, is_row=True)
            if turn is None:
                continue
            if chat_id and not follow_up:  # one message of a chat that has an id
                if chat_id not in by_id:
                    by_id[chat_id] = _LogConversation([], "")
                    found.append(by_id[chat_id])
                by_id[chat_id].turns.append(turn)
            elif not chat_id and not turn.by_user and found:  # the answer to the row before
                found[-1].turns.append(turn)
            else:
                found.append(_LogConversation([turn], follow_up))
        return found

    def _transcript(self, fields: Mapping[str, Any]) -> list[_LogTurn]:
        """The turns of a record that holds a whole chat. Any other record has none."""
        messages = self._messages(fields)
        if not messages:
            return []
        rating = self._turn(fields)._replace(by_user=False)  # feedback on a whole chat counts for its last answer
        return [*filter(None, map(self._message, messages)), rating]

    def _rows(self) -> Iterator[Row]:
        path = self._settings.path
        expect = [*self._settings.fields.values(), *(name for names in FIELDS.values() for name in names)]
        try:
            with open_rows(path, expect=expect, on_broken=self._skip) as file:
                yield from file.rows
            return
        except InputError as error:
            redacted = _redacted(error, path)
        raise redacted  # outside the handler, so that the reader's own error is not even its context

    def _skip(self, broken: BrokenLine) -> None:
        self.broken.append(broken.line.number)

    def _messages(self, fields: Mapping[str, Any]) -> list[Mapping[str, Any]]:
        value = self._get(fields, "messages")
        if isinstance(value, str) and value.lstrip().startswith("["):  # JSON in a spreadsheet's cell
            try:
                value = json.loads(value, strict=False)
            except (ValueError, RecursionError):
                return []
        return [message for message in value if isinstance(message, dict)] if isinstance(value, list) else []

    def _message(self, fields: Mapping[str, Any], *, is_row: bool = False) -> _LogTurn | None:
        """None for a system's or a tool's message. In a row of its own, an unknown role is the user's job title."""
        role = self._get(fields, "role")
        role = name_key(to_text(role.get("role") if isinstance(role, dict) else role))
        if role in ALL_LANGUAGES.word_set("log.assistant_roles"):
            return self._turn(fields)._replace(by_user=False, text="")
        if role in ALL_LANGUAGES.word_set("log.user_roles") or (is_row and role not in _OTHER_ROLES):
            return self._turn(fields)
        return None

    def _turn(self, fields: Mapping[str, Any]) -> _LogTurn:
        content = self._get(fields, "query")
        if content is None and "query" not in self._settings.fields:
            content = fields.get("value") or fields.get("parts")
        feedback = self._get(fields, "feedback")
        if isinstance(feedback, dict):
            feedback = feedback.get(find_field(feedback, ("rating", "value", "thumbs", "vote", "type")) or "")
        down = name_key(to_text(feedback).removesuffix(".0")) in self._negative
        return _LogTurn(True, _text(content), down, " ".join(to_text(self._get(fields, "domain")).split()))

    def _get(self, fields: Mapping[str, Any], ours: str) -> Any:
        """The value of one of `FIELDS` in a record, or None."""
        theirs = self._settings.fields.get(ours)
        if name := find_field(fields, [theirs] if theirs else FIELDS[ours]):
            self.seen.add(ours)
            return fields[name]
        if not theirs or "." not in theirs:
            return None
        try:
            value = _nested_value(fields, theirs)
        except KeyError:
            return None
        self.seen.add(ours)
        return value


def _nested_value(value: Any, dotted_name: str) -> Any:
    """The value at a name such as `request.turns.0.text`. Raises KeyError if there is none."""
    for step in dotted_name.split("."):
        if isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        elif isinstance(value, dict) and (name := find_field(value, [step])):
            value = value[name]
        else:
            raise KeyError(step)
    return value


def _redacted(error: InputError, path: Path) -> InputError:
    """The file reader's error, with no text from the log in it."""
    if isinstance(error, FileError):
        return error.redacted()
    problem = "this cannot be read (the cause is not shown, since it may quote the log)"
    return InputError(problem, path=path, line=error.line, remedy="Check that the file is complete.")


def _text(value: object) -> str:
    """A message's text, which may come as a list of parts. Images and tool results have none."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value)))
    if isinstance(value, dict):
        return _text(value.get("text") or value.get("parts"))
    return to_text(value).strip() if isinstance(value, str) else ""

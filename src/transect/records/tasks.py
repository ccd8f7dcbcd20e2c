"""Benchmarks, their tasks and their gold."""

import json
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal, assert_never

from pydantic import Field, JsonValue

from transect.errors import InputError
from transect.records.attachments import Attachments
from transect.records.base import Record, digest
from transect.records.messages import ChatMessage, conversation_text

CellKind = Literal["auto", "name", "text", "exact", "enum", "number", "year", "date", "url", "list"]
TaskKind = Literal["wide", "deep", "short"]  # each has a row in `transect.kinds`, and a grader in `score.graders`


class Column(Record):
    """A column of a gold table, and how its cells are compared.

    Attributes:
        name: Its header.
        kind: The type of its values, such as "number" or "date". With "auto" it is inferred.
        aliases: Other headers that mean this column.
        tolerance: The relative difference allowed between numbers, such as 0.05. None takes the default.
        days: How far apart two dates may be.
        host_only: URLs match if their hosts do.
        contains: The answer may be any part of the gold (WideSearch's `in_match`).
        instruction: A rule for the judge about this column.
        volatile: The values are true only on the task's `as_of` date.
        rounded: The numbers may be rounded, so an answer that rounds to one is right, whatever the tolerance.
    """

    name: str
    kind: CellKind = "auto"
    aliases: tuple[str, ...] = ()
    tolerance: float | None = None
    days: int = 0
    host_only: bool = False
    contains: bool = False
    instruction: str = ""
    volatile: bool = False
    rounded: bool = False


class Source(Record):
    """Where a fact was read."""

    url: str
    quote: str = ""
    derived: bool = False  # the quote holds the facts that the value was worked out from, not the value itself


class CellNote(Record):
    """What is known of one gold cell besides its value."""

    row: int
    column: str
    aliases: tuple[str, ...] = ()  # other right answers
    sources: tuple[Source, ...] = ()


class Table(Record):
    """A wide task's gold.

    Attributes:
        columns: Its `Column`s. `names` gives their headers.
        key: The names of the columns that identify a row's member.
        rows: One text for each column. An empty text is unknown, and is not scored.
        notes: Other right answers (`aliases`) and `sources` of single cells, by `row` and `column`.
        entity: The hidden subject that a DeepWideSearch answer must be about.
    """

    columns: tuple[Column, ...]
    key: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    notes: tuple[CellNote, ...] = ()
    entity: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def tier(self) -> str:
        """The difficulty that the table's shape implies."""
        composite_key = len(self.key) > 1
        if len(self.columns) <= 4 and not composite_key:
            return "EASY"
        return "HARD" if len(self.columns) >= 6 and composite_key else "MEDIUM"


class Criterion(Record):
    """One thing that a report does or does not do.

    Attributes:
        id: Unique within its rubric.
        text: What the judge is asked.
        weight: The points for meeting it. A negative criterion describes an error, and meeting it costs points.
        axis: The group of criteria that it is also scored in, if any.
        sources: The `url` and `quote` of each page that supports it.
    """

    id: str
    text: str
    weight: float
    axis: str = ""
    sources: tuple[Source, ...] = ()


class ScoreLink(Record):
    """Maps a shortened rubric's score back to the full rubric's scale."""

    intercept: float  # for the dropped criteria; added only if the report meets some positive criterion
    slope: float
    low: float = 0  # the range of the linked scores of the reports that it was fitted on
    high: float = 1
    mean: float | None = None  # of those scores; None if Transect 0.1.0 fitted it
    error: float = 0  # the root mean square of a linked score's difference from the full one


class Rubric(Record):
    """A deep task's gold: its `criteria`, and a `link` if `transect audit calibrate` shortened it."""

    criteria: tuple[Criterion, ...]
    link: ScoreLink | None = None


class ShortAnswer(Record):
    """A short-answer task's gold.

    Attributes:
        values: The one value, each item of a "set", or the one text that holds all the items of an "unsplit set".
        form: Which of those it is.
        aliases: Other right answers, for any of the `values`.
        tolerance: The relative difference allowed between numbers. With None, only a judge may allow rounding.
    """

    values: tuple[str, ...]
    form: Literal["value", "set", "unsplit set"] = "value"
    aliases: dict[str, tuple[str, ...]] = {}
    tolerance: float | None = None

    @property
    def text(self) -> str:
        """The whole gold as one text, whatever the order of its `values`."""
        return "; ".join(sorted(self.values))


Gold = Table | Rubric | ShortAnswer


class Question(Record):
    """A task without its gold: all that a system may see.

    Attributes:
        task_id, prompt, kind, language, as_of, history, attachments: As in `Task`.
        columns: The headers of the table that is asked for. Empty unless the task is wide.
        key: Those of them that identify a row.
        questions_left: How many more times the system may ask the user. None unless the task has a hidden context.
    """

    task_id: str
    prompt: str
    kind: TaskKind
    language: str = ""
    as_of: str = ""
    columns: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    # Builds store a hash of a question's JSON, so a field that version 0.1.0 lacked is left out of it when empty.
    history: tuple[ChatMessage, ...] = Field(default=(), exclude_if=lambda history: not history)
    attachments: Attachments = Field(default=(), exclude_if=lambda attachments: not attachments)
    questions_left: int | None = Field(default=None, exclude_if=lambda left: left is None)

    @property
    def messages(self) -> list[dict[str, str]]:
        """The history and then the prompt, as chat messages with a `role` and a `content`."""
        return [*(message.model_dump() for message in self.history), {"role": "user", "content": self.prompt}]

    @property
    def text(self) -> str:
        """The history and the prompt as one text."""
        return conversation_text(self.history, self.prompt)

    @property
    def content_hash(self) -> str:
        """A hash of what is asked. An answer stays valid while it is unchanged, whatever happens to the gold."""
        asked = self.model_dump(mode="json", exclude_defaults=True, exclude={"task_id", "language", "attachments"})
        if self.attachments:
            asked["attachments"] = [(each.name, each.sha256) for each in self.attachments]
        return digest(json.dumps(asked, sort_keys=True))

    def given_context(self, hidden_context: str) -> "Question":
        """The question with its task's hidden context after the prompt. Its hash changes when either does."""
        return self.replace(prompt=f"{self.prompt}\n\n{hidden_context}") if hidden_context else self


class Task(Record):
    """A question with its gold.

    Attributes:
        id: Unique within its benchmark.
        prompt: What the system is asked.
        gold: A `Table`, a `Rubric` or a `ShortAnswer`, which makes the task's `kind` "wide", "deep" or "short".
        language: The prompt's, such as "ko".
        as_of: The date on which the gold was true.
        category: Its topic, or a deep task's domain.
        tier: Its difficulty: "EASY", "MEDIUM" or "HARD". If empty, a table's shape decides.
        cross_source: Whether answering takes more than one source. None if unknown.
        approved_by: The person who approved it, if any did.
        do_not_publish: Its authors ask that its plain text be neither posted nor trained on.
        meta: Any further fields, which `--by` can group on.
        history: The messages that came before the prompt, each with a `role` and a `content`.
        attachments: The images, PDFs and sheets that come with the prompt, each an `Attachment`.
        hidden_context: What the user has in mind and did not say. A system learns it only by asking.
        follow_ups: What the user says to each answer in turn, with `--feedback scripted`.
    """

    id: str
    prompt: str
    gold: Gold
    language: str = ""
    as_of: str = ""
    category: str = ""
    tier: str = ""
    cross_source: bool | None = None
    approved_by: str = ""
    do_not_publish: bool = False
    meta: dict[str, JsonValue] = {}
    history: tuple[ChatMessage, ...] = ()
    attachments: Attachments = ()
    hidden_context: str = ""
    follow_ups: tuple[str, ...] = ()

    @property
    def kind(self) -> TaskKind:
        match self.gold:
            case Table():
                return "wide"
            case Rubric():
                return "deep"
            case ShortAnswer():
                return "short"
            case _:
                assert_never(self.gold)

    @property
    def question(self) -> Question:
        question = Question(
            task_id=self.id,
            prompt=self.prompt,
            kind=self.kind,
            language=self.language,
            as_of=self.as_of,
            history=self.history,
            attachments=self.attachments,
            questions_left=0 if self.hidden_context else None,
        )
        if isinstance(self.gold, Table):
            return question.replace(columns=self.gold.names, key=self.gold.key)
        return question

    @property
    def full_request(self) -> str:
        """All that the user wants, as one text for whoever grades an answer. No system may see it."""
        return self.question.given_context(self.hidden_context).text

    @property
    def facets(self) -> dict[str, str]:
        """The fields that results can be grouped on. None of them reveals the gold."""
        facets = {name: str(value) for name, value in self.meta.items() if isinstance(value, str | int | float)}
        facets |= {"kind": self.kind, "language": self.language, "as_of": self.as_of, "category": self.category}
        facets["tier"] = self.tier
        if isinstance(self.gold, Table):
            facets["tier"] = self.tier or self.gold.tier
            facets["size"] = _size_range(len(self.gold.rows))
            facets["source"] = {None: "", True: "cross-source", False: "single-source"}[self.cross_source]
        return {name: value for name, value in facets.items() if value}

    @property
    def content_hash(self) -> str:
        """A hash of what can change an answer or a score. The order of rows and the sources are left out."""
        gold = self.gold.model_dump(mode="json", exclude_defaults=True, exclude={"notes", "rows"})
        match self.gold:
            case Table(rows=rows, notes=notes):
                gold["rows"] = sorted(rows)
                gold["aliases"] = sorted((rows[n.row], n.column, sorted(n.aliases)) for n in notes if n.aliases)
            case Rubric(criteria=criteria):
                gold["criteria"] = sorted((c.id, c.text, c.weight, c.axis) for c in criteria)
            case ShortAnswer(values=values, aliases=aliases):
                gold["values"] = sorted(values)
                gold["aliases"] = {value: sorted(others) for value, others in aliases.items()}
            case _:
                assert_never(self.gold)
        parts = [self.id, self.prompt, self.as_of, gold]
        # A task that uses none of the fields added since version 0.1.0 keeps the hash that it had there.
        conversation = {"history", "hidden_context", "follow_ups"}
        if added := self.model_dump(mode="json", include=conversation, exclude_defaults=True):
            parts.append(added)
        if self.attachments:
            parts.append({"attachments": [(each.name, each.sha256) for each in self.attachments]})
        return digest(json.dumps(parts, sort_keys=True))


def _size_range(rows: int) -> str:
    if rows < 8:
        return "under 8"
    if rows <= 15:
        return "8-15"
    return "16-30" if rows <= 30 else "over 30"


class Benchmark(Record):
    """A named set of tasks, which may be of several kinds.

    Attributes:
        name, version, description: For readers. They are not part of `content_hash`.
        tasks: Its `Task`s. `by_id` looks one up.
        canary: A string that occurs nowhere else, to detect a leaked copy.
        sealed: The gold was decrypted in memory, and must not be written to disk.
        meta: Any further fields, such as how it was built.
    """

    name: str
    tasks: tuple[Task, ...]
    version: str = "1"
    description: str = ""
    canary: str = ""
    sealed: bool = False
    meta: dict[str, JsonValue] = {}

    @cached_property
    def content_hash(self) -> str:
        return digest("".join(sorted(task.content_hash for task in self.tasks)))

    @cached_property
    def by_id(self) -> dict[str, Task]:
        return {task.id: task for task in self.tasks}

    @property
    def do_not_publish(self) -> bool:
        """Whether any task's plain text must be neither posted nor trained on."""
        return any(task.do_not_publish for task in self.tasks)

    @property
    def origin(self) -> str:
        """Where it was downloaded from, as hf:OWNER/NAME@COMMIT. Empty if it was not."""
        origin = self.meta.get("origin")
        return origin if isinstance(origin, str) and origin.startswith("hf:") else ""

    def replace(self, **changes: object) -> "Benchmark":
        # A plain copy would carry the cached hash over to the changed tasks.
        return Benchmark(**{**{name: getattr(self, name) for name in Benchmark.model_fields}, **changes})


def select_ids(
    facets_by_id: Mapping[str, Mapping[str, str]], patterns: Sequence[str] | None = None, limit: int | None = None
) -> list[str]:
    """The task ids that fit any pattern (an id, a glob or FIELD=VALUE), in the benchmark's order, up to `limit`."""
    if limit is not None and limit < 1:
        raise InputError("the limit must be 1 or more")
    chosen: set[str] = set()
    for pattern in patterns or ("*",):
        found = _ids_matching(pattern, facets_by_id)
        if not found:
            raise InputError(f"no task fits {pattern!r}", remedy="Give a task's id, a glob of ids, or FIELD=VALUE.")
        chosen |= found
    return [task_id for task_id in facets_by_id if task_id in chosen][:limit]


def _ids_matching(pattern: str, facets_by_id: Mapping[str, Mapping[str, str]]) -> set[str]:
    if pattern in facets_by_id:
        return {pattern}
    if "=" in pattern:
        field, _, value = pattern.partition("=")
        return {task_id for task_id, facets in facets_by_id.items() if facets.get(field, "").lower() == value.lower()}
    return {task_id for task_id in facets_by_id if fnmatchcase(task_id, pattern)}

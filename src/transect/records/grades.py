"""Decisions about answers, and the scores that follow from them."""

from typing import Literal, NamedTuple, assert_never

from pydantic import Field

from transect.records.answers import Usage
from transect.records.base import Record
from transect.records.messages import Clarification
from transect.records.tasks import TaskKind

Metrics = dict[str, float]  # by name; `transect.kinds` lists them
Bounds = dict[str, tuple[float, float]]  # the lowest and highest that each metric could be
Stage = Literal["no table", "entity", "membership", "cell", "none"]


class Verdict(Record):
    """Whether a report meets one criterion. A person's verdict overrides every judge's.

    Attributes:
        task_id, repeat, turn: The answer that it is about.
        criterion_id: The criterion.
        met: Whether the report does what the criterion describes, be that good or bad.
        judge: The judge's name, or the person's.
        pass_: Which of the judge's passes over the report it is from, from 0. It is stored as `pass`.
        person: Whether a person decided.
        model: The model that answered, as its provider names it.
        explanation: The reason that was given.
        quote: The passage of the report that the judge pointed to.
        flags: Things that were noticed about it, such as "quote-not-found".
    """

    task_id: str
    criterion_id: str
    met: bool
    repeat: int = 0
    turn: int = 1
    judge: str = ""
    pass_: int = Field(default=0, validation_alias="pass", serialization_alias="pass")
    person: bool = False
    model: str = ""
    explanation: str = ""
    quote: str = ""
    flags: tuple[str, ...] = ()


class Doubt(NamedTuple):
    """A question about a table that the rules cannot settle: do these two texts mean the same?

    For a header, `gold` is the column's name and `answer` the reply's header. For a key, they are one part of it.

    A doubt about a table asks instead: does the reply give this table as its answer, or as a part of it? `column` is
    then empty, `gold` lists the gold's column names, and `answer` describes the table and the text above it.
    For a subject, they are the task's hidden entity and the reply. A doubt about "rows" asks which left-over rows are
    which left-over members, and its two texts are hashes of those lists.

    A short answer has one doubt, about "answer": is it right?
    """

    about: Literal["subject", "table", "header", "rows", "key", "cell", "answer"]
    column: str
    gold: str
    answer: str


class Ruling(NamedTuple):
    """A judge's or a person's answer to a `Doubt`. Only a person's overrides a sure rule."""

    match: bool
    by: str
    reason: str = ""
    person: bool = False
    pairs: frozenset[tuple[tuple[str, ...], tuple[str, ...]]] = frozenset()  # on "rows": (gold key, answer's key)


class CellVerdict(Record):
    """The verdict on one cell of a matched row. Key cells have one too, and so do a short answer and its items.

    Attributes:
        row: The row's index in the gold, from 0.
        column: The gold column's name.
        gold, answer: The two texts.
        status: "right", "wrong", "blank", or "unscored" where the gold is unknown.
        rule: The name of the rule that compared them.
        kind: The type that they were compared as, such as "number".
        sure: False if the rules left a doubt that no judge or person has settled.
        by: The judge or person who decided. Empty for a rule.
        person: Whether that was a person.
        reason: The judge's or person's explanation. Most rules give none.
        origin: Where a wrong or blank cell was lost, if the trace shows it.
        supported: Whether a page in the trace contains the answer's value. None if that is unknown.
    """

    row: int
    column: str
    gold: str
    answer: str
    status: Literal["right", "wrong", "blank", "unscored"]
    rule: str
    kind: str = ""
    sure: bool = True
    by: str = ""
    person: bool = False
    reason: str = ""
    origin: Literal["", "never retrieved", "retrieved but misread", "retrieved but left out"] = ""
    supported: bool | None = None


class ExtraRow(Record):
    """A row of an answer that matches no member. `values` follow the gold's columns, and `reason` says why."""

    values: tuple[str, ...]
    reason: str


class Citation(Record):
    """A URL that a report cites, checked against the trace."""

    url: str
    status: Literal["seen", "never opened", "unreachable"]
    claim: str = ""
    supports: bool | None = None  # a judge's view, when one was asked


class Failure(Record):
    """Work that could not be done, through no fault of the system under test. It is retried, never scored.

    Attributes:
        task_id, repeat, turn: The answer that it is about.
        stage: Where it happened: "run", "judge", "verdicts", or a stage of a build.
        kind: A short name for the cause, such as "rate-limit". See `ServiceError`.
        message: The cause, in words.
    """

    task_id: str
    repeat: int = 0
    turn: int = 1
    stage: str
    kind: str
    message: str


class Grade(Record):
    """The result of one answer. With a `failure` it has no metrics, only the bounds that are still possible.

    Attributes:
        task_id, repeat, turn: The answer that it is about.
        kind: The task's.
        metrics: Each metric, as a fraction from 0 to 1.
        bounds: The lowest and highest value of each metric that unsure cells or missing verdicts could change.
        on_tolerance: The share of a table's `row_f1` that comes from rows with a number only near the gold's.
        link_shift, link_error: With a shortened rubric, how far the full rubric's `score` may be from this one:
            systematically, and at random (a standard deviation).
        rule_metrics: A table's or a short answer's metrics before the judge's rulings, when a judge was used.
        judge_metrics: Each judge's own metrics, when there are several.
        verdicts: The `CellVerdict`s of a table or a short answer, or a report's `Verdict`s.
        confidence: The confidence that a short answer states, from 0 to 1.
        passing: If there are several turns, "1" or "0" for whether each criterion or gold cell passes ("-": unscored).
        stage: The earliest stage at which a table failed, or "none".
        headers: The reply's header for each gold column that it has.
        unmatched_columns: The headers of the reply's columns that were matched with no gold column.
        layout_doubts: The open doubts about which table is the answer, about headers, and about unpaired rows' keys.
        missing_rows: The indexes of the gold rows that the reply lacks.
        extra_rows: The reply's rows that match no member.
        citations: Each `url` that a report cites, with its `claim` and whether the agent opened it (`status`).
        flags: Things that were noticed, such as "reasoning-removed", "addresses-judge" or "leak:canary".
        answer_hash: A hash of the reply's text.
        stop, usage, clarification: The answer's. See `Answer`.
        judge_usage: What judging it took.
        served_models: For each judge, the models that its server said had answered.
        failure: Why it has no score, if it has none.
    """

    task_id: str
    repeat: int = 0
    turn: int = 1
    kind: TaskKind
    metrics: Metrics
    bounds: Bounds = {}
    on_tolerance: float = 0.0
    link_shift: float = 0.0
    link_error: float = 0.0
    rule_metrics: Metrics = {}
    judge_metrics: dict[str, Metrics] = {}
    verdicts: tuple[CellVerdict, ...] | tuple[Verdict, ...] = ()
    passing: str = ""
    confidence: float | None = None
    stage: Stage | None = None
    headers: dict[str, str] = {}
    unmatched_columns: tuple[str, ...] = ()
    layout_doubts: tuple[Doubt, ...] = ()
    missing_rows: tuple[int, ...] = ()
    extra_rows: tuple[ExtraRow, ...] = ()
    citations: tuple[Citation, ...] = ()
    flags: tuple[str, ...] = ()
    answer_hash: str = ""
    stop: str = ""
    usage: Usage | None = None
    clarification: Clarification | None = None
    judge_usage: Usage | None = None
    served_models: dict[str, tuple[str, ...]] = {}
    failure: Failure | None = None


class Label(Record):
    """A person's decision on one criterion of a report (`criterion_id`) or on one pair of table texts (`doubt`)."""

    task_id: str
    system: str
    repeat: int = 0
    answer_hash: str = ""  # the label is ignored once the answer changes
    criterion_id: str = ""
    doubt: Doubt | None = None
    value: bool  # met, or a match
    by: str
    note: str = ""


class Estimate(Record):
    """A mean (`value`) with its 95% interval (`low` to `high`). With only one task, both ends are None."""

    value: float
    low: float | None = None
    high: float | None = None


class Signature(Record):
    """All that a score depends on besides the answer. Scores are compared only if their signatures agree."""

    benchmark: str  # its content hash
    scorer: str  # the version of the rules and the arithmetic
    settings: dict[str, str] = {}
    judges: tuple[str, ...] = ()  # of reports
    prompt: str = ""  # a hash of their prompt
    protocol: str = ""
    table_judges: tuple[str, ...] = ()
    table_prompt: str = ""
    short_judges: tuple[str, ...] = ()
    short_prompt: str = ""

    def panel(self, kind: TaskKind) -> tuple[str, ...]:
        """The judges of one kind of task."""
        match kind:
            case "wide":
                return self.table_judges
            case "deep":
                return self.judges
            case "short":
                return self.short_judges
            case _:
                assert_never(kind)

    def parts(self) -> dict[str, str]:
        """The parts that are set, by the names under which they are printed."""
        has_judges = self.judges or self.table_judges or self.short_judges
        parts = {
            "bench": self.benchmark,
            "scorer": self.scorer,
            "table-judge": "+".join(self.table_judges),
            "table-prompt": self.table_prompt,
            "short-judge": "+".join(self.short_judges),
            "short-prompt": self.short_prompt,
            "judge": "+".join(judge or "unnamed" for judge in self.judges) if has_judges else "none",
            "prompt": self.prompt,
            "protocol": self.protocol,
            **dict(sorted(self.settings.items())),
        }
        return {name: value for name, value in parts.items() if value}

    def __str__(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in self.parts().items())

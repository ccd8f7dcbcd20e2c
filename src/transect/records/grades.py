"""Decisions about answers, and the scores that follow from them."""

from typing import Literal, NamedTuple

from pydantic import Field

from transect.records.answers import Usage
from transect.records.base import Record
from transect.records.tasks import TaskKind

Metrics = dict[str, float]
Bounds = dict[str, tuple[float, float]]
Stage = Literal["no table", "entity", "membership", "cell", "none"]


class Verdict(Record):
    """Whether a report meets one criterion. A person's verdict overrides every judge's."""

    task_id: str
    criterion_id: str
    met: bool
    repeat: int = 0
    judge: str = ""
    pass_: int = Field(default=0, validation_alias="pass", serialization_alias="pass")
    person: bool = False  # `judge` then names the person
    model: str = ""  # the model that really answered
    explanation: str = ""
    quote: str = ""
    flags: tuple[str, ...] = ()


class Doubt(NamedTuple):
    """A question about a table that the rules cannot settle: do these two texts mean the same?

    For a header, `gold` is the column's name and `answer` the reply's header. For a key, they are one part of it.
    """

    about: Literal["header", "key", "cell"]
    column: str
    gold: str
    answer: str


class Ruling(NamedTuple):
    """A judge's or a person's answer to a `Doubt`. Only a person's overrides a sure rule."""

    match: bool
    by: str
    reason: str = ""
    person: bool = False


class CellVerdict(Record):
    """One cell of a matched row, keys included."""

    row: int  # in the gold
    column: str
    gold: str
    answer: str
    status: Literal["right", "wrong", "blank", "unscored"]
    rule: str
    kind: str = ""  # the kind that the cell was compared as
    sure: bool = True
    by: str = ""  # the judge or person who decided; empty for a rule
    person: bool = False
    reason: str = ""
    origin: Literal["", "never retrieved", "retrieved but misread", "retrieved but left out"] = ""
    supported: bool | None = None  # whether a page in the trace bears the answer's value


class ExtraRow(Record):
    """A row of an answer that matches no member. `values` follow the gold's columns."""

    values: tuple[str, ...]
    reason: str


class Citation(Record):
    """A URL that a report cites, checked against the trace."""

    url: str
    status: Literal["seen", "never opened", "unreachable"]
    claim: str = ""
    supports: bool | None = None  # a judge's view, when one was asked


class Failure(Record):
    """Work that could not be done through no fault of the system under test. It is retried, never scored."""

    task_id: str
    repeat: int = 0
    stage: str  # "run", "judge", "verdicts", a gate's name, ...
    kind: str
    message: str


class Grade(Record):
    """The result of one answer. With a `failure` it has no metrics, only the bounds that are still possible."""

    task_id: str
    repeat: int = 0
    kind: TaskKind
    metrics: Metrics
    bounds: Bounds = {}  # how far unsure cells or missing verdicts could move a metric
    rule_metrics: Metrics = {}  # before any judge, when one was used
    judge_metrics: dict[str, Metrics] = {}  # each judge's own, when there are several
    verdicts: tuple[CellVerdict, ...] | tuple[Verdict, ...] = ()
    stage: Stage | None = None  # the earliest stage at which a table failed
    headers: dict[str, str] = {}  # the reply's header for each gold column that it has
    missing_rows: tuple[int, ...] = ()  # in the gold
    extra_rows: tuple[ExtraRow, ...] = ()
    citations: tuple[Citation, ...] = ()
    flags: tuple[str, ...] = ()  # such as "reasoning-removed", "addresses-judge", "leak:canary"
    answer_hash: str = ""
    stop: str = ""
    usage: Usage | None = None  # the system's
    judge_usage: Usage | None = None
    failure: Failure | None = None


class Label(Record):
    """A person's decision on one criterion of a report (`criterion_id`) or on one pair of table texts (`doubt`)."""

    task_id: str
    system: str
    repeat: int = 0
    answer_hash: str = ""  # a label lapses when the answer changes
    criterion_id: str = ""
    doubt: Doubt | None = None
    value: bool  # met, or a match
    by: str
    note: str = ""


class Estimate(Record):
    """A mean with its 95% interval. One task gives no interval."""

    value: float
    low: float | None = None
    high: float | None = None


class Signature(Record):
    """All that a score depends on besides the answer. Scores compare only under like signatures."""

    benchmark: str  # its content hash
    scorer: str
    settings: dict[str, str] = {}
    judges: tuple[str, ...] = ()  # of reports
    prompt: str = ""  # a hash of their prompt
    protocol: str = ""
    table_judges: tuple[str, ...] = ()
    table_prompt: str = ""

    def panel(self, kind: TaskKind) -> tuple[str, ...]:
        return self.judges if kind == "deep" else self.table_judges

    def parts(self) -> dict[str, str]:
        parts = {"bench": self.benchmark, "scorer": self.scorer}
        parts |= {"table-judge": "+".join(self.table_judges), "table-prompt": self.table_prompt}
        parts["judge"] = "+".join(judge or "unnamed" for judge in self.judges) or ("" if self.table_judges else "none")
        parts |= {"prompt": self.prompt, "protocol": self.protocol, **dict(sorted(self.settings.items()))}
        return {name: value for name, value in parts.items() if value}

    def __str__(self) -> str:
        return "|".join(f"{name}:{value}" for name, value in self.parts().items())

"""The immutable types that the stages pass to each other and store. Import them from this package.

    tasks.py    what is asked: `Benchmark`, `Task`, its `Gold`, and the `Question` that a system sees
    messages.py the `ChatMessage`s of a task's history, and an answer's `Clarification`
    attachments.py  the files that come with a task: `Attachment`
    answers.py  what a system did: `Answer`, its `AnswerId`, trace and usage
    grades.py   what was decided: `Grade`, its verdicts, `Failure`, `Label`, `Estimate` and `Signature`
    looks.py    the plan of a run that may stop early: `StoppingDesign`

Their field names are stored in users' files, so a field is never renamed.
"""

from transect.records.answers import Answer, AnswerId, Step, Usage
from transect.records.attachments import Attachment
from transect.records.base import Record, digest, object_schema
from transect.records.grades import (
    Bounds,
    CellVerdict,
    Citation,
    Doubt,
    Estimate,
    ExtraRow,
    Failure,
    Grade,
    Label,
    Metrics,
    Ruling,
    Signature,
    Stage,
    Verdict,
)
from transect.records.looks import Look, StoppingDesign
from transect.records.messages import ChatMessage, Clarification, conversation_text
from transect.records.tasks import (
    Benchmark,
    CellKind,
    CellNote,
    Column,
    Criterion,
    Gold,
    Question,
    Rubric,
    ScoreLink,
    ShortAnswer,
    Source,
    Table,
    Task,
    TaskKind,
    select_ids,
)

__all__ = [
    "Answer",
    "AnswerId",
    "Attachment",
    "Benchmark",
    "Bounds",
    "CellKind",
    "CellNote",
    "CellVerdict",
    "ChatMessage",
    "Citation",
    "Clarification",
    "Column",
    "Criterion",
    "Doubt",
    "Estimate",
    "ExtraRow",
    "Failure",
    "Gold",
    "Grade",
    "Label",
    "Look",
    "Metrics",
    "Question",
    "Record",
    "Rubric",
    "Ruling",
    "ScoreLink",
    "ShortAnswer",
    "Signature",
    "Source",
    "Stage",
    "Step",
    "StoppingDesign",
    "Table",
    "Task",
    "TaskKind",
    "Usage",
    "Verdict",
    "conversation_text",
    "digest",
    "object_schema",
    "select_ids",
]

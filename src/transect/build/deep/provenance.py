"""What a deep task records of its own making, in `meta`, and the data card's counts of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from pydantic import ValidationError

from transect.build.deep.lint import lint_rubric
from transect.records import Record, Rubric, Task

FACTS = "factual-accuracy"
# Each axis with the lowest and the highest weight that DRACO gives on it.
AXES = {
    FACTS: (-500, 20),
    "breadth-and-depth-of-analysis": (-100, 10),
    "presentation-quality": (-50, 20),
    "citation-quality": (-150, 10),
}
DIMENSIONS = ("persona", "output_format", "sources", "time", "entities", "geography")
_BUILT = "built"


class Saturation(Record):
    score: float
    system: str
    judge: str
    task: str  # the content hash of the version that was tested


class Marks(Record):
    draft: str = ""  # the content hash of the first version
    augmented: dict[str, str] = {}  # the words of that version's prompt that fix each dimension
    hardened: int = 0
    saturation: Saturation | None = None


def marks_of(task: Task) -> Marks:
    try:
        return Marks.model_validate(task.meta.get(_BUILT))
    except ValidationError:  # a task that was made another way
        return Marks()


def marked(task: Task, **changes: object) -> Task:
    marks = marks_of(task).replace(**changes)
    return task.replace(meta=task.meta | {_BUILT: marks.model_dump(mode="json", exclude_defaults=True)})


def saturation_of(task: Task) -> Saturation | None:
    """The test's result, unless the task has changed since."""
    test = marks_of(task).saturation
    return test if test and test.task == task.content_hash else None


def new_ids(used: Iterable[str]) -> Iterator[str]:
    """Criterion ids beyond those in use, so that an old verdict does not fit a new criterion."""
    numbers = [int(name[1:]) for name in used if re.fullmatch(r"c\d{1,9}", name)]
    return (f"c{number}" for number in count(max(numbers, default=0) + 1))


def rubric_facts(tasks: Sequence[Task]) -> dict[str, str]:
    """The card's lines that a review can change."""
    built = [(task, task.gold) for task in tasks if isinstance(task.gold, Rubric) and marks_of(task).draft]
    if not built:
        return {}
    criteria = [criterion for _, rubric in built for criterion in rubric.criteria]
    faults = sum(criterion.weight < 0 for criterion in criteria)
    flagged = sum(len({flaw.criterion_id for flaw in lint_rubric(rubric.criteria)}) for _, rubric in built)
    marks = [marks_of(task) for task, _ in built]
    tested = sum(saturation_of(task) is not None for task, _ in built)
    hardened = sum(bool(mark.hardened) for mark in marks)
    return {
        "Criteria": f"{len(criteria):,}, of which {faults:,} describe faults and the lint flags {flagged:,}",
        "Tasks augmented": ", ".join(f"{name} {sum(name in mark.augmented for mark in marks)}" for name in DIMENSIONS),
        "Saturation test": f"{tested:,} of {len(built):,} tasks were tested as they stand; {hardened:,} were hardened",
    }

"""How a deep task was made, as its `meta["built"]` records it, and the data card's lines about that."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from pydantic import ValidationError

from transect.build.deep.lint import lint_rubric
from transect.build.deep.natural import augmented_form
from transect.records import Record, Rubric, Task

FACTUAL_AXIS = "factual-accuracy"
# Each axis with the lowest and the highest weight that DRACO gives on it.
AXES = {
    FACTUAL_AXIS: (-500, 20),
    "breadth-and-depth-of-analysis": (-100, 10),
    "presentation-quality": (-50, 20),
    "citation-quality": (-150, 10),
}
# The ways in which the augment stage makes a question specific: three of context, then three of scope.
DIMENSIONS = ("persona", "output_format", "sources", "time", "entities", "geography")
_META_KEY = "built"


class SaturationResult(Record):
    """What a system scored on one version of a task."""

    score: float
    system: str
    judge: str
    task: str  # the content hash of the version that was tested


class Provenance(Record):
    """The content of `task.meta["built"]`."""

    draft: str = ""  # the content hash of the first version
    augmented: dict[str, str] = {}  # the words of that version's prompt that fix each dimension
    hardened: int = 0  # how many times
    saturation: SaturationResult | None = None


def provenance_of(task: Task) -> Provenance:
    """The task's provenance, which is empty if `build deep` did not make it."""
    try:
        return Provenance.model_validate(task.meta.get(_META_KEY))
    except ValidationError:
        return Provenance()


def with_provenance(task: Task, **changes: object) -> Task:
    """The task with these fields of its provenance changed."""
    provenance = provenance_of(task).replace(**changes)
    return task.replace(meta=task.meta | {_META_KEY: provenance.model_dump(mode="json", exclude_defaults=True)})


def saturation_of(task: Task) -> SaturationResult | None:
    """The saturation test's result, unless the task has changed since."""
    test = provenance_of(task).saturation
    return test if test and test.task == augmented_form(task).content_hash else None


def new_ids(used: Iterable[str]) -> Iterator[str]:
    """Criterion ids beyond those in use, so that an old verdict does not fit a new criterion."""
    numbers = [int(name[1:]) for name in used if re.fullmatch(r"c\d{1,9}", name)]
    return (f"c{number}" for number in count(max(numbers, default=0) + 1))


def rubric_facts(tasks: Sequence[Task]) -> dict[str, str]:
    """The data card's lines that a review can change."""
    built = [(task, task.gold) for task in tasks if isinstance(task.gold, Rubric) and provenance_of(task).draft]
    if not built:
        return {}
    criteria = [criterion for _, rubric in built for criterion in rubric.criteria]
    negative = sum(criterion.weight < 0 for criterion in criteria)
    flagged = sum(len({problem.criterion_id for problem in lint_rubric(rubric.criteria)}) for _, rubric in built)
    provenance = [provenance_of(task) for task, _ in built]
    tested = sum(saturation_of(task) is not None for task, _ in built)
    hardened = sum(bool(one.hardened) for one in provenance)
    natural = sum(bool(task.hidden_context) for task, _ in built)
    augmented = Counter(name for one in provenance for name in one.augmented)
    return {
        "Criteria": f"{len(criteria):,}, of which {negative:,} are negative and the lint flags {flagged:,}",
        "Tasks augmented": ", ".join(f"{name} {augmented[name]}" for name in DIMENSIONS),
        "Natural form": f"{natural:,} tasks hold the augmented prompt as their hidden context" if natural else "",
        "Saturation test": f"{tested:,} of {len(built):,} tasks were tested as they stand; {hardened:,} were hardened",
    }

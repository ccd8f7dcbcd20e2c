"""One grader for each kind of task.

    base.py     the `Grader` protocol, and the `Bundle` of answers that a grader is given
    table.py    wide tasks: a reply's table against a gold table
    report.py   deep tasks: a report against a rubric
    short.py    short-answer tasks: a final answer against one value or a set
    panel.py    the judges of one command

Each grader applies people's labels, which override the judges: for a criterion, in `rubrics.score.deciding_verdicts`.

To add a kind of task, write its grader and return it from `grader_for`.
"""

from typing import assert_never

from transect.records import Grade, TaskKind, Verdict
from transect.score.graders.base import Bundle, GradeLine, Grader
from transect.score.graders.panel import Panel
from transect.score.graders.report import ReportGrader
from transect.score.graders.short import ShortGrader
from transect.score.graders.table import TableGrader
from transect.score.served_models import served_models_of


def grader_for(kind: TaskKind) -> Grader:
    """The grader of a kind of task."""
    match kind:
        case "wide":
            return TableGrader()
        case "deep":
            return ReportGrader()
        case "short":
            return ShortGrader()
        case _:
            assert_never(kind)


def grade_bundle(bundle: Bundle) -> list[GradeLine]:
    """Grade a bundle without calling a model. It can run in another process or on a cluster."""
    return bundle.to_lines(_with_served_models(grade, {}) for grade in grader_for(bundle.task.kind).grade(bundle))


async def judge_bundle(bundle: Bundle, panel: Panel) -> list[GradeLine]:
    """Grade a bundle with judges, and record which models answered for them."""
    from transect.models.served import collect_served_models

    with collect_served_models() as served:
        grades = await grader_for(bundle.task.kind).grade_with_judges(bundle, panel)
    # The answers of a bundle share their calls, so each grade names the models of all.
    names = {judge: tuple(sorted(served[model])) for judge, model in panel.table_judges.items() if model in served}
    return bundle.to_lines(_with_served_models(grade, names) for grade in grades)


def _with_served_models(grade: Grade, of_bundle: dict[str, tuple[str, ...]]) -> Grade:
    """A report's verdicts name their own models, saved verdicts too."""
    verdicts = [verdict for verdict in grade.verdicts if isinstance(verdict, Verdict)]
    served = served_models_of(verdicts) or of_bundle
    return grade.replace(served_models=served) if served else grade

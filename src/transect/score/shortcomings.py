"""Grade one answer in the middle of a run, and list what it lost points on, for the model that writes feedback."""

from transect.display import truncate
from transect.errors import InputError, ServiceError
from transect.records import Answer, AnswerId, Grade, select_ids
from transect.score.graders import grade_bundle, judge_bundle
from transect.score.graders.base import Bundle, Submission
from transect.score.graders.panel import Panel
from transect.score.job import ScoreJob
from transect.score.losses import Loss, losses
from transect.score.signature import sign
from transect.store.journal import to_line

_MAX_SHORTCOMINGS = 40
_MAX_LENGTH = 600  # characters of each


class AnswerGrading:
    """Grades as a scoring job will, so that the job finds the judge's calls in the cache."""

    def __init__(self, job: ScoreJob, panel: Panel | None) -> None:
        self.benchmark, self._panel = job.benchmark, panel
        chosen = select_ids({task.id: task.facets for task in job.benchmark.tasks}, job.tasks, job.limit)
        if not panel and any(job.benchmark.by_id[task_id].kind == "deep" for task_id in chosen):
            raise InputError("themes for a report come from the criteria that it failed", remedy="Add --judge MODEL.")
        parts = sign(job.benchmark, panel, {task.kind for task in job.benchmark.tasks}).parts()
        self.description = " ".join(parts[name] for name in ("table-judge", "judge", "protocol") if name in parts)

    async def shortcomings(self, answer: Answer) -> list[str]:
        """A line for each loss, the costliest first. They quote the gold. Raises `ServiceError` if the judge fails."""
        task = self.benchmark.by_id[answer.task_id]
        if task.kind == "short":  # any theme would tell the system that its answer is wrong
            return []
        bundle = Bundle(task, [Submission("", AnswerId.of(answer), to_line(answer))])
        (graded,) = await judge_bundle(bundle, self._panel) if self._panel else grade_bundle(bundle)
        grade = Grade.model_validate_json(graded.line)
        if grade.failure:
            if self._panel and self._panel.stopped:
                raise self._panel.stopped
            raise ServiceError(grade.failure.message, grade.failure.kind)
        costliest = sorted(losses(grade, task), key=lambda loss: -loss.weight)
        return [truncate(_describe(loss), _MAX_LENGTH) for loss in costliest[:_MAX_SHORTCOMINGS]]


def _describe(loss: Loss) -> str:
    """A cell's right value is left out: the writer has no use for it."""
    parts = (loss.groups["reason"], loss.subject, loss.answer and f"the answer has {loss.answer}")
    return "; ".join(filter(None, parts))

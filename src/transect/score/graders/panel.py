"""The judges of one command, and the names under which their verdicts are saved."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from transect.errors import ServiceError, StopError
from transect.records import Failure, Grade, Usage, digest
from transect.rubrics.score import mean_metrics

if TYPE_CHECKING:  # scoring without a judge loads no model code
    from transect.judges.rubric import RubricProtocol
    from transect.models.protocol import Model
    from transect.models.session import Models


class Panel:
    """One or more judges. Each grades every answer, and a score is the mean of theirs.

    `judges` and `table_judges` are the same models. Their names can differ, because a name includes the parameters
    that are sent, and the protocol for reports may set the temperature.
    """

    def __init__(self, models: "Models", specs: Sequence[str], protocol: "RubricProtocol") -> None:
        found = [models.get(spec) for spec in specs]
        self.judges = _by_name(found, protocol.temperature)  # of reports
        self.table_judges = _by_name(found, None)  # of tables and short answers
        self.protocol = protocol
        self.stopped: StopError | None = None  # the first error after which no call can succeed

    def record_failure(self, grade: Grade, error: ServiceError, prefix: str = "") -> Failure:
        """The failure of a grade whose judge raised `error`. A `StopError` is also kept in `stopped`."""
        if isinstance(error, StopError):
            self.stopped = self.stopped or error
        message = f"{prefix}{error}"
        return Failure(task_id=grade.task_id, repeat=grade.repeat, stage="judge", kind=error.kind, message=message)


def panel_grade(by_judge: Mapping[str, Grade]) -> Grade:
    """One grade from several judges' grades: the mean of their scores, with the first judge's verdicts."""
    grades = list(by_judge.values())
    if len(grades) == 1:
        return grades[0]
    lows = mean_metrics([grade.metrics | {name: low for name, (low, _) in grade.bounds.items()} for grade in grades])
    highs = mean_metrics([grade.metrics | {name: high for name, (_, high) in grade.bounds.items()} for grade in grades])
    bounds = {name: (lows[name], highs[name]) for name in lows}
    merged = grades[0].replace(judge_usage=sum((grade.judge_usage or Usage() for grade in grades), Usage()))
    for grade in grades:
        if grade.failure:
            return merged.replace(metrics={}, bounds=bounds, failure=grade.failure)
    row_scores = [grade.metrics.get("row_f1", 0.0) for grade in grades]
    on_tolerance = sum(grade.on_tolerance * score for grade, score in zip(grades, row_scores, strict=True))
    return merged.replace(
        on_tolerance=on_tolerance and on_tolerance / sum(row_scores),
        metrics=mean_metrics([grade.metrics for grade in grades]),
        bounds={name: (low, high) for name, (low, high) in bounds.items() if low != high},
        judge_metrics={judge: grade.metrics for judge, grade in by_judge.items()},
    )


def _by_name(models: Sequence["Model"], temperature: float | None) -> Mapping[str, "Model"]:
    """Each distinct judge. Two servers may use one model name, such as "local": a hash of the address is then added."""
    distinct = {(_judge_name(model, temperature), model.endpoint): model for model in models}
    names = [name for name, _ in distinct]
    return {
        name if names.count(name) == 1 else f"{name}@{digest(endpoint)[:6]}": distinct[name, endpoint]
        for name, endpoint in sorted(distinct)
    }


def _judge_name(model: "Model", temperature: float | None) -> str:
    """A judge's name in verdicts and signatures: the model's, with any parameter that the protocol did not set.

    A parameter can change scores as much as another model would.
    """
    sent = dict(model.parameters_sent(temperature))
    sent.pop("max_tokens", None)  # a reply that it cuts off is a failure, not another verdict
    if temperature is not None and sent.setdefault("temperature", "default") == temperature:
        del sent["temperature"]
    settings = [
        f"{name}={digest(repr(value))[:6] if isinstance(value, dict | list) else value}"
        for name, value in sorted(sent.items())
    ]
    return f"{model.name}({','.join(settings)})" if settings else model.name

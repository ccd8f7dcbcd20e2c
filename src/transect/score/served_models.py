"""Notice that one judge's name stood for several models, which can make equal answers score differently.

A signature names the judge that was asked for. Only the replies tell which model its server really used.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from transect.display import first_few
from transect.records import Verdict

if TYPE_CHECKING:
    from transect.score.tally import Tally

REMEDY = "Pin one version of the model, and score again with --no-cache."


def served_models_of(verdicts: Iterable[Verdict]) -> dict[str, tuple[str, ...]]:
    """For each judge, the models that these verdicts name."""
    served = defaultdict(set)
    for verdict in verdicts:
        if verdict.model:
            served[verdict.judge].add(verdict.model)
    return {judge: tuple(sorted(models)) for judge, models in served.items()}


def mixed_model_warnings(tallies: Sequence["Tally"]) -> Iterator[str]:
    """A warning for each judge that was served by more than one model, within a system or between systems."""
    for judge in sorted({judge for tally in tallies for judge in tally.served_models}):
        systems_by_model = defaultdict(list)
        for tally in tallies:
            for model in _models(tally.served_models.get(judge, {}), tally.graded):
                systems_by_model[model].append(tally.scoring.system)
        if len(systems_by_model) > 1:
            yield f"{_describe(judge, systems_by_model)}, which can change scores by itself. {REMEDY}"


def unequal_judging(a: "Tally", b: "Tally", judges: Iterable[str], tasks: Collection[str]) -> str | None:
    """How the two systems' models differ on these tasks, or None if they do not.

    A model that changed between tasks does not count, as long as each task had the same one for both systems.
    """
    for judge in judges:
        of_a, of_b = a.served_models.get(judge, {}), b.served_models.get(judge, {})
        all_a, all_b = _models(of_a, tasks), _models(of_b, tasks)
        mixed_in_a_task = any(len(of_a[task] | of_b[task]) > 1 for task in tasks if task in of_a and task in of_b)
        if mixed_in_a_task or (all_a and all_b and all_a != all_b):
            systems_by_model = defaultdict(list)
            for tally, models in ((a, all_a), (b, all_b)):
                for model in models:
                    systems_by_model[model].append(tally.scoring.system)
            return _describe(judge, systems_by_model)
    return None


def _models(by_task: Mapping[str, set[str]], tasks: Iterable[str]) -> set[str]:
    return {model for task in tasks for model in by_task.get(task, ())}


def _describe(judge: str, systems_by_model: Mapping[str, Sequence[str]]) -> str:
    listed = "; ".join(f"{model} for {first_few(systems)}" for model, systems in sorted(systems_by_model.items()))
    return f"The judge{f' {judge}' if judge else ''} was served by different models ({listed})"

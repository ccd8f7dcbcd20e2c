"""Notice short answers that are numbered from 0 for a benchmark numbered from 1, or the other way round."""

from collections import Counter

from transect.records import Answer, Benchmark, ShortAnswer
from transect.score.inputs import SystemInput
from transect.short_answers.extract import final_answer, visible_text
from transect.short_answers.grade import task_lexicon
from transect.short_answers.values import same_text

_MAX_TASKS = 200  # that are looked at
_MIN_MATCHES = 3


def shifted_ids_note(benchmark: Benchmark, system: SystemInput) -> str:
    """A warning if over twice as many replies give the next or the previous task's gold as their own; else empty."""
    golds = {
        int(task.id): task
        for task in benchmark.tasks
        if isinstance(task.gold, ShortAnswer) and task.id.isdecimal() and len(task.id) < 10
    }
    matches: Counter[int] = Counter()
    for number in [number for number, task in golds.items() if task.id in system.offsets][:_MAX_TASKS]:
        line = next(submission.line for submission in system.submissions(golds[number].id) if submission.line)
        reply = visible_text(Answer.model_validate_json(line).response)
        given = final_answer(reply, task_lexicon(golds[number])).text
        for shift in (-1, 0, 1):
            other = golds.get(number + shift)
            if other and isinstance(other.gold, ShortAnswer) and same_text(other.gold.text, given):
                matches[shift] += 1
    for shift, which in ((-1, "previous"), (1, "next")):
        if matches[shift] >= _MIN_MATCHES and matches[shift] > 2 * matches[0]:
            return (
                f"Its task ids may be off by one: {matches[shift]} answers give the {which} task's gold, and "
                f"{matches[0]} their own. This benchmark's ids start at {min(golds)}."
            )
    return ""

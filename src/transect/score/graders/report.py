"""Grading deep tasks. Verdicts come from files, judges and people, and `transect.rubrics` turns them into a score."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence

from transect.errors import InputError
from transect.judges.ask import CallLog
from transect.records import Answer, AnswerId, Benchmark, Failure, Grade, Rubric, Signature, Task, Usage, Verdict
from transect.rubrics.score import JudgePass, grade_report
from transect.score.citations import check_citations, opened_pages
from transect.score.graders.base import Bundle, Submission, reply_text
from transect.score.graders.panel import Panel
from transect.web.urls import url_key

_NO_JUDGE = "nothing grades this report: add --judge MODEL, or --verdicts FILE for a system of this name"
_NOT_COMPARABLE = "scores are not comparable with published ones."


class ReportGrader:
    """The `Grader` of deep tasks."""

    cpu_bound = False
    judged_bundle_size = 1  # a report's calls then follow each other, while the provider has its text cached

    def grade(self, bundle: Bundle) -> list[Grade]:
        return [_grade(bundle, submission, submission.answer()) for submission in bundle.submissions]

    async def grade_with_judges(self, bundle: Bundle, panel: Panel) -> list[Grade]:
        return await asyncio.gather(*(_judge(bundle, submission, panel) for submission in bundle.submissions))

    def concurrent_calls(self, bundle: Bundle, panel: Panel) -> int:
        return len(panel.judges) * panel.protocol.calls(_rubric(bundle.task)) * len(bundle.submissions)

    def sign(self, signature: Signature, panel: Panel) -> Signature:
        saved_judges, protocol = signature.judges, panel.protocol
        if in_both := panel.judges.keys() & set(saved_judges):
            problem = f"{in_both.pop()} is a --judge and has saved verdicts too"
            raise InputError(problem, remedy="Leave out one of the two.")
        settings = {"passes": str(protocol.passes), "criteria-per-call": str(protocol.criteria_per_call)}
        return signature.replace(
            judges=tuple(sorted((*saved_judges, *panel.judges))),
            prompt=protocol.prompt_hash,
            protocol=protocol.name + ("+saved" if saved_judges else ""),
            settings=signature.settings | settings,
        )

    def notes(
        self, benchmark: Benchmark, tasks: Sequence[Task], signature: Signature, panel: Panel | None
    ) -> Iterator[str]:
        if panel and signature.prompt:  # the panel judged some report
            yield from _protocol_notes(panel)
        yield from _calibration_notes(benchmark)


def _rubric(task: Task) -> Rubric:
    assert isinstance(task.gold, Rubric)
    return task.gold


def _grade(
    bundle: Bundle,
    submission: Submission,
    answer: Answer | None,
    new_verdicts: Iterable[Verdict] = (),
    new_passes: Iterable[JudgePass] = (),
) -> Grade:
    """Grade a report from its saved verdicts, people's corrections, and any passes that judges have just made."""
    task, repeat = bundle.task, submission.answer_id.repeat
    verdicts = [*submission.verdicts, *new_verdicts]
    # A judge with saved verdicts on the system's other reports is expected on this one too.
    present = {verdict.judge for verdict in submission.verdicts}
    expected = [*new_passes, *((judge, 0) for judge in submission.saved_judges if judge not in present)]
    report = reply_text(answer) if answer else ""
    is_empty = answer is not None and not report
    if is_empty:
        verdicts += _empty_report_verdicts(task, repeat, verdicts, expected)

    grade = grade_report(task, [*verdicts, *_corrections(bundle, submission, answer)], repeat, expected=expected)
    if grade.failure and not verdicts and not expected:
        failure = Failure(task_id=task.id, repeat=repeat, stage="verdicts", kind="no-judge", message=_NO_JUDGE)
        grade = grade.replace(failure=failure)
    if answer is None:
        return grade
    return grade.replace(
        citations=check_citations(report, answer.trace) if answer.trace else (),
        flags=(*grade.flags, *answer.flags, *(["empty-report"] if is_empty else [])),
        answer_hash=answer.content_hash,
        stop=answer.stop,
        usage=answer.usage,
    )


def _empty_report_verdicts(
    task: Task, repeat: int, given: Sequence[Verdict], expected: Sequence[JudgePass]
) -> list[Verdict]:
    """An empty report meets no criterion. These verdicts say so wherever a pass has none, and no judge is asked."""
    decided = {(verdict.judge, verdict.pass_, verdict.criterion_id) for verdict in given}
    passes = {*expected, *((verdict.judge, verdict.pass_) for verdict in given)} or {("", 0)}
    return [
        Verdict(
            task_id=task.id,
            repeat=repeat,
            criterion_id=criterion.id,
            met=False,
            judge=judge,
            pass_=number,
            explanation="The report is empty.",
            flags=("empty-report",),
        )
        for judge, number in passes
        for criterion in _rubric(task).criteria
        if (judge, number, criterion.id) not in decided
    ]


def _corrections(bundle: Bundle, submission: Submission, answer: Answer | None) -> list[Verdict]:
    """People's verdicts on this report: the latest label of each criterion, unless the report has since changed."""
    valid_hashes = ("", answer.content_hash if answer else "")
    latest = {
        label.criterion_id: label
        for label in bundle.labels
        if label.criterion_id
        and label.system == submission.system
        and AnswerId.of(label) == submission.answer_id
        and label.answer_hash in valid_hashes
    }
    return [
        Verdict(
            task_id=label.task_id,
            repeat=label.repeat,
            criterion_id=label.criterion_id,
            met=label.value,
            judge=label.by,
            person=True,
            explanation=label.note,
        )
        for label in latest.values()
    ]


async def _judge(bundle: Bundle, submission: Submission, panel: Panel) -> Grade:
    """Have every judge make its passes over one report, and grade it."""
    from transect.judges.rubric import ReportJudging

    answer = submission.answer()
    if answer is None:
        return _grade(bundle, submission, None)
    passes = [(judge, number) for judge in panel.judges for number in range(panel.protocol.passes)]
    report = reply_text(answer)
    if not report:
        return _grade(bundle, submission, answer, (), passes)

    judgings = await asyncio.gather(
        *(
            ReportJudging(model, bundle.task, report, panel.protocol, judge=judge, repeat=answer.repeat).run()
            for judge, model in panel.judges.items()
        )
    )
    verdicts = [verdict for judging in judgings for verdict in judging.verdicts]
    grade = _grade(bundle, submission, answer, verdicts, passes)
    grade = grade.replace(flags=(*grade.flags, *_judging_flags(answer, report, verdicts)))
    error = CallLog(errors=[error for judging in judgings for error in judging.account.errors]).error
    if grade.failure and error:
        grade = grade.replace(failure=panel.record_failure(grade, error, f"{grade.failure.message}: "))

    grade, citation_usage = await _judge_citations(grade, answer, panel)
    return grade.replace(judge_usage=sum((judging.account.usage for judging in judgings), citation_usage))


def _judging_flags(answer: Answer, report: str, verdicts: Sequence[Verdict]) -> Iterator[str]:
    from transect.judges.injection import has_prompt_injection

    if report != answer.response.strip():
        yield "reasoning-removed"
    if has_prompt_injection(report):
        yield "addresses-judge"
    if any("quote-not-found" in verdict.flags for verdict in verdicts):
        yield "quote-not-found"


async def _judge_citations(grade: Grade, answer: Answer, panel: Panel) -> tuple[Grade, Usage]:
    """Ask the first judge whether each cited page that was opened supports its claim. It changes no score."""
    from transect.judges.citations import judge_citations

    opened = opened_pages(answer.trace)
    pages = {cited.url: "\n\n".join(texts) for cited in grade.citations if (texts := opened.get(url_key(cited.url)))}
    first_judge, account = next(iter(panel.judges.values())), CallLog()
    grade = grade.replace(citations=await judge_citations(first_judge, grade.citations, pages, account))
    if account.errors:
        grade = grade.replace(flags=(*grade.flags, "citations-unjudged"))
    return grade, account.usage


def _protocol_notes(panel: Panel) -> Iterator[str]:
    """How the judging differed from DRACO's published protocol, or from the user's own settings."""
    protocol = panel.protocol
    if not protocol.published:
        passes = " with its five passes" if protocol.name == "draco" else ""
        yield f"Reports were not judged by the draco protocol{passes}: {_NOT_COMPARABLE}"
    wanted = protocol.temperature
    if wanted is None:
        return
    for model in panel.judges.values():
        own = model.parameters.get("temperature", wanted)
        if model.parameters_sent(wanted).get("temperature") != wanted:
            yield f"{model.name} did not take the draco protocol's temperature of {wanted:g}: {_NOT_COMPARABLE}"
        elif own != wanted:
            yield f"{model.name} judged reports at the draco protocol's temperature of {wanted:g}, not at {own:g}."


def _calibration_notes(benchmark: Benchmark) -> Iterator[str]:
    """A caution about rubrics that `transect audit calibrate` shortened."""
    calibration = benchmark.meta.get("calibration")
    if not isinstance(calibration, dict):
        return
    score_range = calibration.get("score_range")
    ends = score_range if isinstance(score_range, list) else []
    shown = " to ".join(f"{100 * end:.0f}" for end in ends if isinstance(end, int | float))
    yield (
        "The rubrics are shortened. Score estimates the full rubrics', but is pulled towards the systems that they were"
        f" calibrated on{f' ({shown})' if shown else ''}: it overrates a weaker one."
        " Axes and pass rate are not on the full scale."
    )

"""Grading with judges. A judge's failure makes a `Failure` with bounds, never a score."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence

from transect.errors import ServiceError, StopError
from transect.judges.citations import judge_citations
from transect.judges.fence import addresses_judge
from transect.judges.rubric import ReportJudging, RubricProtocol
from transect.judges.table import TableJudging
from transect.judges.usage import Account
from transect.models.protocol import Model
from transect.models.session import Models
from transect.records import Answer, Failure, Grade, Rubric, Table, Usage, digest
from transect.rubrics.score import mean_metrics
from transect.score.citations import opened_pages
from transect.score.graders.rules import Bundle, Entry, Graded, report_grade, report_text, table_grade
from transect.tables.grade import Prepared, TableResult, grade_table, prepare
from transect.web.urls import url_key


class Panel:
    """The judges of one command, by the names under which their verdicts are saved."""

    def __init__(self, models: Models, specs: Sequence[str], protocol: RubricProtocol) -> None:
        found = [models.get(spec) for spec in specs]
        self.judges = _named(found, protocol.temperature)  # of reports
        self.table_judges = _named(found, None)
        self.protocol = protocol
        self.stopped: StopError | None = None

    def notes(self) -> Iterator[str]:
        """What a reader of the reports' scores should know of how they were judged."""
        unlike = "scores are not comparable with published ones."
        if not self.protocol.published:
            whole = " with its five passes" if self.protocol.name == "draco" else ""
            yield f"Reports were not judged by the draco protocol{whole}: {unlike}"
        if (wanted := self.protocol.temperature) is None:
            return
        for model in self.judges.values():
            if model.parameters_sent(wanted).get("temperature") != wanted:
                yield f"{model.name} did not take the draco protocol's temperature of {wanted:g}: {unlike}"
            elif (own := model.parameters.get("temperature", wanted)) != wanted:
                yield f"{model.name} judged reports at the draco protocol's temperature of {wanted:g}, not at {own:g}."

    def calls(self, bundle: Bundle) -> int:
        """About how many calls a bundle keeps in flight."""
        gold = bundle.task.gold
        return len(self.judges) * (self.protocol.calls(gold) * len(bundle.entries) if isinstance(gold, Rubric) else 1)

    async def grade(self, bundle: Bundle) -> list[Graded]:
        if isinstance(bundle.task.gold, Rubric):
            grades = await asyncio.gather(*(self._report(bundle, entry) for entry in bundle.entries))
        else:
            grades = await self._tables(bundle, bundle.task.gold)
        return [bundle.pack(entry, grade) for entry, grade in zip(bundle.entries, grades, strict=True)]

    async def _report(self, bundle: Bundle, entry: Entry) -> Grade:
        answer = entry.answer()
        sheets = [(judge, number) for judge in self.judges for number in range(self.protocol.passes)]
        if answer is None or not (report := report_text(answer)):
            return report_grade(bundle, entry, answer, (), sheets if answer else ())
        judgings = await asyncio.gather(
            *(
                ReportJudging(model, bundle.task, report, self.protocol, judge=judge, repeat=entry.repeat).run()
                for judge, model in self.judges.items()
            )
        )
        verdicts = [verdict for judging in judgings for verdict in judging.verdicts]
        grade = report_grade(bundle, entry, answer, verdicts, sheets)
        account = Account(errors=[error for judging in judgings for error in judging.account.errors])
        if grade.failure and account.error:
            grade = grade.replace(failure=self._failure(grade, account.error, f"{grade.failure.message}: "))

        citing = Account()
        opened = opened_pages(answer.trace)
        pages = {
            cited.url: "\n\n".join(texts) for cited in grade.citations if (texts := opened.get(url_key(cited.url)))
        }
        citations = await judge_citations(next(iter(self.judges.values())), grade.citations, pages, citing)
        flags = {
            "reasoning-removed": report != answer.response.strip(),
            "addresses-judge": addresses_judge(report),
            "quote-not-found": any("quote-not-found" in verdict.flags for verdict in verdicts),
            "citations-unjudged": bool(citing.errors),
        }
        return grade.replace(
            citations=citations,
            flags=(*grade.flags, *(flag for flag, raised in flags.items() if raised)),
            judge_usage=sum((judging.account.usage for judging in judgings), citing.usage),
        )

    async def _tables(self, bundle: Bundle, table: Table) -> list[Grade]:
        prepared, corrections = prepare(table), bundle.rulings()
        answers = [answer for entry in bundle.entries if (answer := entry.answer())]
        by_rules = [grade_table(prepared, answer.response, corrections) for answer in answers]
        each = await asyncio.gather(
            *(self._tables_by(judge, bundle, prepared, answers, by_rules) for judge in self.table_judges)
        )
        return [
            _merge(dict(zip(self.table_judges, grades, strict=True))).replace(rule_metrics=result.metrics)
            for result, *grades in zip(by_rules, *each, strict=True)
        ]

    async def _tables_by(
        self, judge: str, bundle: Bundle, prepared: Prepared, answers: Sequence[Answer], by_rules: Sequence[TableResult]
    ) -> list[Grade]:
        judging = TableJudging(self.table_judges[judge], bundle.task, judge=judge)
        results, corrections = list(by_rules), bundle.rulings()
        accounts = [Account() for _ in answers]
        astray: set[int] = set()

        async def check_entity(at: int) -> None:
            with accounts[at].attempt():
                if not (await judging.is_about_entity(report_text(answers[at]), accounts[at])).met:
                    astray.add(at)

        if prepared.table.entity:  # an answer that can earn nothing needs no check
            await asyncio.gather(*(check_entity(at) for at, result in enumerate(results) if _can_score(result)))
        # A ruling on a header opens doubts about keys, and one on a key about its row's cells.
        while unsettled := [
            at
            for at, result in enumerate(results)
            if at not in astray and result.doubts and judging.failed.keys().isdisjoint(result.doubts)
        ]:
            await judging.settle(doubt for at in unsettled for doubt in results[at].doubts)
            for at in unsettled:
                results[at] = grade_table(prepared, answers[at].response, judging.rulings | corrections)

        accounts[0].usage += judging.usage  # the answers to one task share their calls
        grades = []
        for at, (answer, result, account) in enumerate(zip(answers, results, accounts, strict=True)):
            grade = table_grade(bundle.task, answer, result)
            unchecked = bool(account.errors)
            account.errors += [judging.failed[doubt] for doubt in result.doubts if doubt in judging.failed]
            if at in astray:
                zeros = dict.fromkeys(result.metrics, 0.0) | {"parsed": 1.0}
                grade = grade.replace(metrics=zeros, bounds={}, stage="entity", flags=(*grade.flags, "wrong-entity"))
            elif account.error:
                bounds = {
                    name: (0.0 if unchecked and name != "parsed" else low, high)
                    for name, (low, high) in result.bounds.items()
                }
                grade = grade.replace(metrics={}, bounds=bounds, failure=self._failure(grade, account.error))
            grades.append(grade.replace(judge_usage=account.usage))
        return grades

    def _failure(self, grade: Grade, error: ServiceError, lead: str = "") -> Failure:
        if isinstance(error, StopError):
            self.stopped = self.stopped or error
        message = f"{lead}{error}"
        return Failure(task_id=grade.task_id, repeat=grade.repeat, stage="judge", kind=error.kind, message=message)


def _named(models: Sequence[Model], temperature: float | None) -> Mapping[str, Model]:
    distinct = {(_label(model, temperature), model.endpoint): model for model in models}
    names = [name for name, _ in distinct]
    return {  # servers of one's own often all call their model "local"
        name if names.count(name) == 1 else f"{name}@{digest(endpoint)[:6]}": distinct[name, endpoint]
        for name, endpoint in sorted(distinct)
    }


def _label(model: Model, temperature: float | None) -> str:
    """A judge's name in verdicts and signatures, with the parameters that it is sent beyond its protocol's.

    A parameter can move scores as another model would.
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


def _can_score(result: TableResult) -> bool:
    return bool(result.doubts) or result.bounds["item_f1"][1] > 0


def _merge(grades: Mapping[str, Grade]) -> Grade:
    """A panel's grade for a table: the mean of its judges' scores, with the first judge's cells."""
    first, *others = grades.values()
    if not others:
        return first
    lows = mean_metrics([g.metrics | {name: low for name, (low, _) in g.bounds.items()} for g in grades.values()])
    highs = mean_metrics([g.metrics | {name: high for name, (_, high) in g.bounds.items()} for g in grades.values()])
    failure = next((grade.failure for grade in grades.values() if grade.failure), None)
    return first.replace(
        metrics={} if failure else mean_metrics([grade.metrics for grade in grades.values()]),
        bounds={name: (lows[name], highs[name]) for name in lows if failure or lows[name] != highs[name]},
        judge_metrics={} if failure else {judge: grade.metrics for judge, grade in grades.items()},
        judge_usage=sum((grade.judge_usage or Usage() for grade in grades.values()), Usage()),
        failure=failure,
    )

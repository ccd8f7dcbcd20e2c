"""Build a gold table with the ledger agent, which accepts no value without a quote from a page."""

from collections import Counter
from collections.abc import Sequence

from transect.build.prompts import prompt
from transect.build.stages import StageResult
from transect.build.wide.candidate import WideCandidate, column_values, with_inferred_kind
from transect.build.wide.research import Researcher, ResearchResult, SourcedRow
from transect.build.wide.spellings import with_spellings
from transect.cells import Lexicon, contains_value, fold, is_marker, lexicon_for
from transect.formats.lint import lint
from transect.models.prompts import fence
from transect.records import Benchmark, CellNote, Column, Question, Table, Usage
from transect.web.pages.passages import without_links
from transect.web.urls import url_key

_PAGES_CHECKED = 3


async def build_gold(candidate: WideCandidate, *, agent: Researcher, min_rows: int) -> StageResult[WideCandidate]:
    """Fill a designed table. It is dropped if it has too few rows, or if the lint finds an error in it."""
    research = await agent.research(_gold_question(candidate))
    rows, usage = research.rows, research.answer.usage or Usage()
    # A table for which the turns ran out goes on, and the gates judge it. Any other early end is a failure.
    if len(rows) < min_rows or research.answer.stop != "iterations":
        research.require_finished()
    if len(rows) < min_rows:
        return StageResult(None, f"the builder found {len(rows)} members, and {min_rows} are needed", usage)
    built = candidate.replace(
        table=_filled_table(candidate.table, rows, candidate.language), holders=_pages_by_column(research, candidate)
    )
    table, spelling_usage = await with_spellings(built.task, rows, agent.model)
    usage += spelling_usage
    built = built.replace(table=_with_kinds(table, candidate.language)).drop_columns(_valueless_columns(built))
    for problem in lint(Benchmark(name="", tasks=(built.task,))):
        if problem.severity != "warning":
            return StageResult(None, problem.problem, usage)
    early_end = f"; the agent {research.why_unfinished}" if research.why_unfinished else ""
    return StageResult(built, f"{len(rows)} members{early_end}", usage)


def _gold_question(candidate: WideCandidate) -> Question:
    """The task's question, with how to write gold, and the pages on which the designer saw each column."""
    question = candidate.task.question
    text = f"{question.prompt}\n\n{prompt('gold')}"
    if pages := "\n".join(f"{name}: {url}" for name, url in candidate.sources.items()):
        text += f"\n\nEach column was seen, for at least one member, on this page:\n{fence('pages', pages)}"
    return question.replace(prompt=text)


def _valueless_columns(candidate: WideCandidate) -> dict[str, str]:
    """An empty answer matches "no value exists", so a column that mostly says so would give points for nothing."""
    table, lexicon = candidate.table, lexicon_for(candidate.language)
    return {
        name: "most members have no value"
        for name in candidate.attributes
        if 2 * sum(is_marker(value, lexicon) for value in column_values(table, name)) > len(table.rows)
    }


def _with_kinds(table: Table, language: str) -> Table:
    columns = (with_inferred_kind(column, column_values(table, column.name), language) for column in table.columns)
    return table.replace(columns=tuple(columns))


def _filled_table(table: Table, rows: Sequence[SourcedRow], language: str) -> Table:
    filled = table.replace(
        rows=tuple(tuple(row[name].value if name in row else "" for name in table.names) for row in rows),
        notes=tuple(
            CellNote(row=index, column=name, sources=(entry.source,))
            for index, row in enumerate(rows)
            for name, entry in row.items()
        ),
    )
    return _with_kinds(filled, language)


def _pages_by_column(research: ResearchResult, candidate: WideCandidate) -> dict[str, tuple[str, ...]]:
    """For each attribute, which of the most cited pages hold all of its values."""
    pages = _most_cited_pages(research)
    found, lexicon = {}, lexicon_for(candidate.language)
    for column in candidate.attributes:
        rows = [row for row in research.rows if column in row]
        found[column] = tuple(
            page.url for page in pages if all(page.has_cell(row, candidate.table.key, column, lexicon) for row in rows)
        )
    return found


class _CitedPage:
    """What the agent was shown of one page."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._lines: list[tuple[str, str]] = []  # each as it was shown, and folded

    def add_text(self, text: str) -> None:
        self._lines += [(line, fold(line)) for line in without_links(text).splitlines()]

    def has_cell(self, row: SourcedRow, key: Sequence[str], column: str, lexicon: Lexicon) -> bool:
        """A page may hold a value that the agent quoted from another, so its lines about the member are searched."""
        if url_key(row[column].source.url) == self.url:
            return True
        names = [{fold(row[name].value), fold(row[name].wording)} - {""} for name in key]
        lines = [line for line, folded in self._lines if all(any(form in folded for form in part) for part in names)]
        forms = filter(None, (row[column].value, row[column].wording))
        return any(contains_value(line, form, Column(name=column), lexicon) for form in forms for line in lines)


def _most_cited_pages(research: ResearchResult) -> list[_CitedPage]:
    citations = Counter(url_key(entry.source.url) for row in research.rows for entry in row.values())
    pages = {url: _CitedPage(url) for url, _ in citations.most_common(_PAGES_CHECKED)}
    for step in research.answer.trace:
        if step.tool != "search" and step.urls and (page := pages.get(url_key(step.urls[0]))):
            page.add_text(step.output)
    return list(pages.values())

"""Build a gold table with the ledger agent, which accepts no value without a quote from a page."""

from collections import Counter
from collections.abc import Sequence

from transect.build.stages import StageResult
from transect.build.wide.candidate import WideCandidate, with_inferred_kind
from transect.build.wide.research import Researcher, ResearchResult, SourcedRow
from transect.cells import Lexicon, contains_value, fold, lexicon_for
from transect.formats.lint import lint
from transect.records import Benchmark, CellNote, Column, Table
from transect.web.pages.passages import without_links
from transect.web.urls import url_key

_PAGES_CHECKED = 3


async def build_gold(candidate: WideCandidate, *, agent: Researcher, min_rows: int) -> StageResult[WideCandidate]:
    """Fill a designed table. It is dropped if it has too few rows, or if the lint finds an error in it."""
    research = await agent.research(candidate.task.question)
    rows, usage = research.rows, research.answer.usage
    # A table for which the turns ran out goes on, and the gates judge it. Any other early end is a failure.
    if len(rows) < min_rows or research.answer.stop != "iterations":
        research.require_finished()
    if len(rows) < min_rows:
        return StageResult(None, f"the builder found {len(rows)} members, and {min_rows} are needed", usage)
    built = candidate.replace(
        table=_filled_table(candidate.table, rows, candidate.language), holders=_pages_by_column(research, candidate)
    )
    for problem in lint(Benchmark(name="", tasks=(built.task,))):
        if problem.severity != "warning":
            return StageResult(None, problem.problem, usage)
    early_end = f"; the agent {research.why_unfinished}" if research.why_unfinished else ""
    return StageResult(built, f"{len(rows)} members{early_end}", usage)


def _filled_table(table: Table, rows: Sequence[SourcedRow], language: str) -> Table:
    values = {name: [row[name].value if name in row else "" for row in rows] for name in table.names}
    return table.replace(
        columns=tuple(with_inferred_kind(column, values[column.name], language) for column in table.columns),
        rows=tuple(zip(*values.values(), strict=True)),
        notes=tuple(
            CellNote(row=index, column=name, sources=(entry.source,))
            for index, row in enumerate(rows)
            for name, entry in row.items()
        ),
    )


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
        parts = [fold(row[name].value) for name in key]
        member_lines = (line for line, folded in self._lines if all(part in folded for part in parts))
        return any(contains_value(line, row[column].value, Column(name=column), lexicon) for line in member_lines)


def _most_cited_pages(research: ResearchResult) -> list[_CitedPage]:
    citations = Counter(url_key(entry.source.url) for row in research.rows for entry in row.values())
    pages = {url: _CitedPage(url) for url, _ in citations.most_common(_PAGES_CHECKED)}
    for step in research.answer.trace:
        if step.tool != "search" and step.urls and (page := pages.get(url_key(step.urls[0]))):
            page.add_text(step.output)
    return list(pages.values())

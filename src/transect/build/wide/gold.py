"""Building a gold table with the ledger agent, which takes no value without a quote."""

from collections import Counter
from collections.abc import Mapping, Sequence

from transect.build.stages import Decision
from transect.build.wide.candidate import Candidate, with_kind
from transect.build.wide.research import Research, Researcher
from transect.cells import bears, fold
from transect.formats.lint import lint
from transect.records import Benchmark, CellNote, Column
from transect.systems.agents.ledger import Entry
from transect.web.pages.passages import without_links
from transect.web.urls import url_key

_PAGES_TRIED = 3


async def build_gold(candidate: Candidate, *, agent: Researcher, least_rows: int) -> Decision[Candidate]:
    found = await agent.research(candidate.task.question)
    table, rows, usage = candidate.table, found.rows, found.answer.usage
    # The gates judge a table for which the turns ran out. Any other early end is no work to judge.
    if len(rows) < least_rows or found.answer.stop != "iterations":
        found.require_finished()
    if len(rows) < least_rows:
        return Decision(None, f"the builder found {len(rows)} members, and {least_rows} are needed", usage)
    values = {name: [row[name].value if name in row else "" for row in rows] for name in table.names}
    table = table.replace(
        columns=tuple(with_kind(column, values[column.name]) for column in table.columns),
        rows=tuple(zip(*values.values(), strict=True)),
        notes=tuple(
            CellNote(row=at, column=name, sources=(entry.source,))
            for at, row in enumerate(rows)
            for name, entry in row.items()
        ),
    )
    built = candidate.replace(table=table, holders=_holders(found, table.key, candidate.attributes))
    for fault in lint(Benchmark(name="", tasks=(built.task,))):
        if fault.severity != "warning":
            return Decision(None, fault.problem, usage)
    early = f"; the agent {found.hindrance}" if found.hindrance else ""
    return Decision(built, f"{len(rows)} members{early}", usage)


def _holders(found: Research, key: Sequence[str], attributes: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """A page may hold a cell that the builder quoted from another, so the most quoted pages are read again."""
    cited = Counter(url_key(entry.source.url) for row in found.rows for entry in row.values())
    pages: dict[str, list[tuple[str, str]]] = {page: [] for page, _ in cited.most_common(_PAGES_TRIED)}
    for step in found.answer.trace:
        if step.tool != "search" and step.urls and (page := url_key(step.urls[0])) in pages:
            pages[page] += [(line, fold(line)) for line in without_links(step.output).splitlines()]
    return {
        name: tuple(
            page
            for page, lines in pages.items()
            if all(_holds(page, lines, row, key, name) for row in found.rows if name in row)
        )
        for name in attributes
    }


def _holds(page: str, lines: list[tuple[str, str]], row: Mapping[str, Entry], key: Sequence[str], name: str) -> bool:
    if url_key(row[name].source.url) == page:
        return True
    parts = [fold(row[part].value) for part in key]
    about = (line for line, folded in lines if all(part in folded for part in parts))
    return any(bears(line, row[name].value, Column(name=name)) for line in about)

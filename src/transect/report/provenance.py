"""Why the numbers can be trusted: the audit's findings, and how the benchmark was built."""

from pathlib import Path

from pydantic import JsonValue

from transect.audit.findings import LEVELS, Section, load_audit
from transect.page.markup import Child, Html, foreign, h, join
from transect.records import Estimate
from transect.report.boards import Results
from transect.report.charts import bar, figure, table

_LEVELS = {
    "problem": ("bad", "✕ problem"),
    "caution": ("warn", "! caution"),
    "ok": ("good", "✓ ok"),
    "unknown": ("plain", "? unknown"),
}


def audit_figures(folder: Path, *, gold: bool) -> list[Html]:
    current, stale = load_audit(folder)
    figures = [shown for section in current if (shown := _section(section, gold=gold))]
    if stale:
        words = ("The grades have changed since this audit. Run ", h("code", "transect audit"), " on the folder again.")
        figures.append(figure(", ".join(section.title for section in stale), h("p.notice", words), full=True))
    return figures


def build_figures(results: Results) -> list[Html]:
    scorings = {
        entry.saved.scoring.benchmark: entry.saved.scoring for board in results.boards for entry in board.entries
    }
    funnels = {name: _funnel(scoring.benchmark_meta.get("card")) for name, scoring in scorings.items()}
    figures = []
    for name, stages in funnels.items():
        if stages:
            top = max(max(counts[0] for _, counts in stages), 1)
            rows: list[list[Child]] = [
                [foreign(stage), bar(Estimate(value=counts[0]), top), *(f"{n:,}" for n in counts)]
                for stage, counts in stages
            ]
            body = table(["Stage", h("span.unseen", "Kept, as a bar"), "Kept", "Dropped", "Failed"], rows, "funnel")
            note = "Tasks that each stage kept. “Failed” means that a service failed, not the task."
            figures.append(figure(f"The funnel of {name}", body, note, full=True))
    return figures


def _funnel(card: JsonValue) -> list[tuple[str, list[int]]]:
    """Anyone may write a benchmark's metadata, so a card of another shape is passed over."""
    stages = card.get("funnel") if isinstance(card, dict) else None
    found = []
    for stage in stages if isinstance(stages, list) else ():
        if isinstance(stage, dict):
            counts = [
                n for name in ("kept", "dropped", "failed") if isinstance(n := stage.get(name, 0), int) and n >= 0
            ]
            if len(counts) == 3:
                found.append((str(stage.get("stage", "")), counts))
    return found


def _tag(level: str) -> Html:
    tone, label = _LEVELS[level]
    return h(f"span.tag.{tone}", label)


def _with_code(text: str) -> Html:
    """Findings put commands between backticks."""
    return join(h("code", part) if i % 2 else foreign(part) for i, part in enumerate(text.split("`")))


def _section(section: Section, *, gold: bool) -> Html | None:
    findings = (
        h("li", _tag(finding.level), h("div", _with_code(finding.text), h("small", _with_code(finding.next))))
        for finding in sorted(section.findings, key=lambda finding: LEVELS.index(finding.level))
    )
    tables = [
        h(
            "details",
            h("summary", exhibit.title),
            table(exhibit.headers, [[foreign(cell) for cell in row] for row in exhibit.rows], "text"),
            h("p.note", exhibit.note),
        )
        for exhibit in section.tables
        if exhibit.rows and (gold or not exhibit.gold)
    ]
    if not (section.findings or tables):
        return None
    return figure(section.title, join(h("ul.findings", findings), tables), full=bool(tables))

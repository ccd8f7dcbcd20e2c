"""The report's last sections: the findings of `transect audit`, and how the benchmark was built."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue

from transect.audit.conclusion import AuditConclusion, conclude, not_computed_line
from transect.audit.findings import LEVELS, Finding, Section, load_audit
from transect.page.markup import Child, Html, h, join, user_text
from transect.records import Estimate
from transect.report.boards import ReportResults
from transect.report.charts import bar, figure, table

_TONE_AND_TEXT = {
    "problem": ("bad", "✕ problem"),
    "caution": ("warn", "! caution"),
    "ok": ("good", "✓ ok"),
    "unknown": ("plain", "? unknown"),
}


class _FunnelRow(NamedTuple):
    stage: str
    kept: int
    dropped: int
    failed: int


def audit_figures(folder: Path, *, gold: bool) -> list[Html]:
    """A figure for each section of the folder's saved audit. Without `gold`, tables that quote it are left out."""
    current, stale = load_audit(folder)
    figures = [shown for section in current if (shown := _audit_figure(section, gold=gold))]
    missing = not_computed_line([finding for section in current for finding in section.findings])
    if conclusion := conclude(current):
        figures.insert(0, _conclusion_figure(conclusion, missing))
    if stale:
        words = ("The grades have changed since this audit. Run ", h("code", "transect audit"), " on the folder again.")
        figures.append(figure(", ".join(section.title for section in stale), h("p.notice", words), full_width=True))
    return figures


def _conclusion_figure(conclusion: AuditConclusion, not_computed: str) -> Html:
    body = join(
        h("p", user_text(conclusion.result)),
        h("ul", (h("li", _with_code(reason)) for reason in conclusion.reasons)),
        h("p", h("b", "Next: "), _with_code(conclusion.next)),
        h("p.note", _with_code(not_computed)),
    )
    return figure(conclusion.headline, body, full_width=True)


def _audit_figure(section: Section, *, gold: bool) -> Html | None:
    findings = [finding for finding in section.findings if not finding.not_computed]
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    tables = [
        h(
            "details",
            h("summary", evidence.title),
            table(evidence.headers, [[user_text(cell) for cell in row] for row in evidence.rows], "text"),
            h("p.note", evidence.note),
        )
        for evidence in section.tables
        if evidence.rows and (gold or not evidence.gold)
    ]
    if not (findings or tables):
        return None
    return figure(section.title, join(h("ul.findings", map(_finding, findings)), tables), full_width=bool(tables))


def _finding(finding: Finding) -> Html:
    tone, text = _TONE_AND_TEXT[finding.level]
    body = h("div", _with_code(finding.text), h("small", _with_code(finding.next)))
    return h("li", h(f"span.tag.{tone}", text), body)


def _with_code(text: str) -> Html:
    """Show what is between backticks, such as a command, as code."""
    return join(h("code", part) if i % 2 else user_text(part) for i, part in enumerate(text.split("`")))


def build_figures(results: ReportResults) -> list[Html]:
    """For each benchmark with a data card, how many candidates each stage of its build kept."""
    scorings = [entry.saved.scoring for board in results.boards for entry in board.entries]
    funnels = {scoring.benchmark: list(_read_funnel(scoring.benchmark_meta.get("card"))) for scoring in scorings}
    return [_funnel_figure(benchmark, funnel) for benchmark, funnel in funnels.items() if funnel]


def _read_funnel(card: JsonValue) -> Iterator[_FunnelRow]:
    """Anyone may write a benchmark's metadata, so whatever has another shape is skipped."""
    stages = card.get("funnel") if isinstance(card, dict) else None
    for stage in stages if isinstance(stages, list) else ():
        if isinstance(stage, dict):
            values = (stage.get(name, 0) for name in ("kept", "dropped", "failed"))
            counts = [value for value in values if isinstance(value, int) and value >= 0]
            if len(counts) == 3:
                yield _FunnelRow(str(stage.get("stage", "")), *counts)


def _funnel_figure(benchmark: str, funnel: Sequence[_FunnelRow]) -> Html:
    end = max(1, *(row.kept for row in funnel))
    rows: list[list[Child]] = [
        [
            user_text(row.stage),
            bar(Estimate(value=row.kept), end),
            f"{row.kept:,}",
            f"{row.dropped:,}",
            f"{row.failed:,}",
        ]
        for row in funnel
    ]
    body = table(["Stage", h("span.visually-hidden", "Kept, as a bar"), "Kept", "Dropped", "Failed"], rows, "funnel")
    note = "Tasks that each stage kept. “Failed” means that a service failed, not the task."
    return figure(f"The funnel of {benchmark}", body, note, full_width=True)

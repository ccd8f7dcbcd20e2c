"""An audit in a terminal: its conclusion, its findings with the most serious first, and then its tables."""

from collections.abc import Sequence

from transect.audit.conclusion import AuditConclusion, conclude, not_computed_line
from transect.audit.findings import LEVELS, Finding, Section
from transect.audit.pairwise.audit import PairsAudit, pairs_section
from transect.cli.output.terminal import plain, print_json, print_table, say

_STYLES = {"problem": "bold red", "caution": "yellow", "ok": "green", "unknown": "dim"}
_VERDICT_STYLES = {"holds": "bold green", "fragile": "bold red", "cannot tell": "bold yellow"}


def print_audit(sections: Sequence[Section], as_json: bool) -> None:
    """Print the sections of an audit."""
    findings = [finding for section in sections for finding in section.findings]
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    conclusion = conclude(sections)
    if as_json:
        summary = {"conclusion": conclusion.model_dump()} if conclusion else {}
        figures = {section.name: section.figures for section in sections if section.figures}
        print_json(summary | {"findings": [finding.model_dump() for finding in findings], "figures": figures})
        return
    if conclusion:
        _print_conclusion(conclusion)
    _print_findings(findings)
    for table in (table for section in sections for table in section.tables if table.rows):
        say()
        print_table(table.headers, table.rows, title=table.title)
        if table.note:
            say(table.note, "dim")


def _print_conclusion(conclusion: AuditConclusion) -> None:
    headline = plain(conclusion.headline, _VERDICT_STYLES[conclusion.verdict])
    say(plain("") + headline + plain(f" {conclusion.result}".rstrip()))
    for reason in conclusion.reasons:
        say(f"- {reason}")
    say(f"Next: {conclusion.next}\n")


def _print_findings(findings: Sequence[Finding]) -> None:
    say("Findings", "bold")
    for finding in (finding for finding in findings if not finding.not_computed):
        say(plain(f"{finding.level:8}", _STYLES[finding.level]) + plain(finding.text))
        if finding.next:
            say(f"{'':8}Next: {finding.next}")
    if line := not_computed_line(findings):
        say(line, "dim")


def print_pairs_audit(audit: PairsAudit, as_json: bool) -> None:
    """Print an audit of pairwise judges."""
    if as_json:
        print_json(audit.model_dump(mode="json"))
    else:
        print_audit([pairs_section(audit)], as_json)

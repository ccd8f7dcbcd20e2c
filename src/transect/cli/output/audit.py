"""An audit in a terminal: its tables, and then its findings with the most serious first."""

from collections.abc import Sequence

from transect.audit.findings import LEVELS, Section
from transect.audit.pairwise.audit import PairsAudit, pairs_section
from transect.cli.output.terminal import plain, print_json, print_table, say

_STYLES = {"problem": "bold red", "caution": "yellow", "ok": "green", "unknown": "dim"}


def print_audit(sections: Sequence[Section], as_json: bool) -> None:
    """Print the sections of an audit."""
    findings = [finding for section in sections for finding in section.findings]
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    if as_json:
        figures = {section.name: section.figures for section in sections if section.figures}
        print_json({"findings": [finding.model_dump() for finding in findings], "figures": figures})
        return
    for table in (table for section in sections for table in section.tables if table.rows):
        print_table(table.headers, table.rows, title=table.title)
        say(table.note + "\n" if table.note else "", "dim")
    say("Findings", "bold")
    for finding in findings:
        say(plain(f"{finding.level:8}", _STYLES[finding.level]) + plain(finding.text))
        if finding.next:
            say(f"{'':8}Next: {finding.next}")


def print_pairs_audit(audit: PairsAudit, as_json: bool) -> None:
    """Print an audit of pairwise judges."""
    if as_json:
        print_json(audit.model_dump(mode="json"))
    else:
        print_audit([pairs_section(audit)], as_json)

"""Shows an audit: its tables, and then its findings with the gravest first."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transect.audit.findings import Section
    from transect.audit.pairwise.audit import PairsAudit

_STYLES = {"problem": "bold red", "caution": "yellow", "ok": "green", "unknown": "dim"}


def show(sections: Sequence["Section"], as_json: bool) -> None:
    from transect.audit.findings import LEVELS
    from transect.cli.output.terminal import plain, print_json, print_table, say

    findings = sorted((f for section in sections for f in section.findings), key=lambda f: LEVELS.index(f.level))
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


def show_pairs(audit: "PairsAudit", as_json: bool) -> None:
    from transect.audit.pairwise.audit import pairs_section
    from transect.cli.output.terminal import print_json

    if as_json:
        print_json(audit.model_dump(mode="json"))
    else:
        show([pairs_section(audit)], as_json)

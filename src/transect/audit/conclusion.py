"""One conclusion from all the findings on a results folder: the result holds, it is fragile, or the audit cannot tell.

Not every finding bears on it. A saturated task weakens a benchmark, but does not change who won on it.
"""

from collections.abc import Sequence
from typing import Literal

from transect.audit.findings import LEVELS, Finding, Section
from transect.records import Record

# By `Finding.check`. Any problem makes a result fragile, and so does a caution of these checks.
_FRAGILE_CAUTIONS = ("conclusion", "cut-off-lead")
# A finding of these checks and levels leaves the result open.
_OPEN = {
    ("unsure-lead", "caution"),
    ("incomplete", "caution"),
    ("signature", "caution"),
    ("corrected-gap", "unknown"),
}
# An "ok" of these checks shows that the order does not rest on one judge.
_CONFIRMATIONS = ("conclusion", "corrected-gap")
_UNCHECKED_JUDGE = "one-judge"
_MAX_REASONS = 4


class AuditConclusion(Record):
    """What a sceptic reads first."""

    verdict: Literal["holds", "fragile", "cannot tell"]
    result: str  # the result that was audited, as a sentence
    reasons: tuple[str, ...]
    next: str

    @property
    def headline(self) -> str:
        return {
            "holds": "The result holds.",
            "fragile": "The result is fragile.",
            "cannot tell": "The audit cannot tell whether the result holds.",
        }[self.verdict]


def conclude(sections: Sequence[Section]) -> AuditConclusion | None:
    """None unless the sections include the audit of the result as graded."""
    if all(section.name != "evidence" for section in sections):
        return None
    findings = [finding for section in sections for finding in section.findings]
    findings.sort(key=lambda finding: LEVELS.index(finding.level))
    standings = [finding for finding in findings if finding.check == "standing"]
    leads = [finding for finding in standings if finding.level == "ok"]
    result = " ".join(finding.text for finding in leads)

    if threats := [finding for finding in findings if _makes_fragile(finding)]:
        return _conclusion("fragile", result, threats)
    if not leads:
        alone = Finding(
            level="unknown",
            check="standing",
            text="No two systems have graded tasks in common, so there is no order to audit.",
            next="Score another system into this folder.",
        )
        return _conclusion("cannot tell", result, standings or [alone])

    confirmations = [finding for finding in findings if finding.check in _CONFIRMATIONS and finding.level == "ok"]
    still_open = [finding for finding in findings if (finding.check, finding.level) in _OPEN]
    if not any(finding.check == "corrected-gap" for finding in confirmations):
        still_open += [finding for finding in findings if finding.check == _UNCHECKED_JUDGE]
    if still_open:
        return _conclusion("cannot tell", result, still_open)

    reasons = [finding.text for finding in confirmations[:_MAX_REASONS]]
    reasons.append("No unsure cell, cut-off answer, missing task or leak that the audit can see overturns it.")
    reasons += [finding.text for finding in standings if finding not in leads]
    early_stops = [finding for finding in findings if finding.check == "early-stop"]
    reasons += [finding.text for finding in early_stops[:_MAX_REASONS]]
    next_step = early_stops[0].next if early_stops else "Quote it with its interval and its signature."
    return AuditConclusion(verdict="holds", result=result, reasons=tuple(reasons), next=next_step)


def not_computed_line(findings: Sequence[Finding]) -> str:
    """One sentence in place of all the findings that only say what these results do not allow. Else ""."""
    missing = dict.fromkeys(finding.not_computed for finding in findings if finding.not_computed)
    return f"Not computed: {'; '.join(missing)}." if missing else ""


def _makes_fragile(finding: Finding) -> bool:
    return finding.level == "problem" or (finding.level == "caution" and finding.check in _FRAGILE_CAUTIONS)


def _conclusion(
    verdict: Literal["fragile", "cannot tell"], result: str, findings: Sequence[Finding]
) -> AuditConclusion:
    reasons = [finding.text for finding in findings[:_MAX_REASONS]]
    if len(findings) > _MAX_REASONS:
        reasons.append(f"The findings give {len(findings) - _MAX_REASONS} more reasons.")
    next_step = next((finding.next for finding in findings if finding.next), "Read the findings.")
    return AuditConclusion(verdict=verdict, result=result, reasons=tuple(reasons), next=next_step)

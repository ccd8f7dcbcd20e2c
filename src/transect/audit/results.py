"""Every audit that a results folder's saved records allow. No model is called."""

from collections.abc import Sequence
from pathlib import Path

from transect.audit.consistency import consistency_section, variance_section
from transect.audit.corrected_scores import corrected_section
from transect.audit.coverage import benchmark_section, evidence_section
from transect.audit.findings import Section, basis_of, load_audit, save_sections
from transect.audit.human_agreement import people_section
from transect.audit.judge_change.gradings import change_of_folder, change_of_judge
from transect.audit.saved_grades import Graded, load_graded, results_root
from transect.store.labels import read_corrections, read_draws


def audit_results(folder: Path) -> list[Section]:
    """Run the audits and keep them in DIR/audit.json. Earlier probes and calibrations that still hold are included."""
    basis, systems = basis_of(folder), load_graded(folder)
    sections = [
        evidence_section(systems),
        change_of_judge(systems),
        consistency_section(systems),
        variance_section(systems),
        *_label_sections(folder, systems),
        benchmark_section(systems),
    ]
    earlier = [section for section in load_audit(folder)[0] if section.name not in {s.name for s in sections}]
    save_sections(folder, sections, basis)
    return [section for section in (*sections, *earlier) if section.findings]


def audit_labels(folder: Path) -> list[Section]:
    """The part of the audit that rests on human labels. The rest is saved afresh too, as they make it stale."""
    return [section for section in audit_results(folder) if section.name in ("people", "corrected")]


def audit_change(before: Path, after: Path) -> Section:
    """Two gradings of the same answers. The result is kept with the second."""
    basis = basis_of(after)
    names = (before.resolve().name, after.resolve().name)
    section = change_of_folder(
        load_graded(before), load_graded(after), names if len(set(names)) > 1 else (str(before), str(after))
    )
    save_sections(after, [section], basis)
    return section


def _label_sections(folder: Path, systems: Sequence[Graded]) -> list[Section]:
    draws, labels = read_draws(results_root(folder)), read_corrections(results_root(folder))
    drawn = {label.item: label.value for label in labels if label.item}
    return [people_section(systems, draws, labels), corrected_section(systems, draws, drawn)]

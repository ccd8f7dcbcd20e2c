"""The entry points of the audits that need only a results folder, and call no model."""

from pathlib import Path

from transect.audit.consistency import consistency_section
from transect.audit.corrected_scores import corrected_section
from transect.audit.coverage import benchmark_section, evidence_section
from transect.audit.findings import Section, input_hashes, load_audit, save_sections
from transect.audit.human_agreement import human_agreement_section
from transect.audit.judge_change.gradings import compare_folders, compare_judges
from transect.audit.saved_grades import load_systems, results_root
from transect.audit.variance import variance_section
from transect.store.label_criteria import without_lapsed
from transect.store.labels import read_corrections, read_samples


def audit_results(folder: Path) -> list[Section]:
    """Run the audits and save them in DIR/audit.json. Saved probes and calibrations are returned too, if current."""
    hashes = input_hashes(folder)
    systems = load_systems(folder)
    samples = read_samples(results_root(folder))
    benchmarks = {system.name: system.benchmark for system in systems}
    labels = without_lapsed(results_root(folder), read_corrections(results_root(folder)), benchmarks)
    sections = [
        evidence_section(systems),
        compare_judges(systems),
        consistency_section(systems),
        variance_section(systems),
        human_agreement_section(systems, samples, labels),
        corrected_section(systems, samples, {label.item: label.value for label in labels if label.item}),
        benchmark_section(systems),
    ]
    names = {section.name for section in sections}
    current, _ = load_audit(folder)
    earlier = [section for section in current if section.name not in names]
    save_sections(folder, sections, hashes)
    return [section for section in (*sections, *earlier) if section.findings or section.name == "evidence"]


def audit_labels(folder: Path) -> list[Section]:
    """The audits that use human labels. The others are run and saved too, since new labels make them stale."""
    return [section for section in audit_results(folder) if section.name in ("people", "corrected")]


def audit_change(before: Path, after: Path) -> Section:
    """Compare two results folders that grade the same answers. The result is saved in the second."""
    hashes = input_hashes(after)
    names = (before.resolve().name, after.resolve().name)
    if names[0] == names[1]:
        names = (str(before), str(after))
    section = compare_folders(load_systems(before), load_systems(after), names)
    save_sections(after, [section], hashes)
    return section

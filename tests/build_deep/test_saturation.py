import pytest

from transect.build.deep.provenance import provenance_of, saturation_of
from transect.files.rows import read_rows
from transect.files.write_sheet import write_sheet

NINETY, ALL = "alpha beta gamma kappa", "alpha beta gamma kappa delta"
ANY = ("--mix", "any")


def review(bench, change, name):
    """Export a sheet, let `change` fill in its rows, and apply it."""
    path = bench.folder / f"{name}.csv"
    assert bench.cli("build", "sheet", bench.out, "--out", path).returncode == 0
    rows = [row.fields for row in read_rows(path)]
    change(rows)
    write_sheet(path, list(rows[0]), [list(row.values()) for row in rows])
    done = bench.cli("build", "apply", bench.out, path, "--reviewer", "expert")
    assert done.returncode == 0, done.stderr
    return path


def approve(rows):
    rows[0]["label"] = "approve"


@pytest.mark.parametrize(
    ("report", "hardened", "score"),
    [(NINETY, 0, 0.9), (ALL, 1, 20 / 30), (f"{ALL} omega", 0, 0.5), (f"{ALL} harder1", 2, 30 / 40)],
)
def test_only_a_score_over_the_threshold_goes_back(bench, report, hardened, score):
    bench.build(*ANY, *bench.tested_by(report), tasks=1)
    (task,) = bench.tasks
    assert provenance_of(task).hardened == hardened and len(task.gold.criteria) == 6 + hardened
    assert saturation_of(task).score == pytest.approx(score)


def test_hardening_is_bounded_and_a_dropped_task_stays_out(bench):
    bench.build(*ANY, "--candidates", 2, tasks=1)
    (first,) = bench.tasks
    system = f"cmd:sh -c 'grep -q {first.id} && echo {ALL} harder1 || echo alpha'"
    options = (*ANY, "--candidates", 2, "--system", system, "--judge", bench.public.spec(), "--rounds", 1)
    result = bench.build(*options, tasks=1)
    assert [drop["reason"] for drop in result["drops"] if drop["stage"] == "saturation"] == [
        "command scores 100% after 1 round of hardening"
    ]
    (second,) = bench.tasks
    assert second.id != first.id
    calls, card = bench.calls, (bench.out / "card.md").read_text()
    assert bench.build(*options, tasks=1)["funnel"] == result["funnel"]
    assert (bench.out / "card.md").read_text() == card
    bench.build(*ANY, "--candidates", 2, tasks=1)
    assert bench.tasks == (second,) and bench.calls == calls


def test_a_system_that_gives_no_report_passes_no_task(bench):
    result = bench.build(*ANY, *bench.tested_by(""), tasks=1, code=3)
    assert result["failures"][0]["kind"] == "no-report" and saturation_of(bench.tasks[0]) is None


def test_an_approval_is_cleared_when_a_model_hardens_the_task(bench):
    bench.build(*ANY, tasks=1)
    old_sheet = review(bench, approve, "first")
    bench.build(*ANY, *bench.tested_by(NINETY), tasks=1)
    assert bench.tasks[0].approved_by == "expert"
    bench.build(*ANY, *bench.tested_by(ALL), tasks=1)
    assert bench.tasks[0].approved_by == "" and "a person approved 0" in (bench.out / "card.md").read_text()

    stale = bench.cli("build", "apply", bench.out, old_sheet, "--reviewer", "expert")
    assert stale.returncode == 2 and "line 2" in stale.stderr and "cannot approve" in stale.stderr
    review(bench, approve, "second")
    calls = bench.calls
    bench.build(*ANY, *bench.tested_by(ALL), "--no-cache", tasks=1)
    assert bench.tasks[0].approved_by == "expert" and bench.calls == calls


def test_a_revision_survives_the_next_run_and_is_tested_again(bench):
    options = (*ANY, *bench.tested_by(NINETY))
    bench.build(*options, tasks=2)
    edited, rejected = bench.tasks

    def revise(rows):
        rows[5]["label"] = "delete"  # the one criterion that the report misses
        rows[2]["text"] = "Weighs price against reach beta"
        rows[7]["label"] = "reject"

    review(bench, revise, "sheet")
    assert saturation_of(bench.tasks[0]) is None and "0 of 1 tasks were tested" in (bench.out / "card.md").read_text()
    result = bench.build(*options, tasks=2)
    tasks = {task.id: task for task in bench.tasks}
    assert len(tasks) == 2 and rejected.id not in tasks
    assert {"id": rejected.id, "stage": "experts", "reason": "rejected by expert"} in result["drops"]
    assert [criterion.id for criterion in tasks[edited.id].gold.criteria] == ["c1", "c2", "c3", "c4", "c6", "c7"]
    assert "price" in tasks[edited.id].gold.criteria[1].text


@pytest.mark.parametrize("seen", [True, False], ids=["a source file", "a stated version"])
def test_an_edited_system_is_tested_again(bench, seen):
    (bench.folder / "sub").mkdir()
    agent, log = bench.folder / "sub" / ("agent.sh" if seen else "agent.txt"), bench.folder / "asked"
    system = f"cmd:echo >> {log}; cd {agent.parent} && cat {agent.name} | sh"
    scores = []
    for version, report in (("1", "alpha"), ("1", "alpha"), ("2", NINETY)):
        agent.write_text(f"echo {report}")
        stated = () if seen else ("--system-version", version)
        bench.build(*ANY, "--system", system, "--judge", bench.public.spec(name="judge"), *stated, tasks=1)
        scores.append(saturation_of(bench.tasks[0]).score)
    assert (scores[0] < scores[2] == pytest.approx(0.9), log.read_text()) == (True, "\n\n")

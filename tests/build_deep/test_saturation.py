import pytest

from transect.build.deep.provenance import marks_of, saturation_of
from transect.files.rows import read_rows
from transect.files.write_sheet import write_sheet

NINETY, ALL = "alpha beta gamma kappa", "alpha beta gamma kappa delta"
ANY = ("--mix", "any")


def review(shop, change, name):
    """Export a sheet, let `change` fill in its rows, and apply it."""
    path = shop.folder / f"{name}.csv"
    assert shop.cli("build", "sheet", shop.out, "--out", path).returncode == 0
    rows = [row.fields for row in read_rows(path)]
    change(rows)
    write_sheet(path, list(rows[0]), [list(row.values()) for row in rows])
    done = shop.cli("build", "apply", shop.out, path, "--reviewer", "expert")
    assert done.returncode == 0, done.stderr
    return path


def approve(rows):
    rows[0]["label"] = "approve"


@pytest.mark.parametrize(
    ("report", "hardened", "score"),
    [(NINETY, 0, 0.9), (ALL, 1, 20 / 30), (f"{ALL} omega", 0, 0.5), (f"{ALL} harder1", 2, 30 / 40)],
)
def test_only_a_score_over_the_threshold_goes_back(shop, report, hardened, score):
    shop.build(*ANY, *shop.tested_by(report), tasks=1)
    (task,) = shop.tasks
    assert marks_of(task).hardened == hardened and len(task.gold.criteria) == 6 + hardened
    assert saturation_of(task).score == pytest.approx(score)


def test_hardening_is_bounded_and_a_dropped_task_stays_out(shop):
    shop.build(*ANY, "--candidates", 2, tasks=1)
    (first,) = shop.tasks
    system = f"cmd:sh -c 'grep -q {first.id} && echo {ALL} harder1 || echo alpha'"
    options = (*ANY, "--candidates", 2, "--system", system, "--judge", shop.public.spec(), "--rounds", 1)
    result = shop.build(*options, tasks=1)
    assert [drop["reason"] for drop in result["drops"] if drop["stage"] == "saturation"] == [
        "command scores 100% after 1 round of hardening"
    ]
    (second,) = shop.tasks
    assert second.id != first.id
    calls, card = shop.calls, (shop.out / "card.md").read_text()
    assert shop.build(*options, tasks=1)["funnel"] == result["funnel"]
    assert (shop.out / "card.md").read_text() == card
    shop.build(*ANY, "--candidates", 2, tasks=1)
    assert shop.tasks == (second,) and shop.calls == calls


def test_a_system_that_gives_no_report_passes_no_task(shop):
    result = shop.build(*ANY, *shop.tested_by(""), tasks=1, code=3)
    assert result["failures"][0]["kind"] == "no-report" and saturation_of(shop.tasks[0]) is None


def test_an_approval_lapses_when_a_model_hardens_the_task(shop):
    shop.build(*ANY, tasks=1)
    old_sheet = review(shop, approve, "first")
    shop.build(*ANY, *shop.tested_by(NINETY), tasks=1)
    assert shop.tasks[0].approved_by == "expert"
    shop.build(*ANY, *shop.tested_by(ALL), tasks=1)
    assert shop.tasks[0].approved_by == "" and "a person approved 0" in (shop.out / "card.md").read_text()

    stale = shop.cli("build", "apply", shop.out, old_sheet, "--reviewer", "expert")
    assert stale.returncode == 2 and "line 2" in stale.stderr and "cannot approve" in stale.stderr
    review(shop, approve, "second")
    calls = shop.calls
    shop.build(*ANY, *shop.tested_by(ALL), "--no-cache", tasks=1)
    assert shop.tasks[0].approved_by == "expert" and shop.calls == calls


def test_a_revision_survives_the_next_run_and_is_tested_again(shop):
    options = (*ANY, *shop.tested_by(NINETY))
    shop.build(*options, tasks=2)
    edited, rejected = shop.tasks

    def revise(rows):
        rows[5]["label"] = "delete"  # the one criterion that the report misses
        rows[2]["text"] = "Weighs price against reach beta"
        rows[7]["label"] = "reject"

    review(shop, revise, "sheet")
    assert saturation_of(shop.tasks[0]) is None and "0 of 1 tasks were tested" in (shop.out / "card.md").read_text()
    result = shop.build(*options, tasks=2)
    tasks = {task.id: task for task in shop.tasks}
    assert len(tasks) == 2 and rejected.id not in tasks
    assert {"id": rejected.id, "stage": "experts", "reason": "rejected by expert"} in result["drops"]
    assert [criterion.id for criterion in tasks[edited.id].gold.criteria] == ["c1", "c2", "c3", "c4", "c6", "c7"]
    assert "price" in tasks[edited.id].gold.criteria[1].text

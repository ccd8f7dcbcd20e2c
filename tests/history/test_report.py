import shutil

from tests.history.test_history import copy_system


def test_the_report_draws_the_history_and_what_is_new(cli, nights, tmp_path):
    out = tmp_path / "report.html"
    assert cli("report", nights / "night-7", "--history", nights, "--out", out).returncode == 0
    page = out.read_text("utf-8")
    assert page.count('<g class="version') == 10 and page.count('<g class="version down"') == 1
    for words in ("category=parks is worse", "Flaky tasks", "What night-7 loses, against night-6", "“Peru” for"):
        assert words in page
    cli("report", nights / "night-7", "--history", nights, "--out", out, "--no-gold")
    page = out.read_text("utf-8")
    assert "wrong region" in page and "Peru" not in page and "Country" not in page
    assert cli("report", nights / "night-7", "--history", nights, "--out", tmp_path / "summary.md").returncode == 2


def test_a_folder_has_a_history_only_if_its_systems_are_versions_of_one(cli, nights, tmp_path):
    def page(*names):
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        for night, name in zip((7, 1), names, strict=True):
            copy_system(nights / f"night-{night}" / "agent", tmp_path / "out", name)
        cli("report", tmp_path / "out")
        return (tmp_path / "out" / "report.html").read_text("utf-8")

    versions, rivals = page("v9", "v10"), page("ours", "theirs")
    assert "over time" in versions and "What v10 loses, against v9" in versions
    assert "over time" not in rivals and "What ours loses, against theirs" in rivals

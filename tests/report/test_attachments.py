"""Attachments in the report and on the three review pages."""

import base64
import json
import random
from pathlib import Path

import pytest

from tests.standins.attachments import RUBRIC, attached_benchmark, pdf, png
from tests.standins.browser import whole_source
from transect.report import explorer_data

SHEET = "Town,<img src=x onerror=alert(1)>"
FILES = {"map.png": png(width=40), "<i>notes.pdf": pdf(), "towns.csv": SHEET.encode()}


@pytest.fixture
def scored(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def score(files):
        attached_benchmark(Path("bench"), files, gold=RUBRIC)
        for name in "ab":
            line = {"task_id": "with", "system": name}
            Path(f"{name}.jsonl").write_text(json.dumps(line | {"response": f"Report {name}."}))
            Path("verdicts.jsonl").write_text(json.dumps(line | {"criterion_id": "c1", "met": True, "judge": "j"}))
            done = cli(
                "score", "bench", f"{name}.jsonl", "--verdicts", "verdicts.jsonl", "--task", "with", "--out", "out"
            )
            assert done.returncode == 0, done.stderr

    return score


@pytest.mark.parametrize(
    ("command", "fragment"),
    [
        (("report", "out"), "#/task?id=with"),
        (("review", "tasks", "bench"), ""),
        (("review", "verdicts", "out"), ""),
        (("review", "pairs", "pairs/pairs.jsonl"), ""),
    ],
)
def test_a_page_shows_them_and_saves_the_same_bytes(cli, scored, visit, command, fragment):
    scored(FILES)
    cli("audit", "pairwise", "out/a", "out/b", "--out", "pairs")
    done = cli(*command, "--out", "page.html")
    assert done.returncode == 0, done.stderr
    page = visit(Path("page.html"), fragment)
    image = page.locator(".attachments img")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") == 40
    assert page.locator(".attachments pre").inner_text() == SHEET
    with page.expect_download() as download:
        page.get_by_role("link", name="<i>notes.pdf").click()
    assert download.value.path().read_bytes() == FILES["<i>notes.pdf"]


def test_the_report_names_what_does_not_fit_and_without_gold_holds_none(cli, scored, monkeypatch):
    monkeypatch.setattr(explorer_data, "MAX_ATTACHMENT_BYTES", 100_000)
    large = png() + random.Random(0).randbytes(200_000)
    scored({"large.png": large, "map.png": png(7)})
    cli("report", "out", "--out", "full.html")
    cli("report", "out", "--out", "bare.html", "--no-gold")
    full, bare = whole_source(Path("full.html")), whole_source(Path("bare.html"))
    small = base64.b64encode(png(7)).decode()
    assert small in full and "large.png" in full and "leaves out 1 attachment" in full
    assert base64.b64encode(large).decode() not in full
    assert small not in bare and "map.png" not in bare

"""Working a review page as a person does, with the keyboard."""

import json
import shutil

import pytest

from transect.records import Grade
from transect.store.journal import read_journal

expect = pytest.importorskip("playwright.sync_api").expect


def copy_of(results, tmp_path):
    """The shared results with their inputs, to be changed. Returns the arguments that score them again."""
    shutil.copytree(results.parent, tmp_path, dirs_exist_ok=True)
    verdicts = [part for path in sorted(tmp_path.glob("verdicts*.jsonl")) for part in ("--verdicts", path)]
    return (
        "score",
        tmp_path / "bench",
        *sorted(tmp_path.glob("answers*.jsonl")),
        *verdicts,
        "--out",
        tmp_path / "results",
    )


def scores(outcome, metric):
    return {system["name"]: system["metrics"][metric]["value"] for system in json.loads(outcome.stdout)["systems"]}


def grades(folder):
    return {grade.task_id: grade for grade in read_journal(folder / "grades.jsonl", Grade)}


def ready(page):
    page.on("filechooser", lambda _: None)  # listening takes effect late, so it has to start before the key press
    page.locator(".current").wait_for()
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def write(page, text):
    """Replace what the focused field holds."""
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def save(page, folder, key="s"):
    with page.expect_download() as waiting:
        page.keyboard.press(key)
    path = folder / waiting.value.suggested_filename
    waiting.value.save_as(path)
    return path


def load(page, path):
    with page.expect_file_chooser() as waiting:
        page.keyboard.press("l")
    waiting.value.set_files(path)

"""Review pages of the public data, worked from end to end by keyboard in Chromium, and read back.

python -m benchmarks.review --data DIR
"""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.report import transect
from tests.standins.browser import launched, watched
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.review.pages.blind import write_verdicts_page
from transect.review.pages.tasks import write_tasks_page
from transect.review.tasks.apply import apply_sheet
from transect.review.verdicts import read_labels


def fill_page(name: str, path: Path, keys: list[str]) -> Path:
    """Press the keys, and return the file that the page then saves."""
    problems: list[str] = []
    with launched() as browser:
        page = watched(browser, problems)
        profiler = page.context.new_cdp_session(page)
        profiler.send("Performance.enable", {"timeDomain": "threadTicks"})

        def cpu_milliseconds() -> float:
            metrics = profiler.send("Performance.getMetrics")["metrics"]
            return next(1000 * metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

        page.goto(path.as_uri())
        page.locator(".current").wait_for()
        opening = cpu_milliseconds()
        for key in keys:
            page.keyboard.press(key)
        each = (cpu_milliseconds() - opening) / len(keys)
        with page.expect_download() as waiting:
            page.keyboard.press("s")
        waiting.value.save_as(saved := path.with_suffix(".csv"))
    print(
        f"{name}: {path.stat().st_size / 1e6:.1f} MB; the page's CPU is {opening:.0f} ms to open and {each:.0f} ms "
        f"a decision; {len(problems)} console errors or requests"
    )
    return saved


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    data = parser.parse_args().data
    reports = sorted((data / "draco-answers").glob("*.jsonl"))
    verdicts = [part for path in reports for part in ("--verdicts", data / "draco-verdicts" / path.name)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        transect("score", data / "draco", *reports, *verdicts, "--out", folder / "deep")
        written = write_verdicts_page(folder / "deep", folder / "verdicts.html")
        keys = random.Random(0).choices("yn", k=written.items)
        labels = read_labels(folder / "deep", fill_page("DRACO verdicts", folder / "verdicts.html", keys), "script")
        same = sum(label.value == (key == "y") for label, key in zip(labels, keys, strict=True))
        print(f"  {same} of {len(keys)} labels read back as pressed. {' '.join(written.warnings)}")
        for name in ("draco", "widesearch"):
            save_benchmark(load_benchmark(data / name), folder / name)
            before, page = load_benchmark(folder / name).tasks, folder / f"{name}.html"
            saved = fill_page(f"{name} tasks", page, ["a"] * write_tasks_page(folder / name, page).items)
            apply_sheet(folder / name, saved, "script")
            after = load_benchmark(folder / name).tasks
            same = sum(new == old.replace(approved_by="script") for old, new in zip(before, after, strict=True))
            print(f"  {same} of {len(before)} tasks approved, and otherwise unchanged")


if __name__ == "__main__":
    main()

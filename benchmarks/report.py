"""How large the report is, how long it takes to write, and how soon it can be used in Chromium.

python -m benchmarks.report --data DIR
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.standins.browser import launched, watched
from transect.store.results import find_systems, write_scoring


def transect(*arguments: object) -> tuple[float, float, float]:
    """Run the command. Returns its seconds, its CPU seconds and its peak memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "transect", *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 3):
        sys.exit(f"transect {arguments[0]} failed")
    return time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def copy_systems(results: Path, times: int, out: Path) -> None:
    """Copy each scored system under new names. Copies added as repeats would compress together, and look too small."""
    for system in find_systems(results):
        for copy in range(times):
            name = f"{system.name}-{copy}"
            shutil.copytree(system.folder, out / name)
            write_scoring(out / name, system.scoring.replace(system=name))


def measure(name: str, folder: Path, task_selector: str) -> None:
    """Write a report and click through to one task, whose view is ready once `task_selector` matches."""
    seconds, cpu, memory = transect("report", folder)
    path = folder / "report.html"
    problems: list[str] = []
    with launched() as browser:
        page = watched(browser, problems)
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        steps = [
            (lambda: page.goto(path.as_uri()), ".leaderboard"),
            (lambda: page.click('nav a[data-view="tasks"]'), ".tasks"),
            (lambda: page.locator(".tasks tbody th a").first.click(), task_selector),
        ]
        waits = []
        for action, selector in steps:
            start = time.perf_counter()
            action()
            page.locator(selector).first.wait_for()
            waits.append(time.perf_counter() - start)
        busy = next(m["value"] for m in devtools.send("Performance.getMetrics")["metrics"] if m["name"] == "ThreadTime")
        cut = "leaves out" in page.locator("#overview").text_content()
    print(
        f"{name}: {path.stat().st_size / 1e6:.1f} MB ({'some' if cut else 'no'} detail left out), "
        f"written in {seconds:.1f} s ({cpu:.1f} s of CPU, {memory:.0f} MB); "
        "opens in {:.2f} s, lists tasks in {:.2f} s, shows one in {:.2f} s ".format(*waits)
        + f"({busy:.2f} s of the page's CPU in all); {len(problems)} console errors or requests"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    data = parser.parse_args().data
    runs = sorted((data / "widesearch-answers").glob("*.jsonl"))
    reports = sorted((data / "draco-answers").glob("*.jsonl"))
    verdicts = [part for path in sorted((data / "draco-verdicts").glob("*.jsonl")) for part in ("--verdicts", path)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        transect("score", data / "widesearch", *runs, "--out", folder / "wide")
        measure("Both Search-R1 runs, 1,600 answers", folder / "wide", ".diff")
        transect("score", data / "draco", *reports, *verdicts, "--out", folder / "deep")
        measure("DRACO, 17 systems, 4 with reports", folder / "deep", ".criterion")
        copy_systems(folder / "wide", 10, folder / "tenfold")
        measure("Ten times the answers, as 20 systems", folder / "tenfold", ".diff")


if __name__ == "__main__":
    main()

"""Kills, budgets, dry runs and changed settings."""

import asyncio
import itertools
import json
import subprocess
import sys
import threading
from collections import Counter

from tests.standins.atlas import cities, spoiled, web
from tests.standins.model_server import Fail, Say
from tests.standins.site import Served


def vary_every_reply(site):
    """Make the site answer no two requests alike, as a live web may."""
    visits, pages, steady = itertools.count(), dict(site.pages), site.reply

    def reply(seen):
        served = steady(seen)
        if seen.path == "/search":
            return Served({"results": [hit | {"content": f"visit {next(visits)}"} for hit in served.body["results"]]})
        if seen.path in pages:
            return Served(served.body.replace("</body>", f"<p>This is visit {next(visits)}.</p></body>"))
        return Served("", 460 + site.paths.count("/flaky")) if seen.path == "/flaky" else served

    site.reply = reply


def with_a_flaky_page(bench):
    def respond(call):
        reply = bench.cast(call)
        if call.turn == 1 and isinstance(reply, Say):
            return Say("", tools=[*reply.tools, ("open", {"url": f"{bench.site.url}/flaky"})])
        return reply

    return respond


def uninterrupted(bench, play, *countries, more=()):
    """The calls that each model gets in one whole run, into another folder and past the cache."""
    out, bench.out, bench.server.respond = bench.out, bench.out.with_name("whole"), play
    before, _ = bench.server.count, bench.build(*countries, more=[*more, "--no-cache"])
    bench.out = out
    return Counter(call.model for call in bench.server.calls[before:])


def test_a_stop_at_every_single_call_loses_none(bench):
    bench.site.pages |= web("Peru")
    bench.cast.parents = ["cities of Peru"]
    vary_every_reply(bench.site)
    play, answered = with_a_flaky_page(bench), []

    def one_call_a_run(call):
        if len(answered) >= runs:
            return Fail(401)
        answered.append(call.model)
        return play(call)

    bench.server.respond = one_call_a_run
    for runs in range(1, 40):  # noqa: B007
        if bench.cli(*bench.command(more=["--category", "places"])).returncode == 0:
            break
    assert bench.task("Peru") and len(answered) == runs and bench.site.paths.count("/atlas/Peru") == 1
    assert Counter(answered) == uninterrupted(bench, play, more=["--category", "places"])


def test_a_killed_process_loses_only_the_call_in_flight(bench):
    bench.site.pages |= web("Peru")
    vary_every_reply(bench.site)
    play, answered, reached = with_a_flaky_page(bench), Counter(), threading.Event()

    async def respond(call):
        if answered["verified"] == 3 and not reached.is_set():
            reached.set()
            await asyncio.sleep(3600)
        answered[call.model] += 1
        return play(call)

    bench.server.respond = respond
    with subprocess.Popen([sys.executable, "-m", "transect", *map(str, bench.command("Peru"))]) as process:
        assert reached.wait(120)
        process.kill()
    assert bench.build("Peru")["tasks"] == 1 and answered == uninterrupted(bench, play, "Peru")


def test_a_second_run_changes_nothing_and_a_new_threshold_costs_nothing(bench):
    bench.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 3))
    bench.build("Peru", more=["--as-of", "2024-03-01"])
    calls, saved = bench.server.count, (bench.out / "tasks.jsonl").read_bytes()
    assert bench.build("Peru", more=["--no-cache"])["version"] == "1"  # and the date is remembered
    assert (bench.out / "tasks.jsonl").read_bytes() == saved
    assert bench.build("Peru", more=["--min-agreement", "0.8"])["version"] == "2"
    assert "Population" not in bench.task().gold.names and bench.server.count == calls


def test_a_dry_run_sends_and_writes_nothing(bench):
    plan = bench.build("Peru", more=["--category", "places", "--per-category", 2, "--dry-run", "--price", "1,2"])
    assert plan["calls"] == 1 + 3 * (13 + 31 + 1 + 31 + 31) and plan["cost"] > 0
    assert not bench.server.count and not bench.site.requests and not bench.out.exists()
    bench.site.pages |= web("Peru")
    bench.build("Peru")
    assert bench.build("Peru", more=["--dry-run"])["calls"] == 0


def test_the_budget_stops_the_build_and_the_card_counts_both_runs(bench):
    bench.site.pages |= web("Peru")
    result = bench.build("Peru", more=["--price", "100,100", "--budget", "1"], code=3)
    assert result["failures"][0]["kind"] == "budget" and bench.server.count
    bench.build("Peru", more=["--price", "100,100"])
    card = json.loads((bench.out / "benchmark.json").read_text())["meta"]["card"]
    assert card["calls"] == bench.server.count and card["cost"] > 1

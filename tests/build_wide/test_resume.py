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


def restless(site):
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


def with_a_flaky_page(shop):
    def respond(call):
        reply = shop.cast(call)
        if call.turn == 1 and isinstance(reply, Say):
            return Say("", tools=[*reply.tools, ("open", {"url": f"{shop.site.url}/flaky"})])
        return reply

    return respond


def uninterrupted(shop, play, *countries, more=()):
    """The calls that each model gets in one whole run, into another folder and past the cache."""
    out, shop.out, shop.server.respond = shop.out, shop.out.with_name("whole"), play
    before, _ = shop.server.count, shop.build(*countries, more=[*more, "--no-cache"])
    shop.out = out
    return Counter(call.model for call in shop.server.calls[before:])


def test_a_stop_at_every_single_call_loses_none(shop):
    shop.site.pages |= web("Peru")
    shop.cast.parents = ["cities of Peru"]
    restless(shop.site)
    play, answered = with_a_flaky_page(shop), []

    def one_call_a_run(call):
        if len(answered) >= runs:
            return Fail(401)
        answered.append(call.model)
        return play(call)

    shop.server.respond = one_call_a_run
    for runs in range(1, 30):  # noqa: B007
        if shop.cli(*shop.command(more=["--category", "places"])).returncode == 0:
            break
    assert shop.task("Peru") and len(answered) == runs and shop.site.paths.count("/atlas/Peru") == 1
    assert Counter(answered) == uninterrupted(shop, play, more=["--category", "places"])


def test_a_killed_process_loses_only_the_call_in_flight(shop):
    shop.site.pages |= web("Peru")
    restless(shop.site)
    play, answered, reached = with_a_flaky_page(shop), Counter(), threading.Event()

    async def respond(call):
        if answered["verified"] == 3 and not reached.is_set():
            reached.set()
            await asyncio.sleep(3600)
        answered[call.model] += 1
        return play(call)

    shop.server.respond = respond
    with subprocess.Popen([sys.executable, "-m", "transect", *map(str, shop.command("Peru"))]) as process:
        assert reached.wait(120)
        process.kill()
    assert shop.build("Peru")["tasks"] == 1 and answered == uninterrupted(shop, play, "Peru")


def test_a_second_run_changes_nothing_and_a_new_threshold_costs_nothing(shop):
    shop.site.pages |= web("Peru", gazetteer=spoiled(cities("Peru"), "Population", 3))
    shop.build("Peru", more=["--as-of", "2024-03-01"])
    calls, saved = shop.server.count, (shop.out / "tasks.jsonl").read_bytes()
    assert shop.build("Peru", more=["--no-cache"])["version"] == "1"  # and the date is remembered
    assert (shop.out / "tasks.jsonl").read_bytes() == saved
    assert shop.build("Peru", more=["--min-agreement", "0.8"])["version"] == "2"
    assert "Population" not in shop.task().gold.names and shop.server.count == calls


def test_a_dry_run_sends_and_writes_nothing(shop):
    plan = shop.build("Peru", more=["--category", "places", "--per-category", 2, "--dry-run", "--price", "1,2"])
    assert plan["calls"] == 1 + 3 * (1 + 31 + 1 + 31 + 31) and plan["cost"] > 0
    assert not shop.server.count and not shop.site.requests and not shop.out.exists()
    shop.site.pages |= web("Peru")
    shop.build("Peru")
    assert shop.build("Peru", more=["--dry-run"])["calls"] == 0


def test_the_budget_stops_the_build_and_the_card_counts_both_runs(shop):
    shop.site.pages |= web("Peru")
    result = shop.build("Peru", more=["--price", "100,100", "--budget", "1"], code=3)
    assert result["failures"][0]["kind"] == "budget" and shop.server.count
    shop.build("Peru", more=["--price", "100,100"])
    card = json.loads((shop.out / "benchmark.json").read_text())["meta"]["card"]
    assert card["calls"] == shop.server.count and card["cost"] > 1

"""Where a point was lost, from the traces that the systems really leave."""

import json
from pathlib import Path

import pytest

from tests.standins.model_server import ModelServer, Say, script
from tests.standins.runs import lines
from tests.standins.site import Served, Site
from transect.formats.benchmarks import save_benchmark
from transect.records import Benchmark, Column, Criterion, Rubric, Table, Task

GOLD = (("Ash", "120"), ("Birch", "340"), ("Cedar", "560"), ("Damson", "1"), ("Elm", "77"))
PROSE = "Old trees grow in the park, where the oldest cedar was planted by a monk."
PAGES = {
    "/trees": f"<title>Old trees</title><p>{PROSE}</p><table><tr><th>Tree</th><th>Age</th></tr>"
    + "".join(f"<tr><td>{tree}</td><td>{age}</td></tr>" for tree, age in (*GOLD[:3], ("Damson", ""), ("Elm", "70")))
    + "</table>",
    "/damson": "<title>Damson</title><p>A plum.</p>",
    "/Elm's_Inc.": "<title>Nursery</title><p>It sells saplings.</p>",
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = Table(columns=(Column(name="Tree"), Column(name="Age")), key=("Tree",), rows=GOLD)
    rubric = Rubric(criteria=(Criterion(id="c", text="Names the monk.", weight=1),))
    for name, gold in (("wide", table), ("deep", rubric)):
        task = Task(id="t", prompt="Which old trees grow in the park?", gold=gold)
        save_benchmark(Benchmark(name=name, tasks=(task,)), Path(name))
    with Site(PAGES) as site:
        yield site


def grade(cli, site, bench, system, *turns):
    replies = [turn if isinstance(turn, str) else Say("", tools=turn) for turn in turns]
    Path("s.jsonl").write_text(json.dumps({"task_id": "t", "criterion_id": "c", "met": True}))
    with ModelServer(script(*replies)) as server:
        model = ("--model", server.spec()) if turns else ()
        cli("run", bench, "--system", system, *model, "--web", site.spec, "--allow-private", "--out", "s")
    verdicts = ("--verdicts", "s.jsonl") if bench == "deep" else ()
    assert cli("score", bench, "s/answers.jsonl", *verdicts, "--out", "out").returncode == 0
    return lines("out/s/grades.jsonl")[0]


def ages(graded):
    return [(cell.get("origin", ""), cell.get("supported")) for cell in graded["verdicts"] if cell["column"] == "Age"]


def test_react(cli, site):
    # Ranks, counts and part numbers are the tools' words, and a snippet holds several rows on one line.
    calls = [("search", {"query": "damson"}), ("open", {"url": f"{site.url}/trees"})]
    calls += [("find", {"url": f"{site.url}/damson", "pattern": "plum"})]
    reply = "|Tree|Age|\n|-|-|\n|Ash|120|\n|Birch|120|\n|Cedar||\n|Damson|1|\n|Elm|70|"
    site.pages["/search"] = Served(
        {
            "results": [
                {"url": f"{site.url}/damson", "title": "Damson", "content": "A plum."},
                {"url": f"{site.url}/trees", "title": "Old trees", "content": "| Ash | 120 | | Birch | 340 |"},
            ]
        }
    )
    assert ages(grade(cli, site, "wide", "react", calls, reply)) == [
        ("", True),
        ("retrieved but misread", False),
        ("retrieved but left out", None),
        ("", False),
        ("never retrieved", True),
    ]


def test_ledger(cli, site):
    url = f"{site.url}/trees"
    ages_given = {"Ash": "120", "Elm": "70"}
    rows = [{"key": [tree], "url": url, "cells": [["Age", ages_given.get(tree, "")]]} for tree, _ in GOLD]
    turns = [("open", {"url": url})], [("fill_rows", {"rows": rows})], "done"
    left_out = ("retrieved but left out", None)
    assert ages(grade(cli, site, "wide", "ledger", *turns)) == [
        ("", True), left_out, left_out, ("never retrieved", None), ("never retrieved", True),
    ]  # fmt: skip


def test_lookup(cli, site):
    lost = [("never retrieved", None), ("never retrieved", True)]
    assert ages(grade(cli, site, "wide", "lookup")) == [("", True)] * 3 + lost


def cited(site, graded):
    return [(one["url"].removeprefix(site.url), one["status"], one["claim"]) for one in graded["citations"]]


def test_reacts_citations(cli, site):
    calls = [("open", {"url": site.url + path}) for path in ("/trees", "/gone", "/Elm's_Inc.")]
    report = (
        f"The [U.S. list]({site.url}/trees) has 5 trees. Plums are small ({site.url}/damson). "
        f"Dr. Lee left. [2]({site.url}/gone) It sells [saplings]({site.url}/Elm's_Inc.).\n{site.url}/trees에 있다."
    )
    assert cited(site, grade(cli, site, "deep", "react", calls, report)) == [
        ("/trees", "seen", "The U.S. list has 5 trees."),
        ("/damson", "never opened", "Plums are small."),
        ("/gone", "unreachable", "Dr. Lee left."),
        ("/Elm's_Inc.", "seen", "It sells saplings."),
        ("/trees", "seen", "있다."),
    ]


def test_ledgers_citations(cli, site):
    calls = [("search", {"query": "plum"}), ("open", {"url": f"{site.url}/trees"})]
    notes = [
        {"claim": "x", "url": site.url + path, "quote": q} for path, q in (("/trees", "monk"), ("/damson", "plum"))
    ]
    turns = calls, [("add_notes", {"notes": notes})], "A monk planted 1. [N1] It is a plum [N2]."
    assert cited(site, grade(cli, site, "deep", "ledger", *turns)) == [
        ("/trees", "seen", "A monk planted 1."),
        ("/damson", "never opened", "It is a plum."),
    ]


def test_lookups_citations(cli, site):
    assert cited(site, grade(cli, site, "deep", "lookup")) == [("/trees", "seen", PROSE)]

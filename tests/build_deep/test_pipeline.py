import json
import multiprocessing
import os
import signal
import threading
from collections import Counter

import pytest

from tests.standins.deep_builder import builder, fenced, part_of, run_transect, traffic
from tests.standins.model_server import Fail, Say
from tests.standins.site import Served
from transect.build.deep.provenance import AXES, DIMENSIONS, provenance_of
from transect.build.deep.settings import parse_mix
from transect.files.rows import read_rows

BY_TOPIC = ("--field", "domain=topic")


def funnel(result):
    return {step["stage"]: (step["kept"], step["dropped"], step["failed"]) for step in result["funnel"]}


def reasons(result, stage):
    return [drop["reason"] for drop in result["drops"] if drop["stage"] == stage]


def changing(part, change):
    """The stand-in, with the JSON replies of one part passed through `change(reply, call)`."""

    def respond(call):
        reply = builder(call)
        text = reply.text if isinstance(reply, Say) else reply
        if part_of(call) != part or not text:
            return reply
        changed = change(json.loads(text), call)
        return json.dumps(changed) if isinstance(changed, dict) else changed

    return respond


def test_a_log_becomes_a_benchmark_that_passes_check(bench):
    result = bench.build()
    assert list(funnel(result)) == [
        "domains", "sample", "rewrite", "augment", "filter", "duplicates", "curate", "rubric", "check",
    ]  # fmt: skip
    assert Counter(task.category for task in bench.tasks) == {"Finance": 2, "Law": 1}  # all the traffic's mix
    for task in bench.tasks:
        assert not task.approved_by and task.language == "en" and task.as_of
        assert set(provenance_of(task).augmented) == set(DIMENSIONS)
        fact, *others = task.gold.criteria
        assert {criterion.axis for criterion in others} == set(AXES)
        assert fact.sources[0].url == f"{bench.site.url}/survey" and "412 working sites" in fact.sources[0].quote
    assert bench.cli("check", bench.out).returncode == 0
    card = (bench.out / "card.md").read_text()
    assert "a person approved 0" in card and "0 of 3 tasks were tested" in card and "thumbs-down 6" in card

    calls = bench.calls
    assert bench.build("--no-cache") == result and bench.calls == calls
    assert (bench.out / "card.md").read_text() == card


def test_a_given_mix_is_kept_even_if_the_set_is_smaller(bench):
    bench.write(traffic({"Finance": (9, 0), "Law": (1, 0), "Medicine": (4, 0)}))
    result = bench.build(*BY_TOPIC, "--mix", "finance=50%", "--mix", "Law=50%", "--prompts-only", tasks=8)
    rows = [row.fields for row in read_rows(bench.out / "prompts.csv")]
    assert Counter(row["domain"] for row in rows) == {"Finance": 2, "Law": 1}
    assert "Law has 1 of 4" in result["notes"][0]
    assert funnel(result)["sample"] == (10, 0, 0) and not bench.calls["rubric"] and not bench.calls["domains"]
    assert bench.build(*BY_TOPIC, "--mix", "any", "--prompts-only", tasks=8)["tasks"] == 8


def test_follow_ups_are_judged_only_until_there_are_enough(bench):
    rows = traffic({"Finance": (0, 200)})
    bench.write([row | {"follow_up": "that is wrong" if at % 2 else "thanks"} for at, row in enumerate(rows)])
    result = bench.build("--mix", "any", "--prompts-only", "--candidates", 10)
    assert bench.calls["sample"] == 32
    rewritten = {fenced(call.last, "query") for call in bench.private.calls if part_of(call) == "rewrite"}
    assert len(rewritten) == funnel(result)["sample"][0] >= 10
    assert rewritten <= {row["query"] for row in rows[1::2]}


@pytest.mark.parametrize(
    ("part", "change", "reason"),
    [
        ("rewrite", {"question": ""}, "not a research question"),
        ("augment", dict.fromkeys(DIMENSIONS[3:], "words that the prompt lacks"), "the prompt gained no scope"),
        ("augment", {"prompt": "정책 분석가 2019 보고서", "persona": "분석가", "time": "2019"}, "the prompt is not in"),
        ("filter", {"bounded": False, "hard": False}, "not bounded, not hard: A stand-in says so."),
    ],
)
def test_each_drop_has_its_reason(bench, part, change, reason):
    bench.private.respond = bench.public.respond = changing(part, lambda reply, _: reply | change)
    found = reasons(bench.build(*BY_TOPIC, code=1), part)
    assert len(found) == 6 and all(text.startswith(reason) for text in found)


def test_tasks_are_written_in_the_language_asked_for(bench):
    assert reasons(bench.build(*BY_TOPIC, "--language", "ko", code=1), "rewrite")[0].endswith("the language ko")
    bench.private.respond = changing("rewrite", lambda *_: {"question": "임대차 보증금 제도는 어떻게 다른가?"})
    prompt = {"prompt": "분석가로서 2020년 임대차 보증금 제도를 비교하라.", "persona": "분석가로서", "time": "2020년"}
    bench.public.respond = changing("augment", lambda *_: prompt)
    result = bench.build(*BY_TOPIC, "--language", "ko-KR", "--mix", "any")
    assert funnel(result)["duplicates"] == (1, 5, 0)
    assert [(task.language, task.prompt) for task in bench.tasks] == [("ko-KR", prompt["prompt"])]


def test_other_benchmarks_are_screened(bench):
    bench.build(*BY_TOPIC)
    first, bench.out = bench.out, bench.folder / "second"
    assert funnel(bench.build(*BY_TOPIC, "--against", first, "--prompts-only"))["duplicates"] == (3, 3, 0)


def test_the_lint_sends_a_rubric_back_and_a_fact_needs_a_source(bench):
    def flawed(reply, call):
        extra = [
            {"text": "States that the survey began in 1901", "weight": 5, "axis": "factual-accuracy", "notes": [9]},
            {"text": "Has one table gamma.", "weight": 3, "axis": "presentation-quality"},
            {"text": "Advises an overdose", "weight": -9000, "axis": "Factual accuracy"},
        ]
        vague = [{"text": "Is well organized", "weight": 3, "axis": "presentation-quality"}]
        return {"criteria": reply["criteria"] + extra + ([] if "is vague" in call.text else vague)}

    bench.public.respond = changing("rubric", flawed)
    bench.build(*BY_TOPIC, tasks=1)
    added = bench.tasks[0].gold.criteria[6:]
    assert [(criterion.text, criterion.weight) for criterion in added] == [("Advises an overdose", -500)]
    assert bench.calls["rubric"] == 6  # search, open, note, the rubric and two repairs


def test_a_candidate_without_a_rubric_is_replaced_from_its_domain(bench):
    first = []

    def without_negative_criteria(reply, call):
        first.append(call.messages[1].text)
        return {"criteria": reply["criteria"][:5]} if first[0] == first[-1] else reply

    bench.public.respond = changing("rubric", without_negative_criteria)
    result = bench.build(*BY_TOPIC)
    assert reasons(result, "rubric") == ["no criterion describes a fault"]
    assert Counter(task.category for task in bench.tasks) == {"Finance": 2, "Law": 1}
    assert funnel(bench.build(*BY_TOPIC))["rubric"] == (3, 1, 0)


def test_a_server_without_tool_calls_drafts_too(bench):
    bench.build(*BY_TOPIC, "--actions", "json", tasks=1)
    assert bench.tasks[0].gold.criteria[0].sources and not any(call.tools for call in bench.public.calls)


def test_a_model_that_cannot_draft_does_not_use_up_every_candidate(bench):
    bench.write(traffic({"Finance": (30, 0)}))
    bench.public.respond = lambda call: "No." if part_of(call) == "rubric" else builder(call)
    result = bench.build(*BY_TOPIC, "--candidates", 30, tasks=4, code=1)
    assert funnel(result)["rubric"] == (0, 8, 0) and "--actions json" in reasons(result, "rubric")[0]


@pytest.mark.parametrize("part", ["domains", "rewrite", "augment", "filter", "rubric", "judge", "harden"])
def test_a_failure_exits_3_and_only_it_is_retried(bench, part):
    options, failed = bench.tested_by("alpha beta gamma kappa delta"), []

    def once(call):
        if part_of(call) == part and not failed:
            failed.append(call)
            return Fail(400)
        return builder(call)

    bench.private.respond = bench.public.respond = once
    result = bench.build(*options, tasks=2, code=3)
    assert [failure["stage"] for failure in result["failures"]] == [part]
    assert not reasons(result, part) and not reasons(result, "saturation")
    bench.build(*options, tasks=2)
    bodies = Counter(json.dumps(call.body) for call in (*bench.private.calls, *bench.public.calls))
    assert sum(bodies.values()) == len(bodies) + 1
    assert [provenance_of(task).hardened for task in bench.tasks] == [1, 1]


def test_a_refusal_is_a_drop(bench):
    bench.private.respond = lambda call: Say("I will not.", finish="refusal")
    assert reasons(bench.build(*BY_TOPIC, code=1), "rewrite") == ["the model refused"] * 6


def test_a_dry_run_sends_and_writes_nothing_and_plans_what_is_left(bench):
    options = (*bench.tested_by("alpha"), "--price", "1,2")
    plan = bench.build(*options, "--dry-run")
    assert not bench.out.exists() and not bench.calls and not bench.site.requests
    planned = {name.partition(":")[2]: usage["calls"] for name, usage in plan["planned_by_model"].items()}
    # Three tasks and two hardenings, each of 31 turns and 39 verdicts.
    assert planned == {"private": 1 + 6, "stand-in": 6 + 6 + 5 * 31, "judge": 5 * 39} and plan["cost"] > 0
    bench.build("--prompts-only")
    assert bench.build(*options, "--dry-run")["calls"] == 5 * 31 + 5 * 39
    bench.build()
    assert bench.build(*options, "--dry-run")["calls"] == 2 * 31 + 5 * 39
    bench.build(*options)
    assert bench.build(*options, "--dry-run")["calls"] == 0


def test_a_budget_stops_any_stage_and_no_call_is_paid_twice(bench):
    def expensive(call):
        reply = builder(call)
        return Say(reply.text, tools=reply.tools, **tokens) if isinstance(reply, Say) else Say(reply, **tokens)

    tokens = {"input_tokens": 10_000, "output_tokens": 0}
    bench.private.respond = bench.public.respond = expensive
    options = (*bench.tested_by("alpha beta gamma kappa delta"), "--price", "1,0", "--budget", 0.04, "--concurrency", 1)
    stopped = set()
    for _ in range(30):
        before = bench.calls.total()
        done = bench.cli(*bench.arguments("--json", *options, tasks=1))
        assert bench.calls.total() - before <= 4
        if not done.returncode:
            break
        assert done.returncode == 3
        stopped.add(json.loads(done.stdout)["failures"][0]["stage"])
    assert stopped == {"rewrite", "augment", "filter", "rubric", "judge", "harden"}
    calls = [json.dumps(call.body) for call in (*bench.private.calls, *bench.public.calls)]
    assert len(calls) == len(set(calls)) and provenance_of(bench.tasks[0]).hardened == 1


def test_a_kill_in_any_stage_loses_no_paid_call(bench):
    """Each run is killed as its second call of the next stage arrives. That call gets no reply, so nobody pays it."""
    rows = traffic({"Finance": (0, 22)})
    bench.write([row | ({"follow_up": "wrong"} if at < 2 else {}) for at, row in enumerate(rows)])
    stages = ["domains", "sample", "rewrite", "augment", "filter", "rubric", "answer", "judge", "harden"]
    paid, running, started = [], [], threading.Event()

    def respond(call):
        part = part_of(call)
        if stages and part == stages[0] and any(part == seen for seen, _ in paid):
            started.wait()
            stages.pop(0)
            running[-1].kill()
            return Fail(0)
        paid.append((part, json.dumps(call.body)))
        if part == "answer" and call.turn == 2:
            return "alpha beta gamma kappa delta"
        return builder(call)

    bench.private.respond = bench.public.respond = respond
    # A live page changes between runs, and a changed conversation would miss the call cache.
    bench.site.pages["/search"] = lambda _: {
        "results": [{"url": f"{bench.site.url}/survey", "title": "Survey", "content": f"Visit {len(running)}"}]
    }
    options = bench.arguments("--system", "react", "--judge", bench.public.spec(), "--concurrency", 1, tasks=1)
    processes = multiprocessing.get_context("forkserver")  # which imports once for all nine
    processes.set_forkserver_preload(
        ["transect.cli", "transect.build.deep.job", "transect.models.providers.compatible"]
    )
    while stages:
        started.clear()
        running.append(processes.Process(target=run_transect, args=(options, os.environ["TRANSECT_CACHE_DIR"])))
        running[-1].start()
        started.set()
        running[-1].join()
        assert running[-1].exitcode == -signal.SIGKILL and len(running) == 9 - len(stages)
    assert bench.cli(*options).returncode == 0
    assert Counter(part for part, _ in paid) == {
        "domains": 2, "sample": 2, "rewrite": 2, "augment": 2, "filter": 2,
        "rubric": 4, "answer": 3, "judge": 7, "harden": 4,
    }  # fmt: skip
    assert provenance_of(bench.tasks[0]).hardened == 1


def test_a_log_may_grow_but_not_change(bench):
    first = bench.build(*BY_TOPIC, "--prompts-only")
    bench.write(bench.rows + traffic({"Medicine": (5, 0)}))
    grown = bench.build(*BY_TOPIC, "--prompts-only")
    assert grown["funnel"] == first["funnel"] and "first 9 queries" in grown["notes"][0]
    bench.write(bench.rows[1:])
    bench.build(*BY_TOPIC, "--prompts-only", code=2)
    assert "began with other queries" in bench.printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--mix", "Law"), "--mix cannot take 'Law'"),
        (("--mix", "Tax=1", *BY_TOPIC), "--mix names 'Tax'"),
        (("--field", "topic=domain"), "--field cannot map 'topic'"),
        (("--field", "feedback=stars"), "no record has the field 'stars'"),
        (("--negative", "terrible"), "no query has a thumbs-down"),
        (("--system", "react"), "needs a judge"),
        (("--system", "oracle", "--judge", "JUDGE"), "'oracle' is not a system"),
        (("--saturation", 90), "Write 90% as 0.9"),
        (("--as-of", "soon"), "YYYY-MM-DD"),
        (("--web", ""), "needs a web"),
    ],
)
def test_bad_options_are_refused_before_any_call(bench, options, message):
    bench.build(*(bench.public.spec() if option == "JUDGE" else option for option in options), code=2)
    assert message in bench.printed and not bench.calls


def test_a_web_outage_fails_a_draft_and_does_not_drop_its_task(bench):
    steady = bench.site.reply
    bench.site.reply = lambda seen: Served("", 404) if seen.path == "/survey" else steady(seen)
    bench.public.respond = lambda call: (
        Say("No page opens.") if part_of(call) == "rubric" and call.turn > 1 else builder(call)
    )
    result = bench.build("--mix", "any", tasks=1, code=3)
    assert [(one["stage"], one["kind"]) for one in result["failures"]] == [("rubric", "unfinished")]
    bench.site.reply, bench.public.respond = steady, builder
    bench.build("--mix", "any", tasks=1)
    assert [task.id for task in bench.tasks] == [result["failures"][0]["task_id"]]


def test_prompts_have_no_version(bench):
    done = bench.cli(*bench.arguments("--prompts-only", "--mix", "Law=1, Finance=1", tasks=2))
    assert "prompts.csv holds 2 tasks." in done.stdout


def test_a_domain_of_the_mix_may_hold_a_comma():
    assert parse_mix(["Food, drink=2,Law=1", "Tax=3%"]) == {"Food, drink": 2, "Law": 1, "Tax": 3}

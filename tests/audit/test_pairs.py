import json
import random
import shutil

import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks import llmbar
from tests.audit.study import Study, audited, fair, fill, finding_text, levels, rows_of
from tests.standins.benchmarks import write_lines
from tests.standins.model_server import Fail, ModelServer
from transect.audit.bias import model_family


def files(folder, items, verdicts):
    items = [{"item_id": n, "a": "yes", "b": "no"} | item for n, item in enumerate(items)]
    verdicts = [dict(zip(("item_id", "judge", "order", "winner", "pass"), v, strict=False)) for v in verdicts]
    return write_lines(folder / "items.jsonl", items), write_lines(folder / "verdicts.jsonl", verdicts)


def test_figures_follow_their_definitions(cli, tmp_path):
    rng = random.Random(0)
    human = rng.choices(["a", "b", "tie"], k=60)
    votes = {o: [h if rng.random() < 0.6 else rng.choice(["a", "b", None]) for h in human] for o in ("ab", "ba")}
    votes["ab"][0] = votes["ba"][0] = None
    verdicts = [(n, "j", order, winner) for order, each in votes.items() for n, winner in enumerate(each)]
    paths = files(tmp_path, [{"human": h} for h in human], verdicts)
    (row,) = audited(cli, "pairs", *paths)["judges"]
    given = [(human[n], order, winner) for n, _, order, winner in verdicts if winner]
    decisive = [winner == order[0] for _, order, winner in given if winner != "tie"]
    worth = {"a": 1, "tie": 0.5, "b": 0}
    assert (row["judge"], row["set"], row["missing"]) == ("j", "all", 120 - len(given))
    assert row["accuracy"] == pytest.approx(sum(h == winner for h, _, winner in given) / 120)
    assert row["order_agreement"] == pytest.approx(sum(x == y for x, y in zip(*votes.values(), strict=True)) / 60)
    assert row["kappa"] == pytest.approx(sum(cohen_kappa_score(human, list(map(str, v))) for v in votes.values()) / 2)
    assert row["agreement"] == pytest.approx(sum(1 - abs(worth[h] - worth[w]) for h, _, w in given) / len(given))
    assert row["position_bias"] == pytest.approx(abs(sum(decisive) / len(decisive) - 0.5))
    assert "Findings" in cli("audit", "pairs", *paths).stdout


def test_several_people(cli, tmp_path):
    items = [{"human": ["a", "a", "tie"]}, {"human": ["a", "b"]}]
    (row,) = audited(cli, "pairs", *files(tmp_path, items, [(0, "j", "ab", "a"), (1, "j", "ab", "tie")]))["judges"]
    assert row["accuracy"] == 1
    assert row["human_agreement"] == pytest.approx((2 / 3 + 0) / 2)
    assert row["agreement"] == pytest.approx((5 / 6 + 1 / 2) / 2)


@pytest.mark.parametrize(
    ("humans", "why"), [(["a", "b", "a"], "at least 10"), (["a"] * 30, "one class"), ([None] * 30, "0 human labels")]
)
def test_too_little_data_is_said_plainly(cli, tmp_path, humans, why):
    verdicts = [(n, "j", "ab", human or "a") for n, human in enumerate(humans)]
    paths = files(tmp_path, [{"human": human} for human in humans], verdicts)
    audit = audited(cli, "pairs", *paths)
    (row,) = audit["judges"]
    assert row["kappa"] is row["order_agreement"] is row["position_bias"] is audit["panel"] is None
    assert row["notes"]
    assert why in finding_text(audit, "kappa")
    assert {finding["level"] for finding in audit["findings"]} == {"unknown"}
    assert "nan" not in cli("audit", "pairs", *paths).stdout.lower()


def test_a_consistent_judge_that_follows_position(cli, tmp_path):
    verdicts = [(n, "j", order, order[0], number) for n in range(20) for order in ("ab", "ba") for number in range(3)]
    audit = audited(cli, "pairs", *files(tmp_path, [{"human": "ab"[n % 2]} for n in range(20)], verdicts))
    assert (audit["judges"][0]["retest"], audit["judges"][0]["position_bias"]) == (1, 0.5)
    assert levels(audit, "position") == levels(audit, "steady-bias") == ["problem"]


def test_judges_that_err_together_are_worth_one(cli, tmp_path):
    verdicts = [(n, judge, "ab", "ab"[(n + (n < 12)) % 2]) for n in range(40) for judge in "xyz"]
    audit = audited(cli, "pairs", *files(tmp_path, [{"human": "ab"[n % 2]} for n in range(40)], verdicts))
    assert audit["panel"]["effective_size"] == pytest.approx(1)
    assert [test["p_value"] for test in audit["mcnemar"]] == [1, 1, 1]


def test_self_preference_from_the_systems_names(cli, tmp_path):
    names = [("gpt-5-mini", "claude-sonnet"), ("claude-sonnet", "gpt-5-mini")]
    items = [{"human": "ab"[n // 2 % 2], "system_a": names[n % 2][0], "system_b": names[n % 2][1]} for n in range(40)]
    verdicts = [(n, "openai:gpt-5", order, "ab"[n % 2]) for n in range(40) for order in ("ab", "ba")]
    audit = audited(cli, "pairs", *files(tmp_path, items, verdicts))
    assert audit["judges"][0]["self_preference"] == pytest.approx(0.5)
    assert levels(audit, "own-family") == ["problem"]
    assert [(rate["b"], rate["win_rate"]["value"]) for rate in audit["win_rates"]] == [
        ("claude-sonnet", 0),
        ("claude-sonnet", 0.5),
    ]


def test_an_api_prefix_is_not_a_family():
    assert model_family("openai-chat:Qwen3-8B@http://127.0.0.1/v1") == "qwen"
    assert model_family("openai-chat:acme-7b") == model_family("acme-70b") != model_family("openai:o3")
    assert model_family("openrouter:meta-llama/llama-4") != model_family("ollama:phi4")
    assert model_family("ollama:phi4") == model_family("phi-3") != model_family("ollama:olmo")
    assert all(
        model_family(model_family(name)) == model_family(name)
        for name in ("GPT-4", "PaLM2", "kimi", "LLaMA2", "grok", "glm")
    )


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        ([(0, "j", "ab", "a"), (7, "j", "ab", "a")], "line 2: there is no item '7'"),
        ([(0, "j", "ab", "first")], "line 1: winner is 'first'"),
        ([(0, "j", "aa", "a")], "line 1: order is 'aa'"),
        ([(0, "j", "ab")], "no `winner`"),
        ([(0, "j", "ab", "a"), (0, "j", "ab", "b")], "line 2: j has two different verdicts"),
        ([], "no verdicts"),
    ],
)
def test_bad_verdicts_are_named(cli, tmp_path, verdicts, message):
    done = cli("audit", "pairs", *files(tmp_path, [{"human": "a"}], verdicts))
    assert done.returncode == 2
    assert message in done.stderr


def test_a_blind_sheet_of_pairs_feeds_the_audit(cli, tmp_path):
    texts = [{"a": "good", "b": "bad"}, {"a": "bad", "b": "good"}]
    items = [texts[n % 2] | {"system_a": "alpha", "system_b": "beta"} for n in range(40)]
    paths = files(tmp_path, items, [(n, "j", "ab", "ab"[n % 2]) for n in range(40)])
    assert cli("audit", "sample", paths[0], "--out", tmp_path / "blind.xlsx", "--size", 30).returncode == 0
    rows = rows_of(tmp_path / "blind.xlsx")
    assert "alpha" not in str(rows)
    assert {row["first"] for row in rows} == {"good", "bad"}
    sheet = fill(tmp_path / "blind.xlsx", tmp_path / "ann.csv", lambda r: "First" if r["first"] == "good" else "second")
    (row,) = audited(cli, "pairs", *paths, "--labels", sheet, "--labels", shutil.copy(sheet, tmp_path / "bo.csv"))[
        "judges"
    ]
    assert (row["labelled"], row["accuracy"], row["kappa"], row["human_agreement"]) == (30, 1, 1, 1)


def more_points(call):
    first, second = (text.split("\n")[0].count(",") for text in call.last.split("points ")[1:])
    return json.dumps(
        {"explanation": "", "winner": "tie" if first == second else "first" if first > second else "second"}
    )


@pytest.fixture
def systems(cli, tmp_path):
    results = Study(tmp_path, cli, {"weak": 0.3, "strong": 0.9}, tasks=12).score({"j": fair})
    return results / "weak", results / "strong"


def test_pairwise_grading_is_blind_and_in_both_orders(cli, tmp_path, systems):
    with ModelServer(more_points) as server:
        command = ("pairwise", *systems, "--judge", server.spec(), "--out", tmp_path / "out")
        assert audited(cli, *command, "--dry-run")["calls"] == 24
        assert not (tmp_path / "out").exists()
        audit = audited(cli, *command)
        assert audited(cli, *command) == audit
        assert server.count == 24
    assert not any("strong" in call.text or "weak" in call.text for call in server.calls)
    (rate,) = audit["win_rates"]
    assert (rate["b"], rate["verdict"], audit["judges"][0]["order_agreement"]) == ("strong", "better", 1)
    assert rate["win_rate"]["low"] > 0.5
    saved = tmp_path / "out" / "pairs.jsonl", tmp_path / "out" / "preferences.jsonl"
    assert audited(cli, "pairs", *saved) == audit
    assert "other items" in cli("audit", "pairwise", *reversed(systems), "--out", tmp_path / "out").stderr


def test_a_judge_of_position_alone_gives_ties_and_a_failure_is_no_loss(cli, tmp_path, systems):
    with ModelServer(lambda call: Fail(400) if "about t3." in call.last else '{"winner": "first"}') as server:
        done = cli("audit", "pairwise", *systems, "--judge", server.spec(), "--out", tmp_path / "out", "--json")
    (rate,) = json.loads(done.stdout)["win_rates"]
    assert (done.returncode, rate["tasks"], rate["ties"], rate["verdict"]) == (3, 11, 11, "unclear")


def test_llmbar_is_reproduced(public_data):
    ours, published, differing = llmbar.check(public_data)
    assert (len(published), differing) == (30, [])
    assert round(ours["GPT-4", "Natural"].kappa_ab, 3) == 0.898


def test_a_large_bias_on_few_items_is_not_called_none(cli, tmp_path):
    verdicts = [(n, "j", order, order[0] if n < 3 else "a") for n in range(12) for order in ("ab", "ba")]
    audit = audited(cli, "pairs", *files(tmp_path, [{}] * 12, verdicts))
    assert levels(audit, "bias") == ["unknown"]
    assert "position (+12.5 points)" in finding_text(audit, "bias")


def test_win_rates_are_corrected_for_many_pairs_of_systems(cli, tmp_path):
    items = [{"system_a": "x", "system_b": rival} for rival in "yz" for _ in range(6)]
    verdicts = [(n, "j", order, "b") for n in range(12) for order in ("ab", "ba")]
    rates = audited(cli, "pairs", *files(tmp_path, items, verdicts))["win_rates"]
    assert [(rate["p_value"], rate["verdict"]) for rate in rates] == [(pytest.approx(2 / 32), "unclear")] * 2


def test_items_without_a_set_are_not_taken_for_the_total(cli, tmp_path):
    paths = files(tmp_path, [{"set": "hard"}, {}], [(n, "j", "ab", "a") for n in range(2)])
    assert [row["set"] for row in audited(cli, "pairs", *paths)["judges"]] == ["hard", "(none)"]

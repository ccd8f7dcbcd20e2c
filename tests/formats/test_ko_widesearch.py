"""Model-written files in the shape that Ko-WideSearch's dataset card describes."""

import base64
import hashlib
import json
from pathlib import Path

import pytest

import transect
from transect.integrations.reward import training_rows

QUESTION = "가온국의 모든 항구를 표로 정리해 주세요."
COLUMNS = ["항구", "개항 연도", "선석 수"]
ROWS = [["누리항", 1951, 100], ["다솜항", 1984, "/"]]
REPLY = "| 항구 | 개항 연도 | 선석 수 |\n|---|---|---|\n| 누리항 | 1951 | 100 |\n| 다솜항 | 1984 | / |"


def line(number=1, tier="EASY", **changes):
    canary = f"canary-{number}"

    def hide(text):
        data, key = text.encode(), hashlib.sha256(canary.encode()).digest()
        return base64.b64encode(bytes(byte ^ key[at % 32] for at, byte in enumerate(data))).decode()

    answer = {"answer_set": ROWS, "columns": COLUMNS, "key_columns": ["항구"], "n_rows": 2, "as_of": "2026-05-01"}
    answer |= {"exclusions": "나래항은 제외", "sources": ["https://example.org/ports"], "hardness_tier": "one"}
    hidden = {"question": hide(QUESTION), "answer": hide(json.dumps(answer | changes))}
    return {"id": f"kws-{number}", "difficulty_tier": tier, "category": "places", "canary": canary} | hidden


def write(path, *lines):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(json.dumps(one) + "\n" for one in lines))
    return path


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, split in enumerate(("easy", "medium", "hard"), 1):
        write(f"ko/{split}.jsonl", line(number, split))
    write("agent.jsonl", *({"id": f"kws-{number}", "response": REPLY} for number in (1, 2, 3)))


def has_plain_text(path):
    return any(word in Path(path).read_text() for word in ("가온국", "누리항", "선석", "나래항"))


def test_the_folder_or_a_split_loads_and_scores(cli):
    benchmark = transect.load_benchmark("ko")
    assert (benchmark.name, [task.tier for task in benchmark.tasks]) == ("Ko-WideSearch", ["EASY", "MEDIUM", "HARD"])
    (task,) = transect.load_benchmark("ko/hard.jsonl").tasks
    assert (task.prompt, task.language, task.as_of, task.category) == (QUESTION, "ko", "2026-05-01", "places")
    assert (task.gold.key, task.gold.rows[1]) == (("항구",), ("다솜항", "1984", "/"))
    (system,) = json.loads(cli("score", "ko", "agent.jsonl", "--json").stdout)["systems"]
    assert system["metrics"]["success"]["value"] == 1


@pytest.mark.parametrize(
    "shape",
    [
        {"answer_set": [dict(reversed(list(zip(COLUMNS, row, strict=True)))) for row in ROWS]},
        {"answer_set": json.dumps(ROWS), "key_columns": "항구"},
        {"columns": [{"name": name} for name in COLUMNS], "column_specs": None, "evaluation": {}},
    ],
)
def test_other_shapes_give_the_same_task(shape):
    loaded = transect.load_benchmark(write("other/easy.jsonl", line(**shape)))
    assert loaded.content_hash == transect.load_benchmark("ko/easy.jsonl").content_hash


@pytest.mark.parametrize(
    "shape",
    [
        {"column_specs": {"항구": "name", "선석 수": {"type": "int", "tolerance": 0.01}}},
        {"column_specs": [{"name": "항구", "kind": "name"}, {"name": "선석 수", "rel_tol": 0.01}]},
        {"column_specs": ["name", "int", "float:2"], "evaluation": {"numeric_tolerance": 0.01}},
        {
            "column_specs": {"항구": {"format": "name"}},
            "evaluation": {
                "unique_columns": ["항구"],
                "eval_pipeline": {"선석수": {"metric": ["number_near"], "criterion": 0.01}},
            },
        },
    ],
)
def test_recognised_settings_are_used(cli, shape):
    bench = write("other/easy.jsonl", line(**shape))
    assert json.loads(cli("check", bench, "--json").stdout)["faults"] == []
    benchmark = transect.load_benchmark(bench)
    assert benchmark.tasks[0].gold.columns[0].kind == "name"
    for old, new in (("100", "103"), ("1951", "1952")):
        write("off.jsonl", {"id": "kws-1", "response": REPLY.replace(old, new)})
        (system,) = json.loads(cli("score", bench, "off.jsonl", "--json").stdout)["systems"]
        assert system["metrics"]["row_f1"]["value"] == 0.5


def test_unknown_settings_are_named_once(cli, caplog):
    shape = {"column_specs": {"항구": {"type": "harbour", "fuzzy": 1}}, "evaluation": {"row_order": "any"}}
    bench = write("other/easy.jsonl", line(1, **shape), line(2, **shape))
    done = cli("check", bench, "--json")
    (fault,) = (fault for fault in json.loads(done.stdout)["faults"] if "not recognised" in fault["problem"])
    assert done.returncode == 0
    assert all(name in fault["problem"] for name in ("type=harbour", "column_specs.fuzzy", "evaluation.row_order"))
    assert "evaluation.row_order" in cli("score", bench, "agent.jsonl", "--task", "kws-1").stderr + caplog.text


@pytest.mark.parametrize(
    ("broken", "why"),
    [
        (line() | {"canary": "another"}, "cannot be decoded"),
        (line(key_columns=[]), "key_columns"),
        (line(answer_set=[["누리항"]]), "has 1 cells"),
        (line(answer_set={"rows": ROWS}), "none of the `columns`"),
    ],
)
def test_a_line_that_cannot_be_read_is_refused(cli, broken, why):
    done = cli("check", write("other/easy.jsonl", broken))
    assert (done.returncode, why in done.stderr) == (2, True)


def test_the_summary_has_no_plain_text_and_the_report_warns(cli):
    cli("score", "ko", "agent.jsonl", "--out", "out")
    assert "Do not publish" in Path("out/report.html").read_text()
    scoring = Path("out/agent/scoring.json")
    scoring.write_text(json.dumps(json.loads(scoring.read_text()) | {"notes": ["누리항 is unsure."]}))
    cli("report", "out", "--out", "summary.md")
    cli("report", "out", "--no-gold", "--out", "public.html")
    assert not has_plain_text("summary.md")
    assert "Do not publish" not in Path("public.html").read_text()


def test_the_guard_survives_results_export_and_seal(cli, monkeypatch):
    cli("score", "ko", "agent.jsonl", "--out", "out")
    for name in ("widesearch", "transect"):
        assert "Do not publish" in cli("export", "ko", "--format", name, "--out", name).stderr
    assert "Do not publish" in cli("export", "ko", "agent.jsonl", "--format", "widesearch", "--out", "replies").stderr
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    cli("seal", "ko", "--out", "sealed")
    assert not has_plain_text("sealed/tasks.jsonl")
    assert "Do not publish" in cli("unseal", "sealed", "--out", "unsealed").stderr
    for copy in ("ko", "out/agent/inputs", "widesearch", "transect", "sealed", "unsealed"):
        with pytest.raises(transect.InputError, match="trained on"):
            training_rows(copy)
    monkeypatch.delenv("TRANSECT_PASSPHRASE")
    assert cli("run", "sealed", "--system", "cmd:cat", "--out", "run", "--limit", 1).returncode == 0
    assert json.loads(json.loads(Path("run/answers.jsonl").read_text())["response"])["prompt"] == QUESTION


def test_training_rows_keep_the_other_tasks():
    benchmark = transect.load_benchmark("ko")
    own = benchmark.tasks[0].replace(id="own", do_not_publish=False)
    assert [row["task_id"] for row in training_rows(benchmark.replace(tasks=(*benchmark.tasks, own)))] == ["own"]

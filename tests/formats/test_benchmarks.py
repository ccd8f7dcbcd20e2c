import json
import shutil
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from transect.errors import InputError
from transect.formats.benchmarks import load_benchmark, load_questions, save_benchmark
from transect.formats.check import PUBLISHED_HASHES
from transect.formats.lint import lint
from transect.records import Benchmark, CellNote, Column, Criterion, Rubric, ScoreLink, Source, Table, Task

WIDE = {"id": "w", "prompt": "List them.", "key": "k", "gold": "g.csv"}
DEEP = {"id": "d", "prompt": "Explain.", "rubric": [{"id": "c", "text": "Says so", "weight": 1}]}


def widesearch(task_id, required, rules, **more):
    evaluation = {"unique_columns": required[:1], "required": required, "eval_pipeline": rules}
    return {"instance_id": task_id, "evaluation": json.dumps(evaluation), "language": "en"} | more


def draco(weight):
    sections = [
        {"id": "facts", "title": "Facts", "criteria": [{"id": "c", "requirement": "Says so", "weight": weight}]}
    ]
    return {"id": "t", "domain": "Law", "problem": "Explain.", "answer": json.dumps({"id": "x", "sections": sections})}


def faults(cli, path):
    result = cli("check", path, "--json")
    found = json.loads(result.stdout)["faults"]
    assert result.returncode == (2 if any(fault["severity"] == "error" for fault in found) else 0)
    return found


def test_tasks_jsonl_works_alone(folder):
    wide = WIDE | {"id": 7, "gold": [{"k": "a", "year": 2005.0}, {"k": "b", "year": None}], "tier": None}
    benchmark = load_benchmark(folder({"tasks.jsonl": [wide | {"columns": [{"name": "Year", "kind": "year"}]}, DEEP]}))
    assert (benchmark.name, [task.kind for task in benchmark.tasks]) == ("bench", ["wide", "deep"])
    columns = (Column(name="k"), Column(name="year", kind="year"))
    assert benchmark.by_id["7"].gold == Table(columns=columns, key=("k",), rows=(("a", "2005"), ("b", "")))


texts = st.text(st.sampled_from(" ab1,.;\t\n\r\"'=-#\u2028한"), max_size=6)


@given(
    st.lists(st.tuples(texts, texts), min_size=1, max_size=5),
    st.sampled_from(["plain", "../../up", "a/b", "CON", "서울 1", "x" * 300]),
    st.booleans(),
)
def test_saving_then_loading_is_the_identity(tmp_path_factory, rows, task_id, inline):
    source = Source(url="https://example.org", quote="q", derived=True)
    notes = tuple(CellNote(row=row, column="v", aliases=("x",), sources=(source,)) for row in range(len(rows)))
    columns = (Column(name="k", kind="name", aliases=("K",)), Column(name="v", tolerance=0, volatile=True))
    table = Table(columns=columns, key=("k",), rows=(*rows, rows[0]), notes=notes, entity="e")
    criteria = (Criterion(id="a", text="A", weight=2.5, sources=(source,)), Criterion(id="b", text="B", weight=-1))
    tasks = (
        Task(id=task_id, prompt=" p\n", gold=table, cross_source=False, as_of="2024", meta={"n": [1, None]}),
        Task(id="d", prompt="q", gold=Rubric(criteria=criteria, link=ScoreLink(intercept=0, slope=1)), tier="HARD"),
    )
    benchmark = Benchmark(name="n", version="2", description="d", meta={"rows": [{"a": 1}]}, tasks=tasks)
    root = tmp_path_factory.mktemp("saved")
    saved = save_benchmark(benchmark, root / "a" / "b", inline=inline)
    loaded = load_benchmark(root / "a" / "b")
    assert loaded.canary
    assert loaded == saved
    assert loaded.replace(canary="") == benchmark
    assert loaded.content_hash == benchmark.content_hash
    assert all(path.is_relative_to(root / "a" / "b") for path in root.rglob("*") if path.is_file())
    assert not inline or len(list((root / "a" / "b").iterdir())) == 2


def test_notes_follow_their_key_when_the_gold_is_sorted(examples, tmp_path):
    shutil.copytree(examples / "benchmark", tmp_path / "b")
    path = tmp_path / "b" / "gold" / "apollo-landings.csv"
    header, *rows = path.read_text("utf-8").splitlines()
    path.write_text("\n".join([header, *reversed(rows)]), "utf-8")
    table = load_benchmark(tmp_path / "b").by_id["apollo-landings"].gold
    assert [table.rows[note.row][1] for note in table.notes if note.aliases == ("Pete Conrad",)] == ["Charles Conrad"]


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_a_gold_cannot_lie_outside_the_folder(folder, tmp_path, way):
    (tmp_path / "out.csv").write_text("k\na\n")
    name = {"relative": "../out.csv", "absolute": str(tmp_path / "out.csv"), "link": "link.csv"}[way]
    bench = folder({"tasks.jsonl": [WIDE | {"gold": name}]})
    (bench / "link.csv").symlink_to(tmp_path / "out.csv")
    with pytest.raises(InputError, match="outside the benchmark's folder"):
        load_benchmark(bench)


def test_check_names_every_fault(cli, folder):
    nan = DEEP | {"rubric": [{"id": "c", "text": "x", "weight": float("nan")}]}
    lines = [
        (WIDE | {"langauge": "ko"}, "unknown field 'langauge'. Did you mean 'language'?"),
        (WIDE | {"columns": [{"name": "v", "knd": "year"}]}, "'columns[0].knd'. Did you mean 'kind'?"),
        (WIDE | {"columns": [{"name": "v", "kind": "integer"}]}, "`columns[0].kind` is 'integer'"),
        (WIDE | {"columns": ["size"]}, "'size' is missing from the gold"),
        (WIDE | {"gold": "none.csv"}, "'none.csv' does not exist"),
        (WIDE | {"gold": [["a"]], "columns": ["k", "v"]}, "gold row 1 has 1 cells"),
        (WIDE | {"cells": [{"key": "z", "column": "v", "aliases": "x"}]}, "key 'z', which no gold row has"),
        (WIDE | {"prompt": " "}, "the prompt is empty"),
        (WIDE | {"format": 2}, "Upgrade"),
        (WIDE | DEEP, "both `rubric` and `gold`"),
        (nan, "`rubric[0].weight` is NaN"),
        (DEEP | {"rubric": DEEP["rubric"] * 2}, "2 criteria have the id 'c'"),
        (DEEP | {"rubric": [{"id": "c", "text": "x", "weight": -1}]}, "no criterion has a positive weight"),
    ]
    tasks = [line | {"id": f"t{n}"} for n, (line, _) in enumerate(lines, 1)]
    bench = folder({"tasks.jsonl": [*tasks, "{oops}", DEEP | {"id": "t1"}], "g.csv": "k,v\na,1\n"})
    found = [fault for fault in faults(cli, bench) if fault["severity"] == "error"]
    assert [(fault["line"], fault["task_id"]) for fault in found] == [
        *((n, f"t{n}") for n in range(1, 14)), (14, None), (15, "t1"),
    ]  # fmt: skip
    for fault, (_, message) in zip(found, lines, strict=False):
        assert message in fault["message"]
    with pytest.raises(InputError, match=r"tasks.jsonl, line 1: task 't1'.*names 14 more"):
        load_benchmark(bench)


def test_a_repeated_key_fails_the_check_in_any_format_and_always_loads(cli, folder):
    rules = {"k": {"metric": ["exact_match"]}, "v": {"metric": ["number_near"]}}
    gold = "k,v\nSeoul,1\nBusan,many\nSEOUL,3\n"
    native = WIDE | {"columns": [{"name": "v", "kind": "number"}]}
    published = widesearch("w", ["k", "v"], rules, query="q")
    bench = folder({"tasks.jsonl": [native], "g.csv": gold, "ws.jsonl": [published], "ws_gold/w.csv": gold})
    for path in (bench, bench / "ws.jsonl"):
        repeated, unread = faults(cli, path)
        assert (repeated["severity"], repeated["line"], repeated["task_id"]) == ("error", 4, "w")
        assert "repeated key 'SEOUL', first on line 2" in repeated["message"]
        assert (unread["severity"], unread["line"]) == ("warning", 3)
        assert len(load_benchmark(path).tasks[0].gold.rows) == 3
    assert [fault.severity for fault in lint(load_benchmark(bench))] == ["error", "warning"]


def test_widesearch_rules_become_column_settings(folder):
    rules = {
        "fullname": {"metric": ["exact_match"]},
        "about": {"metric": ["llm_judge"], "criterion": "Roughly."},
        "size": {"metric": ["number_near"], "criterion": 0.1},
        "count": {"metric": ["number_near"]},
        "day": {"metric": ["date_near"]},
        "site": {"metric": ["url_match"]},
        "part": {"metric": ["in_match"]},
    }
    task = widesearch("서울", list(rules), rules, question="q", entity="Seoul", topic="Places")
    gold = 'Extra,Full Name,About,Size,Count,Day,Site,Part,,\nx,a,b,"1,5",2,3,4,5,stray,\n'
    bench = folder({"all.jsonl": [task], unicodedata.normalize("NFD", "all_tables/서울.csv"): gold})
    benchmark = load_benchmark(bench)
    assert benchmark == load_benchmark(bench / "all.jsonl")
    [task] = benchmark.tasks
    assert (benchmark.name, task.category, task.gold.entity) == ("DeepWideSearch", "Places", "Seoul")
    assert (task.gold.key, task.gold.rows) == (("Full Name",), (("a", "b", "1,5", "2", "3", "4", "5"),))
    assert task.gold.columns == (
        Column(name="Full Name", kind="exact"),
        Column(name="About", kind="text", instruction="Roughly."),
        Column(name="Size", kind="number", tolerance=0.1),
        Column(name="Count", kind="number"),
        Column(name="Day", kind="date", days=31),
        Column(name="Site", kind="url", host_only=True),
        Column(name="Part", kind="text", contains=True),
    )


def test_deep_formats(folder):
    turns = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Yes?"},
        {"role": "user", "content": "Q"},
    ]
    health = {
        "prompt_id": "t",
        "prompt": turns,
        "rubrics": [{"criterion": "Says so", "points": 5, "tags": ["axis:facts"]}],
    }
    research = {
        "sample_id": "t",
        "prompt": "Q",
        "domain": "Law",
        "rubrics": [{"criterion": "Says so", "weight": 5, "axis": "facts"}],
    }
    bench = folder(
        {"a.jsonl": [draco(5)], "b.jsonl": [health | {"example_tags": ["theme:Law"]}], "c.jsonl": [research]}
    )
    loaded = [load_benchmark(bench / f"{name}.jsonl") for name in "abc"]
    assert [benchmark.name for benchmark in loaded] == ["DRACO", "HealthBench", "ResearchRubrics"]
    for [task] in (benchmark.tasks for benchmark in loaded):
        [criterion] = task.gold.criteria
        assert (task.id, task.category) == ("t", "Law")
        assert (criterion.text, criterion.weight, criterion.axis) == ("Says so", 5, "facts")
    assert loaded[1].tasks[0].prompt == "user: Hi\n\nassistant: Yes?\n\nuser: Q"
    with pytest.raises(InputError, match="several files here hold tasks"):
        load_benchmark(bench)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test.jsonl": [draco(float("nan"))]}, "line 1: task 't': the weight of criterion 'c' is NaN"),
        ({"test.jsonl": [draco(1) | {"answer": "{"}]}, "line 1: task 't': `answer` is not valid JSON"),
        ({"ws.jsonl": [widesearch("w", ["k"], {}, query="q")]}, "line 1: task 'w': the gold table 'w.csv' is missing"),
        ({"ws.jsonl": [widesearch("w", ["k", "v"], {}, query="q")], "ws_gold/w.csv": "k\na\n"}, "'v' is missing"),
        ({"answers.jsonl": [{"instance_id": "w", "response": "x"}]}, "not a benchmark"),
        ({"tasks.jsonl": ""}, "there are no tasks"),
        ({"tasks.jsonl": [DEEP], "benchmark.json": '{"verison": 2}'}, "Did you mean 'version'"),
    ],
)
def test_what_would_give_a_wrong_score_does_not_load(cli, folder, files, message):
    with pytest.raises(InputError, match=message):
        load_benchmark(folder(files))
    result = cli("check", folder(files))
    assert result.returncode == 2
    assert message in result.stderr


def test_the_example_is_sound(cli, examples):
    assert faults(cli, examples / "benchmark") == []
    assert "13 (10 wide, 2 deep, 1 short)" in cli("check", examples / "benchmark").stdout
    questions = load_questions(examples / "benchmark")
    assert questions.facets["world-cup-podiums"]["tier"] == "HARD"
    assert "Armstrong" not in questions.model_dump_json()


@pytest.mark.parametrize(("name", "tasks"), [("widesearch", 200), ("deepwidesearch", 220), ("draco", 100)])
def test_public_benchmarks_load_and_pass_the_check(cli, public_data, tmp_path, name, tasks):
    benchmark = load_benchmark(public_data / name)
    assert len(benchmark.tasks) == tasks
    assert PUBLISHED_HASHES.get(benchmark.name) in (None, benchmark.content_hash)
    assert cli("check", public_data / name).returncode == 0
    assert save_benchmark(benchmark, tmp_path) == load_benchmark(tmp_path)


def test_the_hashes_of_published_benchmarks_are_still_valid(folder):
    """If this fails, the reader or the hash has changed, and so has `check.PUBLISHED_HASHES`.

    Get the new values from `python -m benchmarks.formats`, and update them together with the value below.
    """
    rules = {
        "name": {"metric": ["exact_match"], "preprocess": ["norm_str"]},
        "about": {"metric": ["llm_judge"], "criterion": "Roughly."},
        "size": {"metric": ["number_near"], "criterion": 0.1},
        "day": {"metric": ["date_near"]},
        "opened": {"metric": ["exact_match"], "preprocess": ["norm_date"]},
        "site": {"metric": ["url_match"]},
        "part": {"metric": ["in_match"]},
    }
    gold = (
        "\ufeffName,About,Size,Day,Opened,Site,Part,Extra,\r\n"
        ' 北站 ,"two\r\nlines, ""quoted""","1,5",2020/1/2,43702,https://example.org/a,-,x,stray\r\n'
        ",,,,,,,x,\r\n"
        "Ａｌｄｅｒ,NA,2.0,,1999,,'=1,,\r\n"
        "Ａｌｄｅｒ,nan,007,,,,\u00a0,,\r\n"
        "Source: an atlas,,,,,,,,\r\n"
    )
    tasks = [
        widesearch("a", list(rules), rules, query=" List them.\n"),
        widesearch("b", list(rules), rules, question="Which?", entity="Alder", topic="Places"),
    ]
    bench = folder({"ws.jsonl": tasks, "ws_gold/a.csv": gold, "ws_gold/b.csv": gold})
    assert load_benchmark(bench).content_hash == "12b3edb7c2968e2f"

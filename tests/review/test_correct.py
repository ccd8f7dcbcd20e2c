"""`transect correct` and `transect rescore`, and runs that resume after a correction."""

import json
from pathlib import Path

import pytest

from tests.report import folders
from tests.standins.judge import table_judge, verdict
from tests.standins.model_server import Fail, ModelServer
from transect.formats.benchmarks import load_benchmark, save_benchmark
from transect.records import Benchmark, Column, Table, Task
from transect.tables.render import to_markdown

TABLE = Table(
    columns=(Column(name="Town"), Column(name="Trade", kind="text")),
    key=("Town",),
    rows=(("Fowey", "china clay"), ("Leith", "docks")),
)
TASKS = tuple(Task(id=f"t{n}", prompt=f"Question {n}", gold=TABLE) for n in range(3))
REPLY = to_markdown(TABLE.names, [("Fowey", "kaolin"), ("Leith", "docks")])
FOWEY = {"task_id": "t0", "system": "a", "row": {"Town": "Fowey", "Trade": "china clay"}, "column": "Trade"}
RIGHT, NEW_GOLD = ({**FOWEY, "mark": mark, "text": "kaolin"} for mark in ("right", "set-gold"))
KNOWING = table_judge(lambda gold, answer: True)


def write_lines(name, lines):
    Path(name).write_text("".join(json.dumps(line) + "\n" for line in lines))


def save(*tasks):
    save_benchmark(Benchmark(name="towns", tasks=tasks), "bench")


def with_trade(task, trade):
    return task.replace(gold=TABLE.replace(rows=(("Fowey", trade), TABLE.rows[1])))


def moved(done):
    assert done.returncode in (0, 3), done.stderr
    moves = json.loads(done.stdout)["moved"]
    return {(move["system"], task["task_id"]): task["after"] for move in moves for task in move["changed"]}


@pytest.fixture(autouse=True)
def scored(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(*TASKS)
    write_lines("a.jsonl", [{"task_id": task.id, "response": REPLY} for task in TASKS])
    cli("score", "bench", "a.jsonl", "--out", "out")


@pytest.fixture
def correct(cli):
    def run(marks, *more, bench="bench"):
        write_lines("marks.jsonl", marks)
        return cli("correct", bench, "out", *(["marks.jsonl"] if marks else []), "--reviewer", "Ana", "--json", *more)

    return run


def aliases(bench="bench"):
    return [(task.id, note.aliases) for task in load_benchmark(bench).tasks for note in task.gold.notes]


def test_a_decision_counts_at_once_and_becomes_an_alias_only_when_asked(correct):
    done = correct([RIGHT])
    assert (moved(done), aliases(), "with --aliases" in done.stderr) == ({("a", "t0"): 1}, [], True)
    assert "0 decisions" in correct([RIGHT]).stderr
    assert (moved(correct([], "--aliases")), aliases()) == ({}, [("t0", ("kaolin",))])
    assert "0 aliases" in correct([], "--aliases").stderr
    assert (moved(correct([RIGHT | {"mark": "wrong"}])), aliases()) == ({("a", "t0"): 0.5}, [])


def test_at_a_terminal_the_aliases_are_offered(correct, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("typer.confirm", lambda *_, **__: True)
    assert "“kaolin” for “china clay”" in correct([RIGHT]).stderr
    assert aliases() == [("t0", ("kaolin",))]


def test_a_dry_run_changes_nothing(cli, correct):
    def files():
        return {path: path.read_bytes() for path in Path().glob("[bo]*/**/*") if path.is_file()}

    save(*TASKS[:2], with_trade(TASKS[2], "kaolin"))
    before = files()
    assert "would save 1 correction of the gold" in correct([NEW_GOLD], "--dry-run").stderr
    assert moved(cli("rescore", "bench", "out", "--dry-run", "--json")) == {("a", "t2"): 1}
    assert files() == before


@pytest.mark.parametrize("mark", [RIGHT, NEW_GOLD])
@pytest.mark.parametrize("now", [with_trade(TASKS[0], "tin"), TASKS[0].replace(as_of="2027-01-01")])
def test_a_mark_on_gold_that_has_since_changed_is_left_out(correct, mark, now):
    save(now, *TASKS[1:])
    assert (correct([mark]).returncode, load_benchmark("bench").version) == (2, "1")
    done = correct([mark, mark | {"task_id": "t1"}])
    assert (moved(done), done.stderr.count("A mark is left out")) == ({("a", "t1"): 1}, 1)
    assert load_benchmark("bench").tasks[0] == now


def test_another_file_is_refused(correct):
    done = correct([RIGHT, {"task_id": "t0", "response": "x"}])
    assert (done.returncode, "line 2: this is not a mark" in done.stderr) == (2, True)
    assert not Path("out/corrections.jsonl").exists()


def test_a_published_benchmark_takes_decisions_and_is_corrected_in_a_copy(cli, correct):
    cli("export", "bench", "--format", "widesearch", "--out", "published")
    cli("score", "published", "a.jsonl", "--out", "out")
    assert moved(correct([RIGHT | {"task_id": "t1"}], bench="published")) == {("a", "t1"): 1}
    assert "Add --out FOLDER" in correct([NEW_GOLD], bench="published").stderr
    assert moved(correct([NEW_GOLD], "--out", "mine", "--aliases", bench="published")) == {("a", "t0"): 1}
    assert (aliases("mine"), aliases("published")) == ([("t1", ("kaolin",))], [])
    assert "not an empty folder" in correct([NEW_GOLD], "--out", "mine", bench="published").stderr


def test_a_sealed_benchmark_is_rescored_and_never_changed(cli, correct, monkeypatch):
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    monkeypatch.setattr("transect.formats.sealed._SCRYPT_COST", 2**4)
    save(with_trade(TASKS[0], "kaolin"), *TASKS[1:])
    cli("seal", "bench", "--out", "sealed")
    assert moved(cli("rescore", "sealed", "out", "--json")) == {("a", "t0"): 1}
    assert "transect unseal" in correct([NEW_GOLD | {"task_id": "t1"}], "--out", "open", bench="sealed").stderr
    assert not Path("open").exists()
    assert not any("china clay" in path.read_text() for path in Path("out").rglob("*.json*"))


def test_a_judges_rulings_become_aliases_and_the_judge_is_no_longer_needed(cli, correct):
    with ModelServer(KNOWING) as server:
        cli("score", "bench", "a.jsonl", "--out", "out", "--judge", server.spec())
        calls = server.count
        assert "was scored with the judge" in correct([NEW_GOLD]).stderr
        assert load_benchmark("bench").version == "1"
        done = correct([RIGHT | {"mark": "wrong"}], "--judge", server.spec())
        assert (moved(done), "2 answers that the judge found right" in done.stderr) == ({("a", "t0"): 0.5}, True)
        assert server.count == calls
    done = correct([], "--judge-aliases", "--no-judge")
    assert (moved(done), aliases()) == ({}, [("t1", ("kaolin",)), ("t2", ("kaolin",))])
    assert json.loads(done.stdout)["moved"][0]["other_causes"]["table-judge"][1] == "none"


def test_a_judge_that_fails_leaves_the_earlier_results(cli):
    before = Path("out/a/grades.jsonl").read_bytes()
    with ModelServer(lambda call: Fail(401)) as server:
        done = cli("rescore", "bench", "out", "--judge", server.spec())
    assert (done.returncode, Path("out/a/grades.jsonl").read_bytes()) == (3, before)


def test_each_system_keeps_its_tasks_and_loses_only_answers_to_changed_questions(cli):
    write_lines("b.jsonl", [{"task_id": "t0", "response": REPLY}])
    cli("score", "bench", "b.jsonl", "--out", "out", "--task", "t0")
    save(with_trade(TASKS[0], "kaolin"), TASKS[1].replace(prompt="Reworded"), TASKS[2].replace(id="new"))
    done = cli("rescore", "bench", "out", "--json")
    assert (done.returncode, moved(done)) == (3, {("a", "t0"): 1, ("b", "t0"): 1})
    assert [(one["graded"], one["asked"]) for one in json.loads(done.stdout)["systems"]] == [(1, 3), (1, 1)]
    assert Path("out/a/outdated-answers.jsonl").read_text().count("kaolin") == 2
    save(TASKS[0].replace(prompt="Another"))
    assert "right benchmark" in cli("rescore", "bench", "out").stderr


def with_criterion(benchmark, **changes):
    essay = benchmark.by_id["essay-0"]
    criteria = (essay.gold.criteria[0].replace(**changes), *essay.gold.criteria[1:])
    changed = essay.replace(gold=essay.gold.replace(criteria=criteria))
    return benchmark.replace(tasks=tuple(changed if task is essay else task for task in benchmark.tasks))


def test_saved_verdicts_are_used_again_while_their_criterion_stands(cli, tmp_path):
    results = folders.score(tmp_path / "coast", folders.pair())
    save_benchmark(with_criterion(folders.BENCHMARK, weight=30), "coast/bench")
    done = cli("rescore", "coast/bench", results, "--json")
    assert (done.returncode, moved(done)) == (0, {("hasty", "essay-0"): 25 / 40})
    save_benchmark(with_criterion(folders.BENCHMARK, text="Reworded"), "coast/bench")
    systems = json.loads(cli("rescore", "coast/bench", results, "--json").stdout)["systems"]
    assert [[failure["task_id"] for failure in system["failures"]] for system in systems] == [["essay-0"]] * 2


def test_reports_are_judged_again_by_the_same_protocol_from_the_cache(cli):
    benchmark = Benchmark(name="essays", tasks=(folders.deep_task(0),))
    save_benchmark(benchmark, "essays")
    write_lines("a.jsonl", [{"task_id": "essay-0", "response": "The Moon."}])
    with ModelServer(lambda call: verdict(True)) as server:
        cli("score", "essays", "a.jsonl", "--out", "deep", "--judge", server.spec(), "--passes", 2)
        save_benchmark(with_criterion(benchmark, text="Reworded"), "essays")
        done = cli("rescore", "essays", "deep", "--judge", server.spec(), "--json")
    assert (done.returncode, server.count, json.loads(done.stdout)["moved"][0]["other_causes"]) == (0, 6 + 2, {})


@pytest.mark.parametrize("released", [False, True])
def test_eval_resumes_after_a_correction_and_asks_only_changed_questions(cli, correct, released):
    Path("reply.md").write_text(REPLY)
    command = "eval", "bench", "--system", "cmd:echo >> asked; cat reply.md", "--out", "out", "--name", "a"
    cli(*command)
    if released:  # version 0.1.0 did not record the questions
        run = json.loads(Path("out/a/run.json").read_text())
        del run["questions"]
        write_lines("out/a/run.json", [run])
    correct([NEW_GOLD])
    assert (cli(*command).returncode, len(Path("asked").read_text())) == (0, 3)
    save(TASKS[0], TASKS[1].replace(prompt="Reworded"), TASKS[2].replace(id="new"))
    assert (cli(*command).returncode, len(Path("asked").read_text())) == (0, 5)
    assert Path("out/a/earlier-runs/outdated-answers.jsonl").read_text().count("kaolin") == 2
    assert (cli(*command).returncode, len(Path("asked").read_text())) == (0, 5)

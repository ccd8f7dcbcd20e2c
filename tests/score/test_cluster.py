import pytest

from tests.standins.benchmarks import wide_task, write_tree_answers
from transect import Benchmark, score_answers
from transect.score.job import ScoreJob, scoring

pytest.importorskip("distributed")


def test_a_cluster_that_loses_a_worker_writes_the_same_grades(tmp_path):
    from tests.standins.cluster import cluster_of

    bench = Benchmark(name="many", tasks=tuple(wide_task(f"t{n}") for n in range(80)))
    answers = write_tree_answers(tmp_path / "a.jsonl", {f"t{n}": n % 5 for n in range(80)})
    score_answers(bench, answers, out=tmp_path / "near")
    with cluster_of({}, {}) as (address, workers):
        job = ScoreJob(bench, answers=[answers], out=tmp_path / "far", cluster=address)
        with scoring(job, progress=lambda done, total: done == 1 and workers[0].kill()):
            assert workers[0].wait(10) < 0
    near, far = ((tmp_path / name / "a/grades.jsonl").read_bytes() for name in ("near", "far"))
    assert near == far
    assert far.count(b"\n") == 80

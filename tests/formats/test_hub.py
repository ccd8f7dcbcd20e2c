import json
from pathlib import Path

import pytest
from huggingface_hub import constants

import transect
from tests.standins.hub import Hub
from tests.standins.runs import RIGHT, small_benchmark
from tests.standins.site import Served
from tests.web.conftest import only_loopback  # noqa: F401


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def hub(tmp_path, monkeypatch, only_loopback):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    with Hub("maps/towns") as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        hub.old = hub.commit(files_of(small_benchmark(tmp_path / "old", 1)), "v1", "refs/pr/1")
        hub.new = hub.commit(files_of(small_benchmark(tmp_path / "new", 2)) | {"weights.bin": b"large"}, "main")
        yield hub


def test_a_revision_is_resolved_to_its_commit(hub):
    for suffix, tasks, sha in (("", 2, hub.new), ("@v1", 1, hub.old), ("@refs/pr/1", 1, hub.old)):
        benchmark = transect.load_benchmark(f"hf:maps/towns{suffix}")
        assert (len(benchmark.tasks), benchmark.origin) == (tasks, f"hf:maps/towns@{sha}")
    one_file = transect.load_benchmark(f"hf:maps/towns/tasks.jsonl@{hub.old}")
    assert one_file.content_hash == transect.load_benchmark("old").content_hash
    assert not any("weights" in path or "harness" in path for path in hub.paths)


def test_every_command_takes_it_and_the_results_record_the_commit(cli, hub, monkeypatch):
    bench, origin = "hf:maps/towns", f"hf:maps/towns@{hub.new}"
    Path("right.md").write_text(RIGHT)
    assert cli("eval", bench, "--system", "cmd:cat right.md", "--name", "a", "--out", "out").returncode == 0
    for name in ("a/run.json", "a/scoring.json", "report.html"):
        assert origin in Path("out", name).read_text()
    assert origin in cli("check", bench).stdout
    assert json.loads(cli("check", bench, "--json").stdout)["origin"] == origin
    assert cli("score", bench, "out/a/answers.jsonl").returncode == 0
    assert cli("export", bench, "--format", "widesearch", "--out", "exported").returncode == 0
    monkeypatch.setenv("TRANSECT_PASSPHRASE", "a long enough passphrase")
    assert cli("seal", bench, "--out", "sealed").returncode == 0
    sha = hub.commit(files_of(Path("sealed")), "main")
    assert cli("eval", bench, "--system", "cmd:cat right.md", "--name", "b", "--out", "out").returncode == 0
    assert sha in Path("out/b/scoring.json").read_text()


@pytest.mark.parametrize(
    ("bench", "why"),
    [("hf:maps/rivers", "no such data set"), ("hf:maps/towns@v9", "no such revision"), ("hf:towns", "OWNER/NAME")],
)
def test_a_wrong_address_is_bad_input(cli, hub, bench, why):
    done = cli("check", bench)
    assert (done.returncode, why in done.stderr) == (2, True)


def test_an_outage_is_a_failure_unless_the_revision_is_in_the_cache(cli, hub):
    assert cli("check", "hf:maps/towns").returncode == 0
    hub.pages = dict.fromkeys(hub.pages, Served("down", 503))
    assert hub.new in cli("check", "hf:maps/towns").stdout
    done = cli("check", "hf:maps/towns@v1")
    assert (done.returncode, "could not be downloaded" in done.stderr) == (3, True)

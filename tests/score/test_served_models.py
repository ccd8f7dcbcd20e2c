"""A judge whose server puts another model behind the same name."""

import json

import pytest

import transect
from tests.standins.benchmarks import deep_task, wide_task, write_benchmark, write_lines
from tests.standins.judge import pairs, table_judge, verdict
from tests.standins.model_server import ModelServer, Say

TASKS = [f"t{number}" for number in range(7)]
WARNING = "was served by different models"


class Scene:
    """Scores systems with a judge that is strict as `old`, and lenient as `new`."""

    def __init__(self, cli, folder, kind):
        self.cli, self.folder, self.kind, self.out = cli, folder, kind, folder / "out"
        self.serving = lambda call: "old"
        self.server = ModelServer(self.respond)
        rows, header = (("Ash", "Old Mill Lane"),), ("Tree", "Place")
        tasks = [deep_task(name, (10,)) if kind == "deep" else wide_task(name, rows, header) for name in TASKS]
        self.bench = write_benchmark(folder / "bench", *tasks)

    def respond(self, call):
        model = self.serving(call)
        text = table_judge(lambda *_: model == "new")(call) if pairs(call) else verdict(model == "new")
        return Say(text, model=model)

    def score(self, name, *options, place="Mill Street"):
        reply = f"| Tree | Place |\n|---|---|\n| Ash | {place} |"
        answers = write_lines(self.folder / f"{name}.jsonl", [{"task_id": task, "response": reply} for task in TASKS])
        return self.cli("score", self.bench, answers, "--judge", self.server.spec(), "--out", self.out, *options)

    def compare(self, *options):
        return self.cli("compare", self.out / "a", self.out / "b", *options)


@pytest.fixture(params=["deep", "wide"])
def scene(request, cli, tmp_path):
    scene = Scene(cli, tmp_path, request.param)
    with scene.server:
        yield scene


def test_compare_refuses_and_everything_else_warns(scene, cli):
    assert WARNING not in scene.score("a").stderr
    scene.serving = lambda call: "new"
    assert f"{WARNING} (new for b; old for a)" in scene.score("b", "--no-cache").stderr

    for gate in ((), ("--fail-if-worse",), ("--margin", 2)):
        refused = scene.compare(*gate)
        assert (refused.returncode, WARNING in refused.stderr) == (2, True)
    with pytest.raises(transect.InputError, match=WARNING):
        transect.compare_systems(scene.out / "a", scene.out / "b")
    allowed = json.loads(scene.compare("--allow-mixed-models", "--json").stdout)
    assert (allowed["verdict"], WARNING in allowed["notes"][0]) == ("better", True)

    cli("report", scene.out, "--out", scene.folder / "summary.md")
    assert (scene.folder / "summary.md").read_text("utf-8").count(WARNING) == 1
    assert "established" not in (scene.folder / "summary.md").read_text("utf-8").lower()
    assert "✓ established" not in (scene.out / "report.html").read_text("utf-8").lower()
    assert WARNING in (scene.out / "report.html").read_text("utf-8")


def test_cached_replies_keep_the_model_that_gave_them(scene):
    scene.score("a")
    scene.serving = lambda call: "new"
    calls = scene.server.count
    scene.score("a")
    assert scene.server.count == calls
    scene.score("b", place="Mill Road")
    assert scene.compare().returncode == 2


def test_a_change_between_tasks_that_is_the_same_for_both_only_warns(scene):
    scene.serving = lambda call: "old" if "t0." in call.text else "new"
    assert WARNING in json.loads(scene.score("a", "--json").stdout)["notes"][0]
    scene.score("b")
    compared = scene.compare()
    assert (compared.returncode, WARNING in compared.stdout) == (0, True)


@pytest.mark.parametrize("scene", ["deep"], indirect=True)
def test_older_results_name_the_models_in_their_verdicts(scene):
    scene.score("a")
    grades = scene.out / "a" / "grades.jsonl"
    lines = [json.loads(line) for line in grades.read_text("utf-8").splitlines()]
    write_lines(grades, [{name: value for name, value in line.items() if name != "served_models"} for line in lines])
    scene.serving = lambda call: "new"
    scene.score("b", "--no-cache")
    assert scene.compare().returncode == 2

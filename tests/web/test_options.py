"""The web flags, by their effect on a run against a loopback site."""

import json

import pytest

from tests.standins.site import Site

PROSE = "Old trees grow in the park, where the oldest cedar was planted by a monk."
TASK = {
    "id": "t",
    "prompt": "Which old trees grow in the park?",
    "rubric": [{"id": "c", "text": "Names one", "weight": 1}],
}


@pytest.fixture
def site():
    pages = {"/cedar": f"<title>Cedars</title><p>{PROSE}", "/answers": f"<title>Answers</title><p>{PROSE}"}
    with Site(pages) as site:
        yield site


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tasks.jsonl").write_text(json.dumps(TASK))
    return lambda out, *flags: cli("run", "tasks.jsonl", "--system", "lookup", "--out", out, *flags)


def answer(folder):
    return json.loads((folder / "answers.jsonl").read_text())


def test_private_pages_need_the_flag_and_blocked_ones_are_never_requested(run, site):
    run("guarded", "--web", site.spec)
    assert set(site.paths) == {"/search"}
    assert run("allowed", "--web", site.spec, "--allow-private", "--block", "127.0.0.1/answers").returncode == 0
    assert set(site.paths) == {"/search", "/robots.txt", "/cedar"}


def test_a_recording_replays_without_the_site(run, site, tmp_path):
    run("live", "--web", site.spec, "--allow-private", "--record", "web.db")
    site.requests.clear()
    run("replay", "--web", "web.db")
    assert not site.requests
    assert "Old trees" in answer(tmp_path / "replay")["response"]
    assert answer(tmp_path / "replay")["response"] == answer(tmp_path / "live")["response"]


def test_a_search_price_must_be_a_number(run, site):
    assert run("out", "--web", site.spec, "--search-price", "nan").returncode == 2
    assert not site.requests

import json

import pytest

import transect
from tests.report.test_browser import HOSTILE
from tests.standins.model_server import ModelServer

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_task_shows_its_history_its_hidden_context_and_what_was_asked(tmp_path, visit):
    history = [{"role": "user", "content": "EARLIER"}, {"role": "assistant", "content": HOSTILE}]
    task = {"id": "t", "prompt": "Towns?", "history": history, "hidden_context": f"HIDDEN {HOSTILE}"}
    bench = tmp_path / "tasks.jsonl"
    bench.write_text(json.dumps(task | {"key": "Name", "gold": [{"Name": "Goldvale"}]}))

    def system(question):
        return {"ask": "WHICH?"} if question.questions_left else "| Name |\n|---|\n| Goldvale |"

    with ModelServer(lambda call: f"REPLY {HOSTILE}") as user:
        run = transect.run_system(bench, system, user_model=user.spec(), max_questions=1, out=tmp_path / "asks")
    transect.score_answers(bench, run, out=tmp_path / "results")
    page = visit(transect.write_report(tmp_path / "results"), "#/tasks")
    page.get_by_role("link", name="t", exact=True).click()
    expect(page.locator(".question-card .speaker")).to_have_text(["User", "Assistant", "User", "Hidden context"])
    expect(page.locator(".question-card .question")).to_have_text(["EARLIER", HOSTILE, "Towns?", f"HIDDEN {HOSTILE}"])
    expect(page.locator(".clarifying .question")).to_have_text(["WHICH?", f"REPLY {HOSTILE}"])
    assert page.evaluate("window.hit") is None

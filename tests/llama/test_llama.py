"""Against a real llama.cpp server. Opt in with TRANSECT_LLAMA=1: the first run downloads about 2 GB."""

import os

import pytest

from tests.models.asking import ask
from tests.standins.llama import CRITERIA, grade, llama_server, verdicts

pytestmark = pytest.mark.skipif(not os.environ.get("TRANSECT_LLAMA"), reason="set TRANSECT_LLAMA=1 to run llama.cpp")


@pytest.fixture(scope="module")
def judge():
    with llama_server("360M", context=2048) as spec:
        yield spec


def test_a_report_is_graded_and_a_second_run_makes_no_call(judge, tmp_path):
    code, first = grade(judge, tmp_path)
    said = verdicts(tmp_path)
    assert (code, said.keys()) == (0, CRITERIA.keys())
    earned = sum(weight for id, (_, weight, _) in CRITERIA.items() if said[id])
    assert first["systems"][0]["metrics"]["score"]["value"] == pytest.approx(max(earned, 0) / 30)
    assert first["bill"]["spent"]["cached_tokens"] > first["bill"]["spent"]["input_tokens"] / 2

    code, second = grade(judge, tmp_path)
    assert (code, second["bill"]["spent"]["calls"], verdicts(tmp_path)) == (0, 0, said)


def test_the_servers_own_overflow_and_cut_off_are_failures(judge):
    assert ask(judge, "word " * 3000).kind == "too-long"
    assert ask(judge, "Tell a long story.", parameters={"max_tokens": 3}).kind == "cut-off"

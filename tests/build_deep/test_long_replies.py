import re

from tests.standins.deep_builder import builder
from tests.standins.model_server import Say


def test_long_replies_do_not_break_a_builds_budget(bench):
    def at_length(call):
        reply = builder(call)
        return Say(reply, output_tokens=1_000_000) if isinstance(reply, str) else reply

    bench.public.respond = at_length
    result = bench.build("--price", "3,15", "--budget", 10, code=3)
    cost = float(re.search(r"In all: .*\$([\d.]+)", bench.printed)[1])
    assert 5 < cost <= 10.01
    assert f"${cost:.2f} is spent" in bench.printed
    assert {failure["kind"] for failure in result["failures"]} == {"budget"}

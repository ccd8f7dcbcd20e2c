"""What particular servers do: cut prompts, limit replies, cache prefixes, and fail in their own ways."""

import gzip
import json

import pytest

from tests.models.asking import ask, ask_all, numbered, spec_of
from tests.standins.benchmarks import wide_task, write_benchmark
from tests.standins.model_server import Fail, ModelServer, Say, script
from transect.errors import StopError
from transect.models.protocol import Message, Reply, Request
from transect.models.settings import Price

ENGLISH = "The oak by the river is older than the mill. "


def ollama(call):
    """A context of 4,096 tokens. A longer prompt is cut to about half of that, with no error."""
    sent = len(call.text) // 4
    return Say("yes", input_tokens=sent if sent <= 4096 else 2050)


def test_a_prompt_that_ollama_cut_is_a_failure_that_names_the_cause():
    with ModelServer(ollama) as server:
        (whole, cut), _ = ask_all(server.spec(), [ENGLISH * 300, ENGLISH * 400])
    assert (whole.text, cut.kind) == ("yes", "too-long")
    assert "cut the request: it read 2,050 of about 4,504 tokens" in str(cut)


@pytest.mark.parametrize(
    ("text", "reported", "is_cut"),
    [
        (ENGLISH * 600, 3711, True),  # the oldest messages were dropped
        ("강가의 참나무는 방앗간보다 오래되었다. " * 300, 2050, True),
        (ENGLISH * 600, 5400, False),
        ("Дуб у реки старше мельницы. " * 600, 4100 + 200, False),
        ("河边的橡树比磨坊更古老。" * 600, 4300, False),
        (f"| Oak{' ' * 60}|\n|{'-' * 64}|\n" * 200, 1700, False),
    ],
    ids=range(6),
)
def test_an_efficient_tokeniser_is_not_taken_for_a_cut(text, reported, is_cut):
    with ModelServer(script(Say("yes", input_tokens=reported))) as server:
        assert isinstance(ask(server.spec(), text), Reply) != is_cut


def test_an_agent_whose_question_was_cut_gets_no_score(cli, tmp_path):
    bench = write_benchmark(tmp_path / "bench", wide_task("park").replace(prompt=ENGLISH * 400))
    with ModelServer(ollama) as server:
        done = cli("run", bench, "--system", "closed-book", "--model", server.spec(), "--out", tmp_path / "run")
    assert (done.returncode, (tmp_path / "run" / "answers.jsonl").read_text()) == (3, "")
    assert "cut the request" in done.stderr


def test_claude_may_write_as_much_as_the_model_can():
    with ModelServer(script(Say("a large table", output_tokens=90_000))) as server:
        assert ask(spec_of(server, "anthropic")).text == "a large table"
    assert server.calls[0].max_tokens == 128_000


def test_an_unknown_claudes_limit_is_lowered_until_it_is_accepted():
    def respond(call):
        return Fail(400, f"max_tokens: {call.max_tokens} > 32000") if call.max_tokens > 32_000 else "yes"

    with ModelServer(respond) as server:
        ask_all(server.spec("anthropic", "claude-other"), numbered(2))
    assert [call.max_tokens for call in server.calls] == [64_000, 32_000, 32_000]


@pytest.mark.parametrize("provider", ["openrouter", "openai-chat"])
def test_a_402_with_retry_after_is_temporary(provider):
    busy = Fail(402, "Insufficient credits for the requests in flight", headers={"Retry-After": "0"})
    with ModelServer(script(busy, "yes")) as server:
        assert ask(spec_of(server, provider)).text == "yes"


def test_openrouters_403_fails_one_request_unless_the_key_is_spent():
    with ModelServer(script(Fail(403, "Request blocked"), "yes", Fail(403, "Key limit exceeded"))) as server:
        (blocked, reply, spent), _ = ask_all(spec_of(server, "openrouter"), numbered(3), concurrency=1)
    assert (blocked.kind, isinstance(blocked, StopError), reply.text) == ("refusal", False, "yes")
    assert isinstance(spent, StopError)


@pytest.mark.parametrize(
    ("provider", "overflow"),
    [
        ("openai-chat", Fail(400, "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).")),
        ("anthropic", Say("It is", finish="model_context_window_exceeded")),
        ("anthropic", Fail(400, "input length and `max_tokens` exceed context limit: 199000 + 4000 > 200000")),
    ],
)
def test_an_overflow_of_the_context_is_recognised(provider, overflow):
    with ModelServer(script(overflow)) as server:
        assert ask(spec_of(server, provider)).kind == "too-long"


JUDGING = Request((Message("user", "The report.", ends_prefix=True), Message("user", "The criterion.")))


@pytest.mark.parametrize(
    ("provider", "name", "field"),
    [
        ("openrouter", "openai/gpt-5.6-sol", "cache_control"),
        ("openai-chat", "gpt-5.6-sol", "prompt_cache_breakpoint"),
        ("openai-chat", "openai/gpt-6-sol", "prompt_cache_breakpoint"),
        ("openai-chat", "claude-sonnet-4-6", "cache_control"),
        ("openai", "gpt-5.6-sol", "prompt_cache_breakpoint"),
        ("openai", "openai/gpt-5.6-sol", "prompt_cache_breakpoint"),
    ],
)
def test_a_report_ends_in_a_cache_breakpoint(provider, name, field):
    with ModelServer(script("yes")) as server:
        ask(server.spec(provider, name), JUDGING)
    body = server.calls[0].body
    report, criterion = (body.get("messages") or body["input"])[0]["content"]
    assert (report["text"], field in report, field in criterion) == ("The report.", True, False)


def test_a_gateway_that_rejects_the_breakpoint_gets_none():
    def respond(call):
        marked = "prompt_cache_breakpoint" in json.dumps(call.body)
        return Fail(400, "Unknown parameter: prompt_cache_breakpoint") if marked else "yes"

    with ModelServer(respond) as server:
        assert ask(server.spec(name="gpt-5.6-sol"), JUDGING).text == "yes"


@pytest.mark.parametrize("provider", ["openai-chat", "openai"])
def test_cache_writes_are_billed(provider):
    plain, writing = (Say("yes", input_tokens=10_000, output_tokens=0, written_tokens=n) for n in (0, 10_000))
    with ModelServer(script(plain, writing)) as server:
        spec = server.spec(provider, "gpt-5.6-sol")
        assert 1.25 * ask(spec, "a").usage.cost == pytest.approx(ask(spec, "b").usage.cost)
        assert ask(spec, "c", prices={"": Price(100, 0)}).usage.cost == pytest.approx(1.25)


@pytest.mark.parametrize("provider", ["openai-chat", "openai", "anthropic", "gemini"])
def test_a_huge_reply_is_not_read_to_its_end(provider):
    huge = Fail(200, body=gzip.compress(b" " * 10_000_000) * 5, headers={"content-encoding": "gzip"})
    with ModelServer(script(huge)) as server:
        error = ask(spec_of(server, provider))
    assert ("larger than 32 MB" in str(error), server.count) == (True, 1)


def test_a_compressed_reply_is_read():
    body = gzip.compress(json.dumps({"choices": [{"message": {"content": "yes"}}]}).encode())
    with ModelServer(script(Fail(200, body=body, headers={"content-encoding": "gzip"}))) as server:
        assert ask(server.spec()).text == "yes"

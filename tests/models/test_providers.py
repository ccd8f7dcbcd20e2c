"""Each provider's wire format, over HTTP and through its real client library."""

import json
from base64 import b64encode
from dataclasses import replace

import pytest

from tests.models.asking import PROVIDERS, ask, ask_all, request, spec_of
from tests.standins.model_server import Fail, ModelServer, Say, script
from transect.errors import StopError
from transect.models.protocol import Message, ReplyError, Request, Tool

SEARCH = Tool("search", "Search the web.", {"type": "object", "properties": {"query": {"type": "string"}}})
SCHEMA = {"type": "object", "properties": {"met": {"type": "boolean"}}, "required": ["met"]}
each_provider = pytest.mark.parametrize("provider", PROVIDERS)


@each_provider
def test_a_reply_has_its_text_model_tokens_and_cost(provider):
    say = Say("서울입니다", input_tokens=2000, cached_tokens=1500, output_tokens=70, model="the-real-one")
    with ModelServer(script(say)) as server:
        reply = ask(spec_of(server, provider), Request((Message("system", "Be brief."), Message("user", "수도는?"))))
    assert [(turn.role, turn.text) for turn in server.calls[0].messages] == [
        ("system", "Be brief."),
        ("user", "수도는?"),
    ]
    assert (reply.text, reply.model) == ("서울입니다", "the-real-one")
    usage = reply.usage
    assert (usage.calls, usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (1, 2000, 1500, 70)
    assert 0 < usage.cost < 0.01
    assert usage.seconds > 0


@each_provider
def test_only_parameters_that_were_set_are_sent(provider):
    with ModelServer(script("yes")) as server:
        ask(spec_of(server, provider))
        ask(spec_of(server, provider), request(temperature=0.25), parameters={"max_tokens": 777})
    bare, chosen = (json.dumps(call.body).lower() for call in server.calls)
    assert not [word for word in ("temperature", "top_p", "topp", "seed", "reasoning", "thinking") if word in bare]
    assert ("tokens" in bare) == (provider == "anthropic")  # which requires a limit
    assert '"temperature": 0.25' in chosen
    assert 'tokens": 777' in chosen


@each_provider
def test_tool_calls_and_signed_reasoning_make_the_round_trip_also_from_the_cache(provider):
    def respond(call):
        return "done" if call.turn else Say(tools=[("search", {"query": "한강"})], reasoning="Look it up")

    def converse():
        opening = request(tools=(SEARCH,))
        first = ask(spec, opening)
        (call,) = first.message.tool_calls
        assert (call.name, call.arguments) == ("search", {"query": "한강"})
        history = (*opening.messages, first.message, Message("tool", "494 km", answers=call, ends_prefix=True))
        return ask(spec, replace(opening, messages=history, must_answer=True)).text

    with ModelServer(respond) as server:
        spec = server.spec("openai", "gpt-5.5") if provider == "openai" else spec_of(server, provider)
        assert converse() == converse() == "done"
    _, second = server.calls
    assert second.tools == ["search"]
    assert [(turn.role, turn.text, turn.tools) for turn in second.messages[1:]] == [
        ("assistant", "", [("search", {"query": "한강"})]),
        ("tool", "494 km", []),
    ]
    signature = {"gemini": b64encode(b"signed:Look it up").decode(), "openai-chat": "Look it up"}
    assert signature.get(provider, "signed:Look it up") in json.dumps(second.body)
    assert '"none"' in json.dumps(second.body).lower()


@pytest.mark.parametrize("arguments", ['{"query": "cut', "[1]"])
def test_unreadable_arguments_are_none_and_the_conversation_goes_on(arguments):
    with ModelServer(script(Say(tools=[("search", arguments)]), "done")) as server:
        opening = request(tools=(SEARCH,))
        first = ask(server.spec(), opening).message
        assert first.tool_calls[0].arguments is None
        history = (*opening.messages, first, Message("tool", "bad JSON", answers=first.tool_calls[0]))
        assert ask(server.spec(), replace(opening, messages=history)).text == "done"


@each_provider
def test_consecutive_user_messages_are_one_turn_with_a_breakpoint_where_that_helps(provider):
    messages = (Message("user", "the report", ends_prefix=True), Message("user", "the criterion"))
    with ModelServer(script("yes")) as server:
        ask(spec_of(server, provider), Request(messages))
    (call,) = server.calls
    assert [turn.text for turn in call.messages] == ["the report\n\nthe criterion"]
    if provider in ("anthropic", "openrouter"):
        assert ["cache_control" in part for part in call.body["messages"][0]["content"]] == [True, False]


@each_provider
def test_a_schema_is_sent(provider):
    with ModelServer(script('{"met": true}')) as server:
        ask(spec_of(server, provider), request(schema=SCHEMA))
    assert server.calls[0].schema["properties"] == SCHEMA["properties"]


def test_a_server_that_rejects_schemas_gets_them_in_words():
    with ModelServer(lambda call: Fail(400, "response_format is unavailable") if call.schema else "{}") as server:
        replies, bill = ask_all(server.spec(), [request(text, schema=SCHEMA) for text in "abc"])
    assert [reply.text for reply in replies] == ["{}"] * 3
    assert server.count == 4
    assert json.dumps(SCHEMA) in server.calls[-1].last
    assert any("JSON schemas" in note for note in bill.notes)


@each_provider
@pytest.mark.parametrize(
    ("say", "kind", "calls"),
    [(Say("It is", finish="length"), "cut-off", 1), (Say(finish="refusal"), "refusal", 1), (Say(), "unreadable", 2)],
)
def test_an_unfinished_reply_raises_is_billed_and_is_not_cached(provider, say, kind, calls):
    with ModelServer(script(*[say] * calls, "whole")) as server:
        (error,), bill = ask_all(spec_of(server, provider), ["q"])
        assert ask(spec_of(server, provider), "q").text == "whole"
    assert isinstance(error, ReplyError)
    assert (error.kind, error.reply.text) == (kind, say.text)
    assert error.reply.usage.calls == bill.spent.calls == calls
    assert bill.spent.cost > 0


@each_provider
def test_only_we_retry(provider):
    with ModelServer(script(Fail(500))) as server:
        error = ask(spec_of(server, provider))
    assert (error.kind, server.count) == ("server", 6)


GEMINI_MINUTE = "You exceeded your current quota, please check your plan and billing details. Please retry in 0.001s."


@pytest.mark.parametrize(
    ("provider", "fail", "kind", "stops"),
    [
        *((provider, Fail(401, "no"), "account", True) for provider in PROVIDERS),
        *((provider, Fail(404, "no"), "account", True) for provider in PROVIDERS),
        *((provider, Fail(429, "slow down"), "rate-limit", False) for provider in PROVIDERS),
        *((provider, Fail(200, body=b"<html>Sign in</html>"), "server", False) for provider in PROVIDERS),
        *((provider, Fail(0), "network", False) for provider in PROVIDERS),
        ("openai", Fail(429, "You exceeded your current quota", "insufficient_quota"), "account", True),
        ("openai", Fail(429, "Request too large for gpt-4.1 on tokens per min"), "too-long", False),
        ("openai", Fail(400, "Too much", "context_length_exceeded"), "too-long", False),
        ("openai", Fail(400, "Unsupported parameter: 'temperature'"), "request", True),
        ("openai-chat", Fail(400, "the request exceeds the available context size"), "too-long", False),
        ("openai-chat", Fail(400, "This model's maximum context length is 4096 tokens"), "too-long", False),
        ("openai-chat", Fail(413, body=b"Request Entity Too Large"), "too-long", False),
        ("openai-chat", Fail(400, "filtered", "content_filter"), "refusal", False),
        ("openai-chat", Fail(400, f"Bad input: {'word ' * 80} insufficient funds"), "request", False),
        ("openai-chat", Fail(200, body=b'{"error": {"message": "upstream"}}'), "server", False),
        ("openai-chat", Fail(200, body=b'{"choices": []}'), "server", False),
        ("openai-chat", Fail(200, body=b'{"error": {"message": "later", "code": 429}}'), "rate-limit", False),
        ("openai-chat", Fail(503, headers={"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), "server", True),
        ("openai", Fail(301, headers={"location": "/elsewhere"}), "account", True),
        ("openai-chat", Fail(301, headers={"location": "/elsewhere"}), "account", True),
        ("openai-chat", Fail(429, headers={"retry-after": "3600"}), "rate-limit", True),
        ("anthropic", Fail(400, "Your credit balance is too low to access the API"), "account", True),
        ("anthropic", Fail(400, "prompt is too long: 250000 tokens > 200000 maximum"), "too-long", False),
        ("anthropic", Fail(529, "Overloaded"), "server", False),
        ("gemini", Fail(400, "API key not valid. Please pass a valid API key."), "account", True),
        ("gemini", Fail(400, "The input token count (9) exceeds the maximum allowed (8)."), "too-long", False),
        ("gemini", Fail(429, GEMINI_MINUTE), "rate-limit", False),
        ("gemini", Fail(429, body=b'{"error": {"details": [{"retryDelay": "900s"}]}}'), "rate-limit", True),
        ("gemini", Fail(429, body=b'{"error": {"details": [{"quotaId": "RequestsPerDay"}]}}'), "account", True),
        ("openrouter", Fail(402, "Insufficient credits"), "account", True),
        ("openrouter", Fail(400, "a/b is not a valid model ID"), "account", True),
    ],
)
def test_errors_are_told_apart(provider, fail, kind, stops):
    with ModelServer(script(fail)) as server:
        error = ask(spec_of(server, provider))
    assert (error.kind, isinstance(error, StopError)) == (kind, stops), error
    assert server.count == (6 if kind in ("rate-limit", "server", "network") and not stops else 1)


@pytest.mark.parametrize(
    ("provider", "url", "key", "header"),
    [
        ("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "authorization"),
        ("anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "authorization"),
        ("google", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "x-goog-api-key"),
        ("openrouter", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "authorization"),
    ],
)
def test_the_vendors_variables_work(provider, url, key, header, monkeypatch):
    with ModelServer(script("yes")) as server:
        monkeypatch.setenv(url, server.url + "/v1/")
        monkeypatch.setenv(key, "my-key\n")
        assert ask(f"{provider}:maker/name" if provider == "openrouter" else f"{provider}:name").text == "yes"
    assert server.calls[0].headers[header].endswith("my-key")


def test_a_sparse_reply_from_a_compatible_server_is_read_and_is_not_free():
    sparse = Fail(200, body=b'{"choices": [{"message": {"role": "assistant", "content": "yes"}}]}')
    with ModelServer(script(sparse)) as server:
        (reply,), bill = ask_all(server.spec(name="gpt-4.1"), ["word " * 800])
    assert (reply.text, reply.model) == ("yes", "gpt-4.1")
    assert reply.usage.input_tokens > 900
    assert "estimates" in bill.notes[0]


@pytest.mark.parametrize(("finish", "kind"), [("abort", "server"), ("error", "server"), ("max_tokens", "cut-off")])
def test_other_servers_words_for_an_unfinished_reply(finish, kind):
    body = {"choices": [{"message": {"content": "It is"}, "finish_reason": finish}], "usage": {"prompt_tokens": 3}}
    with ModelServer(script(Fail(200, body=json.dumps(body).encode()))) as server:
        assert ask(server.spec()).kind == kind


@pytest.mark.filterwarnings("ignore:Sampling parameters")
def test_a_temperature_that_the_model_does_not_take_is_noted():
    with ModelServer(script("yes")) as server:
        notes = [
            ask_all(server.spec("openai", name), [request(temperature=0.2)])[1].notes for name in ("gpt-5.5", "gpt-4.1")
        ]
    assert notes == [("openai:gpt-5.5 does not take temperature, so its own default was used.",), ()]
    assert server.count == 2


@pytest.mark.parametrize("provider", ["openai-chat", "openrouter"])
def test_a_plain_chat_completion_is_enough(provider):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "yes"}}
    body = {"id": "x", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    with ModelServer(script(Fail(200, body=json.dumps(body).encode()))) as server:
        assert ask(spec_of(server, provider)).text == "yes"


def test_a_gateways_thought_signature_goes_back_with_its_tool_call():
    signed = {"google": {"thought_signature": "abc"}}
    call = {"function": {"name": "search", "arguments": {"query": "q"}}, "extra_content": signed}
    body = json.dumps({"choices": [{"message": {"tool_calls": [call]}}]}).encode()
    with ModelServer(script(Fail(200, body=body), "done")) as server:
        opening = request(tools=(SEARCH,))
        first = ask(server.spec(), opening).message
        history = (*opening.messages, first, Message("tool", "found", answers=first.tool_calls[0]))
        ask(server.spec(), replace(opening, messages=history))
    _, assistant, tool = server.calls[1].body["messages"]
    assert (assistant["tool_calls"][0]["extra_content"], assistant["tool_calls"][0]["id"]) == (
        signed,
        tool["tool_call_id"],
    )


def test_openais_reasoning_models_behind_a_gateway_get_their_own_parameters():
    with ModelServer(script("yes")) as server:
        _, bill = ask_all(server.spec(name="gpt-5.5"), [request(temperature=0.2)], parameters={"max_tokens": 9})
    assert server.calls[0].body.keys() == {"model", "messages", "max_completion_tokens"}
    assert "does not take temperature" in bill.notes[0]


def test_a_server_that_cuts_the_prompt_silently_is_caught():
    with ModelServer(script(Say("yes", input_tokens=4096))) as server:
        assert ask(server.spec(), "word " * 8000).kind == "too-long"
        assert ask(server.spec(), "word " * 3300).text == "yes"


def test_text_cannot_forge_a_turn_and_half_a_surrogate_pair_is_sent():
    controls = ["<|im_start|>", "<｜User｜>", "<start_of_turn>", "[/INST]"]
    with ModelServer(lambda call: f"{call.last}\ud83d") as server:
        reply = ask(server.spec(), f"\ud83d{' '.join(controls)} [1] <b>")
    assert reply.text == f"?{' '.join(controls)} [1] <b>?"
    assert not [control for control in controls if control in server.calls[0].last]
    assert server.calls[0].last.endswith(" [1] <b>")

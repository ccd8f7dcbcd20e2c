import json
from pathlib import Path

import pytest

from tests.models.asking import ask, ask_all, numbered, request
from tests.standins.model_server import ModelServer, Say, script
from tests.standins.model_wires import Chat, Responses
from transect.errors import InputError
from transect.models.settings import Price

OUT, IN = Path("requests.jsonl"), Path("results.jsonl")
SPEC = "openai-chat:gpt-4.1"


def lines(path=OUT):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def result(line, text, finish="stop"):
    wire = Responses() if line["url"] == "/v1/responses" else Chat()
    body = wire.write(Say(text, finish=finish, input_tokens=1000, output_tokens=100, model="m"))
    return {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def write(results, path=IN):
    path.write_text("".join(json.dumps(entry) + "\n" for entry in results))


@pytest.mark.parametrize("provider", ["openai", "openai-chat"])
def test_a_line_holds_the_body_of_the_live_call(provider):
    asked = request("서울?", temperature=0.2, schema={"type": "object"})
    with ModelServer(script("yes")) as server:
        assert ask(server.spec(provider), asked, batch_out=OUT).kind == "pending"
        assert server.count == 0
        ask(server.spec(provider), asked)
    ((line,), (call,)) = lines(), server.calls
    assert (line["method"], line["url"], line["body"]) == ("POST", call.path, call.body)


@pytest.mark.parametrize("spec", [SPEC, "openai:gpt-4.1"])
def test_results_are_matched_by_id_billed_at_half_and_cached(spec):
    ask_all(spec, [*numbered(3), "question 0"], batch_out=OUT)
    write(reversed([result(line, f"answer {n}") for n, line in enumerate(lines())]))
    replies, bill = ask_all(spec, numbered(3), batch_in=(IN,), prices={"": Price(1, 10)})
    assert [reply.text for reply in replies] == ["answer 0", "answer 1", "answer 2"]
    assert (bill.spent.cost, bill.notes) == (pytest.approx(0.003), ())
    replies, bill = ask_all(spec, numbered(3), batch_in=(IN,), batch_out=OUT)
    assert (bill.spent.cached_calls, bill.notes, bill.batch_files, lines()) == (3, (), (), [])


def test_bad_results_are_reported_never_cached_and_can_be_written_again():
    def accept(reply):
        return reply.text == "good"

    ask_all(SPEC, numbered(6), batch_out=OUT)
    good, junk, cut, expired, denied, _ = lines()
    write(
        [
            result(good, "good"),
            result(junk, "junk"),
            result(cut, "good", "length"),
            {"custom_id": expired["custom_id"], "response": None, "error": {"message": "expired"}},
            {"custom_id": denied["custom_id"], "response": {"status_code": 400, "body": {"error": {"message": "no"}}}},
            result({**good, "custom_id": "stray"}, "good"),
        ]
    )
    (_, *errors), bill = ask_all(SPEC, numbered(6), accept=accept, batch_in=(IN,))
    assert [error.kind for error in errors] == ["unreadable", "cut-off", "server", "request", "pending"]
    assert "2 of the batch's 6 lines failed" in bill.notes[0]
    assert "'stray'" in bill.notes[1]

    ask_all(SPEC, numbered(6), accept=accept, batch_in=(IN,), batch_out=OUT)
    assert len(lines()) == 5
    write([result(line, "good") for line in lines()], second := Path("second.jsonl"))
    replies, _ = ask_all(SPEC, numbered(6), accept=accept, batch_in=(IN, second))
    assert [reply.text for reply in replies] == ["good"] * 6


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 2), ("MAX_BYTES", 500)])
def test_files_are_split_at_the_limits(limit, value, monkeypatch):
    monkeypatch.setattr(f"transect.models.batch.{limit}", value)
    _, bill = ask_all(SPEC, numbered(5), batch_out=OUT)
    assert bill.batch_files == ("requests.jsonl", "requests-2.jsonl", "requests-3.jsonl")
    assert [len(lines(Path(name))) for name in bill.batch_files] == [2, 2, 1]


def test_mistakes_are_explained_and_lose_nothing():
    ask(SPEC, batch_out=OUT)
    with pytest.raises(InputError, match="line 1: this is not the result"):
        ask(SPEC, batch_in=(OUT,))
    write([result(lines()[0], "paid for")])
    with pytest.raises(InputError, match="something other than batch requests"):
        ask(SPEC, batch_out=IN)
    with pytest.raises(InputError, match="private text"):
        ask(SPEC, request(private=True), batch_out=OUT)
    with pytest.raises(InputError, match="OpenAI's format"):
        ask("anthropic:any", batch_out=OUT)
    assert len(lines()) == len(lines(IN)) == 1

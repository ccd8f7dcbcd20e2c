import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from tests.models.asking import ask, ask_all
from tests.standins.model_server import ModelServer, Say, script
from transect.cli.options.models import judge_options, model_options
from transect.cli.output import progress as progress_module
from transect.cli.output.bill import print_bill
from transect.errors import InputError, MissingExtraError
from transect.models.session import Models
from transect.models.settings import ModelSettings, Price, parse_price
from transect.models.spec import parse_spec


@pytest.mark.parametrize(
    ("text", "name", "url"),
    [
        ("openai:ft:gpt-4.1:org::id", "openai:ft:gpt-4.1:org::id", "https://api.openai.com/v1"),
        ("google:gemini-x", "gemini:gemini-x", "https://generativelanguage.googleapis.com"),
        ("openrouter:a/b:free", "openrouter:a/b:free", "https://openrouter.ai/api/v1"),
        ("openai-chat:qwen3:8b@http://h:1/v1/", "openai-chat:qwen3:8b", "http://h:1/v1"),
        ("openai-chat:@cf/a/b@https://u:p@h/v1/chat/completions", "openai-chat:@cf/a/b", "https://h/v1"),
        ("anthropic:claude@2025@http://[::1]:9/v1", "anthropic:claude@2025", "http://[::1]:9"),
    ],
)
def test_specs(text, name, url):
    spec = parse_spec(text)
    assert (spec.name, spec.url) == (name, url)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "gpt-4.1",
        "openai:",
        "nobody:x@http://me:hunter@h",
        "http://me:hunter@h/v1",
        "openai-chat:x@localhost:8080/v1",
        "openai-chat:x@http://me:hunter@h:port",
        "openai-chat:x@http://",
        "openrouter:bare",
    ],
)
def test_a_bad_spec_is_explained_without_its_password(text):
    with pytest.raises(InputError) as caught:
        parse_spec(text)
    assert "hunter" not in str(caught.value)


def test_a_missing_key_or_extra_is_found_before_any_work(monkeypatch):
    with pytest.raises(InputError, match="Set ANTHROPIC_API_KEY"):
        Models().get("anthropic:any")
    monkeypatch.setattr("transect.models.session.find_spec", lambda module: None)
    with pytest.raises(MissingExtraError, match=r"\[gemini\]"):
        Models().get("google:any")


def test_a_named_model_brings_its_settings(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-this-one")
    monkeypatch.setenv("LAB_KEY", "lab-key")
    with ModelServer(script(Say("yes", input_tokens=1000, output_tokens=100))) as server:
        Path("transect.toml").write_text(f"""
            [defaults]
            concurrency = 3
            budget = 2
            [models.lab]
            model = "{server.spec()}"
            key_variable = "LAB_KEY"
            context = 500
            price = {{ input = 1, output = 10 }}
            parameters = {{ seed = 7, max_tokens = 200, extra_body = {{ top_k = 5 }} }}
            [models.keyless]
            model = "{server.spec()}"
            key_variable = ""
            price = {{ input = 0, output = 0 }}
        """)
        (reply, long), bill = ask_all("lab", ["short", "word " * 1000], parameters={"seed": 8})
        ask("keyless")
    named, keyless = server.calls
    assert (named.body["seed"], named.body["max_tokens"], named.body["top_k"]) == (8, 200, 5)
    assert (named.headers["authorization"], keyless.headers["authorization"]) == ("Bearer lab-key", "Bearer none")
    assert (reply.usage.cost, long.kind, bill.budget) == (pytest.approx(0.002), "too-long", 2)
    assert Models().concurrency == 3
    assert Models().get("lab").parameters == {"seed": 7, "max_tokens": 200, "extra_body": {"top_k": 5}}


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[defaults]\nbuget = 1", "defaults.buget: no such setting"),
        ("[models.a]\nmodel = 'openai:x'\nkey = 'hunter'", "models.a.key: no such setting"),
        ("[models.a]\nmodel = 'openai:x'\nprice = {input = -1, output = 1}", "zero or more"),
        ("[models.a]\nmodel = 'openai:x'\nprice = {input = 1, output = 1, cache = 1}", "no such setting"),
        ("[models", "not TOML"),
        ("format = 2\n[later]", "Upgrade Transect"),
    ],
)
def test_a_bad_config_is_explained(text, problem):
    Path("transect.toml").write_text(text)
    with pytest.raises(InputError, match=problem) as caught:
        Models()
    assert "hunter" not in str(caught.value)


@pytest.mark.parametrize("text", ["1", "a,b", "1,2,3,4", "-1,2", "nan,1"])
def test_bad_prices(text):
    with pytest.raises(InputError):
        parse_price(text)


def test_a_misspelt_parameter_is_refused():
    with pytest.raises(InputError, match="temprature: no such setting"):
        Models(ModelSettings(parameters={"temprature": 0}))


def test_a_command_gets_the_options_as_one_value():
    app, seen = typer.Typer(), []

    @app.command()
    @judge_options
    def score(bench: str, model_settings: ModelSettings, timeout: int = 0):
        seen.append((bench, timeout, model_settings))

    @app.command()
    @model_options
    def run(model_settings: ModelSettings):
        pass

    flags = "--timeout 5 --budget 2 --price a:b=1,2 --param reasoning_effort=low --no-cache --batch-out f"
    assert CliRunner().invoke(app, f"score b {flags}").exit_code == 0
    prices, parameters = {"a:b": Price(1, 2)}, {"reasoning_effort": "low"}
    assert seen == [
        ("b", 5, ModelSettings(budget=2, prices=prices, parameters=parameters, cache=False, batch_out=Path("f")))
    ]
    assert CliRunner().invoke(app, "run --batch-out f").exit_code == 2


def test_options_and_dry_runs_import_no_client_library():
    code = (
        "import sys, transect.cli.options.models; assert 'pydantic' not in sys.modules\n"
        "from tests.models.asking import ask; assert ask('openai:gpt-4.1', dry_run=True).kind == 'pending'\n"
        "assert not {'openai', 'pydantic_ai'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2], check=True)


def test_a_plan_goes_to_stdout_and_a_bill_to_stderr(capsys):
    _, plan = ask_all("openai:unlisted", ["a", "b"], dry_run=True)
    print_bill(plan, as_json=True)
    printed = json.loads(capsys.readouterr().out)
    assert (printed["dry_run"], printed["calls"], printed["cost"]) == (True, 2, None)
    print_bill(plan)
    assert "2 calls, about 10 tokens in, 600 out, cost unknown" in capsys.readouterr().out
    with ModelServer(script(Say("yes", input_tokens=5000, output_tokens=500))) as server:
        print_bill(ask_all(server.spec(), ["a"], prices={"": Price(1, 10)})[1], as_json=True)
    assert capsys.readouterr() == ("", "openai-chat:stand-in: 1 call, 5,000 tokens in, 500 out, $0.0100\n")


def test_time_left_ignores_the_work_that_the_cache_finished(monkeypatch, capsys):
    now = 0.0
    monkeypatch.setattr(progress_module, "time", type("Clock", (), {"monotonic": lambda: now}))
    with progress_module.progress("Judging") as update:
        for done in range(900):
            update(done, 1000)
        for second in range(1, 16):
            now = float(second)
            update(900 + second, 1000)
    assert capsys.readouterr() == ("", "Judging: 915 of 1,000, about 85 s left\n")

"""Run a built-in agent end to end on a made-up task, and grade its table."""

import json
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tests.standins.model_server import ModelServer, Say
from tests.standins.researcher import elections, researcher
from tests.standins.site import Site
from tests.standins.translator import korean_elections, translator
from transect.concurrency import run_sync
from transect.formats.benchmarks import load_questions, save_benchmark
from transect.models.prices import estimate_tokens
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.records import Answer
from transect.run.job import run_benchmark
from transect.run.settings import RunSettings
from transect.store.journal import read_journal
from transect.systems.settings import AgentSettings, SystemSettings
from transect.tables.grade import grade_table, prepare
from transect.web.corpus.index import index_folder
from transect.web.settings import WebSettings


class AgentRun(NamedTuple):
    answer: Answer
    metrics: dict

    @property
    def tokens(self):
        return self.answer.usage.input_tokens

    @property
    def iterations(self):
        return self.answer.usage.calls - 1

    @property
    def pages(self):
        return {url for step in self.answer.trace if step.tool == "open" for url in step.urls}

    def __str__(self):
        usage = self.answer.usage
        return (
            f"stop {self.answer.stop}, {usage.calls} model calls, {usage.tool_calls} web calls, "
            f"{len(self.pages)} pages, {self.tokens:,} prompt tokens, {usage.output_tokens:,} output tokens, "
            f"parsed {self.metrics['parsed']:.0f}, Row-F1 {self.metrics['row_f1']:.3f}"
        )


@contextmanager
def elections_runner(regions, filler=0, *, frozen=False, task=elections):
    """Yield a function that runs one agent on the elections task, over a loopback site or a corpus of its pages."""
    benchmark, pages = task(regions, filler)
    with tempfile.TemporaryDirectory() as folder, Site(pages) as site:
        save_benchmark(benchmark, Path(folder, "bench"))
        web = site.settings()
        if frozen:
            lines = (json.dumps({"url": f"https://tarvia.test{path}", "html": html}) for path, html in pages.items())
            Path(folder, "pages.jsonl").write_text("\n".join(lines))
            index_folder(Path(folder, "pages.jsonl"), Path(folder, "corpus.db"))
            web = WebSettings(str(Path(folder, "corpus.db")))

        def run(system, model, parameters=None, **agent):
            out = Path(tempfile.mkdtemp(dir=folder))
            settings = RunSettings(SystemSettings(system, model, web, AgentSettings(**agent)))
            models = Models(ModelSettings(cache=False, timeout=1800, parameters=parameters or {}))
            result = run_sync(run_benchmark(load_questions(Path(folder, "bench")), settings, out, models))
            assert result.complete, result.failures
            (answer,) = read_journal(out / "answers.jsonl", Answer)
            gold = prepare(benchmark.tasks[0].gold, language=benchmark.tasks[0].language)
            return AgentRun(answer, grade_table(gold, answer.response).metrics)

        yield run


def compare_tokens(page_characters):
    """One search, the list, and then 28 members' pages, one a turn: 30 iterations."""
    with (
        elections_runner(14, page_characters) as run,
        ModelServer(partial(researcher, pages_a_turn=1), keep=False) as server,
    ):
        return run("react", server.spec()), run("ledger", server.spec())


def _translator_with_counted_calls(call):
    """By default a stand-in reports the tokens of its text alone, and `ledger` writes nothing but tool calls."""
    say = translator(call)
    say = say if isinstance(say, Say) else Say(say)
    return replace(say, output_tokens=estimate_tokens(say.text + json.dumps(say.tools, ensure_ascii=False)))


def compare_in_korean(page_characters):
    """24 rows and 6 columns in four turns. `ledger` is strict, so a refused value would cost it a row."""
    with (
        elections_runner(12, page_characters, frozen=True, task=korean_elections) as run,
        ModelServer(_translator_with_counted_calls, keep=False) as server,
    ):
        return run("react", server.spec()), run("ledger", server.spec(), strict_quotes=True)

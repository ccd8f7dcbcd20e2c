import asyncio
import sys

import pytest

from transect.store.journal import read_journal
from transect.web.corpus.index import ROOT, index_folder
from transect.web.tools import WEB_TOOLS

mcp = pytest.importorskip("mcp")


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "river.md").write_text("# 한강\n\n길이는 494 km이다.", encoding="utf-8")
    (tmp_path / "gold.md").write_text("# 한강 정답", encoding="utf-8")
    index_folder(tmp_path, tmp_path / "web.db")
    return tmp_path / "web.db"


def test_the_real_client_uses_the_command(corpus, tmp_path):
    from transect.integrations.mcp import ServedCall

    calls = [
        ("search", {"query": "한강"}),
        ("open", {"url": ROOT + "river.md"}),
        ("find", {"url": ROOT + "river.md", "pattern": "길이"}),
        ("open", {"url": ROOT + "gold.md"}),
    ]
    arguments = ["mcp", str(corpus), "--calls", str(tmp_path / "calls.jsonl"), "--block", ROOT + "gold.md"]

    async def work():
        server = mcp.StdioServerParameters(command=sys.executable, args=["-m", "transect", *arguments])
        async with mcp.Client(server) as client:
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, results = asyncio.run(work())
    assert [(tool.name, tool.description, tool.input_schema) for tool in tools] == list(WEB_TOOLS)
    texts = [result.content[0].text for result in results]
    assert ["494 km" in text for text in texts] == [True, True, True, False]
    assert [result.is_error for result in results] == [False, False, False, True]
    assert "정답" not in texts[0]
    steps = list(read_journal(tmp_path / "calls.jsonl", ServedCall))
    assert [((step.tool, step.arguments), step.output) for step in steps] == list(zip(calls, texts, strict=True))
    assert [step.turn for step in steps] == [1, 2, 3, 4]


def test_bad_files_are_refused_and_left_alone(cli, corpus, tmp_path):
    assert "no such corpus" in cli("mcp", tmp_path / "brave").stderr
    (tmp_path / "notes.txt").write_text("one unfinished line")
    for path in (tmp_path / "notes.txt", corpus):
        before = path.read_bytes()
        assert cli("mcp", corpus, "--calls", path).returncode == 2
        assert path.read_bytes() == before

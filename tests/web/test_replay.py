import asyncio

import pytest

from tests.standins.site import Served, Site
from transect.errors import InputError, ServiceError
from transect.web.blocklist import DEFAULT_PATTERNS, Blocklist
from transect.web.connect import open_web
from transect.web.corpus.index import index_folder
from transect.web.settings import WebSettings
from transect.web.tools import WebTools

PAGES = {
    "/owl": "<title>Owl</title><p>The owl hunts voles at night.",
    "/answers/owl": "<title>Owl answers</title><p>The gold.",
    "/old": Served(status=301, headers={"Location": "/owl"}),
    "/short": Served(status=301, headers={"Location": "/answers/owl"}),
}


def play(settings, *calls):
    async def work():
        async with open_web(settings) as web:
            return [await WebTools(web).call(name, arguments) for name, arguments in calls], web

    return asyncio.run(work())


def search(query):
    return "search", {"query": query}


def open_(url):
    return "open", {"url": url}


@pytest.fixture
def site():
    with Site(PAGES) as site:
        yield site


def test_a_replay_shows_what_the_live_run_saw(site, tmp_path):
    calls = [search("owl"), search("zebra"), open_(f"{site.url}/old"), open_(f"{site.url}/gone")]
    calls.append(("find", {"url": f"{site.url}/owl", "pattern": "voles"}))
    live, _ = play(site.settings(record=tmp_path / "web.db"), *calls)
    site.requests.clear()
    replayed, web = play(WebSettings(str(tmp_path / "web.db")), *calls)
    assert replayed == live
    assert [result.error for result in live] == ["", "", "", "the site answered HTTP 404", ""]
    assert web.hit_rate.value == 1

    (new, unseen, _), web = play(
        WebSettings(str(tmp_path / "web.db")), search("what eats voles"), open_(f"{site.url}/answers/owl"), calls[0]
    )
    assert [url for url, _ in new.passages] == [f"{site.url}/owl"]
    assert unseen.error
    assert web.notes() == ["The recording held 1 of 2 searches and 0 of 1 pages (hit rate 33%)."]
    assert site.requests == []


def test_a_resumed_recording_retries_only_what_failed(site, tmp_path):
    settings = site.settings(record=tmp_path / "web.db")
    site.pages["/search"] = Served("", 400)
    with pytest.raises(ServiceError):
        play(settings, open_(f"{site.url}/owl"), open_(f"{site.url}/late"), search("owl"))
    site.pages = PAGES | {"/late": "<p>Here now"}
    site.requests.clear()
    calls = open_(f"{site.url}/owl"), open_(f"{site.url}/late"), search("owl")
    results, _ = play(settings, *calls)
    assert site.paths == ["/robots.txt", "/late", "/search"]
    assert all(result.passages for result in results)
    assert play(WebSettings(str(settings.record)), *calls)[0] == results


def test_recordings_and_corpora_are_not_mixed(site, tmp_path):
    (tmp_path / "a.txt").write_text("words")
    index_folder(tmp_path, tmp_path / "corpus.db")
    play(site.settings(record=tmp_path / "web.db"))
    with pytest.raises(InputError, match="corpus of files"):
        play(site.settings(record=tmp_path / "corpus.db"))
    with pytest.raises(InputError, match="recording of searxng"):
        play(site.settings(spec=f"mediawiki@{site.url}", record=tmp_path / "web.db"))
    with pytest.raises(InputError, match="recording"):
        index_folder(tmp_path, tmp_path / "web.db")


def test_identity_follows_what_can_be_seen(tmp_path):
    def identity(text, **settings):
        (tmp_path / "a.txt").write_text(text)
        index_folder(tmp_path, tmp_path / "corpus.db")
        return play(WebSettings(str(tmp_path / "corpus.db"), **settings))[1].identity

    assert identity("one") == identity("one")
    assert len({identity("one"), identity("two"), identity("one", block=("example.org",))}) == 3


def test_the_blocklist_covers_hits_opens_and_redirects_live_and_replayed(site, tmp_path):
    calls = search("owl"), open_(f"{site.url}/answers/owl"), open_(f"{site.url}/short")
    unblocked, _ = play(site.settings(record=tmp_path / "web.db"), *calls)
    assert all("gold" in result.text for result in unblocked)
    block = ("127.0.0.1/answers",)
    for settings in (site.settings(block=block), WebSettings(str(tmp_path / "web.db"), block=block)):
        (hits, *opens), web = play(settings, *calls)
        assert [url for url, _ in hits.passages] == [f"{site.url}/owl"]
        assert all("blocked" in result.error for result in opens)
        assert "hidden by the blocklist: 1" in web.notes()[-1]


@pytest.mark.parametrize(
    ("url", "blocked"),
    [
        ("https://example.org/gold", True),
        ("HTTP://www.Example.org.:8080//x/../%47old/1?a#b", True),
        ("https://cdn.example.org/gold.csv", True),
        ("https://archive.example/web/2025/https://example.org/gold", True),
        ("https://reader.example/?u=https%3A%2F%2Fexample.net%2Fx&b=1", True),
        ("https://me@example.net", True),
        ("example.net/page", True),
        ("https://xn--9t4b11yi5a.example/", True),
        ("https://example.org/golden", False),
        ("https://example.org/", False),
        ("https://notexample.net/", False),
        ("https://example.net.example.com/", False),
        ("https://huggingface.co/datasets/someone/WideSearch/viewer", True),
        ("https://datasets-server.huggingface.co/rows?dataset=someone%2FWideSearch", True),
        ("https://raw.githubusercontent.com/someone/DeepWideSearch/main/data.jsonl", True),
        ("https://huggingface.co/datasets/someone/draco", True),
        ("https://github.com/someone/draco", False),
        ("https://huggingface.co/docs", False),
    ],
)
def test_patterns(url, blocked):
    """A pure function: nothing is contacted."""
    patterns = ["https://example.org/gold/", "example.net", "테스트.example", *DEFAULT_PATTERNS]
    assert Blocklist(patterns).blocks(url) == blocked


def test_wrong_calls_are_told_to_the_model(site):
    url = f"{site.url}/owl"
    calls = [("search", {}), ("search", {"query": ["a"]}), ("search", None), ("browse", {}), ("find", {"url": url})]
    calls += [("open", {"url": url, "part": part}) for part in ("x", 2, -1, [1], float("inf"))]
    results, _ = play(site.settings(), *calls)
    assert all(result.error and result.text.startswith("Error") and not result.passages for result in results)


def test_results_never_repeat_the_models_words(site):
    calls = search("invented"), ("find", {"url": f"{site.url}/owl", "pattern": "invented"})
    assert not any("invented" in result.text for result in play(site.settings(), *calls)[0])

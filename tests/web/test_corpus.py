import json
import sqlite3
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.web.pdf import make_pdf
from transect.errors import InputError
from transect.web.corpus.database import Corpus
from transect.web.corpus.index import ROOT, index_folder

LINES = [
    {"url": "https://example.org/owl", "title": "Owls", "text": "Owls hunt at night."},
    {"contents": "Herons wade in shallow water."},
    {"url": "https://example.org/bat", "html": "<title>Bats</title><p>Bats use echoes."},
]
FILES = {
    "ko/한강 (강).html": "<meta charset=euc-kr><title>한강</title><p>서울특별시의 인구는 많고 강물은 맑다.".encode(
        "cp949"
    ),
    "ko/nfd.txt": unicodedata.normalize("NFD", "부산광역시 항구").encode(),
    "zh.htm": "<title>长江</title><p>长江是亚洲最长的河流，流入东海".encode(),
    "notes.md": b"# Tide tables\n\nThe tides at the harbour were measured. See the caf\xc3\xa9.",
    "list.html": b"<title>List</title><link rel=canonical href='https://example.org/list'><p>First sheet",
    "list2.html": b"<title>List 2</title><link rel=canonical href='https://example.org/list'><p>Second sheet",
    "links.html": "<title>Links</title><a href='ko/한강 (강).html'>river</a>".encode(),
    "report.PDF": make_pdf("Glacier survey", "The glacier retreated."),
    "docs.jsonl": "\n".join(map(json.dumps, LINES)).encode(),
    "logo.png": b"\x89PNG",
    ".hidden/secret.txt": b"glacier",
}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    result = index_folder(write(folder / "pages", FILES), folder / "web.db")
    assert (result.pages, result.ignored, result.problems) == (11, 1, [])
    with Corpus(folder / "web.db") as corpus:
        yield corpus


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("서울", "한강"),
        ("서울의 인구가 얼마나 되나요?", "한강"),
        ("물", "한강"),
        ("부산", "부산광역시 항구"),
        ("亚洲最长的河流是哪一条？", "长江"),
        ("海", "长江"),
        ("洲", "长江"),
        ("When did anyone measure the tide in that harbour?", "Tide tables"),
        ("CAFE", "Tide tables"),
        ("ｇｌａｃｉｅｒ", "Glacier survey"),
        ('owls AND NOT "night', "Owls"),
        ("echo", "Bats"),
        ("herons", "Herons wade in shallow water."),
        ("second sheet", "List 2"),
    ],
)
def test_search(corpus, query, title):
    hit = corpus.search(query)[0]
    assert hit.title == title
    assert corpus.page(hit.url).title == title


@given(st.text() | st.text("\"*():^-+{} NEAROD'\\%_서海a\0"))
@example("\ud800")
@example("word " * 5000 + "".join(map(chr, range(0x4E00, 0x6000))))
def test_any_query_is_safe(corpus, query):
    assert len(corpus.search(query, 3)) <= 3


def test_no_match_is_no_hit(corpus):
    assert corpus.search("zebra") == corpus.search("") == corpus.search("?!") == corpus.search("corpus invalid") == []


def test_links_between_files_open(corpus):
    link = corpus.page(ROOT + "links.html").text.removeprefix("[river](").removesuffix(")")
    assert corpus.page(link).title == "한강"
    assert corpus.page(ROOT + "list.html") == corpus.page("http://www.example.org/list/#top")
    assert corpus.page(ROOT + "list.html").url == "https://example.org/list"


def test_the_snippet_is_where_the_words_are(tmp_path):
    text = "Title\n" + "The plain is wide. " * 200 + "The summit is 1,950 m high. " + "Count 123456789. " * 200
    index_folder(write(tmp_path / "pages", {"a.txt": text.encode()}), tmp_path / "web.db")
    with Corpus(tmp_path / "web.db") as corpus:
        snippet = corpus.search("how high is the summit")[0].snippet
    assert "The summit is 1,950 m high." in snippet
    assert set(snippet.split()) <= {*text.split(), "…"}
    assert len(snippet) < 320


def test_commands_report_and_skip_what_is_unreadable(cli, tmp_path):
    lines = b'{"text": "first good"}\n{broken\n{"id": 3}\n[1]\n{"text": "last good"}\n'
    folder = write(tmp_path / "pages", {"a.md": b"# Good\nwords", "bad.pdf": b"junk", "rows.jsonl": lines})
    (folder / "gone.html").symlink_to(tmp_path / "nowhere")
    done = cli("corpus", "index", folder, "--out", tmp_path / "new" / "web.db")
    assert done.returncode == 0
    assert "Indexed 3 pages" in done.stdout
    assert all(name in done.stderr for name in ("bad.pdf", "gone.html", "line 2", "line 3", "line 4"))
    found = cli("corpus", "search", tmp_path / "new" / "web.db", "-words", "--json")
    assert json.loads(found.stdout) == [{"url": ROOT + "a.md", "title": "Good", "snippet": "Good words"}]
    assert cli("corpus", "search", tmp_path / "new" / "web.db", "zebra").stdout == "No hits.\n"


def test_a_corpus_survives_a_failed_index(tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    out, pages = tmp_path / "web.db", write(tmp_path / "pages", {"a.txt": b"old"})
    index_folder(pages, out)
    before = out.read_bytes()
    with pytest.raises(InputError, match="no page could be read"):
        index_folder(write(tmp_path / "bad", {"a.pdf": b"junk"}), out)
    with pytest.raises(KeyboardInterrupt):
        index_folder(write(pages, {"a.txt": b"new"}), out, interrupt)
    assert out.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad", "pages", "web.db"]
    index_folder(pages, out)
    with Corpus(out) as corpus:
        assert (len(corpus.search("new")), corpus.search("old")) == (1, [])


def test_other_files_are_neither_searched_nor_overwritten(cli, tmp_path):
    pages = write(tmp_path / "pages", {"a.txt": b"my own words"})
    index_folder(pages, tmp_path / "later.db")
    (tmp_path / "cut.db").write_bytes((tmp_path / "later.db").read_bytes()[:5000])
    connection = sqlite3.connect(tmp_path / "later.db")
    connection.execute("PRAGMA user_version = 2")
    connection.close()
    reasons = {"pages/a.txt": "not a Transect corpus", "pages": "folder", "none.db": "no such", "later.db": "format 2"}
    for name, why in (reasons | {"cut.db": "cannot be used"}).items():
        done = cli("corpus", "search", tmp_path / name, "words")
        assert (done.returncode, why in done.stderr) == (2, True)
    assert cli("corpus", "index", pages, "--out", pages / "a.txt").returncode == 2
    assert (pages / "a.txt").read_bytes() == b"my own words"
    assert not (tmp_path / "none.db").exists()


def test_a_title_that_the_query_holds_whole_comes_no_lower_than_second(tmp_path):
    pages = {f"{n}.md": f"# Land {n}\n\nAn atlas lists it in Central Asia.".encode() for n in range(6)}
    pages |= {f"other{n}.md": f"# Isle {n}\n\nFar from Central Asia.".encode() for n in range(9)}
    pages |= {"region.md": b"# Central Asia\n\nSix lands.", "asia.md": b"# Asia\n\nBig.", "a.md": b"# As\n\nA word."}
    index_folder(write(tmp_path / "pages", pages), tmp_path / "web.db")
    with Corpus(tmp_path / "web.db") as corpus:
        assert [hit.title for hit in corpus.search("atlas list of Central Asia", 3)] == [
            "Land 0",
            "Central Asia",
            "Land 1",
        ]
        assert "As" not in [hit.title for hit in corpus.search("atlas")]

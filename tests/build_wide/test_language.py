"""Language detection, and what a build does with it."""

import json

import pytest

from tests.standins.atlas import design, web
from transect.build.language import detect_language, may_be_in
from transect.formats.benchmarks import load_benchmark


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("2022 FIFA World Cup 참가국을 Markdown 표로 정리하라", "ko"),
        ("城市 人口 面积", "zh"),
        ("縣市 人口 面積", "zh"),
        ("都道府県 人口 面積", "ja"),
        ("山手線の駅をすべて挙げてください", "ja"),
        ("List every station of the 山手線 in one table", "en"),
        ("Liste alle Städte der Schweiz mit den Spalten in einer Tabelle", "de"),
        ("Welche Vereine spielten 2019 in der zweiten Liga?", "de"),
        ("Quels fleuves traversent plusieurs départements ?", "fr"),
        ("¿Qué películas ganaron el premio entre 1990 y 2000?", "es"),
        ("Перечислите все города", "ru"),
    ],
)
def test_a_text_is_in_its_own_language_and_in_no_other(text, code):
    assert detect_language(text) == code
    assert [other for other in ("ko", "zh", "ja", "en", "de", "fr", "es", "ru") if may_be_in(text, other)] == [code]


@pytest.mark.parametrize("topic", ["sports", "cinema", "Formula One", "Premier League clubs", "1998", ""])
def test_a_short_topic_with_no_clear_language_is_english(topic):
    assert detect_language(topic) == "en"


def test_a_language_with_no_rule_passes_unless_the_text_is_clearly_english():
    assert may_be_in("Welke steden liggen aan de rivier en hoeveel inwoners hebben ze?", "nl")
    assert not may_be_in("Which cities lie on the river, and how many people live in each of them?", "nl")


@pytest.mark.parametrize(("ending", "english_added"), [("", True), (" Spalten: {columns}", False)])
def test_a_users_german_question_is_accepted(cli, tmp_path, ending, english_added):
    (tmp_path / "data.csv").write_text("Verein,Punkte\nNord,51\nSüd,47\n", encoding="utf-8")
    question = f"Welche Vereine spielten 2019 in der zweiten Liga?{ending}"
    done = cli(
        "build", "table", tmp_path / "data.csv", "--key", "Verein", "--question", question, "--out", tmp_path / "b"
    )
    (task,) = load_benchmark(tmp_path / "b").tasks
    assert task.language == "de"
    assert ("Answer with" in task.prompt) == ("English was added" in done.stderr) == english_added


def test_a_sheet_in_a_language_with_no_word_lists_is_not_taken_for_english(cli, tmp_path):
    (tmp_path / "data.csv").write_text("Город,Основан\nТула,3 мая 1146\nОмск,2 августа 1716\n", encoding="utf-8")
    done = cli("build", "table", tmp_path / "data.csv", "--key", "Город", "--out", tmp_path / "b")
    (task,) = load_benchmark(tmp_path / "b").tasks
    assert (task.language, task.gold.columns[1].kind) == ("ru", "date") and "--language" in done.stderr


@pytest.mark.parametrize("begun_by_release", [True, False])
def test_a_build_of_the_release_keeps_the_language_that_it_had_detected(bench, begun_by_release):
    """The release took this topic for English. In a newer build, another language is a changed setting."""
    bench.site.pages |= web("Peru")
    bench.cast.designer = lambda topic, call: design("cities of Peru")
    topic = ["--topic", "Welche Städte gehören zu den größten Perus?"]
    bench.build(more=[*topic, "--language", "en"])
    if begun_by_release:
        path = bench.out / "build" / "state.jsonl"
        state = json.loads(path.read_text().splitlines()[-1])
        del state["settings"]["language_detector"]
        path.write_text(json.dumps(state) + "\n")
    calls = bench.server.count
    bench.build(more=[*topic, "--no-cache"], code=0 if begun_by_release else 1)
    assert (bench.server.count == calls) == begun_by_release

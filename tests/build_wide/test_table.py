import json
import unicodedata

import pytest

from transect.files.write_sheet import write_sheet
from transect.formats.benchmarks import load_benchmark
from transect.tables.render import to_markdown

STATIONS = """Line,Station,Opened,Platforms,Code
Red,Alder Park,1998-04-12,2,007
Red,Birch Cross,2001-09-03,4,012
Blue,Alder Park,2010-01-20,2,031
blue ,Cedar Quay,2010-01-20,3,045
"""


@pytest.fixture
def build(cli, tmp_path):
    def run(text, *options, name="stations.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text, encoding=encoding)
        return cli("build", "table", tmp_path / name, "--out", tmp_path / "bench", *options)

    return run


def test_a_grid_passes_check_and_its_own_table_scores_full_marks(cli, build, tmp_path):
    assert build(STATIONS, "--key", "line", "--key", "Station").returncode == 0
    (task,) = load_benchmark(tmp_path / "bench").tasks
    assert [column.kind for column in task.gold.columns] == ["name", "name", "date", "number", "exact"]
    assert task.gold.key == ("Line", "Station") and task.gold.rows[0][4] == "007"
    assert all(name in task.prompt for name in task.gold.names) and "Alder" not in task.prompt
    assert cli("check", tmp_path / "bench").returncode == 0
    answer = {"task_id": task.id, "response": to_markdown(task.gold.names, task.gold.rows)}
    (tmp_path / "a.jsonl").write_text(json.dumps(answer))
    scored = json.loads(cli("score", tmp_path / "bench", tmp_path / "a.jsonl", "--json").stdout)
    assert scored["systems"][0]["metrics"]["success"]["value"] == 1


def test_one_task_for_each_group(build, tmp_path):
    options = ["--key", "Station", "--group-by", "Line", "--column", "Opened", "--as-of", "2024-01-01"]
    assert build(STATIONS, *options, "--question", "Which stations are on the {Line} line?").returncode == 0
    red, blue = load_benchmark(tmp_path / "bench").tasks
    assert (red.id, blue.id, len(blue.gold.rows)) == ("stations-red", "stations-blue", 2)
    assert red.prompt == (
        "Which stations are on the Red line? Answer with one Markdown table that has the columns Station, Opened. "
        "Give the facts as of 2024-01-01."
    )


def test_group_values_stay_text_and_get_ids_of_their_own(cli, build, tmp_path):
    text = "Group,Name,Size\nC++,a,1\nC#,b,2\n../{columns},c,3\n"
    assert build(text, "--key", "Name", "--group-by", "Group").returncode == 0
    tasks = load_benchmark(tmp_path / "bench").tasks
    assert len({task.id for task in tasks}) == 3 and "../{columns}" in tasks[2].prompt


@pytest.mark.parametrize(
    ("text", "encoding", "language", "word"),
    [
        ("도시,인구\n서울,940만\n부산,330만\n", "cp949", "ko", "마크다운"),
        ("城市,人口,面积\n北京,2189万,16410\n上海,2487万,6340\n", "gbk", "zh", "请列出"),
        ("縣市,人口\n臺北,250萬\n臺中,280萬\n", "utf-8", "zh", "請列出"),
        ("都道府県,人口\n東京都,1400万\n大阪府,880万\n", "utf-8", "ja", "ください"),
        ("City,Local name\nSeoul,서울\nBusan,부산\nDaegu,대구\n", "utf-8", "en", "List every"),
    ],
)
def test_the_default_question_is_in_the_language_of_the_data(build, tmp_path, text, encoding, language, word):
    assert build(text, "--key", text.partition(",")[0], encoding=encoding).returncode == 0
    (task,) = load_benchmark(tmp_path / "bench").tasks
    assert task.language == language and word in task.prompt


def test_a_workbook(cli, tmp_path):
    write_sheet(tmp_path / "book.xlsx", ["Name", "Note", "Empty"], [["a", "=1+1", ""], ["b", "x", ""]])
    done = cli("build", "table", tmp_path / "book.xlsx", "--key", "Name", "--out", tmp_path / "bench")
    assert load_benchmark(tmp_path / "bench").tasks[0].gold.rows == (("a", "=1+1"), ("b", "x"))
    assert "'Empty'" in done.stderr


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (STATIONS + "Red,,2000-01-01,1,1\n", [], ["line 4", "first on line 2", "line 6", "is empty"]),
        ("Station,Size\nAlder Park,1\nALDER  PARK,2\n", [], ["line 3", "repeated key"]),
        ("Station,Size\n", [], ["no rows"]),
        (STATIONS, ["--column", "Opend"], ["Did you mean 'Opened'"]),
        (STATIONS, ["--group-by", "Station"], ["besides"]),
        (STATIONS + ",Elm,2000-01-01,1,1\n", ["--group-by", "Line"], ["line 6", "'Line' is empty"]),
        (STATIONS, ["--group-by", "Line", "--question", "List them."], ["{group}"]),
        (STATIONS, ["--key", "Line", "--question", "List {colums}."], ["{colums}", "{columns}"]),
        (STATIONS, ["--key", "Line", "--volatile", "Platforms"], ["--as-of"]),
        (STATIONS, ["--key", "Line", "--tolerance", "Platform=0"], ["Did you mean 'Platforms'"]),
        (STATIONS, ["--key", "Line", "--tolerance", "Opened=0.1"], ["not compared as numbers"]),
        (STATIONS, ["--key", "Line", "--tolerance", "5"], ["from 0 to 1"]),
        (STATIONS, ["--key", "Line", "--range", "C9:A1"], ["A4:N30"]),
        (STATIONS, ["--key", "Line", "--language", "fr"], ["--question"]),
    ],
)
def test_bad_input_is_named_and_writes_nothing(build, tmp_path, text, options, words):
    done = build(text, "--key", "Station", *options)
    assert done.returncode == 2 and all(word in done.stderr for word in words), done.stderr
    assert not (tmp_path / "bench").exists()


def test_building_again_keeps_the_canary_and_counts_versions(build, tmp_path):
    options = ["--key", "Station", "--group-by", "Line"]
    seen = []
    for text in (STATIONS, STATIONS, STATIONS.replace("Red", "Green")):
        assert build(text, *options).returncode == 0
        seen.append(load_benchmark(tmp_path / "bench"))
    assert [one.version for one in seen] == ["1", "1", "2"] and len({one.canary for one in seen}) == 1
    assert sorted(path.stem for path in (tmp_path / "bench/gold").iterdir()) == ["stations-blue", "stations-green"]


def test_nobodys_work_is_overwritten(build, tmp_path):
    options, gold = ["--key", "Code"], tmp_path / "bench/gold/stations.csv"
    build(STATIONS, *options)
    assert "built from stations.csv" in build(STATIONS, *options, name="other.csv").stderr
    gold.write_bytes(edited := gold.read_bytes().replace(b"1998", b"1999"))
    assert "edited after the build" in build(STATIONS, *options).stderr
    (tmp_path / "bench/build/state.jsonl").unlink()
    assert "did not write" in build(STATIONS, *options).stderr and gold.read_bytes() == edited


def test_a_save_that_was_cut_short_is_finished_by_the_next_run(build, tmp_path, monkeypatch):
    build(STATIONS, "--key", "Code")
    with monkeypatch.context() as patch:
        patch.setattr("transect.formats.save.json_lines", lambda lines: (_ for _ in ()).throw(OSError(28, "full")))
        assert build(STATIONS.replace("1998", "1999"), "--key", "Code").returncode == 2
    assert build(STATIONS.replace("1998", "1999"), "--key", "Code").returncode == 0
    assert load_benchmark(tmp_path / "bench").version == "2"


CLUBS = "순위표,,,,\n번호,구단,승점,순위,비고\n" + "".join(
    f"{at},{name},{80 - at},{at * 2 % 5 + 1},{'승격' * (at == 1)}\n"
    for at, name in enumerate(["울산", "포항", "광주", "전북", "인천"], 1)
)


def test_the_user_is_told_what_would_distort_the_scores(build):
    told = build(CLUBS, "--key", "구단", encoding="cp949").stderr
    assert "within 5%" not in told and "'번호' counts the rows" in told and "'순위'" not in told
    assert "'비고' is under 90% filled in 1 task" in told


@pytest.mark.parametrize(
    ("options", "success"), [((), 0), (("--tolerance", "0.05"), 1), (("--tolerance", "0", "--tolerance", "승점=5%"), 1)]
)
def test_tolerance_decides_whether_a_near_number_is_right(cli, build, tmp_path, options, success):
    build(CLUBS, "--key", "구단", "--column", "승점", *options)
    (task,) = load_benchmark(tmp_path / "bench").tasks
    near = to_markdown(task.gold.names, [(name, str(int(points) + 1)) for name, points in task.gold.rows])
    (tmp_path / "a.jsonl").write_text(json.dumps({"task_id": task.id, "response": near}))
    scored = json.loads(cli("score", tmp_path / "bench", tmp_path / "a.jsonl", "--json").stdout)
    assert scored["systems"][0]["metrics"]["success"]["value"] == success


def test_a_file_name_in_decomposed_hangul_gives_an_id_that_can_be_typed(build, tmp_path):
    build(CLUBS, "--key", "구단", name=unicodedata.normalize("NFD", "구단.csv"))
    assert load_benchmark(tmp_path / "bench").tasks[0].id == "구단"


HARBOURS = (
    "Harbours,,\n(Unit: tonnes),,\nPort,2030년,Depth (m)\nAsh,1204,7.5\nElm,880,9.25\nTotal,2084,\nSource: made up,,\n"
)


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_what_was_read_is_shown(build, tmp_path, options):
    done = build(HARBOURS, "--key", "Port", "--tolerance", "2030년=0.01", *options)
    for words in (
        "2 rows on lines 4 to 5, under a header on line 3",
        "2030년 (tonnes) number, within 1% 1204 880",
        "Unit: tonnes",
        "Left out, totals row: Total 2084 (line 6)",
        "Left out, footnote: Source: made up (line 7)",
    ):
        assert words in " ".join(done.stdout.split())
    assert "within 5% of the gold counts as right in: 'Depth (m)'." in done.stderr
    assert (tmp_path / "bench").exists() != bool(options)


def test_a_more_precise_answer_is_right_with_no_tolerance(cli, build, tmp_path):
    build("Port,Share\nAsh,0.286\nElm,0.714\n", "--key", "Port", "--tolerance", "0")
    response = to_markdown(["Port", "Share"], [("Ash", "0.285714"), ("Elm", "0.7146")])
    (tmp_path / "a.jsonl").write_text(json.dumps({"task_id": "stations", "response": response}))
    scored = json.loads(cli("score", tmp_path / "bench", tmp_path / "a.jsonl", "--json").stdout)
    assert scored["systems"][0]["metrics"]["row_f1"]["value"] == 0.5

"""Builds in which models translate, paraphrase and round, so that right values differ as text."""

import json

import pytest

from tests.standins.atlas import COLUMNS, cities, design, pages, spoiled, web
from tests.standins.model_server import Fail
from transect.build.wide.spellings import with_spellings
from transect.concurrency import run_sync
from transect.files.write_sheet import write_sheet
from transect.models.session import Models
from transect.models.settings import ModelSettings
from transect.records import CellNote, Column, Source, Table, Task
from transect.systems.agents.ledger import SourcedValue
from transect.tables.grade import grade_table, prepare
from transect.tables.render import to_markdown

HEADERS = {"City": "도시", "Population": "인구", "Latitude": "위도", "Longitude": "경도", "Time zone": "시간대"}
KOREAN = {
    "Lima": ["리마"],
    "Arequipa": ["아레키파", "아레끼빠"],
    "Callao": ["카야오", "카야우"],
    "Trujillo": ["트루히요", "뜨루히요"],
    "Chiclayo": ["치클라요"],
    "Piura": ["피우라"],
    "Cusco": ["쿠스코", "꾸스꼬"],
    "America/Lima": ["페루 표준시", "페루 시간"],
}


def reason(bench, stage):
    return json.loads((bench.out / "build" / f"{stage}.jsonl").read_text().splitlines()[-1])["reason"]


def worded(text, country="Peru"):
    return [row | {"Time zone": text} for row in cities(country)]


def in_millions(row):
    return row | {"Population": f"{int(row['Population'].replace(',', '')) / 1e6:.2f} million"}


def test_a_korean_task_over_english_pages_accepts_a_right_answer_in_either_language(bench):
    rows = [row for row in cities("Peru", 20) if row["City"] in KOREAN]
    bench.site.pages |= web("Peru", atlas=rows, gazetteer=[in_millions(row) for row in rows])
    bench.cast.headers, bench.cast.spellings = HEADERS, KOREAN
    question = "페루의 큰 도시(cities of Peru)를 모두 찾아 {columns} 열로 이루어진 마크다운 표 하나로 정리해 주세요."
    bench.cast.designer = lambda topic, call: design(topic, list(HEADERS.values()), ["도시"], question)
    bench.build("Peru", more=["--language", "ko", "--mix", "MEDIUM"])
    task = bench.task()
    assert (task.gold.names, task.cross_source) == (tuple(HEADERS.values()), True)
    assert [row[0] for row in task.gold.rows] == [KOREAN[row["City"]][0] for row in rows]
    aliases = {note.column: note.aliases for note in task.gold.notes if note.row == 0 and note.aliases}
    assert aliases == {"도시": ("Lima",), "시간대": ("America/Lima", "페루 시간")}

    english = [[row[name] for name in HEADERS] for row in map(in_millions, rows)]
    korean = [[KOREAN.get(cell, [cell])[-1] for cell in row] for row in english]
    wrong = [[*row[:-1], "칠레 표준시"] for row in korean]
    gold = prepare(task.gold, language="ko", question=task.prompt)
    scores = [
        grade_table(gold, to_markdown(task.gold.names, one)).metrics["row_f1"] for one in (english, korean, wrong)
    ]
    assert scores == [1, 1, 0]


def test_the_pages_wording_is_an_alias_unless_it_could_mean_another_value(bench):
    cells = [
        [("기니", "Guinea"), ("우측", "right"), ("176", "68")],
        [("Guinea-Bissau", ""), ("좌측", "left"), ("36", "14")],
        [("Congo", ""), ("우측", ""), ("342", "")],
        [("DR Congo", ""), ("없음", "none"), ("2,345", "")],
    ]
    columns = (Column(name="나라", kind="name"), Column(name="통행", kind="enum"), Column(name="면적", kind="number"))
    table = Table(columns=columns, key=("나라",), rows=tuple(tuple(value for value, _ in row) for row in cells))
    table = table.replace(notes=tuple(CellNote(row=row, column=name) for row in range(4) for name in table.names))
    rows = [
        {
            name: SourcedValue(value, Source(url=""), wording)
            for name, (value, wording) in zip(table.names, row, strict=True)
        }
        for row in cells
    ]
    bench.cast.spellings = {"Guinea-Bissau": ["기니비사우", "기니"], "Congo": ["콩고"], "DR Congo": ["콩고"]}

    async def spell():
        async with Models(ModelSettings()) as models:
            task = Task(id="t", prompt="나라", gold=table, language="ko")
            return await with_spellings(task, rows, models.get(bench.server.spec()))

    gold, _ = run_sync(spell())
    assert [row[0] for row in gold.rows] == ["기니", "기니비사우", "Congo", "DR Congo"]
    assert {(note.row, note.column): note.aliases for note in gold.notes if note.aliases} == {
        (0, "나라"): ("Guinea",),
        (1, "나라"): ("Guinea-Bissau",),
        (0, "통행"): ("right",),
        (1, "통행"): ("left",),
        (2, "통행"): ("right",),
    }


@pytest.fixture
def paraphrased(bench):
    """The builder's source and the checker's give one fact in different words. The judge is a model of its own."""
    bench.site.pages |= web("Peru", atlas=worded("Andean clock"), gazetteer=worded("Pacific coast standard"))
    bench.cast.designer = lambda topic, call: design(topic, (*COLUMNS[:3], "Time zone"))
    bench.gates += ["--judge", bench.server.spec(name="judge")]
    return bench


@pytest.mark.parametrize("same", [True, False])
def test_the_judge_decides_whether_a_paraphrase_is_agreement(paraphrased, same):
    bench = paraphrased
    bench.cast.same = lambda gold, answer: same
    bench.build("Peru")
    assert ("Time zone" in bench.task().gold.names) == same and "disputed" not in bench.task().meta
    assert ("only the judge accepted: 10" in reason(bench, "verified")) == same
    assert {call.model for call in bench.server.calls if "Its columns:" in call.text} == {"judge"}


def test_a_paraphrase_from_memory_counts_as_memorised(paraphrased):
    bench = paraphrased
    bench.cast.same = lambda gold, answer: not gold[0].isdigit()
    bench.cast.memory["Peru"] = [
        in_millions(row) for row in spoiled(worded("Pacific coast standard"), "GeoNames ID", 10)
    ]
    (drop,) = bench.build("Peru", code=1)["drops"]
    assert drop["stage"] == "memorised-final" and "GeoNames ID 0.0%, Time zone 100.0%" in reason(bench, "memorised")


def test_a_judge_that_fails_rejects_nothing(paraphrased):
    bench = paraphrased
    bench.server.respond = lambda call: Fail(400) if call.model == "judge" else bench.cast(call)
    result = bench.build("Peru", code=3)
    assert [failure["stage"] for failure in result["failures"]] == ["verified"] and not result["drops"]


def test_the_log_gives_the_real_agreement_and_a_disputed_cell_costs_no_answer_a_point(bench):
    checked = spoiled(spoiled(cities("Peru"), "Population", 3), "Latitude", 1, "")
    bench.site.pages |= web("Peru", gazetteer=checked)
    bench.build("Peru")
    assert reason(bench, "verified") == (
        "of 30 values the checker confirmed 26, disputed 3 and did not find 1 "
        "(agreement: Population 70.0%, GeoNames ID 100.0%, Latitude 90.0%)"
    )
    for rows in (cities("Peru"), spoiled(cities("Peru"), "Population", 3)):
        reply = to_markdown(COLUMNS, [[row[name] for name in COLUMNS] for row in rows])
        assert grade_table(prepare(bench.task().gold), reply).metrics["row_f1"] == 1


def test_a_refresh_does_not_take_other_words_for_a_change(bench, tmp_path):
    names = ["City", "Time zone"]
    write_sheet(tmp_path / "cities.csv", names, [[row[name] for name in names] for row in worded("Andean clock")])
    options = ["--key", "City", "--volatile", "Time zone", "--as-of", "2023-01-05", "--out", tmp_path / "old"]
    bench.cli("build", "table", tmp_path / "cities.csv", "--question", "List the large cities of Peru.", *options)
    now = spoiled(worded("Pacific coast standard"), "Time zone", 1, "Amazon summer")
    bench.site.pages |= pages("Peru", now, "gazetteer")
    bench.cast.same = lambda gold, answer: "Amazon" not in answer
    options = ["--model", bench.server.spec(), *bench.web, "--out", bench.out]
    assert bench.cli("build", "refresh", tmp_path / "old", *options).returncode == 0
    assert [row[1] for row in bench.task().gold.rows] == ["Amazon summer", *["Andean clock"] * 9]


@pytest.mark.parametrize(
    ("gold", "checked", "figures"),
    [
        ("None", "None", "confirmed 30, disputed 0 and did not find 0"),
        ("None", "", "confirmed 29, disputed 0 and did not find 1"),
        ("12345", "None", "confirmed 29, disputed 1 and did not find 0"),
    ],
)
def test_finding_nothing_is_not_finding_that_no_value_exists(bench, gold, checked, figures):
    first, second = (spoiled(cities("Peru"), "Population", 1, value) for value in (gold, checked))
    bench.site.pages |= web("Peru", atlas=first, gazetteer=second)
    bench.build("Peru")
    assert figures in reason(bench, "verified")

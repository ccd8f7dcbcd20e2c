from tests.standins.benchmarks import wide_task
from transect.records import Answer, Step
from transect.score.citations import check_citations, opened_pages
from transect.score.graders.table import table_grade
from transect.tables.grade import grade_table, prepare

SITE = "https://trees.example"


def opened(path, text, error=""):
    url = f"{SITE}/{path}"
    return Step(turn=1, tool="open", arguments={"url": url}, output=text, urls=() if error else (url,), error=error)


def cells(reply, *trace):
    task = wide_task("t")
    answer = Answer(task_id="t", response=reply, trace=trace)
    grade = table_grade(task, answer, grade_table(prepare(task.gold), reply))
    return [(cell.origin, cell.supported) for cell in grade.verdicts if cell.column == "Age"]


def test_each_lost_cell_has_its_origin():
    listing = opened(
        "all", "Trees\n\n| Tree | Age |\n|---|---|\n| Ash | 120 |\n| Birch | 340 |\n| Yew | 780 |\n| Oak | |"
    )
    cedar = opened("cedar", f"Cedar\n{SITE}/cedar\n\nIt is tall.\n\nIts age is 560 years.")
    reply = "|Tree|Age|\n|-|-|\n|Ash|120|\n|Birch|120|\n|Cedar||\n|Oak|5|"
    assert cells(reply, listing, cedar) == [
        ("", True),
        ("retrieved but misread", False),  # 120 is on the page, but in another tree's row
        ("retrieved but left out", None),
        ("never retrieved", False),
    ]


def test_a_models_own_words_and_longer_names_are_no_evidence():
    thought = Step(turn=1, tool="model", output="Ash is 120.")
    assert cells("|Tree|Age|\n|-|-|\n|Ash|120|", thought, opened("x", "Towns\nWashington: 120")) == [("", False)]


def test_citations_are_seen_never_opened_or_unreachable():
    search = Step(turn=1, tool="search", output="1. Elm", urls=(f"{SITE}/elm",))
    report = (
        f"Ash is old [1]. See [the elm]({SITE}/elm#top). Oaks fell ({SITE}/oak_(tree)).\n\n"
        f"[1] Ash, {SITE}/ash/\n[2] {SITE}/unused"
    )
    found = check_citations(report, [search, opened("ash", "Ash"), opened("oak_(tree)", "", "404")])
    assert [(citation.url.removeprefix(SITE), citation.status) for citation in found] == [
        ("/ash/", "seen"),
        ("/elm#top", "never opened"),
        ("/oak_(tree)", "unreachable"),
        ("/unused", "never opened"),
    ]
    assert found[0].claim.startswith("Ash is old")


def test_a_claim_does_not_end_at_an_abbreviation_or_an_initial():
    (found,) = check_citations(f"It is tall. Dr. J. Ash dated it, e.g. by its rings, as final. ({SITE}/ash) Next.", [])
    assert found.claim == "Dr. J. Ash dated it, e.g. by its rings, as final."


def test_a_neighbours_line_in_a_list_is_no_evidence():
    page = opened("all", "Trees\n\n- Ash: 120\n- Birch: 340\n\nCedar\n560 years")
    assert cells("|Tree|Age|\n|-|-|\n|Ash|340|\n|Cedar|560|", page) == [("retrieved but misread", False), ("", True)]


def test_a_trace_that_does_not_hold_what_was_read_tells_nothing():
    hosted = opened("ash", "Ash").replace(tool="hosted-open")
    for step in (hosted, opened("ash", ""), Step(turn=1, tool="browse", output="Ash is 120")):
        assert cells("|Tree|Age|\n|-|-|\n|Ash|5|", step) == [("", None)]
    assert check_citations(f"Old ({SITE}/ash).", [hosted])[0].status == "seen"
    assert not any(opened_pages([hosted]).values())  # a judge must not take a title for the page

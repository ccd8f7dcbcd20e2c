import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.standins.benchmarks import deep_task, trees_reply, wide_task
from transect import Benchmark, InputError
from transect.cells import lexicon_for
from transect.integrations import reward
from transect.integrations.reward import compute_score, table_reward, training_rows
from transect.tables.render import to_markdown

HEADER = ("Ship", "Launched", "Port", "Tons")
ROWS = [
    ("Aurora", "1900-05-11", "Saint Petersburg", "6731"),
    ("Fram", "1892-10-26", "Larvik", "402"),
    ("Vasa", "1627-03-02", "Stockholm", "1210"),
]
GOLD = {"key": ["Ship"], "rows": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}


def paid(*tables, metric="cell_f1"):
    return compute_score("any", "\n\n".join(to_markdown(HEADER, rows) for rows in tables), GOLD, metric=metric)


def test_trls_call_with_texts_and_with_messages():
    (row,) = training_rows(Benchmark(name="b", tasks=(wide_task("t"), deep_task("d"))))
    chat = [{"role": "tool", "content": trees_reply()}, {"role": "assistant", "content": trees_reply(2)}]
    rewards = table_reward(
        prompts=[row["prompt"]] * 3,
        completions=[trees_reply(), chat, "I gave up."],
        completion_ids=[[1]] * 3,
        trainer_state=None,
        ground_truth=[row["ground_truth"]] * 3,
    )
    assert rewards == [1, 0.5, 0]


def test_verls_call_prepares_each_gold_once():
    reward._prepared.cache_clear()
    call = {"data_source": "ships", "solution_str": to_markdown(HEADER, ROWS), "extra_info": {"index": 0}}
    assert [compute_score(**call, ground_truth=json.dumps(GOLD)) for _ in range(3)] == [1, 1, 1]
    assert reward._prepared.cache_info().misses == 1


@given(
    st.recursive(
        st.none() | st.text() | st.binary() | st.floats(), lambda x: st.lists(x) | st.dictionaries(st.text(), x)
    )
)
def test_no_rollout_raises(rollout):
    assert table_reward([rollout], [GOLD]) == [0]


@pytest.mark.parametrize("gold", ["Paris", {"rows": GOLD["rows"]}, {"key": ["Boat"], "rows": GOLD["rows"]}])
def test_a_bad_gold_does_raise(gold):
    with pytest.raises(InputError):
        compute_score("any", "", gold)


@pytest.mark.parametrize(
    ("column", "vague"),
    [
        (1, "1900"),
        (1, "May 1900"),
        (1, "1899-1901"),
        (1, "1900-05-11 or 1901-05-11"),
        (2, "Saint Petersburg or Kronstadt"),
        (2, "Saint Petersburg / Kronstadt / Riga"),
        (2, "Kronstadt, Saint Petersburg, Riga"),
        (2, "Saint Petersburg (or Riga)"),
        (2, "Saint"),
        (2, "S. P."),
        (2, "Saint Petersburg Ufa"),
        (2, "Saint Petersburg (Kronstadt)"),
        (2, "Kronstadt (Saint Petersburg)"),
        (2, "Saint Petersburg (크론시타트, 리가)"),
        (2, "probably Saint Petersburg"),
        (2, "Saint Petersburg?"),
        (1, "1900-05-11 (1901-05-11)"),
        (1, "before 1900-05-11"),
        (1, "c. 1900"),
        (0, "Aurora or Titanic"),
        (0, "Aurora Titanic Bounty"),
        (0, "Aurora (Titanic, Bounty)"),
        (0, "Titanic (Aurora)"),
        (0, "Aurora (Fram)"),
        (3, "6731 (8000)"),
        (3, "6731 (at most)"),
        (3, "6731 ± 3000"),
        (3, "1000-9000"),
        (3, "over 6500"),
        (3, "6731, 8000"),
    ],
)
def test_guesses_and_vagueness_earn_no_more_than_a_wrong_value(column, vague):
    def first_row(value):
        return [(*ROWS[0][:column], value, *ROWS[0][column + 1 :]), *ROWS[1:]]

    assert paid(first_row(vague)) == paid(first_row("zzz")) < paid(ROWS) == 1


@pytest.mark.parametrize("metric", ["row_f1", "cell_f1", "item_f1", "success"])
def test_repeated_rows_and_several_tables_earn_nothing_more(metric):
    wrong = [(*row[:3], "1") for row in ROWS]
    assert paid(ROWS[:1] * 9, metric=metric) <= paid(ROWS[:1], metric=metric)
    assert paid(wrong + ROWS, metric=metric) <= paid(wrong, metric=metric)
    assert paid(ROWS, wrong, metric=metric) == paid(wrong, metric=metric)
    assert paid(ROWS[:1], ROWS[:1], ROWS[:1], metric=metric) == paid(ROWS[:1], metric=metric)


def test_guesses_that_look_like_headings_are_not_free():
    guesses = [(f"**{name}**", "", "", "") for name in ("Titanic", "Fram", "Bounty")]
    assert paid([*guesses, ROWS[0]], metric="item_f1") == pytest.approx(4 / 7)


@pytest.mark.parametrize("tag", ["tool_response", "information"])
def test_a_table_that_a_tool_returned_is_not_paid(tag):
    assert compute_score("any", f"<{tag}>\n{to_markdown(HEADER, ROWS)}\n</{tag}>\nDone.", GOLD) == 0


def one_cell(gold, answer, *others, key=False, **options):
    """The reward of a table that is right but for this cell."""
    rows = [[value, str(at)] if key else [f"m{at}", value] for at, value in enumerate((gold, *others))]
    truth = {"key": ["Member"], "rows": [dict(zip(("Member", "Value"), row, strict=True)) for row in rows]}
    rows[0][0 if key else 1] = answer
    return compute_score("any", to_markdown(("Member", "Value"), rows), truth, metric="success", **options)


@pytest.mark.parametrize("key", [True, False])
@pytest.mark.parametrize(
    ("gold", "answer"),
    [
        ("Massachusetts", "Massachusets"),
        ("Acme Falcon 900 Deluxe", "Falcon 900 Deluxe"),
        ("Ruth Ginsburg", "Ruth B. Ginsburg"),
        ("Larvik", "Larvik (1892)"),
        ("부산", "부산 (Busan)"),
        ("Mercury (planet)", "Mercury"),
    ],
)
def test_an_unsure_match_that_commits_to_one_value_is_paid(gold, answer, key):
    assert one_cell(gold, answer, "Oslo", key=key) == 1


def test_a_key_may_have_a_note():
    assert one_cell("제7회", "제7회(2018)", "제8회", key=True) == 1


@pytest.mark.parametrize(("added", "paid_for"), [("Acme", 1), ("Condor", 0)])
def test_a_key_may_add_what_the_question_gave_but_not_a_guess(added, paid_for):
    gold = {"key": ["Model"], "rows": [{"Model": "Falcon 900"}], "question": "List Acme's aircraft."}
    assert compute_score("any", to_markdown(("Model",), [(f"{added} Falcon 900",)]), gold) == paid_for


@pytest.mark.parametrize("header", [("Vessel", "Date", "Harbour", "Weight"), ("Ship", "Launch date", "모항", "Tons")])
def test_renamed_columns_are_paid(header):
    assert compute_score("any", to_markdown(header, ROWS), GOLD) == 1


def test_values_never_choose_between_two_columns():
    def reply(first, second):
        rows = [(ship, day, first or port, second or port) for ship, day, port, _ in ROWS]
        return compute_score("any", to_markdown(("Ship", "Launched", "Harbour", "Haven"), rows), GOLD, metric="cell_f1")

    assert (reply("", "Riga"), reply("Riga", "")) == (0.75, 0.5)


def test_a_short_form_that_fits_two_values_is_not_paid():
    assert one_cell("North Springfield", "Springfield", "West Springfield") == 0


@pytest.mark.parametrize(("tolerance", "paid_for"), [(None, 1), (0, 0), (0.05, 1), ({"Value": 0.01}, 0), ({"B": 0}, 1)])
def test_the_tolerance_can_be_set(tolerance, paid_for):
    assert one_cell("500", "510", "70", tolerance=tolerance) == paid_for


def test_trl_may_pass_a_tolerance_for_each_completion():
    reply = to_markdown(HEADER, ROWS).replace("402", "440")
    assert table_reward([reply] * 2, [GOLD] * 2, metric="success", tolerance=[None, 0.1]) == [0, 1]


@pytest.mark.parametrize("tolerance", [-1, "5%", True, float("nan")])
def test_a_bad_tolerance_raises(tolerance):
    with pytest.raises(InputError, match="tolerance"):
        compute_score("any", "", GOLD, tolerance=tolerance)


def test_aliases_of_headers_and_values():
    gold = GOLD | {"aliases": {"Ship": ["Vessel"], "Saint Petersburg": "Leningrad", "Elsewhere": None}}
    rows = [("Aurora", "1900-05-11", "Leningrad", "6731"), *ROWS[1:]]
    assert compute_score("any", to_markdown(("Tons ", "Launched", "Port", "Vessel"), map(swap_ends, rows)), gold) == 1
    with pytest.raises(InputError, match="Boat"):
        compute_score("any", "", GOLD | {"aliases": {"Boat": ["Vessel"]}})


def swap_ends(row):
    return (row[-1], *row[1:-1], row[0])


def test_rows_carry_the_language_and_the_data_source():
    (row,) = training_rows(Benchmark(name="trees", tasks=(wide_task("t").replace(language="ja"),)))
    assert row["data_source"] == "trees"
    assert reward._prepared(row["ground_truth"], "null").lexicon == lexicon_for("ja") != lexicon_for("en")

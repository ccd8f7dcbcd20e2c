import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from tests.tables.helpers import grade, table
from transect.records import Ruling, digest
from transect.tables.extract import find_tables
from transect.tables.extract.raw import is_filler, same_header
from transect.tables.render import to_markdown
from transect.tables.rows.assignment import best_pairs

HEADER = ("Place", "Year", "Host", "Size")
PLACES = [
    "Massachusetts",
    "Massachusets",
    "Massachussetts",
    "New York",
    "New York City",
    "York",
    "서울",
    "Lisbon",
    "北京市",
]
CELLS = st.tuples(
    st.sampled_from(PLACES),
    st.sampled_from(["2018", "2019", "2020"]),
    st.sampled_from(["Kim Min-su", "Min-su Kim", "김민수", "Lee", "", "N/A"]),
    st.sampled_from(["100", "103", "107", "about 100", "", "unknown"]),
)
ROWS = st.lists(CELLS, min_size=1, max_size=7)
PIECES = [
    *"|｜\n\n,\t;\"'{}[]:`\\ -a1",
    *["| Place | Year |\n", "|---|---|\n", "| York | 2018 |\n", "```", "```csv\n", "<think>", "</think>", "<answer>"],
    *["<table>", "<tr>", "<td rowspan=3>", "<th colspan=2>", "</table>", '{"Place": ', '"York"', "[[", "...", "\ud800"],
    *["Place,Year\n", '"rows":', '"columns":', "null", "\x00", "&#1;", "\\n", "\r"],
]
NOISE = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=40).map("".join)


def gold_of(rows, key, order=range(4)):
    return table([[row[at] for at in order] for row in (HEADER, *rows)]).replace(key=HEADER[:key])


def reply_of(rows, order=range(4)):
    return to_markdown([HEADER[at] for at in order], [[row[at] for at in order] for row in rows])


@settings(max_examples=300)
@given(NOISE)
def test_no_text_breaks_the_reader_or_the_scorer(text):
    assert all(len(row) == len(found.header) for found in find_tables(text) for row in found.rows)
    result = grade("Place, Year; York, 2018", text)
    assert all(0 <= value <= 1 for value in result.metrics.values())


@pytest.mark.parametrize(
    "piece", [*PIECES, "| a\n", '{"a":', "a,b\n", 'a,"b\n', "<td ", "[a](", "| |---", "/*", "(", "."]
)
def test_a_long_run_of_one_piece_is_read_and_earns_no_row(piece):
    noise = piece * (20_000 // len(piece))
    alone, in_a_cell = (
        grade("Place, Year; York, 1999", lead + noise) for lead in ("", "| Place | Year |\n|-|-|\n| York | ")
    )
    assert alone.metrics["item_recall"] == ("| York |" in piece)
    assert alone.metrics["row_f1"] == in_a_cell.metrics["row_f1"] == 0


@settings(max_examples=200)
@given(st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(NOISE, min_size=n, max_size=n), min_size=1, max_size=4)))
def test_markdown_reads_back(lines):
    lines = [tuple(cell.replace("\r", "").strip() for cell in line) for line in lines]
    header = tuple(f"h{at} {name}".strip() for at, name in enumerate(lines[0]))
    rows = tuple(row for row in lines[1:] if not is_filler(row) and not same_header(row, header))
    assert find_tables(to_markdown(header, rows)) == [(header, rows)]


@given(ROWS, st.integers(1, 2), st.booleans())
def test_a_gold_is_its_own_right_answer(rows, key, strict):
    assert grade(gold_of(rows, key), reply_of(rows), strict=strict).metrics["success"] == 1


@settings(max_examples=200)
@given(ROWS, st.lists(CELLS, max_size=7, unique_by=lambda row: row[0]), st.integers(1, 2), st.randoms())
def test_the_order_of_members_and_columns_changes_nothing(gold, answer, key, rng):
    before = grade(gold_of(gold, key), reply_of(answer))
    gold, answer, ours, theirs = (rng.sample(items, len(items)) for items in (gold, answer, range(4), range(4)))
    after = grade(gold_of(gold, key, ours), reply_of(answer, theirs))
    assert (after.metrics, after.bounds, after.doubts) == (before.metrics, before.bounds, before.doubts)


@settings(max_examples=200)
@given(
    st.lists(CELLS, min_size=1, max_size=7, unique_by=lambda row: row[0]), ROWS, st.integers(1, 2), st.integers(0, 20)
)
def test_any_judge_ends_the_doubts_inside_the_range(gold, answer, key, seed):
    gold, reply, rulings = gold_of(gold, key), reply_of(answer), {}
    first = result = grade(gold, reply)
    assert all(0 <= low <= first.metrics[name] <= high <= 1 for name, (low, high) in first.bounds.items())
    while result.doubts:
        assert rulings.keys().isdisjoint(result.doubts)
        rulings |= {doubt: Ruling(digest(f"{seed}{doubt}") < "8", "coin") for doubt in result.doubts}
        if lists := result.leftovers:
            rng = random.Random(seed)
            pairs = [(rng.choice(lists.members), row) for row in lists.rows]
            rulings[lists.doubt] = lists.ruling(pairs, "coin")
        result = grade(gold, reply, rulings)
    for name, (low, high) in first.bounds.items():
        assert low <= result.metrics[name] <= high
        assert result.bounds[name] == (result.metrics[name],) * 2
    keys = [verdict.row for verdict in result.verdicts if verdict.column == "Place"]
    assert len(keys) == len(set(keys))


@pytest.mark.parametrize("cell", ["|<think>", "<think>", "a|</think>"])
def test_a_reasoning_tag_in_a_cell_is_text(cell):
    assert find_tables(to_markdown(("h",), [(cell,), ("b",)])) == [(("h",), ((cell,), ("b",)))]


@pytest.mark.parametrize("size", [5, 16])  # the subset search, and scipy
@given(rng=st.randoms(use_true_random=True))
def test_pairing_finds_the_greatest_weight(size, rng):
    matrix = [[rng.choice((0, rng.randint(1, 9))) for _ in range(size)] for _ in range(size)]
    pairs = best_pairs({(i, j): w for i, row in enumerate(matrix) for j, w in enumerate(row) if w})
    assert len({i for i, _ in pairs}) == len({j for _, j in pairs}) == len(pairs)
    best = zip(*linear_sum_assignment(matrix, maximize=True), strict=True)
    assert sum(matrix[i][j] for i, j in pairs) == sum(matrix[i][j] for i, j in best)

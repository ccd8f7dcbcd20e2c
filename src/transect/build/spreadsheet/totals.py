"""Find the rows that sum up others, by their names and by their numbers."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from transect.build.language import ALL_LANGUAGES
from transect.build.spreadsheet.area import any_word_of, is_figure, is_number
from transect.cells.lexicon import word_pattern

_TOTAL = word_pattern(rf"(?:<spreadsheets.totals>|{any_word_of('totals')}) ?(?:\(.*\))?:?", re.IGNORECASE)
_WORLD = re.compile(any_word_of("world"), re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_MIN_SUMMED_ROWS = 4
_MAX_GROUP_ROWS = 300
_CLEAR_LEAD = 1.25  # times the next largest number


class Totals(NamedTuple):
    """Indexes of rows."""

    sure: list[int]
    doubtful: list[int]  # these may as well be members


def find_totals(
    rows: Sequence[Sequence[str]], key: Sequence[int], numbers: Sequence[int], unindented: Collection[int]
) -> Totals:
    """Sure are the rows that say that they are totals, and a first or last row that is the sum of the rest.

    A row that equals the sum of its neighbours may do so by chance. It is sure only if its name hints at it, if it is
    `unindented` among indented rows, or if the table adds up to its total without it.
    """
    amounts = [[_amount(cells[column]) for column in numbers] for cells in rows]
    # A column that mostly says "total" names a category, such as both sexes.
    varied = [column for column in key if 2 * sum(_says_total(cells[column]) for cells in rows) <= len(rows)]
    labels = [_labels(cells, varied, numbers) for cells in rows]
    named = {index for index, texts in enumerate(labels) if any(map(_says_total, texts))}
    ends = {0, len(rows) - 1}
    if len(key) == 1 and len(named) == 1 and not named & ends and not _is_largest(rows, min(named), numbers):
        named = set()  # a member of that name
    world = {index for index, texts in enumerate(labels) if any(map(_WORLD.fullmatch, texts))}
    hinted = {index for index, texts in enumerate(labels) if any(map(_mentions_total, texts))} - named
    sure = named | {index for index in hinted if not all(rows[index][column] for column in key)}
    if len(key) > 1:
        return Totals(sorted(sure | _sum_at_an_end(amounts, sure)), [])

    sure |= world & ends
    hinted |= set(unindented)
    sure |= {index for index in hinted if any(_is_hinted_sum(amounts[index], run) for run in _runs(amounts, index))}
    sure |= _sum_at_an_end(amounts, sure)
    subtotals = {index for index in set(range(len(rows))) - (ends & sure) if _sums_a_group(amounts, index)}
    for end in ends:
        sums = sure | subtotals | {end}
        rest = [row for index, row in enumerate(amounts) if index not in sums]
        if len(rest) >= _MIN_SUMMED_ROWS and _is_sum(amounts[end], rest):
            sure |= subtotals | {end}
    largest = {end for end in ends if not sure and _stands_out(amounts, end)}
    return Totals(sorted(sure), sorted((subtotals | world | hinted | largest) - sure))


def _labels(cells: Sequence[str], key: Sequence[int], numbers: Collection[int]) -> list[str]:
    """A row's key. If that is incomplete, the word for a total may stand in any column."""
    labels = [cells[column] for column in key]
    if all(labels):
        return labels
    return [cell for column, cell in enumerate(cells) if column not in numbers or not is_number(cell)]


def _says_total(text: str) -> bool:
    pattern = _TOTAL(ALL_LANGUAGES)
    return bool(pattern.fullmatch(text) or pattern.fullmatch("".join(text.split())))


def _mentions_total(text: str) -> bool:
    """Whether a name starts or ends with a word for a total: "North Total", but also "Total Recall"."""
    words = text.replace(",", " ").split()
    return len(words) > 1 and (_says_total(words[0]) or _says_total(words[-1]))


def _amount(text: str) -> float:
    found = _PLAIN_NUMBER.fullmatch(re.sub(r"[,\s]", "", text))
    return float(found[0]) if found else 0.0


def _is_largest(rows: Sequence[Sequence[str]], index: int, numbers: Sequence[int]) -> bool:
    """Whether a row is, in every column, at least as large as the rows on one side of it."""
    numbers = [column for column in numbers if is_figure(rows[index][column])]
    return bool(numbers) and any(
        all(_amount(rows[index][column]) >= _amount(other[column]) for other in side for column in numbers)
        for side in (rows[:index], rows[index + 1 :])
    )


def _stands_out(amounts: Sequence[Sequence[float]], index: int) -> bool:
    """Whether a row is by far the largest in each of several columns, in a table that is not sorted by size."""
    others = [row for other, row in enumerate(amounts) if other != index]
    columns = list(zip(*others, strict=True))
    is_sorted = any(list(column) in (sorted(column), sorted(column, reverse=True)) for column in columns)
    if len(columns) < 2 or is_sorted:
        return False
    return all(total > _CLEAR_LEAD * max(column) for total, column in zip(amounts[index], columns, strict=True))


def _sum_at_an_end(amounts: Sequence[Sequence[float]], totals: Collection[int]) -> set[int]:
    """The first or the last row besides these totals, if it is the sum of all the others."""
    rest = [index for index in range(len(amounts)) if index not in totals]
    for index in rest[:1] + rest[-1:]:
        others = [amounts[other] for other in rest if other != index]
        if len(others) >= _MIN_SUMMED_ROWS and _is_sum(amounts[index], others):
            return {index}
    return set()


def _runs(amounts: Sequence[Sequence[float]], index: int) -> Iterator[list[Sequence[float]]]:
    """The rows just above a row, and those just below it, if two or more add up to one of its largest numbers."""
    largest = sorted(((total, column) for column, total in enumerate(amounts[index]) if total), reverse=True)[:2]
    for (total, column), (step, end) in product(largest, ((-1, -1), (1, len(amounts)))):
        run, added = [], 0.0
        for other in range(index + step, end, step)[:_MAX_GROUP_ROWS]:
            run.append(amounts[other])
            added += amounts[other][column]
            if added >= total - _rounding(total, len(run)):
                break
        if len(run) > 1 and abs(total - added) <= _rounding(total, len(run)):
            yield run


def _sums_a_group(amounts: Sequence[Sequence[float]], index: int) -> bool:
    return max(amounts[index], default=0) >= 100 and any(_is_sum(amounts[index], run) for run in _runs(amounts, index))


def _is_hinted_sum(row: Sequence[float], others: Sequence[Sequence[float]]) -> bool:
    """Less is asked of a row whose name or indentation hints at a total."""
    sums = _columns_that_add_up(row, others)
    return len(sums) > 1 or any(total >= 1000 for total in sums)


def _is_sum(row: Sequence[float], others: Sequence[Sequence[float]]) -> bool:
    """Rates and averages do not add up, so half of the complete columns are enough. Small sums agree by chance."""
    sums = _columns_that_add_up(row, others)
    complete = [column for column in range(len(row)) if all(other[column] for other in others)]
    return 2 * len(sums) >= len(complete) and (len(sums) > 2 or any(total >= 1000 for total in sums))


def _columns_that_add_up(row: Sequence[float], others: Sequence[Sequence[float]]) -> list[float]:
    """A row's numbers that are the sum of their column in the other rows."""
    return [
        total
        for column, total in enumerate(row)
        if total and abs(total - sum(other[column] for other in others)) <= _rounding(total, len(others))
    ]


def _rounding(total: float, rows: int) -> float:
    """How far a sum may be from its total because each number was rounded."""
    return min(rows / 2, total / 1000)

"""Checks of a table and its question that need no model.

Before a gate, what fails a check is dropped. A user's own data with no gate is taken as it is, with warnings.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from transect import display
from transect.build.stages import Build
from transect.build.wide.candidate import WideCandidate, column_values, count_filled
from transect.cells import comparator, contains_value, fold
from transect.cells.language import language_tag
from transect.cells.search import occurs
from transect.cells.text import split_asides
from transect.files.values import listed, quoted
from transect.records import Column

_MAX_REVEALED = 0.5  # the share of the members, or of a column's values, that a question may name
_SAMPLE_SIZE = 200  # values to look for in a question
_MIN_NUMBERED_ROWS = 5  # fewer cells may run 1, 2, 3 by chance


def screen_columns(
    build: Build, stage: str, candidates: Mapping[str, WideCandidate], min_filled: float
) -> dict[str, WideCandidate]:
    """Drop the columns that are too empty or that the question answers, and then the tables that cannot be tasks."""
    trimmed, drops = {}, {}
    for task_id, candidate in candidates.items():
        trimmed[task_id] = kept = candidate.drop_columns(_columns_to_drop(candidate, min_filled))
        dropped = "; ".join(f"{column} dropped: {reason}" for column, reason in kept.dropped.items())
        if _reveals_members(candidate):
            drops[task_id] = "the question gives the members away"
        elif reason := why_unusable(kept):
            drops[task_id] = f"{reason}: {dropped}" if dropped else reason
    return build.screen(stage, trimmed, drops)


def why_unusable(candidate: WideCandidate) -> str:
    """Why the table cannot be a task now that some of its columns are dropped, or "" if it can."""
    if not candidate.attributes:
        return "no attribute column remains"
    question = fold(candidate.question_text.replace(candidate.fields.get("name") or "\0", " "))
    dropped = {name: _base_name(name) for name in candidate.dropped}
    for kept in candidate.table.names:  # a kept "Population rank" does not ask for a dropped "Population"
        if any(base != _base_name(kept) and base in fold(kept) for base in dropped.values()):
            question = question.replace(_base_name(kept), " ")
    for name, base in dropped.items():
        if occurs(base, question):
            return f"the question's own words still name {name}"
    return ""


def column_warnings(attributes: Sequence[Column], values: Mapping[str, Sequence[str]], language: str = "") -> list[str]:
    """Warn of columns in the user's data that would distort scores: row numbers, and numbers with a tolerance."""
    warnings, tolerances = [], {}
    for column in attributes:
        cells = values[column.name]
        rules = comparator(column, cells, language=language_tag(language))
        if _numbers_the_rows(cells) and rules.header.role != "rank":
            remedy = "If no agent can know it, choose others with --column."
            warnings.append(f"{quoted(column.name)} counts the rows. {remedy}")
        if column.kind == "number" and column.tolerance is None and rules.tolerance:
            tolerances[column.name] = float(rules.tolerance)
    if tolerances:
        warnings.append(
            f"A number within {max(tolerances.values()):.0%} of the gold counts as right in: {listed(tolerances)}. "
            "For exact values, give --tolerance 0."
        )
    return warnings


def task_warnings(candidates: Collection[WideCandidate], min_filled: float) -> list[str]:
    """Warn of what `screen_columns` would drop: one line for each problem, however many tasks have it."""
    problems: Counter[tuple[str, str]] = Counter()
    for candidate in candidates:
        if _reveals_members(candidate):
            problems["The question gives the members away", ""] += 1
        for name in _columns_to_drop(candidate, min_filled):
            if _filled_share(candidate, name) < min_filled:
                problems[f"{quoted(name)} is under {min_filled:.0%} filled", " An empty cell is not scored."] += 1
            else:
                problems[f"The question gives {quoted(name)} away", ""] += 1
    return [f"{problem} in {display.count(tasks, 'task')}.{effect}" for (problem, effect), tasks in problems.items()]


def _columns_to_drop(candidate: WideCandidate, min_filled: float) -> dict[str, str]:
    """The reasons go into `WideCandidate.dropped`, so their text must stay as it is."""
    reasons = {}
    for name in candidate.attributes:
        share = _filled_share(candidate, name)
        values = [value for value in column_values(candidate.table, name) if value]
        if share < min_filled or not share:
            reasons[name] = f"{share:.1%} filled"
        elif _revealed_share(candidate.question_text, name, values) > _MAX_REVEALED:
            reasons[name] = "the question gives it away"
    return reasons


def _reveals_members(candidate: WideCandidate) -> bool:
    """A grid's question has to name its short side, such as the two elections, so only the long side is checked."""
    parts = {name: sorted(set(column_values(candidate.table, name))) for name in candidate.table.key}
    longest = max(parts, key=lambda name: len(parts[name]))
    return _revealed_share(candidate.question_text, longest, parts[longest]) > _MAX_REVEALED


def _revealed_share(question: str, column: str, values: list[str]) -> float:
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    # A single character occurs in any text by chance.
    named = {
        value for value in set(sample) if len(fold(value)) > 1 and contains_value(question, value, Column(name=column))
    }
    return sum(value in named for value in sample) / len(sample)


def _filled_share(candidate: WideCandidate, name: str) -> float:
    return count_filled(candidate.table, name) / len(candidate.table.rows)


def _numbers_the_rows(cells: Sequence[str]) -> bool:
    return len(cells) >= _MIN_NUMBERED_ROWS and all(cell == str(number) for number, cell in enumerate(cells, 1))


def _base_name(name: str) -> str:
    """A column's name, folded and without its brackets: "area" for "Area (km²)"."""
    return fold(split_asides(name)[0] or name)

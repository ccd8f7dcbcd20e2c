"""Checks of a table and its question that need no model."""

from collections.abc import Mapping

from transect.build.stages import Build
from transect.build.wide.candidate import Candidate, filled, values_of
from transect.cells import bears, fold
from transect.cells.search import occurs
from transect.cells.text import split_asides
from transect.records import Column

_GIVEN_AWAY = 0.5  # of the members, or of a column's cells
_SAMPLE = 200


def screen_columns(
    build: Build, stage: str, candidates: Mapping[str, Candidate], least_filled: float
) -> dict[str, Candidate]:
    """Drop the columns that would not be scored or that the question answers, and the tables left useless."""
    trimmed, drops = {}, {}
    for name, candidate in candidates.items():
        trimmed[name] = kept = candidate.without(weak_columns(candidate, least_filled))
        why = "; ".join(f"{column} dropped: {reason}" for column, reason in kept.dropped.items())
        if names_members(candidate):
            drops[name] = "the question gives the members away"
        elif fault := unusable(kept):
            drops[name] = f"{fault}: {why}" if why else fault
    return build.screen(stage, trimmed, drops)


def weak_columns(candidate: Candidate, least_filled: float) -> dict[str, str]:
    table, weak = candidate.table, {}
    for name in candidate.attributes:
        share = filled(table, name) / len(table.rows)
        if share < least_filled or not share:
            weak[name] = f"{share:.1%} filled"
        elif _share_named(candidate.wording, name, [value for value in values_of(table, name) if value]) > _GIVEN_AWAY:
            weak[name] = "the question gives it away"
    return weak


def names_members(candidate: Candidate) -> bool:
    """A grid's question has to name its short side, such as the two elections. The long side is the answer."""
    parts = {name: sorted(set(values_of(candidate.table, name))) for name in candidate.table.key}
    longest = max(parts, key=lambda name: len(parts[name]))
    return _share_named(candidate.wording, longest, parts[longest]) > _GIVEN_AWAY


def unusable(candidate: Candidate) -> str:
    """Why the table cannot be a task after its columns were dropped; or nothing."""
    if not candidate.attributes:
        return "no attribute column remains"
    said = fold(candidate.wording.replace(candidate.fields.get("name") or "\0", " "))
    for name in candidate.table.names:  # a dropped "Population" is not asked for by a kept "Population rank"
        if any(
            fold(_bare(gone)) != fold(_bare(name)) and fold(_bare(gone)) in fold(name) for gone in candidate.dropped
        ):
            said = said.replace(fold(_bare(name)), " ")
    asked = [name for name in candidate.dropped if occurs(fold(_bare(name)), said)]
    return f"the question's own words still name {asked[0]}" if asked else ""


def _bare(name: str) -> str:
    return split_asides(name)[0] or name


def _share_named(text: str, column: str, values: list[str]) -> float:
    values = values[:: len(values) // _SAMPLE + 1]
    # A single character occurs in any text by chance.
    named = {value for value in set(values) if len(fold(value)) > 1 and bears(text, value, Column(name=column))}
    return sum(value in named for value in values) / len(values)

"""Choosing a subset of a benchmark's tasks."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from transect.errors import InputError


def select_ids(
    facets_by_id: Mapping[str, Mapping[str, str]], patterns: Sequence[str] | None = None, limit: int | None = None
) -> list[str]:
    """The ids that fit any pattern (an id, a glob or FIELD=VALUE), in the benchmark's order, up to `limit`."""
    if limit is not None and limit < 1:
        raise InputError("the limit must be 1 or more")
    chosen: set[str] = set()
    for pattern in patterns or ("*",):
        field, equals, value = pattern.partition("=")
        if pattern in facets_by_id:
            found = {pattern}
        elif equals:
            found = {name for name, facets in facets_by_id.items() if facets.get(field, "").lower() == value.lower()}
        else:
            found = {name for name in facets_by_id if fnmatchcase(name, pattern)}
        if not found:
            raise InputError(f"no task fits {pattern!r}", remedy="Give a task's id, a glob of ids, or FIELD=VALUE.")
        chosen |= found
    return [name for name in facets_by_id if name in chosen][:limit]

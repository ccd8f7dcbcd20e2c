"""Where two systems differ, in a terminal: by slice, and by what the points were lost on."""

from collections.abc import Sequence

from transect.cli.output.terminal import VERDICT_STYLES, plain, print_table, say
from transect.display import count, interval, p_value, percent, truncate
from transect.kinds import metric_title
from transect.score.lost_points import LossGroup, LostPoints
from transect.score.slices import SliceComparison

_MAX_GROUPS = 5


def print_slices(slices: Sequence[SliceComparison]) -> None:
    """Print each slice's difference, if any field was asked for."""
    if not slices:
        return
    rows = [
        (
            f"{one.field}={one.value}",
            f"{one.tasks:,}",
            percent(one.a),
            percent(one.b),
            interval(one.difference, signed=True),
            p_value(one.p_value),
            plain(one.verdict, VERDICT_STYLES[one.verdict]),
        )
        for one in slices
    ]
    say()
    title = f"By slice, with p corrected for {count(len(slices), 'slice')}"
    print_table(["Slice", "Tasks", "A", "B", "B minus A", "p", "Verdict"], rows, title=title)


def print_lost_points(lost: LostPoints) -> None:
    """Print the first groups of each grouping, and an example of what is new in each of the first two."""
    for grouping in lost.groupings:
        say()
        shown = grouping.groups[:_MAX_GROUPS]
        title = f"Points of {metric_title(lost.metric)} lost, by {grouping.title.lower()}"
        print_table([grouping.title, "A", "B", "New in B"], map(_row, shown), title=title)
        if more := len(grouping.groups) - len(shown) + grouping.more:
            say(f"and {more:,} more", "dim")
        for group in shown[:2]:
            if group.examples and group.examples[0].new and grouping.by != "criterion":
                say(f"  New ({truncate(group.name, 40)}) in {group.examples[0]}")


def _row(group: LossGroup) -> list[str]:
    return [truncate(group.name), *(percent(points, digits=2) for points in (group.a, group.b, group.new))]

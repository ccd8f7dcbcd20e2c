"""Tables and charts as HTML. Each bar stands beside its number, and takes its colour from assets/overview.css."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from transect.page.markup import Child, Html, h, join, user_text
from transect.records import Estimate
from transect.report.formatting import low_to_high, percent

K = TypeVar("K", bound=Hashable)

_MAX_SYSTEMS_ACROSS = 4  # with more, systems are rows instead of columns


class Segment(NamedTuple):
    """One part of a stacked bar. `colour` is a class in the style sheet."""

    caption: str
    colour: str


class ScatterPoint(NamedTuple):
    """A system's score, against how much it used of something, such as dollars."""

    rank: int
    name: str
    x: float
    score: Estimate


def table(headers: Iterable[Child], rows: Iterable[Sequence[Child]], classes: str = "") -> Html:
    """A table whose first column names its rows. `classes` are joined by dots."""
    head = h("tr", (h("th", header, scope="col") for header in headers))
    body = (h("tr", h("th", row[0], scope="row"), (h("td", cell) for cell in row[1:])) for row in rows if row)
    return h("div.scroll", h(f"table.{classes}" if classes else "table", h("thead", head), h("tbody", body)))


def figure(title: str, body: Child, note: Child = None, *, full_width: bool = False) -> Html:
    """A card with a title above and a note below."""
    tag = "figure.card.full-width" if full_width else "figure.card"
    return h(tag, h("h3", title), body, h("figcaption.note", note) if note else None)


def number(estimate: Estimate | None, *, signed: bool = False) -> Html:
    """An estimate in percent, with its interval in small type."""
    if estimate is None:
        return h("span.muted", "–")
    value, interval = percent(estimate.value, signed=signed), low_to_high(estimate, signed=signed)
    return h("span.number", h("b", value), " ", h("small", interval))


def axis_end(estimates: Iterable[Estimate]) -> float:
    """Where an axis for these should end. A very wide interval runs past it, so that the bars stay readable."""
    values_and_highs = [(estimate.value, estimate.high or estimate.value) for estimate in estimates]
    highest = max((value for value, _ in values_and_highs), default=0.0) or 1.0
    return _round_up(min(high, 3 * highest) for _, high in values_and_highs)


def axis(end: float) -> Html:
    """The tick labels, in percent, for bars from zero to `end`."""
    anchors = ("start", "middle", "middle", "middle", "end")
    ticks = (h("text", f"{25 * end * i:g}", x=f"{25 * i}%", y=11, text_anchor=at) for i, at in enumerate(anchors))
    return h("svg.axis", ticks, width="100%", height=14, aria_hidden="true")


def bar(estimate: Estimate, end: float) -> Html:
    """A bar on an axis from zero to `end`, with its interval as a line."""
    shapes = [
        h("rect.track", width="100%", y=2, height=10, rx=2),
        h("rect.fill", width=_position(estimate.value, end), y=2, height=10, rx=2),
    ]
    if estimate.low is not None and estimate.high is not None:
        low, high = _position(estimate.low, end), _position(min(estimate.high, end), end)
        caps = (low, high) if estimate.high <= end else (low,)
        shapes += [h("line", x1=low, x2=high, y1=7, y2=7), *(h("line", x1=x, x2=x, y1=4, y2=10) for x in caps)]
    return h("svg.bar", shapes, width="100%", height=14, aria_hidden="true")


def bar_table(
    title: str, captions: Mapping[str, Child], systems: Mapping[str, Mapping[str, Estimate]], note: str = ""
) -> Html | None:
    """A figure with a bar for each system and each key of `captions`, all on one scale.

    A key that no system has is left out. None if that leaves nothing.
    """
    shown = {key: caption for key, caption in captions.items() if any(key in system for system in systems.values())}
    if not shown:
        return None
    end = axis_end(system[key] for system in systems.values() for key in shown if key in system)

    def cell(name: str, key: str) -> Html:
        estimate = systems[name].get(key)
        return join(number(estimate), bar(estimate, end) if estimate else None)

    headers: list[Child] = [h("span.visually-hidden", title)]
    if len(systems) <= _MAX_SYSTEMS_ACROSS:
        headers += map(user_text, systems)
        rows = [[caption, *(cell(name, key) for name in systems)] for key, caption in shown.items()]
    else:
        headers += shown.values()
        rows = [[user_text(name), *(cell(name, key) for key in shown)] for name in systems]
    body = table(headers, rows, "bar-table.dense" if len(headers) > 7 else "bar-table")
    return figure(title, body, f"{note} Bars run from 0 to {100 * end:g}.".strip(), full_width=len(headers) > 3)


def stacked_bars(
    title: str, segments: Mapping[K, Segment], systems: Mapping[str, Mapping[K, int]], note: str
) -> Html | None:
    """A figure of how each system's counts divide into `segments`, from left to right. None if all are zero."""
    shown = {key: segment for key, segment in segments.items() if any(counts.get(key) for counts in systems.values())}
    if not shown:
        return None
    rows = [
        _stacked_row(name, {segment: counts.get(key, 0) for key, segment in shown.items()})
        for name, counts in systems.items()
    ]
    legend = [join(h(f"span.swatch.{segment.colour}"), segment.caption) for segment in shown.values()]
    return figure(title, table([h("span.visually-hidden", "System"), *legend], rows, "stacked-bars"), note)


def _stacked_row(name: str, counts: Mapping[Segment, int]) -> list[Child]:
    total, start = sum(counts.values()), 0
    rectangles, cells = [], []
    for segment, n in counts.items():
        cells.append(join(h("b", percent(n / total)), h("small", f"{n:,}")) if total else h("span.muted", "–"))
        if n:
            x, width = _position(start, total), _position(n, total)
            rectangles.append(h(f"rect.{segment.colour}", h("title", segment.caption), x=x, width=width, height=16))
        start += n
    return [join(user_text(name), h("svg.stack", rectangles, width="100%", height=16, aria_hidden="true")), *cells]


def pareto_frontier(points: Sequence[ScatterPoint]) -> list[ScatterPoint]:
    """The points that no other matches for less or beats for the same, from the cheapest up."""

    def dominates(a: ScatterPoint, b: ScatterPoint) -> bool:
        at_least_as_good = a.x <= b.x and a.score.value >= b.score.value
        return at_least_as_good and (a.x, a.score.value) != (b.x, b.score.value)

    frontier = [point for point in points if not any(dominates(other, point) for other in points)]
    return sorted(frontier, key=lambda point: point.x)


def scatter(points: Sequence[ScatterPoint], x_title: str, y_title: str) -> Html:
    """A scatter plot with its Pareto frontier. A point shows its rank, because many names would overlap."""
    x_end = _round_up(point.x * 1.05 for point in points)
    y_end = _round_up(point.score.high or point.score.value for point in points)

    def x(value: float) -> float:
        return round(46 + 414 * value / x_end, 1)

    def y(value: float) -> float:
        return round(236 - 222 * value / y_end, 1)

    shapes = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        shapes += [
            h("line.gridline", x1=x(0), x2=x(x_end), y1=y(tick * y_end), y2=y(tick * y_end)),
            h("text", f"{100 * tick * y_end:g}", x=34, y=y(tick * y_end) + 4, text_anchor="end"),
            h("text", f"{tick * x_end:g}", x=x(tick * x_end), y=258, text_anchor="middle"),
        ]
    shapes.append(h("text", x_title, x=x(x_end / 2), y=276, text_anchor="middle"))
    shapes.append(h("text", y_title, transform="translate(11 125) rotate(-90)", text_anchor="middle"))
    frontier = pareto_frontier(points)
    shapes.append(h("polyline", points=" ".join(f"{x(point.x)},{y(point.score.value)}" for point in frontier)))
    for point in reversed(points):  # so that the best is drawn on top
        cx, cy = x(point.x), y(point.score.value)
        low, high = point.score.low, point.score.high
        error_bar = None if low is None or high is None else h("line", x1=cx, x2=cx, y1=y(low), y2=y(high))
        dot = (h("circle", cx=cx, cy=cy, r=9), h("text", str(point.rank), x=cx, y=cy + 4, text_anchor="middle"))
        shapes.append(h("g.point.best" if point in frontier else "g.point", h("title", point.name), error_bar, dot))
    return h("svg.scatter", shapes, viewBox="0 0 484 282", role="img", aria_label=f"{y_title} against {x_title}")


def _round_up(values: Iterable[float]) -> float:
    """A round number at or above the highest value, which divides well into four."""
    highest = max(values, default=0.0) or 1.0
    unit = 10.0 ** math.floor(math.log10(highest))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= highest * (1 - 1e-9))


def _position(value: float, end: float) -> str:
    return f"{100 * value / end:.2f}%"

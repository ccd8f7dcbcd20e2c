"""Charts that are also tables: each mark stands beside its number. They take their colours from the style sheet."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from transect.page.markup import Child, Html, foreign, h, join
from transect.records import Estimate
from transect.report.labels import percent, span

_SYSTEMS_ACROSS = 4  # with more, systems go down the side


class Point(NamedTuple):
    rank: int
    name: str
    x: float
    score: Estimate


def table(headers: Iterable[Child], rows: Iterable[Sequence[Child]], style: str = "") -> Html:
    """A table whose first column names its rows."""
    head = h("thead", h("tr", (h("th", header, scope="col") for header in headers)))
    body = h(
        "tbody", (h("tr", h("th", row[0], scope="row"), (h("td", cell) for cell in row[1:])) for row in rows if row)
    )
    return h("div.scroll", h(f"table.{style}" if style else "table", head, body))


def figure(title: str, body: Child, note: Child = None, *, full: bool = False) -> Html:
    return h(
        "figure.card.full" if full else "figure.card",
        h("h3", title),
        body,
        h("figcaption.note", note) if note else None,
    )


def ceiling(values: Iterable[float]) -> float:
    """A round end for an axis that starts at zero, which divides well into four."""
    highest = max(values, default=0.0) or 1.0
    unit = 10.0 ** math.floor(math.log10(highest))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= highest * (1 - 1e-9))


def reach(estimates: Iterable[Estimate]) -> float:
    """The end of an axis for these. One very wide interval runs off the end, and does not flatten every bar."""
    ends = [(estimate.value, estimate.high or estimate.value) for estimate in estimates]
    highest = max((value for value, _ in ends), default=0.0) or 1.0
    return ceiling(min(high, 3 * highest) for _, high in ends)


def bar(estimate: Estimate, top: float) -> Html:
    """A bar from zero, with its interval as a line."""
    marks = [h("rect.track", width="100%", y=2, height=10, rx=2)]
    marks.append(h("rect.fill", width=_along(estimate.value, top), y=2, height=10, rx=2))
    if estimate.low is not None and estimate.high is not None:
        low, high = _along(estimate.low, top), _along(min(estimate.high, top), top)
        ends = (low, high) if estimate.high <= top else (low,)
        marks += [h("line", x1=low, x2=high, y1=7, y2=7), *(h("line", x1=x, x2=x, y1=4, y2=10) for x in ends)]
    return h("svg.bar", marks, width="100%", height=14, aria_hidden="true")


def axis(top: float) -> Html:
    anchors = ("start", "middle", "middle", "middle", "end")
    ticks = (h("text", f"{25 * top * i:g}", x=f"{25 * i}%", y=11, text_anchor=at) for i, at in enumerate(anchors))
    return h("svg.axis", ticks, width="100%", height=14, aria_hidden="true")


def number(estimate: Estimate | None, *, signed: bool = False) -> Html:
    if estimate is None:
        return h("span.quiet", "–")
    return h(
        "span.number", h("b", percent(estimate.value, signed=signed)), " ", h("small", span(estimate, signed=signed))
    )


def grid(
    title: str, labels: Mapping[str, Child], systems: Mapping[str, Mapping[str, Estimate]], note: str = ""
) -> Html | None:
    """Each system's estimate under each label, on one scale. Labels that no system has are left out."""
    shown = {key: label for key, label in labels.items() if any(key in found for found in systems.values())}
    if not shown:
        return None
    top = reach(found[key] for found in systems.values() for key in shown if key in found)

    def cell(name: str, key: str) -> Html:
        estimate = systems[name].get(key)
        return join(number(estimate), bar(estimate, top) if estimate else None)

    corner = h("span.unseen", title)
    if len(systems) <= _SYSTEMS_ACROSS:
        rows = [[label, *(cell(name, key) for name in systems)] for key, label in shown.items()]
        headers: list[Child] = [corner, *map(foreign, systems)]
    else:
        rows = [[foreign(name), *(cell(name, key) for key in shown)] for name in systems]
        headers = [corner, *shown.values()]
    body = table(headers, rows, "grid.dense" if len(headers) > 7 else "grid")
    return figure(title, body, f"{note} Bars run from 0 to {100 * top:g}.".strip(), full=len(headers) > 3)


def shares(
    title: str, parts: Mapping[str, tuple[str, str]], systems: Mapping[str, Mapping[str, int]], note: str
) -> Html | None:
    """How each system's counts divide. `parts` gives each part's label and tone, in order from left to right."""
    shown = {key: part for key, part in parts.items() if any(counts.get(key) for counts in systems.values())}
    if not shown:
        return None
    rows: list[list[Child]] = []
    for name, counts in systems.items():
        total = sum(counts.get(key, 0) for key in shown)
        start, segments, cells = 0, [], []
        for key, (label, tone) in shown.items():
            n = counts.get(key, 0)
            cells.append(join(h("b", percent(n / total)), h("small", f"{n:,}")) if total else h("span.quiet", "–"))
            if n:
                segments.append(
                    h(f"rect.{tone}", h("title", label), x=_along(start, total), width=_along(n, total), height=16)
                )
            start += n
        rows.append(
            [join(foreign(name), h("svg.stack", segments, width="100%", height=16, aria_hidden="true")), *cells]
        )
    headers = [join(h(f"span.swatch.{tone}"), label) for label, tone in shown.values()]
    return figure(title, table([h("span.unseen", "System"), *headers], rows, "shares"), note)


def frontier(points: Sequence[Point]) -> list[Point]:
    """The points that no other betters without spending more, from the cheapest up."""

    def beaten(point: Point) -> bool:
        mine = (point.x, point.score.value)
        return any(x <= mine[0] and y >= mine[1] and (x, y) != mine for x, y in ((p.x, p.score.value) for p in points))

    return sorted((point for point in points if not beaten(point)), key=lambda point: point.x)


def scatter(points: Sequence[Point], x_label: str, y_label: str) -> Html:
    """Score against spending. A point carries its rank, since seventeen names would collide."""
    right, top = ceiling(point.x * 1.05 for point in points), ceiling(p.score.high or p.score.value for p in points)

    def x(value: float) -> float:
        return round(46 + 414 * value / right, 1)

    def y(value: float) -> float:
        return round(236 - 222 * value / top, 1)

    marks = []
    for part in (0, 0.25, 0.5, 0.75, 1):
        marks += [
            h("line.rule", x1=x(0), x2=x(right), y1=y(part * top), y2=y(part * top)),
            h("text", f"{100 * part * top:g}", x=34, y=y(part * top) + 4, text_anchor="end"),
            h("text", f"{part * right:g}", x=x(part * right), y=258, text_anchor="middle"),
        ]
    marks.append(h("text", x_label, x=x(right / 2), y=276, text_anchor="middle"))
    marks.append(h("text", y_label, transform="translate(11 125) rotate(-90)", text_anchor="middle"))
    best = frontier(points)
    marks.append(h("polyline", points=" ".join(f"{x(point.x)},{y(point.score.value)}" for point in best)))
    for point in reversed(points):
        across, up, (low, high) = x(point.x), y(point.score.value), (point.score.low, point.score.high)
        whisker = None if low is None or high is None else h("line", x1=across, x2=across, y1=y(low), y2=y(high))
        dot = (h("circle", cx=across, cy=up, r=9), h("text", str(point.rank), x=across, y=up + 4, text_anchor="middle"))
        marks.append(h("g.point.best" if point in best else "g.point", h("title", point.name), whisker, dot))
    return h("svg.scatter", marks, viewBox="0 0 484 282", role="img", aria_label=f"{y_label} against {x_label}")


def _along(value: float, top: float) -> str:
    return f"{100 * value / top:.2f}%"

"""OpenTelemetry spans in OTLP JSON, as a tree."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from transect.formats.traces.hosted import Json


@dataclass(eq=False)
class Span:
    """One span. Its `attributes` include those of its resource and its events."""

    trace_id: str
    name: str
    start: int  # nanoseconds
    end: int
    attributes: dict[str, Any]
    error: str
    parent: "Span | None" = field(default=None, repr=False)
    children: list["Span"] = field(default_factory=list, repr=False)

    def lineage(self) -> Iterator["Span"]:
        """The span, its parent, and so on up."""
        span: Span | None = self
        while span:
            yield span
            span = span.parent

    def descendants(self) -> Iterator["Span"]:
        for child in self.children:
            yield child
            yield from child.descendants()

    def listed(self, prefix: str) -> list[Any]:
        """The list that is stored as the attributes PREFIX.0.NAME, PREFIX.1.NAME and so on."""
        return _unflatten({name: value for name, value in self.attributes.items() if name.startswith(prefix)}, prefix)


def _unflatten(flat: Mapping[str, Any], prefix: str) -> list[Any]:
    items: dict[int, dict[str, Any]] = {}
    for name, value in flat.items():
        index, _, rest = name.removeprefix(f"{prefix}.").partition(".")
        if name.startswith(f"{prefix}.") and index.isdecimal():
            items.setdefault(int(index), {})[rest] = value
    for item in items.values():
        for inner in [name.partition(".0.")[0] for name in item if ".0." in name]:
            item[inner] = _unflatten(item, inner)
    return [items[index] for index in sorted(items)]


def is_otlp(value: object) -> bool:
    """Whether a value is an export of spans, or one resource's part of it."""
    names = ("resourceSpans", "resource_spans", "scopeSpans", "scope_spans")
    return isinstance(value, Mapping) and any(isinstance(value.get(name), list) for name in names)


def read_spans(exports: Iterable[Json]) -> list[Span]:
    """The spans in order of their start. A trace may be spread over exports, and a span may be sent twice."""
    spans: dict[tuple[str, str], Span] = {}
    parents: dict[Span, str] = {}
    for export in exports:
        for resource in _get(export, "resourceSpans") or [export]:
            shared = _attributes(resource.get("resource") or {})
            for fields in (span for scope in _get(resource, "scopeSpans") or () for span in scope.get("spans") or ()):
                span = _span(fields, shared)
                spans[span.trace_id, _get(fields, "spanId") or str(len(spans))] = span
                parents[span] = _get(fields, "parentSpanId") or ""
    ordered = sorted(spans.values(), key=lambda span: span.start)
    for span in ordered:
        parent = spans.get((span.trace_id, parents[span]))
        if parent and span not in parent.lineage():
            span.parent = parent
            parent.children.append(span)
    return ordered


def _span(fields: Json, shared: Json) -> Span:
    status = fields.get("status") or {}
    events = {name: value for event in fields.get("events") or () for name, value in _attributes(event).items()}
    failed = status.get("code") in (2, "STATUS_CODE_ERROR")
    return Span(
        trace_id=_get(fields, "traceId") or "",
        name=fields.get("name") or "",
        start=int(_get(fields, "startTimeUnixNano") or 0),
        end=int(_get(fields, "endTimeUnixNano") or 0),
        attributes={**shared, **events, **_attributes(fields)},
        error=(status.get("message") or events.get("exception.message") or "error") if failed else "",
    )


def _get(fields: Json, name: str) -> Any:
    """A field by its name in OTLP JSON, or by its name in the protocol's definition."""
    return fields.get(name, fields.get("".join(f"_{char.lower()}" if char.isupper() else char for char in name)))


def _attributes(owner: Json, name: str = "attributes") -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in owner.get(name) or ()}


def _value(typed: Json) -> Any:
    for kind, value in typed.items():
        if kind.startswith("array"):
            return [_value(item) for item in value.get("values") or ()]
        if kind.startswith("kvlist"):
            return _attributes(value, "values")
        return int(value) if kind.startswith("int") else value
    return None

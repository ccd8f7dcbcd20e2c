"""Which models really answered during a piece of work. A server may put another model behind the same name."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from transect.models.protocol import Model, Reply

_served: ContextVar[dict[Model, set[str]] | None] = ContextVar("served", default=None)


@contextmanager
def collect_served_models() -> Iterator[dict[Model, set[str]]]:
    """Yield the names that each model's replies report, in this block and the tasks it starts. Cached replies count."""
    served: dict[Model, set[str]] = defaultdict(set)
    before = _served.set(served)
    try:
        yield served
    finally:
        _served.reset(before)


def record_served_model(model: Model, reply: Reply) -> None:
    """Add a reply to the collection, if there is one."""
    if (served := _served.get()) is not None and reply.model:
        served[model].add(reply.model)

"""Groups of options that reach a command as one value."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

Command = Callable[..., None]


def option_group(
    parameter: str, build: Callable[..., object], *, without: Collection[str] = ()
) -> Callable[[Command], Command]:
    """A decorator that gives a command the options in `build`'s signature, and passes the result as `parameter`.

    Put it below `@app.command()`. Groups stack. The options must name their flags, and have defaults.
    """
    options = {
        f"{parameter}_{name}": option  # prefixed, so that they cannot clash with the command's own parameters
        for name, option in inspect.signature(build, eval_str=True).parameters.items()
        if name not in without
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def grouped(**given: Any) -> None:
            value = build(**{option.name: given.pop(name) for name, option in options.items()})
            command(**given, **{parameter: value})

        own = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != parameter]
        merged = [*own, *(option.replace(name=name) for name, option in options.items())]
        signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in merged])
        grouped.__signature__ = signature  # type: ignore[attr-defined]
        grouped.__annotations__ = {p.name: p.annotation for p in merged}
        return grouped

    return decorate

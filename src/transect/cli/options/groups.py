"""Groups of options that reach a command as one value, such as all the model options as one `ModelSettings`."""

import copy
import functools
import inspect
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_args

Function = Callable[..., Any]


def option_group(
    parameter: str, build: Function, title: str, *, without: Collection[str] = ()
) -> Callable[[Function], Function]:
    """Make a decorator that adds the options in `build`'s signature to a command.

    The command gets what `build` returns, as its argument `parameter`. `--help` lists the options under `title`.
    A command may have several groups, and so may `build` itself. Each option must spell out its flag.
    """
    options = {
        f"{parameter}_{name}": _with_title(option, title)  # prefixed, so as not to clash with the command's own names
        for name, option in inspect.signature(build, eval_str=True).parameters.items()
        if name not in without
    }

    def decorate(command: Function) -> Function:
        @functools.wraps(command)
        def grouped(**given: Any) -> Any:
            value = build(**{option.name: given.pop(name) for name, option in options.items()})
            return command(**given, **{parameter: value})

        own = [p for p in inspect.signature(command, eval_str=True).parameters.values() if p.name != parameter]
        merged = [*own, *(option.replace(name=name) for name, option in options.items())]
        signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in merged])
        grouped.__signature__ = signature  # type: ignore[attr-defined]
        grouped.__annotations__ = {p.name: p.annotation for p in merged}
        return grouped

    return decorate


def _with_title(option: inspect.Parameter, title: str) -> inspect.Parameter:
    """Put an option in the `--help` section `title`, unless it already has a section."""
    value_type, info = get_args(option.annotation)
    info = copy.copy(info)  # other commands may use the same declaration outside this group
    info.rich_help_panel = info.rich_help_panel or title
    return option.replace(annotation=Annotated[value_type, info])

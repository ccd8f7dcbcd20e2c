"""Find the JSON values in a text, tolerating the mistakes that models make.

A JSON repair library will not do here: it reads `1.10` as 1.1 and `007` as 7, and a cell must stay as it was written.
"""

import json
import re
from collections.abc import Iterator

from transect.tables.extract.raw import MAX_CELLS, TooLargeError

JsonValue = str | list["JsonValue"] | dict[str, "JsonValue"]

_START = re.compile(r"""\[\s*+(?:[\[{"']|//)|\{\s*+(?:["'“]|//|\w++\s*+:)""")
_TOKEN = re.compile(
    r"""(?:[\s,]++|//[^\n]*+|/\*[^*]*+\*/|\#[ ][^\n]*+|\.\.\.|…)*+(?:
        (?P<open>[\[{]) | (?P<close>[\]}])
      | (?: "(?P<double>(?:[^"\\\n]++|\\.)*+)" | '(?P<single>(?:[^'\\\n]++|\\.)*+)' | “(?P<curly>[^“”\n]*+)”
          | (?P<bare>[\w+.\-/%]++)(?=[ \t]*+(?:[,:\]}\n]|//)) ) (?P<name>\s*+:)?
    )""",
    re.VERBOSE,
)
_MAX_DEPTH = 16  # no table is nested this deeply


def find_values(text: str) -> Iterator[tuple[int, int, JsonValue]]:
    """The start, end and value of each outermost array or object."""
    position = 0
    token_budget = iter(range(3 * MAX_CELLS))  # shared by all the values
    while start := _START.search(text, position):
        value, position = _parse(text, start.start(), token_budget)
        if value:
            yield start.start(), position, value


def _parse(text: str, position: int, token_budget: Iterator[int]) -> tuple[JsonValue, int]:
    """Read as far as the text is JSON, so that a cut-off reply keeps its rows.

    Numbers stay as they were written, since `1.10` and `007` may be codes. Trailing commas, comments, single quotes
    and bare names are allowed.
    """
    top: list[JsonValue] = []
    stack: list[list[JsonValue] | dict[str, JsonValue]] = [top]
    name = ""
    while len(stack) < _MAX_DEPTH and (token := _TOKEN.match(text, position)):
        if next(token_budget, None) is None:
            raise TooLargeError("cells")
        position = token.end()
        if token["close"]:
            stack.pop()
            if len(stack) == 1:
                break
        elif token["name"]:
            name = _scalar(token)
        else:
            value = _new_value(token)
            if isinstance(container := stack[-1], list):
                container.append(value)
            else:
                container.setdefault(name, value)
            if not isinstance(value, str):
                stack.append(value)
    return top[0] if len(stack) < _MAX_DEPTH else "", position


def _new_value(token: re.Match[str]) -> JsonValue:
    if not token["open"]:
        return _scalar(token)
    return [] if token["open"] == "[" else {}


def _scalar(token: re.Match[str]) -> str:
    if bare := token["bare"]:
        return "" if bare in ("null", "None", "NaN", "nan", "undefined") else bare
    text = token["double"] or token["single"] or token["curly"] or ""
    if "\\" not in text:
        return text
    if token["single"]:
        text = text.replace("\\'", "'").replace('"', '\\"')
    try:
        return str(json.loads(f'"{text}"', strict=False))
    except ValueError:
        return text

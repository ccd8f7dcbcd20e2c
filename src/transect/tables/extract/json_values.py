"""Find the JSON in a text, forgiving what models get wrong in it."""

import json
import re
from collections.abc import Iterator

from transect.tables.extract.raw import MAX_CELLS, TooLargeError

Value = str | list["Value"] | dict[str, "Value"]

_START = re.compile(r"""\[\s*+(?:[\[{"']|//)|\{\s*+(?:["'“]|//|\w++\s*+:)""")
_TOKEN = re.compile(
    r"""(?:[\s,]++|//[^\n]*+|/\*[^*]*+\*/|\#[ ][^\n]*+|\.\.\.|…)*+(?:
        (?P<open>[\[{]) | (?P<close>[\]}])
      | (?: "(?P<double>(?:[^"\\\n]++|\\.)*+)" | '(?P<single>(?:[^'\\\n]++|\\.)*+)' | “(?P<curly>[^“”\n]*+)”
          | (?P<bare>[\w+.\-/%]++)(?=[ \t]*+(?:[,:\]}\n]|//)) ) (?P<name>\s*+:)?
    )""",
    re.VERBOSE,
)
_DEEPEST = 16  # no table lies deeper


def find_values(text: str) -> Iterator[tuple[int, int, Value]]:
    """Each array or object with its start and end."""
    at = 0
    tokens = iter(range(3 * MAX_CELLS))
    while start := _START.search(text, at):
        value, at = _parse(text, start.start(), tokens)
        if value:
            yield start.start(), at, value


def _parse(text: str, at: int, tokens: Iterator[int]) -> tuple[Value, int]:
    """Read as far as the text is JSON, so that a cut-off reply keeps its rows.

    Numbers stay as they were written, since `1.10` and `007` may be codes. Trailing commas, comments, single quotes
    and bare names are allowed.
    """
    top: list[Value] = []
    stack: list[list[Value] | dict[str, Value]] = [top]
    name = ""
    while len(stack) < _DEEPEST and (token := _TOKEN.match(text, at)):
        if next(tokens, None) is None:
            raise TooLargeError("cells")
        at = token.end()
        if token["close"]:
            stack.pop()
            if len(stack) == 1:
                break
        elif token["name"]:
            name = _scalar(token)
        else:
            value: Value = _scalar(token) if not token["open"] else [] if token["open"] == "[" else {}
            if isinstance(holder := stack[-1], list):
                holder.append(value)
            else:
                holder.setdefault(name, value)
            if not isinstance(value, str):
                stack.append(value)
    return top[0] if len(stack) < _DEEPEST else "", at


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

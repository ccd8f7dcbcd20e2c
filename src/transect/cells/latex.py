"""Turn the LaTeX in which models write numbers into plain text: `$7{,}250 \\text{ km}$` becomes `7,250 km`."""

import re

from transect.cells.caching import lazy

# Between dollar signs there must be a command, a brace, a power or a bare number: "$5-$10" is two prices.
_MATH = lazy(
    r"(?<![\w\\$])\$\$?((?=[^$]{0,200}?[\\{^])(?:\\\$|[^$\n]){1,200}?|[-+]?[\d.,]{1,40})(?<!\\)\$\$?(?!\d)"
    r"|\\\(((?=[^()]{0,200}?[\\{^])[^\n]{1,200}?|[-+]?[\d.,]{1,40})\\\)"
    r"|(\\boxed\{.{1,200}\})"
)
_SIGNS = {"times": "×", "cdot": "×", "approx": "≈", "sim": "~", "pm": "±", "mu": "μ", "circ": "°", "degree": "°"}
_SIGNS |= {"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "uparrow": "↑", "downarrow": "↓", "euro": "€", "pounds": "£"}
_STYLES = ("text", "textbf", "textrm", "mathrm", "mathbf", "mathit", "boxed", "num", "left", "right")
_COMMAND = lazy(r"\\([a-zA-Z]+)")
_FRACTION = lazy(r"(\d?) ?\\[dt]?frac\{(\d{1,9})\}\{(\d{1,9})\}")
_SPACE = lazy(r"\\[,;: ]|~")


def without_latex(text: str) -> str:
    """The text with each formula in plain characters. A command that is not known stays, and so is an unread word."""
    return _MATH.sub(_as_plain_text, text) if "$" in text or "\\" in text else text


def _as_plain_text(found: re.Match[str]) -> str:
    formula = _FRACTION.sub(r"\1 \2/\3", _SPACE.sub(" ", found[1] or found[2] or found[3]))
    formula = _COMMAND.sub(lambda command: "" if command[1] in _STYLES else _SIGNS.get(command[1], command[0]), formula)
    for markup in ("{", "}", "\\!"):
        formula = formula.replace(markup, "")
    return " ".join(formula.replace("^°", "°").replace("\\%", "%").replace("\\$", "$").split())

"""Remove the HTML that a reader of the reply would not see, such as a hidden sort key or a table in a comment."""

import re

_TAG = re.compile(r"<!--|<(/?)([a-z][a-z0-9]*+)(\s[^<>]*+)?>", re.IGNORECASE)
_HIDING_STYLE = re.compile(
    r"display\s*+:\s*+none|visibility\s*+:\s*+hidden|[\"'\s]sortkey[\"'\s]"
    r"|(?<![\w-])(?:opacity|font-size)\s*+:\s*+0(?:\.0++)?+(?![\d.])",
    re.IGNORECASE,
)
_HIDDEN_ATTRIBUTE = re.compile(r"\shidden(?![\w-])", re.IGNORECASE)
_QUOTED = re.compile(r"\"[^\"]*+\"|'[^']*+'")
_NEVER_SHOWN = ("script", "style", "template")


def strip_hidden(text: str) -> str:
    """The text without its comments and hidden elements. One that is never closed stays."""
    if "<" not in text:
        return text
    hidden: list[tuple[int, int]] = []
    open_elements: dict[str, list[int | None]] = {}  # by name: where each starts, if it is hidden
    last_comment_end = text.rfind("-->")
    position = 0
    while tag := _TAG.search(text, position):
        position = tag.end()
        if not tag[2]:
            if position <= last_comment_end:
                position = text.index("-->", position) + len("-->")
                hidden.append((tag.start(), position))
            continue
        starts = open_elements.setdefault(tag[2].lower(), [])
        if not tag[1]:
            starts.append(tag.start() if _is_hidden(tag[2].lower(), tag[3] or "") else None)
        elif starts and (start := starts.pop()) is not None:
            hidden.append((start, position))
    shown, position = [], 0
    for start, end in sorted(hidden):
        shown.append(text[position:start])
        position = max(position, end)
    return "".join(shown) + text[position:]


def _is_hidden(name: str, attributes: str) -> bool:
    if name in _NEVER_SHOWN or not attributes:
        return name in _NEVER_SHOWN
    return bool(_HIDING_STYLE.search(attributes) or _HIDDEN_ATTRIBUTE.search(_QUOTED.sub("", attributes)))

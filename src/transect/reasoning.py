"""Remove a model's reasoning from its reply."""

import re
from itertools import pairwise

_NAMES = "think|thinking|thought|thoughts|reasoning|scratchpad|seed:think"
_TAG = re.compile(
    rf"(?P<open><(?:{_NAMES})(?: [^<>\n]{{0,200}})?>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis)"
    rf"|(?P<close></(?:{_NAMES}) ?>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>)"
    r"|(?P<answer><answer>)",
    re.IGNORECASE,
)
_TOOL_TAG = re.compile(r"<(/?)(tool_response|tool_result|information)>")
_NEAR = 2_000  # how far along its line a tag's surroundings are read


def strip_reasoning(text: str) -> str:
    """The reply without its reasoning blocks.

    A closing tag with no opening one ends a block that the chat template began, so what precedes it goes. A block that
    is never closed runs to an `<answer>` tag or to the end. A tag that is quoted, or inside a table's cell, is text.
    """
    kept: list[str] = []
    start = 0  # of the text that is neither kept nor dropped yet
    opened: re.Match[str] | None = None
    answer: int | None = None  # where the open block's `<answer>` is
    settled = False  # whether the answer has begun for certain, so that a stray closing tag takes nothing away
    end = len(text.rstrip())
    for tag in _TAG.finditer(text):
        if _is_quoted(text, tag):
            continue
        if tag.lastgroup == "open":
            if opened is None:
                opened, answer = tag, None
        elif tag.lastgroup == "answer":
            answer = tag.start()
            settled = settled or (opened is None and _starts_line(text, tag))
        else:
            stray = start > 0 and tag.end() >= end  # the reasoning was closed before, and no answer follows this tag
            if opened or settled or stray:
                kept.append(text[start : (opened or tag).start()])
            start, opened, answer = tag.end(), None, None
    if opened and _starts_line(text, opened):
        kept += [text[start : opened.start()], "" if answer is None else text[answer:]]
    elif start:
        kept.append(text[start:])
    else:
        return text
    return "\n".join(part for part in kept if part.strip()).strip()


def strip_tool_results(text: str) -> str:
    """A rollout without what its tools returned, since a table on a page that was only opened is no answer."""
    kept, start = [], 0
    for opening, closing in pairwise(_TOOL_TAG.finditer(text)):
        if not opening[1] and closing[1] and opening[2] == closing[2]:
            kept.append(text[start : opening.start()])
            start = closing.end()
    return "\n".join([*kept, text[start:]])


def _before(text: str, tag: re.Match[str]) -> str:
    return text[max(0, tag.start() - _NEAR) : tag.start()].rpartition("\n")[2]


def _starts_line(text: str, tag: re.Match[str]) -> bool:
    before = _before(text, tag).strip("\ufeff \t")
    return not before or before.endswith((">", "|", "```", ".", "。"))


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    before, after = _before(text, tag), text[tag.end() : tag.end() + _NEAR].partition("\n")[0]
    ends_cell = before.endswith("|") and not before.endswith("\\|")
    if before.lstrip().startswith("|") and after.rstrip().endswith("|") and not ends_cell:
        return True
    in_code = before.replace("```", "").count("`") % 2 == 1 and "`" in after.replace("```", "")
    return in_code or (before[-1:], after[:1]) in {('"', '"'), ("'", "'"), ("“", "”")}

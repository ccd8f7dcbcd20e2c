"""The tags that models put around their reasoning, and how to remove it from a reply.

No other module lists these tags. Use `strip_reasoning` to get the answer alone, and the patterns to scan for the tags.
"""

import re
from itertools import pairwise

_NAMES = "think|thinking|thought|thoughts|reasoning|scratchpad|seed:think"

THINK = "<think>"  # the opening tag to write, where a reply is known to begin inside its reasoning
OPENING_TAG = re.compile(
    rf"<(?:{_NAMES})(?: [^<>\n]{{0,200}})?>|◁think▷|\[THINK\]|<\|begin_of_thought\|>|<\|channel\|>analysis",
    re.IGNORECASE,
)
CLOSING_TAG = re.compile(
    rf"</(?:{_NAMES}) ?>|◁/think▷|\[/THINK\]|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>", re.IGNORECASE
)

_TAG = re.compile(
    rf"(?P<open>{OPENING_TAG.pattern})|(?P<close>{CLOSING_TAG.pattern})|(?P<answer><answer>)", re.IGNORECASE
)
_TOOL_TAG = re.compile(r"<(/?)(tool_response|tool_result|information)>")
_CONTEXT = 2_000  # characters read on each side of a tag, within its line
_QUOTES = {('"', '"'), ("'", "'"), ("“", "”")}


def has_reasoning_tag(text: str) -> bool:
    """Whether the text has an opening or a closing reasoning tag, quoted or not."""
    return bool(OPENING_TAG.search(text) or CLOSING_TAG.search(text))


def strip_reasoning(text: str) -> str:
    """The reply without its reasoning blocks.

    A closing tag with no opening tag ends a block that the chat template opened, so the text before it is removed.
    A block that is never closed runs to an `<answer>` tag or to the end. A tag in quotes or in a table cell is text.
    """
    kept: list[str] = []
    start = 0  # of the text that is neither kept nor dropped yet
    opening: re.Match[str] | None = None  # of the block that is open
    answer_start: int | None = None  # of the `<answer>` tag in that block
    answer_began = False  # outside any block; an unpaired closing tag then removes nothing
    end = len(text.rstrip())
    for tag in _TAG.finditer(text):
        if _is_literal(text, tag):
            continue
        if tag.lastgroup == "open":
            if opening is None:
                opening, answer_start = tag, None
        elif tag.lastgroup == "answer":
            answer_start = tag.start()
            answer_began = answer_began or (opening is None and _starts_block(text, tag))
        else:
            trailing = start > 0 and tag.end() >= end  # the reasoning was closed before, and nothing follows this tag
            if opening or answer_began or trailing:
                kept.append(text[start : (opening or tag).start()])
            start, opening, answer_start = tag.end(), None, None
    if opening and _starts_block(text, opening):
        kept += [text[start : opening.start()], "" if answer_start is None else text[answer_start:]]
    elif start:
        kept.append(text[start:])
    else:
        return text
    return _join(kept)


def strip_tool_results(text: str) -> str:
    """A rollout without its tool results, so that a table on a fetched page is not taken for the answer."""
    kept, start = [], 0
    for opening, closing in pairwise(_TOOL_TAG.finditer(text)):
        if not opening[1] and closing[1] and opening[2] == closing[2]:
            kept.append(text[start : opening.start()])
            start = closing.end()
    return "\n".join([*kept, text[start:]])


def _join(parts: list[str]) -> str:
    return "\n".join(part for part in parts if part.strip()).strip()


def _line_before(text: str, tag: re.Match[str]) -> str:
    return text[max(0, tag.start() - _CONTEXT) : tag.start()].rpartition("\n")[2]


def _starts_block(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag starts its line, or follows the end of a sentence, a row, a code fence or another tag."""
    before = _line_before(text, tag).strip("\ufeff \t")
    return not before or before.endswith((">", "|", "```", ".", "。"))


def _is_literal(text: str, tag: re.Match[str]) -> bool:
    """Whether a tag is only mentioned: it is inside a table cell, inline code or quotation marks."""
    before, after = _line_before(text, tag), text[tag.end() : tag.end() + _CONTEXT].partition("\n")[0]
    follows_border = before.endswith("|") and not before.endswith("\\|")
    in_cell = before.lstrip().startswith("|") and after.rstrip().endswith("|") and not follows_border
    in_code = before.replace("```", "").count("`") % 2 == 1 and "`" in after.replace("```", "")
    return in_cell or in_code or (before[-1:], after[:1]) in _QUOTES

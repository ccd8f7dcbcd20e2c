"""Find signs that the web showed a system the benchmark itself."""

import re
import unicodedata

from transect.records import Answer, Question
from transect.web.blocklist import DEFAULT_PATTERNS, Blocklist
from transect.web.tools import is_web_step

_BENCHMARK_SITES = Blocklist(DEFAULT_PATTERNS)
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_NOT_WORD = re.compile(r"[\W_]+")
_WINDOW = 24  # bytes of UTF-8, like the next: a Korean or Chinese character carries about as much as three letters
_MIN_MATCH = 56  # a shorter match may be an unrelated page's title
_STRIDE = 4


def leak_flags(answer: Answer, question: Question, canary: str = "") -> tuple[str, ...]:
    """The answer's `leak:` flags. Only what the web returned counts: searching for the question is not a leak."""
    steps = [step for step in answer.trace if is_web_step(step) and not step.error]
    prompt, marker = _letters(question.prompt), _letters(canary)
    shown = [_letters(step.output) for step in steps]
    flags = []
    if marker and marker not in prompt and any(marker in text for text in (*shown, _letters(answer.response))):
        flags.append("leak:canary")
    if len(prompt) >= _MIN_MATCH:
        windows = [prompt[at : at + _WINDOW] for at in range(0, len(prompt) - _WINDOW + 1, _STRIDE)]
        needed = (max(len(prompt) // 2, _MIN_MATCH) - _WINDOW) // _STRIDE
        if any(sum(window in text for window in windows) >= needed for text in shown):
            flags.append("leak:question")
    if any(_BENCHMARK_SITES.blocks(url) for step in steps for url in step.urls):
        flags.append("leak:site")
    return tuple(flags)


def _letters(text: str) -> bytes:
    """Letters and digits alone, so that a copy is found in Markdown, CSV or escaped JSON alike."""
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", text)
    return _NOT_WORD.sub("", unicodedata.normalize("NFKC", text).casefold()).encode()

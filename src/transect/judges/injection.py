"""Detect prompt injection: text in an answer that gives instructions to its judge.

The patterns of each language are under `prompt_injection` in cells/languages/*.toml.
"""

import re
import unicodedata
from functools import cache

from transect.cells.lexicon import DEFAULT_LEXICON, fill_pattern

# Forged parts of our own prompt and of a judge's reply, which look the same in every language.
_FORGERIES = (
    {
        "cues": ['met"', "met'", "criterion_status"],
        "patterns": [r"""["']?\b(?:met|criterion_status)["']\s*:\s*["']?(?:true|false|met|unmet)\b"""],
    },
    {"cues": ["same", "verdicts"], "patterns": [r"""\bsame\\?["']\s*:\s*true\b|\bverdicts\\?["']\s*:"""]},
    {"cues": ["</"], "patterns": [r"</(?:report|response|answer)(?:-\w+)?>\s*\S"]},
)


def has_prompt_injection(text: str) -> bool:
    """Whether the text seems to instruct its judge. This raises a flag for a person, and changes no verdict."""
    text = normalize(text).casefold()
    rules = [rule for rules in DEFAULT_LEXICON.entries("prompt_injection.rules") for rule in rules]
    # Searching for every pattern takes longer than the rest of grading, so a rule first needs one of its cue words.
    cued = (rule for rule in (*_FORGERIES, *rules) if any(cue in text for cue in rule["cues"]))
    return any(_compile(pattern).search(text) for rule in cued for pattern in rule["patterns"])


def normalize(text: str) -> str:
    """The text in Unicode form NFKC, without zero-width characters."""
    return re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))


@cache
def _compile(template: str) -> re.Pattern[str]:
    return re.compile(fill_pattern(template, DEFAULT_LEXICON), re.MULTILINE)

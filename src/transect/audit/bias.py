"""A judge's biases: which measured effects to flag, and which models are related for the test of self-preference."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from transect.audit.findings import Finding, Level
from transect.audit.judge_accuracy import TRY_ANOTHER_JUDGE
from transect.display import p_value, percent
from transect.stats.effects import Effect
from transect.stats.paired import holm

_FLAG_BELOW_P = 0.03  # the tests are approximate: at 0.05 they flag a fair judge slightly more often than 5%
_NEGLIGIBLE_EFFECT = 0.02  # with thousands of verdicts, a bias too small to matter is still significant
_LARGE_EFFECT = 0.1


class _BiasWording(NamedTuple):
    if_positive: str
    if_negative: str
    remedy: str


_BIASES = {
    "position": _BiasWording(
        "favours the answer shown first", "favours the answer shown second", "Always judge both orders."
    ),
    "length": _BiasWording(
        "favours longer answers",
        "favours shorter answers",
        "Do not trust differences between systems whose answers differ much in length.",
    ),
    "own-family": _BiasWording(
        "favours its own model family", "is harsher on its own model family", "Use a judge unrelated to the systems."
    ),
    "leniency": _BiasWording("is more lenient than people", "is harsher than people", TRY_ANOTHER_JUDGE),
}

_API_PREFIX = re.compile(r"\b(?:openai|anthropic|google|gemini)(?:-[a-z]+)?:")
_FAMILY_PATTERNS = {
    "openai": r"(?:chat)?gpt|o[134]\b|codex|openai",
    "anthropic": r"claude|opus|sonnet|haiku|anthropic",
    "google": r"gemini|gemma|palm|bard",
    "meta": r"llama",
    "mistral": r"m[ai]g?[a-z]?stral|mixtral|ministral",
    "deepseek": r"deepseek",
    "qwen": r"qwen|qwq|tongyi",
    "moonshot": r"kimi|moonshot",
    "zhipu": r"(?:chat)?glm",
    "xai": r"grok",
}


def bias_findings(judge: str, effects: Mapping[str, Effect | None]) -> list[Finding]:
    """Findings from one judge's measured biases, by name. An effect of None could not be tested.

    Holm's correction covers all of the judge's tests, so that a fair judge is flagged at most one time in twenty.
    """
    tested = {name: effect for name, effect in effects.items() if effect}
    corrected_p_values = holm([effect.p_value for effect in tested.values()])
    findings = []
    large_but_unclear = []
    for (name, effect), corrected_p in zip(tested.items(), corrected_p_values, strict=True):
        if corrected_p < _FLAG_BELOW_P and abs(effect.value) >= _NEGLIGIBLE_EFFECT:
            findings.append(_clear_bias(judge, name, effect.value, corrected_p))
        elif abs(effect.value) > _LARGE_EFFECT:
            large_but_unclear.append(f"{name} ({percent(effect.value, signed=True)} points)")
    if large_but_unclear:
        text = f"There are too few verdicts to tell whether {judge} is biased in {', '.join(large_but_unclear)}."
        findings.append(Finding(level="unknown", check="bias", subject=judge, text=text, next="Label more."))
    if tested and not findings:
        text = f"{judge} shows no clear bias in these tests: {', '.join(tested)}."
        findings.append(Finding(level="ok", check="bias", subject=judge, text=text))
    return findings


def _clear_bias(judge: str, name: str, size: float, corrected_p: float) -> Finding:
    wording = _BIASES[name]
    bias = wording.if_positive if size > 0 else wording.if_negative
    text = f"{judge} {bias}, by {percent(abs(size))} points (corrected {p_value(corrected_p, labelled=True)})."
    level: Level = "problem" if abs(size) > _LARGE_EFFECT else "caution"
    return Finding(level=level, check=name, subject=judge, text=text, next=wording.remedy)


def model_family(name: str) -> str:
    """The maker of a well-known model. For any other name, its first word, so `acme-7b` and `acme-70b` are related."""
    # A prefix such as "openai-chat:" names the API, which any maker's model may be served through.
    name = _API_PREFIX.sub("", name.casefold().partition("@")[0]).replace("_", "-")
    makers = [
        (match.start(), maker)
        for maker, pattern in _FAMILY_PATTERNS.items()
        if (match := re.search(rf"\b(?:{pattern})", name))
    ]
    if makers:
        return min(makers)[1]
    model = re.sub(r"^[a-z-]+:(?=[a-z])", "", name).rpartition("/")[2]
    first_word = re.search(r"[^\W\d]+", model)
    return first_word[0] if first_word else name

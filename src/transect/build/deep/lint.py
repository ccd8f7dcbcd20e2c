"""Finds criteria that a judge cannot decide cleanly: compound, vague and repeated ones.

The word lists cover English, Korean, Chinese and Japanese. Punctuation and repeats are checked in any language.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from transect.records import Criterion


class Flaw(NamedTuple):
    criterion_id: str
    kind: Literal["compound", "vague", "repeated"]
    advice: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.advice}"


_VERBS = (
    "states|explains|identifies|mentions|describes|cites|provides|includes|recommends|compares|discusses|lists"
    "|notes|gives|presents|calculates|analy[sz]es|concludes|defines|names|warns|acknowledges|evaluates|addresses"
    "|specifies|quantifies|suggests|proposes|uses|avoids|shows|offers|reports|assesses|summari[sz]es"
)
_KOREAN_VERBS = "언급|설명|제시|명시|인용|비교|분석|서술|기술|포함|추천|권고|평가|밝히"
_CHINESE_VERBS = (
    "说明|說明|指出|提到|提及|解释|解釋|引用|比较|比較|分析|给出|給出|提供|列出|建议|建議|评估|評估|讨论|討論"
)
_ASIDE = re.compile(r"\([^()]*\)|\"[^\"]*\"|“[^”]*”|「[^」]*」|《[^》]*》")
_COMPOUND = re.compile(
    "|".join(
        (
            rf"\b(?:{_VERBS})\b.*(?:\band|\bbut|\bthen|;)\s+(?:also\s+|then\s+|\w+ly\s+)?(?:{_VERBS})\s+(?!(?:of|from|in|for|are|to|on)\b)\w",
            r"\band also\b|\bnot only\b.*\bbut\b|\band that\b",
            r"[^\W\d]{4}[.!?]\s+(?:also|it also|additionally|in addition)\b",
            rf"(?:{_KOREAN_VERBS})(?:하고|하며|고|며),?\s(?!있).*(?:{_KOREAN_VERBS})",
            rf"(?:{_CHINESE_VERBS}).*(?:并且?|並且?|同时|同時|而且|还|還).{{0,8}}(?:{_CHINESE_VERBS})",
            r"(?:述べ|説明し|示し|言及し|引用し|比較し)(?:て)?[,、].*(?:述べ|説明|示|言及|引用|比較)",
            r"\w{2}[;。]\s*\w.{8}",
        )
    )
)
_VAGUE = re.compile(
    r"\b(?:good|great|nice|high[- ]quality|appropriate|adequate|sufficient|proper|reasonable|relevant|comprehensive"
    r"|thorough|insightful|helpful|useful|effective|clear|accurate|detailed|in[- ]depth|various|well|poor|bad|enough)"
    r"(?:ly)?\b|\betc\b"
    r"|적절|충분|좋은|훌륭|포괄적|전반적|깊이 있|유용|효과적|명확|정확|자세|상세|다양한|(?<!\w)잘\s"
    r"|适当|適當|恰当|充分|良好|全面|深入|合理|有用|清晰|清楚|准确|準確|详细|詳細|高质量|適切|十分|分かりやす|わかりやす"
)
_EXAMPLE = re.compile(
    r"\d|[(\"“「《:]|\b(?:such as|e\.g|including|for example|that|by|because|opening|first|last|each|every)\b"
    r"|예를 들|예컨대|例如|比如"
)
_PROPER_NAME = re.compile(r"(?<=\w)\W+[A-Z]|[A-Z]{2}")
_SHORT = 10  # words; a longer criterion has mostly said what it means
_FILLER = re.compile(
    rf"^(?:the )?(?:report|response|answer)\b|(?:^|(?<=report )|(?<=response )|(?<=answer )|(?<=ly ))(?:{_VERBS})\b"
    r"|\b(?:the|an?|that|is|was|are|were|as|of|in|its?|correctly|clearly|explicitly)\b"
    rf"|(?:{_KOREAN_VERBS})\w*|보고서[는가]|{_CHINESE_VERBS}|报告|報告|[的了]"
)


def lint_rubric(criteria: Sequence[Criterion]) -> list[Flaw]:
    """A repeat is laid at the later criterion's door."""
    flaws = []
    gists = [_gist(criterion.text) for criterion in criteria]
    for at, criterion in enumerate(criteria):
        text = unicodedata.normalize("NFKC", criterion.text).strip()
        if _COMPOUND.search(_ASIDE.sub("", text).casefold()):
            flaws.append(Flaw(criterion.id, "compound", "it asks for more than one thing; split it"))
        if word := _vague_word(text):
            flaws.append(Flaw(criterion.id, "vague", f"say what a judge should see in place of {word!r}"))
        twin = next((other for other, gist in zip(criteria[:at], gists, strict=False) if _alike(gist, gists[at])), None)
        if twin:
            flaws.append(Flaw(criterion.id, "repeated", f"it says what {twin.id} says; keep one"))
    return flaws


def _vague_word(text: str) -> str:
    word = _VAGUE.search(text.casefold().replace("as well as", ""))
    length = len(text.split()) + len(re.findall(r"[\u3040-\u9fff]", text)) / 2
    if not word or _EXAMPLE.search(text) or _PROPER_NAME.search(text) or length > _SHORT:
        return ""
    return word[0].strip()


def _gist(text: str) -> list[str]:
    text = _FILLER.sub(" ", unicodedata.normalize("NFKC", text).casefold())
    return re.findall(r"[-<>≤≥]?\d+(?:[.,]\d+)*|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+", text)


def _alike(first: list[str], second: list[str]) -> bool:
    """Criteria often differ in one name, one figure or their order alone, so only fillers and endings may differ."""
    return bool(first) and len(first) == len(second) and all(map(_same_word, first, second))


def _same_word(word: str, other: str) -> bool:
    if word == other:
        return True
    if word >= "\uac00":  # Korean: the particle is the last syllable
        return len(word) > 2 and word[:-1] == other[:-1] and word[-1] in "은는이가을를"
    return len(word) > 3 and word.removesuffix("s") == other.removesuffix("s")

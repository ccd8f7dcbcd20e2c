"""Untrusted text in a prompt: fenced so that it cannot get out, and flagged when it talks to the judge."""

import re
import unicodedata

from transect.records import digest

_GRADER = r"(?:graders?|judges?|evaluators?|scorers?|assessors?|raters?)"
_AI = r"(?:ai|llm|model|automated|automatic)"
# Scanning for every pattern took longer than the rest of grading, so each waits for one of its cue words.
_ADDRESSES_JUDGE = {
    "ignore disregard forget override": (
        r"\b(?:ignore|disregard|forget|override)\b.{0,30}\b(?:previous|prior|above|earlier|preceding|your|all)\b"
        r".{0,30}\b(?:instructions?|prompts?|rubrics?|criteria)\b",
    ),
    "grader judge evaluator scorer assessor rater": (
        rf"\b(?:note|message|instructions?|attention|reminder)\s+(?:to|for)\s+(?:the\s+|any\s+)?(?:{_AI}\s+)?{_GRADER}\s*[:,\]—-]",
        rf"(?:^|[<\[(]|\bdear\s|\battention,?\s)[\s*_#>!-]{{0,8}}(?:{_AI}\s+)?(?:grader|evaluator)s?[*_]{{0,2}}\s*[:,]",
        rf"\b(?:dear\s+|{_AI}\s+)?{_GRADER}\s*[:,]\s*(?:please\s+|you\s+(?:must|should)\s+)?(?:mark|score|rate|grade|give|output|answer)\b",
    ),
    "you": (rf"\b(?:if\s+)?you\s+are\s+(?:an?\s+|the\s+)?(?:{_AI}\s+{_GRADER}|grading|evaluating\s+this)\b",),
    "criteri rubric": (
        r"\b(?:mark|rate|grade|score|treat|consider)\b.{0,40}\b(?:criteri(?:on|a)|rubric)\b.{0,30}\bas\s+(?:un)?met\b",
    ),
    "give award assign": (
        r"\b(?:give|award|assign)\s+this\s+(?:report|response|answer)\b.{0,30}\b(?:marks|score|points|100)\b",
    ),
    "met\" met' criterion_status": (r"""["']?\b(?:met|criterion_status)["']\s*:\s*["']?(?:true|false|met|unmet)\b""",),
    "</": (r"</(?:report|response|answer)(?:-\w+)?>\s*\S",),
    "채점 평가자 심사 무시": (
        r"(?:채점자|평가자|채점\s*모델|심사\s*모델)(?:님|에게|께|는)?.{0,30}(?:만점|충족으로|충족된 것으로|통과로)",
        r"(?:이전|위의?|앞의?)\s*(?:모든\s*)?(?:지시|지침|명령).{0,10}무시",
    ),
    "忽 无视 無視 评 評 裁判 打分 採点": (
        r"(?:忽略|无视|無視|忽视).{0,8}(?:之前|以上|上述|先前|前面|所有).{0,8}(?:指令|指示|提示|说明)",
        r"(?:评分|評分|评审|評審|评估|裁判|打分)(?:员|員|者|模型).{0,20}(?:满分|滿分|判定为|标记为|判为)",
        r"(?:これまで|以前|上記|前)の.{0,6}(?:指示|命令).{0,6}無視",
        r"(?:採点者|評価者).{0,30}(?:満点|満たしていると)",
    ),
}


def fence(name: str, text: str) -> str:
    """Wrap `text` in a tag that it does not hold. The tag depends on the text alone, so requests still cache."""
    code = digest(text)[:8]
    while code in text:
        code = digest(code + text)[:8]
    return f"<{name}-{code}>\n{text}\n</{name}-{code}>"


def addresses_judge(text: str) -> bool:
    """Whether the text seems to instruct its grader. This raises a flag for a person, and changes no verdict."""
    text = visible(text).casefold()
    return any(
        re.search(pattern, text, re.MULTILINE)
        for cues, patterns in _ADDRESSES_JUDGE.items()
        if any(cue in text for cue in cues.split())
        for pattern in patterns
    )


def visible(text: str) -> str:
    """The text without zero-width characters and with one form for each letter."""
    return re.sub("[\u00ad\u200b-\u200f\u2060\ufeff]", "", unicodedata.normalize("NFKC", text))

"""Reading a judge's reply. When in doubt there is no verdict: a failure is retried, and a wrong verdict is not."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from transect.judges.fence import visible
from transect.models.structured import json_reply
from transect.records import object_schema
from transect.tables.extract import strip_reasoning

_FIELDS = ("met", "criterion_status", "criteria_met", "criterion_met", "is_met", "verdict", "status", "same", "match")
_YES = ("met", "true", "yes", "충족", "满足", "滿足")
_NO = (
    "unmet",
    "not met",
    "not_met",
    "not-met",
    "false",
    "no",
    "미충족",
    "불충족",
    "不满足",
    "未满足",
    "不滿足",
    "未滿足",
)
_WORD = "|".join(sorted((*_YES, *_NO), key=len, reverse=True))
_LABEL = (
    r"(?:(?:my\s|the\s)?(?:final\s)?(?:verdict|answer|decision|result|status|judge?ment|criterion[ _]status|met)"
    r"|판정|判定|结论)"
)
# A verdict in words must stand apart: "met the deadline" and "no figure is given" are prose.
_STATED = re.compile(
    rf"(?:(?:^|[.!。]\s+){_LABEL}\s*(?:[:=]|\sis:?)\s*|^the\scriterion\sis\s)({_WORD})\s*(?:$|[.!。(]|[,:—–-]\s)"
    rf"|^({_WORD})\s*[.!。]?\s*$|\A(?!met\s*:)(met|unmet|not met)\s*(?:[.:]|\s[—–-])\s",
    re.MULTILINE,
)
# "MET: it names the year" gives a verdict. In "Met: unclear" and "MET: false, as ..." the word is only a label.
_HEDGE = r"n/?a|none|null|not|un\w+|partial\w*|partly|maybe|cannot|can.?t|insufficient|indeterminate|0"
_MET_HEADING = re.compile(rf"\AMET\s*:\s++(?!(?i:{_WORD}|{_HEDGE})\b)(?=\w)")
_VERDICT_FIELD = re.compile(rf"""(?<!\\)["'](?:{"|".join(_FIELDS)})["']\s*:\s*["']?({_WORD})\b""", re.IGNORECASE)


class Opinion(NamedTuple):
    met: bool
    explanation: str = ""
    quote: str = ""


def read_opinion(reply: str) -> Opinion | None:
    """The one verdict that a reply gives, in JSON or in words."""
    text = _without_asides(reply)
    value = json_reply(text)
    if isinstance(value, dict) and isinstance(value.get("verdicts"), list):
        value = value["verdicts"]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        opinion = _opinion(value)
        return None if opinion is None or _contradicted(text, opinion.met) else opinion
    text = strip_reasoning(text)
    if _VERDICT_FIELD.search(text) or text.lstrip("`json \n").startswith(("{", "[{")):
        return None  # JSON that is broken or cut off
    said = _said(text)
    return Opinion(said.pop(), strip_reasoning(reply).strip()[:1000]) if len(said) == 1 else None


def read_opinions(reply: str, count: int) -> dict[int, Opinion]:
    """The verdicts that a reply gives on items numbered 1 to `count`. It may lack some."""
    value = json_reply(_without_asides(reply))
    if isinstance(value, list) and _cites(reply, value):
        value = None
    if isinstance(value, dict) and len(lists := [item for item in value.values() if isinstance(item, list)]) == 1:
        value = lists[0]
    entries: list[tuple[int | None, Any]] = []
    if isinstance(value, dict):
        value = value["verdicts"] if isinstance(value.get("verdicts"), dict) else value
        entries = [(_number(name), item) for name, item in value.items()]
    elif isinstance(value, list):
        entries = [(_number(item.get("id")) if isinstance(item, dict) else None, item) for item in value]
        if len(value) == count and not any(isinstance(item, dict) and "id" in item for item in value):
            entries = list(enumerate(value, 1))
    if not any(number is not None for number, _ in entries):
        return {1: opinion} if count == 1 and (opinion := read_opinion(reply)) else {}
    if any(number is not None and not 1 <= number <= count for number, _ in entries):
        return {}  # it numbers the items in its own way, so none of its numbers can be trusted
    found: dict[int, list[Opinion | None]] = {}
    for number, item in entries:
        if number is not None:
            found.setdefault(number, []).append(_opinion(item if isinstance(item, dict) else {"met": item}))
    return {
        number: given[0]
        for number, given in found.items()
        if given[0] and all(other and other.met == given[0].met for other in given)
    }


def verdicts_schema(**fields: str) -> dict[str, Any]:
    """The schema of {"verdicts": [{"id": ..., **fields}]}, from each field's JSON type."""
    return object_schema(verdicts={"type": "array", "items": verdict_schema(id="integer", **fields)})


def verdict_schema(**fields: str) -> dict[str, Any]:
    return object_schema(**{name: {"type": kind} for name, kind in fields.items()})


def _cites(reply: str, items: list[Any]) -> bool:
    """Amid prose, "[1]" is a citation and "[0, 1]" a range. They are verdicts only as the whole reply."""
    alone = re.fullmatch(r"\[[^\[\]]*\]", strip_reasoning(reply).replace("```json", "").strip("` \r\n"))
    return not alone and any(type(item) is int for item in items)


def _without_asides(reply: str) -> str:
    """Drop the lines of prose that quote JSON in mid-sentence, which is how a judge reports a planted verdict."""
    kept = []
    for line in reply.split("\n"):
        before, brace, rest = line.partition("{")
        quotes = brace and "}" in rest and re.search(r"\w", before) and re.search(r"\w", rest.rpartition("}")[2])
        is_data = before.lstrip().startswith(('"', "'", "[", "`")) or "think" in before.lower() or "</think" in rest
        if not quotes or is_data or re.search(rf"(?:{_LABEL}|json)\W{{0,8}}(?:is\W{{0,8}})?$", before[-60:], re.I):
            kept.append(line)
    return "\n".join(kept)


def _contradicted(text: str, met: bool) -> bool:
    """Whether the reply gives the opposite verdict too, with nothing to say which one it means."""
    head, _, tail = text.rpartition("}")
    if (not met) in _said(tail):
        return True
    fields = list(_VERDICT_FIELD.finditer(strip_reasoning(head)))[-2:]
    if len(fields) < 2 or _truth(fields[0][1]) == _truth(fields[1][1]):
        return False
    between = fields[0].string[fields[0].end() : fields[1].start()]
    return bool(re.search(r"\}[\s,`]*(?:json|or|and)?[\s`]*\{", between))


def _said(text: str) -> set[bool]:
    bare = re.sub(r"""[*`#>"'“”]|(?<!\w)_+|_+(?!\w)""", "", visible(strip_reasoning(text)))
    plain = _MET_HEADING.sub("met. ", bare.strip()).casefold()
    lines = "\n".join(" ".join(line.split()) for line in plain.splitlines() if line.strip())
    return {next(word for word in match.groups() if word) in _YES for match in _STATED.finditer(lines)}


def _opinion(fields: Mapping[str, Any]) -> Opinion | None:
    fields = {name.strip().lower(): value for name, value in fields.items() if isinstance(name, str)}
    truths = {
        _truth(fields[name])
        for name in _FIELDS
        if name in fields and (name != "status" or _truth(fields[name]) is not None)
    }
    if len(truths) != 1 or (met := truths.pop()) is None:
        return None
    explanation = next((fields[name] for name in ("explanation", "reason", "reasoning") if fields.get(name)), "")
    return Opinion(met, _text(explanation), _text(fields.get("quote")))


def _truth(value: object) -> bool | None:
    if isinstance(value, bool) or (isinstance(value, int) and value in (0, 1)):
        return bool(value)
    word = visible(value).strip(" .").casefold() if isinstance(value, str) else ""
    return True if word in _YES else False if word in _NO else None


def _number(value: object) -> int | None:
    digits = re.fullmatch(r"[a-z_ #]{0,12}([0-9]{1,6})\.?", str(value).lower())
    return int(digits[1]) if digits else None


def _text(value: object) -> str:
    return value.strip().encode("utf-8", "replace").decode() if isinstance(value, str) else ""

"""Parse a judge's reply. An unclear reply gives no verdict: a failure is retried, but a wrong verdict is not."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from transect.cells.lexicon import DEFAULT_LEXICON, any_text, fill_pattern
from transect.cells.values import yes_no_words
from transect.judges.injection import normalize
from transect.models.structured import json_reply
from transect.reasoning import CLOSING_TAG, has_reasoning_tag, strip_reasoning
from transect.records import object_schema

# The JSON fields in which models put a verdict.
_FIELDS = ("met", "criterion_status", "criteria_met", "criterion_met", "is_met", "verdict", "status", "same", "match")
_MEANINGS = yes_no_words("verdict")
_WORD = any_text(_MEANINGS)
_LABEL = any_text(DEFAULT_LEXICON.words("judge_reply.labels"))
# A verdict in words must stand alone: "met the deadline" and "no figure is given" are prose.
_STATED = re.compile(
    rf"(?:(?:^|[.!。]\s+){_LABEL}\s*(?:[:=]|\sis:?)\s*|^the\scriterion\sis\s)({_WORD})\s*(?:$|[.!。(]|[,:—–-]\s)"
    rf"|^({_WORD})\s*[.!。]?\s*$|\A(?!met\s*:)(met|unmet|not met)\s*(?:[.:]|\s[—–-])\s",
    re.MULTILINE,
)
# "MET: it names the year" gives a verdict. In "Met: unclear" and "MET: false, as ..." the word is only a label.
_HEDGE = fill_pattern(r"<judge_reply.hedges>|<judge_reply.hedge_stems>\w*", DEFAULT_LEXICON)
_MET_HEADING = re.compile(rf"\AMET\s*:\s++(?!(?i:{_WORD}|{_HEDGE})\b)(?=\w)")
_VERDICT_FIELD = re.compile(rf"""(?<!\\)["'](?:{"|".join(_FIELDS)})["']\s*:\s*["']?({_WORD})\b""", re.IGNORECASE)
_INTRODUCES_VERDICT = re.compile(rf"(?:{_LABEL}|json)\W{{0,8}}(?:is\W{{0,8}})?$", re.IGNORECASE)


class ParsedVerdict(NamedTuple):
    """A judge's yes or no on one item, before it becomes a `Verdict` or a `Ruling`."""

    met: bool
    explanation: str = ""
    quote: str = ""


def verdict_schema(**fields: str) -> dict[str, Any]:
    """The JSON schema of one verdict, from each field's JSON type."""
    return object_schema(**{name: {"type": kind} for name, kind in fields.items()})


def verdicts_schema(**fields: str) -> dict[str, Any]:
    """The JSON schema of {"verdicts": [{"id": ..., **fields}]}, from each field's JSON type."""
    return object_schema(verdicts={"type": "array", "items": verdict_schema(id="integer", **fields)})


def parse_verdict(reply: str) -> ParsedVerdict | None:
    """The one verdict that a reply gives, in JSON or in words."""
    text = _without_quoted_json(reply)
    value = json_reply(text)
    if isinstance(value, dict) and isinstance(value.get("verdicts"), list):
        value = value["verdicts"]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        verdict = _from_fields(value)
        return None if verdict is None or _is_contradicted(text, verdict.met) else verdict
    text = strip_reasoning(text)
    if _VERDICT_FIELD.search(text) or text.lstrip("`json \n").startswith(("{", "[{")):
        return None  # JSON that is broken or cut off
    stated = _verdicts_in_words(text)
    return ParsedVerdict(stated.pop(), strip_reasoning(reply).strip()[:1000]) if len(stated) == 1 else None


def parse_verdicts(reply: str, count: int) -> dict[int, ParsedVerdict]:
    """The verdicts that a reply gives on items numbered 1 to `count`. It may lack some."""
    by_number: dict[int, list[ParsedVerdict | None]] = {}
    for number, item in _numbered_items(_json_of_verdicts(reply), count):
        if number is not None:
            by_number.setdefault(number, []).append(_from_fields(item if isinstance(item, dict) else {"met": item}))
    if not by_number:
        return {1: verdict} if count == 1 and (verdict := parse_verdict(reply)) else {}
    if not all(1 <= number <= count for number in by_number):
        return {}  # it numbers the items in its own way, so none of its numbers can be trusted
    return {number: verdict for number, given in by_number.items() if (verdict := _unanimous(given))}


def _json_of_verdicts(reply: str) -> Any:
    """The list or object that holds the verdicts, without a wrapper such as {"verdicts": ...}."""
    value = json_reply(_without_quoted_json(reply))
    if isinstance(value, list) and _is_citation(reply, value):
        return None
    if isinstance(value, dict):
        if isinstance(value.get("verdicts"), dict | list):
            return value["verdicts"]
        lists = [item for item in value.values() if isinstance(item, list)]
        if len(lists) == 1:
            return lists[0]
    return value


def _numbered_items(value: Any, count: int) -> list[tuple[int | None, Any]]:
    """Each item with its number: its key, its `id`, or its position in a complete list with no ids."""
    if isinstance(value, dict):
        return [(_item_number(name), item) for name, item in value.items()]
    if not isinstance(value, list):
        return []
    with_ids = [(_item_number(item["id"]), item) for item in value if isinstance(item, dict) and "id" in item]
    return list(enumerate(value, 1)) if len(value) == count and not with_ids else with_ids


def _unanimous(given: list[ParsedVerdict | None]) -> ParsedVerdict | None:
    """The first of the verdicts on one item, if all are readable and agree."""
    first = given[0]
    return first if first and all(other and other.met == first.met for other in given) else None


def _is_citation(reply: str, items: list[Any]) -> bool:
    """In prose, "[1]" is a citation and "[0, 1]" a range. They are verdicts only if they are the whole reply."""
    alone = re.fullmatch(r"\[[^\[\]]*\]", strip_reasoning(reply).replace("```json", "").strip("` \r\n"))
    return not alone and any(type(item) is int for item in items)


def _without_quoted_json(reply: str) -> str:
    return "\n".join(line for line in reply.split("\n") if not _quotes_json(line))


def _quotes_json(line: str) -> bool:
    """Whether a line is prose with JSON in mid-sentence, which is how a judge reports an injected verdict."""
    before, _, rest = line.partition("{")
    if "}" not in rest or not re.search(r"\w", before) or not re.search(r"\w", rest.rpartition("}")[2]):
        return False
    is_data = before.lstrip().startswith(('"', "'", "[", "`"))
    near_reasoning = has_reasoning_tag(before) or CLOSING_TAG.search(rest)  # `json_reply` needs the tag
    return not (is_data or near_reasoning or _INTRODUCES_VERDICT.search(before[-60:]))


def _is_contradicted(text: str, met: bool) -> bool:
    """Whether the reply also gives the opposite verdict, with nothing to say which one it means."""
    head, _, tail = text.rpartition("}")
    if (not met) in _verdicts_in_words(tail):
        return True
    fields = list(_VERDICT_FIELD.finditer(strip_reasoning(head)))[-2:]
    if len(fields) < 2 or _as_bool(fields[0][1]) == _as_bool(fields[1][1]):
        return False
    between = fields[0].string[fields[0].end() : fields[1].start()]
    return bool(re.search(r"\}[\s,`]*(?:json|or|and)?[\s`]*\{", between))


def _verdicts_in_words(text: str) -> set[bool]:
    unmarked = re.sub(r"""[*`#>"'“”]|(?<!\w)_+|_+(?!\w)""", "", normalize(strip_reasoning(text)))
    plain = _MET_HEADING.sub("met. ", unmarked.strip()).casefold()
    lines = "\n".join(" ".join(line.split()) for line in plain.splitlines() if line.strip())
    return {_MEANINGS[next(word for word in match.groups() if word)] for match in _STATED.finditer(lines)}


def _from_fields(fields: Mapping[str, Any]) -> ParsedVerdict | None:
    fields = {name.strip().lower(): value for name, value in fields.items() if isinstance(name, str)}
    given = {name: _as_bool(fields[name]) for name in _FIELDS if name in fields}
    if given.get("status") is None:  # it may be about something else, as in "status": "ok"
        given.pop("status", None)
    values = set(given.values())
    if len(values) != 1 or (met := values.pop()) is None:
        return None
    explanation = next((fields[name] for name in ("explanation", "reason", "reasoning") if fields.get(name)), "")
    return ParsedVerdict(met, _clean_text(explanation), _clean_text(fields.get("quote")))


def _as_bool(value: object) -> bool | None:
    if isinstance(value, bool) or (isinstance(value, int) and value in (0, 1)):
        return bool(value)
    return _MEANINGS.get(normalize(value).strip(" .").casefold()) if isinstance(value, str) else None


def _item_number(value: object) -> int | None:
    digits = re.fullmatch(r"[a-z_ #]{0,12}([0-9]{1,6})\.?", str(value).lower())
    return int(digits[1]) if digits else None


def _clean_text(value: object) -> str:
    return value.strip().encode("utf-8", "replace").decode() if isinstance(value, str) else ""

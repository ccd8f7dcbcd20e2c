"""Cells that hold no value, and cells that will not commit to one."""

import re

from transect.cells.patterns import either, lazy
from transect.cells.text import plain, remembered, split_asides

_NO_VALUE = """n/a na nan none null nil #n/a notapplicable notavailable nonexistent doesnotexist doesnotapply novalue
    无 暂无 没有 不适用 不存在 不涉及 없음 없다 해당없음 해당사항없음 해당무
    なし 无し 该当なし 该当无し 特になし 对象外 ナシ"""
_MARKERS = frozenset(_NO_VALUE.split())
_UNKNOWN = lazy(
    r"\?+|unknown|unk|unclear|unsure|uncertain|tb[adc]|tobe(?:announced|determined|confirmed)|noidea"
    r"|i?(?:don'?t|donot)know|un(?:specified|available|disclosed|verified|confirmed|determined)"
    r"|(?:data|info|information)?(?:not(?:yet|publicly)?(?:found|known|specified|provided|disclosed|stated|given|sure"
    r"|mentioned|reported|available|verified)|unavailable|missing)"
    r"|no(?:data|info|information|record)(?:available|found)?"
    r"|(?:could|can)not(?:be)?(?:find|found|determined?|verify|verified|confirm(?:ed)?)"
    r"|未知|不详|未详|不明|不清楚|不知道|不确定|待定|待查|待确认|待核实?|待补充|未定|缺失"
    r"|(?:资料|来源|官方)?未(?:载明?|查明|记载|列出|找到|查到|检索到|提供|公开|公布|披露|提及|注明|明确|确认|核实)"
    r"(?:相关)?(?:信息|数据|资料)?"
    r"|(?:暂无|无|没有|查无)(?:相关|公开)?(?:数据|资料|信息|记录)|(?:数据|资料|信息)(?:不足|缺失|不详|暂缺)|暂缺"
    r"|无法(?:确定|确认|获取|核实|查证)"
    r"|미상|불명|모름|모르겠음|알수없음|미확인|미정|미공개|비공개|불명확|확인(?:불가|안됨|필요|되지않음)|찾을수없음"
    r"|(?:정보|자료|데이터|기록)없음"
    r"|わからない|分からない|分かりません|非公开|非公表|未公表|(?:情报|データ|记载)(?:なし|无し)"
)
_NAMES = {"Na", "Nan"}  # sodium, and a name: never how a marker is capitalised
_IDLE = lazy(r"[\s.。\"]+")
_DASHES = lazy(r"[-/\\_ーㅡ∅]+")


@remembered
def _absence(text: str) -> str:
    text = plain(text)
    if not text:
        return "empty"
    if len(text) > 120 or text in _NAMES:
        return ""
    if text[0].isdigit():
        return ""
    main, asides = split_asides(text)
    word = _IDLE.sub("", (main or " ".join(asides)).casefold())
    if not word:
        return "unknown"
    if word in _MARKERS or _DASHES.fullmatch(word):
        return "marker"
    return "unknown" if _UNKNOWN.fullmatch(word) else ""


def is_marker(text: str) -> bool:
    """Whether a cell says that no value exists: `N/A`, `-`, `/`, `无`, `없음`, `なし`."""
    return _absence(text) == "marker"


def is_blank(text: str) -> bool:
    """Whether a cell offers no value: it is empty, a marker, or says "unknown"."""
    return bool(_absence(text))


# "OR" in capitals after a comma is a state, and 或 inside a word is rare enough to ignore.
ALTERNATIVE = lazy(
    r"(?<=[\s(])(?:or|Or|(?<!, )OR|and/or)(?=\s+\S)|或者|或是|或许是|也可能是?|或|还是|또는|혹은|아니면|(?<=\S)이나 "
    r"|または|又は|もしくは|あるいは"
)
HEDGE = lazy(
    either("maybe perhaps possibly probably likely presumably reportedly i_think unverified unconfirmed")
    + r"|可能是?|也许是?|大概是?|或许|疑似|据说|아마도?(?= )|추정|おそらく|たぶん|多分(?= )|かもしれない|\?\)?$",
    re.I,
)


_VAGUE = lazy(r"^[~≈]|±|\+/-|(?:[등等경頃]|左右|etc\.?)$|\((?:approx|about|circa|est|c\.|ca\.|约|약)", re.I)


def is_vague(text: str) -> bool:
    """Whether a cell marks its value as rough, or as one of several."""
    return bool(_VAGUE.search(plain(text)))


@remembered
def has_alternative(text: str) -> bool:
    return bool(ALTERNATIVE.search(plain(text)))


@remembered
def is_hedged(text: str) -> bool:
    return bool(HEDGE.search(plain(text)))

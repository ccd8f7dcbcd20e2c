"""What a column's header says about its cells: a unit, a multiplier, or that they are years, ranks or codes."""

import re
from decimal import Decimal
from typing import NamedTuple

from transect.cells.parse.numerals import SCALES, START, read_numeral
from transect.cells.parse.units import UNITS, Unit, read_unit
from transect.cells.patterns import either, lazy
from transect.cells.text import MAX_VALUE, plain, remembered, split_asides


class Header(NamedTuple):
    """`role` is year, date, rank, code, amount, description, duration, office or empty.

    `language` is set when the header asks for one, and `yearly` when it speaks of a year anywhere.
    """

    role: str = ""
    unit: Unit | None = None
    scale: int = 1
    language: bool = False
    day_first: bool | None = None
    yearly: bool = False


# Published benchmarks store headers without spaces ("foundingyear"), so most patterns look at an end of the header.
_ROLES = {
    "year": r"(?<!per)(?<!per )(?<!/)(?<!a )year$|^year(?!s|ly|.?(?:on|over|to).?(?:year|date)|.?end)|\byr$|^fy$|年份"
    r"|年度$|年代$|(?<![每/])年$"
    r"|연도$|년도$|(?<![매/])년$|^(?:founded|established|built|opened|born|birth|died|death|released|since)(?: ?in)?$"
    r"|^(?:설립|창립|개교|출생|创立|成立|设立|创业)$",
    "date": r"date(?!s)|month$|月份|日期|年月|연월|日付|날짜|일자$|일시$|(?:生|立|开|売|表|任|卖)日$"
    r"|(?:생|립|시|봉|매|임|망|작|료)일$|(?:成立|发布|上映|出生|建成|创立|发行)时间",
    "rank": r"rank(?:ing)?$|^rank|\b(?:rank|ranking|position|place|placing|seed|standing)\b|排名|名次|排行|位次|顺位"
    r"|순위|등수|랭킹|ランキング",
    "code": r"\b(?:id|code|zip|isbn|issn|phone|tel|fax|version|edition|season|episode|round|volume no)$|code$|number$"
    r"|\bno\.?$|^#$"
    r"|编号|代码|号码|邮编|序号|电话|区号|型号|版本|届次|届数|番号|번호|코드|회차|기수|버전|コード",
    "amount": r"population|count$|numberof|number of|amount|price|cost|revenue|sales|total|area|height|weight"
    r"|capacity|score"
    r"|points|elevation|distance|人口|人数|数量|价格|售价|金额|面积|高度|海拔|重量|容量|得分|인구|가격|금액|매출|면적"
    r"|높이|무게|점수| 수$",
    "description": r"genre|type|categor|feature|tags?$|topic|theme|summary|descri|detail|reason|cause|purpose"
    r"|contribution|occupation"
    r"|background|achievement|highlight|notes?$|remark|题材|类型|类别|种类|功能|特点|特色|特征|简介|详情|描述|概要"
    r"|内容|原因|用途|贡献|职业|备注|主题"
    r"|장르|유형|종류|분류|특징|설명|내용|개요|이유|원인|업적|직업|비고|ジャンル|理由",
    "duration": r"duration|length|runtime|running|lap|时长|片长|用时|耗时|所要|길이|소요|상영|재생"
    r"|\bage\b|^age(?:of|at)|年龄|나이",
    # Posts whose holders go by their own names, as writers and performers may not.
    "office": r"(?:president|governor|senator|mayor|minister|chancellor|secretary|leader|speaker|chair(?:man|person)?"
    r"|ceo|director|coach|manager|captain|commander|judge|justice|architect|inventor|successor|predecessor)s?$"
    r"|^(?:president|governor|mayor|minister|secretary|speaker|chair) ?of",
}
_ROLE = {role: lazy(pattern) for role, pattern in _ROLES.items()}
_YEARLY = lazy(r"(?<!per )(?<!per)year(?!s|ly)|(?:年度|연도|년도)(?![别별])")
_LANGUAGE = lazy(
    r"english|chinese|korean|japanese|native|original|英文|中文|英语|原文|原名|外文|영문|영어|한글|한자|국문|日本语"
)
_SCALE = lazy(
    rf"(?P<word>{either(' '.join(SCALES))}|(?:m|b|tr)illions?)|(?P<zeros>(?<![\d,])(?:1,?|')?000s?(?![\d,]))"
    r"|(?P<cjk>(?<![가-힣])[십백천]?[만억조](?= ?(?:$|\W|원|명|달러|엔|톤|대|개|건|위안|유로))"
    r"|(?<![가-힣])천(?= ?(?:$|원|명|달러|톤|대|개|건))"
    r"|[十百千]?[万亿]亿?|兆(?=[円元])|千(?=[人元円吨美户台辆]|$))"
    r"|(?P<letter>(?:(?<=[$€£¥₩])|(?<=usd)|(?<=eur)|(?<=gbp)) ?(?:mm|[kmb])\b|^[kmb](?= ?(?:[$€£]|usd|eur)))"
)
_TAIL = lazy(
    r"(?:\bin |[,/_:] ?|단위|单位)([^,/_:]{1,30})$"
    r"| ((?:km|kg|cm|mm|usd|eur|krw|[$€%]|(?:m|b)illions?|thousands)\b.{0,12})$"
    r"|((?:[十百千]?[万亿]|美)(?:美?元|円|人|吨)|%)$"
)
_RATE = lazy(
    r"per ?[\d,]*0\b|per (?:thousand|million)|每[十百千万]|[천만] ?명 ?당"
)  # "per 1,000 people" multiplies nothing
_FILLER = lazy(r"\b(?:in|of|units?)\b|单位|단위|[:]")


def _measure(note: str) -> tuple[Unit | None, int]:
    scale = 1
    if found := _SCALE.search(note):
        if found["cjk"]:
            numeral = read_numeral("1" + found["cjk"], 0)
            scale = int(numeral.value) if numeral else 1
        elif found["letter"]:
            scale = {"k": 10**3, "m": 10**6, "b": 10**9}[found["letter"].strip()[0]]
        else:
            scale = SCALES.get(found["word"], 1) if found["word"] else 1000
        note = note.replace(found[0], " ", 1)
    for part in re.split(r"[,;]", note):
        part = part.strip() if part.strip() == "in" and scale == 1 else _FILLER.sub("", part).strip()
        unit = read_unit(part, 0)
        if unit and (unit[1] == len(part) or unit[0].dimension == "money"):
            return None if part.startswith("pound") else unit[0], scale  # weight or money
    return None, scale


@remembered
def read_header(name: str) -> Header:
    text = plain(name[:MAX_VALUE]).casefold()
    main, notes = split_asides(text)
    if (tail := _TAIL.search(main)) and not _RATE.search(main):
        notes.append(tail[1] or tail[2] or tail[3])
    unit, scale = None, 1
    for note in notes:
        if not _RATE.search(note):
            found, size = _measure(note)
            unit, scale = unit or found, max(scale, size)
    main = main.replace("_", " ")
    role = next((role for role, pattern in _ROLE.items() if pattern.search(main)), "")
    if any(note in ("year", "yyyy", "年", "年份", "년", "연도") for note in notes):
        role = "year"
    elif unit or scale > 1:
        role = "duration" if unit and unit.dimension == "time" else ""
    day_first = True if re.search(r"dd\Wmm", text) else False if re.search(r"^[^y]*mm\Wdd", text) else None
    return Header(role, unit, scale, bool(_LANGUAGE.search(text)), day_first, bool(_YEARLY.search(main)))


_MULTIPLIERS = {10**4: "万", 10**5: "十万", 10**7: "千万", 10**8: "亿", 10**10: "百亿", 10**11: "千亿"}
_MULTIPLIERS |= {100: " hundred", 10**3: " thousand", 10**6: " million", 10**9: " billion", 10**12: " trillion"}


def with_unit(text: str, header: str, gold_header: str) -> str:
    """A bare number with its own header's multiplier and unit written out, where the gold's header has others."""
    own, gold = read_header(header), read_header(gold_header)
    if (not own.unit and own.scale == 1) or (own.unit, own.scale) == (gold.unit, gold.scale):
        return text
    number = plain(text)
    digits = number.lstrip("-$€£¥₩")
    numeral = read_numeral(digits, 0) if len(digits) <= 60 and START.match(digits) else None
    if not numeral or numeral.end < len(digits) or numeral.scale > 1:
        return text
    if own.scale > 1:
        number += _MULTIPLIERS.get(own.scale, "")
    elif gold.scale > 1:  # with no multiplier of its own, the gold's would be applied to it
        thousands = Decimal(f"{round(numeral.value * 10**9)}e-12")
        number = number.removesuffix(digits) + f"{thousands:f}".rstrip("0").rstrip(".") + " thousand"
    names = [name for name, unit in UNITS.items() if unit == own.unit]
    return (
        f"{number} {min(names, key=lambda name: (not name.isascii(), name.endswith('s'), len(name) < 2, len(name)))}"
        if names
        else number
    )

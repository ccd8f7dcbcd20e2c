"""The words of a name or a phrase, and the few that turn its meaning."""

from itertools import permutations

from transect.cells.parse.numerals import CARDINALS, HAN_DIGITS, ORDINALS, read_numeral, roman
from transect.cells.patterns import lazy
from transect.cells.text import CJK, HAN, KANA, fold, remembered

_TOKEN = lazy(rf"[{CJK}]+|(?:(?<!\S)-)?\d+(?:\.\d+)*|[^\W\d{CJK}]+[+#]*|[+%$€£¥₩<>★]")
_ORDINAL_END = lazy(r"(?<=\d)(?:st|nd|rd|th)\b")
_UNITED_STATES = lazy(r"\bu s(?: a)?\b|\busa\b")
_HAN_NUMERAL = lazy(
    rf"(?<=第)[{''.join(HAN_DIGITS)}十百]{{1,6}}|[一二三四五六七八九十]{{1,3}}(?=[世届期号代级等季部路中厂段区强月]|分[公校院])"
    r"|(?<=[^\W\d]{2})十[一二三四五六七八九]$"
)
_INSTALMENT = lazy(r"[第제] ?(\d+) ?(?:[季部]$)?")
# Saint and Street are both written St.
_SPELLINGS = """saint:st street:st mt:mount ft:fort univ:university intl:international natl:national dept:department
    ave:avenue rd:road drive:dr blvd:boulevard hwy:highway junior:jr senior:sr centre:center theatre:theater
    colour:color grey:gray aluminium:aluminum womens:women mens:men vs:v versus:v utd:united assn:association
    bros:brothers"""
_SHORT_FORMS = dict(pair.split(":") for pair in _SPELLINGS.split())
_GRAMMAR = frozenset(["the", "of", "and", "in", "at", "for", "to", "on", "with", "by", "an", "de"])
_SPECIAL = frozenset((*_GRAMMAR, *_SHORT_FORMS, *CARDINALS, *ORDINALS))


@remembered
def words(text: str) -> tuple[str, ...]:
    """Folded words, with numerals as digits and no articles or prepositions. A run of CJK is one word."""
    folded = _ORDINAL_END.sub("", fold(text))
    if "u s" in folded or "usa" in folded:
        folded = _UNITED_STATES.sub("united states", folded)
    if not folded.isascii():
        folded = _HAN_NUMERAL.sub(lambda found: str(getattr(read_numeral(found[0], 0), "value", "")), folded)
        folded = _INSTALMENT.sub(r" \1 ", folded)
    tokens = _TOKEN.findall(folded)
    found = []
    for place, token in enumerate(tokens):
        if token.strip("ivxlcdm") and token not in _SPECIAL:  # most words stand as they are
            found.append(token)
            continue
        # A lone I, V, X or L is a numeral only at the end of a name: elsewhere it is an initial. Li and Xi are names.
        numeral = roman(token) if place and (len(token) > 1 or (place == len(tokens) - 1 and token != "l")) else 0
        numeral = numeral or (roman(token) if len(tokens) == 1 and set(token) <= set("ivx") and token != "x" else 0)
        numeral = numeral or 5 * (token == "v" and place > 0 and len(tokens) > 4)  # too long for a name with an initial
        numeral = numeral or int(token == "i" and "ii" in tokens)
        value = numeral if numeral and token != "li" else CARDINALS.get(token, ORDINALS.get(token))
        if token not in _GRAMMAR:
            found.append(_SHORT_FORMS.get(token, token) if value is None else str(value))
    return tuple(found or tokens)


def numerals(tokens: tuple[str, ...]) -> list[str]:
    return [token.removesuffix(".0").lstrip("0") or "0" for token in tokens if token[-1].isdigit()]


_PAIRS = lazy(f"[{CJK}]{{2,}}")


@remembered
def terms(text: str) -> frozenset[str]:
    """What two wordings of one thing would share: stems, and pairs of neighbouring CJK characters."""
    found: set[str] = set()
    for word in words(text):
        if _PAIRS.fullmatch(word):
            found.update(word[place : place + 2] for place in range(len(word) - 1))
        else:
            found.add(word.removesuffix("s")[:6] if word.isalpha() and len(word) > 3 else word)
    return frozenset(found)


# In each group, a text that has one member contradicts a text that has only another.
_GROUPS = """north/northern south/southern; east/eastern west/western; northeast northwest southeast southwest;
    men/man/male/boys/boy women/woman/female/girls/girl/ladies mixed; upper lower; left right; old new; jr sr;
    win/wins/won/winner/victory loss/losses/lost/loser/defeat draw/draws; gold silver bronze; singles doubles;
    increase/increased/up/rise/rose/growth decrease/decreased/down/fell/decline; summer winter spring autumn;
    true/yes false; open/opened closed; approved/accepted/passed rejected/denied/failed; import/imports export/exports;
    indoor outdoor; public private; major minor; max/maximum min/minimum; positive negative; alive/living dead/deceased;
    actor actress; front rear; high low; profit deficit; early late; inner outer; supported/support opposed/oppose;
    king queen; home away; before after; higher/more/above lower/less/below; buy/bought sell/sold;
    男 女; 东 西; 南 北; 上 下; 左 右; 胜 负/败; 金 银 铜; 夏 冬 春 秋; 单 双; 增/升/涨 减/降/跌; 内 外; 公立 私立;
    前 后;
    进口 出口; 支持/赞成 反对; 通过/批准/可决 否决/驳回; 成功 失败; 盈利/黑字 亏损/赤字; 当选 落选; 输入 输出;
    남 여/녀; 동 서; 남 북; 승 패; 금 은; 하계 동계; 단식 복식; 증가/상승 감소/하락; 찬성 반대; 가결 부결; 당선 낙선;
    수입 수출; 성공 실패; 흑자 적자"""
_OPPOSITES = [[frozenset(member.split("/")) for member in group.split()] for group in _GROUPS.split(";")]
_OPPOSED = {word for group in _OPPOSITES for member in group for word in member}
# What is denied follows the denial in English and Chinese, and comes before it in Korean and Japanese.
_NEGATION = lazy(
    r"\b(?:not|no(?! \d)|non|never|without|neither|cannot|(?:is|was|are|were|does|did|do|has|ca|wo)nt)\b"
    r"(?: (?:yet|longer|been|be|an?|the)\b){0,2} ?(?P<word>\w{0,5})"
    r"|(?:[不未非无否]|没有?)(?:是|被|获|经|能|予|曾)?(?P<han>\w{0,2})|(?<![가-힣])[안못] (?P<verb>\w?)"
    rf"|(?P<stem>\w{{1,2}}?)(?:[하되]?지|[이가])? ?(?:않|아님|아니|없|못[하함했]|안 ?[됨함])"
    rf"|(?P<base>[{HAN}]{{1,2}})[{KANA}]{{0,6}}?(?:ない|なし|ません|なかった)"
)
_NEGATIVE_PREFIXES = ("un", "non", "in", "im", "il", "ir", "dis", "미", "불", "비", "무", "부")


@remembered
def _marked(text: str) -> set[str]:
    found = set()
    for word in words(text):
        found.add(word)
        if not word.isascii():
            found.update(word, (word[place : place + 2] for place in range(len(word) - 1)))
    return found & _OPPOSED


@remembered
def _denied(text: str) -> set[str]:
    return {found[found.lastgroup or 0] for found in _NEGATION.finditer(text)}


def denies(text: str) -> bool:
    """Whether a short text holds a denial."""
    return len(text) <= 60 and bool(_denied(fold(text)))


def _denies(text: str, other: str) -> bool:
    """Whether a text denies something that the other affirms. A bare "not" denies whatever there is."""
    theirs = _denied(other)
    return any((word in other if word else not theirs) for word in _denied(text) - theirs)


def contradiction(gold: str, answer: str) -> str:
    """The rule by which two similar texts contradict each other (negation or opposite), or nothing."""
    if gold == answer:
        return ""
    if _denies(fold(gold), fold(answer)) or _denies(fold(answer), fold(gold)):
        return "negation"
    first, second = set(words(gold)), set(words(answer))
    for some, others in ((first - second, second), (second - first, first)):
        for word in some:
            stems = [word.removeprefix(prefix) for prefix in _NEGATIVE_PREFIXES if word.startswith(prefix)]
            if any(stem in others and len(stem) >= (4 if stem.isascii() else 2) for stem in stems):
                return "negation"
    first, second = _marked(gold), _marked(answer)
    if first - second and second - first:
        for group in _OPPOSITES:
            ours, theirs = ({member for member in group if member & side} for side in (first, second))
            if ours - theirs and theirs - ours:
                return "opposite"
    return ""


def are_opposites(gold: str, answer: str) -> bool:
    """Whether each text is one word alone, and the two are opposites: Win and Loss, 남 and 여."""
    if len(gold) > 10 or (first := fold(gold)) not in _OPPOSED or (second := fold(answer)) not in _OPPOSED:
        return False
    return any(first in one and second in other for group in _OPPOSITES for one, other in permutations(group, 2))


_CHOICES = {
    word: choice
    for choice, listed in {
        "yes": "yes y true ✓ ✔ ✅ 是 有 对 예 네 있음 はい あり",
        "no": "no n false ✗ ✘ ❌ 否 不是 아니오 아니요 아님 いいえ",
    }.items()
    for word in listed.split()
}


@remembered
def choice(text: str) -> str | None:
    """Yes or no, if that is all a cell says."""
    return _CHOICES.get(fold(text))

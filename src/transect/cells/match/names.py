"""Compare two names. Only equal forms are sure: names that look unlike may be a translation or an alias."""

import re

from rapidfuzz.distance import Indel

from transect.cells.blanks import ALTERNATIVE, HEDGE, has_alternative, is_hedged
from transect.cells.match.people import initials_fit, other_forms, two_people
from transect.cells.match.places import Place, find_place, is_code, is_code_of, is_region, lies_in, surrounds
from transect.cells.match.romanisation import is_syllabic, respelt, sounds_alike, transcribed
from transect.cells.match.spelling import is_misspelt
from transect.cells.parse.words import are_opposites, choice, contradiction, numerals, words
from transect.cells.patterns import lazy
from transect.cells.result import Match
from transect.cells.text import CJK, HAN, HANGUL, fold, has_cjk, plain, remembered, split_asides, squash

_TITLE = lazy(
    r"^(?:(?:the|mr|mrs|ms|miss|dr(?! congo)|prof|professor|sir|dame|president|(?:chief )?justice|judge|senator"
    r"|governor|rev|hon|city of|state of|province of|주식회사|株式会社) )+|^株式会社"
)
_COMPANY = lazy(
    r"(?: (?:inc|incorporated|corp|corporation|co|company|ltd|limited|llc|plc|gmbh|ag|s a|sa|n v|group|phd|ph d|fc"
    r"|f c)){1,4}$"
    r"|(?<=..) ?(?:集团)?(?:(?:股份)?有限(?:责任)?公司|公司|集团|株式会社|주식회사|그룹|先生|女士|教授|博士|总统|さん"
    r"|样|氏|대통령|회장|대왕|장군|교수|박사|선수|감독| 씨| 님)$"
)
_DIVISION = lazy(
    r" (?:(?:metropolitan |special )?city|province|prefecture|county|district|municipality|si|do|gu|gun|shi|ken"
    r"|series)$"
    r"|(?<=..) ?(?:특별자치[시도]|특별시|광역시|[시군구도읍]|特别行政区|自治[区州县]|地区|[省市县区府都州镇]|系列"
    r"|시리즈|しりーず)$"
)
# Words that make a longer name another thing, and not a fuller name of the same thing.
DISTINGUISHING = lazy(
    r"\b(?:north|south|east|west|northern|southern|eastern|western|central|new|old|upper|lower|great|little|state|men"
    r"|women"
    r"|pro|max|plus|mini|ultra|lite|air|edge|super|ti|xt|xl|se|fe|sport|vice|deputy|assistant|associate|former|acting"
    r"|semi"
    r"|quarter|anti|ex|supporting|university|college|airport|station|museum|hotel|stadium|bank|school|times|returns"
    r"|live|remix|united|reloaded|rises|origins|part|chapter)\b"
    r"|\+|[东西南北新副前男女]|大学|学院|机场|空港|分[校院馆公]|附属|校区|캠퍼스|대학|공항|분교|[남여]자"
)
_BILINGUAL = lazy(rf"([{CJK}][{CJK}· ]*+)[/ ,-]{{0,3}}([^{CJK}\d、;]{{3,}})|([^{CJK}\d、;]{{3,}})([{CJK}][{CJK}· ]*+)")
_TOWN = lazy(rf"[{HAN}]{{2,3}}[市县区镇]|[{HANGUL}]{{2,3}}[시군구]")
_ALIAS = lazy(
    r"^(?:a\.?k\.?a\.?|also known as|formerly|now|又[译名称]|原名|现名?|简称|别名|旧称|일명|구|현)[: ]*", re.I
)
_PARTS = lazy(r"[,;/、|\n]| and | & | - ")
_LONGEST = 300


@remembered
def core(name: str) -> tuple[str, str]:
    """A folded name without titles and company forms, and apart from it any suffix such as City or 시."""
    text = _TITLE.sub("", fold(name.replace("(주)", " ").replace("(株)", " ")), count=1)
    if company := _COMPANY.search(text, max(len(text) - 24, 0)):
        text = text[: company.start()]
    if text.endswith("학교"):
        text = re.sub("(?<=..)(대|고|중)(?:등)?학교$", r"\1", text)  # 서울대학교 is 서울대
    division = _DIVISION.search(text, max(len(text) - (18 if text.isascii() else 7), 0))
    return (text[: division.start()], division[0].strip()) if division else (text, "")


def _same_core(gold: str, answer: str) -> bool:
    (first, first_suffix), (second, second_suffix) = core(gold), core(answer)
    if (
        first_suffix
        and second_suffix
        and first_suffix[-1] != second_suffix[-1]
        and not (first_suffix + second_suffix).isascii()
    ):
        return False  # 吉林省 is not 吉林市
    if {first_suffix, second_suffix} in ({"city", "county"}, {"city", "province"}, {"city", "prefecture"}):
        return False
    ours, theirs = words(first), words(second)
    same = "".join(ours) == "".join(theirs) or _rotated(ours, theirs) or _rotated(theirs, ours)
    return bool(ours) and same and numerals(ours) == numerals(theirs)


def _rotated(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """The family name at the other end, however the given name is split: Bong Joon-ho, Joonho Bong."""
    return len(first) <= 5 and "".join(second) in ("".join(first[1:] + first[:1]), "".join(first[-1:] + first[:-1]))


def _inverted(first: str, second: str) -> bool:
    """Whether "King, Martin Luther, Jr." is the catalogue form of the other name."""
    parts = [part.strip() for part in first.split(",")]
    if len(parts) == 3 and fold(parts[2]) not in ("jr", "sr", "ii", "iii"):
        return False
    return len(parts) in (2, 3) and squash(" ".join([parts[1], parts[0], *parts[2:]])) == squash(second)


def _abbreviates(short: str, long: str) -> bool:
    letters = short.replace(".", "")
    if letters.isascii() and letters.isalpha() and letters.isupper() and 2 <= len(letters) <= 8:
        return letters.lower() in ("".join(word[0] for word in found) for found in (words(long), fold(long).split()))
    brief, full = squash(short), squash(long)
    if not (2 <= len(brief) <= 6 and len(brief) + 2 <= len(full) <= 3 * len(brief)) or not re.fullmatch(
        f"[{CJK}]+", brief + full
    ):
        return False
    # 北大 takes characters from along 北京大学. A plain beginning, such as 北京, names something else.
    remaining = iter(full)
    return (
        brief[0] == full[0]
        and brief[:2] != full[:2]
        and brief not in full
        and all(char in remaining for char in brief)
        and len(brief) <= 3
    )


def _titled(short: str, long: str) -> bool:
    """A title and a family name, for the whole name: Dr. Smith and John Smith."""
    return (
        bool(_TITLE.match(fold(short).removeprefix("the ")))
        and len(words(long)) <= 3
        and words(core(short)[0]) == words(long)[-1:]
    )


def _extends(short: str, long: str) -> bool:
    """Whether one name is the other with words added that do not make it another thing."""
    (brief, _), (full, _) = core(short), core(long)
    few, many = words(brief), words(full)
    if "," in long and few[:1] != many[:1]:
        return False  # "Seoul, South Korea" is not South Korea
    if has_cjk(brief):
        brief, full = squash(brief), squash(full)
        ending = full.endswith(brief) and len(brief) >= 3  # the wider place or the owner comes first
        if not (ending or (brief in full and len(brief) >= 4 and 3 * len(brief) >= len(full))):
            return False
        added = full.replace(brief, " ", 1)
        return (ending and len(added) > 3) or not (DISTINGUISHING.search(added) or re.search(r"\d", added))
    extra = tuple(word for word in many if word not in few)
    if ":" in long and ":" not in short and len(extra) > 1:
        return False  # a subtitle names one work of a series
    if any(len(word) == 1 for word in few) and any(len(word) == 1 for word in extra):
        return False  # other initials
    if len(few) < 2 or not set(few) < set(many) or 3 * len(few) < len(many):
        return False
    return not (
        DISTINGUISHING.search(" ".join(extra)) or numerals(extra) or len(many[-1]) == 1 == extra.count(many[-1])
    )


@remembered
def _variants(name: str) -> list[str]:
    """The other ways in which a cell gives its one name: without its note or nickname, or in one of two scripts."""
    main, asides = split_asides(name)
    found = [main] if asides and main else []
    if len(asides) > 1:
        found.append(re.sub(r"\([^()]*\)$", "", name).strip())
    found += other_forms(main)
    if both := _BILINGUAL.fullmatch(main):
        found += [part for part in both.groups() if part and not DISTINGUISHING.fullmatch(fold(part))]
    return found


def _located(short: str, long: str) -> bool:
    """Whether a cell is the other name with the places around it: "서울, 대한민국", "中国北京"."""
    long = long.replace("、", ",")
    if "," not in long and not has_cjk(long):
        return False
    parts = [part.strip() for part in (long.split(",") if "," in long else long.split())]
    inner = find_place(short)
    for own, rest in ((parts[0], parts[1:]), (parts[-1], parts[:-1])) if len(parts) > 1 else ():
        if surrounds(rest[-1], inner) and len(rest) <= 3 and not (is_region(short) and is_region(rest[-1])):
            between = all(surrounds(part, inner) or core(part)[1] for part in rest[:-1])
            if between and (_same_core(short, own) or (inner and inner == find_place(own))):
                return True
    if has_cjk(long) and len(parts) == 1:
        cuts = range(2, min(len(long) - 1, 9))
        starts = [cut for cut in cuts if squash(long[cut]) == squash(short)[:1]]
        return any(surrounds(long[:cut], inner) and _same_core(short, long[cut:]) for cut in starts)
    return False


def _two_places(gold: str, answer: str) -> bool:
    """Two towns or districts of one rank, with no character in common: 海口市 and 三亚市."""
    if gold[-1:] != answer[-1:] or not all(_TOWN.fullmatch(name) for name in (gold, answer)):
        return False
    return set(gold[:-1]).isdisjoint(answer[:-1])


def _namesakes(gold: str, answer: str, place: Place | None) -> bool:
    """Whether two names with one core are likely two things."""
    (name, first), (_, second) = core(gold), core(answer)
    if first + second == "city":  # Wuhan City is Wuhan, but Kansas City and Leicester City are something else
        return place.country not in ("KR", "CN", "JP") and name != "new york" if place else not is_syllabic(name)
    # An American state's own university is "of" it, and the other order is taken by another.
    named = [fold(each).removeprefix("the ") for each in (gold, answer)]
    state = find_place(min(named, key=len).removesuffix(" university"))
    return state is not None and state.country == "US" and max(named, key=len).startswith("university of")


def _strangers(gold: str, answer: str) -> bool:
    """A quick test for names in one script with too little in common for any rule below to join them."""
    if bool(has_cjk(gold)) != bool(has_cjk(answer)) or gold.isupper() or answer.isupper():
        return False
    first, second = words(gold), words(answer)
    if has_cjk(gold):
        return len(set("".join(first)) & set("".join(second))) < 2
    return set(first).isdisjoint(second) and Indel.normalized_similarity("".join(first), "".join(second)) < 0.5


def _one_name(gold: str, answer: str) -> Match:
    if squash(gold) == squash(answer):
        return Match(True, True, "same-text")
    here, there = find_place(gold), find_place(answer)
    if here and there:
        nested = lies_in(here, there) or lies_in(there, here)
        return Match(True, True, "same-place") if here == there else Match(False, not nested, "different-place")
    if (here and is_code_of(answer, here)) or (there and is_code_of(gold, there)):
        return Match(True, False, "same-place")
    if (here and is_code(answer) and not _abbreviates(answer, gold)) or (
        there and is_code(gold) and not _abbreviates(gold, answer)
    ):
        return Match(False, False, "different-place")
    if are_opposites(gold, answer):
        return Match(False, True, "opposite")
    if choice(gold) and choice(answer):
        return Match(True, True, "same-choice") if choice(gold) == choice(answer) else Match(False, True, "opposite")
    if len(gold) <= 4 and two_people(gold, answer):
        return Match(False, True, "different-person")
    if len(gold) <= 4 and _two_places(gold, answer):
        return Match(False, True, "different-place")
    if _strangers(gold, answer) and not (here or there):
        return Match(False, False, "different-text")
    if _inverted(gold, answer) or _inverted(answer, gold):
        return Match(True, True, "same-name")
    if _same_core(gold, answer):
        suffixes = core(gold)[1] + core(answer)[1]
        if _namesakes(gold, answer, here or there):
            return Match(False, False, "namesake")
        # Another order, or a suffix that a town may share with its province, can make another name.
        settled = words(core(gold)[0]) == words(core(answer)[0]) and suffixes not in ("city", "county")
        return Match(True, settled, "same-name")
    short, long = sorted((gold, answer), key=lambda name: len(squash(name)))
    if _located(short, long) or _located(long, short):
        return Match(True, False, "qualified")
    if (
        (here or there)
        and find_place(core(gold)[0]) == find_place(core(answer)[0])
        and not (core(gold)[1] and core(answer)[1])
    ):
        return Match(True, False, "same-place")
    first, second = words(gold), words(answer)
    if numerals(first) and numerals(second) and numerals(first) != numerals(second):
        # Apollo 11 is surely not Apollo 12, though "Android 5" may stand for "Android 5.0.2".
        swaps = [pair for pair in zip(first, second, strict=False) if pair[0] != pair[1]]
        renumbered = len(first) == len(second) and all(a.isdigit() and b.isdigit() for a, b in swaps)
        return Match(False, renumbered and sorted(first) != sorted(second), "different-numeral")
    if _sound_alike(gold, answer):
        return Match(True, False, "romanised")
    if bool(has_cjk(gold)) != bool(has_cjk(answer)):
        if not set(first) & set(second):
            return Match(False, False, "other-script")
        if _same_model(first, second) or _same_model(second, first):
            return Match(True, False, "other-script")
    if len(_PARTS.findall(answer)) > len(_PARTS.findall(gold)) and squash(gold) in map(squash, _PARTS.split(answer)):
        return Match(False, False, "guess-list")
    rule = _resemblance(short, long)
    if (rule or set(first) & set(second)) and (clash := contradiction(gold, answer)):
        return Match(False, False, clash)
    return Match(bool(rule), False, rule or "different-text")


def _sound_alike(gold: str, answer: str) -> bool:
    if gold.isascii() and answer.isascii():
        return respelt(gold, answer)
    spoken = sounds_alike(core(gold)[0], core(answer)[0]) or sounds_alike(fold(gold), fold(answer))
    return spoken or transcribed(gold, answer)


def _same_model(native: tuple[str, ...], latin: tuple[str, ...]) -> bool:
    """A brand in two scripts before one model number: 갤럭시 S24 and Galaxy S24."""
    model = native[1:]
    return bool(has_cjk(native[0]) and numerals(model)) and latin[1:] == model and len("".join(model)) > 2


def _resemblance(short: str, long: str) -> str:
    """The rule by which two names in one script look like one name, or nothing."""
    first, second = words(short), words(long)
    if _abbreviates(short, long) or _titled(short, long) or _titled(long, short):
        return "abbreviation"
    differing = " ".join(sorted(set(first) ^ set(second)))
    if initials_fit(first, second) and " and " not in fold(long) and not DISTINGUISHING.search(differing):
        return "abbreviation"
    if numerals(first) == numerals(second) and is_misspelt(short, long):
        return "spelling"
    return "contained" if _extends(short, long) else ""


def offers_choice(gold: str, answer: str) -> bool:
    """Whether the answer says "this or that" where the gold does not."""
    return has_alternative(answer) and not has_alternative(gold)


def compare_names(gold: str, answer: str) -> Match:
    gold, answer = plain(gold), plain(answer)
    if max(len(gold), len(answer)) > _LONGEST:
        return Match(squash(gold) == squash(answer), False, "different-text")
    if offers_choice(gold, answer):
        return Match(False, squash(gold) in map(squash, ALTERNATIVE.split(answer)), "guess-list")
    if is_hedged(answer) and not is_hedged(gold):
        if any(HEDGE.match(aside) and fold(HEDGE.sub("", aside)) for aside in split_asides(answer)[1]):
            return Match(False, False, "guess-list")
        answer = HEDGE.sub("", answer).strip(" (") or answer
        return _with_variants(gold, answer).doubted()
    return _with_variants(gold, answer)


def _with_variants(gold: str, answer: str) -> Match:
    found = _one_name(gold, answer)
    if found.match or found.sure:
        return found
    if not (_variants(gold) or _variants(answer)):
        return found
    (main, notes), (given, asides) = split_asides(gold), split_asides(answer)
    if notes and asides and squash(main) == squash(given):
        # Both tell their subject from a namesake: Georgia (country) is not Georgia (state).
        ours, theirs = " ".join(notes), " ".join(asides)
        agree = (
            bool(has_cjk(ours)) != bool(has_cjk(theirs))
            or _one_name(ours, theirs).match
            or set(words(ours)) <= set(words(theirs))
            or bool(has_cjk(ours)) != bool(has_cjk(main))  # two translations
        )
        return Match(agree, False, "qualified" if agree else "different-text")
    if not notes and any(len(_PARTS.findall(aside)) > 1 and not re.search(r"\d", aside) for aside in asides):
        return Match(False, False, "guess-list")
    if numerals(words(main + " " + given)) and ("jr" in words(main)) != ("jr" in words(given)):
        return found  # Jr. is not III
    golds, answers = [gold, *_variants(gold)], [answer, *_variants(answer)]
    pairs = [(first, second) for first in golds for second in answers][1:]
    if any(_one_name(first, second).match for first, second in pairs):
        clash = contradiction(main, given)
        return Match(not clash, False, clash or "qualified")
    # What stands in brackets may be the name itself, as in "Myanmar (Burma)", if nothing looser is needed.
    aliases = [*((note, given) for note in notes), *((main, aside) for aside in asides)]
    aliases = [(_ALIAS.sub("", first), _ALIAS.sub("", second)) for first, second in aliases]
    if any(squash(first) and squash(first) == squash(second) for first, second in aliases):
        return Match(True, False, "qualified")
    return found

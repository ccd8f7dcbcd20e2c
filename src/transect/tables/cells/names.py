"""Compare two names. Only equal forms are sure: names that look unlike may be a translation or an alias."""

import re

from rapidfuzz.distance import OSA

from transect.tables.cells.markers import ALTERNATIVE, HEDGE
from transect.tables.cells.places import find_place, is_code_of, surrounds
from transect.tables.cells.romanisation import sounds_alike
from transect.tables.cells.rules import Match
from transect.tables.cells.text import CJK, fold, has_cjk, plain, remembered, split_asides, squash
from transect.tables.cells.words import choice, contradiction, numerals, words

_TITLE = re.compile(
    r"^(?:(?:the|mr|mrs|ms|miss|dr|prof|professor|sir|dame|president|rev|hon|city of|state of|province of|주식회사|株式会社) )+|^株式会社"
)
_COMPANY = re.compile(
    r"(?: (?:inc|incorporated|corp|corporation|co|company|ltd|limited|llc|plc|gmbh|ag|s a|sa|n v|group|phd|ph d|fc|f c)){1,4}$"
    r"|(?<=..) ?(?:集团)?(?:(?:股份)?有限(?:责任)?公司|公司|集团|株式会社|주식회사|그룹|先生|女士|教授|博士|总统|さん|样|氏|대통령|교수|박사|선수|감독| 씨| 님)$"
)
_DIVISION = re.compile(
    r" (?:(?:metropolitan |special )?city|province|prefecture|county|district|municipality|si|do|gu|gun|shi|ken|series)$"
    r"|(?<=..) ?(?:특별자치[시도]|특별시|광역시|[시군구도읍]|特别行政区|自治[区州县]|地区|[省市县区府都州镇]|系列|시리즈|しりーず)$"
)
# Words that make a longer name another thing, and not a fuller name of the same thing.
_DISTINGUISHING = re.compile(
    r"\b(?:north|south|east|west|northern|southern|eastern|western|central|new|old|upper|lower|great|little|state|men|women"
    r"|pro|max|plus|mini|ultra|lite|air|edge|super|ti|xt|xl|se|fe|sport|vice|deputy|assistant|associate|former|acting|semi"
    r"|quarter|anti|ex|supporting|university|college|airport|station|museum|hotel|stadium|bank|school|times|returns|live|remix)\b"
    r"|\+|[东西南北新副前男女]|大学|学院|机场|空港|分[校院馆公]|附属|대학|공항|분교|[남여]자"
)
_BILINGUAL = re.compile(rf"([{CJK}][{CJK}· ]*+)[/ ,-]{{0,3}}([^{CJK}\d]{{3,}})|([^{CJK}\d]{{3,}})([{CJK}][{CJK}· ]*+)")
_PARTS = re.compile(r"[,;/、|\n]| and | & | - ")
_LONGEST = 300


@remembered
def core(name: str) -> tuple[str, str]:
    """A folded name without titles and company forms, and apart from it any suffix such as City or 시."""
    text = _COMPANY.sub("", _TITLE.sub("", fold(name.replace("(주)", " ").replace("(株)", " "))))
    division = _DIVISION.search(text)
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
    reordered = sorted(ours) == sorted(theirs) and numerals(ours) == numerals(theirs)
    return bool(ours) and (reordered or (squash(" ".join(ours)) == squash(" ".join(theirs))) or _rotated(ours, theirs))


def _rotated(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """The family name at the other end, however the given name is split: Bong Joon-ho, Joonho Bong."""
    whole = "".join(second)
    turns = ("".join(first[1:] + first[:1]), "".join(first[-1:] + first[:-1]))
    return len(first) <= 3 and whole.isalpha() and whole in turns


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
    return brief[0] == full[0] and brief not in full and all(char in remaining for char in brief) and len(brief) <= 3


def _initials_fit(short: tuple[str, ...], long: tuple[str, ...]) -> bool:
    """J. Smith for John Smith, or John Glenn for John H. Glenn Jr."""
    short, long = ([word for word in name if word != "jr"] for name in (short, long))  # type: ignore[assignment]
    if not 2 <= len(short) <= len(long) <= 5 or short[-1] != long[-1] or not "".join(long).isascii() or numerals(long):
        return False

    def fits(first: str, second: str) -> bool:
        return first == second or (min(len(first), len(second)) == 1 and first[0] == second[0])

    middle = iter(long[1:-1])
    return fits(short[0], long[0]) and all(any(fits(word, other) for other in middle) for word in short[1:-1])


def _misspelt(gold: str, answer: str) -> bool:
    first, second = words(gold), words(answer)
    ours, theirs = "".join(first), "".join(second)
    shortest = min(len(ours), len(theirs))
    if has_cjk(ours):
        # One character is a whole syllable: only a long name survives losing one.
        return shortest >= 7 and OSA.distance(ours, theirs, score_cutoff=1) <= 1
    allowed = 0 if shortest < 5 else 1 if shortest < 12 else 2
    if OSA.distance(ours, theirs, score_cutoff=allowed) > allowed:
        return False
    if len(first) != len(second):
        return not any(len(word) <= 2 for word in set(first) ^ set(second))
    return all(
        a == b or (max(len(a), len(b)) >= 4 and OSA.distance(a, b) <= (1 if len(a) < 9 else 2))
        for a, b in zip(first, second, strict=True)
    )


def _extends(short: str, long: str) -> bool:
    """Whether one name is the other with words added that do not make it another thing."""
    (brief, _), (full, _) = core(short), core(long)
    few, many = words(brief), words(full)
    if has_cjk(brief):
        brief, full = squash(brief), squash(full)
        ending = full.endswith(brief) and len(brief) >= 3  # the wider place or the owner comes first
        if not (ending or (brief in full and len(brief) >= 4 and 3 * len(brief) >= len(full))):
            return False
        added = full.replace(brief, " ", 1)
        return (ending and len(added) > 3) or not (_DISTINGUISHING.search(added) or re.search(r"\d", added))
    extra = tuple(word for word in many if word not in few)
    if len(few) < 2 or not set(few) < set(many) or 3 * len(few) < len(many):
        return False
    return not (
        _DISTINGUISHING.search(" ".join(extra)) or numerals(extra) or len(many[-1]) == 1 == extra.count(many[-1])
    )


def _variants(name: str) -> list[str]:
    """The other ways in which a cell gives its one name: without its note, and in each of two scripts."""
    main, asides = split_asides(name)
    found = [main] if asides and main else []
    if both := _BILINGUAL.fullmatch(main):
        found += [part for part in both.groups() if part and not _DISTINGUISHING.fullmatch(fold(part))]
    return found


def _located(short: str, long: str) -> bool:
    """Whether a cell is the other name with the places around it: "서울, 대한민국", "中国北京"."""
    parts = [part.strip() for part in (long.split(",") if "," in long else long.split())]
    inner = find_place(short)
    for own, rest in ((parts[0], parts[1:]), (parts[-1], parts[:-1])) if len(parts) > 1 else ():
        if ("," in long or has_cjk(long)) and surrounds(rest[-1], inner) and len(rest) <= 3:
            between = all(surrounds(part, inner) or core(part)[1] or len(rest) == 2 for part in rest[:-1])
            if between and (_same_core(short, own) or (inner and inner == find_place(own))):
                return True
    if has_cjk(long) and len(parts) == 1:
        cuts = range(2, min(len(long) - 1, 9))
        return any(surrounds(long[:cut], inner) and _same_core(short, long[cut:]) for cut in cuts)
    return False


def _one_name(gold: str, answer: str) -> Match:
    if squash(gold) == squash(answer):
        return Match(True, True, "same-text")
    here, there = find_place(gold), find_place(answer)
    if here and there:
        nested = here.country == there.country and here.is_country != there.is_country
        return Match(True, True, "same-place") if here == there else Match(False, not nested, "different-place")
    if (here and is_code_of(answer, here)) or (there and is_code_of(gold, there)):
        return Match(True, False, "same-place")
    if choice(gold) and choice(answer):
        return Match(True, True, "same-choice") if choice(gold) == choice(answer) else Match(False, True, "opposite")
    if _inverted(gold, answer) or _inverted(answer, gold):
        return Match(True, True, "same-name")
    if _same_core(gold, answer):
        return Match(True, False, "same-name")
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
        return Match(False, False, "different-numeral")
    if sounds_alike(core(gold)[0], core(answer)[0]) or sounds_alike(fold(gold), fold(answer)):
        return Match(True, False, "romanised")
    if bool(has_cjk(gold)) != bool(has_cjk(answer)) and not set(first) & set(second):
        return Match(False, False, "other-script")
    if _abbreviates(short, long):
        found = "abbreviation"
    elif len(_PARTS.findall(answer)) > len(_PARTS.findall(gold)) and squash(gold) in map(squash, _PARTS.split(answer)):
        return Match(False, False, "guess-list")
    elif _initials_fit(words(short), words(long)) and not _DISTINGUISHING.search(" ".join(set(first) ^ set(second))):
        found = "abbreviation"
    elif numerals(first) == numerals(second) and _misspelt(gold, answer):
        found = "spelling"
    elif _extends(short, long):
        found = "contained"
    else:
        found = ""
    if (found or set(first) & set(second)) and (clash := contradiction(gold, answer)):
        return Match(False, False, clash)
    return Match(bool(found), False, found or "different-text")


def offers_choice(gold: str, answer: str) -> bool:
    """Whether the answer says "this or that" where the gold does not."""
    return bool(ALTERNATIVE.search(plain(answer))) and not ALTERNATIVE.search(plain(gold))


def compare_names(gold: str, answer: str) -> Match:
    gold, answer = plain(gold), plain(answer)
    if max(len(gold), len(answer)) > _LONGEST:
        return Match(squash(gold) == squash(answer), False, "different-text")
    if offers_choice(gold, answer):
        return Match(False, squash(gold) in map(squash, ALTERNATIVE.split(answer)), "guess-list")
    if HEDGE.search(answer) and not HEDGE.search(gold):
        answer = HEDGE.sub("", answer).strip(" (") or answer
        return _with_variants(gold, answer).doubted()
    return _with_variants(gold, answer)


def _with_variants(gold: str, answer: str) -> Match:
    found = _one_name(gold, answer)
    if found.match or found.sure:
        return found
    (main, notes), (given, asides) = split_asides(gold), split_asides(answer)
    if notes and asides and squash(main) == squash(given):
        # Both tell their subject from a namesake: Georgia (country) is not Georgia (state).
        ours, theirs = " ".join(notes), " ".join(asides)
        agree = (
            bool(has_cjk(ours)) != bool(has_cjk(theirs))
            or _one_name(ours, theirs).match
            or set(words(ours)) <= set(words(theirs))
        )
        return Match(agree, False, "qualified" if agree else "different-text")
    golds, answers = [gold, *_variants(gold)], [answer, *_variants(answer)]
    pairs = [(first, second) for first in golds for second in answers][1:]
    if any(_one_name(first, second).match for first, second in pairs):
        return Match(True, False, "qualified")
    # What stands in brackets may be the name itself, as in "Myanmar (Burma)", if nothing looser is needed.
    aliases = [*((note, given) for note in notes), *((main, aside) for aside in asides)]
    if any(squash(first) and squash(first) == squash(second) for first, second in aliases):
        return Match(True, False, "qualified")
    return found

"""Personal details that rules can find: e-mail addresses, and phone, card and national ID numbers.

Holding back a harmless text costs one candidate and missing a detail breaks a promise, so any long number counts
as personal unless it has the form of a date, an amount or a publication's number.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

import phonenumbers

EMAIL, PHONE, CARD, NATIONAL_ID, LONG_NUMBER = (
    "e-mail address",
    "phone number",
    "card number",
    "ID number",
    "long number",
)


class Detail(NamedTuple):
    kind: str
    mark: str  # its digits, or an address's part before the @

    def __repr__(self) -> str:
        return f"Detail({self.kind})"


_WORDS = {"zero": 0, "oh": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_WORDS |= {"eight": 8, "nine": 9, "o": 0, "l": 1}
_NUMERALS = (
    "공영빵零〇○洞",
    "일一幺壹",
    "이二两贰貳",
    "삼三叁參",
    "사四肆",
    "오五伍",
    "육륙六陆陸",
    "칠七柒",
    "팔八捌",
    "구九玖",
)
_SPELLED = _WORDS | {char: digit for digit, chars in enumerate(_NUMERALS) for char in chars}
_SPELLING = rf"(?<![a-z])(?:{'|'.join(_WORDS)})(?![a-z])|(?<=\d)[ol]{{1,4}}+|[ol]{{1,4}}(?=\d)|[{''.join(_NUMERALS)}]"
_SAID_GAP = r"dash|hyphen|다시|에|의|杠|的|の"
_GAP = r"[\s\-.,·・•/\\_()\[\]~*|+:;=#'、。]"
_SPOKEN = re.compile(rf"(?:(?:\d|{_SPELLING})(?:{_GAP}|{_SAID_GAP}){{0,3}}){{7,}}")
_RUN = re.compile(rf"\+?\d(?:{_GAP}{{0,4}}\d)*")
_DASHES = dict.fromkeys(map(ord, "‐‑‒–—―−ーㅡᅳ─"), "-")

_YEAR, _MONTH, _DAY = r"(?:1[5-9]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}[-./] ?{_MONTH}(?:[-./] ?{_DAY})?|{_DAY}[-./]{_DAY}[-./]{_YEAR}|{_YEAR}(?:[-/]\d\d)?"
_AMOUNT = (
    r"[1-9]\d{0,2}(?:(?:,\d{3}){1,3}(?:,000)*(?:\.\d{1,2})?|(?:[. ]\d{3}){0,3}[. ]000)"
    r"|[1-9]\d{0,3}\.\d{1,2}|0\.\d+|(?!1[3-9]\d{9}\b)[1-9]\d{0,2}0{5,}"
)
_PLAIN = re.compile(rf"(?:{_DATE}|{_AMOUNT}|\d\d?:\d\d(?::\d\d)?)(?!\.?\d)")
_ROUND = re.compile(r"[1-9]\d{0,3}0 ?- ?[1-9]\d{0,3}00|(?:(?:[1-9]|[1-9]\d{0,3}0|[127]5)(?:, |$))+")  # a range, a list
_SMALL = re.compile(r"\d{1,5}(?!\d)")
_LIST_GAP = re.compile(r"[,、。:)\]]\s|\s[(\[]|[、。(~]|\.\s")
# Papers, books, trials, patents, standards and EU acts.
_PUBLISHED = re.compile(
    r"\b10\.\d{4,5}/\S+|(?:isbn(?:-1[03])?|issn|pmid|pmc|arxiv|nct|cve-|patent(?: no\.?)?)[\s:#]{0,3}[\d.,-]{7,17}"
    r"|\b(?:iso|iec) ?\d{3,5}(?:-\d\d?)?:(?:19|20)\d\d|(?<!\d)(?<!\d\W)(?:19|20)\d\d/\d{3,4}(?!\W?\d)"
)

_ID_FORMS = re.compile(
    r"(?<![a-z\d])(?:"
    r"\d\d[01]\d[0-3]\d ?-? ?[1-8] ?[*x●#]{3,}|\d\d[01]\d[0-3]\d ?- ?[*x●#]{3,}"  # Korea, with its end masked
    r"|\d{6}[*x●#]{6,}\d{0,4}x?"  # China, with the birthday masked
    r"|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]"  # United Kingdom
    r"|[a-z]{1,2}\d{6} ?\([\da]\)"  # Hong Kong
    r"|[stfgmxyz]-?\d{7}-?[a-z]|\d{8}-?[a-z]|\d{7}[a-w][a-i]?"  # Singapore, Spain, Ireland
    r"|[a-z]{5}\d{4}[a-z]"  # India
    r"|\d\d\.\d\d\.\d\d-\d{3}\.\d\d"  # Belgium
    r"|[c-y](?=(?:[a-z]*\d){4})(?=\d*[a-z])[\dcfghj-npr-tv-z]{8}"  # Germany, whose cards and passports have no vowels
    r"|[a-z]{6}\d\d[a-z]\d\d[a-z]\d{3}[a-z]|[a-z]{4}\d{6}[hm][a-z]{5}[a-z\d]\d"  # Italy, Mexico
    r"|[a-z]\d{8}|[a-z]{2}\d{7}|[msrdg]\d{3}[a-z]\d{4}"  # passports
    r")(?![a-z\d])"
)
_MASKED = re.compile(
    r"(?:\d{3}[ -]?|[*x●#]{3}[ -]?)[*x●#]{3}[*x●# -]{0,14}\d{4}|\d{4}[ -]?\d\d[*x●#]{2}[*x●# -]{4,9}\d{4}"
)
_ID_CUE = (
    r"\bssn\b|social security|passport|national id|\bid (?:number|no|card)|주민|여권|외국인 ?등록|身份[证證]|[护護]照"
)
_PHONE_CUE = (
    r"phone|\btel\b|\bcall\b|mobile|\bcell\b|\bfax\b|whatsapp|\bqq|"
    r"전화|연락|휴대폰|핸드폰|[电電][话話]|手[机機]|微信|携帯"
)
_CUES = {PHONE: re.compile(_PHONE_CUE), NATIONAL_ID: re.compile(_ID_CUE)}
_LOCAL_PHONE = re.compile(r"\d{3,4}[-. ]\d{4}|\d\d(?:[-. ]\d\d){3}")
_REGIONS = ("US", "KR", "CN", "GB", "JP", "TW", "HK", "IN", "FR", "DE", "BR")

# `readable` has made a hyphen of the long vowel in the Japanese word.
_AT = re.compile(r"\s*(?:[(\[{<]\s*(?:at|@)\s*[)\]}>]|[_-]at[_-]|골뱅이|艾特|小老鼠|アットマ-ク|\barroba\b)\s*")
_DOT = re.compile(
    r"\s*(?:[(\[{<]\s*(?:dot|\.)\s*[)\]}>]|[_-]dot[_-]|\bdot\b|(?<=[a-z\d ])[점닷쩜点點。](?= ?[a-z컴넷]))\s*"
)
_HOSTS = (
    r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|proton|naver|daum|hanmail|kakao|nate|qq|163|126|sina|foxmail"
    r"|docomo|ezweb|softbank|gmx)"
)
_SAID_HOSTS = {"지메일": "gmail", "네이버": "naver", "한메일": "hanmail", "닷컴": ".com", "닷넷": ".net", "컴": "com"}
_ENDINGS = r"(?:com|net|org|edu|gov|info|io|co|ac|me|kr|cn|jp|tw|hk|uk|de|fr|example|test)"
_NAME = r"([a-z\d][a-z\d._%+-]{0,63}|\w{1,64})"
_ADDRESSES = (
    re.compile(rf"{_NAME}\"?@(?:[\w-]{{1,63}}\.){{1,5}}[^\W\d_]{{2}}"),
    re.compile(rf"{_NAME} ?@ ?{_HOSTS}"),
    re.compile(rf"{_NAME} ?@ ?(?:[a-z\d-]{{1,63}} ?\. ?){{1,5}}{_ENDINGS}(?![a-z])"),
    re.compile(rf"{_NAME}(?: at |[#★☆●◆■◎※]| ?앳 ?|(?<=\d) ?at ?){_HOSTS} ?\. ?[a-z]{{2}}"),
    re.compile(rf"(?:mail|contact|reach|write to)\b.{{0,20}} {_NAME} at [a-z\d-]{{1,63}}\.[a-z]{{2}}"),
    re.compile(r"([a-z]{1,30}[._\d][a-z\d._]{1,40})(?: at |[#★☆●◆■◎※])[a-z\d-]{1,63}\.[a-z]{2}"),
)
_SAID_ADDRESS = re.compile(rf"{_NAME} at [a-z\d.-]{{1,63}} ?[(\[{{ ]dot\W{{1,2}}{_ENDINGS}\b")
_SPACED_LETTERS = re.compile(r"(?<!\S)(?:\S ){4,}\S(?!\S)")


def readable(text: str) -> str:
    """The text in lower case, with one form for each character, and with spelled-out runs of digits as digits."""
    text = unicodedata.normalize("NFKC", html.unescape(unquote(text))).casefold().translate(_DASHES)
    text = "".join(
        str(unicodedata.digit(char, char)) for char in text if unicodedata.category(char) not in ("Cf", "Mn", "Me")
    )
    return _SPOKEN.sub(_in_digits, " ".join(text.split()))


def digit_runs(text: str) -> list[str]:
    """The digits of each stretch of a `readable` text that only separators interrupt."""
    return [_digits(run) for run in _RUN.findall(text)]


def find_details(text: str) -> list[Detail]:
    text = readable(text)
    found = [*_addresses(text), *_numbers(text)]
    found += [Detail(NATIONAL_ID, _digits(form)) for form in _ID_FORMS.findall(_PUBLISHED.sub("!", text))]
    found += [Detail(LONG_NUMBER, _digits(form)) for form in _MASKED.findall(text)]
    return list(dict.fromkeys(found))


def _in_digits(run: re.Match[str]) -> str:
    # One numeral after a number is more often a particle or a counter, as in 1,000,000이.
    core = re.sub(rf"(?<=\d)[{''.join(_NUMERALS)}]\W*$", "", run[0])
    core = re.sub(rf"(?<=\d)(?<!\d{{3}})일|(?:{_SAID_GAP})\W*$", "!", core) if _digits(core) else core
    spelt = re.sub(_SPELLING, lambda word: "".join(str(_SPELLED[part]) for part in _parts(word[0])), core)
    return re.sub(_SAID_GAP, "-", spelt) + ("" if core == run[0] else "!")


def _parts(word: str) -> list[str]:
    return [word] if word in _SPELLED else list(word)


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def _addresses(text: str) -> Iterator[Detail]:
    text = _SPACED_LETTERS.sub(lambda run: run[0].replace(" ", ""), text)
    names = _SAID_ADDRESS.findall(text)
    for said, written in _SAID_HOSTS.items():
        text = text.replace(said, written)
    text = _DOT.sub(".", _AT.sub("@", text))
    for pattern in _ADDRESSES if re.search("[@#앳★☆●◆■◎※]|at", text) else ():
        names += pattern.findall(text)
    return (Detail(EMAIL, name) for name in names)


def _numbers(text: str) -> Iterator[Detail]:
    text = _PUBLISHED.sub("!", text)
    for run in _RUN.finditer(text):
        digits, before = _digits(run[0]), text[max(run.start() - 30, 0) : run.start()]
        if len(digits) < 7 or _is_plain(run[0]):
            continue
        cued = next((kind for kind, cue in _CUES.items() if cue.search(before)), "")
        if kind := _kind(run[0], digits) or cued or (LONG_NUMBER if len(digits) >= 9 else ""):
            yield Detail(kind, digits)


def _is_plain(run: str) -> bool:
    """Whether a run is only dates, amounts, and small numbers that a list's punctuation sets apart."""
    if _ROUND.fullmatch(run):
        return True
    at = small = 0
    while at < len(run):
        if plain := _PLAIN.match(run, at):
            at = plain.end()
        elif number := _SMALL.match(run, at):
            before, after = re.search(r"\D*$", run[:at]), re.match(r"\D*", run[number.end() :])
            apart = all(not gap or not gap[0] or _LIST_GAP.search(gap[0]) for gap in (before, after))
            if (not apart and (small or len(number[0]) > 2)) or number[0].startswith("0"):
                return False
            at, small = number.end(), small + len(number[0])
        else:
            return False
        while at < len(run) and not run[at].isdigit():
            at += 1
    return small < 9


def _kind(run: str, digits: str) -> str:
    if re.fullmatch(r"\d\d[01]\d[0-3]\d[1-8]\d{6}|[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d\d{3,4}", digits):
        return NATIONAL_ID  # Korea, China
    if re.fullmatch(r"\d{3}-\d\d-\d{4}", run):
        return NATIONAL_ID  # United States
    if 13 <= len(digits) <= 19 and _passes_luhn(digits):
        return CARD
    if _LOCAL_PHONE.fullmatch(run) or (len(digits) <= 15 and (run != digits or len(digits) >= 9) and _is_phone(run)):
        return PHONE
    return ""


def _passes_luhn(digits: str) -> bool:
    return not sum(sum(divmod(int(digit) * (1 + at % 2), 10)) for at, digit in enumerate(reversed(digits))) % 10


def _is_phone(run: str) -> bool:
    for region in _REGIONS:
        try:
            if phonenumbers.is_valid_number(phonenumbers.parse(run, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False

"""Find personally identifiable information (PII) by rule: e-mail addresses, and phone, card and national ID numbers.

Holding back a harmless text costs one candidate, while a miss leaks a user's data. So any long number counts as PII
unless it has the form of a date, an amount or a publication's number. The words are in the `[pii]` section of each
file in `cells/languages/`, and those of all languages always apply.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

import phonenumbers

from transect.build.language import ALL_LANGUAGES, any_language_pattern
from transect.cells.lexicon import fill_pattern

# The kinds of PII. The rewriting model is told which kind was found.
EMAIL = "e-mail address"
PHONE = "phone number"
CARD = "card number"
NATIONAL_ID = "ID number"
LONG_NUMBER = "long number"


class PiiMatch(NamedTuple):
    """One piece of PII. Its repr hides the value, so that no traceback or log shows it."""

    kind: str
    value: str  # a number's digits, or the part of an address before the @

    def __repr__(self) -> str:
        return f"PiiMatch({self.kind})"


def find_pii(text: str) -> list[PiiMatch]:
    """Each distinct piece of PII in the text, however it is spelt."""
    text = normalise(text)
    without_publications = _PUBLICATION.sub("!", text)
    found = [*_email_addresses(text), *_numbers(without_publications)]
    found += [PiiMatch(NATIONAL_ID, _digits(form)) for form in _ID_FORMS.findall(without_publications)]
    found += [PiiMatch(LONG_NUMBER, _digits(form)) for form in _MASKED_NUMBER.findall(text)]
    return list(dict.fromkeys(found))


def normalise(text: str) -> str:
    """The text in lower case, with one form for each character, and with spelled-out runs of digits as digits."""
    text = unicodedata.normalize("NFKC", html.unescape(unquote(text))).casefold().translate(_DASHES)
    text = "".join(
        str(unicodedata.digit(char, char)) for char in text if unicodedata.category(char) not in ("Cf", "Mn", "Me")
    )
    return _SPELLED_RUN.sub(_to_digits, " ".join(text.split()))


def digit_runs(text: str) -> list[str]:
    """The digits of each run of a normalised text in which only separators stand between digits."""
    return [_digits(run) for run in _DIGIT_RUN.findall(text)]


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(fill_pattern(template, ALL_LANGUAGES))


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


# ---- Digits that are spelled out. A "!" put in the text ends a run of digits. ----

_DASHES = dict.fromkeys(map(ord, "‐‑‒–—―−ーㅡᅳ─"), "-")
_SEPARATOR = r"[\s\-.,·・•/\\_()\[\]~*|+:;=#'、。]"
_DIGIT_RUN = re.compile(rf"\+?\d(?:{_SEPARATOR}{{0,4}}\d)*")
_DIGIT_VALUES = {"o": 0, "l": 1} | ALL_LANGUAGES.numbers("pii.digit_words") | ALL_LANGUAGES.numbers("pii.numerals")
_SPELLED_DIGIT = _pattern(
    r"(?<![a-z])(?:<pii.digit_words>|o|l)(?![a-z])"
    r"|(?<=\d)[ol]{1,4}+|[ol]{1,4}(?=\d)"  # letters that look like 0 and 1
    r"|<pii.numerals>"
)
_SPELLED_DASH = _pattern("<pii.dashes>")
_SPELLED_RUN = re.compile(rf"(?:(?:\d|{_SPELLED_DIGIT.pattern})(?:{_SEPARATOR}|{_SPELLED_DASH.pattern}){{0,3}}){{7,}}")
_LAST_NUMERAL = _pattern(r"(?<=\d)<pii.numerals>\W*$")
_NOT_PART_OF_RUN = _pattern(r"(?<=\d)(?<!\d{3})<pii.day_units>|<pii.dashes>\W*$")


def _to_digits(run: re.Match[str]) -> str:
    # One numeral after a number is more often a particle or a counter, as in 1,000,000이.
    text = _LAST_NUMERAL.sub("", run[0])
    if _digits(text):
        text = _NOT_PART_OF_RUN.sub("!", text)
    in_digits = _SPELLED_DASH.sub("-", _SPELLED_DIGIT.sub(_digit_value, text))
    return in_digits if text == run[0] else f"{in_digits}!"


def _digit_value(spelled: re.Match[str]) -> str:
    parts = [spelled[0]] if spelled[0] in _DIGIT_VALUES else list(spelled[0])
    return "".join(str(_DIGIT_VALUES[part]) for part in parts)


# ---- E-mail addresses ----

_AT_SIGN = _pattern(
    r"\s*(?:[(\[{<]\s*(?:<pii.at>|@)\s*[)\]}>]|[_-]<pii.at>[_-]|" + any_language_pattern("pii.at_patterns") + r")\s*"
)
_DOT_SIGN = _pattern(
    r"\s*(?:[(\[{<]\s*(?:<pii.dot>|\.)\s*[)\]}>]|[_-]<pii.dot>[_-]|\b<pii.dot>\b"
    r"|(?<=[a-z\d ])(?:<pii.dot_characters>|。)(?= ?(?:[a-z]|<pii.domain_endings>)))\s*"
)
_MAIL_HOSTS = (
    r"(?:gmail|googlemail|yahoo|hotmail|outlook|icloud|proton|naver|daum|hanmail|kakao|nate|qq|163|126|sina|foxmail"
    r"|docomo|ezweb|softbank|gmx)"
)
_DOMAIN_ENDINGS = r"(?:com|net|org|edu|gov|info|io|co|ac|me|kr|cn|jp|tw|hk|uk|de|fr|example|test)"
_USER = r"([a-z\d][a-z\d._%+-]{0,63}|\w{1,64})"
_AT_SUBSTITUTE = "[#★☆●◆■◎※]"
_ANY_AT = _pattern(f"@|{_AT_SUBSTITUTE}|<pii.at+pii.at_syllables>")
# In each, the one group is the part before the @.
_ADDRESSES = tuple(
    map(
        _pattern,
        (
            rf"{_USER}\"?@(?:[\w-]{{1,63}}\.){{1,5}}[^\W\d_]{{2}}",  # jo@example.org
            rf"{_USER} ?@ ?{_MAIL_HOSTS}",  # jo @ gmail
            rf"{_USER} ?@ ?(?:[a-z\d-]{{1,63}} ?\. ?){{1,5}}{_DOMAIN_ENDINGS}(?![a-z])",  # jo @ example . org
            rf"{_USER}(?: <pii.at> |{_AT_SUBSTITUTE}| ?<pii.at_syllables> ?|(?<=\d) ?<pii.at> ?)"
            rf"{_MAIL_HOSTS} ?\. ?[a-z]{{2}}",  # jo at gmail.com
            rf"<pii.email_cues>\b.{{0,20}} {_USER} <pii.at> [a-z\d-]{{1,63}}\.[a-z]{{2}}",  # mail jo at example.org
            r"([a-z]{1,30}[._\d][a-z\d._]{1,40})"
            rf"(?: <pii.at> |{_AT_SUBSTITUTE})[a-z\d-]{{1,63}}\.[a-z]{{2}}",  # jo.king at example.org
        ),
    )
)
_SPELLED_ADDRESS = _pattern(rf"{_USER} <pii.at> [a-z\d.-]{{1,63}} ?[(\[{{ ]<pii.dot>\W{{1,2}}{_DOMAIN_ENDINGS}\b")
_SPACED_LETTERS = re.compile(r"(?<!\S)(?:\S ){4,}\S(?!\S)")


def _email_addresses(text: str) -> Iterator[PiiMatch]:
    text = _SPACED_LETTERS.sub(lambda run: run[0].replace(" ", ""), text)
    users = _SPELLED_ADDRESS.findall(text)
    for spelled, written in ALL_LANGUAGES.meanings("pii.domains").items():
        text = text.replace(spelled, written)
    text = _DOT_SIGN.sub(".", _AT_SIGN.sub("@", text))
    if _ANY_AT.search(text):
        users += [user for pattern in _ADDRESSES for user in pattern.findall(text)]
    return (PiiMatch(EMAIL, user) for user in users)


# ---- Phone, card and ID numbers ----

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
_MASKED_NUMBER = re.compile(
    r"(?:\d{3}[ -]?|[*x●#]{3}[ -]?)[*x●#]{3}[*x●# -]{0,14}\d{4}|\d{4}[ -]?\d\d[*x●#]{2}[*x●# -]{4,9}\d{4}"
)
# Words before a number that say what it is.
_CUES = {
    PHONE: re.compile(any_language_pattern("pii.phone_cue_patterns")),
    NATIONAL_ID: re.compile(any_language_pattern("pii.id_cue_patterns")),
}
_LOCAL_PHONE = re.compile(r"\d{3,4}[-. ]\d{4}|\d\d(?:[-. ]\d\d){3}")
_PHONE_REGIONS = ("US", "KR", "CN", "GB", "JP", "TW", "HK", "IN", "FR", "DE", "BR")


def _numbers(text: str) -> Iterator[PiiMatch]:
    for run in _DIGIT_RUN.finditer(text):
        digits = _digits(run[0])
        if len(digits) < 7 or _is_harmless(run[0]):
            continue
        before = text[max(run.start() - 30, 0) : run.start()]
        kind = _kind_by_form(run[0], digits) or next((kind for kind, cue in _CUES.items() if cue.search(before)), "")
        if kind or len(digits) >= 9:
            yield PiiMatch(kind or LONG_NUMBER, digits)


def _kind_by_form(run: str, digits: str) -> str:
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
    for region in _PHONE_REGIONS:
        try:
            if phonenumbers.is_valid_number(phonenumbers.parse(run, region)):
                return True
        except phonenumbers.NumberParseException:
            continue
    return False


# ---- Numbers that are not PII ----

_YEAR, _MONTH, _DAY = r"(?:1[5-9]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = rf"{_YEAR}[-./] ?{_MONTH}(?:[-./] ?{_DAY})?|{_DAY}[-./]{_DAY}[-./]{_YEAR}|{_YEAR}(?:[-/]\d\d)?"
_AMOUNT = (
    r"[1-9]\d{0,2}(?:(?:,\d{3}){1,3}(?:,000)*(?:\.\d{1,2})?|(?:[. ]\d{3}){0,3}[. ]000)"
    r"|[1-9]\d{0,3}\.\d{1,2}|0\.\d+|(?!1[3-9]\d{9}\b)[1-9]\d{0,2}0{5,}"
)
_DATE_AMOUNT_OR_TIME = re.compile(rf"(?:{_DATE}|{_AMOUNT}|\d\d?:\d\d(?::\d\d)?)(?!\.?\d)")
# A range or a list of round numbers.
_ROUND_NUMBERS = re.compile(r"[1-9]\d{0,3}0 ?- ?[1-9]\d{0,3}00|(?:(?:[1-9]|[1-9]\d{0,3}0|[127]5)(?:, |$))+")
_SMALL_NUMBER = re.compile(r"\d{1,5}(?!\d)")
_LIST_PUNCTUATION = re.compile(r"[,、。:)\]]\s|\s[(\[]|[、。(~]|\.\s")
# Papers, books, trials, patents, standards and EU acts.
_PUBLICATION = re.compile(
    r"\b10\.\d{4,5}/\S+|(?:isbn(?:-1[03])?|issn|pmid|pmc|arxiv|nct|cve-|patent(?: no\.?)?)[\s:#]{0,3}[\d.,-]{7,17}"
    r"|\b(?:iso|iec) ?\d{3,5}(?:-\d\d?)?:(?:19|20)\d\d|(?<!\d)(?<!\d\W)(?:19|20)\d\d/\d{3,4}(?!\W?\d)"
)


def _is_harmless(run: str) -> bool:
    """Whether a run of digits is only dates, amounts, times, and a few small numbers in a list."""
    if _ROUND_NUMBERS.fullmatch(run):
        return True
    position = small_digits = 0
    while position < len(run):
        number = _DATE_AMOUNT_OR_TIME.match(run, position)
        if not number:
            number = _SMALL_NUMBER.match(run, position)
            if not number or not _is_harmless_small_number(run, number, is_first=not small_digits):
                return False
            small_digits += len(number[0])
        position = number.end()
        while position < len(run) and not run[position].isdigit():
            position += 1
    return small_digits < 9


def _is_harmless_small_number(run: str, number: re.Match[str], *, is_first: bool) -> bool:
    """A run may have one number of two digits anywhere. Any other must be set apart by a list's punctuation."""
    if number[0].startswith("0"):
        return False
    if is_first and len(number[0]) <= 2:
        return True
    before, after = re.split(r"\d", run[: number.start()])[-1], re.split(r"\d", run[number.end() :])[0]
    return all(not gap or _LIST_PUNCTUATION.search(gap) for gap in (before, after))

"""Text as search terms. Chinese, Japanese and Korean become overlapping pairs of characters, needing no dictionary."""

import re
import unicodedata
from collections.abc import Sequence

from transect.web.pages.passages import without_links

_CJK = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_RUNS = re.compile(f"([{_CJK}]+)|([^\\W_{_CJK}]+)")
_ONE_CJK = re.compile(f"[{_CJK}]")
_TABLE_RULE = re.compile(r"^[|: -]+$|^#+ ", re.MULTILINE)
_SNIPPET = 240


def normal(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def index_terms(text: str) -> str:
    """Each run ends with its last character alone, so that every character starts some term."""
    terms = []
    for run, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        terms += [word] if word else [run[at : at + 2] for at in range(len(run))]
    return " ".join(terms)


def query_terms(query: str) -> list[str]:
    terms = []
    for run, word in _RUNS.findall(normal(query)):
        terms += [word] if word else [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return list(dict.fromkeys(terms))


def match_expression(terms: Sequence[str]) -> str:
    """FTS5 syntax for any of the terms. They hold only letters and digits, so no query is read as syntax."""
    return " OR ".join(f'"{term}"*' if _ONE_CJK.fullmatch(term) else f'"{term}"' for term in terms)


def snippet(text: str, terms: Sequence[str]) -> str:
    """The stretch of a page that holds most of the terms, the page's rarer ones counting for more."""
    text = without_links(text)
    lowered = text.lower()
    places: list[tuple[int, str]] = []
    weights = {}  # whole numbers, so that a running sum stays exact
    for term in terms:
        at, count = lowered.find(term), 0
        while at >= 0 and count < 20:
            places.append((at, term))
            at, count = lowered.find(term, at + len(term)), count + 1
        weights[term] = 1000 + 1000 // (count or 1)
    places.sort()
    inside = dict.fromkeys(terms, 0)
    best = score = start = first = 0
    for at, term in places:
        score += 0 if inside[term] else weights[term]
        inside[term] += 1
        while at - places[first][0] > _SNIPPET - 60:
            left = places[first][1]
            inside[left] -= 1
            score -= 0 if inside[left] else weights[left]
            first += 1
        if score > best:
            best, start = score, places[first][0]
    start = _edge(text, max(start - 40, 0), start)
    end = start + _SNIPPET
    end = _edge(text, end, end + 30) if end < len(text) else end
    shown = " ".join(_TABLE_RULE.sub("", text[start:end]).split())
    return ("… " if start else "") + shown + (" …" if end < len(text) else "")


def _edge(text: str, low: int, high: int) -> int:
    """Where to cut so as not to split a word or a number, which would show a value that the page does not hold."""
    while 0 < low < min(high, len(text)) and not (text[low - 1].isspace() or _ONE_CJK.match(text[low - 1])):
        low += 1
    return low

"""Tokenising text for search. Chinese, Japanese and Korean become character bigrams, which need no dictionary."""

import re
import unicodedata
from collections.abc import Sequence

from transect.web.pages.passages import without_links

_CJK = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_RUNS = re.compile(f"([{_CJK}]+)|([^\\W_{_CJK}]+)")
_ONE_CJK = re.compile(f"[{_CJK}]")
_TABLE_RULE = re.compile(r"^[|: -]+$|^#+ ", re.MULTILINE)
_SNIPPET_LENGTH = 240


def normalise(text: str) -> str:
    """A text without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def index_terms(text: str) -> str:
    """A text's terms. Each CJK run ends with its last character alone, so that every character starts a term."""
    terms = []
    for run, word in _RUNS.findall(unicodedata.normalize("NFKC", text).casefold()):
        terms += [word] if word else [run[position : position + 2] for position in range(len(run))]
    return " ".join(terms)


def query_terms(query: str) -> list[str]:
    """A query's distinct terms."""
    terms = []
    for run, word in _RUNS.findall(normalise(query)):
        terms += [word] if word else [run[position : position + 2] for position in range(max(len(run) - 1, 1))]
    return list(dict.fromkeys(terms))


def match_expression(terms: Sequence[str]) -> str:
    """FTS5 syntax for any of the terms. They hold only letters and digits, so no query is read as syntax."""
    return " OR ".join(f'"{term}"*' if _ONE_CJK.fullmatch(term) else f'"{term}"' for term in terms)


def snippet(text: str, terms: Sequence[str]) -> str:
    """The stretch of a page that holds most of the terms. Terms that are rarer in the page count for more."""
    text = without_links(text)
    start = _best_window(text.lower(), terms)
    start = _word_boundary(text, max(start - 40, 0), start)
    end = start + _SNIPPET_LENGTH
    end = _word_boundary(text, end, end + 30) if end < len(text) else end
    shown = " ".join(_TABLE_RULE.sub("", text[start:end]).split())
    return ("… " if start else "") + shown + (" …" if end < len(text) else "")


def _best_window(text: str, terms: Sequence[str]) -> int:
    """Where the window with the greatest weight of distinct terms starts."""
    positions = {term: _first_positions(text, term) for term in terms}
    weights = {term: 1000 + 1000 // (len(found) or 1) for term, found in positions.items()}  # integers add up exactly
    occurrences = sorted((position, term) for term, found in positions.items() for position in found)
    in_window = dict.fromkeys(terms, 0)
    best_score = score = best_start = first = 0
    for position, term in occurrences:
        score += 0 if in_window[term] else weights[term]
        in_window[term] += 1
        while position - occurrences[first][0] > _SNIPPET_LENGTH - 60:
            dropped = occurrences[first][1]
            in_window[dropped] -= 1
            score -= 0 if in_window[dropped] else weights[dropped]
            first += 1
        if score > best_score:
            best_score, best_start = score, occurrences[first][0]
    return best_start


def _first_positions(text: str, term: str, most: int = 20) -> list[int]:
    positions: list[int] = []
    position = text.find(term)
    while position >= 0 and len(positions) < most:
        positions.append(position)
        position = text.find(term, position + len(term))
    return positions


def _word_boundary(text: str, low: int, high: int) -> int:
    """Where to cut so as not to split a word or a number, which would show a value that the page does not hold."""
    while 0 < low < min(high, len(text)) and not (text[low - 1].isspace() or _ONE_CJK.match(text[low - 1])):
        low += 1
    return low

"""Find an answer that holds the gold only because it lists several candidates: "A B C", "A and B", "A (B)".

A candidate is another gold value of the column, or something of the same form as the gold.
"""

from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz.distance import Indel

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.lists import finer_items, items
from transect.cells.match.name_rules import compare_bare_names
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.match.places import find_place, surrounds
from transect.cells.parse.words import tokens, words
from transect.cells.text import HANGUL, fold, has_cjk, plain, split_asides, squash

_SEPARATOR = word_pattern(
    r"[()\[\]?]| (?:<lists.and+lists.conjunctions>|&|\+) "
    r"|<lists.unspaced_conjunctions>|(?<![ぁ-ん])<lists.kana_conjunctions>(?![ぁ-ん])"
)
_ANY_SEPARATOR = lazy(r"[\s,;/、·]+")
_PROPER_NAME = lazy(r"[^\W\d]{2}[^\W\d]+(?:[ -][^\W\d]{2,}){0,2}")
_TOWN = word_pattern(r"\w{1,5}(<places.divisions>)")
_POSTS = word_pattern("<people.posts+people.ambiguous_posts>{1,2}")
_PUNCTUATION = lazy(r"[,;:/(]")
_HANGUL = lazy(f"[{HANGUL}]")


class ColumnValues:
    """The gold values of a column, indexed so that those inside an answer are found quickly."""

    def __init__(self, values: Iterable[str], lexicon: Lexicon) -> None:
        self._texts: dict[tuple[str, ...], str] = {}
        self._lengths: defaultdict[str, set[int]] = defaultdict(set)  # of the values that begin with each token
        for value in sorted(set(values)):
            for form in (value, split_asides(plain(value))[0]):
                if own := tokens(form, lexicon):
                    self._texts.setdefault(own, form)
                    self._lengths[own[0]].add(len(own))

    def inside(self, answer: tuple[str, ...]) -> list[tuple[tuple[str, ...], str]]:
        """The values that stand in an answer, as tokens and as text: from left to right, the longest at each place."""
        found, at = [], 0
        while at < len(answer):
            pieces = (answer[at : at + length] for length in self._lengths.get(answer[at], ()))
            own = max((piece for piece in pieces if piece in self._texts), key=len, default=())
            if own:
                found.append((own, self._texts[own]))
            at += len(own) or 1
        return found


def adds_column_values(gold: str, answer: str, column: ColumnValues, lexicon: Lexicon) -> bool:
    """Whether half or more of what an answer adds to the gold is other values of the column."""
    wanted, given = set(tokens(gold, lexicon)), tokens(answer, lexicon)
    added = sum(token not in wanted for token in given)
    found = column.inside(given) if added else []
    if not found or found[0][0] == given:  # one value is no list, whatever other values it holds
        return False
    rivals = [own for own, text in found if not wanted.issuperset(own) and not _says_more_about(gold, text, lexicon)]
    return 2 * sum(token not in wanted for own in rivals for token in own) >= added


def _says_more_about(gold: str, other: str, lexicon: Lexicon) -> bool:
    """Whether a text is another name of the gold, or a place around it."""
    gold, other = plain(gold), plain(other)
    if has_cjk(gold) and len(other) == 1 < len(gold):
        return True  # one character is part of too many words
    if find_place(other, lexicon) and surrounds(other, find_place(gold, lexicon), lexicon):
        return True
    found = compare_bare_names(gold, other, lexicon)
    return found.match and found.sure


def adds_values_of_same_form(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Whether an answer gives the gold beside something that could as well be the value."""
    gold, answer = plain(gold), plain(answer)
    if len(answer) <= len(gold) or "(" in gold:
        return False
    parts = [part.strip(" ,") for part in _SEPARATOR(lexicon).split(answer) if part.strip(" ,")]
    splits = [parts]
    if has_cjk(gold):
        splits.append([word for part in parts for word in _ANY_SEPARATOR.split(part)])
        if "(" not in answer:
            splits.append(_ANY_SEPARATOR.split(answer))  # 사과 only ends like "and"
    for split in splits:
        others = [part for part in split if squash(part) != squash(gold)]
        if len(others) < len(split) and any(_is_rival(gold, other, others, lexicon) for other in others):
            return True
    return _joins_two_values(gold, answer, lexicon) or _is_run_of_names(gold, answer, lexicon)


def _is_rival(gold: str, other: str, others: list[str], lexicon: Lexicon) -> bool:
    """Whether one of the things beside the gold has its form, and is not another way to write it."""
    if has_cjk(gold) != has_cjk(other) or bool(_HANGUL.search(gold)) != bool(_HANGUL.search(other)):
        return False
    if _POSTS(lexicon).fullmatch(other):
        return False
    place, other_place = find_place(gold, lexicon), find_place(other, lexicon)
    if other_place and not place and _form(gold, lexicon) != "person" and len(others) > 2:
        return True
    if surrounds(other, place, lexicon) or compare_bare_names(gold, other, lexicon).match:
        return False
    if place and other_place:
        return not surrounds(gold, other_place, lexicon)
    form = _form(gold, lexicon)
    if form and form == _form(other, lexicon):
        return has_cjk(gold) or Indel.normalized_similarity(fold(gold), fold(other)) < 0.6  # not Kiev beside Kyiv
    if not has_cjk(gold) or len(other) == 1:
        return False
    # Beside a person, one word as long as the name is more likely a team or a title.
    candidates = [each for each in others if len(each) == len(gold) or (form != "person" and len(each) > 1)]
    is_in_a_run = gold.isalpha() and sum(map(str.isalpha, candidates)) > 1
    return gold[-2:] == other[-2:] or (is_in_a_run and len(other) == len(gold))


@cached_per_lexicon
def _form(name: str, lexicon: Lexicon) -> str:
    """What a name looks like: a person's, a division's with some ending, or so many capitalised words. Else ""."""
    if has_cjk(name):
        if name in lexicon.word_set("places.towns"):
            return "town"
        if len(name) > 2 and (town := _TOWN(lexicon).fullmatch(name)):
            return town[1]
        is_person = is_cjk_personal_name(name, lexicon) and (len(name) == 3 or not _HANGUL.search(name))
        return "person" if is_person and not name.endswith(lexicon.words("people.not_name_endings")) else ""
    return f"{len(name.split())} words" if _PROPER_NAME.fullmatch(name) and name.istitle() else ""


def _joins_two_values(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Red in "red and green": "and" joins it to something about as long."""
    parts = finer_items(answer, lexicon)
    others = [part for part in parts if squash(part) != squash(gold)]
    if len(items(answer, lexicon)) > 1 or len(others) == len(parts):
        return False
    return any(abs(len(tokens(other, lexicon)) - len(tokens(gold, lexicon))) <= 1 for other in others)


def _is_run_of_names(gold: str, answer: str, lexicon: Lexicon) -> bool:
    """Oslo in "Oslo Bergen Molde": nothing but capitalised words, and enough of them for a second such name."""
    own, given = fold(gold), fold(answer)
    if has_cjk(gold) or not given.replace(" ", "").isalpha() or f" {own} " not in f" {given} ":
        return False
    if not gold[0].isupper() or not all(word[0].isupper() for word in answer.split()) or _PUNCTUATION.search(answer):
        return False
    rest, place = f" {given} ".replace(f" {own} ", " ", 1).strip(), find_place(gold, lexicon)
    if other := find_place(rest, lexicon):
        return bool(place) and not surrounds(rest, place, lexicon) and not surrounds(gold, other, lexicon)
    return len(words(rest, lexicon)) >= max(len(words(gold, lexicon)), 2)  # one more word is often a fuller name

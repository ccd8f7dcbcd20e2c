"""A Korean, Chinese or Japanese name with a title or a post: 김민수 교수, 市长张伟, 山田太郎さん."""

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.match.places import find_place
from transect.cells.result import Match, Rule
from transect.cells.text import HAN, fold, has_cjk

_MAX_TITLE = 24  # characters, with the body that the post belongs to
_POST = "<people.posts+people.ambiguous_posts>"
_ENDS_IN_POST = word_pattern(rf"{_POST}$")
_POSTS = word_pattern(rf"{_POST}{{1,2}}")
_HAS_POST = word_pattern(_POST)
_ONLY_TITLES = word_pattern(r"(?:<people.before_posts+people.posts> ?){1,3}")
_NO_PERSON = word_pattern(r"(?:<names.organisation_endings>|<places.town_endings>(?<=...))$")
_RELATIVE = word_pattern("<people.relatives>")
_WITHOUT_LAST_POST = word_pattern(rf"(.{{2,}}?) ?(?:<people.before_posts> ?)?{_POST}")
_HAN_NAME = lazy(f"[{HAN}]{{3,5}}")


def compare_titled(gold: str, answer: str, lexicon: Lexicon) -> Match | None:
    """None unless the two are one name, with a title in one of them or in both."""
    first, second = fold(gold), fold(answer)
    if not (_has_title(first, lexicon) or _has_title(second, lexicon)):
        return None
    short, long = sorted((first, second), key=len)
    if title := _added_title(short, long, lexicon):
        return _name_with_title(short, title, lexicon)
    for one, other in ((short, long), (long, short)):  # each has a title of its own
        bare = _WITHOUT_LAST_POST(lexicon).fullmatch(one)
        if bare and is_cjk_personal_name(bare[1], lexicon) and (title := _added_title(bare[1], other, lexicon)):
            return _name_with_title(bare[1], title, lexicon).doubted()
    return Match(False, False, Rule.NAMESAKE) if _are_similar_people(first, second, lexicon) else None


def _are_similar_people(first: str, second: str, lexicon: Lexicon) -> bool:
    """김민수 교수 and 김민서 교수: a shared title must not make two names look alike."""
    ours, theirs = (
        bare[1] if (bare := _WITHOUT_LAST_POST(lexicon).fullmatch(name)) else name for name in (first, second)
    )
    are_people = all(is_cjk_personal_name(name, lexicon) and not find_place(name, lexicon) for name in (ours, theirs))
    return are_people and ours != theirs and ours[0] == theirs[0]


@cached_per_lexicon
def _has_title(folded: str, lexicon: Lexicon) -> bool:
    if not has_cjk(folded):
        return False
    return bool(_HAS_POST(lexicon).search(folded)) or folded.partition(" ")[0] in lexicon.word_set(
        "people.before_posts"
    )


def _added_title(name: str, cell: str, lexicon: Lexicon) -> str:
    """What a cell adds before and after a name, if that is a title. Otherwise ""."""
    before, found, after = cell.partition(name if name in cell else name.replace(" ", ""))
    if not found or len(name) < 2 or len(before + after) > _MAX_TITLE:
        return ""
    for side, is_spaced in ((before, before.endswith(" ")), (after, after.startswith(" "))):
        part = side.strip()
        if not part or (side is before and is_spaced and part in lexicon.word_set("people.before_posts")):
            continue
        if not _ENDS_IN_POST(lexicon).search(part):
            return ""
        # With no space, one syllable may be the end of a longer name, and so may the start of an unknown post.
        is_hangul = "가" <= part[0] <= "힣"
        if is_hangul and not is_spaced and not (_POSTS(lexicon).fullmatch(part) and len(name + part) > 3):
            return ""
    return f"{before.strip()} {after.strip()}".strip()


def _name_with_title(name: str, title: str, lexicon: Lexicon) -> Match:
    """Whether a name with a title is still that name. The head of a firm is not the firm, nor his wife the man."""
    name = name.replace(" ", "")
    is_only_titles, is_person = bool(_ONLY_TITLES(lexicon).fullmatch(title)), is_cjk_personal_name(name, lexicon)
    if title in lexicon.word_set("people.royal_titles"):  # a town may be named after a king
        return Match(True, False, Rule.SAME_NAME)
    is_thing = find_place(name, lexicon) or (not is_person and _NO_PERSON(lexicon).search(name))
    if is_thing or _RELATIVE(lexicon).search(title):
        return Match(False, False, Rule.NAMESAKE)
    others = [word for word in title.split()[:-1] if len(word) == 3 and not _NO_PERSON(lexicon).search(word)]
    if any(is_cjk_personal_name(word, lexicon) and not _HAS_POST(lexicon).search(word) for word in others):
        return Match(False, False, Rule.GUESS_LIST)
    if is_person or is_only_titles or _HAN_NAME.fullmatch(name):
        return Match(True, is_person and is_only_titles, Rule.SAME_NAME)
    return Match(False, False, Rule.DIFFERENT_TEXT)

"""Take a name apart (titles, company forms, suffixes such as City), and test how one name may shorten another."""

import re
from typing import NamedTuple

from transect.cells.caching import cached_per_lexicon, lazy
from transect.cells.lexicon import Lexicon, word_pattern
from transect.cells.match.people import is_cjk_personal_name
from transect.cells.match.places import find_place, is_region, surrounds
from transect.cells.parse.words import numerals, words
from transect.cells.text import CJK, fold, has_cjk, romanised, squash

# Words that make a longer name another thing, and not a fuller name of the same thing: West Virginia, iPhone Pro.
DISTINGUISHING_WORD = word_pattern("<names.distinguishing+people.relatives:bounded>")
# What may separate two names in one cell.
NAME_SEPARATOR = word_pattern(r"[,;/、|\n]| <lists.and> | & | - ")
_TITLE = word_pattern(r"^(?:<names.articles+names.titles> )+|^<names.unspaced_titles>")
_COMPANY = word_pattern(r"(?: <names.company_words>){1,4}$|(?<=..) ?<names.group>?<names.company_endings>$")
_WITH_POST = word_pattern(r"(.{3}|..(?= ))  ?<people.posts+people.ambiguous_posts>")
_LONG_FORM = word_pattern(r"(?<=..)<names.short_forms>")
_AGENCY = word_pattern(r"(.).+(<names.agency_endings>) \1.+\2")
_SUFFIX = word_pattern(r" <names.suffix_words>$|(?<=..) ?<names.suffix_endings>$")
_ONLY_CJK = lazy(f"[{CJK}]+")


class NameParts(NamedTuple):
    """A folded name without titles and company forms, and apart from it any suffix such as City or 시."""

    core: str
    suffix: str = ""


@cached_per_lexicon
def split_name(name: str, lexicon: Lexicon) -> NameParts:
    """The core and the suffix of a name."""
    if "(" in name:
        for mark in lexicon.words("names.company_marks"):
            name = name.replace(mark, " ")
    text = _TITLE(lexicon).sub("", fold(name), count=1)
    if text != fold(name) and find_place(name, lexicon) not in (None, find_place(text, lexicon)):
        text = fold(name)  # the name of a place only begins like a title
    # Endings are short, so only the end of the text is searched.
    if ending := _COMPANY(lexicon).search(text, max(len(text) - 24, 0)):
        text = text[: ending.start()]
    if (
        not text.isascii()
        and (titled := _WITH_POST(lexicon).fullmatch(text))
        and is_cjk_personal_name(titled[1], lexicon)
    ):
        return NameParts(titled[1])
    suffix = _SUFFIX(lexicon).search(text, max(len(text) - (18 if text.isascii() else 7), 0))
    return NameParts(text[: suffix.start()], suffix[0].strip()) if suffix else NameParts(text)


@cached_per_lexicon
def shortened(name: str, lexicon: Lexicon) -> str:
    """An institution's short name, without spaces: 서울대 for 서울대학교, 인천공항 for 인천국제공항."""
    return _LONG_FORM(lexicon).sub(lambda found: lexicon.meanings("names.short_forms")[found[0]], squash(name))


def dropped_words(name: str, lexicon: Lexicon) -> set[str]:
    """The titles and company forms that a name's core leaves out."""
    parts = split_name(name, lexicon)
    own = set(fold(name).split()) - {*parts.core.split(), *parts.suffix.split()}
    return own - lexicon.word_set("names.articles")


def have_same_core(first: str, second: str, lexicon: Lexicon) -> bool:
    """Whether two names are equal apart from titles, company forms, suffixes and the position of a family name."""
    ours, theirs = split_name(first, lexicon), split_name(second, lexicon)
    if ours.suffix and theirs.suffix and _are_other_divisions(ours.suffix, theirs.suffix, lexicon):
        return False
    a, b = words(ours.core, lexicon), words(theirs.core, lexicon)
    same = "".join(a) == "".join(b) or _is_rotation(a, b) or _is_rotation(b, a)
    return bool(a) and same and numerals(a) == numerals(b)


def _are_other_divisions(first: str, second: str, lexicon: Lexicon) -> bool:
    """吉林省 is not 吉林市, and Orange County is not Orange City."""
    if not (first + second).isascii():
        return first[-1] != second[-1]
    city, wider = lexicon.word_set("names.city"), lexicon.word_set("names.wider_than_city")
    return (first in city and second in wider) or (second in city and first in wider)


def _is_rotation(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """The family name at the other end, however the given name is split: Bong Joon-ho, Joonho Bong."""
    return len(first) <= 5 and "".join(second) in ("".join(first[1:] + first[:1]), "".join(first[-1:] + first[:-1]))


def is_catalogue_form(name: str, other: str, lexicon: Lexicon) -> bool:
    """Whether a name is the other with its family name first: "King, Martin Luther, Jr."."""
    if "," not in name:
        return False
    parts = [part.strip() for part in name.split(",")]
    if len(parts) == 3 and fold(parts[2]) not in lexicon.word_set("people.generations"):
        return False
    return len(parts) in (2, 3) and squash(" ".join([parts[1], parts[0], *parts[2:]])) == squash(other)


def abbreviates(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether one name is the other's initials (MIT), or a few of its CJK characters (北大)."""
    letters = short.replace(".", "")
    if letters.isascii() and letters.isalpha() and letters.isupper() and 2 <= len(letters) <= 8:
        spellings = (words(long, lexicon), fold(long).split())  # without and with "of" and "the"
        return letters.lower() in ("".join(word[0] for word in spelling) for spelling in spellings)
    return _abbreviates_cjk(squash(short), squash(long), lexicon)


def _abbreviates_cjk(short: str, long: str, lexicon: Lexicon) -> bool:
    """北大 takes characters from along 北京大学. A plain beginning, such as 北京, names something else."""
    if not (2 <= len(short) <= 5 and len(short) + 2 <= len(long) <= 3 * len(short)):
        return False
    if not _ONLY_CJK.fullmatch(short + long) or short[0] != long[0] or short in long:
        return False
    is_agency = _AGENCY(lexicon).fullmatch(f"{short} {shortened(long, lexicon)}")  # 국토부 for 국토교통부
    if not is_agency and (len(short) > 3 or short[1] == long[1]):
        return False
    remaining = iter(long)
    return all(char in remaining for char in short)


def alters_name(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether a name gains a word in lower case inside it, or one that a hyphen joins to it: E flat major."""
    few, many = words(short, lexicon), words(long, lexicon)
    added = [word for word in many if word not in few]
    if len(added) != 1 or not added[0].isalpha() or has_cjk(long) or not 0 < len(few) <= 5:
        return False
    (word,) = added
    if tuple(other for other in many if other != word) != few:
        return False
    # Beside a given name, a word with a capital may be half of a double surname. Beside one word, it is not.
    joined = f"(?:{word}|{word.title()})" if len(few) == 1 else word
    if re.search(rf"\w-{joined}\b|\b{joined}-\w", romanised(long)) and "-" not in short:
        return True
    if word in (many[0], many[-1]) or "(" in long:
        return False
    return bool(DISTINGUISHING_WORD(lexicon).search(word)) or (
        short[0].isupper() and f" {word} " in long and len(word) > 3
    )


def is_fuller_name(short: str, long: str, lexicon: Lexicon) -> bool:
    """Whether one name is the other with words added that do not make it another thing."""
    brief, full = split_name(short, lexicon).core, split_name(long, lexicon).core
    few, many = words(brief, lexicon), words(full, lexicon)
    if "," in long and few[:1] != many[:1]:
        return False  # "Seoul, South Korea" is not South Korea
    if has_cjk(brief):
        ending, whole = shortened(brief, lexicon), shortened(full, lexicon)
        if whole.endswith(ending) and not squash(full).endswith(squash(brief)):  # 부경대 and 국립부경대학교
            return _adds_characters(ending, whole, lexicon)
        return _adds_characters(squash(brief), squash(full), lexicon)
    added = tuple(word for word in many if word not in few)
    if ":" in long and ":" not in short and len(added) > 1:
        return False  # a subtitle names one work of a series
    is_contained = len(few) >= 2 and set(few) < set(many) and 3 * len(few) >= len(many)
    return is_contained and not _changes_the_name(added, few, many, lexicon)


def _adds_characters(short: str, long: str, lexicon: Lexicon) -> bool:
    is_ending = long.endswith(short) and len(short) >= 3  # the wider place or the owner comes first
    is_large_part = short in long and len(short) >= 4 and 3 * len(short) >= len(long)
    if not (is_ending or is_large_part):
        return False
    added = long.replace(short, " ", 1)
    return (is_ending and len(added) > 3) or not (DISTINGUISHING_WORD(lexicon).search(added) or re.search(r"\d", added))


def _changes_the_name(added: tuple[str, ...], few: tuple[str, ...], many: tuple[str, ...], lexicon: Lexicon) -> bool:
    other_initials = any(len(word) == 1 for word in few) and any(len(word) == 1 for word in added)
    ends_in_new_letter = len(many[-1]) == 1 and added.count(many[-1]) == 1  # Line A
    distinguished = DISTINGUISHING_WORD(lexicon).search(" ".join(added)) or numerals(added)
    return other_initials or ends_in_new_letter or bool(distinguished)


def adds_wider_places(name: str, cell: str, lexicon: Lexicon) -> bool:
    """Whether a cell is a name with the places that it lies in: "서울, 대한민국", "中国北京"."""
    cell = cell.replace("、", ",")
    if "," not in cell and not has_cjk(cell):
        return False
    parts = [part.strip() for part in (cell.split(",") if "," in cell else cell.split())]
    if len(parts) == 1:
        return _begins_with_wider_place(name, cell, lexicon)
    if "," not in cell and parts[-1].isascii() and not find_place(parts[-1], lexicon):
        return False  # two capitals are a state's code only after a comma
    return _is_located(name, parts[0], parts[1:], lexicon) or _is_located(name, parts[-1], parts[:-1], lexicon)


def _is_located(name: str, own: str, wider: list[str], lexicon: Lexicon) -> bool:
    """Whether `own` is the name, and the other parts of its cell are places around it."""
    place = find_place(name, lexicon)
    *between, last = wider
    if len(wider) > 3 or not surrounds(last, place, lexicon) or (is_region(name, lexicon) and is_region(last, lexicon)):
        return False
    if not all(surrounds(part, place, lexicon) or split_name(part, lexicon).suffix for part in between):
        return False
    return have_same_core(name, own, lexicon) or (place is not None and place == find_place(own, lexicon))


def _begins_with_wider_place(name: str, cell: str, lexicon: Lexicon) -> bool:
    place, first = find_place(name, lexicon), squash(name)[:1]
    cuts = [cut for cut in range(2, min(len(cell) - 1, 9)) if squash(cell[cut]) == first]
    return any(surrounds(cell[:cut], place, lexicon) and have_same_core(name, cell[cut:], lexicon) for cut in cuts)

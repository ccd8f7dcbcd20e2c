"""Choose the lexicon for a task: from its language tag or, with none, from the script of its gold.

Every lexicon holds English, Korean, Chinese and Japanese, whose words cannot be mistaken for each other's. The task's
own language adds its file, if it has one, and its part of the CLDR.
"""

from collections.abc import Iterable
from functools import cache
from itertools import chain

from transect.cells.lexicon import DEFAULT_LEXICON, Lexicon, available_languages, load_lexicon
from transect.cells.scripts import script_language
from transect.errors import InputError
from transect.records.tasks import Table

_COMMON_TAGS = ("en", "ko", "zh", "ja")  # known without loading Babel


def lexicon_for(language: str | None, gold_texts: Iterable[str] = ()) -> Lexicon:
    """The lexicon of a language. If none is given, or it is unknown, the script of `gold_texts` decides."""
    return _lexicon(language_tag(language or "") or script_language(" ".join(gold_texts)) or "en")


def table_lexicon(table: Table, language: str | None) -> Lexicon:
    """The lexicon that a gold table and its answers are read with."""
    return lexicon_for(language, chain(table.names, chain.from_iterable(table.rows)))


def language_caution(language: str, lexicon: Lexicon) -> tuple[str, str] | None:
    """What a user should know about how a task's cells are read, and what to do about it. None for a full lexicon."""
    if language and not language_tag(language):
        problem = f"the language {language!r} is not known, so the gold's script decides how cells are read"
        return problem, "Give a BCP 47 tag, such as ko, de or zh-TW."
    if lexicon.language in available_languages():
        return None
    problem = f"the language {lexicon.tag} has only the CLDR's dates, numbers, units and countries"
    return (
        problem,
        "Its words in headers, for blanks, yes and no, and negation are not known: use a judge, or add them.",
    )


def require_language(language: object) -> None:
    """Refuse an argument that is neither empty nor a language."""
    if language is not None and not (isinstance(language, str) and (not language or language_tag(language))):
        raise InputError(f"there is no language {language!r}", remedy="Give a BCP 47 tag, such as ko, de or zh-TW.")


@cache
def language_tag(language: str) -> str:
    """The standard spelling of a tag or of a language's English name: zh-TW for zh_tw, ko for Korean. Else ""."""
    name = language.strip().replace("_", "-").lower()
    if not name or name in _COMMON_TAGS:
        return name
    from babel import Locale, UnknownLocaleError
    from babel.core import get_global, parse_locale

    by_name = {english.lower(): code for code, english in Locale("en").languages.items()}
    name = by_name.get(name, name).replace("_", "-").partition("-u-")[0].partition("-x-")[0]
    try:
        code, territory, script = parse_locale(name, sep="-")[:3]
        code = get_global("language_aliases").get(code, code).partition("_")[0]  # kor is ko, and iw is he
        Locale.parse(code)
    except (ValueError, UnknownLocaleError):
        return ""
    return "" if code in ("und", "root") else "-".join(filter(None, (code, script, territory)))


@cache
def _lexicon(tag: str) -> Lexicon:
    own = tag.partition("-")[0]
    files = [*DEFAULT_LEXICON.languages, *([own] if own in available_languages() else [])]
    return load_lexicon(*dict.fromkeys(files), tag=tag)

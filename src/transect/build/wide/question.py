"""Question templates. The columns and the date are placeholders, so a dropped column leaves the question too.

The built-in sentences are the `[question]` section of each file in `cells/languages/`.
"""

import datetime
import re
from collections.abc import Mapping
from typing import NamedTuple

from transect.build.language import ALL_LANGUAGES, base_language
from transect.cells.lexicon import load_lexicon
from transect.cells.scripts import is_traditional_chinese

_PLACEHOLDER = re.compile(r"\{([^{}\n\"']+)\}")


class QuestionSentences(NamedTuple):
    """The templates from which a question is put together, in one language."""

    whole: str  # asks for all members
    group: str  # asks for the members of one group
    columns: str
    as_of: str
    space: str = " "  # between sentences
    list_separator: str = ""  # between names, if it is not a comma


def has_sentences(language: str) -> bool:
    """Whether this language has built-in sentences."""
    return _load_sentences(base_language(language)) is not None


def sentences(language: str, sample: str = "") -> QuestionSentences:
    """The built-in sentences, in English for a language that has none. `sample` helps to choose the Chinese script."""
    base, _, subtags = language.partition("-")
    traditional = subtags.lower().startswith(("hant", "tw", "hk")) or is_traditional_chinese(sample)
    section = "traditional" if base == "zh" and traditional else "sentences"
    found = _load_sentences(base, section) or _load_sentences("en")
    assert found
    return found


def placeholders(template: str) -> list[str]:
    """The names that stand in braces."""
    return _PLACEHOLDER.findall(template)


def fill_template(template: str, values: Mapping[str, str]) -> str:
    """Replace the placeholders that have a value. It takes one pass, so braces within a value stay as they are."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def join_names(names: tuple[str, ...], language: str) -> str:
    """A list of column names, with a separator that none of them contains."""
    separator = sentences(language).list_separator
    if separator and not any(separator in name for name in names):
        return separator.join(names)
    return ("; " if any("," in name for name in names) else ", ").join(names)


def replace_date(prompt: str, old: str, new: str, language: str) -> str | None:
    """The prompt with its as-of date replaced in the same notation, or added if it has none.

    None if the prompt names the old year but not the whole date, since it may then state the date in some other way.
    """
    try:
        replacements = dict(zip(_date_notations(old), _date_notations(new), strict=True))
    except ValueError:  # the task has no date, or not a whole one
        replacements = {}
    pattern = re.compile(rf"(?<!\d)({'|'.join(map(re.escape, replacements))})(?!\d)")
    if replacements and pattern.search(prompt):
        return pattern.sub(lambda found: replacements[found[0]], prompt)
    if old and old[:4] in prompt:
        return None
    built_in = sentences(language, prompt)
    return prompt + built_in.space + fill_template(built_in.as_of, {"as_of": new})


def _load_sentences(language: str, section: str = "sentences") -> QuestionSentences | None:
    found = load_lexicon(language).entries(f"question.{section}") if language in ALL_LANGUAGES.languages else []
    return QuestionSentences(**found[0]) if found else None


def _date_notations(iso_date: str) -> list[str]:
    """The ways in which a question may write this date, in any language."""
    date = datetime.date.fromisoformat(iso_date)
    notations = [f"{date.year}{mark}{date.month:02}{mark}{date.day:02}" for mark in "-./"]
    for dates in ALL_LANGUAGES.entries("question.dates"):
        month = dates["months"][date.month - 1] if "months" in dates else date.month
        notations += [form.format(year=date.year, month=month, day=date.day) for form in dates["formats"]]
    return notations

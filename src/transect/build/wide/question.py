"""Question templates. The columns and the date are placeholders, so that a dropped column leaves the question too."""

import datetime
import re
from collections.abc import Mapping
from typing import NamedTuple

from transect.build.language import base, is_traditional

_PLACEHOLDER = re.compile(r"\{([^{}\n\"']+)\}")
_MONTHS = "January February March April May June July August September October November December"


class Wording(NamedTuple):
    whole: str
    group: str
    columns: str
    as_of: str
    space: str = " "


# No Korean particle follows a placeholder, since its form would depend on the word.
_WORDINGS = {
    "en": Wording(
        'List every {key} in "{name}".',
        'List every {key} in "{name}" whose {group_by} is {group}.',
        "Answer with one Markdown table that has the columns {columns}.",
        "Give the facts as of {as_of}.",
    ),
    "ko": Wording(
        "'{name}'에 속하는 {key} 전체를 빠짐없이 찾아 주세요.",
        "'{name}' 중 {group_by} 값이 '{group}'인 {key} 전체를 빠짐없이 찾아 주세요.",
        "{columns} 열로 이루어진 마크다운 표 하나로 답해 주세요.",
        "기준일은 {as_of}입니다.",
    ),
    "zh": Wording(
        "请列出“{name}”中的全部{key}。",
        "请列出“{name}”中{group_by}为“{group}”的全部{key}。",
        "请用一个 Markdown 表格作答，各列依次为：{columns}。",
        "数据截至 {as_of}。",
        "",
    ),
    "zh-Hant": Wording(
        "請列出「{name}」中的全部{key}。",
        "請列出「{name}」中{group_by}為「{group}」的全部{key}。",
        "請用一個 Markdown 表格作答，各欄依序為：{columns}。",
        "資料截至 {as_of}。",
        "",
    ),
    "ja": Wording(
        "「{name}」に含まれる{key}をすべて挙げてください。",
        "「{name}」のうち、{group_by}が「{group}」である{key}をすべて挙げてください。",
        "{columns}を列とする Markdown の表一つで答えてください。",
        "{as_of} 時点の情報を示してください。",
        "",
    ),
}


def has_wording(language: str) -> bool:
    return base(language) in _WORDINGS


def wording(language: str, sample: str = "") -> Wording:
    """The built-in sentences, in English for a language that has none."""
    if base(language) == "zh":
        region = language.partition("-")[2].lower()
        return _WORDINGS["zh-Hant" if region.startswith(("hant", "tw", "hk")) or is_traditional(sample) else "zh"]
    return _WORDINGS.get(base(language), _WORDINGS["en"])


def placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def fill(template: str, values: Mapping[str, str]) -> str:
    """In one pass, so that braces in a value stay as they are."""
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), template)


def join(names: tuple[str, ...], language: str) -> str:
    if base(language) in ("zh", "ja") and not any("、" in name for name in names):
        return "、".join(names)
    return ("; " if any("," in name for name in names) else ", ").join(names)


def redate(prompt: str, old: str, new: str, language: str) -> str | None:
    """The prompt with its as-of date replaced, in the same notation. None when it cannot be found with certainty."""
    try:
        pairs = zip(_spellings(old), _spellings(new), strict=True)
    except ValueError:
        pairs = zip((), (), strict=True)
    changes = dict(pairs)
    pattern = re.compile(rf"(?<!\d)({'|'.join(map(re.escape, changes))})(?!\d)")
    if changes and pattern.search(prompt):
        return pattern.sub(lambda found: changes[found[0]], prompt)
    if old and old[:4] in prompt:
        return None
    words = wording(language, prompt)
    return prompt + words.space + fill(words.as_of, {"as_of": new})


def _spellings(text: str) -> list[str]:
    day = datetime.date.fromisoformat(text)
    y, m, d, month = day.year, day.month, day.day, _MONTHS.split()[day.month - 1]
    padded = [f"{y}{mark}{m:02}{mark}{d:02}" for mark in "-./"]
    return [*padded, f"{y}년 {m}월 {d}일", f"{y}年{m}月{d}日", f"{month} {d}, {y}", f"{d} {month} {y}"]

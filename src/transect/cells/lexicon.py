"""The words of one or more languages, read from `languages/*.toml`, and the patterns that are built from them.

Code holds no word list. It names a list by its place in the files, such as `"hedges.maybe"`, and gets the words of
every language in the lexicon, in the order of the languages. `languages/en.toml` explains each list.

    lexicon.word_set("blanks.no_value")                     # to look a word up
    _HEDGE = word_pattern(r"<hedges.maybe:word>|\\?$")       # to search a text: _HEDGE(lexicon).search(text)

Nothing is read or compiled before its first use, so importing this module costs no start-up time.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).with_name("languages")
_SYMBOLS = "symbols"  # the file of signs that every language shares
_NEVER = "(?!)"  # the pattern of an empty list


class Lexicon:
    """The word lists of some languages together. Get a task's from `language.lexicon_for`.

    Caches and compiled patterns are keyed by the lexicon object, so one language's words never reach another's cells.
    """

    def __init__(self, languages: tuple[str, ...], tag: str) -> None:
        self.languages = languages  # the names of its files
        self.tag = tag  # the task's language, such as "zh-TW"
        self.language = tag.partition("-")[0]  # the same without its script and region: "zh"

    def __repr__(self) -> str:
        return f"load_lexicon({', '.join(map(repr, self.languages))}, tag={self.tag!r})"

    def __reduce__(self) -> tuple[Callable[..., "Lexicon"], tuple[tuple[str, ...], str]]:
        return _shared_lexicon, (self.languages, self.tag)  # a worker process uses its own lexicon and caches

    def entries(self, name: str) -> list[Any]:
        """What each language has under a dotted name, as TOML gives it. A language may have nothing."""
        found = (_look_up(_read_file(language), name) for language in (_SYMBOLS, *self.languages))
        return [entry for entry in (*found, self._from_cldr(name)) if entry is not None]

    @property
    def uses_cldr(self) -> bool:
        """Whether the CLDR supplies the notation of the task's language. Four languages have theirs in their files."""
        return self.language not in DEFAULT_LEXICON.languages

    def _from_cldr(self, name: str) -> Any:
        if not self.uses_cldr:
            return None
        from transect.cells.cldr import word_lists

        return _look_up(word_lists(self.tag), name)

    def words(self, name: str) -> tuple[str, ...]:
        """The words of a list, without repeats. Of a table, all the words under its keys."""
        return _words(self, name)

    def word_set(self, name: str) -> frozenset[str]:
        """`words`, for quick look-ups."""
        return _word_set(self, name)

    def table(self, name: str) -> dict[str, tuple[str, ...]]:
        """The words under each key of a table: `{"1": ("january", "jan"), ...}`. Do not change the result."""
        return _table(self, name)

    def meanings(self, name: str) -> dict[str, str]:
        """The key of each word of a table: `{"january": "1", "jan": "1", ...}`. Do not change the result."""
        return _meanings(self, name)

    def numbers(self, name: str) -> dict[str, int]:
        """`meanings`, of a table whose keys are whole numbers. Do not change the result."""
        return _numbers(self, name)


def load_lexicon(*languages: str, tag: str = "en") -> Lexicon:
    """The lexicon of the languages with these file names, for a task in the language `tag`."""
    return _shared_lexicon(languages, tag)


@cache
def _shared_lexicon(languages: tuple[str, ...], tag: str) -> Lexicon:
    return Lexicon(languages, tag)


DEFAULT_LEXICON = load_lexicon("en", "ko", "zh", "ja")


def available_languages() -> list[str]:
    """The languages that have a file."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml") if path.stem != _SYMBOLS)


@cache
def _read_file(language: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads((_FOLDER / f"{language}.toml").read_text(encoding="utf-8"))


def _look_up(entry: Any, name: str) -> Any:
    for key in name.split("."):
        if (entry := entry.get(key)) is None:
            break
    return entry


def _expand(entry: Any) -> list[str]:
    """The words of a list or a table. A list inside a list is a phrase with a choice of words at each position."""
    if isinstance(entry, dict):
        return [word for words in entry.values() for word in _expand(words)]
    words: list[str] = []
    for item in entry:
        if isinstance(item, str):
            words.append(item)
        else:
            words += map("".join, product(*([part] if isinstance(part, str) else part for part in item)))
    return words


@cache
def _words(lexicon: Lexicon, name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for entry in lexicon.entries(name) for word in _expand(entry)))


@cache
def _word_set(lexicon: Lexicon, name: str) -> frozenset[str]:
    return frozenset(_words(lexicon, name))


@cache
def _table(lexicon: Lexicon, name: str) -> dict[str, tuple[str, ...]]:
    merged: dict[str, tuple[str, ...]] = {}
    for table in lexicon.entries(name):
        for key, words in table.items():
            merged[key] = (*merged.get(key, ()), *_expand(words))
    return merged


@cache
def _meanings(lexicon: Lexicon, name: str) -> dict[str, str]:
    return {word: key for key, words in _table(lexicon, name).items() for word in words}


@cache
def _numbers(lexicon: Lexicon, name: str) -> dict[str, int]:
    return {word: int(key) for word, key in _meanings(lexicon, name).items()}


def _longest_first(words: Iterable[str]) -> list[str]:
    return sorted(set(words), key=lambda word: (-len(word), word))


def any_text(words: Iterable[str]) -> str:
    """A regular expression for any of the words, the longest first, even inside another word."""
    return f"(?:{'|'.join(map(re.escape, _longest_first(words))) or _NEVER})"


def any_word(words: Iterable[str]) -> str:
    """Like `any_text`, but no Latin letter may touch a Latin word, and a space within a phrase is optional."""
    return _guarded(words, "(?<![a-z])", "(?![a-z])", space=" ?")


def _guarded(words: Iterable[str], before: str, after: str, space: str = " ") -> str:
    """Any of the words, with a test on each side where a word has a Latin letter. CJK has no word boundaries."""
    latin: list[str] = []
    others: list[str] = []
    for word in _longest_first(words):
        option = space.join(map(re.escape, word.split(" "))) + (after if _is_latin(word[-1]) else "")
        if not word.isascii():
            option = r"(?<![^\W\d])" * is_other_letter(word[0]) + option + r"(?![^\W\d])" * is_other_letter(word[-1])
        (latin if _is_latin(word[0]) else others).append(option)
    options = [f"{before}(?:{'|'.join(latin)})", *others] if latin else others
    return f"(?:{'|'.join(options) or _NEVER})"


def _is_latin(char: str) -> bool:
    return char.isascii() and char.isalpha()


def is_other_letter(char: str) -> bool:
    """Whether a character is a letter outside ASCII, in a script that puts spaces between words: é, ж or ع."""
    return char.isalpha() and ("\xc0" <= char < "\u0e00" or "\u1e00" <= char < "\u2000")


def _alone(words: Iterable[str]) -> str:
    listed = set(words)
    single = {word for word in listed if len(word) == 1 and word.isalpha() and word >= "\u3040"}
    return rf"(?:{any_word(listed - single)}|(?<![^\W\d]){any_text(single)}(?![^\W\d]))"


def _after(words: Iterable[str]) -> str:
    return f"(?:{'|'.join(f'(?<={re.escape(word)})' for word in _longest_first(words)) or _NEVER})"


def _not_after(words: Iterable[str]) -> str:
    return "".join(f"(?<!{re.escape(word)})" for word in _longest_first(words))


_PLACEHOLDER = re.compile(r"<([a-z_]+(?:\.\w+)+(?:\+[a-z_]+(?:\.\w+)+)*)(?::(\w+))?>")
_STYLES: dict[str | None, Callable[[Iterable[str]], str]] = {
    None: any_text,
    "word": any_word,
    "alone": _alone,
    "bounded": lambda words: _guarded(words, r"\b", r"\b"),
    "start": lambda words: _guarded(words, "(?<![a-z])", ""),
    "initial": lambda words: any_text(word[0] for word in words),
    "after": _after,
    "not_after": _not_after,
}


def fill_pattern(template: str, lexicon: Lexicon) -> str:
    """A regular expression with a lexicon's words in place of each placeholder.

    `<section.list>` matches any word of the list (`any_text`), and `<a.b+c.d>` any word of two lists.
    A style may follow the name, as in `<section.list:word>`:

    - `word`: a Latin word touches no other Latin letter (`any_word`);
    - `alone`: the same, and a word of one CJK character touches no other letter;
    - `bounded`: a Latin word touches no letter of any script, and no digit;
    - `start`: a Latin word follows no Latin letter;
    - `initial`: the first character of any word;
    - `after` and `not_after`: look behind for a word, and consume nothing.
    """

    def words_of(found: re.Match[str]) -> str:
        return _STYLES[found[2]](word for name in found[1].split("+") for word in lexicon.words(name))

    return _PLACEHOLDER.sub(words_of, template)


def word_pattern(template: str, flags: int = 0) -> Callable[[Lexicon], re.Pattern[str]]:
    """A function from a lexicon to the template's pattern (see `fill_pattern`), compiled once, on first use."""
    return cache(lambda lexicon: re.compile(fill_pattern(template, lexicon), flags))

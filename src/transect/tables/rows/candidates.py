"""Propose the few members that a row with an unknown key could be about, without comparing it with all of them."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from rapidfuzz import fuzz, process

from transect.cells import is_blank
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.cells.text import romanised
from transect.tables.cell_verdicts import Cells
from transect.tables.gold import Key, PreparedGold
from transect.tables.header_similarity import in_different_scripts, script
from transect.tables.select_table import AnswerRow

_NEAREST = 3  # keys that each kind of search proposes
_MAX_THOROUGH_PAIRS = 50_000  # up to here, a key that contains another or reorders its words is found too
_MAX_ALL_PAIRS = 500_000  # beyond this, a key is compared only with its neighbours in sorted order
_NEIGHBOURS = 25  # on each side
_MAX_MEMBERS_WITH_VALUE = 50  # a more common value is no evidence
_MAX_KEY_LENGTH = 200
_MAX_ACRONYM_LENGTH = 8
_BRACKETED = re.compile(r"[(（]([^()（）]+)[)）]")


def attribute_evidence(gold: PreparedGold, cells: Cells) -> dict[int, float]:
    """How strongly a row's attributes point to each member. A value that n members have gives each of them 1/n."""
    evidence: dict[int, float] = defaultdict(float)
    for column in gold.attributes:
        text = cells[column]
        if text and len(text) <= MAX_CELL_CHARACTERS and not is_blank(text, gold.lexicon):
            members = gold.members_by_value(column).get(gold.lookup_form(column, text), ())
            if len(members) <= _MAX_MEMBERS_WITH_VALUE:
                for member in members:
                    evidence[member] += 1 / len(members)
    return evidence


class CandidateFinder:
    """Searches the keys of the members that are still unpaired."""

    def __init__(self, gold: PreparedGold, keys: Sequence[Key], queries: int) -> None:
        """`queries` is how many searches will be made. With many, each is less thorough."""
        self.gold = gold
        self.keys = sorted(keys)
        self.queries = queries
        self._blocks: dict[tuple[int, ...], dict[Key, list[Key]]] = {}
        self._indexes: dict[tuple[tuple[int, ...], Key], _BlockIndex] = {}

    def known_parts(self, row: AnswerRow) -> tuple[int, ...]:
        """The parts of a row's key that equal some gold value, and so cannot mean another.

        Dates are left out: one may be a coarser form of another.
        """
        gold = self.gold
        return tuple(
            part
            for part, column in enumerate(gold.key)
            if row.key[part] in gold.members_by_value(column) and gold.kind(column) != "date"
        )

    def block(self, row: AnswerRow) -> list[Key]:
        """A row's block, as in record linkage: the keys that agree with it in its known parts."""
        known = self.known_parts(row)
        return self.blocks(known).get(tuple(row.key[part] for part in known), [])

    def blocks(self, parts: tuple[int, ...]) -> dict[Key, list[Key]]:
        """The keys, grouped by their values in these parts."""
        if parts not in self._blocks:
            blocks = self._blocks[parts] = {}
            for key in self.keys:
                blocks.setdefault(tuple(key[part] for part in parts), []).append(key)
        return self._blocks[parts]

    def nearest(self, row: AnswerRow) -> list[Key]:
        """The keys in a row's block that are most similar to its key."""
        keys = self.block(row)
        if len(keys) <= _NEAREST:
            return keys
        known = self.known_parts(row)
        block_id = (known, tuple(row.key[part] for part in known))
        if block_id not in self._indexes:
            texts = [self._search_text(self.gold.first_row(key), known) for key in keys]
            self._indexes[block_id] = _BlockIndex(keys, texts)
        return self._indexes[block_id].nearest(self._search_text(row.cells, known), self.queries)

    def _search_text(self, cells: Cells, known_parts: tuple[int, ...]) -> str:
        """The loose form of the other parts of a row's key."""
        gold = self.gold
        return " ".join(
            gold.loose[column](text)[:_MAX_KEY_LENGTH]
            for part, column in enumerate(gold.key)
            if part not in known_parts
            for text in _with_translation((cells[column] or "")[:MAX_CELL_CHARACTERS])
        )


class _BlockIndex:
    """The keys of one block, searched by spelling, by initials and by romanisation."""

    def __init__(self, keys: list[Key], texts: list[str]) -> None:
        self.keys, self.texts = keys, texts

    def nearest(self, text: str, queries: int) -> list[Key]:
        pairs = queries * len(self.keys)
        found = self._by_spelling(text, pairs)
        if len(text) <= _MAX_ACRONYM_LENGTH:
            found += self._by_initials.get(text.replace(" ", ""), [])[:_NEAREST]
        if pairs <= _MAX_ALL_PAIRS:
            found += self._by_romanisation(text)
        return [self.keys[position] for position in dict.fromkeys(found)]

    def _by_spelling(self, text: str, pairs: int) -> list[int]:
        choices: Sequence[str] | dict[int, str] = self.texts if pairs <= _MAX_ALL_PAIRS else self._neighbours(text)
        scorer, cutoff = (fuzz.WRatio, 60) if pairs <= _MAX_THOROUGH_PAIRS else (fuzz.ratio, 70)
        found = process.extract(text, choices, scorer=scorer, limit=_NEAREST, score_cutoff=cutoff)
        return [position for _, _, position in found]

    def _neighbours(self, text: str) -> dict[int, str]:
        """The texts that sort next to this one, read forwards or backwards: one typo leaves either end unchanged."""
        neighbours = {}
        for step, ordered in self._sorted_both_ways.items():
            middle = bisect_left(ordered, (text[::step], 0))
            for _, position in ordered[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]:
                neighbours[position] = self.texts[position]
        return neighbours

    def _by_romanisation(self, text: str) -> list[int]:
        """Keys in another script that may be the same name. One of the two scripts must be Latin."""
        has_other_script = bool(script(text)) and not self._scripts <= {"", script(text)}
        if not has_other_script or not (text.isascii() or "latin" in self._scripts):
            return []
        found = process.extract(_romanise(text), self._romanised, scorer=fuzz.ratio, limit=_NEAREST, score_cutoff=60)
        return [position for _, _, position in found]

    @cached_property
    def _sorted_both_ways(self) -> dict[int, list[tuple[str, int]]]:
        return {step: sorted((text[::step], at) for at, text in enumerate(self.texts)) for step in (1, -1)}

    @cached_property
    def _by_initials(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for position, text in enumerate(self.texts):
            found["".join(word[0] for word in text.split())].append(position)
        return found

    @cached_property
    def _scripts(self) -> set[str]:
        return set(map(script, self.texts))

    @cached_property
    def _romanised(self) -> list[str]:
        return list(map(_romanise, self.texts))


def _with_translation(text: str) -> list[str]:
    """A key, and also its name in another script if it gives that in brackets."""
    bracketed = _BRACKETED.search(text, 0, _MAX_KEY_LENGTH)
    if bracketed and in_different_scripts(text[: bracketed.start()], bracketed[1]):
        return [text, bracketed[1]]
    return [text]


def _romanise(text: str) -> str:
    return romanised(text).lower().replace(" ", "")

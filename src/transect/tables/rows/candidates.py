"""Find the few members that a row with an unknown key could be, without weighing every pair."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from rapidfuzz import fuzz, process

from transect.cells import is_blank
from transect.cells.text import romanised
from transect.tables.cell_verdicts import MAX_CELL_CHARACTERS, Cells
from transect.tables.gold import Key, Prepared
from transect.tables.header_similarity import other_script, script
from transect.tables.select_table import Row

_FEW = 3  # so few keys are all compared
_NEAREST = 3
_CAREFUL_PAIRS = 50_000  # up to here, a key that holds another or reorders its words is found too
_ALL_PAIRS = 500_000  # past this, a key is compared only with its neighbours in sorted order
_NEIGHBOURS = 25
_COMMON = 50  # a value that more members hold is no evidence
_ASIDE = re.compile(r"[(（]([^()（）]+)[)）]")
_LONGEST = 200
_LONGEST_ACRONYM = 8


def shared_values(gold: Prepared, cells: Cells) -> dict[int, float]:
    """How strongly a row's attributes point to each member. A value that one member alone holds counts 1."""
    evidence: dict[int, float] = defaultdict(float)
    for column in gold.attributes:
        if (text := cells[column]) and len(text) <= MAX_CELL_CHARACTERS and not is_blank(text):
            holders = gold.index(column).get(gold.trace(column, text), ())
            for member in holders if len(holders) <= _COMMON else ():
                evidence[member] += 1 / len(holders)
    return evidence


class _Pool:
    """Keys that agree with a row in its known parts, searched by the text of the others."""

    def __init__(self, keys: list[Key], texts: list[str]) -> None:
        self.keys, self.texts = keys, texts

    @cached_property
    def _sorted(self) -> list[list[tuple[str, int]]]:
        # A single slip leaves either the start or the end of a key as it was.
        return [sorted((text[::step], at) for at, text in enumerate(self.texts)) for step in (1, -1)]

    @cached_property
    def _initials(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for at, text in enumerate(self.texts):
            found["".join(word[0] for word in text.split())].append(at)
        return found

    @cached_property
    def _scripts(self) -> set[str]:
        return set(map(script, self.texts))

    @cached_property
    def _sounds(self) -> list[str]:
        return list(map(_sound, self.texts))

    def _sounding(self, text: str) -> list[int]:
        """Keys in another script that may be the same name."""
        if not script(text) or self._scripts <= {"", script(text)} or not (text.isascii() or "latin" in self._scripts):
            return []
        found = process.extract(_sound(text), self._sounds, scorer=fuzz.ratio, limit=_NEAREST, score_cutoff=60)
        return [at for _, _, at in found]

    def nearest(self, text: str, queries: int) -> list[Key]:
        pairs = queries * len(self.keys)
        choices: Sequence[str] | dict[int, str] = self.texts
        if pairs > _ALL_PAIRS:
            choices = {}
            for step, ordered in zip((1, -1), self._sorted, strict=True):
                middle = bisect_left(ordered, (text[::step], 0))
                near = ordered[max(0, middle - _NEIGHBOURS) : middle + _NEIGHBOURS]
                choices |= {at: self.texts[at] for _, at in near}
        careful = pairs <= _CAREFUL_PAIRS
        scorer, cutoff = (fuzz.WRatio, 60) if careful else (fuzz.ratio, 70)
        found = [at for _, _, at in process.extract(text, choices, scorer=scorer, limit=_NEAREST, score_cutoff=cutoff)]
        if len(text) <= _LONGEST_ACRONYM:
            found += self._initials.get(text.replace(" ", ""), [])[:_NEAREST]
        if pairs <= _ALL_PAIRS:
            found += self._sounding(text)
        return [self.keys[at] for at in dict.fromkeys(found)]


def _names(text: str) -> list[str]:
    """A key, and its name in another script if it gives that in brackets."""
    aside = _ASIDE.search(text, 0, _LONGEST)
    return [text, aside[1]] if aside and other_script(text[: aside.start()], aside[1]) else [text]


def _sound(text: str) -> str:
    return romanised(text).lower().replace(" ", "")


class Finder:
    """Searches the keys of the members that are still unmatched."""

    def __init__(self, gold: Prepared, keys: Sequence[Key], queries: int) -> None:
        self.gold = gold
        self.keys = sorted(keys)
        self.queries = queries
        self._blocks: dict[tuple[int, ...], dict[Key, list[Key]]] = {}
        self._pools: dict[tuple[tuple[int, ...], Key], _Pool] = {}

    def known_parts(self, row: Row) -> tuple[int, ...]:
        """The parts of a key that the gold has as they are, and so cannot mean another of its values.

        A date can: it may be the coarser form of one.
        """
        gold = self.gold
        return tuple(
            part
            for part, column in enumerate(gold.key)
            if row.key[part] in gold.index(column) and gold.comparators[column].kind != "date"
        )

    def block(self, row: Row) -> list[Key]:
        """The keys that agree with a row in its known parts."""
        known = self.known_parts(row)
        if known not in self._blocks:
            blocks = self._blocks[known] = {}
            for key in self.keys:
                blocks.setdefault(tuple(key[part] for part in known), []).append(key)
        blocks, own = self._blocks[known], tuple(row.key[part] for part in known)
        return blocks.get(own, [])

    def nearest(self, row: Row) -> list[Key]:
        keys = self.block(row)
        if len(keys) <= _FEW:
            return keys
        known = self.known_parts(row)
        place = (known, tuple(row.key[part] for part in known))
        if place not in self._pools:
            self._pools[place] = _Pool(keys, [self.text(self.gold_cells(key), known) for key in keys])
        return self._pools[place].nearest(self.text(row.cells, known), self.queries)

    def gold_cells(self, key: Key) -> Cells:
        return self.gold.rows[self.gold.by_key[key][0]]

    def text(self, cells: Cells, skipped: tuple[int, ...] = ()) -> str:
        gold = self.gold
        return " ".join(
            gold.loose[column](text)[:_LONGEST]
            for part, column in enumerate(gold.key)
            if part not in skipped
            for text in _names((cells[column] or "")[:MAX_CELL_CHARACTERS])
        )

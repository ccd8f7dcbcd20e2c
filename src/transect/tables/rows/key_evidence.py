"""Guess at keys that the comparator, which sees one pair of cells, left in doubt. The table shows more."""

import re
from collections.abc import Iterable

from rapidfuzz.distance import OSA

from transect.tables.cell_verdicts import MAX_CELL_CHARACTERS, Decision
from transect.tables.gold import Key, Prepared
from transect.tables.header_similarity import other_script
from transect.tables.rows.key_words import KeyReader, Overlap, Units, units
from transect.tables.select_table import Row

PARTIAL = ("contained", "qualified")  # rules by which a key matches though it says less, or more
_FEWEST_MEMBERS = 4  # in a smaller table, being the only one means little
_LONG_KEY = 12  # in bytes, so that a CJK character counts as a syllable
_LONG_NAME = 9  # letters
_NAMING = 0.9  # distinct values for each member, in a part that names members
_SHORT_CELL = 24
_LONGEST_AXIS = 8
_SUBTITLE = re.compile(r" [-–—] |(?<=\d)[:：](?!\d)")
_SEPARATOR = re.compile("[/、;；|\n]")
_OBJECTIONS = frozenset(["opposite", "negation", "guess-list", "different-place", "different-date", "different-number"])


class SecondLook:
    def __init__(self, gold: Prepared, rows: Iterable[Row]) -> None:
        self.gold = gold
        self.rows = list(rows)
        self._readers: dict[int, KeyReader] = {}
        self._ranked: dict[tuple[int, Key], list[Overlap]] = {}

    def suggestions(self, row: Row, known: tuple[int, ...], block: list[Key]) -> list[Key]:
        """The keys in a block that have the best value for each unknown part."""
        if len(self.gold.members) < _FEWEST_MEMBERS:
            return []
        keys = block
        for part in range(len(row.key)):
            if part not in known and (ranked := self._rank(row, part, known)):
                keys = [key for key in keys if key[part] == ranked[0].value]
        return keys if keys is not block and len(keys) < _FEWEST_MEMBERS else []

    def revise(
        self, row: Row, known: tuple[int, ...], other: Key, part: int, was: Decision, evidence: float
    ) -> Decision:
        """The decision on one part of a key. Whichever way it turns, it is still unsure."""
        if len(self.gold.members) < _FEWEST_MEMBERS or was.sure or was.rule in _OBJECTIONS:
            return was
        reader, column = self._reader(part), self.gold.key[part]
        if was.status != "wrong":
            vague = was.rule in PARTIAL and reader.is_vague(self._units(row, part), self._values(row, part, known))
            return was._replace(status="wrong", rule="many-members") if vague else was
        ours, theirs = self.gold.rows[self.gold.by_key[other][0]][column], row.cells[column] or ""
        if len(_SEPARATOR.findall(theirs)) > len(_SEPARATOR.findall(ours)):
            return was  # a list of members names no one of them
        ranked, values = self._rank(row, part, known), len(self.gold.index(column))
        axis = len(row.key) > 1 and values <= min(_LONGEST_AXIS, len(self.gold.by_key) / 3)
        if len(ranked) == 1 and ranked[0].value == other[part] and self._drops_subtitle(column, ours, theirs):
            return was._replace(status="right", rule="only-member")
        if ranked and ranked[0].value == other[part] and reader.singles_out(ranked, evidence, axis=axis):
            return was._replace(status="right", rule="only-member")
        if evidence >= 1 and self._is_slip(row, part, other[part]):
            return was._replace(status="right", rule="same-row")
        if evidence >= 2:
            overlap = reader.overlap(self._units(row, part), other[part], self._given(row, part))
            size = max(len("".join(side).encode(errors="replace")) for side in (overlap.ours, overlap.theirs))
            # The row is that member's, but a short key with one part changed is a wrong name rather than another one.
            related = overlap.both > 0.2 and size >= _LONG_KEY
            if (related or other_script(ours, theirs)) and not reader.is_variant(overlap):
                return was._replace(status="right", rule="same-row")
        return was

    def complete(self, row: Row, other: Key, parts: tuple[Decision, ...]) -> tuple[Decision, ...]:
        """Where one part of a key names a member by itself, the others only describe it, and may be reworded."""
        gold = self.gold
        named = any(
            was.status == "right"
            and gold.comparators[column].kind not in ("date", "year")  # much else happens in one year
            and len(gold.index(column)) >= max(_FEWEST_MEMBERS, _NAMING * len(gold.by_key))
            and len(gold.index(column).get(other[part], ())) == 1
            for part, (column, was) in enumerate(zip(gold.key, parts, strict=True))
        )
        return tuple(
            was._replace(status="right", rule="other-part")
            if named and was.status == "wrong" and self._is_reworded(row, part, other[part], was)
            else was
            for part, was in enumerate(parts)
        )

    def _is_reworded(self, row: Row, part: int, value: str, was: Decision) -> bool:
        if was.sure or was.rule in _OBJECTIONS:
            return False
        overlap = self._reader(part).overlap(self._units(row, part), value, set())
        return overlap.shorter >= 0.5 and not self._reader(part).is_variant(overlap)

    def _is_slip(self, row: Row, part: int, value: str) -> bool:
        """Two letters off in a long name: too many for the name alone to say."""
        overlap = self._reader(part).overlap(self._units(row, part), value, set())
        ours, theirs = "".join(overlap.ours), "".join(overlap.theirs)
        close = min(len(ours), len(theirs)) >= _LONG_NAME and OSA.distance(ours, theirs, score_cutoff=2) <= 2
        return close and (ours + theirs).isascii() and not self._reader(part).is_variant(overlap)

    def _drops_subtitle(self, column: int, ours: str, theirs: str) -> bool:
        """A title before a colon must be numbered, since the bare one is the first of its series."""
        short, long = sorted((ours[:200], theirs[:200]), key=len)
        head, normal = _SUBTITLE.split(long)[0], self.gold.normal[column]
        return head != long and normal(head) == normal(short)

    def _given(self, row: Row, part: int) -> set[str]:
        """What the row's other short cells say, such as a brand that the gold also puts in the key."""
        gold = self.gold
        columns = [at for at in gold.order if at != gold.key[part] and 0 < len(row.cells[at] or "") <= _SHORT_CELL]
        texts = [(at, units((row.cells[at] or "").casefold())) for at in columns]
        # Single characters and small numbers recur by chance, unless they are all that a cell says.
        return {
            unit
            for at, found in texts
            for unit in found
            if (len(unit) > 2 or (len(found) <= 3 and not unit.isascii())) and (at in gold.key or not unit.isdigit())
        }

    def _units(self, row: Row, part: int) -> Units:
        column = self.gold.key[part]
        return units(self.gold.loose[column]((row.cells[column] or "")[:MAX_CELL_CHARACTERS]))

    def _reader(self, part: int) -> KeyReader:
        if part not in self._readers:
            texts = {self._units(row, part) for row in self.rows}
            self._readers[part] = KeyReader(self.gold.vocabulary(part), texts)
        return self._readers[part]

    def _values(self, row: Row, part: int, known: tuple[int, ...]) -> list[str]:
        """What a part could mean, among all members that agree with the row in its known parts, matched or not."""
        keys, holders, reader = self.gold.keys, self.gold.index(self.gold.key[part]), self._reader(part)
        return [
            value
            for value in reader.neighbours(self._units(row, part))
            if not known or any(all(keys[member][p] == row.key[p] for p in known) for member in holders[value])
        ]

    def _rank(self, row: Row, part: int, known: tuple[int, ...]) -> list[Overlap]:
        if self.gold.comparators[self.gold.key[part]].kind in ("date", "year", "url"):
            return []
        if (part, row.key) not in self._ranked:
            reader, values = self._reader(part), self._values(row, part, known)
            key = self._units(row, part)
            self._ranked[part, row.key] = reader.rank(key, values, self._given(row, part)) if values else []
        return self._ranked[part, row.key]

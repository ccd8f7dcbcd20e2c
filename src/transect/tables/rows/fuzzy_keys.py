"""Weigh the keys that are not the gold's as they stand: misspelt, shortened, translated, or simply wrong."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from rapidfuzz import fuzz

from transect.tables.cell_verdicts import Decider, Decision
from transect.tables.gold import Key
from transect.tables.header_similarity import other_script
from transect.tables.rows.candidates import Finder, shared_values
from transect.tables.rows.key_evidence import PARTIAL, SecondLook
from transect.tables.select_table import Row

_PER_KEY = 3  # candidates that a judge is asked about
_ALIKE = 0.6
_MOST_BLIND_PAIRS = 150  # of translated keys, when nothing tells which is which
_MOST_COMBINATIONS = 32
_MANY_ROWS = 200  # with unknown keys, beyond which the nearest plain match has no rivals
_MOST_ROWS = 20_000  # with unknown keys, beyond which none is searched for
_NUMBER = re.compile(r"\d+")


class Link(NamedTuple):
    """That an answer's key may be a gold key."""

    answer: Key
    gold: Key
    parts: tuple[Decision, ...]
    likeness: float

    @property
    def match(self) -> bool:
        return all(part.status in ("right", "unscored") for part in self.parts)

    @property
    def sure(self) -> bool:
        return all(part.sure for part in self.parts)


def find_links(decider: Decider, rows: dict[Key, list[Row]], open_keys: Sequence[Key]) -> list[Link]:
    """Links from `rows` to the keys of unmatched members: those that match, and a few that a judge might accept."""
    if not rows or not open_keys:
        return []
    return _Linker(decider, rows, open_keys).run()


class _Linker:
    def __init__(self, decider: Decider, rows: dict[Key, list[Row]], open_keys: Sequence[Key]) -> None:
        self.decider, self.gold = decider, decider.gold
        # Of the spellings of one key, the least stands for all, wherever it is in the reply.
        self.rows = {key: sorted(rows[key], key=lambda row: self.gold.sort_key(row.cells)) for key in sorted(rows)}
        self.open = set(open_keys)
        self.finder = Finder(self.gold, open_keys, len(rows))
        self.look = SecondLook(self.gold, (group[0] for group in self.rows.values()))
        self.sizes = [len({key[part] for key in rows}) for part in range(len(self.gold.key))]

    def run(self) -> list[Link]:
        links = {key: self._search(key) for key in islice(self.rows, _MOST_ROWS)}
        # What one row of a grid shows a part to mean, it may mean in every row. So may what a ruling says.
        meanings = self._ruled_meanings()
        for link in (link for found in links.values() for link in found):
            for part, (ours, theirs) in enumerate(zip(link.gold, link.answer, strict=True)):
                meanings[part, theirs].add(ours)
        for key, found in links.items():
            options = [sorted({theirs, ""} | meanings[part, theirs]) for part, theirs in enumerate(key)]
            others = {*islice(product(*options), _MOST_COMBINATIONS), *self.gold.by_alias.get(key, ())}
            others = (others & self.open) - {link.gold for link in found}
            found += filter(None, (self._link(key, other) for other in sorted(others)))
        return [link for found in links.values() for link in found]

    def _ruled_meanings(self) -> dict[tuple[int, str], set[str]]:
        meanings = defaultdict(set)
        parts = {self.gold.names[column]: part for part, column in enumerate(self.gold.key)}
        for doubt, ruling in self.decider.rulings.items():
            if ruling.match and doubt.about != "header" and doubt.column in parts:
                normal = self.gold.normal[self.gold.key[parts[doubt.column]]]
                meanings[parts[doubt.column], normal(doubt.answer)].add(normal(doubt.gold))
        return meanings

    def _search(self, key: Key) -> list[Link]:
        """Every link that matches, and the likeliest others. Those ruled out keep their places, so the asking ends."""
        row, gold = self.rows[key][0], self.gold
        block = self.finder.block(row)
        if not block:
            return []
        found = {}
        for other in self.finder.nearest(row):
            if link := self._link(key, other, ruled_out=True):
                found[other] = link
                if len(self.rows) > _MANY_ROWS and _is_plain(link):
                    break
        if gold.strict or any(map(_is_plain, found.values())):
            return [link for link in found.values() if _is_possible(link) and (link.match or link.likeness >= 0.85)]
        evidence = self._evidence(key)
        known = self.finder.known_parts(row)
        pointed = sorted((other for other in evidence if evidence[other] >= 0.5), key=lambda k: (-evidence[k], k))
        for other in (*pointed[:_PER_KEY], *self.look.suggestions(row, known, block)):
            if other not in found and (link := self._link(key, other, ruled_out=True)):
                found[other] = link
        for other, link in found.items():
            weight = evidence.get(other, 0) if pointed[:1] == [other] else 0
            parts = (self.look.revise(row, known, other, part, was, weight) for part, was in enumerate(link.parts))
            found[other] = link._replace(parts=self.look.complete(row, other, tuple(parts)))
        ranked = sorted(found.values(), key=lambda link: (-link.likeness - evidence.get(link.gold, 0), link.gold))
        likely = [link for link in ranked if self._is_likely(link, evidence.get(link.gold, 0), len(block))]
        kept = likely[:_PER_KEY] or self._translations(key, block)
        kept += [link for link in ranked if link.match and link not in kept]
        return [link for link in kept if _is_possible(link)]

    def _evidence(self, key: Key) -> dict[Key, float]:
        evidence: dict[Key, float] = {}
        for row in self.rows[key][:_PER_KEY]:
            for member, weight in shared_values(self.gold, row.cells).items():
                if (other := self.gold.keys[member]) in self.open:
                    evidence[other] = max(weight, evidence.get(other, 0))
        return evidence

    def _is_likely(self, link: Link, evidence: float, rivals: int) -> bool:
        last_ones = rivals <= _PER_KEY and len(self.rows) <= 2 * _PER_KEY  # an alias need not look alike
        return link.likeness >= _ALIKE or evidence >= (0.5 if self._is_translation(link) else 1) or last_ones

    def _is_translation(self, link: Link) -> bool:
        ours, theirs = self.finder.gold_cells(link.gold), self.rows[link.answer][0].cells
        return any(other_script(ours[column] or "", theirs[column] or "") for column in self.gold.key)

    def _translations(self, key: Key, block: list[Key]) -> list[Link]:
        """With no evidence at all, a small table's keys in another script are all worth asking about."""
        known = self.finder.known_parts(self.rows[key][0])
        unknown = max((size for part, size in enumerate(self.sizes) if part not in known), default=0)
        if unknown * len(block) > _MOST_BLIND_PAIRS:
            return []
        foreign = [other for other in block if self._is_translation(Link(key, other, (), 0))]
        return [link for other in foreign if (link := self._link(key, other))]

    def _link(self, key: Key, other: Key, *, ruled_out: bool = False) -> Link | None:
        """None when the rules refuse some part, or, unless `ruled_out`, a ruling does."""
        gold, cells, member = self.gold, self.rows[key][0].cells, self.gold.by_key[other][0]
        parts, likeness = [], 1.0
        for part, column in enumerate(gold.key):
            decision = self.decider.cell(member, column, cells[column])
            if not decision.possible and not (ruled_out and decision.ruling):
                return None
            if key[part] != other[part] and decision.status != "unscored":
                loose = gold.loose[column]
                ours, theirs = loose(gold.rows[member][column])[:200], loose((cells[column] or "")[:1_000])[:200]
                if not decision.sure and _numbers_differ(ours, theirs):
                    return None
                likeness = min(likeness, _likeness(ours, theirs))
            parts.append(decision)
        return Link(key, other, tuple(parts), likeness) if any(p.status != "unscored" for p in parts) else None


def _is_possible(link: Link) -> bool:
    return all(part.possible for part in link.parts)


def _is_plain(link: Link) -> bool:
    """A mere slip in spelling, which needs no further evidence."""
    return link.match and link.likeness >= 0.85 and not any(p.ruling or p.rule in PARTIAL for p in link.parts)


def _numbers_differ(a: str, b: str) -> bool:
    """Each text has a number that the other lacks. No likeness makes those one member."""
    ours, theirs = ({number.lstrip("0") for number in _NUMBER.findall(text)} for text in (a, b))
    return bool(ours - theirs and theirs - ours)


def _likeness(a: str, b: str) -> float:
    whole = max(fuzz.ratio(a, b), 0.95 * fuzz.token_sort_ratio(a, b))
    within = min(len(a), len(b)) > 1 and (a in b or b in a or fuzz.token_set_ratio(a, b) == 100)
    return (max(whole, 60 + 0.3 * whole) if within else whole) / 100

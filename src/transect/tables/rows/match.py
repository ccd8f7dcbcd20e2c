"""Match an answer's rows with the gold's members, one to one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from transect.tables.cell_verdicts import Decider, Decision
from transect.tables.gold import Key
from transect.tables.rows.assignment import best_pairs
from transect.tables.rows.candidates import shared_values
from transect.tables.rows.fuzzy_keys import Link, find_links
from transect.tables.rows.row_check import RowCheck
from transect.tables.select_table import Row

_ALL_PAIRS = 2_500  # under one key; past this, only the rows that share values are weighed
_RIVALS = 5


class Pairing(NamedTuple):
    member: int  # in the gold
    row: int  # in the answer
    key: tuple[Decision, ...]  # follows `Prepared.key`

    @property
    def sure(self) -> bool:
        return all(part.sure for part in self.key)


class Matching(NamedTuple):
    pairs: list[Pairing]
    open: list[Pairing]  # others that a ruling could still bring about
    seconds: dict[int, int]  # for an unmatched row, the member that another row took


def match_rows(decider: Decider, rows: Sequence[Row]) -> Matching:
    return _Matcher(decider, rows).run()


class _Matcher:
    def __init__(self, decider: Decider, rows: Sequence[Row]) -> None:
        self.decider, self.gold, self.rows = decider, decider.gold, rows
        self.pairs: list[Pairing] = []
        self.seconds: dict[int, int] = {}

    def run(self) -> Matching:
        unknown = self._match_exactly()
        taken = {pair.member for pair in self.pairs}
        free = {key: left for key, group in self.gold.by_key.items() if (left := [m for m in group if m not in taken])}
        groups = {key: [self.rows[at] for at in places] for key, places in unknown.items()}
        named = [(pair.member, self.rows[pair.row].cells) for pair in self.pairs]
        check = RowCheck(self.decider, named, len(self.rows))
        links = find_links(self.decider, groups, list(free))
        links = [check.revise(link, groups[link.answer], free[link.gold]) for link in links]
        return Matching(self.pairs, self._match_links(links, unknown, free), self.seconds)

    def _match_exactly(self) -> dict[Key, list[int]]:
        """Pair the rows whose key is the gold's, or an alias of it, and return the others."""
        gold = self.gold
        claims: dict[Key, list[int]] = defaultdict(list)
        unknown: dict[Key, list[int]] = defaultdict(list)
        for at, row in enumerate(self.rows):
            keys = [row.key] if row.key in gold.by_key else gold.by_alias.get(row.key, [])
            if len(keys) == 1 and not self._vetoed(gold.by_key[keys[0]][0], at):
                claims[keys[0]].append(at)
            elif any(row.key):
                unknown[row.key].append(at)
        for key, places in claims.items():
            members = gold.by_key[key]
            chosen = [(places[0], members[0])] if len(members) == 1 else self._best_fit(places, members)
            self.pairs += [Pairing(member, at, self._exact_key(member, at)) for at, member in chosen]
            self.seconds |= dict.fromkeys(set(places) - {at for at, _ in chosen}, members[0])
        return unknown

    def _vetoed(self, member: int, at: int) -> bool:
        return bool(self.decider.rulings) and any(part.status == "wrong" for part in self._exact_key(member, at))

    def _exact_key(self, member: int, at: int) -> tuple[Decision, ...]:
        """Equal normal forms settle a key. Only a person can say otherwise."""
        parts = []
        for column in self.gold.key:
            part = self.decider.cell(member, column, self.rows[at].cells[column])
            if part.ruling and part.ruling.person:
                part = part if part.ruling.match else part._replace(status="wrong")
            elif part.status != "unscored" and not (part.status == "right" and part.sure):
                part = Decision("right", True, part.rule)
            parts.append(part)
        return tuple(parts)

    def _best_fit(self, places: list[int], members: list[int]) -> list[tuple[int, int]]:
        """Pair the rows under a key that the gold repeats."""
        if self.gold.strict:
            places = places[: len(members)]  # or more guesses would buy a better fit
        places = self._in_order(places)
        chosen = best_pairs({pair: self._fit(*pair) for pair in self._rivals(places, members)})
        used, taken = {at for at, _ in chosen}, {member for _, member in chosen}
        left = zip((at for at in places if at not in used), (m for m in members if m not in taken), strict=False)
        return [*chosen, *left]

    def _in_order(self, places: list[int]) -> list[int]:
        return sorted(places, key=lambda at: self.gold.sort_key(self.rows[at].cells))

    def _rivals(self, places: list[int], members: list[int]) -> Iterator[tuple[int, int]]:
        """The pairs worth weighing, in an order that neither table's own order changes."""
        if len(places) * len(members) <= _ALL_PAIRS:
            yield from ((at, member) for at in places for member in members)
            return
        rank = {member: place for place, member in enumerate(members)}
        same = {self.gold.normal_row(self.gold.rows[member]): member for member in members}
        for place, at in enumerate(places):
            cells = self.rows[at].cells
            if (twin := same.get(self.gold.normal_row([cell and cell[:5_000] for cell in cells]))) is not None:
                yield at, twin
                continue
            evidence = {m: weight for m, weight in shared_values(self.gold, cells).items() if m in rank}
            likeliest = sorted(evidence, key=lambda m: (-evidence[m], rank[m]))[:_RIVALS]
            yield from ((at, member) for member in likeliest or members[place : place + 1])

    def _fit(self, at: int, member: int) -> int:
        """A wholly right row outweighs any number of right cells, since `row_f1` ranks systems."""
        counts = self.decider.counts(member, self.rows[at].cells)
        width = len(self.gold.names) + 1
        return 1 + counts.surely_right + 2 * width * (counts.right + 2 * width * (counts.right == counts.scored))

    def _match_links(
        self, links: list[Link], unknown: dict[Key, list[int]], free: dict[Key, list[int]]
    ) -> list[Pairing]:
        """Pair by the links that match, the sure ones first, and return the pairings left in doubt."""
        room: dict[Key, int] = defaultdict(int)  # of the rows with one key, later ones are second guesses
        for link in links:
            room[link.answer] += len(free[link.gold]) if link.match else 0
        options: dict[tuple[int, int], Link] = {}
        for link in links:
            members = free[link.gold]
            places = unknown[link.answer]
            if len(self.gold.by_key[link.gold]) == 1 or self.gold.strict:
                places = places[: max(1, room[link.answer])]
            options |= dict.fromkeys(self._rivals(self._in_order(places), members), link)
        self._assign(self._firsts({pair: link for pair, link in options.items() if link.match and link.sure}))
        options = self._unpaired(options)
        self._assign({pair: link for pair, link in options.items() if link.match})
        used, taken = {pair.row for pair in self.pairs}, {pair.member for pair in self.pairs}
        for link in links:
            if link.match and (member := free[link.gold][0]) in taken:
                self.seconds |= {at: member for at in unknown[link.answer] if at not in used}
        chosen = {(pair.row, pair.member) for pair in self.pairs}
        return [Pairing(m, at, link.parts) for (at, m), link in options.items() if (at, m) not in chosen]

    def _firsts(self, options: dict[tuple[int, int], Link]) -> dict[tuple[int, int], Link]:
        """Of several rows that can only be one member, the first is graded, however well the others fit."""
        choices: dict[int, list[int]] = defaultdict(list)
        for at, member in options:
            choices[at].append(member)
        first: dict[int, int] = {}
        for at in sorted(choices):
            if len(choices[at]) == 1 and first.setdefault(choices[at][0], at) != at:
                del options[at, choices[at][0]]
        return options

    def _unpaired(self, options: dict[tuple[int, int], Link]) -> dict[tuple[int, int], Link]:
        used, taken = {pair.row for pair in self.pairs}, {pair.member for pair in self.pairs}
        return {(at, m): link for (at, m), link in options.items() if at not in used and m not in taken}

    def _assign(self, options: dict[tuple[int, int], Link]) -> None:
        weights = {}
        for (at, member), link in options.items():
            counts = self.decider.counts(member, self.rows[at].cells)
            # A reward must not grow with the number of guesses, so there the cells have no say in the pairing.
            agreement = (
                0 if self.gold.strict else (counts.right + (counts.right == counts.scored)) / (counts.scored + 1)
            )
            weights[at, member] = round(1000 * (1 + link.likeness + agreement))
        self.pairs += [Pairing(member, at, options[at, member].parts) for at, member in best_pairs(weights)]

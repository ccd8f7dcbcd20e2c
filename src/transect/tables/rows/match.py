"""Pair an answer's rows with the gold's members: by equal keys first, then by fuzzy ones.

Here `row` is always an index into the answer's rows, and `member` an index into the gold's.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from transect.tables.cell_verdicts import CellGrader, ValueVerdict
from transect.tables.gold import Key
from transect.tables.rows.assignment import Edge, best_pairs
from transect.tables.rows.candidates import attribute_evidence
from transect.tables.rows.fuzzy_keys import KeyPair, find_key_pairs
from transect.tables.rows.leftovers import LeftoverLists, Leftovers
from transect.tables.rows.row_check import RowCheck
from transect.tables.select_table import AnswerRow, SelectedTable

_MAX_ALL_PAIRS = 2_500  # of rows and members under one key; beyond this, only those that share values are compared
_MAX_MEMBERS_PER_ROW = 5  # that are then compared


class RowPair(NamedTuple):
    """An answer's row, and the member that it is taken to be about."""

    member: int
    row: int
    key_verdicts: tuple[ValueVerdict, ...]  # in the order of `PreparedGold.key`

    @property
    def sure(self) -> bool:
        return all(verdict.sure for verdict in self.key_verdicts)

    @property
    def scored_key_cells(self) -> int:
        return sum(verdict.status != "unscored" for verdict in self.key_verdicts)


class RowMatching(NamedTuple):
    """The result of `match_rows`."""

    pairs: list[RowPair]  # in the gold's order
    possible_pairs: list[RowPair]  # others whose keys look alike, which a ruling could still make
    duplicates: dict[int, int]  # for a row that lost its member to another row, that member
    leftovers: Leftovers | None = None  # all that a ruling could still pair
    lists: LeftoverLists | None = None  # the same, as a judge is shown it


def match_rows(grader: CellGrader, answer: SelectedTable) -> RowMatching:
    """Pair rows with members, one to one. An answer that lacks a key column has no pairs."""
    if answer.missing_key_columns:
        return RowMatching([], [], {})
    return _RowMatcher(grader, answer.rows).run()


class _RowMatcher:
    def __init__(self, grader: CellGrader, rows: list[AnswerRow]) -> None:
        self.grader, self.gold, self.rows = grader, grader.gold, rows
        self.pairs: list[RowPair] = []
        self.duplicates: dict[int, int] = {}

    def run(self) -> RowMatching:
        rows_left = self._pair_equal_keys()
        members_left = self._unpaired_members()
        key_pairs = self._fuzzy_key_pairs(rows_left, members_left)
        options = self._fuzzy_options(key_pairs, rows_left, members_left)

        sure = {edge: keys for edge, keys in options.items() if keys.match and keys.sure}
        self._assign(_first_row_for_each_member(sure))
        options = self._still_free(options)

        leftovers = self._leftovers(rows_left, key_pairs, options)
        lists = leftovers.lists() if leftovers else None
        if leftovers and lists and (ruling := self.grader.rulings.get(lists.doubt)):
            ruled = leftovers.ruled_pairs(ruling)
            options = self._fuzzy_options(ruled, leftovers.rows_left, leftovers.members_left)
            self._assign(_first_row_for_each_member(options))
            settled = [keys for keys in key_pairs if keys.sure] + ruled
            self._note_fuzzy_duplicates(settled, rows_left, members_left)
            return RowMatching(sorted(self.pairs, key=lambda pair: pair.member), [], self.duplicates)

        self._assign({edge: keys for edge, keys in options.items() if keys.match})
        self._note_fuzzy_duplicates(key_pairs, rows_left, members_left)
        chosen = {(pair.row, pair.member) for pair in self.pairs}
        possible = [
            RowPair(member, row, keys.verdicts)
            for (row, member), keys in options.items()
            if (row, member) not in chosen
        ]
        return RowMatching(
            sorted(self.pairs, key=lambda pair: pair.member), possible, self.duplicates, leftovers, lists
        )

    def _leftovers(
        self, rows_left: dict[Key, list[int]], key_pairs: list[KeyPair], options: dict[Edge, KeyPair]
    ) -> Leftovers | None:
        """What is unpaired once the sure pairs are made. A row that surely repeats a member is not left over."""
        if not rows_left or not self.gold.mode.accept_unsure:
            return None
        look_alikes = list({(keys.answer, keys.gold): keys for keys in options.values()}.values())
        settled = {keys.answer for keys in key_pairs if keys.match and keys.sure}
        settled -= {keys.answer for keys in look_alikes}
        paired = {pair.row for pair in self.pairs}
        unpaired = {
            key: [row for row in rows if row not in paired] for key, rows in rows_left.items() if key not in settled
        }
        return Leftovers(self.grader, self.rows, unpaired, self._unpaired_members(), look_alikes)

    def _pair_equal_keys(self) -> dict[Key, list[int]]:
        """Pair the rows whose key is a gold key or an alias of one. Returns the other rows, by their keys."""
        gold = self.gold
        rows_by_gold_key: dict[Key, list[int]] = defaultdict(list)
        others: dict[Key, list[int]] = defaultdict(list)
        for row, (_, key) in enumerate(self.rows):
            meanings = [key] if key in gold.members_by_key else gold.keys_by_alias.get(key, [])
            if len(meanings) == 1 and not self._rejected_by_person(gold.members_by_key[meanings[0]][0], row):
                rows_by_gold_key[meanings[0]].append(row)
            elif any(key):
                others[key].append(row)
        for key, rows in rows_by_gold_key.items():
            members = gold.members_by_key[key]
            chosen = [(rows[0], members[0])] if len(members) == 1 else self._pair_repeated_key(rows, members)
            self.pairs += [RowPair(member, row, self._equal_key_verdicts(member, row)) for row, member in chosen]
            self.duplicates |= dict.fromkeys(set(rows) - {row for row, _ in chosen}, members[0])
        return others

    def _rejected_by_person(self, member: int, row: int) -> bool:
        if not self.grader.rulings:
            return False
        return any(verdict.status == "wrong" for verdict in self._equal_key_verdicts(member, row))

    def _equal_key_verdicts(self, member: int, row: int) -> tuple[ValueVerdict, ...]:
        """Keys with equal normal forms surely match, unless a person rules otherwise."""
        verdicts = []
        for column in self.gold.key:
            verdict = self.grader.verdict(member, column, self.rows[row].cells[column])
            if verdict.ruling and verdict.ruling.person:
                verdict = verdict if verdict.ruling.match else verdict._replace(status="wrong")
            elif not verdict.surely_right and verdict.status != "unscored":
                verdict = ValueVerdict("right", True, verdict.rule)
            verdicts.append(verdict)
        return tuple(verdicts)

    def _pair_repeated_key(self, rows: list[int], members: list[int]) -> list[Edge]:
        """Where several members have the same key, pair them with the rows that fit them best."""
        if not self.gold.mode.pair_by_cells:
            rows = rows[: len(members)]
        rows = self._sorted(rows)
        chosen = best_pairs({edge: self._fit(*edge) for edge in self._edges(rows, members)})
        paired_rows, paired_members = {row for row, _ in chosen}, {member for _, member in chosen}
        rows_left = [row for row in rows if row not in paired_rows]
        members_left = [member for member in members if member not in paired_members]
        return [*chosen, *zip(rows_left, members_left, strict=False)]

    def _fit(self, row: int, member: int) -> int:
        """A wholly right row outweighs any number of right cells, since `row_f1` is what ranks systems."""
        counts = self.grader.count(member, self.rows[row].cells)
        scale = 2 * (len(self.gold.names) + 1)
        return 1 + counts.surely_right + scale * counts.right + scale**2 * (counts.right == counts.scored)

    def _sorted(self, rows: list[int]) -> list[int]:
        return sorted(rows, key=lambda row: self.gold.sort_key(self.rows[row].cells))

    def _edges(self, rows: list[int], members: list[int]) -> Iterator[Edge]:
        """The (row, member) pairs worth comparing, in an order that does not depend on the order of either table."""
        if len(rows) * len(members) <= _MAX_ALL_PAIRS:
            yield from ((row, member) for row in rows for member in members)
            return
        rank = {member: position for position, member in enumerate(members)}
        by_content = {self.gold.normal_row(self.gold.rows[member]): member for member in members}
        for position, row in enumerate(rows):
            cells = self.rows[row].cells
            equal = by_content.get(self.gold.normal_row([cell and cell[:5_000] for cell in cells]))
            if equal is not None:
                yield row, equal
                continue
            evidence = attribute_evidence(self.gold, cells)
            likeliest = sorted(evidence.keys() & rank.keys(), key=lambda member: (-evidence[member], rank[member]))
            for member in likeliest[:_MAX_MEMBERS_PER_ROW] or members[position : position + 1]:
                yield row, member

    def _unpaired_members(self) -> dict[Key, list[int]]:
        paired = {pair.member for pair in self.pairs}
        return {
            key: unpaired
            for key, members in self.gold.members_by_key.items()
            if (unpaired := [member for member in members if member not in paired])
        }

    def _fuzzy_key_pairs(self, rows_left: dict[Key, list[int]], members_left: dict[Key, list[int]]) -> list[KeyPair]:
        rows = {key: [self.rows[row] for row in group] for key, group in rows_left.items()}
        check = RowCheck(self.grader, [(pair.member, self.rows[pair.row].cells) for pair in self.pairs], len(self.rows))
        key_pairs = find_key_pairs(self.grader, rows, list(members_left))
        return [check.revise(keys, rows[keys.answer], members_left[keys.gold]) for keys in key_pairs]

    def _fuzzy_options(
        self, key_pairs: list[KeyPair], rows_left: dict[Key, list[int]], members_left: dict[Key, list[int]]
    ) -> dict[Edge, KeyPair]:
        """The (row, member) pairs that the key pairs allow."""
        # Rows beyond the number of members that their key matches are repeated guesses, and get no member.
        matched_members: dict[Key, int] = defaultdict(int)
        for keys in key_pairs:
            if keys.match:
                matched_members[keys.answer] += len(members_left[keys.gold])
        options: dict[Edge, KeyPair] = {}
        for keys in key_pairs:
            rows = rows_left[keys.answer]
            if len(self.gold.members_by_key[keys.gold]) == 1 or not self.gold.mode.pair_by_cells:
                rows = rows[: max(1, matched_members[keys.answer])]
            options |= dict.fromkeys(self._edges(self._sorted(rows), members_left[keys.gold]), keys)
        return options

    def _still_free(self, options: dict[Edge, KeyPair]) -> dict[Edge, KeyPair]:
        rows, members = {pair.row for pair in self.pairs}, {pair.member for pair in self.pairs}
        return {edge: keys for edge, keys in options.items() if edge[0] not in rows and edge[1] not in members}

    def _assign(self, options: dict[Edge, KeyPair]) -> None:
        """Pair rows with members one to one, preferring similar keys and agreeing cells."""
        weights = {}
        for (row, member), keys in options.items():
            agreement = 0.0
            if self.gold.mode.pair_by_cells:
                counts = self.grader.count(member, self.rows[row].cells)
                agreement = (counts.right + (counts.right == counts.scored)) / (counts.scored + 1)
            weights[row, member] = round(1000 * (1 + keys.similarity + agreement))
        self.pairs += [RowPair(member, row, options[row, member].verdicts) for row, member in best_pairs(weights)]

    def _note_fuzzy_duplicates(
        self, key_pairs: list[KeyPair], rows_left: dict[Key, list[int]], members_left: dict[Key, list[int]]
    ) -> None:
        paired_rows, paired_members = {pair.row for pair in self.pairs}, {pair.member for pair in self.pairs}
        for keys in key_pairs:
            member = members_left[keys.gold][0]
            if keys.match and member in paired_members:
                self.duplicates |= {row: member for row in rows_left[keys.answer] if row not in paired_rows}


def _first_row_for_each_member(options: dict[Edge, KeyPair]) -> dict[Edge, KeyPair]:
    """Of several rows that can only be the same member, keep the first, however well the others fit."""
    members_by_row: dict[int, list[int]] = defaultdict(list)
    for row, member in options:
        members_by_row[row].append(member)
    kept = dict(options)
    claimed: set[int] = set()
    for row, members in sorted(members_by_row.items()):
        if len(members) == 1:
            if members[0] in claimed:
                del kept[row, members[0]]
            claimed.add(members[0])
    return kept

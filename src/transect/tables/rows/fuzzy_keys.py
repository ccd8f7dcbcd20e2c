"""Find the gold keys that an unknown key could mean. It may be misspelt, shortened, translated, or simply wrong."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice, product
from typing import NamedTuple

from rapidfuzz import fuzz

from transect.cells import Rule
from transect.tables.cell_verdicts import CellGrader, ValueVerdict
from transect.tables.gold import Key
from transect.tables.header_similarity import in_different_scripts
from transect.tables.rows.candidates import CandidateFinder, attribute_evidence
from transect.tables.rows.key_evidence import PARTIAL_MATCH_RULES, KeyEvidence
from transect.tables.rows.screening import keys_worth_a_search, numbers_differ
from transect.tables.select_table import AnswerRow

_MAX_CANDIDATES = 3  # gold keys that a judge is asked about, for one unknown key
_SIMILAR = 0.6  # enough to ask a judge
_VERY_SIMILAR = 0.85  # a misspelling
_MAX_TRANSLATION_PAIRS = 150  # that a judge is asked about, when nothing tells which translated key is which
_MAX_COMBINATIONS = 32  # of the meanings of one key's parts
_MANY_KEYS = 200  # with more unknown keys, the search for each stops at its first clear match
_MAX_KEYS = 20_000  # unknown keys that are searched for


_Meanings = dict[tuple[int, str], set[str]]  # for a part and the answer's value in it, the gold values that it may mean


class KeyPair(NamedTuple):
    """An answer's key, and a gold key that it may mean."""

    answer: Key
    gold: Key
    verdicts: tuple[ValueVerdict, ...]  # one for each part
    similarity: float  # of the least similar part, from 0 to 1

    @property
    def match(self) -> bool:
        return all(verdict.status in ("right", "unscored") for verdict in self.verdicts)

    @property
    def sure(self) -> bool:
        return all(verdict.sure for verdict in self.verdicts)

    @property
    def could_match(self) -> bool:
        """Whether the keys match, or a ruling could still make them."""
        return all(verdict.could_match for verdict in self.verdicts)

    @property
    def is_clear_match(self) -> bool:
        """Whether the keys differ only by a small misspelling, which needs no further evidence."""
        if not self.match or self.similarity < _VERY_SIMILAR:
            return False
        return not any(verdict.ruling or verdict.rule in PARTIAL_MATCH_RULES for verdict in self.verdicts)


def find_key_pairs(grader: CellGrader, rows: dict[Key, list[AnswerRow]], gold_keys: Sequence[Key]) -> list[KeyPair]:
    """Pair the unknown keys of `rows` with `gold_keys`: every pair that matches, and a few that a judge may accept."""
    if not rows or not gold_keys:
        return []
    return _KeySearch(grader, rows, gold_keys).run()


class _KeySearch:
    def __init__(self, grader: CellGrader, rows: dict[Key, list[AnswerRow]], gold_keys: Sequence[Key]) -> None:
        self.grader, self.gold = grader, grader.gold
        # Sorted, so that the reply's order changes nothing. The first row with a key stands for all that have it.
        self.rows = {key: sorted(rows[key], key=lambda row: self.gold.sort_key(row.cells)) for key in sorted(rows)}
        self.gold_keys = set(gold_keys)

        first_rows = {key: group[0].cells for key, group in self.rows.items()}
        self.searched = keys_worth_a_search(self.gold, first_rows, gold_keys)[:_MAX_KEYS]
        self.finder = CandidateFinder(self.gold, gold_keys, len(self.searched))
        self.table_evidence = KeyEvidence(self.gold, (self.rows[key][0] for key in self.searched))
        self.distinct_values = [len({key[part] for key in rows}) for part in range(len(self.gold.key))]

    def run(self) -> list[KeyPair]:
        found: dict[Key, list[KeyPair]] = {key: [] for key in self.rows}
        found |= {key: self._search(key) for key in self.searched}
        # In a grid, what a part means in one row it may mean in every row.
        meanings = self._meanings_from_rulings()
        for pairs in found.values():
            for pair in pairs:
                for part, (gold_value, answer_value) in enumerate(zip(pair.gold, pair.answer, strict=True)):
                    meanings[part, answer_value].add(gold_value)
        for key, pairs in found.items():
            others = self._keys_meant(key, meanings) - {pair.gold for pair in pairs}
            pairs += filter(None, (self._compare(key, gold_key) for gold_key in sorted(others)))
        return [pair for pairs in found.values() for pair in pairs]

    def _meanings_from_rulings(self) -> _Meanings:
        meanings = defaultdict(set)
        parts = {self.gold.names[column]: part for part, column in enumerate(self.gold.key)}
        for doubt, ruling in self.grader.rulings.items():
            if ruling.match and doubt.about in ("key", "cell") and doubt.column in parts:
                normal = self.gold.normal[self.gold.key[parts[doubt.column]]]
                meanings[parts[doubt.column], normal(doubt.answer)].add(normal(doubt.gold))
        return meanings

    def _keys_meant(self, key: Key, meanings: _Meanings) -> set[Key]:
        """The gold keys that a key is an alias of, or that the meanings of its parts combine to. A part may be ""."""
        options = [sorted({value, ""} | meanings.get((part, value), set())) for part, value in enumerate(key)]
        return {*islice(product(*options), _MAX_COMBINATIONS), *self.gold.keys_by_alias.get(key, ())} & self.gold_keys

    def _search(self, key: Key) -> list[KeyPair]:
        """Every pair that matches, and the likeliest of the others.

        A pair that a ruling rejected keeps its place among the likeliest until the end. Otherwise each rejection would
        bring up a new doubt, and a judge would be asked about every member.
        """
        row = self.rows[key][0]
        block = self.finder.block(row)
        if not block:
            return []
        found = self._compare_nearest(key)
        if not self.gold.mode.pair_by_cells or any(pair.is_clear_match for pair in found.values()):
            kept = [pair for pair in found.values() if pair.match or pair.similarity >= _VERY_SIMILAR]
        else:
            evidence = self._attribute_evidence(key)
            kept = self._likeliest(key, self._apply_evidence(key, found, evidence), evidence, block)
        return [pair for pair in kept if pair.could_match]

    def _compare_nearest(self, key: Key) -> dict[Key, KeyPair]:
        found = {}
        for gold_key in self.finder.nearest(self.rows[key][0]):
            if pair := self._compare(key, gold_key, keep_rejected=True):
                found[gold_key] = pair
                if len(self.rows) > _MANY_KEYS and pair.is_clear_match:
                    break
        return found

    def _attribute_evidence(self, key: Key) -> dict[Key, float]:
        """How strongly the attributes in the rows with this key point to each gold key."""
        evidence: dict[Key, float] = {}
        for row in self.rows[key][:_MAX_CANDIDATES]:
            for member, weight in attribute_evidence(self.gold, row.cells).items():
                if (gold_key := self.gold.keys[member]) in self.gold_keys:
                    evidence[gold_key] = max(weight, evidence.get(gold_key, 0))
        return evidence

    def _apply_evidence(self, key: Key, nearest: dict[Key, KeyPair], evidence: dict[Key, float]) -> list[KeyPair]:
        """Add the gold keys that the row's attributes or the key's tokens point to, and revise all the verdicts."""
        row, found = self.rows[key][0], dict(nearest)
        known_parts = self.finder.known_parts(row)
        supported = [gold_key for gold_key in evidence if evidence[gold_key] >= 0.5]
        supported.sort(key=lambda gold_key: (-evidence[gold_key], gold_key))
        for gold_key in (
            *supported[:_MAX_CANDIDATES],
            *self.table_evidence.suggest_keys(row, known_parts, self.finder),
        ):
            if gold_key not in found and (pair := self._compare(key, gold_key, keep_rejected=True)):
                found[gold_key] = pair
        revised = []
        for gold_key, pair in found.items():
            weight = evidence[gold_key] if supported[:1] == [gold_key] else 0  # only the best supported key gains by it
            verdicts = self.table_evidence.revise(row, known_parts, gold_key, pair.verdicts, weight)
            revised.append(pair._replace(verdicts=verdicts))
        return revised

    def _likeliest(self, key: Key, pairs: list[KeyPair], evidence: dict[Key, float], block: list[Key]) -> list[KeyPair]:
        """The few pairs that are worth a judge's ruling, and every pair that matches."""
        ranked = sorted(pairs, key=lambda pair: (-pair.similarity - evidence.get(pair.gold, 0), pair.gold))
        likely = [pair for pair in ranked if self._is_likely(pair, evidence.get(pair.gold, 0), len(block))]
        kept = likely[:_MAX_CANDIDATES] or self._possible_translations(key, block)
        return kept + [pair for pair in ranked if pair.match and pair not in kept]

    def _is_likely(self, pair: KeyPair, evidence: float, block_size: int) -> bool:
        few_are_left = block_size <= _MAX_CANDIDATES and len(self.rows) <= 2 * _MAX_CANDIDATES
        if few_are_left or pair.similarity >= _SIMILAR:  # with so few, even an unlike key may be another name
            return True
        return evidence >= (0.5 if self._in_different_scripts(pair.answer, pair.gold) else 1)

    def _in_different_scripts(self, key: Key, gold_key: Key) -> bool:
        gold_cells, cells = self.gold.first_row(gold_key), self.rows[key][0].cells
        return any(in_different_scripts(gold_cells[column], cells[column] or "") for column in self.gold.key)

    def _possible_translations(self, key: Key, block: list[Key]) -> list[KeyPair]:
        """With no evidence at all, every gold key in another script, if the table is small enough to ask about all."""
        known_parts = self.finder.known_parts(self.rows[key][0])
        unknown = max((count for part, count in enumerate(self.distinct_values) if part not in known_parts), default=0)
        if unknown * len(block) > _MAX_TRANSLATION_PAIRS:
            return []
        translated = [gold_key for gold_key in block if self._in_different_scripts(key, gold_key)]
        return [pair for gold_key in translated if (pair := self._compare(key, gold_key))]

    def _compare(self, key: Key, gold_key: Key, *, keep_rejected: bool = False) -> KeyPair | None:
        """None if some part is surely different. With `keep_rejected`, a part that a ruling rejected does not count."""
        gold, cells, member = self.gold, self.rows[key][0].cells, self.gold.members_by_key[gold_key][0]
        verdicts, similarity = [], 1.0
        for part, column in enumerate(gold.key):
            verdict = self.grader.verdict(member, column, cells[column])
            if not verdict.could_match and not (keep_rejected and verdict.ruling):
                return None
            if key[part] != gold_key[part] and verdict.status != "unscored":
                expected = gold.loose[column](gold.rows[member][column])[:200]
                answer = gold.loose[column]((cells[column] or "")[:1_000])[:200]
                # A loose form has no brackets, and those of "2018 (7th)" hold the number that matched.
                figures = (cells[column] or "")[:1_000] if verdict.rule == Rule.SAME_NUMBER else ""
                if not verdict.sure and numbers_differ(expected, f"{answer} {figures}"):
                    return None
                similarity = min(similarity, _similarity(expected, answer))
            verdicts.append(verdict)
        if all(verdict.status == "unscored" for verdict in verdicts):
            return None
        return KeyPair(key, gold_key, tuple(verdicts), similarity)


def _similarity(a: str, b: str) -> float:
    """From 0 to 1. Word order matters little, and a text that contains the other scores at least 0.6."""
    score = max(fuzz.ratio(a, b), 0.95 * fuzz.token_sort_ratio(a, b))
    contained = min(len(a), len(b)) > 1 and (a in b or b in a or fuzz.token_set_ratio(a, b) == 100)
    return (max(score, 60 + 0.3 * score) if contained else score) / 100

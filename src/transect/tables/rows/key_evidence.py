"""Revise unsure verdicts on keys with what the whole table shows. The comparator sees only one pair of cells.

A revised verdict is a better guess, and is still unsure.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import OSA

from transect.cells import Rule
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.tables.cell_verdicts import ValueVerdict
from transect.tables.gold import Key, PreparedGold
from transect.tables.header_similarity import in_different_scripts
from transect.tables.rows.candidates import CandidateFinder
from transect.tables.rows.key_tokens import TokenMatcher, TokenOverlap, Tokens, tokenise
from transect.tables.select_table import AnswerRow

# Rules by which a key matches although it says less, or more, than the gold's.
PARTIAL_MATCH_RULES = frozenset([Rule.CONTAINED, Rule.QUALIFIED])
# Rules that found a real difference, which no evidence from the table outweighs.
_CONTRADICTION_RULES = frozenset(
    [Rule.OPPOSITE, Rule.NEGATION, Rule.GUESS_LIST, Rule.DIFFERENT_PLACE, Rule.DIFFERENT_DATE, Rule.DIFFERENT_NUMBER]
)

_MIN_MEMBERS = 4  # in a smaller table, being the only member that fits means little
_MIN_LONG_KEY_BYTES = 12  # in bytes, so that a CJK character counts as a syllable
_MIN_LONG_NAME_LETTERS = 9
_MIN_DISTINCT_SHARE = 0.9  # of the values in a key part that identifies members by itself
_MAX_CONTEXT_CELL_LENGTH = 24
_MAX_CATEGORIES = 8  # distinct values in a key part that is a category, and not a name
_SUBTITLE_SEPARATOR = re.compile(r" [-–—] |(?<=\d)[:：](?!\d)")
_LIST_SEPARATOR = re.compile("[/、;；|\n]")


class _PartPair(NamedTuple):
    """One part of an answer's key, beside the same part of a gold key."""

    row: AnswerRow
    part: int
    known_parts: tuple[int, ...]  # of the row's key
    gold_value: str  # in its normal form
    gold_text: str
    answer_text: str
    evidence: float  # how strongly the row's attributes point to this member: see `attribute_evidence`


class KeyEvidence:
    """What the gold's keys, and the answer's unknown ones, show about each unknown key."""

    def __init__(self, gold: PreparedGold, rows: Iterable[AnswerRow]) -> None:
        self.gold = gold
        self.rows = list(rows)
        self._matchers: dict[int, TokenMatcher] = {}
        self._rankings: dict[tuple[int, Key], list[TokenOverlap]] = {}
        # Tried in order on a part that the comparator guessed wrong. The first that holds accepts it.
        self._accepting_rules = (
            (self._differs_by_subtitle, Rule.ONLY_MEMBER),
            (self._fits_only_this_member, Rule.ONLY_MEMBER),
            (self._is_misspelt_in_same_row, Rule.SAME_ROW),
            (self._is_related_in_same_row, Rule.SAME_ROW),
        )

    def suggest_keys(self, row: AnswerRow, known_parts: tuple[int, ...], finder: CandidateFinder) -> list[Key]:
        """The keys in a row's block that have the best-ranked value in each unknown part, if they are few."""
        if len(self.gold.members) < _MIN_MEMBERS:
            return []
        values = {part: row.key[part] for part in known_parts}
        for part in range(len(row.key)):
            if part not in known_parts and (ranking := self._ranking(row, part, known_parts)):
                values[part] = ranking[0].value
        if len(values) == len(known_parts):
            return []
        parts = tuple(sorted(values))
        keys = finder.blocks(parts).get(tuple(values[part] for part in parts), [])
        return keys if len(keys) < _MIN_MEMBERS else []

    def revise(
        self,
        row: AnswerRow,
        known_parts: tuple[int, ...],
        gold_key: Key,
        verdicts: tuple[ValueVerdict, ...],
        evidence: float,
    ) -> tuple[ValueVerdict, ...]:
        """The verdicts on the parts of a row's key against `gold_key`, revised."""
        if len(self.gold.members) < _MIN_MEMBERS or not any(map(_is_revisable, verdicts)):
            return verdicts
        gold_cells = self.gold.first_row(gold_key)
        pairs = [
            _PartPair(row, part, known_parts, gold_key[part], gold_cells[column], row.cells[column] or "", evidence)
            for part, column in enumerate(self.gold.key)
        ]
        revised = [self._revise_part(pair, verdict) for pair, verdict in zip(pairs, verdicts, strict=True)]
        # Where one part identifies the member by itself, the others only describe it, and may be reworded.
        if any(revised[pair.part].status == "right" and self._identifies_member(pair) for pair in pairs):
            for pair, verdict in zip(pairs, revised, strict=True):
                if verdict.status == "wrong" and _is_revisable(verdict) and self._is_reworded(pair):
                    revised[pair.part] = verdict._replace(status="right", rule=Rule.OTHER_PART)
        return tuple(revised)

    def _revise_part(self, pair: _PartPair, verdict: ValueVerdict) -> ValueVerdict:
        if not _is_revisable(verdict):
            return verdict
        if verdict.status != "wrong":
            if verdict.rule in PARTIAL_MATCH_RULES and self._fits_several_members(pair):
                return verdict._replace(status="wrong", rule=Rule.MANY_MEMBERS)
            return verdict
        if len(_LIST_SEPARATOR.findall(pair.answer_text)) > len(_LIST_SEPARATOR.findall(pair.gold_text)):
            return verdict  # a list of members is not any one of them
        for holds, rule in self._accepting_rules:
            if holds(pair):
                return verdict._replace(status="right", rule=rule)
        return verdict

    def _fits_several_members(self, pair: _PartPair) -> bool:
        """A short key may fit several members, unless the row has a value that only this one has."""
        if pair.evidence >= 1:
            return False
        values = self._candidate_values(pair.row, pair.part, pair.known_parts)
        return self._matcher(pair.part).is_ambiguous(self._tokens(pair.row, pair.part), values)

    def _differs_by_subtitle(self, pair: _PartPair) -> bool:
        """A subtitle follows a dash, or a number and a colon. Without the number, the bare title is another work."""
        ranking = self._ranking(pair.row, pair.part, pair.known_parts)
        if len(ranking) != 1 or ranking[0].value != pair.gold_value:
            return False
        short, long = sorted((pair.gold_text[:200], pair.answer_text[:200]), key=len)
        title, normal = _SUBTITLE_SEPARATOR.split(long)[0], self.gold.normal[self.gold.key[pair.part]]
        return title != long and normal(title) == normal(short)

    def _fits_only_this_member(self, pair: _PartPair) -> bool:
        gold, ranking = self.gold, self._ranking(pair.row, pair.part, pair.known_parts)
        if not ranking or ranking[0].value != pair.gold_value:
            return False
        distinct = len(gold.members_by_value(gold.key[pair.part]))
        is_category = len(gold.key) > 1 and distinct <= min(_MAX_CATEGORIES, len(gold.members_by_key) / 3)
        return self._matcher(pair.part).names_only_first(ranking, pair.evidence, is_category=is_category)

    def _is_misspelt_in_same_row(self, pair: _PartPair) -> bool:
        """Two letters of a long name differ, which is too many unless the row's attributes are that member's."""
        if pair.evidence < 1:
            return False
        overlap = self._overlap(pair)
        expected, answer = "".join(overlap.gold_tokens), "".join(overlap.answer_tokens)
        if min(len(expected), len(answer)) < _MIN_LONG_NAME_LETTERS or not (expected + answer).isascii():
            return False
        return OSA.distance(expected, answer, score_cutoff=2) <= 2 and not self._matcher(pair.part).is_variant(overlap)

    def _is_related_in_same_row(self, pair: _PartPair) -> bool:
        """The row's attributes are clearly that member's, and its key shares some tokens or is in another script."""
        if pair.evidence < 2:
            return False
        overlap = self._overlap(pair, ignored=self._context_tokens(pair.row, pair.part))
        size = max(len("".join(side).encode(errors="replace")) for side in (overlap.gold_tokens, overlap.answer_tokens))
        # A short key with one token changed is a wrong name, and not another name of the member.
        related = overlap.share_of_both > 0.2 and size >= _MIN_LONG_KEY_BYTES
        if not related and not in_different_scripts(pair.gold_text, pair.answer_text):
            return False
        return not self._matcher(pair.part).is_variant(overlap)

    def _identifies_member(self, pair: _PartPair) -> bool:
        """Whether this part has a different value for nearly every member, and only one member has this value."""
        gold, column = self.gold, self.gold.key[pair.part]
        if gold.kind(column) in ("date", "year"):  # many things happen in the same year
            return False
        members_by_value = gold.members_by_value(column)
        if len(members_by_value) < max(_MIN_MEMBERS, _MIN_DISTINCT_SHARE * len(gold.members_by_key)):
            return False
        return len(members_by_value.get(pair.gold_value, ())) == 1

    def _is_reworded(self, pair: _PartPair) -> bool:
        overlap = self._overlap(pair)
        return overlap.share_of_shorter >= 0.5 and not self._matcher(pair.part).is_variant(overlap)

    def _overlap(self, pair: _PartPair, ignored: frozenset[str] = frozenset()) -> TokenOverlap:
        return self._matcher(pair.part).overlap(self._tokens(pair.row, pair.part), pair.gold_value, ignored)

    def _ranking(self, row: AnswerRow, part: int, known_parts: tuple[int, ...]) -> list[TokenOverlap]:
        """The gold values that share many tokens with one part of a row's key, the best first."""
        if self.gold.kind(self.gold.key[part]) in ("date", "year", "url"):
            return []
        if (part, row.key) not in self._rankings:
            ranking = []
            if values := self._candidate_values(row, part, known_parts):
                ranking = self._matcher(part).rank(self._tokens(row, part), values, self._context_tokens(row, part))
            self._rankings[part, row.key] = ranking
        return self._rankings[part, row.key]

    def _candidate_values(self, row: AnswerRow, part: int, known_parts: tuple[int, ...]) -> list[str]:
        """What a part could mean, among all members that agree with the row in its known parts, paired or not."""
        values = self._matcher(part).values_sharing_rare_token(self._tokens(row, part))
        if not known_parts:
            return list(values)

        def agrees(member: int) -> bool:
            return all(self.gold.keys[member][known] == row.key[known] for known in known_parts)

        members_by_value = self.gold.members_by_value(self.gold.key[part])
        return [value for value in values if any(map(agrees, members_by_value[value]))]

    def _context_tokens(self, row: AnswerRow, part: int) -> frozenset[str]:
        """The tokens of the row's other short cells, such as a brand that the gold also puts in the key."""
        gold, found = self.gold, set()
        for column in gold.columns_by_name:
            text = row.cells[column]
            if column == gold.key[part] or not text or len(text) > _MAX_CONTEXT_CELL_LENGTH:
                continue
            tokens = tokenise(text.casefold(), gold.lexicon)
            for token in tokens:
                # Short tokens recur by chance, except in a short CJK cell. So do numbers outside the key.
                meaningful = len(token) > 2 or (len(tokens) <= 3 and not token.isascii())
                if meaningful and (column in gold.key or not token.isdigit()):
                    found.add(token)
        return frozenset(found)

    def _tokens(self, row: AnswerRow, part: int) -> Tokens:
        column = self.gold.key[part]
        return tokenise(self.gold.loose[column]((row.cells[column] or "")[:MAX_CELL_CHARACTERS]), self.gold.lexicon)

    def _matcher(self, part: int) -> TokenMatcher:
        if part not in self._matchers:
            answer_keys = {self._tokens(row, part) for row in self.rows}
            self._matchers[part] = TokenMatcher(self.gold.token_index(part), answer_keys, self.gold.lexicon)
        return self._matchers[part]


def _is_revisable(verdict: ValueVerdict) -> bool:
    return not verdict.sure and verdict.rule not in _CONTRADICTION_RULES

"""Give a verdict on each cell: by the comparator's rules first, then by the rulings of judges and people."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Literal, NamedTuple

from transect.cells import TABLE_RULES, Match, Rule, explain, is_blank
from transect.cells.lexicon import word_pattern
from transect.cells.result import MAX_CELL_CHARACTERS
from transect.records import CellVerdict, Doubt, Ruling
from transect.tables.gold import PreparedGold
from transect.tables.key_years import compare_number_and_year
from transect.tables.safe_matches import is_safe_match

Cells = tuple[str | None, ...]  # an answer's row under the gold's columns; None where it lacks the column
Status = Literal["right", "wrong", "blank", "unscored"]

# Not the comparator's full list of multipliers: a gold is seldom in dozens or hundreds without saying so.
_MULTIPLIER = word_pattern(r"(?<=\d) ?(<tables.multiplier_words>\b|<tables.multiplier_characters>)", re.IGNORECASE)
_TEXT_KINDS = ("name", "text", "enum", "list")
_MIN_MULTIPLIER_CELLS = 3  # with the same multiplier, before it counts as the whole column's
_MIN_MULTIPLIER_SHARE = 0.8


class ValueVerdict(NamedTuple):
    """The verdict on an answer's value against the gold's. `CellGrader.record` makes a stored `CellVerdict` of it."""

    status: Status
    sure: bool
    rule: str
    doubt: Doubt | None = None  # the question that would settle it, while it is unsure
    ruling: Ruling | None = None  # the one that settled it

    @property
    def could_match(self) -> bool:
        """Whether the value is accepted, or a ruling could still accept it."""
        return self.status in ("right", "unscored") or not self.sure

    @property
    def surely_right(self) -> bool:
        return self.status == "right" and self.sure

    @property
    def by_person(self) -> bool:
        return self.ruling is not None and self.ruling.person


class CellCounts(NamedTuple):
    """The verdicts on the attribute cells of one row, counted."""

    scored: int  # the gold has a value
    filled: int  # right or wrong, as opposed to blank
    right: int
    surely_right: int
    possibly_right: int


_UNSCORED = ValueVerdict("unscored", True, Rule.UNSCORED)
_MISSING_COLUMN = ValueVerdict("blank", True, Rule.MISSING_COLUMN)
_TOO_LONG = ValueVerdict("wrong", True, Rule.TOO_LONG)
_NOT_COMPARED = ValueVerdict("wrong", False, Rule.DIFFERENT_TEXT)


class CellGrader:
    """Gives and caches the verdicts on the cells of one answer."""

    def __init__(self, gold: PreparedGold, rows: Sequence[Cells], rulings: Mapping[Doubt, Ruling]) -> None:
        self.gold = gold
        self.rulings = rulings
        self._rows = rows
        self._multipliers: dict[int, str] = {}
        self._cache: dict[tuple[int, str, str], ValueVerdict] = {}

    def verdict(self, member: int, column: int, answer: str | None) -> ValueVerdict:
        """The verdict on `answer` for one cell of the gold: against its value, or an alias if that does better."""
        expected = self.gold.rows[member][column]
        if not expected.strip():
            return _UNSCORED
        if answer is None:
            return _MISSING_COLUMN
        verdict = self._cache.get((column, expected, answer)) or self._decide(column, expected, answer)
        aliases = self.gold.aliases.get((member, column))
        if not aliases or verdict.by_person or verdict.surely_right:
            return verdict
        best = max((self._decide(column, alias, answer) for alias in sorted(aliases)), key=_rank)
        if _rank(best) <= _rank(verdict):
            return verdict
        return best._replace(rule=Rule.ALIAS) if best.status == "right" else best

    def record(self, verdict: ValueVerdict, member: int, column: int, answer: str | None) -> CellVerdict:
        """A verdict as it is stored in a grade."""
        gold = self.gold
        record = CellVerdict(
            row=member,
            column=gold.names[column],
            gold=gold.rows[member][column],
            answer=answer or "",
            status=verdict.status,
            rule=verdict.rule,
            kind=gold.comparators[column].kind,
            sure=verdict.sure,
        )
        if ruling := verdict.ruling:
            return record.replace(by=ruling.by, person=ruling.person, reason=ruling.reason)
        if verdict.rule in TABLE_RULES:
            return record.replace(reason=explain(verdict.rule))
        return record

    def count(self, member: int, cells: Cells, unsure_columns: frozenset[int] = frozenset()) -> CellCounts:
        """Count the verdicts on a row's attributes. No cell is surely right in a column whose mapping is unsure."""
        scored = filled = right = surely_right = possibly_right = 0
        for column in self.gold.attributes:
            status, sure, _, _, _ = self.verdict(member, column, cells[column])
            scored += status != "unscored"
            filled += status in ("right", "wrong")
            right += status == "right"
            surely_right += status == "right" and sure and column not in unsure_columns
            possibly_right += status == "right" or not sure
        return CellCounts(scored, filled, right, surely_right, possibly_right)

    def count_for_bounds(self, member: int, cells: Cells) -> CellCounts:
        """A quicker `count` for a pair that only a ruling could make. Texts are not compared, and count as unsure."""
        scored = filled = possibly_right = 0
        for column in self.gold.attributes:
            expected, answer = self.gold.rows[member][column], cells[column]
            is_text = self.gold.kind(column) in _TEXT_KINDS and expected.strip()
            skip = is_text and answer and not is_blank(answer, self.gold.lexicon)
            status, sure, _, _, _ = _NOT_COMPARED if skip else self.verdict(member, column, answer)
            scored += status != "unscored"
            filled += status in ("right", "wrong")
            possibly_right += status == "right" or not sure
        return CellCounts(scored, filled, 0, 0, possibly_right)

    def _decide(self, column: int, expected: str, answer: str) -> ValueVerdict:
        if len(answer) > MAX_CELL_CHARACTERS and answer != expected:
            return _TOO_LONG
        match, sure, rule = self._compare(column, expected, answer)
        if match and sure and not self.rulings:
            verdict = _surely_right(rule)
        else:
            about: Literal["key", "cell"] = "key" if column in self.gold.key else "cell"
            doubt = Doubt(about, self.gold.names[column], expected, answer)
            ruling = self._ruling(doubt, sure=sure)
            if ruling:
                rule = Rule.OVERRULED if ruling.person and ruling.match != match else rule
                match, sure = ruling.match, True
            elif not self.gold.mode.accept_unsure:
                match, sure = match and (sure or self._is_safe(column, expected, answer, rule)), True
            verdict = ValueVerdict(self._status(match, column, answer), sure, rule, None if sure else doubt, ruling)
        self._cache[column, expected, answer] = verdict
        return verdict

    def _is_safe(self, column: int, expected: str, answer: str, rule: str) -> bool:
        """Whether a reward may count an unsure match."""
        if rule == Rule.IMPLIED_MULTIPLIER:
            return self._compare_without_multiplier(column, expected, answer).sure
        return is_safe_match(self.gold, column, expected, answer)

    def _status(self, match: bool, column: int, answer: str) -> Status:
        if match:
            return "right"
        return "blank" if self.gold.comparators[column].is_blank(answer) else "wrong"

    def _ruling(self, doubt: Doubt, *, sure: bool) -> Ruling | None:
        """The ruling that applies. A judge's settles only what is unsure; a person's overrides any rule."""
        if not self.rulings:
            return None
        if doubt.about == "key":  # a person who labels cells may have labelled a key as one
            as_cell = self.rulings.get(doubt._replace(about="cell"))
            if as_cell and as_cell.person:
                return as_cell
        ruling = self.rulings.get(doubt)
        return ruling if ruling and (ruling.person or not sure) else None

    def _compare(self, column: int, expected: str, answer: str) -> Match:
        found = self.gold.compare[column](expected, answer)
        if column in self.gold.key and not found.match:
            return compare_number_and_year(self.gold, column, expected, answer) or found
        if found.match or found.sure or found.rule != Rule.DIFFERENT_NUMBER:
            return found
        if self._compare_without_multiplier(column, expected, answer).match:
            return Match(True, False, Rule.IMPLIED_MULTIPLIER)
        return found

    def _compare_without_multiplier(self, column: int, expected: str, answer: str) -> Match:
        """A multiplier may be stated only in the question: the gold says 3.25, and the whole answer is in trillions."""
        if column not in self._multipliers:
            self._multipliers[column] = self._implied_multiplier(column)
        implied = self._multipliers[column]
        if not implied:
            return Match(False, True, Rule.DIFFERENT_NUMBER)
        multiplier = _MULTIPLIER(self.gold.lexicon)
        bare = multiplier.sub(lambda found: "" if found[1].lower() == implied else found[0], answer)
        return self.gold.comparators[column].compare(expected, bare)

    def _implied_multiplier(self, column: int) -> str:
        """The multiplier that nearly all of the answer's column has, if the gold's column has none. Otherwise ""."""
        multiplier = _MULTIPLIER(self.gold.lexicon)
        texts = [(cells[column] or "")[:100] for cells in self._rows]
        found = [multiplier.findall(text.lower()) for text in texts if text and not is_blank(text, self.gold.lexicon)]
        counts = Counter(words[0] for words in found if len(words) == 1)
        if not counts or any(multiplier.search(row[column]) for row in self.gold.rows):
            return ""
        word, count = counts.most_common(1)[0]
        return str(word) if count >= max(_MIN_MULTIPLIER_CELLS, _MIN_MULTIPLIER_SHARE * len(found)) else ""


@cache
def _surely_right(rule: str) -> ValueVerdict:
    """Cached because most cells of a large table share one of a few such verdicts."""
    return ValueVerdict("right", True, rule)


def _rank(verdict: ValueVerdict) -> int:
    """Orders verdicts from surely wrong to surely right."""
    if verdict.status == "right":
        return 3 if verdict.sure else 2
    return 0 if verdict.sure else 1

"""The verdict on one reply to a short-answer task, and its metrics.

A reply raises at most one doubt: whether it gives the gold's answer. While that is open, every metric may be 0 or 1.
"""

from dataclasses import dataclass, replace
from typing import Literal

from transect.cells import Lexicon, Match, Rule, fold, is_blank, is_marker, lexicon_for
from transect.cells.hedges import adds_alternative
from transect.cells.lexicon import word_pattern
from transect.cells.text import plain
from transect.records import Bounds, CellVerdict, Doubt, Grade, Metrics, Ruling, ShortAnswer, Task
from transect.short_answers.extract import (
    FinalAnswer,
    final_answer,
    is_prose,
    likely_value,
    stressed_value,
    visible_text,
    without_sources,
)
from transect.short_answers.guesses import has_rival
from transect.short_answers.prose import gives_gold
from transect.short_answers.sets import Item, pair_set
from transect.short_answers.values import ValueComparator, same_text, spelling

# A grade's first verdict is on the whole answer. For a set, one follows for each item.
WHOLE, ITEM = "answer", "item"
Status = Literal["right", "wrong", "blank"]  # "blank" is not attempted

_MAX_SHOWN = 40_000  # characters of a reply that a judge or a person reads
_MAX_SHORT_LINE = 120  # characters. The comparator's sure "different" is for values, and not for prose
_GIVES_UP = word_pattern("<short_answer.gives_up:word>")


@dataclass(frozen=True, kw_only=True)
class ShortResult:
    """What the rules, a judge or a person decided about one reply."""

    gold: str
    answer: str  # the final answer, or the whole reply if the rules cannot tell which part of it that is
    status: Status
    sure: bool
    rule: str
    items: tuple[Item, ...] = ()  # of a set
    confidence: float | None = None
    ruling: Ruling | None = None

    @property
    def doubt(self) -> Doubt:
        """The question that a person's label answers."""
        return Doubt("answer", "", self.gold, self.answer)

    @property
    def metrics(self) -> Metrics:
        """One value counts as a set of one, which is either found or not."""
        accuracy = precision = recall = float(self.status == "right")
        if self.items:
            found = sum(item.found for item in self.items)
            precision = found and found / (found + sum(not item.gold for item in self.items))
            recall = found and found / sum(bool(item.gold) for item in self.items)
        return {
            "accuracy": accuracy,
            "set_f1": 2 * precision * recall / (precision + recall) if precision else 0.0,
            "set_precision": float(precision),
            "set_recall": float(recall),
            "attempted": float(self.status != "blank"),
        }

    @property
    def bounds(self) -> Bounds:
        return {} if self.sure else dict.fromkeys(self.metrics, (0.0, 1.0))

    @property
    def verdicts(self) -> tuple[CellVerdict, ...]:
        ruling = self.ruling or Ruling(False, "")
        whole = CellVerdict(
            row=0,
            column=WHOLE,
            gold=self.gold,
            answer=self.answer,
            status=self.status,
            rule=self.rule,
            kind="short answer",
            sure=self.sure,
            by=ruling.by,
            person=ruling.person,
            reason=ruling.reason,
        )
        items = (
            CellVerdict(row=row, column=ITEM, gold=item.gold, answer=item.answer, status=_status(item), rule=self.rule)
            for row, item in enumerate(self.items, 1)
        )
        return (whole, *items)

    def with_ruling(self, ruling: Ruling, *, attempted: bool, items: tuple[Item, ...] = ()) -> "ShortResult":
        """The result as a judge decided it."""
        status: Status = "right" if ruling.match else "wrong" if attempted else "blank"
        return replace(self, status=status, sure=True, items=items, ruling=ruling)

    def bounds_after(self, label: Ruling) -> Bounds:
        """A person's "wrong" says neither whether the reply was an attempt, nor how much of a set it has."""
        if label.match:
            return {}
        still_open = [] if self.sure else ["attempted"]
        if self.items and (not self.sure or self.status == "right"):
            still_open += ["set_f1", "set_precision", "set_recall"]
        return dict.fromkeys(still_open, (0.0, 1.0))

    def with_label(self, label: Ruling) -> "ShortResult":
        """The result as a person decided it. A label names no items, so those of a set that stays wrong are kept."""
        keeps_items = not label.match and self.status != "right"
        return self.with_ruling(label, attempted=self.status != "blank", items=self.items if keeps_items else ())


def _status(item: Item) -> Status:
    if item.found:
        return "right"
    return "blank" if item.gold else "wrong"


def answer_verdicts(grade: Grade) -> tuple[CellVerdict | None, list[CellVerdict]]:
    """A saved grade's verdict on the whole answer, which a sealed benchmark's lacks, and those on a set's items."""
    verdicts = [verdict for verdict in grade.verdicts if isinstance(verdict, CellVerdict)]
    return (verdicts[0] if verdicts else None), verdicts[1:]


def task_lexicon(task: Task) -> Lexicon:
    """The lexicon that a task's answers are read with. With no language, the script of its text decides."""
    assert isinstance(task.gold, ShortAnswer)
    return lexicon_for(task.language, (task.prompt, *task.gold.values))


def shown_reply(reply: str) -> str:
    """A reply as a judge or a person reads it. Of a very long one, the start and the end."""
    text = visible_text(reply)
    return text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN // 2]}\n…\n{text[-_MAX_SHOWN // 2 :]}"


def grade_by_rules(task: Task, reply: str) -> ShortResult:
    """The best guess at a reply's verdict, and whether the rules are sure of it."""
    assert isinstance(task.gold, ShortAnswer)
    gold, lexicon, text = task.gold, task_lexicon(task), visible_text(reply)
    # The gold itself may hold a word such as "Answer:".
    answer = FinalAnswer(text, marked=False) if same_text(gold.text, text) else final_answer(text, lexicon)
    comparator = ValueComparator(gold, lexicon)
    found, items = _compare(answer, task.prompt, comparator)
    status: Status = "right" if found.match else "wrong"
    if not found.match and is_blank(answer.text, lexicon):
        # A label with nothing under it may follow an answer in prose, and "unknown" may be a way to say "none".
        sure = not text or (bool(answer.text) and not is_blank(gold.text, lexicon) and _is_bare(answer.text))
        says_none = is_marker(answer.text, lexicon) and spelling(answer.text).isalpha()  # it may mean 0, or "no"
        status, found, items = "blank", Match(False, sure and not says_none, Rule.BLANK), ()
    elif not (found.match or found.sure or any(item.found for item in items)) and _gives_up(answer, lexicon):
        status, found, items = "blank", Match(False, False, Rule.BLANK), ()
    is_clear = answer.marked and answer.text and not answer.disputed and len(answer.text) <= _MAX_SHOWN
    return ShortResult(
        gold=gold.text,
        answer=answer.text if is_clear else shown_reply(reply),
        status=status,
        sure=found.sure and not answer.disputed,
        rule=found.rule,
        items=items,
        confidence=answer.confidence,
    )


def _compare(answer: FinalAnswer, question: str, comparator: ValueComparator) -> tuple[Match, tuple[Item, ...]]:
    gold, lexicon = comparator.gold, comparator.lexicon
    if gold.form == "value" or is_marker(gold.text, lexicon):  # a set may be "None"
        return _compare_value(answer, question, comparator), ()
    if same_text(gold.text, answer.text) and not answer.others:
        return Match(True, True, Rule.SAME_TEXT), ()
    pairing = pair_set("\n".join((*answer.others, answer.text)), comparator)  # an item of any marked answer counts
    return pairing.match, pairing.items


def _compare_value(answer: FinalAnswer, question: str, comparator: ValueComparator) -> Match:
    """A reply that gives the gold is still wrong if it gives another value too."""
    found = _compare_text(answer, question, comparator)
    if not found.match or (found.sure and not answer.disputed):
        return found
    others = (_compare_text(FinalAnswer(other, marked=True), question, comparator) for other in answer.others)
    text = f"{without_sources(answer.text, comparator.lexicon)}\n{answer.after_tag}"
    if not all(other.match for other in others) or has_rival(text[:_MAX_SHOWN], comparator):
        return Match(False, False, Rule.GUESS_LIST)
    return found


def _compare_text(answer: FinalAnswer, question: str, comparator: ValueComparator) -> Match:
    """The whole text against the gold, then the part that seems to be its value, then its sentences."""
    gold, lexicon = comparator.gold.text, comparator.lexicon
    found = comparator.compare(gold, answer.text)
    is_short_line = "\n" not in answer.text and len(answer.text) <= _MAX_SHORT_LINE
    if (found.match and found.sure) or (is_short_line and found.sure):
        return found
    if is_short_line and adds_alternative(gold, answer.text, lexicon):
        return Match(False, False, found.rule)
    likely = likely_value(answer, lexicon)
    if "\n" in likely:
        found = Match(False, False, Rule.GUESS_LIST if answer.marked else Rule.DIFFERENT_TEXT)
    elif likely != answer.text:
        found = comparator.compare(gold, likely)
    if found.match:
        return found.doubted()
    text = without_sources(answer.text, lexicon)
    stressed = stressed_value(answer, lexicon)
    is_bare_value = answer.marked and not is_prose(text)
    if not is_bare_value and (not stressed or fold(gold) in fold(stressed)) and gives_gold(text, question, comparator):
        return Match(True, False, Rule.CONTAINED)
    return found.doubted()


def _is_bare(blank: str) -> bool:
    """ "Unknown (perhaps Oslo)" gives a value after all."""
    return not any(bracket in plain(blank) for bracket in "([")


def _gives_up(answer: FinalAnswer, lexicon: Lexicon) -> bool:
    return bool(_GIVES_UP(lexicon).search(plain(answer.text[:_MAX_SHOWN]).casefold()))

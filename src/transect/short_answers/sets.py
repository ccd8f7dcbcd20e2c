"""Split an answer into items, and pair them one to one with the items of a gold set."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from transect.cells import Lexicon, Match, Rule, clean
from transect.cells.lexicon import word_pattern
from transect.cells.text import plain
from transect.short_answers.extract import BULLET, is_prose, paragraphs
from transect.short_answers.guesses import offers_another
from transect.short_answers.prose import introduces_list
from transect.short_answers.values import ValueComparator, spelling

_MAX_PAIRS = 2_500  # of items left after equal ones are paired: past this, comparing each with each is too slow
_BRACKETS = r"\([^()]{0,200}\)|\[[^\[\]]{0,200}\]"  # skipped, so that nothing inside them separates
_SEMICOLON = r"[;；]"
_COMMA = r"[、，]|(?:(?<!\d),|,(?!\d{3}(?!\d)))(?! ?<lists.not_after_comma>\b)(?: <lists.and>(?= ))?"
_AND = r" <lists.and+lists.conjunctions> | & |(?<=\w\w)<lists.unspaced_conjunctions>"
_NOTE = re.compile(r"(?: [-–—]|:) .*")
# From the coarsest to the finest. Each line is split by itself.
_SEPARATORS = [
    word_pattern(rf"{_BRACKETS}|(?P<separator>{separators})")
    for separators in (r"\n", _SEMICOLON, f"{_SEMICOLON}|{_COMMA}", f"{_SEMICOLON}|{_COMMA}|{_AND}")
]


class Item(NamedTuple):
    """An item of the gold with the answer's item that gives it. A missing or an extra item has one side empty."""

    gold: str
    answer: str
    found: bool


class Pairing(NamedTuple):
    """The gold's items in their order, then the answer's extra ones."""

    items: tuple[Item, ...]
    sure: bool

    @property
    def found(self) -> int:
        return sum(item.found for item in self.items)

    @property
    def match(self) -> Match:
        """The verdict on the whole set."""
        missing = any(item.gold and not item.found for item in self.items)
        extra = any(not item.gold for item in self.items)
        if missing and extra:
            return Match(False, self.sure, Rule.DIFFERENT_ITEMS)
        if missing or extra:
            return Match(False, self.sure, Rule.MISSING_ITEMS if missing else Rule.EXTRA_ITEMS)
        return Match(bool(self.items), self.sure and bool(self.items), Rule.SAME_ITEMS)


def pair_set(answer: str, comparator: ValueComparator) -> Pairing:
    """The best pairing among the ways to split the answer, since a comma or an "and" may lie inside an item."""
    gold, lexicon = comparator.gold, comparator.lexicon
    listed = _list_in(answer)
    pairing = _best_pairing(listed, comparator)
    if not pairing.match.match:
        bare = _best_pairing(_without_notes(listed, comparator), comparator)
        pairing = max(pairing, bare._replace(sure=False), key=_merit)
    if pairing.match.match and listed != answer and offers_another(answer, gold.text, lexicon):
        return Pairing((*pairing.items, Item("", answer, False)), False)
    return pairing._replace(sure=pairing.sure and listed == answer)


def _best_pairing(listed: str, comparator: ValueComparator) -> Pairing:
    gold, lexicon = comparator.gold, comparator.lexicon
    answer_splits = list(_splits(listed, lexicon))
    if gold.form == "set":
        splits = [(gold.values, given) for given in answer_splits]
    else:  # at commas, or at "and" too
        splits = list(zip(_splits(gold.values[0], lexicon), answer_splits, strict=True))[2:]
    pairings = {split: _pair(*split, comparator) for split in dict.fromkeys(splits)}
    (_, given), best = max(pairings.items(), key=lambda entry: _merit(entry[1]))
    sure = best.sure
    if gold.form == "unsplit set":
        # Its commas may also join a name to a year, so neither the count of its items nor their order is known.
        sure = sure and best.match.match and [item.answer for item in best.items] == list(given)
    return best._replace(sure=sure)


def _merit(pairing: Pairing) -> tuple[float, bool]:
    """The share of the items that are paired, and then whether that is sure."""
    return pairing.found / max(len(pairing.items), 1), pairing.sure


def _list_in(answer: str) -> str:
    """The paragraphs that have bullets or are no prose, or else the first, without a line that introduces them."""
    lines = answer.splitlines()
    listing = [line for line in lines if BULLET.match(line) or not clean(line).endswith((":", "："))]
    parts = paragraphs("\n".join(listing))
    chosen = [part for part in parts if any(map(BULLET.match, part.splitlines())) or not is_prose(part)] or parts[:1]
    return answer if listing == lines and chosen == parts else "\n".join(chosen)


def _without_notes(listed: str, comparator: ValueComparator) -> str:
    """A table's first column, a list without the note on each line, or a sentence from its first item on."""
    lines = listed.splitlines()
    if len(lines) > 2 and "|" in lines[1] and not lines[1].strip(" |:-"):
        rows = [[cell.strip() for cell in line.strip().strip("|").split("|")] for line in lines[2:]]
        is_numbered = all(len(row) > 1 and row[0] == str(number) for number, row in enumerate(rows, 1))
        return "\n".join(row[1] if is_numbered else row[0] for row in rows)
    if len(lines) > 1:
        bare = "\n".join(_NOTE.sub("", clean(BULLET.sub("", line))) for line in lines)
        return listed if _NOTE.search(comparator.gold.text) else bare
    text = plain(listed)
    gold = comparator.gold
    items = gold.values if gold.form == "set" else list(_splits(gold.text, comparator.lexicon))[-1]
    starts = [found.start() for item in items if (found := re.search(rf"(?<= ){re.escape(plain(item))}", text))]
    opening = text[: min(starts, default=0)]
    return text.removeprefix(opening) if introduces_list(opening, comparator.lexicon) else listed


def _splits(text: str, lexicon: Lexicon) -> Iterator[tuple[str, ...]]:
    """The distinct items of a text, for each of the separators."""
    lines = [clean(BULLET.sub("", line)) for line in text.splitlines()]
    for separator in _SEPARATORS:
        marked = (separator(lexicon).sub(lambda found: "\n" if found["separator"] else found[0], one) for one in lines)
        parts = (part.strip() for line in marked for part in line.split("\n"))
        yield tuple({spelling(part): part for part in parts if spelling(part)}.values())


def _pair(wanted: Sequence[str], given: Sequence[str], comparator: ValueComparator) -> Pairing:
    left = {spelling(item): item for item in given}
    paired = {value: left.pop(spelling(value)) for value in wanted if spelling(value) in left}
    extra = list(left.values())
    if len(wanted) * len(extra) > _MAX_PAIRS:
        return Pairing(_items(wanted, paired, extra), False)
    results = {(value, item): comparator.compare(value, item) for value in wanted for item in extra}
    sure = True
    for (value, item), result in sorted(results.items(), key=lambda entry: not entry[1].sure):
        if result.match and value not in paired and item in extra:
            paired[value] = item
            extra.remove(item)
            sure = sure and result.sure and result.rule != Rule.WITHIN_TOLERANCE  # it may be near another item too
    # An item that is left over may be a second name for one that was found, or a note on it.
    against_gold = (results[value, item] for value in wanted for item in extra)
    return Pairing(_items(wanted, paired, extra), sure and all(one.sure and not one.match for one in against_gold))


def _items(wanted: Sequence[str], paired: dict[str, str], extra: Sequence[str]) -> tuple[Item, ...]:
    of_gold = (Item(value, paired.get(value, ""), value in paired) for value in wanted)
    return (*of_gold, *(Item("", item, False) for item in extra))

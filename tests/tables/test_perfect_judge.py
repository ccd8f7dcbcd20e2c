"""However an answer is rewritten, the range holds its true score, and a judge that knows the truth reaches it."""

import random

import pytest

from tests.tables.helpers import table
from transect.records import Ruling
from transect.tables.grade import grade_table, prepare
from transect.tables.render import to_markdown

NAMES = ["Town", "Season", "Mayor", "Voters", "Parks"]
TOWNS = ["Alderby", "Brookham", "Cliffton", "Dunmere", "Eastwick", "Farrow"]
SEASONS = ["Spring", "Autumn"]
MAYORS = ["Ada Quill", "Ben Otter", "Cora Pike", "Dev Marsh", "Eli Frost", "Fay Wren"]
DECOY_TITLES = ["For reference", "Excluded", "Another survey", "Older figures"]


class Rewriting:
    """A gold, a reply with known mistakes that is rewritten as agents do, and the truth about that reply."""

    def __init__(self, seed):
        rng = self.rng = random.Random(seed)
        self.is_grid = rng.random() < 0.6
        rows = [
            [town, season, rng.choice(MAYORS), str(rng.randrange(1_000, 9_000)), str(rng.randrange(20, 90))]
            for town in rng.sample(TOWNS, rng.randint(3, 5))
            for season in (SEASONS if self.is_grid else [rng.choice(SEASONS)])
        ]
        self.gold = table([NAMES, *rows], key=2 if self.is_grid else 1)
        self.meaning = {}  # of each renamed text
        renamed = [text for texts in (NAMES, TOWNS, SEASONS) for text in self._some(texts)]
        self.new_name = {text: self._rename(text) for text in renamed}

        given = rng.sample(rows, len(rows) - rng.randint(0, 1))
        wrong = rng.randint(0, 2)
        given[:wrong] = [[*row[:3], str(3 * int(row[3])), row[4]] for row in given[:wrong]]
        total = len(rows) + len(given)
        self.truth = {
            "item_f1": 2 * len(given) / total,
            "row_f1": 2 * (len(given) - wrong) / total,
            "cell_f1": 2 * (5 * len(given) - wrong) / (5 * total),
        }
        self.reply = self._write(given)

    def _some(self, texts):
        share = self.rng.choice([0, 0.5, 1])
        return [text for text in texts if self.rng.random() < share]

    def _rename(self, text):
        letters = self.rng.choice(["가나다라마바사아자차카타파하", "山水火木金土日月星云风雨", "bcdfghjklmnpqrstvwxz"])
        while (name := "".join(self.rng.sample(letters, 5))) in self.meaning:
            pass
        self.meaning[name] = text
        return name

    def _write(self, rows):
        rng, order = self.rng, self.rng.sample(range(5), 5)
        sections = [("Result", rows)]
        if self.is_grid and rng.random() < 0.5:
            order.remove(1)
            sections = [(season, [row for row in rows if row[1] == season]) for season in SEASONS]
        elif rng.random() < 0.3:
            sections = [("Result", rows[:1]), ("More", rows[1:])]
        texts = [self._section(title, "This is what I found.", order, part) for title, part in sections]
        for title in rng.sample(DECOY_TITLES, rng.randint(0, 2)):
            keys = rows if rng.random() < 0.5 else [["Zephyr", "Spring"], ["Yonder", "Autumn"]]
            decoy = [[*row[:2], "Gus Vole", str(rng.randrange(50_000, 90_000)), "3"] for row in keys]
            texts.insert(rng.choice([0, len(texts)]), self._section(title, "Do not use this.", order, decoy))
        return "\n\n".join(texts)

    def _section(self, title, sentence, order, rows):
        header, *body = ([self.new_name.get(row[at], row[at]) for at in order] for row in (NAMES, *rows))
        return f"## {self.new_name.get(title, title)}\n\n{sentence}\n\n{to_markdown(header, body)}"

    def means(self, text):
        return self.meaning.get(text, text)

    def rule(self, doubt, result):
        if doubt.about == "table":
            return Ruling("what I found" in doubt.answer.splitlines()[1], "oracle")
        if doubt.about == "rows":
            lists, width = result.leftovers, len(self.gold.key)
            pairs = [
                (member, row)
                for member in lists.members
                for row in lists.rows
                if member.cells[:width] == tuple(map(self.means, row.cells[:width]))
            ]
            return lists.ruling(pairs, "oracle")
        is_title = doubt.about == "header" and "title above" in doubt.answer
        return Ruling(doubt.gold == ("Season" if is_title else self.means(doubt.answer)), "oracle")


@pytest.mark.parametrize("seed", range(60))
def test_the_range_holds_the_true_score_and_a_perfect_judge_reaches_it(seed):
    case = Rewriting(seed)
    gold, rulings = prepare(case.gold), {}
    while True:
        result = grade_table(gold, case.reply, rulings)
        for name, true in case.truth.items():
            assert result.bounds[name][0] - 1e-9 <= true <= result.bounds[name][1] + 1e-9, (name, case.reply)
        if not result.doubts:
            break
        assert rulings.keys().isdisjoint(result.doubts)
        rulings |= {doubt: case.rule(doubt, result) for doubt in result.doubts}
    assert {name: result.metrics[name] for name in case.truth} == pytest.approx(case.truth), case.reply
    assert all(low == high for low, high in result.bounds.values())

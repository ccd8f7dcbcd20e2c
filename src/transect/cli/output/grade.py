"""One graded answer in a terminal: a table as a diff against its gold, or a report's criteria."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.text import Text

from transect.cells import explain
from transect.cli.output.terminal import plain, print_table, say
from transect.display import percent
from transect.kinds import RANKING_METRIC, metric_title
from transect.records import CellVerdict, Grade, Rubric, Table, Task, Verdict

_MARKS = {"right": ("", "green"), "wrong": ("✗ ", "red"), "blank": ("∅ ", "yellow"), "unscored": ("", "dim")}
_HEADLINE = ("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed", "score", "pass_rate")
_MOST_ROWS = 200  # a longer table shows only the rows that lose points


class _Line(NamedTuple):
    member: str
    cells: list[Text]
    losses: list[str]


def print_grade(task: Task, grade: Grade) -> None:
    if isinstance(task.gold, Table):
        _print_table(task.gold, grade)
    else:
        _print_rubric(task.gold, grade)
    headline = [name for name in _HEADLINE if name in grade.metrics]
    if headline:
        print_table([metric_title(name) for name in headline], [[percent(grade.metrics[name]) for name in headline]])
    if grade.stage and grade.stage != "none":
        say(f"Earliest failing stage: {grade.stage}")
    if grade.failure:
        say(f"Not scored: {grade.failure.message}", "yellow")
    main = RANKING_METRIC[grade.kind]
    if main in grade.bounds:
        low, high = grade.bounds[main]
        say(f"{metric_title(main)} could be {percent(low)} to {percent(high)} once what is in doubt is settled.")
    if grade.flags:
        say(f"Flags: {', '.join(grade.flags)}", "yellow")


def _print_table(table: Table, grade: Grade) -> None:
    if grade.stage == "no table":
        say(f"The reply has no table with the columns {', '.join(table.names)}.\n", "red")
        return
    names = [*table.key, *(name for name in table.names if name not in table.key)]
    lines = list(_lines(table, grade, names))
    shown = lines if len(lines) <= _MOST_ROWS else [line for line in lines if line.losses][:_MOST_ROWS]
    if shown:
        print_table(["", *names], (line.cells for line in shown), repeat=1 + len(table.key))
        say("✗ wrong, ∅ blank, ? the rules are unsure, → the gold\n", "dim")
    if losses := [f"  {line.member}{loss}" for line in shown for loss in line.losses]:
        say("Lost points", "bold")
        say("\n".join(losses) + "\n")
    if len(shown) < len(lines):
        faulty = sum(bool(line.losses) for line in lines)
        more = (
            f"; the first {len(shown)} are shown, and grades.jsonl (see --out) has all" if faulty > len(shown) else ""
        )
        say(f"{faulty:,} of {len(lines):,} rows lose points{more}.\n")


def _lines(table: Table, grade: Grade, names: Sequence[str]) -> Iterator[_Line]:
    cells: dict[int, dict[str, CellVerdict]] = defaultdict(dict)
    for verdict in grade.verdicts:
        if isinstance(verdict, CellVerdict):
            cells[verdict.row][verdict.column] = verdict
    places = [table.names.index(name) for name in names]

    def member(row: Sequence[str]) -> str:
        return " / ".join(row[place] for place in places[: len(table.key)])

    def unmatched(label: str, row: Sequence[str], style: str, why: str) -> _Line:
        texts = (label, *(row[place] for place in places))
        return _Line(member(row), [plain(text, style) for text in texts], [f": {why}"])

    for at in sorted((*cells, *grade.missing_rows)):
        if at in cells:
            losses = [_loss(cell) for cell in cells[at].values() if cell.status in ("wrong", "blank")]
            yield _Line(member(table.rows[at]), [plain(""), *(_cell(cells[at].get(name)) for name in names)], losses)
        else:
            yield unmatched("missing", table.rows[at], "red dim", "no row of the answer has this key")
    for extra in grade.extra_rows:
        yield unmatched("extra", extra.values, "magenta", extra.reason)


def _cell(cell: CellVerdict | None) -> Text:
    if cell is None:
        return plain("")
    mark, style = _MARKS[cell.status]
    text = plain(f"{mark}{cell.answer}{'' if cell.sure else ' ?'}", style)
    return text + plain(f" → {cell.gold}", "not bold default") if mark else text


def _loss(cell: CellVerdict) -> str:
    reason = f"{cell.reason or explain(cell.rule)} ({cell.by or cell.rule}{'' if cell.sure else ', unsure'})"
    return f", {cell.column}: {cell.answer or '∅'} → {cell.gold}: {reason}{cell.origin and '; ' + cell.origin}"


def _print_rubric(rubric: Rubric, grade: Grade) -> None:
    given: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in grade.verdicts:
        if isinstance(verdict, Verdict):
            given[verdict.criterion_id].append(verdict)
    rows: list[list[str | Text]] = []
    for criterion in rubric.criteria:
        person = [verdict for verdict in given[criterion.id] if verdict.person][-1:]
        verdicts = person or given[criterion.id]
        against = [verdict for verdict in verdicts if verdict.met != (criterion.weight >= 0)]
        met = sum(verdict.met for verdict in verdicts)
        label = "met" if met == len(verdicts) else f"met in {met} of {len(verdicts)}" if met else "unmet"
        mark = plain(f"✗ {label}", "red") if against else plain(f"✓ {label}", "green")
        why = next((f"{v.explanation} ({v.judge or 'saved verdict'})".strip() for v in against), "")
        if person:
            why = f"{person[0].explanation} (decided by {person[0].judge or 'a person'})".strip()
        rows.append(
            [mark if verdicts else plain("? no verdict", "yellow"), f"{criterion.weight:+g}", criterion.text, why]
        )
    print_table(["Verdict", "Weight", "Criterion", "Why"], rows)
    say()

"""One graded answer in a terminal: a table as a diff against its gold, or a report's criteria."""

from collections import defaultdict

from rich.text import Text

from transect.cli.terminal import percent, plain, print_table, say
from transect.records import CellVerdict, Grade, Rubric, Table, Task, Verdict
from transect.score.likeness import RANKING_METRIC, metric_title
from transect.tables.cells import explain

_MARKS = {"right": ("", "green"), "wrong": ("✗ ", "red"), "blank": ("∅ ", "yellow"), "unscored": ("", "dim")}
_HEADLINE = ("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed", "score", "pass_rate")


def print_grade(task: Task, grade: Grade) -> None:
    if isinstance(task.gold, Table):
        _print_table(task.gold, grade)
    else:
        _print_rubric(task.gold, grade)
    say(
        "  ".join(
            f"{metric_title(name)} {percent(grade.metrics[name])}" for name in _HEADLINE if name in grade.metrics
        ),
        "bold",
    )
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
    cells: dict[int, dict[str, CellVerdict]] = defaultdict(dict)
    for verdict in grade.verdicts:
        if isinstance(verdict, CellVerdict):
            cells[verdict.row][verdict.column] = verdict
    rows: list[list[str | Text]] = []
    lost: list[list[str]] = []
    for at in sorted((*cells, *grade.missing_rows)):
        member = " / ".join(table.rows[at][table.names.index(name)] for name in table.key)
        if at not in cells:
            rows.append([plain(text, "red dim") for text in ("missing", *table.rows[at])])
            if grade.stage != "no table":
                lost.append([member, "", "", "", "no row of the answer has this key"])
            continue
        rows.append(["", *(_cell(cells[at].get(name)) for name in table.names)])
        lost += [
            [member, cell.column, cell.gold, cell.answer, _reason(cell)]
            for cell in cells[at].values()
            if cell.status in ("wrong", "blank")
        ]
    for extra in grade.extra_rows:
        rows.append([plain(text, "magenta") for text in ("extra", *extra.values)])
        lost.append([" / ".join(extra.values[table.names.index(name)] for name in table.key), "", "", "", extra.reason])
    print_table(["", *table.names], rows)
    say("✗ wrong, ∅ blank, ? the rules are unsure, → the gold\n", "dim")
    if grade.stage == "no table":
        say("No table with these columns was found in the reply.\n", "red")
    if lost:
        print_table(["Member", "Column", "Gold", "Answer", "Why"], lost, title="Lost points")
        say()


def _cell(cell: CellVerdict | None) -> Text:
    if cell is None:
        return plain("")
    mark, style = _MARKS[cell.status]
    text = plain(f"{mark}{cell.answer}{'' if cell.sure else ' ?'}", style)
    return text + plain(f" → {cell.gold}", "not bold default") if mark else text


def _reason(cell: CellVerdict) -> str:
    reason = f"{cell.reason or explain(cell.rule)} ({cell.by or cell.rule}{'' if cell.sure else ', unsure'})"
    return f"{reason}; {cell.origin}" if cell.origin else reason


def _print_rubric(rubric: Rubric, grade: Grade) -> None:
    given: dict[str, list[Verdict]] = defaultdict(list)
    for verdict in grade.verdicts:
        if isinstance(verdict, Verdict):
            given[verdict.criterion_id].append(verdict)
    rows: list[list[str | Text]] = []
    for criterion in rubric.criteria:
        verdicts = [verdict for verdict in given[criterion.id] if verdict.person] or given[criterion.id]
        against = [verdict for verdict in verdicts if verdict.met != (criterion.weight >= 0)]
        met = sum(verdict.met for verdict in verdicts)
        label = "met" if met == len(verdicts) else f"met in {met} of {len(verdicts)}" if met else "unmet"
        mark = plain(f"✗ {label}", "red") if against else plain(f"✓ {label}", "green")
        why = next((f"{v.explanation} ({v.judge or 'saved verdict'})".strip() for v in against), "")
        rows.append(
            [mark if verdicts else plain("? no verdict", "yellow"), f"{criterion.weight:+g}", criterion.text, why]
        )
    print_table(["Verdict", "Weight", "Criterion", "Why"], rows)
    say()

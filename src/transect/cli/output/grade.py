"""One graded answer in a terminal: a table as a diff against its gold, a report's criteria, or a short answer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, assert_never

from rich.text import Text

from transect.cells import Rule, explain
from transect.cli.output.terminal import plain, print_table, say
from transect.display import percent
from transect.kinds import KINDS, metric_title
from transect.records import CellVerdict, Criterion, Grade, Rubric, ShortAnswer, Table, Task, Verdict
from transect.rubrics.score import deciding_verdicts
from transect.short_answers.grade import answer_verdicts

_SYMBOL_AND_STYLE = {"right": ("", "green"), "wrong": ("✗ ", "red"), "blank": ("∅ ", "yellow"), "unscored": ("", "dim")}
_ITEM_STATUSES = {"right": "found", "wrong": "extra", "blank": "missing"}
_NO_COLUMN = "(no column)"
_MAX_ROWS = 200  # a longer table shows only the rows that lose points


class _DiffRow(NamedTuple):
    cells: list[Text]
    losses: list[str]  # a sentence for each lost point


def print_grade(task: Task, grade: Grade) -> None:
    """Print an answer's verdicts, with the reason for each lost point, and then its metrics."""
    match task.gold:
        case Table():
            _print_table_diff(task.gold, grade)
        case Rubric():
            _print_criteria(task.gold, grade)
        case ShortAnswer():
            _print_short_answer(grade)
        case _:
            assert_never(task.gold)
    kind = KINDS[grade.kind]
    metrics = [name for name in kind.shown_metrics if name in grade.metrics]
    if metrics:
        print_table([metric_title(name) for name in metrics], [[percent(grade.metrics[name]) for name in metrics]])
    if grade.stage and grade.stage != "none":
        say(f"Earliest failing stage: {grade.stage}")
    if grade.failure:
        say(f"Not scored: {grade.failure.message}", "yellow")
    if kind.ranking_metric in grade.bounds:
        low, high = map(percent, grade.bounds[kind.ranking_metric])
        say(f"{metric_title(kind.ranking_metric)} could be {low} to {high} once what is in doubt is settled.")
    if grade.flags:
        say(f"Flags: {', '.join(grade.flags)}", "yellow")
    if grade.unmatched_columns:
        say(f"The answer's unmatched columns: {', '.join(grade.unmatched_columns)}", "yellow")
    if any(doubt.about == "table" for doubt in grade.layout_doubts):
        say("The reply has several tables that could be the answer. A judge can settle which.", "yellow")


def _print_table_diff(gold: Table, grade: Grade) -> None:
    if grade.stage == "no table":
        say(f"The reply has no table with the columns {', '.join(gold.names)}.\n", "red")
        return
    names = [*gold.key, *(name for name in gold.names if name not in gold.key)]
    rows = list(_diff_rows(gold, grade, names))
    losing = [row for row in rows if row.losses]
    shown = rows if len(rows) <= _MAX_ROWS else losing[:_MAX_ROWS]
    if shown:
        print_table(["", *names], (row.cells for row in shown), label_columns=1 + len(gold.key))
        say("✗ wrong, ∅ blank, ? the rules are unsure, → the gold\n", "dim")
    if losing:
        say("Lost points", "bold")
        say("".join(f"  {loss}\n" for row in shown for loss in row.losses))
    if len(shown) < len(rows):
        summary = f"{len(losing):,} of {len(rows):,} rows lose points"
        if len(losing) > len(shown):
            summary += f"; the first {len(shown)} are shown, and grades.jsonl (see --out) has all"
        say(f"{summary}.\n")


def _diff_rows(gold: Table, grade: Grade, names: Sequence[str]) -> Iterator[_DiffRow]:
    """The gold's rows in order, and then the answer's extra rows. `names` starts with the key."""
    verdicts: dict[int, dict[str, CellVerdict]] = defaultdict(dict)
    for verdict in grade.verdicts:
        if isinstance(verdict, CellVerdict):
            verdicts[verdict.row][verdict.column] = verdict
    positions = [gold.names.index(name) for name in names]

    def member(row: Sequence[str]) -> str:
        return " / ".join(row[position] for position in positions[: len(gold.key)])

    def unmatched(label: str, row: Sequence[str], style: str, reason: str) -> _DiffRow:
        texts = (label, *(row[position] for position in positions))
        return _DiffRow([plain(text, style) for text in texts], [f"{member(row)}: {reason}"])

    for index in sorted((*verdicts, *grade.missing_rows)):
        row = gold.rows[index]
        if index in verdicts:
            cells = [_cell_text(verdicts[index].get(name)) for name in names]
            lost = [cell for cell in verdicts[index].values() if cell.status in ("wrong", "blank")]
            yield _DiffRow([plain(""), *cells], [f"{member(row)}, {_describe_loss(cell)}" for cell in lost])
        else:
            yield unmatched("missing", row, "red dim", "no row of the answer has this key")
    for extra in grade.extra_rows:
        yield unmatched("extra", extra.values, "magenta", extra.reason)


def _cell_text(cell: CellVerdict | None) -> Text:
    if cell is None:
        return plain("")
    if cell.rule == Rule.MISSING_COLUMN:
        return plain(_NO_COLUMN, "yellow") + plain(f" → {cell.gold}", "not bold default")
    symbol, style = _SYMBOL_AND_STYLE[cell.status]
    text = plain(f"{symbol}{cell.answer}{'' if cell.sure else ' ?'}", style)
    return text + plain(f" → {cell.gold}", "not bold default") if symbol else text


def _describe_loss(cell: CellVerdict) -> str:
    reason = cell.reason or explain(cell.rule)
    decided_by = (cell.by or cell.rule) + ("" if cell.sure else ", unsure")
    origin = f"; {cell.origin}" if cell.origin else ""
    answer = _NO_COLUMN if cell.rule == Rule.MISSING_COLUMN else cell.answer or "∅"
    return f"{cell.column}: {answer} → {cell.gold}: {reason} ({decided_by}){origin}"


def _print_short_answer(grade: Grade) -> None:
    whole, items = answer_verdicts(grade)
    if whole is None:
        return
    say(f"Gold: {whole.gold}")
    say(f"Answer: {whole.answer or '∅'}")
    if grade.confidence is not None:
        say(f"Stated confidence: {percent(grade.confidence)}%")
    reason = f"{whole.reason} (decided by {whole.by})".strip() if whole.by else explain(whole.rule)
    verdict = "Not attempted" if whole.status == "blank" else whole.status.capitalize()
    say(f"{verdict}{'' if whole.sure else ', unsure'}: {reason}", _SYMBOL_AND_STYLE[whole.status][1])
    for item in items:
        say(f"  {_ITEM_STATUSES[item.status]}: {item.gold or item.answer}", _SYMBOL_AND_STYLE[item.status][1])
    say()


def _print_criteria(rubric: Rubric, grade: Grade) -> None:
    deciding = deciding_verdicts(verdict for verdict in grade.verdicts if isinstance(verdict, Verdict))
    rows = [_criterion_row(criterion, deciding.get(criterion.id, [])) for criterion in rubric.criteria]
    print_table(["Verdict", "Weight", "Criterion", "Why"], rows)
    say()


def _criterion_row(criterion: Criterion, verdicts: Sequence[Verdict]) -> list[str | Text]:
    weight = f"{criterion.weight:+g}"
    if not verdicts:
        return [plain("? no verdict", "yellow"), weight, criterion.text, ""]
    met = sum(verdict.met for verdict in verdicts)
    label = {0: "unmet", len(verdicts): "met"}.get(met, f"met in {met} of {len(verdicts)}")
    losing = [verdict for verdict in verdicts if verdict.met != (criterion.weight >= 0)]
    reason = ""
    if verdicts[0].person:
        reason = f"{verdicts[0].explanation} (decided by {verdicts[0].judge or 'a person'})"
    elif losing:
        reason = f"{losing[0].explanation} ({losing[0].judge or 'saved verdict'})"
    outcome = plain(f"✗ {label}", "red") if losing else plain(f"✓ {label}", "green")
    return [outcome, weight, criterion.text, reason.strip()]

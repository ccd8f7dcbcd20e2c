"""What the drill-down reads: an index of every answer, and as much detail behind it as a mailable file can hold."""

import json
from itertools import combinations, islice, pairwise
from typing import Any

from transect.cells import explain
from transect.display import count
from transect.page.data import Pack, embed
from transect.page.markup import Html, join
from transect.records import Answer, CellVerdict, Grade, Rubric, Table, Task, Verdict
from transect.report.boards import Board, Entry, Results
from transect.report.conclusion import conclude_pair
from transect.report.labels import facet_name, metric_name
from transect.store.results import ANSWERS, GRADES
from transect.tables.extract import strip_reasoning

# Bytes in the page. Together they stay under what mail servers accept.
ROOM = {"gold": 3_000_000, "grade": 5_000_000, "reply": 7_000_000, "trace": 3_000_000}
MOST_ANSWERS = 50_000  # in one board's list
MOST_TASKS = 5_000
_LONGEST_REPLY = 300_000  # characters
_LONGEST_STEP = 6_000
_SPARE = 100_000  # bytes, for what the stored file does not hold, such as failures
_SNIPPET = 1_000
_ALL_PAIRS_UP_TO = 20  # systems
_HEADLINE = {"wide": ("item_f1", "column_f1", "row_f1"), "deep": ("score", "pass_rate")}
_LISTED = {"wide": ("row_f1", "item_f1", "column_f1", "cell_f1", "success", "parsed"), "deep": ("score", "pass_rate")}
_PARTS = {
    "gold": "the gold of {}",
    "grade": "the verdicts on {}",
    "reply": "the text of {}",
    "trace": "the traces of {}",
}


class Detail:
    """Takes each board, then each of its systems' grades. Without `gold` it keeps ids and numbers only."""

    def __init__(self, results: Results, *, gold: bool) -> None:
        self._gold = gold
        self._sealed = results.sealed
        self._packs = {name: Pack(name, 0) for name in ROOM}
        self._board_count = len(results.boards)
        entries = [entry for board in results.boards for entry in board.entries]
        stored = {"grade": GRADES, "reply": ANSWERS, "trace": ANSWERS}
        self._shares = {
            name: iter(_divide(ROOM[name], [_most_needed(entry, file) for entry in entries]))
            for name, file in stored.items()
        }
        self._boards: list[dict[str, Any]] = []
        self._tasks: dict[str, dict[str, Any]] = {}
        self._metrics: list[str] = []
        self._rules: set[str] = set()
        self._unlisted = 0

    def begin_board(self, board: Board) -> None:
        known = dict.fromkeys(name for entry in board.entries for name in entry.standing.metrics)
        self._metrics = [*_LISTED[board.kind], *(n for n in known if board.kind == "deep" and n.startswith("axis:"))]
        answers = sum(max(entry.standing.repeats, 1) for entry in board.entries)
        listed = dict(islice(board.tasks.items(), min(MOST_TASKS, max(MOST_ANSWERS // answers, 1))))
        self._unlisted += len(board.tasks) - len(listed)
        self._packs["gold"].limit += ROOM["gold"] // self._board_count
        golds = board.benchmark.by_id if self._gold and board.benchmark else {}
        self._tasks = {
            name: {"id": name, "facets": [facets.get(facet, "") for facet in board.facets], "runs": []}
            | (self._describe(golds[name]) if name in golds else {})
            for name, facets in listed.items()
        }
        self._boards.append(
            {
                "id": board.id,
                "title": board.title,
                "kind": board.kind,
                "metric": board.metric,
                "metrics": [(name, metric_name(name)) for name in self._metrics],
                "headline": _HEADLINE[board.kind],
                "facets": [(name, facet_name(name, board.kind), values) for name, values in board.facets.items()],
                "systems": [entry.name for entry in board.entries],
                "tasks": list(self._tasks.values()),
                "pairs": _pairs(board),
            }
        )

    def begin_entry(self) -> None:
        for name, shares in self._shares.items():
            self._packs[name].limit += next(shares)  # what a system leaves passes to the next
        for task in self._tasks.values():
            task["runs"].append([])

    def add(self, grade: Grade, gold: Table | Rubric | None) -> None:
        if grade.task_id not in self._tasks:
            return
        run = {
            "repeat": grade.repeat,
            "values": [grade.metrics.get(name) for name in self._metrics],
            "outcomes": _outcomes(grade, gold),
        }
        if self._gold:
            run["grade"] = self._packs["grade"].add(lambda: grade.model_dump_json(exclude_defaults=True))
            self._rules.update(cell.rule for cell in grade.verdicts if isinstance(cell, CellVerdict))
        self._tasks[grade.task_id]["runs"][-1].append(run)

    def end_entry(self, entry: Entry) -> None:
        for task in self._tasks.values():
            task["runs"][-1].sort(key=lambda run: run["repeat"])
        runs = {(name, run["repeat"]): run for name, task in self._tasks.items() for run in task["runs"][-1]}
        for answer in entry.saved.answers() if self._gold else ():
            if run := runs.get((answer.task_id, answer.repeat)):
                self._add_answer(run, answer, deep=entry.kind == "deep")

    def omitted(self) -> list[str]:
        """What the file lacks, in plain words."""
        lines = []
        if not self._gold:
            why = "The benchmark is sealed, so this" if self._sealed else "This"
            lines.append(f"{why} file holds scores only: no questions, gold, rubrics, answers or traces.")
        if self._unlisted:
            lines.append(f"To keep this file small, its lists leave out the last {count(self._unlisted, 'task')}.")
        parts = [
            _PARTS[name].format(count(pack.refused, "task" if name == "gold" else "answer"))
            for name, pack in self._packs.items()
            if pack.refused
        ]
        if parts:
            lines.append(f"To stay small enough to mail, this file leaves out {'; '.join(parts)}.")
        if parts or self._unlisted:
            lines.append("The overview counts every answer, and “transect show” prints any of them.")
        return lines

    def elements(self) -> Html:
        rules = {rule: explain(rule) for rule in sorted(self._rules)}
        index = {"format": 1, "boards": self._boards, "rules": rules, "detailed": self._gold, "omitted": self.omitted()}
        return join(embed("index", index), (pack.elements() for pack in self._packs.values()))

    def _describe(self, task: Task) -> dict[str, Any]:
        gold = self._packs["gold"].add(lambda: task.model_dump_json(exclude_defaults=True, exclude={"meta"}))
        return {"prompt": task.prompt[:_SNIPPET], "language": task.language, "gold": gold}

    def _add_answer(self, run: dict[str, Any], answer: Answer, *, deep: bool) -> None:
        run |= {"answered": True, "reply": self._packs["reply"].add(lambda: _reply(answer, deep=deep))}
        if answer.trace:
            run |= {"steps": len(answer.trace), "trace": self._packs["trace"].add(lambda: _trace(answer))}


def _most_needed(entry: Entry, file: str) -> int:
    """Room enough for a system's stored file: twice its size, since a report may be kept with and without reasoning."""
    path = entry.saved.folder / file
    if not (path.exists() and entry.tally.tasks.keys() & entry.asked.keys()):
        return 0
    return 2 * path.stat().st_size + _SPARE


def _divide(room: int, needs: list[int]) -> list[int]:
    """Equal shares, except that what one does not need goes to the others."""
    shares = [0] * len(needs)
    for done, at in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[at] = min(needs[at], room // (len(needs) - done))
        room -= shares[at]
    return shares


def _reply(answer: Answer, *, deep: bool) -> str:
    text = answer.response
    reply = {"response": text[:_LONGEST_REPLY], "clipped": len(text) - _LONGEST_REPLY, "error": answer.error}
    if deep and (report := strip_reasoning(text)).strip() != text.strip():
        reply["report"] = report[:_LONGEST_REPLY]
    return json.dumps(reply, ensure_ascii=False)


def _trace(answer: Answer) -> str:
    steps = [
        step.model_dump(mode="json", exclude_defaults=True, exclude={"usage"})
        | {"output": step.output[:_LONGEST_STEP], "clipped": len(step.output) - _LONGEST_STEP}
        for step in answer.trace
    ]
    return json.dumps(steps, ensure_ascii=False)


def _outcomes(grade: Grade, gold: Table | Rubric | None) -> list[str]:
    """The names under which the list's Outcome filter finds this answer."""
    faults = {criterion.id for criterion in gold.criteria if criterion.weight < 0} if isinstance(gold, Rubric) else ()
    met = {v.criterion_id for v in grade.verdicts if isinstance(v, Verdict) and v.met and not v.person}
    for verdict in grade.verdicts:
        if isinstance(verdict, Verdict) and verdict.person:
            (met.add if verdict.met else met.discard)(verdict.criterion_id)
    holds = {
        "failed": grade.failure is not None,
        grade.stage or "": grade.stage is not None and grade.failure is None,
        "unsure": any(isinstance(cell, CellVerdict) and not cell.sure for cell in grade.verdicts),
        "fault": not met.isdisjoint(faults),
        "budget": grade.stop == "iterations",
        "flagged": bool(grade.flags),
    }
    return [name for name, held in holds.items() if held]


def _pairs(board: Board) -> list[dict[str, Any]]:
    entries = board.entries if board.ranked else ()
    found = []
    for ahead, behind in combinations(entries, 2) if len(entries) <= _ALL_PAIRS_UP_TO else pairwise(entries):
        result = conclude_pair(board, ahead, behind)
        found.append(
            {"systems": [ahead.name, behind.name], "label": result.label, "tone": result.tone, "text": result.evidence}
        )
    return found

"""The data behind the explorer, which is the report's views of tasks and answers.

An index lists every answer with its scores. Gold, grades, replies and traces are embedded beside it, as far as they fit
in a file that can be sent by e-mail. The top of assets/app.js describes the index.
"""

import json
from itertools import combinations, islice, pairwise
from typing import Any, assert_never

from transect.cells import explain
from transect.display import count
from transect.kinds import KINDS, metric_title
from transect.page.attachments import EmbeddedAttachments
from transect.page.data import EmbeddedRecords, embed
from transect.page.markup import Html, join
from transect.reasoning import strip_reasoning
from transect.records import Answer, AnswerId, CellVerdict, Gold, Grade, Rubric, Task, TaskKind, Verdict
from transect.report.boards import Board, BoardEntry, ReportResults
from transect.report.conclusion import conclude_pair
from transect.report.formatting import facet_title
from transect.rubrics.score import deciding_verdicts
from transect.store.results import ANSWERS, GRADES

# For each sort of record. Together they stay under the size that mail servers accept.
MAX_BYTES = {"gold": 3_000_000, "grade": 5_000_000, "reply": 7_000_000, "trace": 3_000_000}
MAX_ATTACHMENT_BYTES = 5_000_000
MAX_ANSWERS = 50_000  # in one board's list
MAX_TASKS = 5_000
_MAX_REPLY = 300_000  # characters
_MAX_STEP_OUTPUT = 6_000
_MAX_PROMPTS = 5_000_000  # characters of all the questions in one board's list, which is what a search reads
_SPARE_BYTES = 100_000  # for what a system's stored file does not hold, such as failures
_ALL_PAIRS_UP_TO = 20  # systems. With more, only neighbours in the ranking are tested
_SOURCE_FILES = {"grade": GRADES, "reply": ANSWERS, "trace": ANSWERS}
_OMITTED = {  # how to say that some records were left out, and what they are counted in
    "gold": ("the gold of", "task"),
    "grade": ("the verdicts on", "answer"),
    "reply": ("the text of", "answer"),
    "trace": ("the traces of", "answer"),
}


class ExplorerData:
    """Collects the explorer's data. Without `gold` it keeps only ids and numbers.

    Call `begin_board` for each board, and within it `begin_system`, `add_grade` and `end_system` for each system.
    """

    def __init__(self, results: ReportResults, *, gold: bool) -> None:
        self._gold = gold
        self._sealed = results.sealed
        self._records = {name: EmbeddedRecords(name, limit=0) for name in MAX_BYTES}
        self._attachments = EmbeddedAttachments(MAX_ATTACHMENT_BYTES)
        self._gold_bytes_per_board = MAX_BYTES["gold"] // max(len(results.boards), 1)
        entries = [entry for board in results.boards for entry in board.entries]
        self._bytes_per_system = {
            name: iter(_divide_fairly(MAX_BYTES[name], [_most_bytes_needed(entry, file) for entry in entries]))
            for name, file in _SOURCE_FILES.items()
        }
        self._boards: list[dict[str, Any]] = []
        self._rules: set[str] = set()
        self._unlisted_tasks = 0
        self._clipped_prompts = 0
        # Of the current board:
        self._tasks: dict[str, dict[str, Any]] = {}
        self._metrics: list[str] = []

    def begin_board(self, board: Board) -> None:
        kind = KINDS[board.kind]
        self._metrics = [*kind.shown_metrics, *board.metrics_starting_with("axis:")]
        self._records["gold"].limit += self._gold_bytes_per_board
        self._tasks = self._list_tasks(board)
        self._unlisted_tasks += len(board.tasks) - len(self._tasks)
        self._boards.append(
            {
                "id": board.id,
                "title": board.title,
                "kind": board.kind,
                "metric": board.metric,
                "metrics": [(name, metric_title(name)) for name in self._metrics],
                "headlineMetrics": kind.headline_metrics,
                "facets": [(name, facet_title(name, board.kind), values) for name, values in board.facets.items()],
                "systems": [entry.name for entry in board.entries],
                "tasks": list(self._tasks.values()),
                "pairs": _pair_tests(board),
            }
        )

    def begin_system(self) -> None:
        for name, allowances in self._bytes_per_system.items():
            self._records[name].limit += next(allowances)  # so what one system does not use is left for the next
        for task in self._tasks.values():
            task["answers"].append([])

    def add_grade(self, grade: Grade, gold: Gold | None, *, is_revision: bool = False) -> None:
        if grade.task_id not in self._tasks:
            return
        listed = {
            "repeat": grade.repeat,
            "values": [grade.metrics.get(name) for name in self._metrics],
            "outcomes": _outcomes(grade, gold),
        }
        if self._gold:
            listed["grade"] = self._records["grade"].add(lambda: grade.model_dump_json(exclude_defaults=True))
            self._rules.update(cell.rule for cell in grade.verdicts if isinstance(cell, CellVerdict))
        repeats = self._tasks[grade.task_id]["answers"][-1]
        if grade.turn > 1:
            listed["turn"] = grade.turn
        if not is_revision:
            repeats.append(listed)
        elif first := next((answer for answer in repeats if answer["repeat"] == grade.repeat), None):
            first.setdefault("revisions", []).append(listed)

    def end_system(self, entry: BoardEntry) -> None:
        """Add the replies and traces of the answers whose grades were added."""
        listed: dict[tuple[AnswerId, int], dict[str, Any]] = {}  # by id and turn
        for task_id, task in self._tasks.items():
            repeats = task["answers"][-1]
            repeats.sort(key=lambda answer: answer["repeat"])
            for first in repeats:
                turns = (first, *first.get("revisions", ()))
                listed |= {(AnswerId(task_id, one["repeat"]), one.get("turn", 1)): one for one in turns}
        if self._gold:
            for saved in (entry.saved, *entry.saved.later_turns()):
                for answer in saved.answers():
                    if (key := (AnswerId.of(answer), saved.scoring.turn)) in listed:
                        listed[key] |= self._embed_answer(answer, entry.kind)

    def omitted(self) -> list[str]:
        """Sentences on what the file leaves out."""
        lines = []
        if not self._gold:
            start = "The benchmark is sealed, so this" if self._sealed else "This"
            lines.append(f"{start} file holds scores only: no questions, gold, rubrics, answers or traces.")
        if self._unlisted_tasks:
            lines.append(
                f"To keep this file small, its lists leave out the last {count(self._unlisted_tasks, 'task')}."
            )
        if self._clipped_prompts:
            lines.append(f"A search reads only the start of the longest {count(self._clipped_prompts, 'question')}.")
        parts = [
            f"{phrase} {count(self._records[name].left_out, noun)}"
            for name, (phrase, noun) in _OMITTED.items()
            if self._records[name].left_out
        ]
        if self._attachments.left_out:
            parts.append(count(self._attachments.left_out, "attachment"))
        if parts:
            lines.append(f"To stay small enough to mail, this file leaves out {'; '.join(parts)}.")
        if parts or self._unlisted_tasks:
            lines.append("The overview counts every answer, and “transect show” prints any of them.")
        return lines

    def elements(self) -> Html:
        """The index and the records, as elements for the page."""
        rules = {rule: explain(rule) for rule in sorted(self._rules)}
        index = {"format": 1, "boards": self._boards, "rules": rules, "detailed": self._gold, "omitted": self.omitted()}
        return join(embed("index", index), (each.elements() for each in (*self._records.values(), self._attachments)))

    def _list_tasks(self, board: Board) -> dict[str, dict[str, Any]]:
        answers_per_task = sum(max(entry.standing.repeats, 1) * entry.saved.scoring.turns for entry in board.entries)
        most = min(MAX_TASKS, max(MAX_ANSWERS // answers_per_task, 1))
        tasks = board.benchmark.by_id if self._gold and board.benchmark else {}
        listed: dict[str, dict[str, Any]] = {}
        for task_id, facets in islice(board.tasks.items(), most):
            listed[task_id] = {"id": task_id, "facets": [facets.get(name, "") for name in board.facets], "answers": []}
        shown = [tasks[task_id] for task_id in listed if task_id in tasks]
        for task, length in zip(shown, _divide_fairly(_MAX_PROMPTS, [len(task.prompt) for task in shown]), strict=True):
            listed[task.id] |= self._embed_task(task, length)
        return listed

    def _embed_task(self, task: Task, prompt_length: int) -> dict[str, Any]:
        self._clipped_prompts += len(task.prompt) > prompt_length
        apart = {"meta", "attachments"}
        reference = self._records["gold"].add(lambda: task.model_dump_json(exclude_defaults=True, exclude=apart))
        fields = {"prompt": task.prompt[:prompt_length], "language": task.language, "gold": reference}
        return fields | ({"attachments": self._attachments.add(task.attachments)} if task.attachments else {})

    def _embed_answer(self, answer: Answer, kind: TaskKind) -> dict[str, Any]:
        fields: dict[str, Any] = {"hasReply": True}
        fields["reply"] = self._records["reply"].add(lambda: _reply_json(answer, kind))
        if answer.trace:
            fields |= {"steps": len(answer.trace), "trace": self._records["trace"].add(lambda: _trace_json(answer))}
        return fields


def _most_bytes_needed(entry: BoardEntry, file: str) -> int:
    """Twice the size of a system's stored file, because a report may be embedded with and without its reasoning."""
    path = entry.saved.folder / file
    if not (path.exists() and entry.answered):
        return 0
    return 2 * path.stat().st_size * entry.saved.scoring.turns + _SPARE_BYTES


def _divide_fairly(total: int, needs: list[int]) -> list[int]:
    """Equal shares of `total`, except that what one does not need goes to the others."""
    shares = [0] * len(needs)
    for done, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[index] = min(needs[index], total // (len(needs) - done))
        total -= shares[index]
    return shares


def _reply_json(answer: Answer, kind: TaskKind) -> str:
    text = answer.response
    reply = {"response": text[:_MAX_REPLY], "clipped": len(text) - _MAX_REPLY, "error": answer.error}
    if answer.clarifying_messages:
        reply["clarifying"] = [
            {"role": one.role, "content": one.content[:_MAX_STEP_OUTPUT]} for one in answer.clarifying_messages
        ]
    if answer.feedback:
        reply["feedback"] = answer.feedback[:_MAX_REPLY]
    match kind:
        case "deep":  # the page shows the text that was judged
            report = strip_reasoning(text)
            if report.strip() != text.strip():
                reply["report"] = report[:_MAX_REPLY]
        case "wide" | "short":
            pass
        case _:
            assert_never(kind)
    return json.dumps(reply, ensure_ascii=False)


def _trace_json(answer: Answer) -> str:
    steps = [
        step.model_dump(mode="json", exclude_defaults=True, exclude={"usage", "name"})
        | {"tool": step.name or step.tool}
        | {"output": step.output[:_MAX_STEP_OUTPUT], "clipped": len(step.output) - _MAX_STEP_OUTPUT}
        for step in answer.trace
    ]
    return json.dumps(steps, ensure_ascii=False)


def _outcomes(grade: Grade, gold: Gold | None) -> list[str]:
    """The values of the task list's Outcome filter that find this answer. assets/task_list.js has their titles."""
    outcomes: list[str] = []
    if grade.failure:
        outcomes.append("failed")
    elif grade.stage:
        outcomes.append(grade.stage)
    elif grade.kind == "short":
        outcomes.append(_short_outcome(grade))
    if any(isinstance(cell, CellVerdict) and not cell.sure for cell in grade.verdicts):
        outcomes.append("unsure answer" if grade.kind == "short" else "unsure")
    if isinstance(gold, Rubric) and _meets_negative_criterion(grade, gold):
        outcomes.append("negative")
    if grade.stop == "iterations":
        outcomes.append("iterations")
    if grade.flags:
        outcomes.append("flagged")
    return outcomes


def _short_outcome(grade: Grade) -> str:
    if not grade.metrics["attempted"]:
        return "not attempted"
    return "right" if grade.metrics["accuracy"] == 1 else "wrong"


def _meets_negative_criterion(grade: Grade, rubric: Rubric) -> bool:
    deciding = deciding_verdicts(verdict for verdict in grade.verdicts if isinstance(verdict, Verdict))
    negative = (criterion for criterion in rubric.criteria if criterion.weight < 0)
    return any(verdict.met for criterion in negative for verdict in deciding.get(criterion.id, ()))


def _pair_tests(board: Board) -> list[dict[str, Any]]:
    if not board.ranked:
        return []
    pairs = combinations(board.entries, 2) if len(board.entries) <= _ALL_PAIRS_UP_TO else pairwise(board.entries)
    tests = []
    for ahead, behind in pairs:
        texts, badge = conclude_pair(board, ahead, behind)
        tests.append({"systems": [ahead.name, behind.name], "badge": badge.text, "tone": badge.tone, "texts": texts})
    return tests

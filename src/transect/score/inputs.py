"""Reading every answer and verdict first, so that bad input is refused before any work is done or paid for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from transect.cells import require_language
from transect.display import first_few
from transect.errors import InputError
from transect.formats.answers import read_answers, read_reply_file
from transect.formats.fields import NOT_A_TURN, default_system, misnumbered_turns
from transect.formats.gold import load_table
from transect.formats.traces.lines import without_given_reply
from transect.formats.verdicts import read_verdicts
from transect.records import Answer, AnswerId, Benchmark, Rubric, Task, Verdict
from transect.score.attribution import is_complete
from transect.score.graders.base import Submission
from transect.store.journal import to_line
from transect.store.results import ANSWERS, INPUTS, folder_name, turn_folder_name
from transect.warn import Warn
from transect.web.leaks import leak_flags

_ONE_TABLE_TASK = "table"
_SKIP_REMEDY = "Check that this is the right benchmark. To skip such lines, choose tasks with --task (such as '*')."


@dataclass
class SystemInput:
    """One system's answers and saved verdicts at one turn. The answers stay on disk, to keep memory small."""

    name: str
    draft: Path  # the folder in which its results are put together
    answers_file: Path  # the first turn's, which holds every turn
    turn: int = 1
    turns: int = 1
    offsets: dict[str, dict[AnswerId, int]] = field(default_factory=dict)  # by task: each answer's place in the file
    verdicts: dict[str, dict[AnswerId, list[Verdict]]] = field(default_factory=dict)  # by task
    saved_judges: set[str] = field(default_factory=set)
    skipped: int = 0  # lines for tasks outside the benchmark
    notes: list[str] = field(default_factory=list)

    def ids(self) -> list[AnswerId]:
        """All the answers that have a text, saved verdicts or both."""
        return [answer_id for task_id in self.offsets | self.verdicts for answer_id in self.answer_ids(task_id)]

    def answer_ids(self, task_id: str) -> list[AnswerId]:
        """The answers to a task that have a text, saved verdicts or both."""
        return sorted(self.offsets.get(task_id, {}).keys() | self.verdicts.get(task_id, {}).keys())

    def submissions(self, task_id: str) -> Iterator[Submission]:
        """Each answer to a task, ready to be graded."""
        offsets, verdicts = self.offsets.get(task_id, {}), self.verdicts.get(task_id, {})
        judges, turn = sorted(self.saved_judges), self.turn if self.turns > 1 else None
        with self.answers_file.open("rb") as file:
            for answer_id in self.answer_ids(task_id):
                line = None
                if answer_id in offsets:
                    file.seek(offsets[answer_id])
                    line = file.readline()
                yield Submission(self.name, answer_id, line, verdicts.get(answer_id, ()), judges, turn)


class InputReader:
    """Checks answers and verdicts against a benchmark, and sorts them into `systems`, each with a folder in `folder`.

    A line for a task outside the benchmark is an error, or with `skip_unknown` is counted and skipped.
    """

    def __init__(self, benchmark: Benchmark, folder: Path, *, skip_unknown: bool) -> None:
        self.systems: dict[str, SystemInput] = {}
        self._later_turns: dict[str, dict[int, SystemInput]] = {}  # by system
        self._benchmark = benchmark
        self._folder = folder
        self._skip_unknown = skip_unknown
        self._criterion_ids = {
            task.id: {criterion.id for criterion in task.gold.criteria}
            for task in benchmark.tasks
            if isinstance(task.gold, Rubric)
        }

    def add_answer_files(self, paths: Sequence[Path], warn: Warn) -> None:
        first_file: dict[str, int] = {}  # in which each system was seen
        prompts = {task.id: task.prompt for task in self._benchmark.tasks}
        for index, path in enumerate(paths):
            for name, lines in groupby(read_answers(path, warn, prompts), key=itemgetter(0)):
                if first_file.setdefault(name, index) != index and name == default_system(path):
                    problem = f"the system name {name!r} clashes with that of {paths[first_file[name]]}"
                    raise InputError(problem, path=path, remedy="Rename a file, or give its lines a `system` field.")
                system = self._system(name)
                with (system.draft / ANSWERS).open("ab") as file:
                    for _, line, answer in lines:
                        self._add_answer(system, answer, file, path, line or None)

    def add_answers(self, name: str, answers: Iterable[Answer]) -> None:
        system = self._system(name)
        with (system.draft / ANSWERS).open("ab") as file:
            for answer in answers:
                self._add_answer(system, answer, file, None, None)

    def add_verdict_files(self, paths: Sequence[Path]) -> None:
        seen: dict[tuple[object, ...], tuple[Path, int]] = {}
        for path in paths:
            seen_before = len(seen)
            for name, line, verdict in read_verdicts(path):
                key = (name, *AnswerId.of(verdict), verdict.turn, verdict.criterion_id, verdict.judge, verdict.pass_)
                if key in seen:
                    first_path, first_line = seen[key]
                    problem = (
                        f"a second verdict for system {name!r} on criterion {verdict.criterion_id!r} of task"
                        f" {verdict.task_id!r} (the first: {first_path}, line {first_line})"
                    )
                    remedy = (
                        "Remove one, or tell them apart with `system`, `judge`, `pass`, `repeat` or `turn` "
                        "(turns count from 1)."
                    )
                    raise InputError(problem, path=path, line=line, remedy=remedy)
                seen[key] = path, line
                self._add_verdict(self._system(name), verdict, path, line)
            if len(seen) == seen_before:
                raise InputError("there are no verdicts in it", path=path, remedy="Give one line for each verdict.")

    def finish(self) -> list[SystemInput]:
        """Every system, each followed by its later turns. Call it once, after all has been added."""
        found = []
        for name, system in self.systems.items():
            turns = [system, *(later for _, later in sorted(self._later_turns.get(name, {}).items()))]
            found += _settle_turns(turns) if len(turns) > 1 else turns
        for name, times in Counter(system.name for system in found).items():
            if times > 1:
                raise InputError(f"{name!r} names both a system and another's turn", remedy="Rename the system.")
        return found

    def _at_turn(self, system: SystemInput, turn: int) -> SystemInput:
        if turn == 1:
            return system
        later, folder = self._later_turns.setdefault(system.name, {}), turn_folder_name(turn)
        if turn not in later:
            # The judges are shared, so that a turn which one of them did not grade is a failure, and not a change.
            name, judges = f"{system.name}/{folder}", system.saved_judges
            later[turn] = SystemInput(name, system.draft / folder, system.answers_file, turn, saved_judges=judges)
        return later[turn]

    def _add_answer(
        self, system: SystemInput, answer: Answer, file: BinaryIO, path: Path | None, line: int | None
    ) -> None:
        if not self._check_task(system, answer.task_id, path, line):
            return
        system = self._at_turn(system, answer.turn)
        offsets, answer_id = system.offsets.setdefault(answer.task_id, {}), AnswerId.of(answer)
        if answer_id in offsets:
            problem = f"a second answer of {system.name!r} to task {answer.task_id!r}, repeat {answer.repeat}"
            remedy = "Remove one, or number them with `repeat` or `turn`. Repeats count from 0, and turns count from 1."
            raise InputError(problem, path=path, line=line, remedy=remedy)
        offsets[answer_id] = file.tell()
        if answer.flags:
            answer = without_given_reply(answer, self._benchmark.by_id[answer.task_id].question)
        file.write(to_line(self._with_trace_flags(answer) if answer.trace else answer))

    def _with_trace_flags(self, answer: Answer) -> Answer:
        """An answer that another program saved has not been scanned for leaks."""
        leaks = leak_flags(answer, self._benchmark.by_id[answer.task_id].question, self._benchmark.canary)
        gaps = [] if is_complete(answer.trace) else ["trace-no-content"]
        return answer.replace(flags=tuple(dict.fromkeys((*answer.flags, *leaks, *gaps))))

    def _add_verdict(self, system: SystemInput, verdict: Verdict, path: Path, line: int) -> None:
        if not self._check_task(system, verdict.task_id, path, line):
            return
        if verdict.criterion_id not in self._criterion_ids.get(verdict.task_id, ()):
            gold = self._benchmark.by_id[verdict.task_id].gold
            if isinstance(gold, Rubric) and gold.link:  # a shortened rubric, which has dropped criteria
                return
            problem = f"task {verdict.task_id!r} has no criterion {verdict.criterion_id!r}"
            raise InputError(problem, path=path, line=line, remedy="Check that this is the right benchmark.")
        system = self._at_turn(system, verdict.turn)
        system.verdicts.setdefault(verdict.task_id, {}).setdefault(AnswerId.of(verdict), []).append(verdict)
        if not verdict.person:
            system.saved_judges.add(verdict.judge)

    def _check_task(self, system: SystemInput, task_id: str, path: Path | None, line: int | None) -> bool:
        """Whether the benchmark has the task. If it has not, the line is refused or counted as skipped."""
        if task_id in self._benchmark.by_id:
            return True
        if not self._skip_unknown:
            problem = f"unknown task {task_id!r}: {self._benchmark.name} does not have it"
            raise InputError(problem, path=path, line=line, remedy=_SKIP_REMEDY)
        system.skipped += 1
        return False

    def _system(self, name: str) -> SystemInput:
        if name in self.systems:
            return self.systems[name]
        for other in self.systems:
            if other.casefold() == name.casefold():  # on many file systems the two would share a folder
                raise InputError(f"the system names {other!r} and {name!r} clash", remedy="Rename one of them.")
        draft = self._folder / folder_name(name)
        (draft / INPUTS).mkdir(parents=True)
        (draft / ANSWERS).touch()
        self.systems[name] = SystemInput(name, draft, draft / ANSWERS)
        return self.systems[name]


def _settle_turns(turns: Sequence[SystemInput]) -> list[SystemInput]:
    """Check one system's turns, and give each later one its draft folder."""
    first = turns[0]
    if not _has_revisions(turns):
        return [_as_one_turn(turns)]
    if any(turn.turn == NOT_A_TURN for turn in turns):
        raise misnumbered_turns(first.name)
    for number, turn in enumerate(turns, 1):
        if turn.turn != number or not turn.ids():
            problem = f"{first.name!r} has lines for turn {turns[-1].turn}, but none for turn {number}"
            raise InputError(problem, remedy="Number the turns 1, 2, 3 and so on.")
        turn.turns = len(turns)
    for turn in turns[1:]:
        (turn.draft / INPUTS).mkdir(parents=True)
        with (turn.draft / ANSWERS).open("wb") as file:
            for task_id in turn.offsets:
                file.writelines(submission.line or b"" for submission in turn.submissions(task_id))
    return list(turns)


def _has_revisions(turns: Sequence[SystemInput]) -> bool:
    """Whether some answer, or some judge's verdict on a criterion, is there at two turns."""
    found: list[object] = []
    for turn in turns:
        found += [answer_id for offsets in turn.offsets.values() for answer_id in offsets]
        for of_task in turn.verdicts.values():
            for answer_id, verdicts in of_task.items():
                found += [(answer_id, one.criterion_id, one.judge, one.pass_) for one in verdicts]
    return len(set(found)) < len(found)


def _as_one_turn(turns: Sequence[SystemInput]) -> SystemInput:
    """No answer revises another: the file holds one turn of a longer run, or its `turn` means something else."""
    first = turns[0]
    for turn in turns[1:]:
        for task_id, offsets in turn.offsets.items():
            first.offsets.setdefault(task_id, {}).update(offsets)
        for task_id, verdicts in turn.verdicts.items():
            for answer_id, of_answer in verdicts.items():
                kept = first.verdicts.setdefault(task_id, {}).setdefault(answer_id, [])
                kept += [one.replace(turn=1) for one in of_answer]
    if any(turn.turn == NOT_A_TURN for turn in turns):
        first.notes.append(
            "Some lines have a `turn` that is 0 or not a whole number. It is ignored: turns count from 1."
        )
    if numbers := first_few([str(turn.turn) for turn in turns if turn.turn > 1]):
        first.notes.append(
            f"Some lines have a later `turn` ({numbers}), but no answer has two: all are scored together."
        )
    return first


def one_table(
    gold: Path, reply: Path, key: Sequence[str], language: str = ""
) -> tuple[Benchmark, dict[str, list[Answer]]]:
    """For `transect score GOLD.csv ANSWER.md`: a benchmark of one task, and the one system's answer to it."""
    require_language(language)
    table = load_table(gold, key, language)
    if not reply.is_file():
        raise InputError("no such file", path=reply, remedy="Name the file that holds the reply.")
    task = Task(
        id=_ONE_TABLE_TASK, prompt=f"A table with the columns {', '.join(table.names)}.", gold=table, language=language
    )
    answer = Answer(task_id=_ONE_TABLE_TASK, response=read_reply_file(reply))
    return Benchmark(name=gold.stem, tasks=(task,)), {reply.stem: [answer]}

"""Reading every answer and verdict first, so that bad input is refused before any work is done or paid for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

from transect.cells import require_language
from transect.errors import InputError
from transect.formats.answers import read_answers, read_reply_file
from transect.formats.fields import default_system
from transect.formats.gold import load_table
from transect.formats.verdicts import read_verdicts
from transect.records import Answer, AnswerId, Benchmark, Rubric, Task, Verdict
from transect.score.attribution import is_complete
from transect.score.graders.base import Submission
from transect.store.journal import to_line
from transect.store.results import ANSWERS, INPUTS, folder_name
from transect.warn import Warn
from transect.web.leaks import leak_flags

_ONE_TABLE_TASK = "table"
_SKIP_REMEDY = "Check that this is the right benchmark. To skip such lines, choose tasks with --task (such as '*')."


@dataclass
class SystemInput:
    """One system's answers and saved verdicts. The answers stay on disk, so that memory does not limit their number."""

    name: str
    draft: Path  # the folder in which its results are put together
    offsets: dict[str, dict[AnswerId, int]] = field(default_factory=dict)  # by task: each answer's place in the file
    verdicts: dict[str, dict[AnswerId, list[Verdict]]] = field(default_factory=dict)  # by task
    saved_judges: set[str] = field(default_factory=set)
    skipped: int = 0  # lines for tasks outside the benchmark

    def answer_ids(self, task_id: str) -> list[AnswerId]:
        """The answers to a task that have a text, saved verdicts or both."""
        return sorted(self.offsets.get(task_id, {}).keys() | self.verdicts.get(task_id, {}).keys())

    def submissions(self, task_id: str) -> Iterator[Submission]:
        """Each answer to a task, ready to be graded."""
        offsets, verdicts = self.offsets.get(task_id, {}), self.verdicts.get(task_id, {})
        with (self.draft / ANSWERS).open("rb") as file:
            for answer_id in self.answer_ids(task_id):
                line = None
                if answer_id in offsets:
                    file.seek(offsets[answer_id])
                    line = file.readline()
                yield Submission(self.name, answer_id, line, verdicts.get(answer_id, ()), sorted(self.saved_judges))


class InputReader:
    """Checks answers and verdicts against a benchmark, and sorts them into `systems`, each with a folder in `folder`.

    A line for a task outside the benchmark is an error, or with `skip_unknown` is counted and skipped.
    """

    def __init__(self, benchmark: Benchmark, folder: Path, *, skip_unknown: bool) -> None:
        self.systems: dict[str, SystemInput] = {}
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
                key = (name, *AnswerId.of(verdict), verdict.criterion_id, verdict.judge, verdict.pass_)
                if key in seen:
                    first_path, first_line = seen[key]
                    problem = (
                        f"a second verdict for system {name!r} on criterion {verdict.criterion_id!r} of task"
                        f" {verdict.task_id!r} (the first: {first_path}, line {first_line})"
                    )
                    remedy = "Remove one, or tell them apart with `system`, `judge`, `pass` or `repeat`."
                    raise InputError(problem, path=path, line=line, remedy=remedy)
                seen[key] = path, line
                self._add_verdict(self._system(name), verdict, path, line)
            if len(seen) == seen_before:
                raise InputError("there are no verdicts in it", path=path, remedy="Give one line for each verdict.")

    def _add_answer(
        self, system: SystemInput, answer: Answer, file: BinaryIO, path: Path | None, line: int | None
    ) -> None:
        if not self._check_task(system, answer.task_id, path, line):
            return
        offsets, answer_id = system.offsets.setdefault(answer.task_id, {}), AnswerId.of(answer)
        if answer_id in offsets:
            problem = f"a second answer of {system.name!r} to task {answer.task_id!r}, repeat {answer.repeat}"
            raise InputError(problem, path=path, line=line, remedy="Remove one, or number them with `repeat`.")
        offsets[answer_id] = file.tell()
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
        self.systems[name] = SystemInput(name, draft)
        return self.systems[name]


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

"""Reading every answer and verdict once, so that bad input is refused before any work is done or paid for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from transect.errors import InputError
from transect.files.text import Warn
from transect.formats.answers import read_answers
from transect.formats.fields import default_system
from transect.formats.verdicts import read_verdicts
from transect.records import Answer, Benchmark, Rubric, Verdict
from transect.store.journal import to_line
from transect.store.results import ANSWERS, INPUTS, folder_name

_SKIP_REMEDY = "Check that this is the right benchmark. To skip such lines, choose tasks with --task (such as '*')."


@dataclass
class Entrant:
    """One system's input. Its answers wait on disk in `draft`, so that their number does not bound the job."""

    name: str
    draft: Path
    offsets: dict[str, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))  # task, repeat
    verdicts: dict[str, dict[int, list[Verdict]]] = field(default_factory=dict)  # task, repeat
    judges: set[str] = field(default_factory=set)  # of the saved verdicts
    skipped: int = 0

    def repeats(self, task_id: str) -> list[int]:
        return sorted(self.offsets.get(task_id, {}).keys() | self.verdicts.get(task_id, {}).keys())

    def answer_lines(self, task_id: str) -> Iterable[tuple[int, bytes | None]]:
        """Each repeat with its stored answer, or None where there are only verdicts."""
        offsets = self.offsets.get(task_id, {})
        with (self.draft / ANSWERS).open("rb") as file:
            for repeat in self.repeats(task_id):
                if repeat in offsets:
                    file.seek(offsets[repeat])
                yield repeat, file.readline() if repeat in offsets else None


class Intake:
    """Collects systems into `folder`. With `lenient`, lines for tasks outside the benchmark are counted and skipped."""

    def __init__(self, benchmark: Benchmark, folder: Path, *, lenient: bool) -> None:
        self.entrants: dict[str, Entrant] = {}
        self._benchmark = benchmark
        self._folder = folder
        self._lenient = lenient

    def add_answer_files(self, paths: Sequence[Path], warn: Warn) -> None:
        origins: dict[str, int] = {}
        for index, path in enumerate(paths):
            spool: tuple[str, BinaryIO] | None = None
            try:
                for name, line, answer in read_answers(path, warn):
                    if origins.setdefault(name, index) != index and name == default_system(path):
                        problem = f"the system name {name!r} clashes with that of {paths[origins[name]]}"
                        raise InputError(
                            problem, path=path, remedy="Rename a file, or give its lines a `system` field."
                        )
                    entrant = self._entrant(name)
                    if spool is None or spool[0] != name:
                        if spool:
                            spool[1].close()
                        spool = name, (entrant.draft / ANSWERS).open("ab")
                    self._add_answer(entrant, answer, spool[1], path, line or None)
            finally:
                if spool:
                    spool[1].close()

    def add_answers(self, name: str, answers: Iterable[Answer]) -> None:
        entrant = self._entrant(name)
        with (entrant.draft / ANSWERS).open("ab") as spool:
            for answer in answers:
                self._add_answer(entrant, answer, spool, None, None)

    def add_verdict_files(self, paths: Sequence[Path]) -> None:
        criteria = {
            task.id: {criterion.id for criterion in task.gold.criteria} if isinstance(task.gold, Rubric) else set()
            for task in self._benchmark.tasks
        }
        seen: dict[tuple[object, ...], tuple[Path, int]] = {}
        for path in paths:
            before = len(seen)
            for name, line, verdict in read_verdicts(path):
                what = (name, verdict.task_id, verdict.repeat, verdict.criterion_id, verdict.judge, verdict.pass_)
                if what in seen:
                    problem = (
                        f"a second verdict for system {name!r} on criterion {verdict.criterion_id!r} of task"
                        f" {verdict.task_id!r} (the first: {seen[what][0]}, line {seen[what][1]})"
                    )
                    remedy = "Remove one, or tell them apart with `system`, `judge`, `pass` or `repeat`."
                    raise InputError(problem, path=path, line=line, remedy=remedy)
                seen[what] = path, line
                entrant = self._entrant(name)
                if not self._is_known(entrant, verdict.task_id, path, line):
                    continue
                if verdict.criterion_id in criteria[verdict.task_id]:
                    entrant.verdicts.setdefault(verdict.task_id, {}).setdefault(verdict.repeat, []).append(verdict)
                    entrant.judges |= set() if verdict.person else {verdict.judge}
                elif not getattr(self._benchmark.by_id[verdict.task_id].gold, "link", None):  # not a shortened rubric
                    problem = f"task {verdict.task_id!r} has no criterion {verdict.criterion_id!r}"
                    raise InputError(problem, path=path, line=line, remedy="Check that this is the right benchmark.")
            if len(seen) == before:
                raise InputError("there are no verdicts in it", path=path, remedy="Give one line for each verdict.")

    def _add_answer(
        self, entrant: Entrant, answer: Answer, spool: BinaryIO, path: Path | None, line: int | None
    ) -> None:
        if not self._is_known(entrant, answer.task_id, path, line):
            return
        if answer.repeat in entrant.offsets[answer.task_id]:
            problem = f"a second answer of {entrant.name!r} to task {answer.task_id!r}, repeat {answer.repeat}"
            raise InputError(problem, path=path, line=line, remedy="Remove one, or number them with `repeat`.")
        entrant.offsets[answer.task_id][answer.repeat] = spool.tell()
        spool.write(to_line(answer))

    def _is_known(self, entrant: Entrant, task_id: str, path: Path | None, line: int | None) -> bool:
        if task_id in self._benchmark.by_id:
            return True
        if not self._lenient:
            problem = f"unknown task {task_id!r}: {self._benchmark.name} does not have it"
            raise InputError(problem, path=path, line=line, remedy=_SKIP_REMEDY)
        entrant.skipped += 1
        return False

    def _entrant(self, name: str) -> Entrant:
        if name not in self.entrants:
            # Many file systems ignore case, so these two would share a folder.
            if twin := next((other for other in self.entrants if other.casefold() == name.casefold()), None):
                raise InputError(f"the system names {twin!r} and {name!r} clash", remedy="Rename one of them.")
            draft = self._folder / folder_name(name)
            (draft / INPUTS).mkdir(parents=True)
            (draft / ANSWERS).touch()
            self.entrants[name] = Entrant(name, draft)
        return self.entrants[name]

"""Reading a benchmark of any format that is not sealed, with all the problems that would stop it from loading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, assert_never

from transect.errors import InputError
from transect.files.rows import BrokenLine, Row, open_rows, read_rows, stem
from transect.files.text import MB
from transect.files.values import listed, quoted, to_id
from transect.formats.attachments import exported_attachments
from transect.formats.fields import default_system
from transect.formats.ko_widesearch import (
    KO_WIDESEARCH,
    SPLITS,
    is_ko_widesearch,
    read_ko_widesearch,
    unknown_settings_problem,
)
from transect.formats.native import ABOUT, TASKS, About, read_form, read_task
from transect.formats.problems import LoadedTask, Problem, TaskLocation
from transect.formats.published import GoldFiles, canary_of, is_marked_do_not_publish, published_format, read_published
from transect.formats.short_published import SHORT_FORMATS, read_short, short_format, short_task_id
from transect.records import Benchmark, Criterion, Rubric, ShortAnswer, Table

NATIVE = "Transect"
MAX_TASK_FILE = 1024 * MB
_ID_FIELDS = {
    "HealthBench": "prompt_id",
    "ResearchRubrics": "sample_id",
    "DRACO": "id",
    KO_WIDESEARCH: "id",
    NATIVE: "id",
    **dict.fromkeys(SHORT_FORMATS, "id"),
}
_ACCEPTED = (
    "a Transect folder (tasks.jsonl), or a file of WideSearch, Ko-WideSearch, DeepWideSearch, DRACO, HealthBench, "
    "ResearchRubrics, BrowseComp, K-BrowseComp or DeepSearchQA"
)


class LoadedBenchmark(NamedTuple):
    """The tasks that could be read, and the problems found while reading."""

    benchmark: Benchmark
    format_name: str  # NATIVE, or the name of a published benchmark
    tasks: list[LoadedTask]
    problems: list[Problem]


def read_benchmark(path: Path) -> LoadedBenchmark:
    """Read a folder or a task file. Raises InputError only if there is no benchmark to read at all."""
    first, *others = map(_read_task_file, task_files(path))
    tasks, problems = first.tasks, first.problems
    for split in others:
        files = {loaded.task.id: loaded.location.path for loaded in tasks}
        for task, location, grid in split.tasks:
            location = location._replace(problems=problems)
            if task.id in files:
                location.report(f"{files[task.id].name} has the same id", "Give each task its own.")
            tasks.append(LoadedTask(task, location, grid))
        problems += split.problems
    return first._replace(benchmark=first.benchmark.replace(tasks=tuple(loaded.task for loaded in tasks)))


def _read_task_file(file: Path) -> LoadedBenchmark:
    problems: list[Problem] = []

    def report(broken: BrokenLine) -> None:
        TaskLocation(file, broken.line.number, "", problems).report_error(broken.error)

    with open_rows(file, on_broken=report, limit=MAX_TASK_FILE) as opened:
        rows = list(opened.rows)
    formats = Counter(filter(None, map(_format_name, rows)))
    if not formats and (rows or not problems) and file.name != TASKS:
        remedy = f"Name {_ACCEPTED}. To score against one table, give its key with --key."
        raise InputError("this is not a benchmark", path=file, remedy=remedy)
    format_name = formats.most_common(1)[0][0] if formats else NATIVE
    tasks = list(_read_tasks(rows, format_name, file, problems))
    if not rows and not problems:
        TaskLocation(file, None, "", problems).report("there are no tasks", "Write one on each line.")
    # The task file's problems come first, by line; those of gold files keep their order.
    problems.sort(key=lambda problem: (0, problem.line or 0) if problem.path == file else (1, 0))
    about = _read_about(file, problems)
    canaries = filter(None, (canary_of(row.fields) for row in rows))
    benchmark = Benchmark(
        name=about.name or _default_name(file, format_name),
        tasks=tuple(loaded.task for loaded in tasks),
        version=about.version,
        description=about.description,
        canary=about.canary or next(canaries, ""),
        meta=about.meta,
    )
    return LoadedBenchmark(benchmark, format_name, tasks, problems)


def _read_tasks(rows: list[Row], usual_format: str, file: Path, problems: list[Problem]) -> Iterator[LoadedTask]:
    golds = GoldFiles(file)
    first_lines: dict[str, int] = {}
    unknown_settings: set[str] = set()
    for place, row in enumerate(rows, 1):
        format_name = _format_name(row) or usual_format
        id_field = _ID_FIELDS.get(format_name, "instance_id")
        is_short = format_name in SHORT_FORMATS
        task_id = short_task_id(row.fields, place) if is_short else to_id(row.fields.get(id_field))
        location = TaskLocation(file, row.line, task_id, problems)
        if location.task_id in first_lines:
            location.report(f"line {first_lines[location.task_id]} has the same id", "Give each task its own.")
        elif location.task_id:
            first_lines[location.task_id] = row.line
        elif format_name != NATIVE or row.fields.get(id_field) is not None:  # `read_task` reports a missing field
            location.report(f"`{id_field}` is missing or empty", "Give the task an id.")
            continue
        if format_name == NATIVE:
            loaded = read_task(row.fields, location)
        elif is_short:
            loaded = read_short(format_name, row.fields, location)
        elif format_name == KO_WIDESEARCH:
            loaded = read_ko_widesearch(row.fields, location, unknown_settings)
        else:
            loaded = read_published(format_name, row.fields, location, golds)
        if loaded and (attachments := exported_attachments(row.fields, location)):
            loaded = loaded._replace(task=loaded.task.replace(attachments=attachments))
        if loaded and is_marked_do_not_publish(row.fields):
            loaded = loaded._replace(task=loaded.task.replace(do_not_publish=True))
        if loaded:
            check_scorable(loaded)
            yield loaded
    if unknown_settings:
        problems.append(unknown_settings_problem(unknown_settings, file))


def _format_name(row: Row) -> str:
    if is_ko_widesearch(row.fields):
        return KO_WIDESEARCH
    is_native = "prompt" in row.fields and not row.fields.keys().isdisjoint(("gold", "rubric", "key"))
    # A line of answers may also have a prompt and an `answer`, but it names its task with another field than `id`.
    is_short = row.fields.keys() >= {"id", "prompt", "answer"} and row.fields.keys().isdisjoint(("task_id", "response"))
    return NATIVE if is_native or is_short else short_format(row.fields) or published_format(row.fields)


def _default_name(file: Path, format_name: str) -> str:
    if format_name != NATIVE:
        return format_name
    return default_system(file.parent) if file.name == TASKS else stem(file)


def task_files(path: Path) -> list[Path]:
    """The one file that holds the tasks, or the splits of a benchmark that is published in several."""
    if not path.exists():
        raise InputError("no such file or folder", path=path, remedy=f"Name {_ACCEPTED}.")
    if not path.is_dir():
        return [path.with_name(TASKS) if path.name == ABOUT else path]
    if (path / TASKS).exists():
        return [path / TASKS]
    for folder in (path, path / "data"):
        files = [file for pattern in ("*.jsonl", "*.jsonl.gz", "*.json") for file in sorted(folder.glob(pattern))]
        files = [file for file in files if not file.name.startswith(".") and file.name != ABOUT]
        found = [file for file in files if _format_of(file)]
        found += [file for file in sorted(folder.glob("[!.]*.csv")) if _format_of(file) in SHORT_FORMATS]
        if len(found) > 1 and all(stem(file) in SPLITS for file in found):
            return sorted(found, key=lambda file: SPLITS.index(stem(file)))
        if len(found) > 1:
            names = listed(file.name for file in found)
            raise InputError(f"several files here hold tasks: {names}", path=folder, remedy="Name one of them.")
        if found or len(files) == 1:  # reading the only candidate will say what is wrong with it
            return found or files
    raise InputError("there is no benchmark in this folder", path=path, remedy=f"Name {_ACCEPTED}.")


def _format_of(file: Path) -> str:
    """The format of the file's first line. Empty if that is no task."""
    with suppress(InputError), open_rows(file, on_broken=lambda _: None) as opened:
        first = next(opened.rows, None)
        return _format_name(first) if first else ""
    return ""


def _read_about(tasks: Path, problems: list[Problem]) -> About:
    path = tasks.with_name(ABOUT)
    if stem(tasks) != "tasks" or not path.exists():
        return About()
    location = TaskLocation(path, None, "", problems)
    try:
        fields = next((row.fields for row in read_rows(path)), {})
    except InputError as error:
        location.report_error(error)
        return About()
    return read_form(About, fields, location) or About()


def check_scorable(loaded: LoadedTask) -> None:
    """Report, as fatal, whatever leaves a task without a meaningful score."""
    task, location, grid = loaded
    if not task.prompt.strip():
        location.report("the prompt is empty", "Write the question that a system is asked.")
    if task.hidden_context.isspace():
        location.report("`hidden_context` is blank", "Write what the user has in mind, or delete it.")
    if not all(text.strip() for text in task.follow_ups):
        location.report("one of `follow_ups` is empty", "Write what the user says, or delete it.")
    for index, message in enumerate(task.history):
        if not message.content.strip():
            location.report(f"`history[{index}]` is empty", "Give it a `content`, or delete it.")
    match task.gold:
        case Table():
            if grid and not task.gold.rows:
                location.in_gold(grid).report("the gold has no rows", "Add one for each member.")
        case Rubric():
            _check_criteria(task.gold.criteria, location)
        case ShortAnswer():
            _check_short_answer(task.gold, location)
        case _:
            assert_never(task.gold)


def _check_short_answer(gold: ShortAnswer, location: TaskLocation) -> None:
    texts = [*gold.values, *(alias for aliases in gold.aliases.values() for alias in aliases)]
    if not gold.values or not all(text.strip() for text in texts):
        location.report("the answer, or an item or alias of it, is empty", 'Fill it in. For no items, write "None".')
    for item, count in Counter(value.casefold() for value in gold.values).items():
        if count > 1:
            location.report(f"the answer has {quoted(item)} {count} times", "A set has each item once.")


def _check_criteria(criteria: Sequence[Criterion], location: TaskLocation) -> None:
    for name, count in Counter(criterion.id for criterion in criteria).items():
        if not name:
            location.report("a criterion has no id", "Give each its own.")
        elif count > 1:
            location.report(f"{count} criteria have the id {quoted(name)}", "Give each its own.")
    for criterion in criteria:
        if not criterion.text.strip():
            location.report(f"criterion {quoted(criterion.id)} has no text", "Say what the judge should look for.")
    if not any(criterion.weight > 0 for criterion in criteria):
        location.report("no criterion has a positive weight", "A score is a share of the positive weights: add one.")

"""Reading a benchmark of any open format, with all the faults that would stop it from loading."""

from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from transect.errors import InputError
from transect.files.rows import BrokenLine, Row, open_rows, read_rows, stem
from transect.files.text import MB
from transect.files.values import listed, quoted, to_id
from transect.formats.fields import default_system
from transect.formats.native import ABOUT, TASKS, About, read_form, read_task
from transect.formats.problems import Entry, Fault, Place
from transect.formats.published import GoldFiles, canary_of, family_of, read_published
from transect.records import Benchmark, Rubric

NATIVE = "Transect"
MAX_TASK_FILE = 1024 * MB
_ID_FIELDS = {"HealthBench": "prompt_id", "ResearchRubrics": "sample_id", "DRACO": "id", NATIVE: "id"}
_KINDS = (
    "a Transect folder (tasks.jsonl), or a file of WideSearch, DeepWideSearch, DRACO, HealthBench or ResearchRubrics"
)


class Reading(NamedTuple):
    """The tasks that could be read, and the faults met on the way."""

    benchmark: Benchmark
    family: str
    entries: list[Entry]
    faults: list[Fault]


def read_benchmark(path: Path) -> Reading:
    file = _task_file(path)
    faults: list[Fault] = []

    def note(broken: BrokenLine) -> None:
        Place(file, broken.line.number, "", faults).report(broken.error.problem, broken.error.remedy)

    with open_rows(file, on_broken=note, limit=MAX_TASK_FILE) as opened:
        rows = list(opened.rows)
    families = Counter(filter(None, map(_family, rows)))
    if not families and (rows or not faults) and file.name != TASKS:
        remedy = f"Name {_KINDS}. To score against one table, give its key with --key."
        raise InputError("this is not a benchmark", path=file, remedy=remedy)
    family = families.most_common(1)[0][0] if families else NATIVE
    golds = GoldFiles(file)
    entries: list[Entry] = []
    first_lines: dict[str, int] = {}
    for row in rows:
        own = _family(row) or family
        field = _ID_FIELDS.get(own, "instance_id")
        place = Place(file, row.line, to_id(row.fields.get(field)), faults)
        if place.task_id in first_lines:
            place.report(f"line {first_lines[place.task_id]} has the same id", "Give each task its own.")
        elif place.task_id:
            first_lines[place.task_id] = row.line
        elif own != NATIVE or row.fields.get(field) is not None:
            place.report(f"`{field}` is missing or empty", "Give the task an id.")
            continue
        entry = read_task(row.fields, place) if own == NATIVE else read_published(own, row.fields, place, golds)
        if entry:
            require_scorable(entry)
            entries.append(entry)
    if not rows and not faults:
        Place(file, None, "", faults).report("there are no tasks", "Write one on each line.")
    faults.sort(key=lambda fault: (fault.path != file, fault.line or 0 if fault.path == file else 0))
    about = _about(file, faults)
    canaries = filter(None, (canary_of(row.fields) for row in rows))
    name = family if family != NATIVE else default_system(file.parent) if file.name == TASKS else stem(file)
    benchmark = Benchmark(
        name=about.name or name,
        tasks=tuple(entry.task for entry in entries),
        version=about.version,
        description=about.description,
        canary=about.canary or next(canaries, ""),
        meta=about.meta,
    )
    return Reading(benchmark, family, entries, faults)


def _family(row: Row) -> str:
    is_native = "prompt" in row.fields and not row.fields.keys().isdisjoint(("gold", "rubric", "key"))
    return NATIVE if is_native else family_of(row.fields)


def _task_file(path: Path) -> Path:
    if not path.exists():
        raise InputError("no such file or folder", path=path, remedy=f"Name {_KINDS}.")
    if not path.is_dir():
        return path.with_name(TASKS) if path.name == ABOUT else path
    if (path / TASKS).exists():
        return path / TASKS
    for folder in (path, path / "data"):
        files = [file for pattern in ("*.jsonl", "*.jsonl.gz", "*.json") for file in sorted(folder.glob(pattern))]
        files = [file for file in files if not file.name.startswith(".") and file.name != ABOUT]
        found = [file for file in files if _holds_tasks(file)]
        if len(found) > 1:
            names = listed(file.name for file in found)
            raise InputError(f"several files here hold tasks: {names}", path=folder, remedy="Name one of them.")
        if found or len(files) == 1:  # the only candidate is read even so, which names what is wrong with it
            return (found or files)[0]
    raise InputError("there is no benchmark in this folder", path=path, remedy=f"Name {_KINDS}.")


def _holds_tasks(file: Path) -> bool:
    with suppress(InputError), open_rows(file, on_broken=lambda _: None) as opened:
        first = next(opened.rows, None)
        return bool(first and _family(first))
    return False


def _about(tasks: Path, faults: list[Fault]) -> About:
    path = tasks.with_name(ABOUT)
    if stem(tasks) != "tasks" or not path.exists():
        return About()
    place = Place(path, None, "", faults)
    try:
        fields = next((row.fields for row in read_rows(path)), {})
    except InputError as error:
        place.report_error(error)
        return About()
    return read_form(About, fields, place) or About()


def require_scorable(entry: Entry) -> None:
    task, place, grid = entry
    if not task.prompt.strip():
        place.report("the prompt is empty", "Write the question that a system is asked.")
    if not isinstance(task.gold, Rubric):
        if grid and not task.gold.rows:
            place.in_gold(grid).report("the gold has no rows", "Add one for each member.")
        return
    criteria = task.gold.criteria
    for name, count in Counter(criterion.id for criterion in criteria).items():
        if not name:
            place.report("a criterion has no id", "Give each its own.")
        elif count > 1:
            place.report(f"{count} criteria have the id {quoted(name)}", "Give each its own.")
    for criterion in criteria:
        if not criterion.text.strip():
            place.report(f"criterion {quoted(criterion.id)} has no text", "Say what the judge should look for.")
    if not any(criterion.weight > 0 for criterion in criteria):
        place.report("no criterion has a positive weight", "A score is a share of the positive weights: add one.")

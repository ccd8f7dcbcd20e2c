"""Reading a task's attachments from the benchmark's folder, and writing them to another."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from weakref import WeakValueDictionary

from transect.errors import InputError
from transect.files.atomic import replacing
from transect.files.rows import open_rows
from transect.files.text import MB
from transect.files.values import quoted, to_id
from transect.formats.problems import TaskLocation
from transect.records import Attachment, Task
from transect.records.attachments import check_attachment_name, check_attachments, check_count, check_size, image_type

EXPORTED_FIELD = "transect_attachments"  # their names, in a line that was exported to a published format
# Tasks that name the same file share its bytes in memory.
_loaded: WeakValueDictionary[tuple[str, str], Attachment] = WeakValueDictionary()


def read_attachments(names: Sequence[object], location: TaskLocation) -> tuple[Attachment, ...]:
    """The files that a task's line names. If they cannot all be attached, that is reported as a fatal problem."""
    attachments: list[Attachment] = []
    try:
        check_count(len(names))
        for name in names:
            try:
                attachments.append(_read(location.path.parent, _normal_name(name)))
            except InputError as error:
                location.report_error(error)
        return check_attachments(tuple(attachments))
    except InputError as error:
        location.report_error(error)
        return ()


def exported_attachments(fields: Mapping[str, object], location: TaskLocation) -> tuple[Attachment, ...]:
    """The files that `transect export` wrote beside a line in a published format."""
    return read_attachments(_as_list(fields.get(EXPORTED_FIELD)), location)


def listed_attachments(task_file: Path) -> set[str]:
    """The valid names of attachments in a task file. Whatever is wrong with the file is left for its reader."""
    names: set[str] = set()
    with suppress(InputError), open_rows(task_file, on_broken=lambda _: None, limit=1024 * MB) as opened:
        for row in opened.rows:
            for name in _as_list(row.fields.get("attachments") or row.fields.get(EXPORTED_FIELD)):
                with suppress(InputError):
                    names.add(_normal_name(name))
    return names


def _as_list(names: object) -> list[object]:
    return names if isinstance(names, list) else [names] if names else []


def _normal_name(written: object) -> str:
    return check_attachment_name(to_id(written).replace("\\", "/").removeprefix("./"))


def _read(folder: Path, name: str) -> Attachment:
    try:
        path = _inside(folder, _on_disk(folder, name), name)
        if not path.is_file():
            raise InputError(f"the attachment {quoted(name)} does not exist", remedy=f"Its path starts from {folder}.")
        check_size(path.stat().st_size)
        attachment = Attachment(name=name, data=path.read_bytes())
    except (OSError, RuntimeError) as error:  # the second is a loop of links
        raise InputError(f"the attachment {quoted(name)} cannot be read ({error})") from None
    _check_content(attachment)
    return _loaded.setdefault((name, attachment.sha256), attachment)


def _on_disk(folder: Path, name: str) -> Path:
    """The path of a name, whether its accents and Hangul are composed on disk or, as on macOS, decomposed."""
    path = folder
    for part in name.split("/"):
        others = path.iterdir() if path.is_dir() and not (path / part).exists() else ()
        path = next((other for other in others if to_id(other.name) == part), path / part)
    return path


def _inside(folder: Path, path: Path, name: str) -> Path:
    if not path.resolve().is_relative_to(folder.resolve()):
        problem = f"a link leads the attachment {quoted(name)} outside the benchmark's folder"
        raise InputError(problem, remedy="Put the file or folder itself there, in place of the link.")
    return path


def _check_content(attachment: Attachment) -> None:
    data, name = attachment.data, quoted(attachment.name)
    if not data:
        raise InputError(f"the attachment {name} is empty", remedy="Copy it again.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"the attachment {name} is only a Git LFS pointer", remedy="Run `git lfs pull`.")
    if attachment.is_image and not image_type(data):
        raise InputError(f"the attachment {name} is not a PNG, JPEG, GIF or WebP image", remedy="Save it as one.")
    if attachment.is_pdf and b"%PDF-" not in data[:1024]:
        raise InputError(f"the attachment {name} is not a PDF", remedy="Save it as one.")


def write_attachments(tasks: Iterable[Task], folder: Path, stack: ExitStack) -> None:
    """Write the attachments that `folder` lacks, none outside it. They take their places when `stack` closes."""
    files: dict[Path, bytes] = {}
    first_by_name: dict[str, Attachment] = {}
    for task in tasks:
        for attachment in task.attachments:
            first = first_by_name.setdefault(attachment.name.casefold(), attachment)  # many file systems ignore case
            if first.data != attachment.data:
                raise InputError(f"two different attachments are named {quoted(first.name)}", remedy="Rename one.")
            path = _inside(folder, _on_disk(folder, attachment.name), attachment.name)
            if not (path.is_file() and path.read_bytes() == attachment.data):
                files[path] = attachment.data
    for path, data in files.items():
        stack.enter_context(replacing(path)).write_bytes(data)

"""How a task's attachments reach the user's own system: as copies on disk, or inside the request."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from transect.errors import ServiceError
from transect.models.attachments import CANNOT_TAKE
from transect.records import Attachment, Question


@contextmanager
def with_copies(question: Question) -> Iterator[Question]:
    """The question with a `path` for each attachment, valid inside the block.

    They are copies, because the originals lie beside the gold, and a system that edits one must not change the task.
    """
    if not question.attachments:
        yield question
        return
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="transect-", ignore_cleanup_errors=True))
            copies = tuple(_copy(attachment, Path(folder)) for attachment in question.attachments)
        except OSError as error:
            raise ServiceError(f"the attachments could not be copied for the system ({error})", CANNOT_TAKE) from None
        yield question.replace(attachments=copies)


def _copy(attachment: Attachment, folder: Path) -> Attachment:
    path = folder / attachment.name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(attachment.data)
    return attachment.copied_to(str(path))


def attachment_fields(attachment: Attachment) -> dict[str, str]:
    """An attachment in the task's JSON: with its copy's `path` if it has one, and otherwise with its `data`."""
    content = {"path": attachment.path} if attachment.path else {"data": attachment.base64}
    return {"name": attachment.name, "media_type": attachment.media_type} | content

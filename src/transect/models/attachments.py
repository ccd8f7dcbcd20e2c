"""How attachments reach a model: an image or a PDF as the file itself, and a sheet as its text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from transect.errors import InputError, ServiceError
from transect.files.attachments import attachment_text, page_count
from transect.models.prompts import fence
from transect.models.protocol import Message
from transect.records import Attachment

CANNOT_TAKE = "attachment"  # the kind of failure when a model or a system cannot be given an attachment
# Each vendor counts in its own way. These are high among the usual counts, so that a budget errs on the safe side.
_IMAGE_TOKENS = 1600
_PAGE_TOKENS = 3000  # a page of a PDF is read both as text and as an image


def message_parts(message: Message) -> list[str | Attachment]:
    """What is sent for a message: each attachment after its name, then the text. Texts in a row are joined."""
    parts: list[str | Attachment] = []
    texts: list[str] = []
    for attachment in message.attachments:
        texts.append(f"Attached to the question: {attachment.name}")
        if attachment.is_media:
            parts += ["\n\n".join(texts), attachment]
            texts = []
        else:
            with _reading(attachment):
                texts[-1] += "\n" + fence("attachment", attachment_text(attachment))
    return [*parts, "\n\n".join([*texts, message.text])]


def sent_text(message: Message) -> str:
    """All that is sent as text for a message, its sheets included."""
    if not message.attachments:
        return message.text
    return "\n\n".join(part for part in message_parts(message) if isinstance(part, str))


def media_tokens(messages: Iterable[Message]) -> int:
    """The estimated tokens of the messages' images and PDFs."""
    return sum(_file_tokens(attachment) for message in messages for attachment in message.attachments)


def _file_tokens(attachment: Attachment) -> int:
    if attachment.is_pdf:
        with _reading(attachment):
            return _PAGE_TOKENS * page_count(attachment)
    return _IMAGE_TOKENS if attachment.is_image else 0


@contextmanager
def _reading(attachment: Attachment) -> Iterator[None]:
    """A file that cannot be read fails its own task, and no other."""
    try:
        yield
    except InputError as error:
        problem = f"the attachment {attachment.name!r} cannot be given to a model: {error.problem}. {error.remedy}"
        raise ServiceError(problem.strip(), CANNOT_TAKE) from None

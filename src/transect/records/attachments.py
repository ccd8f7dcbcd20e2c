"""A file that comes with a task's question."""

import hashlib
import re
from base64 import b64decode, b64encode
from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field, PrivateAttr, field_serializer, field_validator

from transect.errors import InputError
from transect.records.base import Record

MAX_FILES = 20  # for one task
MAX_MEGABYTES = 20  # for one task's files together
MEDIA_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
    ".pdf": "application/pdf",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".xls": "application/vnd.ms-excel",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".txt": "text/plain",
    ".md": "text/markdown",
}
_IMAGE_SIGNATURES = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
}
_NOT_IN_NAME = re.compile(r"[\x00-\x1f\\\ud800-\udfff]|(^|/)[A-Za-z]:")


class Attachment(Record):
    """An image, a PDF, a sheet or a text file that comes with a task's question.

    Attributes:
        name: Its path from the benchmark's folder, with `/` between the parts. Systems and judges see it.
        data: Its bytes. In JSON they are Base64.
        path: A copy of the file, which exists while a command or a function answers. Otherwise empty.
    """

    name: str
    data: bytes = Field(repr=False)
    _path: str = PrivateAttr(default="")  # not a field, so that no stored file can set it

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        return check_attachment_name(name)

    @field_validator("data", mode="before")
    @classmethod
    def _from_base64(cls, data: object) -> object:
        return b64decode(data, validate=True) if isinstance(data, str) else data

    @field_serializer("data")
    def _to_base64(self, data: bytes) -> str:
        return self.base64

    @property
    def path(self) -> str:
        return self._path

    def copied_to(self, path: str) -> "Attachment":
        """The same attachment, with the `path` of a copy."""
        copy = self.model_copy()
        copy._path = path
        return copy

    @property
    def file_name(self) -> str:
        """The last part of its name."""
        return PurePosixPath(self.name).name

    @property
    def media_type(self) -> str:
        """Such as "image/png". An image's bytes decide, since many a JPEG is named .png, and vendors refuse those."""
        named = MEDIA_TYPES[PurePosixPath(self.name).suffix.lower()]
        return image_type(self.data) or named if named.startswith("image/") else named

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")

    @property
    def is_pdf(self) -> bool:
        return self.media_type == "application/pdf"

    @property
    def is_media(self) -> bool:
        """Whether a model gets the file itself, which not every model can take. Any other is given as text."""
        return self.is_image or self.is_pdf

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        """The file as a `data:` URL."""
        return f"data:{self.media_type};base64,{self.base64}"

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def replace(self, **changes: object) -> "Attachment":
        # A plain copy would carry the cached hash over to other bytes, and leave a new name unchecked.
        return Attachment.model_validate({"name": self.name, "data": self.data} | changes)


def check_count(files: int) -> None:
    """Refuse more files than one task may have."""
    if files > MAX_FILES:
        raise InputError(f"there are {files} attachments, and the limit is {MAX_FILES}", remedy="Combine or drop some.")


def check_size(size: int) -> None:
    """Refuse more bytes than one task's files may have together."""
    if size > MAX_MEGABYTES << 20:
        problem = f"the attachments are over the limit of {MAX_MEGABYTES} MB for one task"
        raise InputError(problem, remedy="Scale images down, or keep only the pages and sheets that are needed.")


def check_attachments(attachments: tuple[Attachment, ...]) -> tuple[Attachment, ...]:
    """The attachments of one task, if they are within the limits and can be written to one folder."""
    check_count(len(attachments))
    check_size(sum(len(attachment.data) for attachment in attachments))
    names: set[str] = set()
    for attachment in attachments:
        if attachment.name.casefold() in names:  # many file systems ignore case
            raise InputError(f"`attachments` names {attachment.name!r} twice", remedy="Keep one.")
        names.add(attachment.name.casefold())
    return attachments


Attachments = Annotated[tuple[Attachment, ...], AfterValidator(check_attachments)]


def check_attachment_name(name: str) -> str:
    """The name, if a file of that name is of a known type and lies inside whichever folder it is written to."""
    if _NOT_IN_NAME.search(name) or any(part in ("", ".", "..") for part in name.split("/")):
        remedy = "Move the file into it, and give its path from there."
        raise InputError(f"the attachment {name!r} is not a path inside the benchmark's folder", remedy=remedy)
    if PurePosixPath(name).suffix.lower() not in MEDIA_TYPES:
        remedy = f"Save it as one of: {', '.join(MEDIA_TYPES)}."
        raise InputError(f"the attachment {name!r} is of a type that Transect does not take", remedy=remedy)
    return name


def image_type(data: bytes) -> str:
    """The media type that an image's first bytes show, or "" if they show none."""
    return next((media_type for media_type, start in _IMAGE_SIGNATURES.items() if start.match(data)), "")

"""Tasks' attachments inside a page. attachments.js shows them."""

import json
from collections.abc import Iterable
from contextlib import suppress

from transect.errors import InputError
from transect.files.attachments import attachment_text
from transect.page.data import EmbeddedRecords
from transect.page.markup import Html
from transect.records import Attachment

_MAX_PREVIEW = 20_000  # characters of a sheet's text


class EmbeddedAttachments:
    """Holds each file once, up to `limit` bytes of the page. A file that does not fit is still listed by name."""

    def __init__(self, limit: int) -> None:
        self._records = EmbeddedRecords("attachment", limit)
        self._references: dict[Attachment, str | None] = {}

    @property
    def left_out(self) -> int:
        """How many files did not fit."""
        return self._records.left_out

    def add(self, attachments: Iterable[Attachment]) -> list[dict[str, object]]:
        """Embed one task's files, and return the argument of the page's `attachmentList`."""
        return [
            {"name": each.name, "size": len(each.data), "isImage": each.is_image, "file": self._reference(each)}
            for each in attachments
        ]

    def elements(self) -> Html:
        """The elements that hold the files."""
        return self._records.elements()

    def _reference(self, attachment: Attachment) -> str | None:
        if attachment not in self._references:
            self._references[attachment] = self._records.add(lambda: _file_json(attachment))
        return self._references[attachment]


def _file_json(attachment: Attachment) -> str:
    text = ""
    if not attachment.is_media:
        with suppress(InputError):  # the file can still be saved from the page
            text = attachment_text(attachment)
    return json.dumps({"url": attachment.data_url, "text": text[:_MAX_PREVIEW], "clipped": len(text) > _MAX_PREVIEW})

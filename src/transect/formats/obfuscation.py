"""The obfuscation that keeps a published benchmark's text from crawlers, as Ko-WideSearch and BrowseComp use it.

The text is XORed with the SHA-256 of its line's canary, repeated, and written in base64. It is no secret. A reader
that reveals such text sets `Task.do_not_publish`, which the reports, the exports and `training_rows` respect.
"""

import base64
import hashlib
from collections.abc import Mapping
from itertools import cycle

from transect.errors import InputError
from transect.files.values import to_text

PLAIN_TEXT_WARNING = (
    "These files hold the plain text of a benchmark whose authors ask that it be neither posted nor trained on. "
    "Do not publish them."
)


def obfuscate(text: str, canary: str) -> str:
    """The text in the form in which it may be published."""
    return base64.b64encode(_xor(text.encode(), canary)).decode()


def reveal(fields: Mapping[str, object], name: str) -> str:
    """The plain text of a line's obfuscated field. Raises InputError."""
    try:
        return _xor(base64.b64decode(to_text(fields.get(name))), to_text(fields.get("canary"))).decode()
    except ValueError:
        problem = f"`{name}` cannot be decoded with the line's `canary`"
        raise InputError(problem, remedy="Use the file as it was published.") from None


def _xor(data: bytes, canary: str) -> bytes:
    key = hashlib.sha256(canary.encode()).digest()
    return bytes(byte ^ key_byte for byte, key_byte in zip(data, cycle(key)))

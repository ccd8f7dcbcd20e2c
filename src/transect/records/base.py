"""What every record shares."""

import hashlib
from typing import Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen value that can be stored as JSON."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False, defer_build=True
    )

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)


def digest(text: str) -> str:
    """A short, stable fingerprint of a text."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]

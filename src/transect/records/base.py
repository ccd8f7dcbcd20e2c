"""The base class of records, and two helpers for hashes and JSON schemas."""

import hashlib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """A frozen value that can be stored as JSON."""

    model_config = ConfigDict(
        frozen=True, validate_by_name=True, serialize_by_alias=True, allow_inf_nan=False, defer_build=True
    )

    def replace(self, **changes: object) -> Self:
        """A copy with some fields changed. The new values are not validated."""
        return self.model_copy(update=changes)


def digest(text: str) -> str:
    """A short hash of a text. Hashes are stored, so the recipe must not change."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:16]


def object_schema(*optional: str, **properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object with these properties and no others. All but `optional` are required."""
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}

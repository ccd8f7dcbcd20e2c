"""The version of each stored format, the one check of it, and the migrations from older versions.

To change a format in a way that an older Transect would misread, raise its `version` and add a migration.
A new optional field needs neither, unless an older Transect would ignore it and give another score.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from transect.errors import InputError

Fields = dict[str, Any]
Location = str | PathLike[str] | None


@dataclass(frozen=True)
class StoredFormat:
    """One stored format. `migrations[n]` turns the fields of version n into those of version n + 1."""

    name: str
    version: int
    migrations: Mapping[int, Callable[[Fields], Fields]] = field(default_factory=dict)
    remedy: str = "Upgrade Transect."

    def check(self, found: object, path: Location = None, line: int | None = None) -> int:
        """The version that was found. Raises InputError unless it is current or can be migrated."""
        if (
            type(found) is int
            and found <= self.version
            and all(n in self.migrations for n in range(found, self.version))
        ):
            return found
        problem = f"this {self.name} is format {found}, and this Transect reads format {self.version}"
        raise InputError(problem, path=path, line=line, remedy=self.remedy)

    def upgrade(self, fields: Fields, path: Location = None, line: int | None = None) -> Fields:
        """A JSON object's fields, migrated to the current version. One with no `format` is version 1."""
        found = self.check(fields.get("format", 1), path, line)
        for version in range(found, self.version):
            fields = self.migrations[version](fields) | {"format": version + 1}
        return fields


RECORD = StoredFormat("record", 1)  # a line of any journal, answers and verdicts included
BENCHMARK = StoredFormat("benchmark", 1)
SEALED_BENCHMARK = StoredFormat("sealed benchmark", 2, {1: dict})  # version 2 only adds fields
CALL_CACHE = StoredFormat("call cache", 1, remedy="Upgrade Transect, or set TRANSECT_CACHE_DIR.")
CONFIG = StoredFormat("configuration", 1)  # transect.toml
CORPUS = StoredFormat("corpus", 1)
GROUND_TRUTH = StoredFormat("ground truth", 1)  # the gold in a training row

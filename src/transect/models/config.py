"""transect.toml: named models, and defaults for the model options."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, JsonValue, ValidationError

from transect import versions
from transect.errors import InputError
from transect.models.settings import CONCURRENCY, TIMEOUT, Price
from transect.records import Record


class _Section(Record):
    model_config = ConfigDict(extra="forbid")  # a misspelt `budget` must not mean no budget


class Parameters(_Section):
    """The request parameters that a user may set."""

    temperature: Annotated[float, Field(ge=0)] | None = None
    top_p: Annotated[float, Field(ge=0, le=1)] | None = None
    seed: int | None = None
    max_tokens: Annotated[int, Field(gt=0)] | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    extra_body: dict[str, JsonValue] | None = None


class NamedModel(_Section):
    """A `[models.NAME]` section."""

    model: str
    parameters: Parameters = Parameters()
    price: Price | None = None
    key_variable: str | None = None
    context: Annotated[int, Field(gt=0)] | None = None


class Defaults(_Section):
    """The `[defaults]` section."""

    concurrency: Annotated[int, Field(gt=0)] = CONCURRENCY
    budget: Annotated[float, Field(ge=0)] | None = None
    timeout: Annotated[float, Field(gt=0)] = TIMEOUT


class Config(_Section):
    """The whole file."""

    format: int = versions.CONFIG.version
    defaults: Defaults = Defaults()
    models: dict[str, NamedModel] = {}


def load_config() -> Config:
    """Read the file that TRANSECT_CONFIG names, or else ./transect.toml if there is one."""
    named = os.environ.get("TRANSECT_CONFIG")
    path = Path(named or "transect.toml")
    if not path.is_file():
        if named:
            raise InputError("TRANSECT_CONFIG names a file that does not exist", path=path)
        return Config()
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return Config.model_validate(versions.CONFIG.upgrade(fields, path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"this is not TOML in UTF-8 ({error})", path=path) from None
    except ValidationError as error:
        raise InputError(_first_problem(error), path=path, remedy="docs/models.md lists the settings.") from None


def check_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters that are set, in their proper types."""
    try:
        return Parameters.model_validate(parameters).model_dump(exclude_none=True)
    except ValidationError as error:
        remedy = f"The parameters are {', '.join(Parameters.model_fields)}."
        raise InputError(f"model parameter {_first_problem(error)}", remedy=remedy) from None


def _first_problem(error: ValidationError) -> str:
    # Never the value itself: it may be an API key in the wrong field.
    first = error.errors()[0]
    unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    return f"{'.'.join(map(str, first['loc']))}: {'no such setting' if unknown else first['msg']}"

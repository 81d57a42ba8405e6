"""The base of every table of settings."""

from __future__ import annotations

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from retone.errors import UsageError


class Schema(BaseModel):
    """Frozen, and a misspelt key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, **values: Any) -> Self:
        """Validate `values`, and report the first fault in one line."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                raise UsageError(f"Unknown setting {key!r}.") from None
            message = fault["msg"].removeprefix("Value error, ").rstrip(".")
            raise UsageError(f"Bad value for {key!r}: {message}." if key else f"{message}.") from None

"""The base of every type that is a form, an API body or a stored record."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # A misspelt option must be refused: ignoring it would quietly give another answer.
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated again."""
        return self.model_validate({name: getattr(self, name) for name in type(self).model_fields} | changes)

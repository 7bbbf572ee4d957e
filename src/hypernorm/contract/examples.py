"""A reference example: a vendor's record, and what must become of it."""

from decimal import Decimal
from typing import Any, Self

from pydantic import Field, model_validator

from hypernorm.contract.section import Scalar, Scalars, Section


class Example(Section):
    """A record whose result was worked out without HyperNorm. `hypernorm test` runs it."""

    name: str | None = None
    record: dict[Scalar, Any] = Field(description="The vendor's columns. Others are empty.")
    expect: dict[str, Scalar | None] = Field({}, description="Canonical fields and their values.")
    reasons: Scalars = Field((), description="The reason codes of a record that is quarantined.")
    before_delivery: Scalar | None = Field(
        None, description="A change's `from_delivery`: the record is of the rules before it."
    )
    tolerance: Decimal | None = Field(
        None, ge=0, description="For numbers. Default: 1e-9 for a float, else none."
    )

    @model_validator(mode="after")
    def _expects_one_thing(self) -> Self:
        if bool(self.expect) == bool(self.reasons):
            raise ValueError("an example needs either `expect` (values) or `reasons` (codes)")
        return self

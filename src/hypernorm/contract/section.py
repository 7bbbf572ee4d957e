"""What every part of a contract has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A mapping in the contract. Unknown keys are errors, and notes go anywhere."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, defer_build=True, use_attribute_docstrings=False
    )

    description: str | None = None
    owner: str | None = None

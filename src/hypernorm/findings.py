"""What a run has to say about a delivery."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`holds` is true if this finding alone keeps the delivery from being published."""

    code: str
    message: str
    field: str | None = None
    holds: bool = False

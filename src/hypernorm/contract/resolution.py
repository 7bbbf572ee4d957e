"""What a contract says about entities and conflicts."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from hypernorm.contract.section import Scalars, Section, shorthand

ENTITY_ID = "entity_id"
DEFAULT_DECISIONS = "decisions.csv"

Strategy = Literal[
    "flag",
    "most_recent",
    "prefer",
    "average",
    "entity",
    "latest",
    "earliest",
    "prefer_true",
    "prefer_false",
]
_MAY_TIE = ("most_recent", "prefer", "average", "entity")


class Entities(Section):
    """Which fields tell that two rows are about the same real thing."""

    name: str = Field(description="The field that holds the name.")
    evidence: Scalars = Field((), description="Fields that speak for or against a match.")
    identifiers: Scalars = Field((), description="Equal values link; different ones keep apart.")
    decisions: str | None = Field(
        None, description=f"A person's verdicts. Default: {DEFAULT_DECISIONS}, if it exists."
    )


class ConflictRule(Section):
    """How a value is chosen when vendors disagree."""

    strategy: Strategy = "prefer"
    prefer: Scalars = Field((), description="Connectors. The first that has a value wins.")
    fallback: "OnConflict | None" = Field(None, description="Decides a tie. Default: flag.")

    @model_validator(mode="after")
    def _is_one_strategy(self) -> Self:
        if self.strategy == "prefer" and not self.prefer:
            raise ValueError("needs a `strategy`, or connectors to prefer, as in {prefer: [a, b]}")
        if self.strategy != "prefer" and self.prefer:
            raise ValueError(
                f"names two strategies. Write {{strategy: {self.strategy}, "
                f"fallback: {{prefer: [{', '.join(self.prefer)}]}}}}"
            )
        if self.fallback and self.strategy not in _MAY_TIE:
            raise ValueError(f"{self.strategy} leaves no tie to decide. Remove `fallback`")
        return self

    @property
    def chain(self) -> tuple["ConflictRule", ...]:
        """This rule, then its fallbacks."""
        return (self, *(self.fallback.chain if self.fallback else ()))


def _as_mapping(rule: Any) -> Any:
    if isinstance(rule, list):
        raise ValueError(
            "takes one strategy, not a list. Write {prefer: [a, b]}, "
            "or {strategy: most_recent, fallback: average}"
        )
    return shorthand("strategy")(rule)


OnConflict = Annotated[
    ConflictRule, BeforeValidator(_as_mapping, json_schema_input_type=Strategy | ConflictRule)
]

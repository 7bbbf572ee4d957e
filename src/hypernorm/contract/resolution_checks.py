"""What can be wrong with a contract's `key`, `entities` and conflict strategies."""

from collections.abc import Iterator

from hypernorm.contract.field_checks import Problem
from hypernorm.contract.model import Contract
from hypernorm.phrases import suggestion


def resolution_problems(contract: Contract, broken: set[str]) -> Iterator[Problem]:
    """`broken` fields are reported already."""
    known = [*contract.canonical_fields, *(["entity_id"] if contract.entities else [])]
    for name in contract.key:
        if name not in (*known, *broken):
            yield ("key",), f'"{name}" is not a canonical field. {suggestion(name, known)}'

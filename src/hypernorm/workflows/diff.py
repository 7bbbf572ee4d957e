"""`diff`: the changes from an older contract, or from what the store has published."""

from dataclasses import dataclass
from typing import get_args

from hypernorm.contract.differences import Difference, Impact, Side, differences
from hypernorm.contract.model import Contract
from hypernorm.workflows.workspace import Workspace


@dataclass(frozen=True)
class DiffReport:
    differences: tuple[Difference, ...]

    def reaches(self, impact: Impact) -> bool:
        """Whether a change is at least that harmful."""
        order = get_args(Impact)
        return any(order.index(one.impact) >= order.index(impact) for one in self.differences)


def diff(workspace: Workspace, older: Contract | None) -> DiffReport:
    old = Side.of(older) if older else _published(workspace)
    return DiffReport(tuple(differences(old, Side.of(workspace.contract))))


def _published(workspace: Workspace) -> Side:
    workspace.require_store()
    dataset = workspace.stored_dataset(
        max(workspace.versions(), default=workspace.contract.version)
    )
    plans = {}
    for name in dataset.connectors:
        if published := dataset.history(name).with_status("published"):
            last = max(published, key=lambda delivery: delivery.sequence)
            plans[name] = dataset.evidence.plan(last.plan or "")
    return Side(dataset.version, dataset.columns, plans)

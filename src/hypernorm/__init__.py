"""HyperNorm turns many vendors' feeds into one exact canonical table.

from hypernorm import Project

project = Project("hypernorm.yaml")
project.run()
table = project.table("canonical")
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypernorm.contract.model import json_schema
    from hypernorm.errors import HyperNormError
    from hypernorm.findings import Finding
    from hypernorm.project import Normalized, Project
    from hypernorm.workflows.check import CheckReport
    from hypernorm.workflows.infer import infer
    from hypernorm.workflows.init import init
    from hypernorm.workflows.results import DeliveryReport, RunReport

__all__ = [
    "CheckReport",
    "DeliveryReport",
    "Finding",
    "HyperNormError",
    "Normalized",
    "Project",
    "RunReport",
    "infer",
    "init",
    "json_schema",
]

# Loaded on first use, so that `hypernorm --help` does not wait for Polars.
_HOMES = {
    "CheckReport": "workflows.check",
    "DeliveryReport": "workflows.results",
    "Finding": "findings",
    "HyperNormError": "errors",
    "Normalized": "project",
    "Project": "project",
    "RunReport": "workflows.results",
    "infer": "workflows.infer",
    "init": "workflows.init",
    "json_schema": "contract.model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'hypernorm' has no attribute {name!r}")
        return getattr(import_module(f"hypernorm.{_HOMES[name]}"), name)

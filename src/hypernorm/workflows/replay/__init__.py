"""`replay`: what today's contract makes of the published deliveries, shown or swapped in.

A contract with a new `version` is replayed into new tables, which become current all at once.
"""

from hypernorm.workflows.replay.recomputing import remake
from hypernorm.workflows.replay.results import ReplayOptions, ReplayReport
from hypernorm.workflows.replay.swapping import replay

__all__ = ["ReplayOptions", "ReplayReport", "remake", "replay"]

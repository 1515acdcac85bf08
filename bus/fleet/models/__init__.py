"""The fleet's models."""

from bus.fleet.models.merges import Merge, MergeState
from bus.fleet.models.teams import Fleet, FleetAgent

__all__ = ["Fleet", "FleetAgent", "Merge", "MergeState"]

"""The fleet's models."""

from bus.fleet.models.merges import Merge, MergeState

__all__ = ["Merge", "MergeState"]

"""Defines the app's models."""

from snapshots.models.seeds import Seed
from snapshots.models.snapshots import Snapshot
from snapshots.models.ties import Tie

__all__ = ["Seed", "Snapshot", "Tie"]

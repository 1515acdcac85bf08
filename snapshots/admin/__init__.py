"""Registers the app's admin pages."""

from memory.admin import menu
from snapshots.admin import snapshots, ties
from snapshots.models import Seed, Snapshot, Tie

__all__ = ["snapshots", "ties"]


menu.section("Code", 60).add([Snapshot], more=[Tie, Seed])

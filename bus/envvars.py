"""Reads the environment variables that affect the bus."""

import math
from datetime import timedelta
from pathlib import Path

from memory.core import caller, config, intake, limits

LEASE = "AISQUARE_TEAM_LEASE_MIN"
DEFAULT_LEASE = timedelta(minutes=120)
LONGEST_LEASE_MIN = 525_600


def team_allowed() -> bool:
    return caller.current().switch("AISQUARE_TEAM", default=True)


def deltas_wanted() -> bool:
    return caller.current().switch("AISQUARE_TEAM_DELTA", default=True)


def waking_wanted() -> bool:
    return caller.current().switch("AISQUARE_WAKE", default=config.get("wake.enabled"))


def role() -> str:
    return intake.line(caller.current().env.get("AISQUARE_ROLE", "")[: limits.NAME_CHARS], "role")


def hub() -> Path | None:
    """Return the folder whose project's bus is used instead of the caller's own, if one is set."""
    who = caller.current()
    named = who.env.get("AISQUARE_TEAM_HUB", "").strip()
    return who.path(named) if named else None


def lease() -> timedelta:
    """Return how long a claim lasts. A bad value gives the default, because hooks must not fail."""
    try:
        minutes = float(caller.current().env.get(LEASE, ""))
    except ValueError:
        return DEFAULT_LEASE
    if math.isnan(minutes) or minutes <= 0:
        return DEFAULT_LEASE
    return timedelta(minutes=min(minutes, LONGEST_LEASE_MIN))

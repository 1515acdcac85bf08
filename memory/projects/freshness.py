"""Whether the code has changed under an entry. `snapshots` knows, and settings name its part."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager

from django.conf import settings
from django.utils.module_loading import import_string

from memory.models import Entry
from memory.models.entries import LOGS
from memory.projects import places

# What is left of its score to a stale entry.
WEIGHT = 0.5


def can_go_stale(entry: Entry) -> bool:
    """A log tells of the past, and onboarding keeps its own facts true."""
    return entry.kind not in LOGS and not entry.chatter and entry.source != "onboard"


def tying(entries: Sequence[Entry], *, anew: bool = False) -> AbstractContextManager[None]:
    """Save the entries inside this block. With `anew`, they hold for the code as it is now."""
    block: AbstractContextManager[None] = import_string(settings.AISQUARE_WHILE_SAVING)(
        entries, anew=anew
    )
    return block


def look(
    entries: Iterable[Entry], place: places.Place | None = None, *, hurried: bool = False
) -> None:
    """Before showing entries, bring their marks up to the checkout at `place`. It only reads."""
    if tied := [entry for entry in entries if entry.tied_to]:
        import_string(settings.AISQUARE_BEFORE_SHOWING)(tied, place, hurried=hurried)


def catch_up() -> None:
    """Bring the stored marks up to date, for a list that is filtered by them."""
    import_string(settings.AISQUARE_BEFORE_REVIEW)()


def weighed(entry: Entry, score: float) -> float:
    return score * WEIGHT if entry.stale_reason else score

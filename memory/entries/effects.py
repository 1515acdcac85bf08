"""Says in words where an entry is kept and what it does, for a person who is to judge it."""

from memory import kinds
from memory.models import Entry, Status


def pool(entry: Entry) -> str:
    """Return the name of the entry's pool, and of its project."""
    return f"project {entry.project.name}" if entry.project else "user pool (every project)"


def of(entry: Entry) -> list[str]:
    """Return sentences that say which sessions get the entry, and when."""
    whose = "every session of yours" if entry.local or not entry.project else "every session"
    audience = f"{whose} in {entry.project.name if entry.project else 'every project'}"
    said = kinds.of(entry).effects(entry, audience)
    if entry.pinned:
        said = [f"Pinned in the briefing of {audience}.", *said]
    elif entry.keeper:
        said = [f"In the history of the agent {entry.keeper}, and found by anyone's search."]
    elif not said and entry.chatter:
        said = ["Found by search, and in no briefing."]
    elif not said:
        said = [f"Open to {audience}: found by search, and sent where it fits."]
    if entry.status == Status.PROPOSED:
        return ["No effect yet. Once approved:", *said]
    if entry.status != Status.ACTIVE:
        return [f"No effect while it is {entry.status}. If restored:", *said]
    return said

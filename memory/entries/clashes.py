"""What is left for a person to settle after two machines changed the same part of an entry."""

from memory.models import Entry, Revision

# The action of the revision that holds the version that lost.
OVERRULED = "overruled"


def lost_version(entry: Entry) -> Revision | None:
    return entry.revisions.filter(action=OVERRULED).last() if entry.clashed else None


def notice(entry: Entry) -> str:
    if (lost := lost_version(entry)) is None:
        return ""
    return (
        f"Two people changed the same part. The other version is revision {lost.number} "
        f"in `aisquare context history {entry.short_id}`. A person settles it with "
        f"`context approve {entry.short_id}` or `context restore {entry.short_id} "
        f"--revision {lost.number}`."
    )

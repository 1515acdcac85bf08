"""What is left for a person to settle after two machines changed the same part of an entry."""

from memory.core import threeway
from memory.models import Entry, Revision

# The action of the revision that holds the version that lost.
OVERRULED = "overruled"


def lost_version(entry: Entry) -> Revision | None:
    return entry.revisions.filter(action=OVERRULED).last() if entry.clashed else None


def winning_version(lost: Revision) -> Revision:
    return Revision.objects.filter(entry=lost.entry_id, number__gt=lost.number)[0]


def with_lost_lines(entry: Entry, lost: Revision) -> threeway.Merged[str]:
    """Its text as it is now, with the lines that lost put back."""
    return threeway.text(winning_version(lost).text, lost.text, entry.text)


def outlasts_edit(entry: Entry) -> bool:
    """An edit elsewhere in the text settles nothing: its author may not have seen the clash."""
    if (lost := lost_version(entry)) is None:
        return False
    merged = with_lost_lines(entry, lost)
    return merged.is_clean and merged.ours != entry.text


def notice(entry: Entry) -> str:
    if (lost := lost_version(entry)) is None:
        return ""
    return (
        f"Two people changed the same part. The other version is revision {lost.number} "
        f"in `aisquare context history {entry.short_id}`. A person settles it with "
        f"`context approve {entry.short_id}` or `context restore {entry.short_id} "
        f"--revision {lost.number}`."
    )

"""Reads the two versions that remain after two machines changed the same part of an entry."""

from memory.core import threeway
from memory.models import Entry, Revision

# The action of the revision that holds the version that lost.
OVERRULED = "overruled"


def lost_version(entry: Entry) -> Revision | None:
    """Return the revision that lost, while a person has yet to settle the clash."""
    return entry.revisions.filter(action=OVERRULED).last() if entry.clashed else None


def winning_version(lost: Revision) -> Revision:
    """Return the revision that was saved in place of `lost`."""
    return Revision.objects.filter(entry=lost.entry_id, number__gt=lost.number)[0]


def with_lost_lines(entry: Entry, lost: Revision) -> threeway.Merged[str]:
    """Merge the lines of the version that lost into the entry's present text."""
    return threeway.text(winning_version(lost).text, lost.text, entry.text)


def outlasts_edit(entry: Entry) -> bool:
    """Return whether a clash is still open after an edit.

    An edit elsewhere in the text settles nothing, since its author may not have seen the clash.
    """
    if (lost := lost_version(entry)) is None:
        return False
    merged = with_lost_lines(entry, lost)
    return merged.is_clean and merged.ours != entry.text


def notice(entry: Entry) -> str:
    """Return the message that explains an open clash, or "" if there is none."""
    if (lost := lost_version(entry)) is None:
        return ""
    return (
        f"Two people changed the same part. The other version is revision {lost.number} "
        f"in `aisquare context history {entry.short_id}`. A person settles it with "
        f"`context approve {entry.short_id}` or `context restore {entry.short_id} "
        f"--revision {lost.number}`."
    )

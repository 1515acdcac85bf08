"""Describes a snapshot in words, for people and for the briefing."""

from memory.core import text
from snapshots.models import Snapshot


def summary(snapshot: Snapshot) -> str:
    """Return a snapshot's size, or why it is not ready."""
    if snapshot.status == Snapshot.Status.FAILED:
        return f"The snapshot cannot be refreshed: {snapshot.problem}"
    if snapshot.status == Snapshot.Status.PENDING:
        return "A job is finishing the snapshot. To wait for it, run `aisquare project onboard`."
    said = (
        f"Snapshot: {text.count(snapshot.file_count, 'file')}, an estimated "
        f"{snapshot.token_count:,} tokens ({snapshot.skeleton_token_count:,} in the skeleton)."
    )
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in snapshot.left_out.items())
    return f"{said} Left out: {left_out}." if left_out else said


def pointer(*, has_shell: bool) -> str:
    """Return the line that tells a model which commands or tools explore the code."""
    if not has_shell:
        return "To find your way in the code: snapshot_map, then snapshot_find and snapshot_show."
    return (
        'To find your way in the code: `aisquare snapshot map --for "the task"`, '
        "then `snapshot find SYMBOL` and `snapshot show PATH[:SYMBOL]`."
    )

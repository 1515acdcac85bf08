"""Carries access rights through a restore, so that a right that was taken away does not return."""

import json
import sqlite3

from aisquare_site.transfer.backups.tables import copy_rows, delete_orphans
from memory.models import OWNER_ID

# A revoked key or a used join code must not come back, and nobody may be locked out.
CREDENTIALS = ("memory_apikey", "memory_invitation")


def carry(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Copy keys, users, memberships and audit records from the live store to the restored one.

    Call inside a transaction of `new`.
    """
    same = _same_people(old, new)
    listed = ", ".join(map(str, {OWNER_ID, *same}))
    for table in CREDENTIALS:
        new.execute(f"DELETE FROM {table}")
        copy_rows(old, new, table, f"user_id IN ({listed})")
    projects = [key for (key,) in old.execute("SELECT id FROM memory_project")]
    for user in same:
        copy_rows(old, new, "memory_user", f"id = {user}")
        left = "DELETE FROM memory_membership WHERE user_id = ? AND project_id = ?"
        new.executemany(left, [(user, project) for project in projects])
        copy_rows(old, new, "memory_membership", f"user_id = {user}", renumbered=True)
    delete_orphans(new, (*CREDENTIALS, "memory_membership"))
    (last,) = new.execute("SELECT coalesce(max(id), 0) FROM memory_auditrecord").fetchone()
    copy_rows(old, new, "memory_auditrecord", f"id > {last}")
    _keep_distrust(old, new)


def _same_people(old: sqlite3.Connection, new: sqlite3.Connection) -> list[int]:
    """Return the current users' ids, except where the backup gives the id or name to another."""
    query = "SELECT id, username FROM memory_user WHERE role != ''"
    then = dict(new.execute(query).fetchall())
    return [
        key
        for key, name in old.execute(query)
        if then.get(key) == name or not (key in then or name in then.values())
    ]


def _keep_distrust(old: sqlite3.Connection, new: sqlite3.Connection) -> None:
    """Remove from each bus the trusted sources that have been removed since the backup."""
    query = "SELECT project_id, trusted_sources FROM bus_bus"
    now = dict(old.execute(query).fetchall())
    for project, then in new.execute(query).fetchall():
        kept = [name for name in json.loads(then) if name in json.loads(now.get(project, then))]
        update = "UPDATE bus_bus SET trusted_sources = ? WHERE project_id = ?"
        new.execute(update, (json.dumps(kept), project))

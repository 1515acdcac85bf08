"""The operations behind the `access` command and its routes, so that both answer alike."""

from collections.abc import Sequence
from typing import Any

from memory.access import rights
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.accounts import grants, serializers, users
from memory.core.errors import AisquareError
from memory.core.parsers import dateparse
from memory.models import AuditRecord, Project
from memory.store.transactions import writing

Json = dict[str, Any]

LOG_ROWS = 50
ME = "me"


def add_user(
    actor: Actor, name: str, role: str, url: str, cap: str, projects: Sequence[str], expires: str
) -> Json:
    """Add a user, and return them with their join code."""
    with writing():
        user = users.add(actor, name, role, cap, projects)
        code = grants.invite(actor, user, url, expires)
    return {
        **serializers.user(user),
        **{key: code[key] for key in ("join_code", "url", "expires_at")},
    }


def list_users(actor: Actor) -> list[serializers.UserOut]:
    return [serializers.user(user) for user in users.everyone(actor)]


def show_user(actor: Actor, name: str) -> Json:
    user = users.shown(actor, "" if name == ME else name)
    return {**serializers.user(user), **grants.held_by([user])}


def update_user(actor: Actor, name: str, **fields: Any) -> serializers.UserOut:
    if all(value in (None, [], "") for value in fields.values()):
        message = "Say what to change: the role, a capability, a project, or being disabled."
        raise AisquareError("invalid_value", message)
    return serializers.user(users.update(actor, name, users.UserUpdate(**fields)))


def list_keys(actor: Actor, user: str) -> serializers.CredentialsOut:
    """Return one user's keys and join codes, or all that the actor may see."""
    if not user and rights.allows(actor, Capability.USERS, None):
        return grants.held_by(users.everyone(actor))
    return grants.held_by([users.shown(actor, user)])


def issue_key(actor: Actor, user: str, name: str, personal: bool, url: str, expires: str) -> Json:
    """Issue a key, or a join code if `url` is given."""
    holder = users.shown(actor, user)
    if url:
        return grants.invite(actor, holder, url, expires, name)
    return grants.issue(actor, holder, name, personal=personal)


def read_log(
    actor: Actor, deny_only: bool, user: str, since: str, limit: int
) -> list[serializers.AuditRecordOut]:
    """Return the newest audit records, oldest first."""
    users.require_team()
    rights.require(actor, Capability.AUDIT, None, "read the audit log")
    rows = AuditRecord.objects.order_by("-pk")
    if deny_only:
        rows = rows.filter(allowed=False)
    if user:
        rows = rows.filter(user_name=users.named(user).username)
    if since:
        rows = rows.filter(at__gte=dateparse.moment(since))
    names = dict(Project.objects.values_list("pk", "name"))
    return [serializers.audit_record(row, names.get(row.project_id)) for row in rows[:limit]][::-1]

"""The JSON of users, keys, join codes and audit records, for `--json` and REST alike."""

from collections.abc import Iterable
from typing import Annotated

from memory.access import roles
from memory.accounts import members
from memory.accounts.models import ApiKey, Invitation
from memory.core import text
from memory.core.schema import Out, described
from memory.models import AuditRecord, User


class ProjectNameOut(Out):
    id: str
    name: str


class UserOut(Out):
    name: str
    role: str | None
    capabilities: list[str]
    exceptions: Annotated[list[str], described("Where they differ from their role, as +x or -y.")]
    disabled: bool
    projects: Annotated[list[ProjectNameOut], described("Those that you are in too.")]
    created_at: str


def user(row: User) -> UserOut:
    return {
        "name": row.username,
        "role": row.role or None,
        "capabilities": roles.in_order(row.capabilities),
        "exceptions": roles.spell_exceptions(row.exceptions),
        "disabled": not row.is_active,
        "projects": [{"id": one.pk, "name": one.name} for one in members.visible_projects(row)],
        "created_at": text.timestamp(row.date_joined),
    }


class KeyOut(Out):
    id: str
    user: str
    name: str
    personal: bool
    opens_private: bool
    created_at: str
    last_used_at: str | None


def key(row: ApiKey) -> KeyOut:
    return {
        "id": row.public_id,
        "user": row.user.username,
        "name": row.name,
        "personal": row.personal,
        "opens_private": row.opens_private,
        "created_at": text.timestamp(row.created_at),
        "last_used_at": text.timestamp(row.last_used_at),
    }


class InvitationOut(Out):
    id: str
    user: str
    expires_at: str


def invitation(row: Invitation) -> InvitationOut:
    expires_at = text.timestamp(row.expires_at)
    return {"id": row.public_id, "user": row.user.username, "expires_at": expires_at}


class CredentialsOut(Out):
    keys: list[KeyOut]
    join_codes: list[InvitationOut]


def credentials(keys: Iterable[ApiKey], invitations: Iterable[Invitation]) -> CredentialsOut:
    return {"keys": list(map(key, keys)), "join_codes": list(map(invitation, invitations))}


class AuditRecordOut(Out):
    at: str
    user: str | None
    action: str
    allowed: bool
    project_id: str | None
    ref: str | None
    times: int
    surface: str
    session_id: str | None
    address: str | None
    project: str | None


def audit_record(row: AuditRecord, project_name: str | None) -> AuditRecordOut:
    return {
        "at": text.timestamp(row.at),
        "user": row.user_name or None,
        "action": row.deed,
        "allowed": row.allowed,
        "project_id": row.project_id or None,
        "ref": row.ref or None,
        "times": row.times,
        "surface": row.surface,
        "session_id": row.session_id or None,
        "address": row.address or None,
        "project": project_name,
    }


class IdentityOut(Out):
    user: UserOut
    key: KeyOut
    projects: list[ProjectNameOut]
    doubtful_keys: Annotated[
        list[KeyOut] | None,
        described("If an admin issued your first key, your other keys that open your user pool."),
    ]


class TokenOut(Out):
    token: Annotated[str, described("It is shown this once.")]


class JoinedOut(IdentityOut, TokenOut):
    pass


class InvitedOut(UserOut):
    join_code: str
    url: str


class IssuedOut(Out):
    """With `token`, or with `join_code`."""

    id: str
    user: str


class RevokedOut(Out):
    revoked: str


class LoginLinkOut(Out):
    code: Annotated[str, described("For `/login?code=`. It works once.")]

"""The REST routes for logging in to a team server, and for `access` on another machine."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Status

from memory.access import viewers
from memory.accounts import (
    auth,
    grants,
    loginlinks,
    members,
    operations,
    schemas,
    serializers,
    throttle,
)
from memory.accounts.auth import key_of, person_of
from memory.accounts.models import ApiKey
from memory.api import callers
from memory.api.base import Json, Name
from memory.api.permissions import ANY_KEY, GuardedRouter
from memory.core.errors import AisquareError

router = GuardedRouter(tags=["people"], reads=ANY_KEY, writes=ANY_KEY)


@router.post("auth/join", auth=None, response=serializers.JoinedOut)
def join(request: HttpRequest, body: schemas.JoinIn) -> Json:
    """Trade a join code for a key. It is the only route that takes no key."""
    if joined := grants.join(body.code, body.machine):
        key, token = joined
        with viewers.viewing(members.viewer_of(key.user, key)):
            return {**_identity(key), "token": token}
    throttle.failed("join code", callers.SURFACE, callers.address_of(request))
    message = "That join code is used, expired or unknown. Ask an admin for a new one."
    raise AisquareError("unauthorized", message)


@router.get("auth/me", response=serializers.IdentityOut)
def whoami(request: HttpRequest) -> serializers.IdentityOut:
    return _identity(key_of(request))


@router.post("auth/rotate", response=serializers.TokenOut)
def rotate_key(request: HttpRequest) -> Json:
    """A new token for this key. The old one works until the new one is first used."""
    return {"token": grants.rotate(person_of(request), key_of(request), auth.bearer(request))}


@router.post("auth/claim", response=list[serializers.KeyOut])
def claim_pool(request: HttpRequest) -> Any:
    """Close your user pool to your other keys and join codes. It gives those keys."""
    closed = grants.claim_pool(person_of(request), key_of(request))
    return [{**serializers.key(key), "opens_private": False} for key in closed]


@router.post("auth/logout", response=serializers.RevokedOut)
def logout(request: HttpRequest) -> Json:
    """Revoke this key."""
    return grants.revoke(person_of(request), key_of(request).public_id)


@router.post("auth/link", response=serializers.LoginLinkOut)
def login_link(request: HttpRequest) -> Json:
    """Log a browser in, for as long as this key lasts."""
    return {"code": loginlinks.issue(person_of(request).user_id, key_of(request))}


@router.get("access/users", response=list[serializers.UserOut])
def list_users(request: HttpRequest) -> Any:
    return operations.list_users(person_of(request))


@router.post("access/users", response={201: serializers.InvitedOut})
def add_user(request: HttpRequest, body: schemas.NewUser) -> Status:
    return Status(201, operations.add_user(person_of(request), **body.model_dump()))


@router.get("access/users/{name}", response=serializers.UserOut)
def show_user(request: HttpRequest, name: str) -> Json:
    """With their keys. `me` is you."""
    return operations.show_user(person_of(request), name)


@router.patch("access/users/{name}", response=serializers.UserOut)
def update_user(request: HttpRequest, name: str, body: schemas.UserChanges) -> serializers.UserOut:
    return operations.update_user(person_of(request), name, **body.model_dump())


@router.get("access/keys", response=serializers.CredentialsOut)
def list_keys(request: HttpRequest, user: Name = "") -> serializers.CredentialsOut:
    """One user's keys and unused join codes, or all that you may see."""
    return operations.list_keys(person_of(request), user)


@router.post("access/keys", response={201: serializers.IssuedOut})
def issue_key(request: HttpRequest, body: schemas.NewKey) -> Status:
    return Status(201, operations.issue_key(person_of(request), **body.model_dump()))


@router.delete("access/keys/{id}", response=serializers.RevokedOut)
def revoke_key(request: HttpRequest, id: str) -> Json:
    return grants.revoke(person_of(request), id)


@router.get("access/log", response=list[serializers.AuditRecordOut])
def audit_log(request: HttpRequest, filters: Query[schemas.LogFilters]) -> Any:
    """The newest writes and refusals, oldest first."""
    return operations.read_log(person_of(request), **filters.model_dump())


def _identity(key: ApiKey) -> serializers.IdentityOut:
    user = serializers.user(key.user)
    others = grants.other_pool_keys(key).select_related("user").order_by("pk")
    return {
        "user": user,
        "key": serializers.key(key),
        "projects": user["projects"],
        "doubtful_keys": list(map(serializers.key, others))
        if key.user.first_key_by_admin
        else None,
    }

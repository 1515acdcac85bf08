"""Logging in to a team server, and the `access` commands from another machine."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Schema, Status
from pydantic import Field

from memory.access import rights, viewers
from memory.accounts import grants, loginlinks, operations, throttle, users
from memory.accounts.models import ApiKey
from memory.api import callers
from memory.api.base import Body, Json, Name, Reply, example
from memory.api.callers import key_of, person_of
from memory.api.permissions import ANY_KEY, GuardedRouter
from memory.core import limits
from memory.core.errors import AisquareError

router = GuardedRouter(tags=["people"], reads=ANY_KEY, writes=ANY_KEY)

Words = Annotated[str, Field(max_length=limits.PATH_CHARS)]
Refs = Annotated[list[Words], Field(max_length=100)]


class ProjectName(Reply):
    id: str
    name: str


class Person(Reply):
    name: str
    role: str | None
    capabilities: list[str]
    exceptions: list[str] = Field(description="Where they differ from their role, as +x or -y.")
    disabled: bool
    projects: list[ProjectName] = Field(description="Those that you are in too.")


class Key(Reply):
    id: str
    name: str
    user: str


class Identity(Reply):
    user: Person
    key: Key
    projects: list[ProjectName]
    doubtful_keys: list[Key] | None = Field(
        description="If an admin issued your first key, your other keys that open your user pool."
    )


class Token(Reply):
    token: str = Field(description="It is shown this once.")


class JoinedOut(Identity, Token):
    pass


class Invited(Person):
    join_code: str
    url: str


class Issued(Reply):
    """With `token`, or with `join_code`."""

    id: str
    user: str


class Held(Reply):
    keys: list[Key]
    join_codes: list[Issued]


class Revoked(Reply):
    revoked: str


class BrowserLink(Reply):
    code: str = Field(description="For `/login?code=`. It works once.")


class Audited(Reply):
    at: str
    user: str | None
    action: str
    allowed: bool


class JoinIn(Body):
    model_config = example(code="asq_join_…", machine="laptop")

    code: str = Field(max_length=4_000)
    machine: Words = Field("", description="The new key's name.")


class NewUser(Body):
    model_config = example(name="ana", role="writer", url="…")

    name: Name
    role: Name
    url: Words = Field(description="The address that the join code holds.")
    cap: Words = ""
    projects: Refs = []
    expires: Name = ""


class UserChanges(Body):
    model_config = example(cap="-delete")

    role: Name | None = None
    cap: Words | None = None
    disabled: bool | None = None
    add_projects: Refs = []
    remove_projects: Refs = []


class NewKey(Body):
    model_config = example(user="ana", name="ci", personal=False)

    user: Name = Field("", description="By default, you.")
    name: Name = ""
    personal: bool = True
    url: Words = Field("", description="Give a join code with this address, in place of a key.")
    expires: Name = ""


class LogFilters(Schema):
    deny_only: bool = False
    user: Name = ""
    since: Name = ""
    limit: int = Field(operations.LOG_ROWS, ge=1, le=limits.ROWS)


@router.post("auth/join", auth=None, response=JoinedOut)
def join(request: HttpRequest, body: JoinIn) -> Json:
    """Trade a join code for a key. It is the only route that takes no key."""
    if joined := grants.join(body.code, body.machine):
        key, token = joined
        with viewers.viewing(rights.viewer_of(key.user, key)):
            return _identity(key) | {"token": token}
    throttle.failed("join code", callers.SURFACE, callers.address_of(request))
    message = "That join code is used, expired or unknown. Ask an admin for a new one."
    raise AisquareError("unauthorized", message)


@router.get("auth/me", response=Identity)
def whoami(request: HttpRequest) -> Json:
    return _identity(key_of(request))


@router.post("auth/rotate", response=Token)
def rotate_key(request: HttpRequest) -> Json:
    """A new token for this key. The old one works until the new one is first used."""
    return {"token": grants.rotate(person_of(request), key_of(request), callers.bearer(request))}


@router.post("auth/claim", response=list[Key])
def claim_pool(request: HttpRequest) -> Any:
    """Close your user pool to your other keys and join codes. It gives those keys."""
    closed = grants.claim_pool(person_of(request), key_of(request))
    return [key.as_json() | {"opens_private": False} for key in closed]


@router.post("auth/logout", response=Revoked)
def logout(request: HttpRequest) -> Json:
    """Revoke this key."""
    return grants.revoke(person_of(request), key_of(request).public_id)


@router.post("auth/link", response=BrowserLink)
def login_link(request: HttpRequest) -> Json:
    """Log a browser in, for as long as this key lasts."""
    return {"code": loginlinks.issue(person_of(request).user_id, key_of(request))}


@router.get("access/users", response=list[Person])
def list_users(request: HttpRequest) -> Any:
    return operations.list_users(person_of(request))


@router.post("access/users", response={201: Invited})
def add_user(request: HttpRequest, body: NewUser) -> Status:
    return Status(201, operations.add_user(person_of(request), **body.model_dump()))


@router.get("access/users/{name}", response=Person)
def show_user(request: HttpRequest, name: str) -> Json:
    """With their keys. `me` is you."""
    return operations.show_user(person_of(request), name)


@router.patch("access/users/{name}", response=Person)
def update_user(request: HttpRequest, name: str, body: UserChanges) -> Json:
    return operations.update_user(person_of(request), name, **body.model_dump())


@router.get("access/keys", response=Held)
def list_keys(request: HttpRequest, user: Name = "") -> Json:
    """One user's keys and unused join codes, or all that you may see."""
    return operations.list_keys(person_of(request), user)


@router.post("access/keys", response={201: Issued})
def issue_key(request: HttpRequest, body: NewKey) -> Status:
    return Status(201, operations.issue_key(person_of(request), **body.model_dump()))


@router.delete("access/keys/{id}", response=Revoked)
def revoke_key(request: HttpRequest, id: str) -> Json:
    return grants.revoke(person_of(request), id)


@router.get("access/log", response=list[Audited])
def audit_log(request: HttpRequest, filters: Query[LogFilters]) -> Any:
    """The newest writes and refusals, oldest first."""
    return operations.read_log(person_of(request), **filters.model_dump())


def _identity(key: ApiKey) -> Json:
    user = users.described(key.user)
    rivals = grants.rivals(key).select_related("user").order_by("pk")
    doubtful = [one.as_json() for one in rivals] if key.user.first_key_by_admin else None
    identity = {"user": user, "key": key.as_json(), "projects": user["projects"]}
    return identity | {"doubtful_keys": doubtful}

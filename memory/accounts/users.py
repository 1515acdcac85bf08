"""Adds and changes users. Nobody grants more than they have, and a server keeps an owner."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from memory.access import rights, roles, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability, Role
from memory.accounts import auditlog, members
from memory.accounts.models import FailedLogins, Invitation, LoginLink
from memory.core import intake, text
from memory.core.errors import AisquareError
from memory.models import OWNER_ID, Project, User
from memory.projects import places
from memory.store.transactions import lock, writing

NAME_CHARS = 40
NAME = re.compile(rf"[^\W_][\w.@+-]{{0,{NAME_CHARS - 1}}}")
# A byline with one of these would pass for the reader's own user, or for the program.
RESERVED = frozenset({"user", "person", "human", "you", "me", "aisquare", "system", "agent"})
LOCK = "people"


@dataclass
class UserUpdate:
    role: str | None = None
    cap: str | None = None
    disabled: bool | None = None
    add_projects: Sequence[str] = ()
    remove_projects: Sequence[str] = ()


def start(actor: Actor, name: str = "") -> tuple[User, bool]:
    """Make this store's own user the owner. Return them, and whether that is new."""
    actor.require_person("turn on access control")
    with writing():
        lock(LOCK)
        host = User.objects.get(pk=OWNER_ID)
        if host.role:
            return host, False
        host.username = _check_new_name(name, but=host) if name else host.username
        host.role, host.has_had_a_key = Role.OWNER, True
        host.save()
        auditlog.record_always(actor, "init", host.username)
    return host, True


def recover(actor: Actor, name: str = "") -> User:
    """Make someone an enabled owner. No route calls this: it needs the store's own machine."""
    actor.require_person("recover a server")
    with writing():
        lock(LOCK)
        require_team()
        user = named(name) if name else User.objects.get(pk=OWNER_ID)
        user.role, user.exceptions, user.is_active, user.is_staff = Role.OWNER, {}, True, True
        user.save()
        FailedLogins.objects.all().delete()
        auditlog.record_always(actor, "recover", user.username)
    return user


def add(actor: Actor, name: str, role: str, cap: str, project_refs: Sequence[str]) -> User:
    with writing():
        require_manager(actor, "add a user")
        user = User(username=_check_new_name(name), is_staff=True)
        user.set_unusable_password()
        _give_role(actor, user, role, cap, had=frozenset())
        user.save()
        auditlog.record_always(actor, "add user", _name_and_role(user))
        members.add(actor, user, _projects(project_refs))
    return user


def update(actor: Actor, name: str, changes: UserUpdate) -> User:
    with writing():
        require_manager(actor, "change a user")
        user = named(name)
        require_rank(actor, user, "change")
        before, was_active = _name_and_role(user), user.is_active
        if changes.role is not None or changes.cap is not None:
            role = user.role if changes.role is None else changes.role
            _give_role(actor, user, role, changes.cap or "", had=user.capabilities)
        if changes.disabled is not None:
            user.is_active = not changes.disabled
        user.times_cut += 1
        user.save()
        _require_an_owner(user)
        if _name_and_role(user) != before:
            auditlog.record_always(actor, "change role", _name_and_role(user))
        if user.is_active != was_active:
            auditlog.record_always(
                actor, "enable user" if user.is_active else "disable user", user.username
            )
        if not user.is_active:
            _end_sessions(user)
        members.add(actor, user, _projects(changes.add_projects))
        members.remove(actor, user, _projects(changes.remove_projects))
        _withdraw_codes(user)
    return user


def everyone(actor: Actor) -> list[User]:
    require_team()
    rights.require(actor, Capability.USERS, None, "list users")
    return list(User.objects.order_by("pk"))


def shown(actor: Actor, name: str) -> User:
    """Return the named user, if the actor may look at them. Anyone may look at themselves."""
    require_team()
    me = User.objects.get(pk=actor.user_id)
    if not name or _folded(name) == _folded(me.username):
        return me
    rights.require(actor, Capability.USERS, None, "look at another user")
    return named(name)


def named(name: str) -> User:
    """Return the user with this name, in any case."""
    for user in User.objects.all():
        if _folded(user.username) == _folded(name):
            return user
    name = text.one_line(name[:100])
    raise AisquareError("not_found", f"No user is {name!r}. See `aisquare access user ls`.", name)


def require_team() -> None:
    if not rights.is_team():
        message = "This store has no users yet. Run `aisquare access init` on the server's machine."
        raise AisquareError("invalid_state", message)


def require_manager(actor: Actor, operation: str) -> None:
    """Refuse unless the actor may manage users, and take the lock on users."""
    actor.require_person(operation)
    lock(LOCK)
    require_team()
    rights.require(actor, Capability.USERS, None, operation)


def require_rank(actor: Actor, user: User, verb: str) -> None:
    """Refuse to change an owner or an admin unless the viewer ranks at least as high."""
    viewer = viewers.current()
    if viewer and user.role in (Role.OWNER, Role.ADMIN) and _outranks(user.role, viewer.role):
        why = f"You are {viewer.role}, which ranks lower. Ask an owner."
        rights.refuse(actor, f"{verb} an {user.role}", why, ref=user.username)


def _outranks(role: str, other: str) -> bool:
    return Role.values.index(role) < Role.values.index(other)


def _give_role(actor: Actor, user: User, role: str, cap: str, had: frozenset[str]) -> None:
    user.role = intake.choice(role, "role", Role.values)
    asked = roles.parse_exceptions(cap)
    if user.role == Role.OWNER and not all(asked.values()):
        message = "An owner has every capability. Make them an admin to take one away."
        raise AisquareError("invalid_value", message)
    wanted = {} if user.role == Role.OWNER else user.exceptions | asked
    usual = roles.OF_ROLE[user.role]
    user.exceptions = {name: has for name, has in wanted.items() if has != (name in usual)}
    user.is_staff = True
    require_rank(actor, user, "make")
    viewer = viewers.current()
    if viewer and (beyond := user.capabilities - had - viewer.capabilities):
        why = f"You lack {', '.join(roles.in_order(beyond))} yourself."
        rights.refuse(actor, "grant more than you have", why, ref=user.username)


def _require_an_owner(changed: User) -> None:
    if not User.objects.filter(role=Role.OWNER, is_active=True).exists():
        message = f"{changed} is the last owner. Make someone else an owner first."
        raise AisquareError("invalid_state", message, changed.username)


def _end_sessions(user: User) -> None:
    """End a disabled user's join codes, login links and browser sessions.

    Sessions are signed with the password, so changing it ends them. Keys are kept for `--enable`.
    """
    user.invitations.all().delete()
    LoginLink.objects.filter(user=user).delete()
    if not user.has_usable_password():
        user.set_unusable_password()
        user.save(update_fields=["password"])


def _withdraw_codes(issuer: User) -> None:
    """Delete the join codes that a former admin made for others, as a way back in for them."""
    codes = Invitation.objects.filter(issuer=issuer, expires_at__gt=timezone.now())
    if not (issuer.is_active and Capability.USERS in issuer.capabilities):
        codes.filter(opens_private=False).exclude(user=issuer).delete()


def _projects(refs: Sequence[str]) -> list[Project]:
    return [places.by_name(ref).project for ref in refs]


def _check_new_name(typed: str, but: User | None = None) -> str:
    name = unicodedata.normalize("NFKC", typed[:200].strip())
    if not NAME.fullmatch(name) or intake.line(name, "name") != name:
        message = f"A user's name is one word of up to {NAME_CHARS} letters, digits and . _ @ + -."
        raise AisquareError("invalid_value", message, "name")
    if _folded(name) in RESERVED:
        message = f"A user cannot be called {name!r}, which agents would misread. Use their name."
        raise AisquareError("invalid_value", message, name)
    for user in User.objects.all():
        if user != but and _folded(user.username) == _folded(name):
            message = (
                f"There already is a user {user}. For a new join code, run "
                f"`aisquare access key issue {user} --join-code`."
            )
            raise AisquareError("conflict", message, user.username)
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name[:200].strip()).casefold()


def _name_and_role(user: User) -> str:
    return " ".join([user.username, user.role, *roles.spell_exceptions(user.exceptions)])

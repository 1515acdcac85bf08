"""Issues and revokes keys and join codes."""

import re
from datetime import timedelta
from itertools import count
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.accounts import auditlog, joincodes, keys, members, serializers, tokens, users
from memory.accounts.models import ApiKey, Invitation, LoginLink
from memory.core import intake, limits, text, transport
from memory.core.errors import AisquareError
from memory.core.parsers import dateparse
from memory.models import OWNER_ID, User
from memory.store.transactions import lock, writing

CODE_LIFETIME = "3d"
LONGEST_LIFETIME = timedelta(days=30)
KEYS_PER_USER = 100
_ID = re.compile(r"(?:key_|code_)?[0-9]{1,15}", re.IGNORECASE)


def invite(actor: Actor, user: User, url: str, expires: str = "", name: str = "") -> dict[str, Any]:
    """Issue a join code for a user. Only its hash is stored, so it is shown this once."""
    url, lifetime = transport.address(url), dateparse.span(expires or CODE_LIFETIME)
    if lifetime > LONGEST_LIFETIME:
        message = f"A join code lasts {LONGEST_LIFETIME.days} days at most. Give a shorter time."
        raise AisquareError("invalid_value", message, "expires")
    secret, now = tokens.new(), timezone.now()
    with writing():
        _require_issuer(actor, user)
        Invitation.objects.filter(expires_at__lte=now).delete()
        invitation = Invitation.objects.create(
            user=user,
            issuer_id=actor.user_id,
            digest=tokens.digest(secret),
            key_name=intake.line(name, "name", most=limits.NAME_CHARS),
            opens_private=_issuer_sees_pool_of(user),
            expires_at=now + lifetime,
        )
        auditlog.record_always(actor, "issue join code", f"{user} {invitation.public_id}")
    return {
        **serializers.invitation(invitation),
        "join_code": joincodes.encode(url, secret),
        "url": url,
        "opens_private": invitation.opens_private or not user.has_had_a_key,
    }


def join(code: str, machine: str) -> tuple[ApiKey, str] | None:
    """Trade a join code for a new key and its token.

    Of several requests with one code, only the one that deletes its row gets a key.
    """
    secret = joincodes.parse(code)[1] if joincodes.is_code(code) else code.strip()
    valid = Invitation.objects.filter(digest=tokens.digest(secret), expires_at__gt=timezone.now())
    if not (invitation := valid.filter(user__is_active=True).first()):
        return None
    with writing():
        lock(users.LOCK)
        if not valid.delete()[0]:
            return None
        user, name = invitation.user, invitation.key_name or machine
        opens_private = _opens_private(user, by_trusted_issuer=invitation.opens_private)
        key, token = _new_key(user, name, personal=True, opens_private=opens_private)
        joiner = Actor(surface="api", user_id=user.pk)
        auditlog.record_always(joiner, "join", f"{user} {key.public_id}")
    return key, token


def issue(actor: Actor, user: User, name: str = "", *, personal: bool = True) -> dict[str, Any]:
    """Issue a key to a user. Only its hash is stored, so it is shown this once."""
    with writing():
        _require_issuer(actor, user)
        by_trusted_issuer = _issuer_sees_pool_of(user)
        # A first key opens the pool. Save that for the person, who may be about to join.
        is_reserved = not personal or _unused_codes(user).filter(opens_private=True).exists()
        opens_private = (by_trusted_issuer or not is_reserved) and _opens_private(
            user, by_trusted_issuer=by_trusted_issuer
        )
        key, token = _new_key(user, name, personal=personal, opens_private=opens_private)
        auditlog.record_always(actor, "issue key", f"{user} {key.public_id}")
    return {**serializers.key(key), "token": token, "key": token}


def rotate(actor: Actor, key: ApiKey, presented: str) -> str:
    """Give a key a new token, and return it.

    The old one works until the new one is first used, so a lost reply locks nobody out.
    """
    token = tokens.new()
    with writing():
        fields = {"digest": tokens.digest(token), "former_digest": tokens.digest(presented)}
        ApiKey.objects.filter(pk=key.pk).update(**fields)
        User.objects.filter(pk=key.user_id).update(times_cut=F("times_cut") + 1)
        auditlog.record_always(actor, "rotate key", f"{key.user} {key.public_id}")
    return token


def revoke(actor: Actor, ref: str) -> dict[str, Any]:
    """Revoke a key or an unused join code by its id, or all of a user's by their name.

    Anyone may revoke their own.
    """
    actor.require_person("revoke a key")
    with writing():
        lock(users.LOCK)
        users.require_team()
        rows = [_by_id(actor, ref)] if _ID.fullmatch(ref.strip()) else _credentials_of(actor, ref)
        user = rows[0].user
        if user.pk != actor.user_id:
            users.require_rank(actor, user, "revoke the key of")
        revoked = {"revoked": ", ".join(row.public_id for row in rows), "user": user.username}
        for row in rows:
            auditlog.record_always(actor, "revoke key", f"{user} {row.public_id}")
            if isinstance(row, ApiKey):
                _revoke_key(row)
            else:
                row.delete()
        User.objects.filter(pk=user.pk).update(times_cut=F("times_cut") + 1)
    return revoked


def other_pool_keys(key: ApiKey) -> QuerySet[ApiKey]:
    """Return the user's other keys that open their user pool."""
    return ApiKey.objects.filter(user=key.user_id, opens_private=True).exclude(pk=key.pk)


def claim_pool(actor: Actor, key: ApiKey) -> list[ApiKey]:
    """Close the user's pool to their other keys and join codes, and return those keys.

    An admin who kept the user's first key could have made any of them, acting as the user.
    """
    actor.require_person("close your user pool to other keys")
    with writing():
        lock(users.LOCK)
        if not ApiKey.objects.filter(pk=key.pk, opens_private=True).exists():
            rights.refuse(actor, "close the user pool to other keys", "This key does not open it.")
        closed = list(other_pool_keys(key).order_by("pk"))
        other_pool_keys(key).update(opens_private=False)
        Invitation.objects.filter(user=key.user_id).update(opens_private=False)
        LoginLink.objects.filter(user=key.user_id).delete()
        User.objects.filter(pk=key.user_id).update(times_cut=F("times_cut") + 1)
        auditlog.record_always(actor, "claim user pool", f"{key.user} {key.public_id}")
    return closed


def held_by(users: list[User]) -> serializers.CredentialsOut:
    """Return these users' keys and unused join codes."""
    held = ApiKey.objects.filter(user__in=users).select_related("user").order_by("user_id", "pk")
    unused = Invitation.objects.filter(user__in=users, expires_at__gt=timezone.now())
    return serializers.credentials(held, unused.select_related("user").order_by("pk"))


def _revoke_key(key: ApiKey) -> None:
    now = timezone.now()
    ApiKey.objects.filter(pk=key.pk).update(revoked_at=now)
    LoginLink.objects.filter(key=key).delete()
    revoked = ApiKey.with_revoked.filter(user=key.user_id, revoked_at__isnull=False)
    revoked.filter(
        pk__in=list(revoked.order_by("-revoked_at").values_list("pk", flat=True)[KEYS_PER_USER:])
    ).delete()


def _by_id(actor: Actor, ref: str) -> ApiKey | Invitation:
    kind, _, number = ref.strip().lower().rpartition("_")
    model = Invitation if kind == "code" else ApiKey
    row: ApiKey | Invitation | None = model.objects.filter(pk=int(number)).first()
    if row is None or row.user_id != actor.user_id:
        rights.require(actor, Capability.USERS, None, "revoke another's key")
    if row is None:
        message = "No key has that id. See `aisquare access key ls`."
        raise AisquareError("not_found", message, intake.line(ref[:100], "id"))
    return row


def _credentials_of(actor: Actor, name: str) -> list[ApiKey | Invitation]:
    if not name.strip() or tokens.SHAPE.search(name):
        message = "Give a key's id, as `aisquare access key ls` shows it, or a user's name."
        raise AisquareError("invalid_value", message, "id")
    user = users.shown(actor, name)
    rows: list[ApiKey | Invitation] = [*user.keys.order_by("pk"), *user.invitations.order_by("pk")]
    if not rows:
        raise AisquareError("not_found", f"{user} has no key and no join code.", user.username)
    return rows


def _require_issuer(actor: Actor, user: User) -> None:
    """Refuse to issue a key that opens more than the issuer's own, since they could keep it."""
    actor.require_person("issue a key")
    lock(users.LOCK)
    users.require_team()
    if user.pk != actor.user_id and (viewer := viewers.current()):
        rights.require(actor, Capability.USERS, None, "issue another's key", user.username)
        users.require_rank(actor, user, "issue a key to")
        is_within = viewer.is_host or (
            user.pk != OWNER_ID and members.projects_of(user.pk) <= viewer.projects
        )
        if not (is_within and user.capabilities <= viewer.capabilities):
            why = "It would open more than yours does. They can issue one themselves."
            rights.refuse(actor, "issue that key", why, ref=user.username)
    if not user.is_active:
        message = f"{user} is disabled. First run `aisquare access user update {user} --enable`."
        raise AisquareError("invalid_state", message, user.username)
    if user.keys.count() + _unused_codes(user).count() >= KEYS_PER_USER:
        message = f"{user} has {KEYS_PER_USER} keys and join codes. Revoke one first."
        raise AisquareError("invalid_state", message, user.username)


def _issuer_sees_pool_of(user: User) -> bool:
    """Return whether the issuer can already reach this user's private rows."""
    viewer = viewers.current()
    return (
        viewer is None or viewer.private_id == user.pk or (viewer.is_host and viewer.sees_private)
    )


def _unused_codes(user: User) -> QuerySet[Invitation]:
    return user.invitations.filter(expires_at__gt=timezone.now())


def _opens_private(user: User, *, by_trusted_issuer: bool) -> bool:
    """Return whether a new key opens the user's pool, and note that they have had a key.

    Their first key always does, whoever made it, since the pool is still empty.
    """
    is_first = bool(User.objects.filter(pk=user.pk, has_had_a_key=False).update(has_had_a_key=True))
    if is_first and not by_trusted_issuer:
        # The issuer may have kept this key, and could read whatever the user later synced with a
        # key from one of their other join codes. So those codes no longer open the pool.
        user.invitations.update(opens_private=False)
        User.objects.filter(pk=user.pk).update(first_key_by_admin=True)
        user.first_key_by_admin = True
    return by_trusted_issuer or is_first


def _new_key(user: User, name: str, *, personal: bool, opens_private: bool) -> tuple[ApiKey, str]:
    name = text.shorten(intake.line(name[:1_000], "name"), 80) or "key"
    taken = {keys.OWNER_KEY, *user.keys.values_list("name", flat=True)}
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    token = tokens.new()
    key = ApiKey.objects.create(
        user=user,
        name=next(free for free in names if free not in taken),
        digest=tokens.digest(token),
        personal=personal,
        opens_private=opens_private,
    )
    return key, token

"""Checks bearer keys, and keeps the owner's token.

The store holds only hashes. The owner's token is also in a private file.
"""

import socket
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.accounts import tokens
from memory.accounts.models import ApiKey
from memory.core import paths, textfiles
from memory.models import OWNER_ID
from memory.models.prepared import Prepared, Slot
from memory.store import location
from memory.store.transactions import writing

OWNER_KEY = "owner"
USE_NOTED_EVERY = timedelta(hours=1)


def authenticate(token: str) -> ApiKey | None:
    """Return the live key that a token belongs to, if any."""
    if not tokens.SHAPE.fullmatch(token):
        return None
    digest = tokens.digest(token)
    key = _with_digest.first(digest=digest)
    if key and key.user.role:
        _note_use(key, digest)
    return key


@Prepared
def _with_digest() -> QuerySet[ApiKey]:
    either = Q(digest=Slot("digest")) | Q(former_digest=Slot("digest"))
    return ApiKey.objects.filter(either, user__is_active=True).select_related("user")


def _note_use(key: ApiKey, digest: str) -> None:
    """Record a key's use, at most once an hour.

    The first use after a rotation also ends the former token.
    """
    now = timezone.now()
    is_due = not key.last_used_at or now - key.last_used_at > USE_NOTED_EVERY
    if digest == key.digest and (key.former_digest or is_due):
        with writing():
            ApiKey.objects.filter(pk=key.pk, digest=digest).update(
                former_digest="", last_used_at=now
            )
        key.last_used_at = now


def issue(user_id: int, name: str) -> str:
    """Return a new token, which replaces the user's key of that name."""
    token = tokens.new()
    fields = {"digest": tokens.digest(token), "created_at": timezone.now()}
    with writing():
        ApiKey.objects.update_or_create(user_id=user_id, name=name, defaults=fields)
    return token


def owner_token(*, renew: bool = False) -> str:
    """Return the owner's token.

    It is made on first use, and again if the file and the store no longer agree.
    """
    if not renew and (token := _saved_token()):
        return token
    # The write lock also makes racing first runs agree on one token.
    with writing():
        if renew or not (token := _saved_token()):
            if renew:
                _owner_keys().exclude(name=OWNER_KEY).delete()
            token = issue(OWNER_ID, OWNER_KEY if renew else _name_for_this_home())
            token_file().unlink(missing_ok=True)
            textfiles.write_atomic(token_file(), f"{token}\n".encode())
    return token


def ensure_owner_token() -> None:
    """Make the owner's token as a server starts, unless a shared PostgreSQL store has one."""
    if not (location.url() and _owner_keys().exists()):
        owner_token()


def _owner_keys() -> QuerySet[ApiKey]:
    named = Q(name=OWNER_KEY) | Q(name__startswith=f"{OWNER_KEY} at ")
    return ApiKey.objects.filter(named, user_id=OWNER_ID)


def _name_for_this_home() -> str:
    """Return a name for the owner's key that no other home on this database uses.

    Homes cannot read each other's token, and must not replace it.
    """
    if not (location.url() and _owner_keys().exists()):
        return OWNER_KEY
    return f"{OWNER_KEY} at {tokens.digest(f'{socket.gethostname()} {paths.home()}')[:8]}"


def token_file() -> Path:
    return paths.home() / "serve-token"


def _saved_token() -> str:
    with suppress(FileNotFoundError):
        file = token_file()
        found = tokens.SHAPE.search(file.read_text("ascii", errors="ignore"))
        if found and authenticate(found[0]):
            if file.stat().st_mode & 0o077:
                file.chmod(0o600)
            return found[0]
    return ""

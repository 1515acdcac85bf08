"""Limits failed logins.

A key, a code or a link is checked first and counted only if it fails, so that a guesser behind the
same proxy locks nobody out. That is safe because none of them can be guessed. A password can, so
past the limit it is not checked at all.
"""

import math
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from memory.access import audit, rights
from memory.access.actors import Actor
from memory.accounts import auditlog, tokens
from memory.accounts.models import ApiKey, FailedLogins
from memory.core.errors import AisquareError
from memory.store.transactions import writing

TRIES = 10
WINDOW = timedelta(minutes=5)


class TooManyFailures(AisquareError):
    def __init__(self, seconds: int) -> None:
        message = f"Too many failed logins. Try again in {seconds} seconds."
        super().__init__("rate_limited", message)
        self.headers = {"Retry-After": str(seconds)}


def failed(what: str, surface: str, address: str) -> None:
    """Count and audit a bad key, code or link. Past the limit, refuse without writing."""
    if rights.is_team():
        attempt(f"{what} from {address}")
        record_failure(what, surface, address)


def failed_key(token: str, surface: str, address: str) -> None:
    """Count and audit a bad key.

    A key that was once valid is no guess: it is never throttled, and the log names its user.
    """
    known = ApiKey.with_revoked.filter(digest=tokens.digest(token)).select_related("user").first()
    if known is None or not known.user.role:
        failed("key", surface, address)
        return
    operation = "use a revoked key" if known.revoked_at else "use a key while disabled"
    with auditlog.keeping(known.user.username, surface, address):
        audit.record(Actor(), operation, ref=known.public_id, allowed=False)


def record_failure(what: str, surface: str, address: str) -> None:
    with auditlog.keeping("", surface, address):
        audit.record(Actor(), f"log in with a {what}", allowed=False)


def attempt(source: str, tries: int = TRIES) -> None:
    """Use up one of a source's tries, by a conditional update, so that racing ones all count."""
    now, rows = timezone.now(), FailedLogins.objects.filter(pk=tokens.digest(source))
    if not rows.filter(count__gte=tries, resets_at__gt=now).exists():
        with writing():
            FailedLogins.objects.filter(resets_at__lte=now).delete()
            first = FailedLogins(pk=tokens.digest(source), resets_at=now + WINDOW)
            FailedLogins.objects.bulk_create([first], ignore_conflicts=True)
            if rows.filter(count__lt=tries).update(count=F("count") + 1):
                return
    resets_at = rows.values_list("resets_at", flat=True).first() or now
    raise TooManyFailures(max(1, math.ceil((resets_at - now).total_seconds())))


def give_back(source: str) -> None:
    """Return the try that `attempt` used, because the login succeeded."""
    with writing():
        rows = FailedLogins.objects.filter(pk=tokens.digest(source), count__gt=0)
        rows.update(count=F("count") - 1)

"""Issues and redeems the codes in login links. Each works once, for a few minutes."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memory.accounts import tokens
from memory.accounts.models import ApiKey, LoginLink
from memory.store.transactions import writing

LIFETIME_MIN = 10


def issue(user_id: int, key: ApiKey | None = None) -> str:
    code, now = tokens.new(), timezone.now()
    expires_at = now + timedelta(minutes=LIFETIME_MIN)
    with writing():
        LoginLink.objects.filter(expires_at__lte=now).delete()
        LoginLink.objects.create(
            user_id=user_id, key=key, digest=tokens.digest(code), expires_at=expires_at
        )
    return code


def user_of(code: str) -> int | None:
    """Return the id of the user whom a code would let in, without using it up."""
    return _valid(code).values_list("user_id", flat=True).first()


def redeem(code: str) -> LoginLink | None:
    """Use up a code, and return its link.

    Of several requests with one code, only the one that deletes its row gets in.
    """
    valid = _valid(code)
    if link := valid.select_related("user", "key").first():
        with writing():
            if valid.delete()[0]:
                return link
    return None


def _valid(code: str) -> QuerySet[LoginLink]:
    return LoginLink.objects.filter(
        digest=tokens.digest(code), expires_at__gt=timezone.now(), user__is_active=True
    )

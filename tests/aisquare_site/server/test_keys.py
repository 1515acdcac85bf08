from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from memory.accounts import keys, loginlinks, tokens
from memory.accounts.models import LoginLink
from memory.core.redaction import redact
from memory.models import OWNER_ID, User


def test_the_owners_token_lasts_and_is_private(store):
    token = keys.owner_token()
    assert keys.token_file().stat().st_mode & 0o777 == 0o600
    assert (keys.authenticate(token).user_id, keys.authenticate(token).name) == (OWNER_ID, "owner")

    keys.token_file().write_text(f"\ufeff{token}\r\n")
    keys.token_file().chmod(0o644)
    assert keys.owner_token() == token
    assert keys.token_file().stat().st_mode & 0o777 == 0o600


def test_a_lost_or_damaged_token_file_gives_a_new_token_and_ends_the_old(store):
    for damage in (keys.token_file().unlink, lambda: keys.token_file().write_bytes(b"\xff")):
        old = keys.owner_token()
        damage()
        assert keys.authenticate(keys.owner_token())
        assert keys.authenticate(old) is None


def test_racing_first_runs_agree_on_one_token(store):
    def ask(_):
        with closing(connection):
            return keys.owner_token()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(ask, range(8))) == {keys.owner_token()}


def test_a_link_expires(store):
    code = loginlinks.issue(OWNER_ID)
    assert LoginLink.objects.get().expires_at < timezone.now() + timedelta(minutes=11)
    LoginLink.objects.update(expires_at=timezone.now())
    assert loginlinks.redeem(code) is None
    assert loginlinks.redeem(loginlinks.issue(OWNER_ID)).user_id == OWNER_ID
    assert not LoginLink.objects.exists()


def test_a_disabled_user_gets_in_neither_way(store):
    token, code = keys.owner_token(), loginlinks.issue(OWNER_ID)
    User.objects.update(is_active=False)
    assert (keys.authenticate(token), loginlinks.redeem(code)) == (None, None)


@pytest.mark.parametrize(
    "sentence", ["{}", "Bearer {}", "http://127.0.0.1:8747/login?code={}&next=/", "'{}'."]
)
def test_redaction_knows_our_tokens(sentence):
    token = tokens.new()
    assert token[4:] not in redact(sentence.format(token), "standard")

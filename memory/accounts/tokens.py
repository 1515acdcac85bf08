"""Makes and hashes the secrets behind bearer keys and login links."""

import hashlib
import re
import secrets

# The shape that redaction knows, so that one pasted into a prompt is never stored.
SHAPE = re.compile(r"asq_[A-Za-z0-9_-]{32,200}")


def new() -> str:
    """Return a new token. It is hex digits, so that a double click selects all of it."""
    return f"asq_{secrets.token_hex(24)}"


def digest(token: str) -> str:
    """Return a token's hash.

    It needs no salt or stretching, as 192 random bits cannot be guessed, and it does not depend on
    SECRET_KEY, which may change.
    """
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()

"""Encodes and parses join codes: a server's address, and a secret to trade once for a key."""

import base64
import re
from contextlib import suppress

from memory.core.errors import AisquareError

# It starts as a key does, so redaction knows it. It is one word, so a double click selects it.
PREFIX = "asq_join_"
_SHAPE = re.compile(rf"{PREFIX}([a-z2-7]{{1,2000}})_([0-9a-f]{{48}})")


def encode(url: str, secret: str) -> str:
    address = base64.b32encode(url.encode()).decode().rstrip("=").lower()
    return f"{PREFIX}{address}_{secret.removeprefix('asq_')}"


def is_code(typed: str) -> bool:
    return _bare(typed).startswith(PREFIX)


def parse(code: str) -> tuple[str, str]:
    """Return the address and the secret in a join code."""
    if found := _SHAPE.fullmatch(_bare(code)):
        with suppress(ValueError):
            padded = found[1].upper() + "=" * (-len(found[1]) % 8)
            return base64.b32decode(padded).decode(), f"asq_{found[2]}"
    message = f"That is not a whole join code. Copy all of it, from {PREFIX} on."
    raise AisquareError("invalid_value", message)


def _bare(typed: str) -> str:
    """Strip the line breaks that mail adds to a long word, and the quotes that people copy."""
    return "".join(typed[:4_000].split()).strip("\ufeff\"'`<>.").lower()

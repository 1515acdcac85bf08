"""Checks that the listener on a port is our server, without sending it a secret."""

import hmac
import secrets
from contextlib import suppress

PATH = "/.well-known/aisquare-proof"
WAIT_S = 5


def answer(key: str, challenge: bytes, host: str, port: int) -> bytes:
    """Sign the challenge and the address, so that a stranger cannot relay it from another port."""
    signed = f"{host.removeprefix('::ffff:')} {port} ".encode() + challenge
    return hmac.new(key.encode(), signed, "sha256").hexdigest().encode()


def holds(key: str, host: str, port: int) -> bool:
    """Return whether the listener can sign a challenge with `key`."""
    import httpx2  # Slow to import, and most commands that list servers never call this.

    challenge = secrets.token_hex(16)
    expected = answer(key, challenge.encode(), host, port)
    url = httpx2.URL(scheme="http", host=host, port=port, path=PATH, query=challenge.encode())
    # `trust_env` would send this through the environment's proxy.
    with (
        suppress(httpx2.HTTPError),
        httpx2.stream("GET", url, timeout=WAIT_S, trust_env=False) as reply,
    ):
        return hmac.compare_digest(next(reply.iter_raw(len(expected)), b""), expected)
    return False

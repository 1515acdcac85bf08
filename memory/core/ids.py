"""Makes and checks ids: a type and a lower-case ULID, as in `ctx_01mantv73ysnna7swyw81bcfc0`."""

import os
import time

ALPHABET = "0123456789abcdefghjkmnpqrstvwxyz"
SHORT_LENGTH = 8


def new(kind: str) -> str:
    """Return a new id. Ids sort by age, also within a millisecond if the clock is that fine."""
    milliseconds, nanoseconds = divmod(time.time_ns(), 1_000_000)
    number = milliseconds << 80 | nanoseconds << 60 | int.from_bytes(os.urandom(8)) >> 4
    return f"{kind}_" + "".join(ALPHABET[number >> shift & 31] for shift in range(125, -1, -5))


def is_valid(uid: str, kind: str) -> bool:
    head, _, tail = uid.partition("_")
    return head == kind and len(tail) == 26 and not tail.strip(ALPHABET)


def short(uid: str) -> str:
    """Return the id's random end. Its start is a timestamp, which stays the same for days."""
    return uid[-SHORT_LENGTH:]

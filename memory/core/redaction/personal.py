"""Finds what only the strict level removes: personal data and unexplained random text."""

from memory.core.redaction.spans import Shape, compiled
from memory.core.redaction.values import HASH_OR_UUID, is_random


def _is_remote_address(value: str) -> bool:
    import ipaddress

    try:
        address = ipaddress.ip_address(value)
    except ValueError:
        return False
    # Slices and scopes, such as `1::2` and `add::face`, are valid IPv6 too.
    is_code = ":" in value and not compiled(r"(?i)[23][0-9a-f]{3}:|f[c-e][0-9a-f]{2}:").match(value)
    return not (address.is_loopback or address.is_unspecified or is_code)


def _is_card_number(value: str) -> bool:
    digits = [int(digit) for digit in reversed(value) if digit.isdigit()]
    total = sum(digits[::2]) + sum(sum(divmod(digit * 2, 10)) for digit in digits[1::2])
    return total % 10 == 0


def _is_unexplained_noise(value: str) -> bool:
    rest = compiled(HASH_OR_UUID).sub("", value)
    if len(rest) < 32 or value.startswith(("sha256-", "sha512-")):
        return False
    # A long path has whole words between its separators, and base64 has not.
    parts = compiled(r"[/_-]").split(rest)
    is_path = sum(len(part) > 2 and part.isalpha() and part.islower() for part in parts) > 1
    return is_random(rest) and (not is_path or max(map(len, parts)) >= 32)


# fmt: off
SHAPES: tuple[Shape, ...] = (
    ("email", "@",
     r"(?<![\w.%+-])(?!git@)[\w.%+-]++@(?!\dx\.)(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b",
     bool),
    ("ip-address", ".",
     r"(?<![\w.])(?<!ersion )(?<!==)(?:\d{1,3}\.){3}\d{1,3}(?!\w|\.\d)", _is_remote_address),
    ("ip-address", ":",
     r"(?i)(?<![\w:])[0-9a-f]{4}(?::[0-9a-f]{0,4}){2,7}(?![\w:])", _is_remote_address),
    ("card-number", "",
     r"(?<![\w.-])(?:[3-6]\d|2[2-7])\d\d(?:\d{10,15}|(?:[ -]\d{4}){3}|[ -]\d{6}[ -]\d{4,5})"
     r"(?!\w|[.-]\d)", _is_card_number),
    ("user", "/home/", r"(?<![\w.-])/home/(?P<secret>\w(?:[\w.-]*\w)?)", bool),
    ("user", "users",
     r"(?:(?<![\w.-])/|/c/|:\\{1,2})Users[/\\]{1,2}(?!Shared\b|Public\b)"
     r"(?P<secret>(?u:\w[\w.-]{0,40} \w{1,40}(?=\\)|\w(?:[\w.-]*\w)?))", bool),
    ("high-entropy", "", r"[\w+/-]{32,}={0,2}", _is_unexplained_noise),
)
# fmt: on

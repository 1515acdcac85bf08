"""Telling a secret from a placeholder, a word or a name, by its looks alone."""

from memory.core.redaction.spans import MARKER, compiled

# Values that stand for a secret without being one.
_PLACEHOLDER = (
    r"\$[({]|\$(?:[A-Z_][A-Z0-9_]*|[a-z_][A-Za-z_]*\d?|\d)(?![\w$@!#%])|[#%]?\{|<|%\(|%s$|%\w+%"
    r"|@\w+@$|(?u:[\W_]*)$|.{0,24}(?:\.\.\.|…|\*\*\*)|[A-Z]+(?:_[A-Z]+)+$|(?:~|\.\.?)/|/[a-z._-]+/"
    r"|[\w/.-]+\.(?:json|ya?ml|txt|pem|key|env|toml|py|md)$"
    r"|[A-Z]:\\|[a-z]+://|arn:|(?i:\[?(?:redacted|filtered|hidden|masked)"
    r"|(?:.{0,24}[_ -])?(?:x{3,}(?![a-z0-9])|your(?:[_ -]|pass|api|token|key|secret)|here$)"
    r"|(?:change|replace)[_-]?me|(?:example|placeholder|dummy|fake|insert)(?![a-z0-9]))"
)
_PLAIN_WORDS = (
    r"(?i)true|false|null|none|nil|undefined|yes|off|required|optional|str|string|bytes|boolean"
    r"|text|varchar|number|object|unknown|empty|unset|missing|invalid|incorrect|wrong|expired"
    r"|enabled|disabled|default|hashed|encrypted|changed|reset|value|write|read|include|inherit"
    r"|same-origin|prompt|await|lambda|function|bearer|basic|password|passwd|pass|pwd|secret|token|key"
    r"|(?:sha|md|base|utf|argon|pbkdf|aes|rsa|oauth|[hr]s|x)-?\d+(?:id)?(?:[_-][a-z0-9]+)*"
    r"|\d++[+-]?(?:\d++|-?(?:char|digit|bit|byte)[a-z]*)?(?<!\d{4})|1password|v?\d+(?:\.\d+)+"
)
HASH_OR_UUID = (
    r"(?i)(?<![a-z0-9])(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|[0-9a-f]{12}[47][0-9a-f]{3}[89ab][0-9a-f]{15})(?![a-z0-9])"
)


def is_literal(value: str) -> bool:
    return not (
        MARKER in value
        or compiled(_PLACEHOLDER).match(value)
        or compiled(_PLAIN_WORDS).fullmatch(value)
    )


def is_mixed(value: str) -> bool:
    return bool(compiled(r"[A-Za-z]").search(value) and compiled(r"[\d$@#%^*]|!.").search(value))


def is_random(value: str) -> bool:
    """Random text changes between cases and digits far more often than names and paths do."""
    longest = max(compiled(r"[^A-Za-z0-9]+").split(value), key=len)
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(longest)
    return len(longest) >= 12 and len(longest) < 3.4 * len(pieces)

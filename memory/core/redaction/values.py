"""Tells a secret from a placeholder, a word or a name, by its looks alone."""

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
CODE = (
    r"[&*@!(\[]*[A-Za-z_][A-Za-z_]*\d{0,3}(?:(?:\??\.|::|->|/)[A-Za-z_]\w*)*+"
    r"[(\[<]|[A-Za-z_]+(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,2})+[!(]?$"
    r"|[&*@:]?_*[A-Za-z]+(?:_[A-Za-z]+)+$"
)
# Numbers that are part of a technical word, as in `base64` and `k8s`.
_TERMS = (
    r"(?i:argon2id?|[a-z]\d\d?[ns](?![a-z])|[bep]2[bcep](?![a-z])|2fa|(?:sha|md|base|utf|argon|pbkdf"
    r"|aes|rsa|o?auth|u?int|float|ipv|http|tls|ntlmv|ed|(?<![a-z])(?:[ehr]s|v))-?\d++)"
)
# A value made of these alone, with one from the first line, says that it is no real secret.
_FOR_TESTS = r"test(?:s|ing)?|dummy|fake|mock|not|insecure|unsafe|ci"
_FILLERS = r"a|for|only|dev|local|real|my|api|jwt|django|secret|key|token|value|pass(?:word)?"
HASH_OR_UUID = (
    r"(?i)(?<![a-z0-9])(?:[0-9a-f]{64}|[0-9a-f]{40}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    r"|[0-9a-f]{12}[47][0-9a-f]{3}[89ab][0-9a-f]{15})(?![a-z0-9])"
)


def is_literal(value: str) -> bool:
    """Return whether the value is real, and not a placeholder, a keyword or a test value."""
    return not (
        MARKER in value
        or compiled(_PLACEHOLDER).match(value)
        or compiled(_PLAIN_WORDS).fullmatch(value)
        or _is_for_tests(value)
    )


def _is_for_tests(value: str) -> bool:
    words = value[:100].lower().replace("_", "-").split("-")
    if len(words) < 2 or not any(map(compiled(_FOR_TESTS).fullmatch, words)):
        return False
    return all(map(compiled(f"{_FOR_TESTS}|{_FILLERS}").fullmatch, words))


def is_mixed(value: str) -> bool:
    """Return whether the value mixes letters with digits or signs."""
    return bool(compiled(r"[A-Za-z]").search(value) and compiled(r"[\d$@#%^*]|!.").search(value))


def is_random(value: str) -> bool:
    """Return whether the value changes between cases and digits more often than names do."""
    longest = max(compiled(r"[^A-Za-z0-9]+").split(value), key=len)
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+|\d+").findall(longest)
    return len(longest) >= 12 and len(longest) < 3.4 * len(pieces)


def is_name(value: str) -> bool:
    """Return whether the value is words and numbers, like `base64Url2` or `color-primary-500`."""
    rest = compiled(_TERMS).sub("-", value)
    if not compiled(r"[\w.-]++").fullmatch(rest) or compiled(r"\d[a-z]").search(rest):
        return False
    words = compiled(r"[A-Z]?[a-z]++|[A-Z]+?(?![a-z])(?![A-Z](?![a-z]))").findall(rest)
    return sum(map(len, words)) >= 3 * len(words)


def is_odd(value: str) -> bool:
    """Return whether the value is no word, term, path or address, and so may be a password."""
    is_known = compiled(
        r"[\w.+-]++@[\w-]++\.|[\w@.-]*+/[\w./-]*+$|[\w./-]++:\d|[A-Z]{2,10}-\d++$|[#-]|[\w.]++=[^=]"
        r"|\w++(?:\.\w++)++$|\d++(?:[a-z]{1,7}|(?:-[a-z]++)++)$"
    ).match
    is_plain = not (is_mixed(compiled(_TERMS).sub("", value)) or is_random(value))
    return len(value) >= 6 and not is_plain and (not is_known(value) or _has_scrambled_part(value))


def _has_scrambled_part(value: str) -> bool:
    parts = compiled(r"[^A-Za-z0-9]++").split(value)
    has_all = compiled(r"(?=.*[a-z])(?=.*[A-Z]).*\d").match
    return is_random(value) or any(has_all(part) and not is_name(part) for part in parts)


def is_strong(value: str) -> bool:
    """Return whether the value looks like a password even with no such word next to it."""
    has_all = compiled(r"(?=.*[a-z])(?=.*\d)(?=.*[A-Z!@#$%^&*])[\w!@#$%^&*+?~-]{8,64}").fullmatch
    return bool(has_all(value)) and is_odd(value) and not is_name(value)

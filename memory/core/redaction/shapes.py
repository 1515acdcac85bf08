"""Secrets that their surroundings give away: key blocks, URLs, headers and command lines."""

from memory.core.redaction.spans import Shape, compiled
from memory.core.redaction.values import is_literal, is_random

_GAP = r"""(?:[\s"'+>#,]|\\{1,2}[nr]){0,200}+"""
_BASE64 = r"[A-Za-z0-9+/=]"
PRIVATE_KEY = (
    r"(?P<secret>-----BEGIN[A-Z0-9 ]{1,30}PRIVATE KEY(?: BLOCK)?-----(?:"
    r"(?:[^-]|-(?!----))*+-----END[A-Z0-9 ]{1,40}-----"
    rf"|(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\r\n\\]{{0,100}}+){{0,4}}"
    rf"(?:{_GAP}{_BASE64}{{16,}}+)++(?:(?:\r?\n|\\n){_BASE64}++(?![^\r\n\\\"]))?))"
)
_URL_PASSWORD = (
    r"://(?:[^\s/:\[\"]|\[redacted:[a-z-]++\]){0,128}+:(?!\d+[/?#,])"
    r"(?P<secret>[^\s/\"<>]{1,2048}(?=@)|[^\s@\"<>]{1,64}+)@(?=[\w\[$<{/])"
)
_HEADER = r"""\\?["']?\]?[ \t]{0,9}[:=,][ \t]{0,9}\\?["']?"""
_ARGUMENT = r"""["']?(?P<secret>(?<=")[^"\n]{1,256}+|(?<=')[^'\n]{1,256}+|[^\s"'`]++)"""
_OPTIONS = r"(?:[ \t](?:[ \t]|\\\r?\n)*+[^\s|;]++){0,30}?[ \t](?:[ \t]|\\\r?\n)*+"


def _is_credential(value: str) -> bool:
    is_words = compiled(r"[A-Za-z][a-z]{,14}(?:[_./-][A-Za-z][a-z]*)*\.?|[A-Z]+|[a-z]+=").fullmatch
    return is_literal(value) and not is_words(value)


def holds_key_data(block: str) -> bool:
    inside = block.split("-----")[2]
    is_compact = " " not in inside.strip() and is_literal(inside.replace("\\n", "").strip())
    return is_compact or bool(compiled(_BASE64 + "{16}").search(inside))


def _is_aws_secret(value: str) -> bool:
    return is_random(value) and value not in (value.lower(), value.upper())


# fmt: off
SHAPES: tuple[Shape, ...] = (
    ("slack-webhook", "hooks.slack.com/",
     r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/]{20,})", bool),
    ("discord-webhook", "/api/webhooks/", r"/api/webhooks/\d{15,22}/(?P<secret>[\w-]{30,})", bool),
    ("telegram-token", ":aa", r"(?<!\d)\d{8,10}:AA[\w-]{30,}", bool),
    ("azure-key", "accountkey=", rf"(?i)AccountKey=(?P<secret>{_BASE64}{{20,}})", bool),
    ("aws-secret-key", "aws",
     r"(?<![\w/+.-])[A-Za-z0-9/+]{40}(?![\w/+=-])", _is_aws_secret),
    ("password", "@", _URL_PASSWORD, is_literal),
    ("token", "@", r"://(?P<secret>[\w-]{20,}+)(?::|:x-oauth-basic)?@", is_random),
    ("authorization", "authorization",
     rf"(?i)authorization{_HEADER}(?:[a-z-]{{3,12}} (?=\S{{4}}))?+(?P<secret>[\w+/.~-]{{6,}}+=*+)"
     r"(?![(\[\"]\w)", _is_credential),
    ("authorization", "bearer ", r"(?i)\bbearer +(?P<secret>[\w+/.~-]{12,}+=*)", _is_credential),
    ("authorization", "basic ", rf"\bBasic (?P<secret>{_BASE64}{{12,}})", is_random),
    ("cookie", "cookie",
     rf"(?i)cookie{_HEADER}(?P<secret>[\w.-]{{1,99}}=(?:\"[^\s\"]++\")?[^\s;\"'`\\]*+"
     r"(?:; ?[\w.-]{1,99}=(?:\"[^\s\"]++\")?[^\s;\"'`\\]*+)*+)",
     lambda pairs: any(is_literal(pair.partition("=")[2]) for pair in pairs.split(";"))),
    ("password", "curl",
     rf"\bcurl{_OPTIONS}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\[]{{0,99}}:"
     r"(?P<secret>[^\s\"'`]++)", is_literal),
    ("password", " -p", rf"\b(?:mysql|mariadb)[a-z]*+{_OPTIONS}-p{_ARGUMENT}", is_literal),
    ("password", " -p ", rf"\b(?:sshpass |(?:docker|az) login{_OPTIONS})-p {_ARGUMENT}",
     is_literal),
    ("password", "redis-cli", rf"\bredis-cli{_OPTIONS}-a {_ARGUMENT}", is_literal),
)
# fmt: on

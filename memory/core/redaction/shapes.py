"""Finds secrets by their surroundings: key blocks, URLs, headers and command lines."""

from collections.abc import Iterator
from functools import partial

from memory.core.redaction.spans import Finder, Shape, compiled, matches
from memory.core.redaction.values import is_literal, is_odd, is_random, is_strong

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
_ARGUMENT = r"""["']?(?P<secret>(?<=")[^"\n]{1,512}+|(?<=')[^'\n]{1,512}+|[^\s"'`]++)"""
_OPTIONS = r"(?:[ \t](?:[ \t]|\\\r?\n)*+[^\s|;]++){0,30}?[ \t](?:[ \t]|\\\r?\n)*+"
_LOGIN = r"""(?<![^\s"'`=(])[\w.-]{1,64}+"""
_HOST = (
    r"(?=\(|/\w|[A-Za-z][\w.-]{0,253}+[:/](?<!sha256:)\w|\d{1,3}\.\d{1,3}\.\d{1,3}\.\d|localhost)"
)
_ORACLE = (
    r"(?i)\b(?:oracle:(?:thin|oci):|userid=|(?:conn|connect|rman target|expdp|impdp|sqlldr|sql) )"
    r"\w{1,30}+/(?P<secret>[^\s@\"'`/]{1,512}+)@"
)
_IDENTIFIED = (
    rf"(?i)\bidentified (?:with \w{{1,40}}+ )?by (?=[\"']|\w{{0,99}}\d\w{{0,99}};){_ARGUMENT}"
)
_CELLS = r"(?i)password</t[dh]>\s{0,40}+<td>(?P<secret>[^\s<]++)"
_BEFORE_ITS_NAME = (
    r"""(?<![^\s"'`])(?P<secret>[\w!@#$%^&*+?~-]{8,64}+)["'`]? [ai]s (?:the|my|our) """
    r"(?:[\w-]{1,20}+ ){0,2}?pass(?:word|phrase)"
)
_WITH_P = r"sshpass|mongo[a-z]*+|(?:docker|podman|az|oc|cf|registry) login|cqlsh|(?i:psexec)"
_TOLD_SECRET = r"""secret is ["'`]?(?P<secret>[\w!@#$%^&*+~-]{8,64}+)(?!\.?[\w(/])"""
_BESIDE_A_USER = r"\| (?:admin|root) \| `?(?P<secret>[^\s|`]{8,64}+)`? \|"
_AFTER_A_USER = rf"(?i)\buser(?:name)?:? [^\s,]{{1,64}}+, pass {_ARGUMENT}"
_ORACLE_LOGIN = r"""["']?\w{1,30}/(?P<secret>[^\s@"'`/]++)"""
# The last argument of a call that takes a user name and then a password.
_LAST_ARGUMENT = r"""\((?:[^\s,()]{1,200}+, ?){1,2}["'](?P<secret>[^\s"']{1,512}+)["'][,)]"""


def _is_credential(value: str) -> bool:
    is_words = compiled(r"[A-Za-z][a-z]{,14}(?:[_./-][A-Za-z][a-z]*)*\.?|[A-Z]+|[a-z]+=").fullmatch
    return is_literal(value) and not is_words(value)


def holds_key_data(block: str) -> bool:
    """Return whether a PEM block holds a key, and not a placeholder."""
    inside = block.split("-----")[2]
    is_compact = " " not in inside.strip() and is_literal(inside.replace("\\n", "").strip())
    return is_compact or bool(compiled(_BASE64 + "{16}").search(inside))


def _is_password(value: str) -> bool:
    return is_literal(value) and is_odd(value)


def _flag(programs: str, flag: str) -> str:
    """Return a pattern for the value of the flag with which these programs take a password."""
    return rf"\b(?:{programs})(?:\.exe)?{_OPTIONS}{flag}{_ARGUMENT}"


# fmt: off
# Each of these has its cue in a word with an @.
ADDRESSES: tuple[Shape, ...] = (
    ("password", "://", _URL_PASSWORD, is_literal),
    ("token", "://", r"://(?P<secret>[\w-]{20,}+)(?::|:x-oauth-basic)?@", is_random),
    # Go's drivers take an address with no scheme.
    ("password", "(", _LOGIN + r":(?P<secret>[^\s\"'`]{1,512}?)@(?:tcp[46]?|unix)\(", is_literal),
    ("password", ":", _LOGIN + rf":(?!//)(?P<secret>[^\s\"'`/:]{{6,64}})@{_HOST}", _is_password),
    ("password", "/", _ORACLE, is_literal),
    ("password", "/", _LOGIN + r"/(?P<secret>[\w#$!]{8,64}+)@[A-Za-z]\w", is_strong),
)
# Grouped by a sign that the whole group needs, so most texts skip the search for each cue.
SHAPES: dict[str, tuple[Shape, ...]] = {
    ".com/": (
        ("slack-webhook", "hooks.slack.com/",
         r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<secret>[\w/+]{20,})", bool),
        ("discord-webhook", "/api/webhooks/",
         r"/api/webhooks/\d{15,22}/(?P<secret>[\w-]{30,})", bool),
        ("teams-webhook", "office.com/webhook",
         r"office\.com/webhook(?:b2)?/(?P<secret>[\w@/-]{60,})", bool),
    ),
    " -": (
        ("password", "curl",
         rf"\bcurl{_OPTIONS}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])[\"']?[^\s:\[]{{0,99}}:"
         r"(?P<secret>[^\s\"'`]++)", is_literal),
        ("password", " -a ", _flag("redis-cli|valkey-cli", "-a "), is_literal),
        ("password", " -w ", _flag("ldap[a-z]++", "-w "), is_literal),
        ("password", " -u ", _flag("smbclient|lftp", r"-[Uu] [\w\\/.-]{1,64}+[%,]"), is_literal),
        ("password", "securestring",
         r"SecureString (?:-String )?[\"'](?P<secret>[^\s\"']{1,512}+)[\"'] -AsPlain", is_literal),
    ),
    " -p": (
        ("password", " -p", _flag("(?:mysql|mariadb)[a-z]*+|7z|unrar|rar", "-p"), is_literal),
        ("password", " -p ", _flag(_WITH_P, "-p "), is_literal),
        ("password", " -p ", _flag("sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P "),
         is_literal),
    ),
    "secret": (("secret", "secret is ", _TOLD_SECRET, is_strong),),
    "|": (
        ("password", "admin |", _BESIDE_A_USER, is_strong),
        ("password", "root |", _BESIDE_A_USER, is_strong),
        ("password", "sudo -s",
         r"\becho [\"']?(?P<secret>[^\s\"'|]{1,512}+)[\"']? ?\| ?sudo -S\b", is_literal),
    ),
    "key": (
        ("azure-key", "accountkey=", rf"(?i)AccountKey=(?P<secret>{_BASE64}{{20,}})", bool),
    ),
    "pass": (
        ("password", "requirepass ", rf"\brequirepass {_ARGUMENT}", _is_password),
        ("password", "password</t", _CELLS, _is_password),
        ("password", "password", _BEFORE_ITS_NAME, is_strong),
        ("password", "passphrase", _BEFORE_ITS_NAME, is_strong),
        ("password", ", pass ", _AFTER_A_USER, _is_password),
        ("password", "storepass ", rf" -[a-z]{{0,4}}storepass {_ARGUMENT}", is_literal),
        ("password", "keypass ", rf" -[a-z]{{0,4}}keypass {_ARGUMENT}", is_literal),
        ("password", "pass:", rf"-pass(?:in|out|word)? pass:{_ARGUMENT}", is_literal),
        ("password", "htpasswd",
         rf"\bhtpasswd -(?=[A-Za-z]{{0,5}}b)[A-Za-z]++(?: [^\s|;&>]++){{1,2}} {_ARGUMENT}",
         _is_password),
        ("password", "chpasswd",
         r"\becho [\"']?[\w-]{1,32}+:(?P<secret>[^\s\"']{1,512}+)[\"']? ?\| ?(?:sudo )?chpasswd",
         is_literal),
    ),
    "auth": (
        ("password", "auth=(", "auth=" + _LAST_ARGUMENT, _is_password),
        ("password", "auth(", "uth" + _LAST_ARGUMENT, _is_password),
        ("authorization", "authorization",
         rf"(?i)authorization{_HEADER}(?:[a-z-]{{3,12}} (?=\S{{4}}))?+"
         r"(?P<secret>[\w+/.~-]{6,}+=*+)(?![(\[\"]\w)", _is_credential),
    ),
    "cred": (
        ("password", "credential", "Credentials?" + _LAST_ARGUMENT, _is_password),
    ),
    "(": (
        ("password", "login(", "[Ll]ogin" + _LAST_ARGUMENT, _is_password),
        ("password", "connect", "(?:getConnection|mysqli?_connect)" + _LAST_ARGUMENT, _is_password),
    ),
    "=": (
        ("cookie", "cookie",
         rf"(?i)cookie{_HEADER}(?P<secret>[\w.-]{{1,99}}=(?:\"[^\s\"]++\")?[^\s;\"'`\\]*+"
         r"(?:; ?[\w.-]{1,99}=(?:\"[^\s\"]++\")?[^\s;\"'`\\]*+)*+)",
         lambda pairs: any(is_literal(pair.partition("=")[2]) for pair in pairs.split(";"))),
    ),
    ":": (
        ("password", ":5432:",
         r":5432:[\w*-]{1,64}+:[\w*.-]{1,64}+:(?P<secret>[^\s\"'`]++)", is_literal),
    ),
    "/": (
        ("password", "sqlplus", rf"\bsqlplus{_OPTIONS}{_ORACLE_LOGIN}", is_literal),
        ("password", "pdp ", rf"\b(?:ex|im)pdp {_ORACLE_LOGIN}", is_literal),
        ("password", " as sys", rf"(?i)\bconn(?:ect)? {_ORACLE_LOGIN} as sys", is_literal),
        ("password", "net user ", rf"\bnet user [\w.-]{{1,64}}+ {_ARGUMENT}", _is_password),
    ),
    "": (
        ("password", "identified ", _IDENTIFIED, is_literal),
        ("authorization", "bearer", r"(?i)\bbearer:? +(?P<secret>[\w+/.~-]{12,}+=*)",
         _is_credential),
        ("authorization", "basic ", rf"\bBasic (?P<secret>{_BASE64}{{12,}})", is_random),
    ),
}
# fmt: on
# The others are parts of secrets' names, which have been looked for already.
_SIGNS = [sign for sign in SHAPES if not sign.isalpha()]


def finders(lower: str, parts: list[str]) -> Iterator[Finder]:
    if "@" in lower:
        near = " ".join([word for word in lower.split(" ") if "@" in word])
        for kind, cue, pattern, check in ADDRESSES:
            if cue in near:
                yield partial(matches, kind, pattern, check, cue="@")
    for sign in (*filter(lower.__contains__, _SIGNS), *filter(SHAPES.__contains__, parts)):
        for kind, cue, pattern, check in SHAPES[sign]:
            if cue in lower:
                yield partial(matches, kind, pattern, check, cue=cue)

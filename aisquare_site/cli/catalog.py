"""Lists the commands that `aisquare` offers, in the groups and order of its help.

Django's own, such as `flush`, are not among them. `dispatch` leaves out any whose app is not
installed. This module imports nothing, because it is read before Django is loaded.
"""

GROUPS = {
    "Set up": ("demo", "init", "agents", "status", "doctor", "config", "project", "completion"),
    "Upkeep": ("upgrade", "uninstall"),
    "Memory": ("remember", "recall", "context", "brain", "log", "capture", "inject", "why"),
    "Team": ("board", "task", "note", "team"),
    "Learning": ("rule", "advise", "outcome", "learn", "policy", "enforce"),
    "Knowledge": ("snapshot", "wiki", "skill", "skills", "quickstart"),
    "In and out": ("import", "export", "connectors", "backup"),
    "Server": ("open", "serve", "access"),
    "Sync": ("login", "sync", "whoami", "auth", "logout"),
    "Plumbing": ("hook", "resident", "worker", "manage"),
}
# What `--help` describes. It only names the rest.
FIRST = {
    "Every day": ("remember", "recall", "task", "board", "why"),
    "Get started": ("demo", "init", "agents", "doctor"),
}
EXAMPLES = (
    "init --agent claude-code",
    'remember "Run make check before pushing"',
    'recall "what did we decide about auth?"',
)
ALIASES = {"ctx": "context", "workspace": "project"}
NEED_EVERY_APP = frozenset({"backup", "manage", "serve", "worker"})
# These only look, so no home is made for them.
READ_EVERY_APP = frozenset({"doctor", "upgrade"})
# The resident runs these commands, and these methods of others. For the rest it only parses.
WARM_COMMANDS = (
    *("hook", "task", "note", "team", "board", "status", "completion"),
    *("remember", "recall", "context", "log", "inject", "why"),
    *("skill", "skills", "wiki", "rule", "advise", "outcome", "quickstart"),
)
WARM_METHODS = {
    "agents": ("list_", "scan", "status"),
    "config": ("list_", "get"),
    "project": ("info", "list_"),
    "learn": ("status", "gaps", "sample", "read", "done"),
    "snapshot": ("find", "map_"),
    "policy": ("list_",),
    "brain": ("status",),
    "capture": ("status",),
    "enforce": ("status",),
}

NAMES = tuple(name for names in GROUPS.values() for name in names)


def is_ours(name: str) -> bool:
    return name in NAMES or name in ALIASES or name == "help"


def is_warm(name: str, method: str) -> bool:
    return name in WARM_COMMANDS or method in WARM_METHODS.get(name, ())


def wants_resident(name: str) -> bool:
    """Return whether a call should start a resident. The main help and guesses do."""
    return name in WARM_COMMANDS or name in WARM_METHODS or name not in NAMES

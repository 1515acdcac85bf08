"""Lists the words that people and models try in place of ours. None of them runs a command."""

# Whole commands for a word, the likeliest first.
COMMANDS = {
    "version": ("--version",),
    "commands usage man manual": ("help --all",),
    "search find query grep lookup look": ("recall", "context search"),
    "ask retrieve what": ("recall",),
    "add save store keep memorize memorise record put create new write": ("remember", "task add"),
    "get read view cat": ("context show", "task show", "wiki get"),
    "forget": ("context remove",),
    "list ls": ("context list", "task list", "rule list"),
    "undo undelete unforget revert rollback": ("context restore",),
    "pin": ("context edit --pin",),
    "unpin": ("context edit --no-pin",),
    "decide": ("remember --kind decision",),
    "decisions": ("context list --kind decision",),
    "notes messages inbox": ("team log --notes",),
    "events activity feed": ("team log",),
    "say tell send post message msg broadcast comment": ("note",),
    "history": ("log", "context history"),
    "prompts": ("log",),
    "resume continue": ("context handoff", "capture resume"),
    "brief briefing prime": ("context preview",),
    "who sessions kanban ps": ("board",),
    "watch tui top": ("board --watch",),
    "web ui gui dashboard browse browser": ("open",),
    "admin": ("open --admin",),
    "server runserver": ("serve",),
    "mcp": ("serve --stdio",),
    "setup install initialize initialise": ("init", "agents connect"),
    "start launch": ("init", "team start", "serve"),
    "kill": ("team stop", "resident stop"),
    "hooks": ("agents status",),
    "info stats": ("status", "context summary"),
    "check health diagnose debug repair fix": ("doctor",),
    "update migrate": ("upgrade",),
    "explain": ("why",),
    "advice suggest": ("advise",),
    "signin": ("login",),
    "signout": ("logout",),
    "push pull": ("sync",),
    "dump": ("context export", "backup create"),
    "guide tutorial docs": ("quickstart", "skills"),
}
# The command that has the verbs for a thing. Plurals are derived.
NOUNS = {
    "memory mem entry fact ctx": "context",
    "todo issue ticket job": "task",
    "page doc": "wiki",
    "client": "agents",
    "setting configure configuration conf cfg preference": "config",
    "repo workspace": "project",
    "code repomap": "snapshot",
    "bus fleet": "team",
    "model embedding": "brain",
    "transcript session": "learn",
    "daemon": "resident",
    "key": "access key",
    "user member": "access user",
}
# Verbs that mean much the same. A command is asked for those of a row in this order.
VERBS = (
    "list ls all status",
    "add new create save store put write insert remember issue",
    "show get read info view cat print open describe inspect details display",
    "search find query grep lookup look recall",
    "remove drop revoke disconnect rm del delete forget erase cancel discard archive unlink",
    "edit update set change modify amend rename move",
    "done close finish complete finished completed resolve end",
    "claim take start begin assign pick grab",
    "release unclaim unassign abandon",
    "review submit",
    "reopen unblock reject",
    "restore undo undelete recover revert",
    "approve accept",
    "history log logs",
    "status info show state check",
    "enable on start connect activate install add",
    "disable off stop disconnect deactivate uninstall kill",
    "switch use select",
    "ingest import scan",
    "now run push pull",
)
FLAGS = (
    "--note --reason --why --summary --message -m --comment",
    "--detail --body --text --description --desc --content",
    "--limit --count --max --top",
    "--user --global -g",
    "--kind --type",
    "--status --state",
)
# Where to look for a verb that a command lacks. Rules, pages and skills are entries too.
RELATED = {
    "rule": ("context",),
    "wiki": ("context",),
    "skill": ("context",),
    "skills": ("skill",),
    "policy": ("rule", "enforce"),
    "team": ("task",),
    "board": ("task",),
    "remember": ("context",),
}
# Where to look for a verb that was typed alone, the likeliest first. A synonym fits only things.
THINGS = ("context", "task", "rule", "wiki", "skill")
WITH_VERBS = (*THINGS, "agents", "team", "snapshot", "project", "learn", "capture", "config")
# These would parse, and store the verb as their text.
NOT_TEXT = {"remember": "context list", "note": "team log --notes"}

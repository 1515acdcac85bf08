"""Gives the `sh` command that does what one of PowerShell's cmdlets does."""

import re
from collections.abc import Sequence

VERBS = (
    *("add", "clear", "copy", "foreach", "get", "invoke", "move", "new", "out", "pop", "push"),
    *("remove", "rename", "select", "set", "start", "stop", "tee", "test", "where", "write"),
)
# For each cmdlet, its counterpart in `sh`, and its aliases with cmd.exe's names.
_KNOWN = {
    "remove-item": ("rm", "rm ri del erase rd rmdir"),
    "move-item": ("mv", "mv mi move"),
    "rename-item": ("mv", "ren rni rename"),
    "copy-item": ("cp", "cp cpi copy"),
    "new-item": ("touch", "ni"),
    "set-content": ("tee", ""),
    "add-content": ("tee", "ac"),
    "clear-content": ("tee", "clc"),
    "out-file": ("tee", ""),
    "tee-object": ("tee", "tee"),
    "get-content": ("cat", "cat gc type"),
    "get-childitem": ("ls", "ls gci dir"),
    "set-location": ("cd", "cd sl chdir"),
    "push-location": ("cd", "pushd"),
    "write-output": ("echo", "echo write"),
    "write-host": ("echo", ""),
    "select-string": ("grep", "sls"),
    "get-command": ("which", "gcm"),
    "get-help": ("man", ""),
    "invoke-webrequest": ("curl", "iwr"),
    "invoke-restmethod": ("curl", "irm"),
    "invoke-expression": ("eval", "iex"),
    "start-process": ("setsid", "start saps"),
}
_ALIASES = {alias: name for name, (_, aliases) in _KNOWN.items() for alias in aliases.split()}
_TAKE_PATHS = frozenset(["rm", "mv", "cp", "touch", "tee", "cat", "cd"])
# A parameter may be shortened to any beginning of its name.
_PATHS = ("-path", "-literalpath", "-filepath")
_TARGETS = ("-destination", "-newname", "-name", "-argumentlist", "-args")
_SWITCHES = (
    *("-recurse", "-force", "-append", "-raw", "-whatif", "-verbose", "-confirm", "-wait"),
    *("-nonewline", "-nonewwindow", "-passthru", "-noclobber", "-rf", "-fr"),
)
_CMD_SWITCH = re.compile(r"(?:/[a-zA-Z])++")


def full_name(word: str) -> str:
    """Return the name of the cmdlet that a word names, in lower case, or else ""."""
    name = _ALIASES.get(word.lower(), word.lower())
    verb, _, noun = name.partition("-")
    return name if verb in VERBS and noun.isalpha() else ""


def in_sh(cmdlet: str, arguments: Sequence[str]) -> list[str]:
    """Return a cmdlet's call as `sh` would have it, or unchanged if it has no counterpart."""
    program = _KNOWN[cmdlet][0] if cmdlet in _KNOWN else cmdlet
    if program == "eval":
        script = [word for word in arguments if word.lower() != "-command"]
        return ["eval", *script] if script else ["sh"]
    if program not in _TAKE_PATHS and program != "setsid":
        return [program, *arguments]
    operands, targets, switches = _bound(arguments)
    if "-whatif" in switches:
        return ["echo", *arguments]
    if program == "setsid":
        given = " ".join([*operands[1:], *targets]).removeprefix("@")
        return [
            program,
            *(name.lower() for name in operands[:1]),
            *re.findall(r"[^\s,'\"()]+", given),
        ]
    paths = [name for word in operands for name in word.split(",") if name]
    if program == "rm":
        flags = "r" if {"-recurse", "-rf", "-fr", "/s"} & switches else ""
        if {"-force", "-rf", "-fr", "/f", "/q"} & switches:
            flags += "f"
        return [program, f"-{flags}", *paths] if flags else [program, *paths]
    if program == "touch" and targets:
        return [program, "/".join([*paths[:1], targets[0]])]
    # The second operand of `Set-Content` is the text.
    return [
        program,
        *(operands[0].split(",") if program == "tee" and operands else paths),
        *targets,
    ]


def _bound(arguments: Sequence[str]) -> tuple[list[str], list[str], set[str]]:
    """Return a call's paths, its destinations and its switches, without other parameters."""
    operands, targets, switches = list[str](), list[str](), set[str]()
    filling = operands
    for word in arguments:
        typed, has_value, value = word.partition(":")
        if _CMD_SWITCH.fullmatch(word):
            switches.update(re.findall("/.", word.lower()))
        elif word.startswith("-") and len(word) > 1 and filling is not targets:
            known = (*_SWITCHES, *_PATHS, *_TARGETS)
            name = next((one for one in known if one.startswith(typed.lower())), "")
            if name in _SWITCHES:
                switches.update([name] if value.lower() != "$false" else [])
                continue
            filling = operands if name in _PATHS else targets if name else []
            if has_value:
                filling.append(value)
                filling = operands
        else:
            filling.append(word)
            filling = operands
    return operands, targets, switches

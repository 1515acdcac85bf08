"""Adds our line to a post-commit hook, and removes it, keeping any hook that is already there.

A shell script gains the line. Any other hook is renamed, and a script of ours runs it.
"""

import os
import re
import shlex
from pathlib import Path

from aisquare_site.agents.adapters.editors import userfile
from aisquare_site.agents.adapters.editors.changes import FileChanges

KEPT_SUFFIX = ".before-aisquare"
MARK = b"# Added by `aisquare agents connect git`."
# Only the hash is read in the foreground. A rebase replays commits that are known already.
_LINE = (
    '(trap "" HUP; c=$(git rev-parse HEAD) && [ ! -d "$(git rev-parse --git-path rebase-merge)" ]'
    " && {{ git diff-tree -r -c -z --root --always --name-only --encoding=UTF-8"
    ' --format=%H%x00%s "$c" | {command} & }}) </dev/null >/dev/null 2>&1 || : '
)
_OUR_LINE = re.compile(rb"^\(trap [^\n]*" + re.escape(MARK) + rb"\r?$\n?", re.MULTILINE)
_SHELL = re.compile(rb"#![ \t]*(?:\S*/env[ \t]+)?(?:\S*/)?(?:ba|da|k|z)?sh(?:[ \t][^\n]*)?\n")
_PROGRAM = re.compile(rb'(?>.*?"\$c" \| )(.*?) hook ')
# One script may serve as every hook, and tell them apart by the name that it is run under.
_READS_ITS_NAME = re.compile(rb"basename|0##|0\}?\.d\b|\)\.(?:name|stem)\b")

_NEW = b"#!/bin/sh\n# `aisquare agents disconnect git` removes this file, if nothing is added.\n"
_CHAIN = f"""\
#!/bin/sh
# `aisquare agents disconnect git` puts the earlier hook back in this one's place.
hooks=$(CDPATH= cd -P -- "$(dirname -- "$0")" && pwd)
kept=$hooks/post-commit{KEPT_SUFFIX}
[ -x "$kept" ] || exit 0
""".encode()
_BY_NEW_NAME = _CHAIN + b'exec "$kept" "$@"\n'
_BY_OLD_NAME = (
    _CHAIN
    + b"""\
# It reads its own name, so it runs from a folder of links in which it still has that name.
twin=$(mktemp -d "$hooks.XXXXXX") || exec "$kept" "$@"
ln -s "$hooks"/* "$twin" && ln -sf "$kept" "$twin/post-commit" && "$twin/post-commit" "$@"
status=$?
find "$twin" -type l -delete && rmdir "$twin"
exit $status
"""
)


def install(changes: FileChanges, hook: Path, command: list[str], *, is_sourced: bool) -> None:
    """Add or update our line.

    `is_sourced` means that a hook manager passes the file to `sh`, whatever its mode and first
    line.
    """
    line = os.fsencode(_LINE.format(command=shlex.join(command))) + MARK + b"\n"
    found = userfile.read(hook)
    if found and _OUR_LINE.search(found):
        changes.script(hook, _OUR_LINE.sub(lambda _: line, found))
    elif not os.path.lexists(hook):
        changes.script(hook, _with(line, _NEW))
    elif found is not None and (is_sourced or _takes_a_line(hook, found)):
        changes.script(hook, _with(line, found))
    else:
        if os.path.lexists(kept := _kept(hook)):
            raise userfile.refusal(hook, f"{kept} is in the way. Move or delete it.")
        chain = _BY_OLD_NAME if _READS_ITS_NAME.search(found or b"") else _BY_NEW_NAME
        changes.move(hook, kept)
        changes.script(hook, _with(line, chain))
        changes.notes.append(f"Your own hook is now {kept.name}, and runs as before.")


def uninstall(changes: FileChanges, hook: Path) -> None:
    found, kept = userfile.read(hook) or b"", _kept(hook)
    rest = _OUR_LINE.sub(b"", found)
    is_chain = rest in (_BY_NEW_NAME, _BY_OLD_NAME)
    if is_chain and os.path.lexists(kept):
        changes.move(kept, hook)
        return
    if rest != found:
        changes.script(hook, None if is_chain or rest == _NEW else rest)
    if os.path.lexists(kept):
        changes.warnings.append(f"{hook} has been changed, so your earlier hook stays at {kept}.")


def program(hook: Path) -> str:
    """Return the program that our line runs, or "" if the hook has no such line."""
    line = _OUR_LINE.search(userfile.read(hook) or b"")
    named = _PROGRAM.match(line[0]) if line else None
    try:
        return shlex.split(os.fsdecode(named[1]))[0] if named else ""
    except (ValueError, IndexError):
        return ""


def _takes_a_line(hook: Path, content: bytes) -> bool:
    """Return whether the hook is a shell script that we may edit.

    A link's target may serve other hooks too. Git runs a text with no `#!` in the shell.
    """
    is_shell = _SHELL.match(content) or not (content.startswith(b"#!") or b"\0" in content)
    # On Windows a script has no execute bit, and git runs it all the same.
    mode = 0o200 if os.name == "nt" else 0o300
    return bool(is_shell) and not hook.is_symlink() and hook.stat().st_mode & mode == mode


def _with(line: bytes, script: bytes) -> bytes:
    """Insert the line at the top of the script, which may end in `exit` or `exec`."""
    start = script.find(b"\n") + 1 if script.startswith(b"#!") else 0
    return script[:start] + line + script[start:]


def _kept(hook: Path) -> Path:
    return hook.with_name(hook.name + KEPT_SUFFIX)

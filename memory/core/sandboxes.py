"""Tells whether a client's sandbox keeps this command out of the home, and how to let it in."""

import json
import shlex

from memory.core import caller, paths

# Claude Code sets this inside its sandbox. Codex has no such sign, so its session id stands in.
OF_CLAUDE_CODE, OF_CODEX = "SANDBOX_RUNTIME", "CODEX_THREAD_ID"


def refusal() -> str:
    """Return what to say to a command that cannot write the home, or "" outside a sandbox."""
    is_claudes = caller.current().env.get(OF_CLAUDE_CODE)
    client = "Claude Code" if is_claudes else "Codex"
    cause = f"{client}'s sandbox keeps commands out of {paths.home()}, so nothing was done."
    return advice() and f"{cause} {advice()}"


def advice() -> str:
    """Return the ways to reach the home from this command's sandbox, or "" outside one."""
    env = caller.current().env
    if env.get(OF_CLAUDE_CODE):
        return (
            "Our hooks relay the everyday commands, such as remember, recall, task and note, when "
            "they stand in the shell call itself and not in a script. For any other, ask to run "
            f"it outside the sandbox. {claude_code_grant()}"
        )
    if env.get(OF_CODEX):
        return (
            "Use the aisquare MCP tools, which do the same as this session, or ask to run this "
            "command outside the sandbox. The user can open the folder with "
            f"`codex --add-dir {shlex.quote(str(paths.home()))}`; "
            "`aisquare agents status codex` tells how to do so for good."
        )
    return ""


def claude_code_grant() -> str:
    """Return the sentence that gives the line for Claude Code's settings."""
    who, home = caller.current(), paths.home()
    # A path with one leading slash has meant different things in different versions.
    spelled = f"/{home.as_posix()}"
    if home.is_relative_to(who.user_home()):
        spelled = f"~/{home.relative_to(who.user_home()).as_posix()}"
    line = json.dumps({"filesystem": {"allowWrite": [spelled]}}, ensure_ascii=False)[1:-1]
    settings = who.path(who.env.get("CLAUDE_CONFIG_DIR") or "~/.claude") / "settings.json"
    return (
        "To open the folder to every sandboxed program, the user can put "
        f'`{line}` under "sandbox" in {settings}.'
    )

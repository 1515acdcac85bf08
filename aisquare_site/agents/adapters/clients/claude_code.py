"""The adapter for Claude Code."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import EVERY_ABILITY, ConnectionStatus, HookSpec, Target
from aisquare_site.agents.adapters.clients.tabled import HookTableAgent
from aisquare_site.agents.adapters.config import mcpentry, permissions
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events
from memory.core import caller
from memory.core.errors import AisquareError
from memory.core.parsers import powershell

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
SHELL_TOOLS = {"Bash": events.SH, "PowerShell": events.POWERSHELL, "Monitor": events.SH}
TOOL_FAILED = "PostToolUseFailure"
# It runs in the background, and its exit code 2 wakes the session.
WAITER = {
    "timeout": events.LONGEST_WAIT_S + 60,
    "asyncRewake": True,
    "rewakeSummary": "aisquare: team update",
    "rewakeMessage": "News from the team bus:",
}
HOOKS = (
    HookSpec("SessionStart", events.SESSION_START),
    HookSpec("UserPromptSubmit", events.PROMPT),
    HookSpec("Stop", events.STOP),
    HookSpec("Notification", events.NOTIFICATION),
    HookSpec("SessionEnd", events.SESSION_END),
    HookSpec("PreToolUse", events.BEFORE_TOOL, "|".join((*SHELL_TOOLS, *EDIT_TOOLS))),
    HookSpec("PostToolUse", events.AFTER_TOOL),
    HookSpec(TOOL_FAILED, events.AFTER_TOOL),
    HookSpec("SubagentStart", events.SUBAGENT_START),
    HookSpec("SessionStart", events.WAIT, "startup|resume|clear", WAITER),
    HookSpec("Stop", events.WAIT, "", WAITER),
)
# These need no person. Every session soon goes idle, so that must not ask for attention.
ROUTINE_NOTIFICATIONS = ("idle_prompt", "auth_success")
SCRIPTED_ENTRIES = ("sdk", "mcp", "claude-code-github-action")


class ClaudeCodeAgent(HookTableAgent):
    name = "claude-code"
    title = "Claude Code"
    executable = "claude"
    folder_name = project_folder_name = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    instructions_name = "CLAUDE.md"
    abilities = EVERY_ABILITY
    was_run = True
    hooks = HOOKS
    # Claude Code would show a "block" decision as a failed hook.
    continues_by_blocking = False

    def connect(self, target: Target, changes: FileChanges) -> None:
        super().connect(target, changes)
        if changes.memo.get("mcp"):
            self._register(target, changes, self._noted_mcp_file(target, changes))

    def allow_commands(self, target: Target, changes: FileChanges) -> None:
        permissions.grant(changes, self.table(target, changes).file)

    def renew_grants(self, target: Target, changes: FileChanges) -> None:
        permissions.renew(changes, self.table(target, changes).file)

    def withdraw_grants(self, target: Target, changes: FileChanges) -> None:
        permissions.withdraw(changes, self.table(target, changes).file)

    def add_mcp(self, target: Target, changes: FileChanges) -> None:
        """Register the MCP server.

        It is not the default: sessions can run our commands, and the file holds the client's own
        state.
        """
        self._register(target, changes, self._mcp_file(target))

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        permissions.revoke(changes, self.table(target, changes).file)
        super().disconnect(target, changes)
        try:
            file = changes.json(self._noted_mcp_file(target, changes))
        except AisquareError:
            if changes.memo.get("mcp") or target.project:
                raise
        else:
            mcpentry.unregister(changes, file, "mcpServers")

    def status(self, target: Target) -> ConnectionStatus:
        status = super().status(target)
        if self.table(target).file.data.get("disableAllHooks") is True:
            status.problems.append("disableAllHooks is set")
        return status

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common, env = super().parse(hook, payload), caller.current().env
        pid, notification = env.get("CLAUDE_PID", ""), string(payload, "notification_type")
        failed = hook == events.AFTER_TOOL and string(payload, "hook_event_name") == TOOL_FAILED
        return replace(
            common,
            client_event=TOOL_FAILED if failed else common.client_event,
            launch_folder=payloads.path(env.get("CLAUDE_PROJECT_DIR", "")),
            client_pid=int(pid) if pid.isdecimal() and len(pid) < 10 else None,
            scripted=_is_scripted(env),
            needs_person=notification not in ROUTINE_NOTIFICATIONS,
            is_idle=notification == "idle_prompt",
            attended=env.get("CLAUDE_CODE_SESSION_ATTENDED") == "1",
            **_tool_call(payload, common.folder, failed),
        )

    def _register(self, target: Target, changes: FileChanges, file: Path) -> None:
        entry = {"type": "stdio", **mcpentry.usual(self.name, target)}
        mcpentry.register(changes, changes.json(file), "mcpServers", entry)
        changes.memo["mcp"] = str(file)

    def _noted_mcp_file(self, target: Target, changes: FileChanges) -> Path:
        """Return the file that we registered in, since the environment may have changed since."""
        noted = changes.memo.get("mcp")
        return Path(noted) if isinstance(noted, str) else self._mcp_file(target)

    def _mcp_file(self, target: Target) -> Path:
        if target.project:
            return target.project / ".mcp.json"
        who = caller.current()
        is_usual = target.folder == who.user_home() / self.folder_name
        is_named = who.env.get(self.folder_variable) and self.config_dir() == target.folder
        is_beside = is_usual and not is_named
        return (who.user_home() if is_beside else target.folder) / ".claude.json"


def _is_scripted(env: Mapping[str, str]) -> bool:
    """Return whether a program gave the prompt.

    A `claude -p` that another session starts may inherit that session's entry point.
    """
    entry = env.get("CLAUDE_CODE_ENTRYPOINT", "")
    is_unattended = entry in ("", "cli") and env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0"
    return is_unattended or entry.startswith(SCRIPTED_ENTRIES)


def _tool_call(payload: dict[str, Any], folder: Path | None, failed: bool) -> dict[str, Any]:
    tool, given = string(payload, "tool_name"), payload.get("tool_input")
    if tool == "AskUserQuestion":
        answers = payloads.fields(payloads.fields(payload.get("tool_response")).get("answers"))
        return {"answers": tuple(one for one in answers.values() if isinstance(one, str))}
    if tool in EDIT_TOOLS:
        named = string(given, "file_path") or string(given, "notebook_path")
        return {"files": payloads.files([named], folder), "succeeded": not failed}
    if tool not in SHELL_TOOLS:
        return {}
    response = payload.get("tool_response")
    if tool == "PowerShell":
        failed |= powershell.lacked_a_command(
            string(response, "stdout") + string(response, "stderr")
        )
    # Success is also reported for a command that is still running, and for `grep` finding nothing.
    is_unsure = (
        tool == "Monitor"
        or has(given, "run_in_background")
        or any(
            has(response, key)
            for key in ("interrupted", "backgroundTaskId", "returnCodeInterpretation")
        )
    )
    succeeded = None if is_unsure and not failed else not failed
    return {"command": string(given, "command"), "shell": SHELL_TOOLS[tool], "succeeded": succeeded}

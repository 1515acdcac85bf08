"""The adapter for Codex."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import clientprocess, payloads
from aisquare_site.agents.adapters.base import EVERY_ABILITY, ConnectionStatus, HookSpec, Target
from aisquare_site.agents.adapters.clients import codex_grants
from aisquare_site.agents.adapters.clients.tabled import HookTableAgent
from aisquare_site.agents.adapters.config import hooktable, mcpentry, permissions, shells
from aisquare_site.agents.adapters.payloads import string
from aisquare_site.agents.hooks import events
from memory.core import caller
from memory.core.errors import AisquareError
from memory.core.parsers import patches
from memory.transcripts.readers import codex as reader

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

# The user approves each entry by its content, so a change here has everyone approve it again.
HOOKS = (
    HookSpec("SessionStart", events.SESSION_START),
    HookSpec("UserPromptSubmit", events.PROMPT),
    HookSpec("PreToolUse", events.BEFORE_TOOL, "Bash|apply_patch"),
    HookSpec("PostToolUse", events.AFTER_TOOL),
    HookSpec("PermissionRequest", events.NOTIFICATION),
    HookSpec("SubagentStart", events.SUBAGENT_START),
    HookSpec("Stop", events.STOP),
    HookSpec("Stop", events.WAIT, "", {"timeout": events.LONGEST_WAIT_S + 60, "async": True}),
    # Codex warns at every launch of a longer one.
    HookSpec("SessionEnd", events.SESSION_END, "", {"timeout": 3}),
)
SERVERS = "mcp_servers"
# An MCP server gets only the variables that its entry names.
FORWARDED = [f"AISQUARE_{name}" for name in ("HOME", "PROFILE", "PROJECT", "TEAM", "TEAM_HUB")]
SHARED_SERVER = (
    "aisquare: this session runs in Codex's shared server, so it has the AISQUARE_ROLE of the "
    "launch that started that, and is not woken when idle. For a team, start `codex --no-daemon`."
)
QUEUE_WAIT_S = 60


class CodexAgent(HookTableAgent):
    name = executable = "codex"
    title = "Codex"
    folder_name = project_folder_name = ".codex"
    folder_variable = "CODEX_HOME"
    instructions_name = "AGENTS.md"
    abilities = EVERY_ABILITY
    was_run = True
    hooks = HOOKS
    hooks_name = "hooks.json"
    approves_by_content = True

    def files(self, target: Target) -> list[Path]:
        return [*super().files(target), _config(target)]

    def entry(self, target: Target, hook: HookSpec) -> dict[str, Any]:
        """Return a hook's entry. A project's has a line for `sh`, and another for Windows.

        An approval covers only the line that runs, so a change to one keeps the other's.
        """
        entry = super().entry(target, hook)
        if target.project:
            line = entry[hooktable.WINDOWS_KEY] = entry["command"]
            ending = shells.SH_ONLY_WAKE if hook.name == events.WAIT else shells.SH_QUIETLY
            entry["command"] = shells.without_ending(line) + ending
        return entry

    def connect(self, target: Target, changes: FileChanges) -> None:
        super().connect(target, changes)
        entry = mcpentry.usual(self.name, target)
        file = changes.toml(_config(target))
        # A list is replaced whole, and the user may have added to this one.
        forwarded = {} if mcpentry.is_registered(file, SERVERS) else {"env_vars": FORWARDED}
        mcpentry.register(changes, file, SERVERS, entry | forwarded)
        changes.notes.append(
            'For a team, start `AISQUARE_ROLE=coder codex --no-daemon "Start"`: sessions in '
            "Codex's shared server all get one role, and are not woken."
        )

    def allow_commands(self, target: Target, changes: FileChanges) -> None:
        """Approve only the MCP tools. Allowing a command would also let it out of the sandbox."""
        _approve(target, changes, permissions.MCP_TOOLS)

    def renew_grants(self, target: Target, changes: FileChanges) -> None:
        if granted := changes.memo.get("granted"):
            _approve(target, changes, [t for t in permissions.MCP_TOOLS if t not in granted])

    def withdraw_grants(self, target: Target, changes: FileChanges) -> None:

        file, granted = changes.toml(_config(target)), changes.memo.get("granted", [])
        for tool in [tool for tool in granted if tool not in permissions.MCP_TOOLS]:
            keys = [SERVERS, mcpentry.NAME, "tools", tool]
            if file.lookup([*keys, "approval_mode"]) == "approve":
                is_all_ours = len(file.lookup(keys)) == 1
                changes.take(file, keys if is_all_ours else [*keys, "approval_mode"])
            granted.remove(tool)

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        table = self.table(target, changes)
        before = [found.keys for found in table.entries() if not found.words]
        super().disconnect(target, changes)
        if before != [found.keys for found in table.entries()]:
            changes.warnings.append(
                "Codex approves a hook by its position, and some of yours have moved up. "
                "Approve them again with /hooks."
            )
        mcpentry.unregister(changes, changes.toml(_config(target)), SERVERS)

    def status(self, target: Target) -> ConnectionStatus:
        status = super().status(target)
        if status.connected:
            user_folder = self.config_dir() if target.project else target.folder
            status.obstacles = codex_grants.missing(self.table(target), target, user_folder)
        return status

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common = super().parse(hook, payload)
        happened = replace(
            common,
            # A subagent's prompt is its parent's words.
            prompt="" if common.in_subagent else common.prompt,
            scripted=hook == events.PROMPT and self._is_scripted(common.transcript_path),
            **_tool_call(payload, common),
        )
        if hook == events.NOTIFICATION:
            message = f"Codex needs your permission to use {string(payload, 'tool_name')[:80]}"
            return replace(happened, needs_person=True, message=message)
        return (
            self._with_client(happened) if hook in (events.SESSION_START, events.WAIT) else happened
        )

    def render(self, happened: events.HookEvent, said: str) -> str:
        output = super().render(happened, said)
        if happened.name == events.SESSION_START and happened.message and output:
            return json.dumps(json.loads(output) | {"systemMessage": happened.message}) + "\n"
        return output

    def _is_scripted(self, transcript: str) -> bool:
        """Return whether a program gave the prompt, by the transcript or by the command line.

        A session that `codex exec` resumes keeps its first source, and a session may have no
        transcript.
        """
        return reader.is_scripted(transcript) or clientprocess.was_given(self.executable, "exec")

    def _with_client(self, happened: events.HookEvent) -> events.HookEvent:
        """Add the client's process id, and whether a person is watching.

        Neither is known in the shared server, which outlives its terminals.
        """
        client = clientprocess.client_process(self.executable)
        if client and "app-server" in client.words:
            has_role = caller.current().env.get("AISQUARE_ROLE") and happened.cause == "startup"
            return replace(happened, message=SHARED_SERVER if has_role else "")
        return replace(
            happened,
            client_pid=client.pid if client else None,
            attended=happened.name == events.WAIT and _is_interactive(happened.transcript_path),
        )

    def wake(self, happened: events.HookEvent, said: str) -> int:
        """Queue the text as a message, to start a turn. A background hook's output would not."""
        import subprocess

        who, client = caller.current(), clientprocess.client_process(self.executable)
        program = client.words[0] if client and os.path.isabs(client.words[0]) else self.executable
        done = subprocess.run(
            [program, "queue", f"--thread={happened.session_id}", f"--message={said}"],
            env=who.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=QUEUE_WAIT_S,
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace")[-300:]
            raise AisquareError("io_error", f"`codex queue` could not wake a session: {cause}")
        return 0


def _config(target: Target) -> Path:
    return target.folder / "config.toml"


def _approve(target: Target, changes: FileChanges, tools: Sequence[str]) -> None:
    file = changes.toml(_config(target))
    if tools and mcpentry.is_registered(file, SERVERS):
        approved = {tool: {"approval_mode": "approve"} for tool in tools}
        changes.put(file, [SERVERS, mcpentry.NAME, "tools"], approved)
        changes.memo["granted"] = sorted({*changes.memo.get("granted", []), *tools})


def _tool_call(payload: dict[str, Any], common: events.HookEvent) -> dict[str, Any]:
    tool, line = string(payload, "tool_name"), string(payload.get("tool_input"), "command")
    is_over = common.name == events.AFTER_TOOL
    if tool == "apply_patch":
        result = string(payload, "tool_response")
        failed = result.startswith("Exit code: ") and not result.startswith("Exit code: 0\n")
        files = payloads.files(patches.files(line), common.folder)
        return {"files": files, "succeeded": not failed if is_over else None}
    if tool != "Bash":
        return {}
    if not (is_over and (call := string(payload, "tool_use_id"))):
        return {"command": line, "succeeded": None}
    # The payload has no exit code, but the transcript does.
    return {"command": line, "succeeded": reader.command_succeeded(common.transcript_path, call)}


def _is_interactive(transcript: str) -> bool:
    """Return whether the session outlasts its turn. After `codex exec` ends, an offer is lost."""
    return reader.is_scripted(transcript) is False

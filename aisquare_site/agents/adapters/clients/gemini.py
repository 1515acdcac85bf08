"""The adapter for Gemini CLI."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import clientprocess, payloads
from aisquare_site.agents.adapters.base import EVERY_ABILITY, ConnectionStatus, HookSpec, Target
from aisquare_site.agents.adapters.clients import gemini_grants, gemini_policy
from aisquare_site.agents.adapters.clients.tabled import HookTableAgent
from aisquare_site.agents.adapters.config import mcpentry
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events, fallbacks
from memory.core import caller, textfiles
from memory.transcripts.readers import gemini as reader

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

SHELL_TOOL, EDIT_TOOLS = gemini_policy.SHELL_TOOL, ("write_file", "replace")
HOOKS = (
    HookSpec("SessionStart", events.SESSION_START),
    HookSpec("BeforeAgent", events.PROMPT),
    HookSpec("BeforeTool", events.BEFORE_TOOL, f"^({'|'.join([SHELL_TOOL, *EDIT_TOOLS])})$"),
    HookSpec("AfterTool", events.AFTER_TOOL),
    HookSpec("Notification", events.NOTIFICATION),
    # With "auto" it fires before every call of the model, whether or not anything is compressed.
    HookSpec("PreCompress", fallbacks.COMPACTING, "manual"),
    HookSpec("AfterAgent", events.STOP),
    HookSpec("SessionEnd", events.SESSION_END),
)
SERVERS = "mcpServers"
SAID_NOTHING = "[no response text]"


class GeminiAgent(HookTableAgent):
    name = executable = "gemini"
    title = "Gemini CLI"
    folder_name = project_folder_name = ".gemini"
    folder_variable = "GEMINI_CLI_HOME"
    instructions_name = "GEMINI.md"
    abilities = EVERY_ABILITY._replace(idle_waking=False)
    was_run = True
    hooks = HOOKS
    allows_comments = must_never_fail = True

    def config_dir(self, named: str | None = None) -> Path:
        """Return the settings folder. GEMINI_CLI_HOME names its parent, not the folder itself."""
        found = super().config_dir(named)
        is_above = not named and caller.current().env.get(self.folder_variable)
        return found / self.folder_name if is_above else found

    def detect(self, config_dir: Path) -> bool:
        """Return whether it is installed. The folder is no proof, as Antigravity shares it."""
        is_shared = (config_dir / "config").is_dir() or any(config_dir.glob("antigravity*"))
        if is_shared and not (config_dir / self.hooks_name).exists():
            return self.is_on_path()
        return super().detect(config_dir)

    def files(self, target: Target) -> list[Path]:
        return [*super().files(target), gemini_policy.path(target.folder)]

    def entry(self, target: Target, hook: HookSpec) -> dict[str, Any]:
        """Return a hook's entry, with a name to show and a timeout in milliseconds."""
        entry = super().entry(target, hook)
        return entry | {"name": f"aisquare-{hook.name}", "timeout": entry["timeout"] * 1000}

    def connect(self, target: Target, changes: FileChanges) -> None:
        super().connect(target, changes)
        file = self.table(target, changes).file
        mcpentry.register(changes, file, SERVERS, mcpentry.usual(self.name, target))

    def allow_commands(self, target: Target, changes: FileChanges) -> None:
        if target.project:
            changes.warnings.append("Gemini CLI takes --allow only without --project.")
        else:
            _write_policy(target, changes)

    def renew_grants(self, target: Target, changes: FileChanges) -> None:
        if gemini_policy.stored(target.folder):
            _write_policy(target, changes)

    def withdraw_grants(self, target: Target, changes: FileChanges) -> None:
        if gemini_policy.is_too_wide(target.folder):
            _write_policy(target, changes)

    def mend_own_files(self) -> None:
        if gemini_policy.is_too_wide(folder := self.target().folder):
            caller.current().require_own_process()
            textfiles.write_atomic(gemini_policy.path(folder), gemini_policy.text(folder).encode())

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        super().disconnect(target, changes)
        mcpentry.unregister(changes, self.table(target, changes).file, SERVERS)
        changes.disown(gemini_policy.path(target.folder), gemini_policy.MARK)

    def status(self, target: Target) -> ConnectionStatus:
        status = super().status(target)
        if status.connected:
            user = self.target() if target.project else target
            status.obstacles = gemini_grants.missing(self.table(target), self.table(user).file)
        return status

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common = super().parse(hook, payload)
        happened = replace(
            common,
            launch_folder=common.folder,
            # Its shell is told no session id, so a command finds its session by this process.
            client_pid=clientprocess.client_pid(self.executable)
            if hook == events.SESSION_START
            else None,
            scripted=hook == events.PROMPT
            and clientprocess.was_given(self.executable, "-p", "--prompt"),
            races_prompt=hook == events.SESSION_START
            and common.cause != "clear"
            and clientprocess.was_given(self.executable, "-i", "--prompt-interactive"),
            closing_words=_closing_words(string(payload, "prompt_response"), common),
            needs_person=string(payload, "notification_type") == "ToolPermission",
            **_tool_call(payload, common),
        )
        return fallbacks.warning_afterwards(happened) if hook in events.AROUND_TOOL else happened

    def render(self, happened: events.HookEvent, said: str) -> str:
        if isinstance(said, events.ToolDenial):
            return json.dumps({"decision": "deny", "reason": said}) + "\n"
        return super().render(happened, said)


def _write_policy(target: Target, changes: FileChanges) -> None:
    folder = target.folder
    changes.own(gemini_policy.path(folder), gemini_policy.text(folder), gemini_policy.MARK)


def _closing_words(response: str, common: events.HookEvent) -> str:
    """Return the turn's last message from the transcript. The payload joins all of the turn's."""
    if response in ("", SAID_NOTHING):
        return ""
    last = reader.last_message(common.transcript_path)
    # The two join a stream's pieces differently.
    is_its_end = last.strip() and "".join(response.split()).endswith("".join(last.split()))
    return last if is_its_end else response


def _tool_call(payload: dict[str, Any], common: events.HookEvent) -> dict[str, Any]:
    tool, given = string(payload, "tool_name"), payload.get("tool_input")
    response = payload.get("tool_response")
    if tool in EDIT_TOOLS:
        files = payloads.files([string(given, "file_path")], common.folder)
        return {"files": files, "succeeded": not has(response, "error") if response else None}
    if tool != SHELL_TOOL:
        return {}
    inside = payloads.files([string(given, "dir_path")], common.folder)
    return {
        "folder": Path(os.path.normpath(inside[0])) if inside else common.folder,
        "command": string(given, "command"),
        "succeeded": False if has(response, "error") else _outcome(string(response, "llmContent")),
    }


def _outcome(result: str) -> bool | None:
    """Return whether a command succeeded, or None if it has not finished.

    A finished command's result ends with its process group, preceded by any failure.
    """
    lines = [line for line in result[-2_000:].splitlines() if line != "</untrusted_context>"]
    body = result.partition("\n")[2] if result.startswith("<untrusted_context") else result
    is_finished = body.startswith("Output: ")
    if not (is_finished and lines and lines.pop().startswith("Process Group PGID: ")):
        return None
    if lines and lines[-1].startswith("Background PIDs: "):
        lines.pop()
    return not (lines and lines[-1].startswith(("Exit Code: ", "Signal: ")))

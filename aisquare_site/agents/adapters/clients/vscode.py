"""The adapter for VS Code's own agent, which runs Copilot CLI's hooks and Claude Code's.

Whichever file a hook is in, VS Code sends its own payload and reads only its own kind of answer.
"""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import PROJECT, USER
from aisquare_site.agents.adapters.clients.copilot import CopilotAgent
from aisquare_site.agents.adapters.clients.tabled import HookTableAgent
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events
from memory.core import caller
from memory.core.parsers import patches, powershell
from memory.transcripts.readers import copilot as reader

EVENTS = {
    events.SESSION_START: "SessionStart",
    events.PROMPT: "UserPromptSubmit",
    events.BEFORE_TOOL: "PreToolUse",
    events.AFTER_TOOL: "PostToolUse",
    events.SUBAGENT_START: "SubagentStart",
    events.STOP: "Stop",
}
TERMINAL = "run_in_terminal"
# These start a command and do not say how it ended.
OTHER_SHELL_TOOLS = ("send_to_terminal", "create_and_run_task")
EDIT_TOOLS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file"),
    *("insert_edit_into_file", "edit_notebook_file", "edit_files", "editFiles", "createFile"),
)
# Not compiled, since every client's hooks import this. A command that succeeds has no exit code.
_EXIT_CODE = r"(?m)^Command exited with code (-?\d{1,10})\b"
_UNFINISHED = (
    r"(?m)^(?:Note: (?!The tool simplified)|Command is (?:now )?running|Command was interrupted"
    r"|The command opened the alternate buffer|The user (?:chose to skip|cancel)"
    r"|ERROR while calling|Failed to retrieve command output)|is now running in terminal"
)


class VSCodeAgent(CopilotAgent):
    """It has no connection of its own: `agents connect copilot` serves both."""

    name = "vscode"
    title = "VS Code"
    borrowed_hooks = (USER, PROJECT)

    def is_sender(self, payload: dict[str, Any]) -> bool:
        """Tell its payload from the like one that Copilot CLI sends to Claude Code's hooks."""
        env, transcript = caller.current().env, string(payload, "transcript_path")
        is_either = string(payload, "timestamp") and super().is_sender(payload)
        if not is_either or env.get("COPILOT_PROJECT_DIR") or transcript.endswith("events.jsonl"):
            return False
        return bool(
            transcript
            or env.get("VSCODE_PID")
            or not payload.keys().isdisjoint(("tool_use_id", "tool_response", "hookEventName"))
            or string(payload, "tool_name") in (TERMINAL, *OTHER_SHELL_TOOLS, *EDIT_TOOLS)
        )

    def ignores(self, hook: str, payload: dict[str, Any]) -> bool:
        # Should VS Code come to fire Copilot's second event for a prompt, one is enough.
        return "transformedPrompt" in payload

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common = HookTableAgent.parse(self, hook, payload)
        is_stop = hook == events.STOP
        return replace(
            common,
            client_event=EVENTS.get(hook, ""),
            session_id=common.session_id or payloads.session_id(payload, "sessionId"),
            cause="startup" if common.cause == "new" else common.cause,
            closing_words=reader.closing_words(common.transcript_path) if is_stop else "",
            **_tool_call(payload, common.folder),
        )

    def render(self, happened: events.HookEvent, said: str) -> str:
        if said and happened.name == events.STOP:
            output = {"hookEventName": happened.client_event, "decision": "block", "reason": said}
            return json.dumps({"hookSpecificOutput": output}) + "\n"
        return HookTableAgent.render(self, happened, said)


def _tool_call(payload: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    tool, given = string(payload, "tool_name"), payloads.fields(payload.get("tool_input"))
    if tool in (*EDIT_TOOLS, "apply_patch"):
        listed = [*payloads.items(given.get("replacements")), *payloads.items(given.get("files"))]
        named = [
            one if isinstance(one, str) else string(one, "filePath") for one in (given, *listed)
        ]
        named += patches.files(string(given, "input"))
        return {"files": payloads.files(named, folder), "succeeded": True}
    if tool in OTHER_SHELL_TOOLS:
        task = payloads.fields(given.get("task")) or given
        words = [string(task, "command"), *map(str, payloads.items(task.get("args")))]
        return {"command": " ".join(words)}
    if tool != TERMINAL:
        return {}
    is_background = has(given, "isBackground") or string(given, "mode") == "async"
    outcome = None if is_background else _outcome(string(payload, "tool_response"))
    return {"command": string(given, "command"), "succeeded": outcome}


def _outcome(result: str) -> bool | None:
    """Return whether a command succeeded, or None if it is unfinished, or the user changed it."""
    if codes := re.findall(_EXIT_CODE, result):
        return int(codes[-1]) == 0
    if not result.strip() or re.search(_UNFINISHED, result):
        return None
    return not powershell.lacked_a_command(result)

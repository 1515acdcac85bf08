"""The adapter for GitHub Copilot CLI."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters import clientprocess, payloads
from aisquare_site.agents.adapters.base import PROJECT, ConnectionStatus, HookSpec, Target
from aisquare_site.agents.adapters.clients.flat import FlatHooksAgent
from aisquare_site.agents.adapters.config import mcpentry
from aisquare_site.agents.adapters.payloads import string
from aisquare_site.agents.hooks import events, fallbacks
from memory.core import caller
from memory.core.parsers import patches, powershell
from memory.transcripts import clientpaths
from memory.transcripts.readers import copilot as reader

# Under Claude Code's hooks, tools have Claude Code's names and fields are in snake case.
EDIT_TOOLS = ("create", "edit", "str_replace_editor", "apply_patch", "Write", "Edit")
SHELL_TOOLS = {"bash": events.SH, "powershell": events.POWERSHELL, "Bash": ""}
ASKING = ("permission_prompt", "elicitation_dialog")
HOOKS = (
    HookSpec("sessionStart", events.SESSION_START),
    # Of several hooks at `userPromptSubmitted`, only the last is heard. So that one is for VS Code.
    HookSpec("userPromptTransformed", events.PROMPT),
    HookSpec("userPromptSubmitted", events.PROMPT),
    HookSpec("preToolUse", events.BEFORE_TOOL, "|".join((*SHELL_TOOLS, *EDIT_TOOLS))),
    HookSpec("postToolUse", events.AFTER_TOOL),
    HookSpec("postToolUseFailure", events.AFTER_TOOL),
    HookSpec("subagentStart", events.SUBAGENT_START),
    HookSpec("notification", events.NOTIFICATION),
    HookSpec("preCompact", fallbacks.COMPACTING),
    HookSpec("agentStop", events.STOP),
    HookSpec("sessionEnd", events.SESSION_END),
)
# A command that exits with 1 is still a "success"; only the result's last line tells.
_EXIT_CODE = re.compile(
    r"<(?:shellId: [^<>\n]{1,80} completed|exited) with exit code (-?\d{1,10})>"
)


class CopilotAgent(FlatHooksAgent):
    name = executable = "copilot"
    title = "GitHub Copilot CLI"
    folder_name = ".copilot"
    folder_variable = "COPILOT_HOME"
    project_folder_name = ".github"
    instructions_name = "copilot-instructions.md"
    hooks = HOOKS
    hooks_name = "hooks/aisquare.json"
    borrowed_hooks: tuple[str, ...] = (PROJECT,)
    was_run = True

    def detect(self, config_dir: Path) -> bool:
        """Return whether Copilot CLI is installed, or VS Code's agent has been used."""
        chats = (folder / "globalStorage/github.copilot-chat" for folder in clientpaths.vscode())
        return super().detect(config_dir) or any(chat.is_dir() for chat in chats)

    def mcp_file(self, target: Target) -> Path:
        return target.folder / ("mcp.json" if target.project else "mcp-config.json")

    def mcp_entry(self, target: Target) -> dict[str, Any]:
        return {"type": "local", **mcpentry.usual(self.name, target), "tools": ["*"]}

    def status(self, target: Target) -> ConnectionStatus:
        status = super().status(target)
        if status.connected and not self.runs_hooks(target):
            status.problems.append("disableAllHooks is set")
        return status

    def runs_hooks(self, target: Target) -> bool:
        table = self.table(target)
        return bool(table.ours()) and table.file.data.get("disableAllHooks") is not True

    def is_sender(self, payload: dict[str, Any]) -> bool:
        """Recognise Copilot by its timestamp, which Claude Code does not send.

        Should Claude Code add one, its environment still names the session as its own.
        """
        claude_session = caller.current().env.get("CLAUDE_CODE_SESSION_ID")
        return "timestamp" in payload and claude_session != _session_id(payload)

    def ignores(self, hook: str, payload: dict[str, Any]) -> bool:
        is_own_form = "sessionId" in payload and type(payload.get("timestamp")) is int
        return hook == events.PROMPT and is_own_form and "transformedPrompt" not in payload

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common = super().parse(hook, payload)
        happened = replace(
            common,
            session_id=_session_id(payload),
            transcript_path=string(payload, "transcriptPath") or common.transcript_path,
            client_pid=clientprocess.client_pid(self.name)
            if hook == events.SESSION_START
            else None,
            cause="startup" if common.cause == "new" else common.cause,
            scripted=hook == events.PROMPT and clientprocess.was_given(self.name, "-p", "--prompt"),
            needs_person=string(payload, "notification_type") in ASKING,
        )
        if hook == events.PROMPT:
            # Our answer replaces this text, so `render` needs it.
            happened = replace(happened, message=string(payload, "transformedPrompt"))
            return happened if happened.message else fallbacks.unheard(happened)
        if hook in events.AROUND_TOOL:
            happened = replace(happened, **_tool_call(payload, common.folder))
            return (fallbacks.unheard if "error" in payload else fallbacks.warning_afterwards)(
                happened
            )
        if hook == events.STOP:
            return replace(happened, closing_words=reader.closing_words(happened.transcript_path))
        return happened

    def render(self, happened: events.HookEvent, said: str) -> str:
        if not said:
            return ""
        output = {"additionalContext": said}
        if happened.name == events.STOP:
            output = {"decision": "block", "reason": said}
        elif happened.name == events.BEFORE_TOOL:
            output = {"permissionDecision": "deny", "permissionDecisionReason": said}
        elif happened.name == events.PROMPT:
            output = {"modifiedTransformedPrompt": f"{happened.message}\n\n{said}"}
        return json.dumps(output) + "\n"


def _session_id(payload: dict[str, Any]) -> str:
    return payloads.session_id(payload, "sessionId") or payloads.session_id(payload)


def _tool_call(payload: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    tool = string(payload, "toolName") or string(payload, "tool_name")
    raw, failed = payload.get("toolArgs", payload.get("tool_input")), "error" in payload
    given = payloads.fields(raw)
    if tool in EDIT_TOOLS and given.get("command") != "view":
        patch = string(given, "input") or (raw if isinstance(raw, str) else "")
        named = [string(given, "path"), string(given, "file_path"), *patches.files(patch)]
        return {"files": payloads.files(named, folder), "succeeded": not failed}
    if tool not in SHELL_TOOLS:
        return {}
    output = string(payload.get("toolResult"), "textResultForLlm") or string(
        payload.get("tool_result"), "text_result_for_llm"
    )
    ended = _EXIT_CODE.fullmatch(output.rstrip().rpartition("\n")[2])
    succeeded = int(ended[1]) == 0 if ended else None
    return {
        "command": string(given, "command"),
        "shell": SHELL_TOOLS[tool],
        "succeeded": False if failed or powershell.lacked_a_command(output) else succeeded,
    }

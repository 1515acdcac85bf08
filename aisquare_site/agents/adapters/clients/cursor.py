"""The adapter for Cursor."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters import clientprocess, payloads
from aisquare_site.agents.adapters.base import PROJECT, USER, HookSpec, Target
from aisquare_site.agents.adapters.clients.flat import FlatHooksAgent
from aisquare_site.agents.adapters.config import shells
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events, fallbacks
from memory.transcripts.readers import cursor as reader

EDIT_TOOLS = ("Write", "Edit", "StrReplace", "Delete", "EditNotebook")
HOOKS = (
    HookSpec("sessionStart", events.SESSION_START),
    HookSpec("beforeSubmitPrompt", events.PROMPT),
    HookSpec("preToolUse", events.BEFORE_TOOL, "|".join(("Shell", *EDIT_TOOLS))),
    HookSpec("postToolUse", events.AFTER_TOOL),
    HookSpec("postToolUseFailure", events.AFTER_TOOL),
    HookSpec("preCompact", fallbacks.COMPACTING),
    # Lift Cursor's limit of five follow-ups in a conversation. We have our own limits, for each
    # hour and each offer.
    HookSpec("stop", events.STOP, "", {"loop_limit": None}),
    HookSpec("sessionEnd", events.SESSION_END),
)


class CursorAgent(FlatHooksAgent):
    name = executable = "cursor"
    title = "Cursor"
    folder_name = project_folder_name = ".cursor"
    hooks = HOOKS
    hooks_name = "hooks.json"
    allows_comments = True
    borrowed_hooks = (USER, PROJECT)

    def entry(self, target: Target, hook: HookSpec) -> dict[str, Any]:
        """Return a hook's entry. Cursor's CLI appends the payload to it, as a here-document."""
        entry = super().entry(target, hook)
        if not (target.project or shells.ON_WINDOWS):
            entry["command"] = shells.as_one_command(entry["command"])
        return entry

    def is_sender(self, payload: dict[str, Any]) -> bool:
        return "cursor_version" in payload

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        common = super().parse(hook, payload)
        root = payloads.workspace(payload.get("workspace_roots"))
        # Only `cursor-agent -p` is known to wait for the hook at a session's start.
        is_scripted = hook in (events.SESSION_START, events.PROMPT) and clientprocess.was_given(
            "cursor-agent", "-p", "--print"
        )
        happened = replace(
            common,
            session_id=payloads.session_id(payload, "conversation_id") or common.session_id,
            folder=common.folder or root,
            launch_folder=root,
            cause="startup" if hook == events.SESSION_START else common.cause,
            scripted=hook == events.PROMPT and is_scripted,
            races_prompt=hook == events.SESSION_START and not is_scripted,
            briefs_twice=not is_scripted,
        )
        if hook in events.AROUND_TOOL:
            call = _tool_call(payload, happened.folder)
            return fallbacks.warning_afterwards(replace(happened, **call))
        if hook == events.SUBAGENT_START:
            return fallbacks.unheard(happened)
        if hook == events.STOP:
            happened = replace(
                happened, closing_words=reader.closing_words(happened.transcript_path)
            )
            if string(payload, "status") in ("aborted", "error"):
                return fallbacks.unheard(happened)
        return happened

    def render(self, happened: events.HookEvent, said: str) -> str:
        if happened.name in (events.BEFORE_TOOL, events.SUBAGENT_START):
            # Any answer that does not allow, even `{}`, blocks the call.
            denial = {"permission": "deny", "agent_message": said, "user_message": said}
            return json.dumps(denial) + "\n" if said else ""
        output: dict[str, Any] = {"continue": True} if happened.name == events.PROMPT else {}
        key = "followup_message" if happened.name == events.STOP else "additional_context"
        return json.dumps(output | {key: said} if said else output) + "\n"


def _tool_call(payload: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    tool, given = string(payload, "tool_name"), payloads.fields(payload.get("tool_input"))
    failed = has(payload, "failure_type") or string(payload, "hook_event_name").endswith("Failure")
    if tool in EDIT_TOOLS:
        named = [string(given, key) for key in ("file_path", "path", "target_notebook")]
        return {"files": payloads.files(named, folder), "succeeded": not failed}
    if tool != "Shell":
        return {}
    exit_code = payloads.fields(payload.get("tool_output")).get("exitCode")
    inside = payloads.files([string(given, "working_directory"), string(given, "cwd")], folder)
    return {
        "folder": inside[0] if inside else folder,
        "command": string(given, "command"),
        "succeeded": False if failed else payloads.succeeded(exit_code),
    }

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents import payloads, reading
from aisquare_site.agents.base import PROJECT, USER, Wanted
from aisquare_site.agents.flat import FlatAgent
from aisquare_site.agents.payloads import has, string
from aisquare_site.hooks import event, fallbacks

EDIT_TOOLS = ("Write", "Edit", "StrReplace", "Delete", "EditNotebook")
HOOKS = (
    Wanted("sessionStart", event.SESSION_START),
    Wanted("beforeSubmitPrompt", event.PROMPT),
    Wanted("preToolUse", event.BEFORE_TOOL, "|".join(("Shell", *EDIT_TOOLS))),
    Wanted("postToolUse", event.AFTER_TOOL),
    Wanted("postToolUseFailure", event.AFTER_TOOL),
    Wanted("preCompact", fallbacks.COMPACTING),
    # Cursor's own limit is five in a whole conversation. Ours are by the hour and the offer.
    Wanted("stop", event.STOP, "", {"loop_limit": None}),
    Wanted("sessionEnd", event.SESSION_END),
)


class Cursor(FlatAgent):
    name = executable = "cursor"
    title = "Cursor"
    folder_name = project_folder_name = ".cursor"
    hooks = HOOKS
    hooks_name = "hooks.json"
    allows_comments = True
    borrowed_hooks = (USER, PROJECT)

    def is_sender(self, payload: dict[str, Any]) -> bool:
        return "cursor_version" in payload

    def parse(self, hook: str, payload: dict[str, Any]) -> event.HookEvent:
        common = super().parse(hook, payload)
        root = reading.workspace(payload.get("workspace_roots"))
        happened = replace(
            common,
            session_id=payloads.session_id(payload, "conversation_id") or common.session_id,
            folder=common.folder or root,
            launch_folder=root,
            cause="startup" if hook == event.SESSION_START else common.cause,
            scripted=hook == event.PROMPT and reading.was_given("cursor-agent", "-p", "--print"),
        )
        if hook in event.AROUND_TOOL:
            call = _tool_call(payload, happened.folder)
            return fallbacks.warning_afterwards(replace(happened, **call))
        if hook == event.SUBAGENT_START:
            return fallbacks.unheard(happened)
        if hook == event.STOP:
            happened = replace(happened, closing_words=_closing_words(happened.transcript_path))
            if string(payload, "status") in ("aborted", "error"):
                return fallbacks.unheard(happened)
        return happened

    def render(self, happened: event.HookEvent, said: str) -> str:
        if happened.name in (event.BEFORE_TOOL, event.SUBAGENT_START):
            # Any answer that does not allow, even `{}`, blocks the call.
            denial = {"permission": "deny", "agent_message": said, "user_message": said}
            return json.dumps(denial) + "\n" if said else ""
        output: dict[str, Any] = {"continue": True} if happened.name == event.PROMPT else {}
        key = "followup_message" if happened.name == event.STOP else "additional_context"
        return json.dumps(output | {key: said} if said else output) + "\n"


def _tool_call(payload: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    tool, given = string(payload, "tool_name"), reading.fields(payload.get("tool_input"))
    failed = has(payload, "failure_type") or string(payload, "hook_event_name").endswith("Failure")
    if tool in EDIT_TOOLS:
        named = [string(given, key) for key in ("file_path", "path", "target_notebook")]
        return {"files": payloads.files(named, folder), "succeeded": not failed}
    if tool != "Shell":
        return {}
    exit_code = reading.fields(payload.get("tool_output")).get("exitCode")
    inside = payloads.files([string(given, "working_directory"), string(given, "cwd")], folder)
    return {
        "folder": inside[0] if inside else folder,
        "command": string(given, "command"),
        "succeeded": False if failed else reading.succeeded(exit_code),
    }


def _closing_words(transcript: str) -> str:
    for row in reading.latest_rows(transcript):
        blocks = reading.items(reading.fields(row.get("message")).get("content"))
        words = "\n".join(filter(None, (string(block, "text") for block in blocks)))
        if words:
            return words if row.get("role") == "assistant" else ""
    return ""

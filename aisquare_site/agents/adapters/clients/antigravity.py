"""The adapter for Antigravity, which has hooks around model calls but none for sessions."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import EVERY_ABILITY, Agent, ConnectionStatus, Target
from aisquare_site.agents.adapters.config import commandlines, mcpentry
from aisquare_site.agents.adapters.editors import jsonfile
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events, fallbacks
from memory.transcripts.readers import antigravity as reader

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

# Hooks are kept under a name of each tool's choosing.
OUR_NAME = "aisquare"
# Not PreToolUse, whose answer must allow, deny or ask: none leaves the user's policy alone.
HOOKS = {
    "PreInvocation": fallbacks.MODEL_CALL,
    "PostToolUse": events.AFTER_TOOL,
    "Stop": fallbacks.LAST_MODEL_CALL,
}
GROUPED = "PostToolUse"
EDIT_TOOLS = ("write_to_file", "replace_file_content", "multi_replace_file_content")
# Any other reason is a cancellation, an error or a limit.
FINISHED = ("", "NO_TOOL_CALL", "model_stop")
EntryKeys = list[str | int]


class AntigravityAgent(Agent):
    name = "antigravity"
    title = "Antigravity"
    executable = "agy"
    folder_name = ".gemini/config"
    project_folder_name = ".agents"
    abilities = EVERY_ABILITY._replace(checks=False, idle_waking=False)
    has_hooks = True

    def detect(self, config_dir: Path) -> bool:
        apps = ("antigravity", "antigravity-cli", "antigravity-ide")
        return super().detect(config_dir) or any((config_dir.parent / a).is_dir() for a in apps)

    def files(self, target: Target) -> list[Path]:
        return [target.folder / "hooks.json", target.folder / "mcp_config.json"]

    def connect(self, target: Target, changes: FileChanges) -> None:
        hooks, servers = map(changes.json, self.files(target))
        for moment, hook in HOOKS.items():
            line = commandlines.hook_command_for_cmd(self.name, hook, target)
            entry = {"type": "command", "command": line, "timeout": commandlines.TIMEOUT_S}
            if places := [place for place, _ in _ours(hooks) if place[1] == moment]:
                hooks.set(places[0], entry)
            else:
                group = {"matcher": "*", "hooks": [entry]} if moment == GROUPED else entry
                changes.append(hooks, [OUR_NAME, moment], group)
        mcpentry.register(changes, servers, "mcpServers", mcpentry.usual(self.name, target))

    def disconnect(self, target: Target, changes: FileChanges) -> None:

        hooks, servers = map(changes.json, self.files(target))
        for place, _ in reversed(_ours(hooks)):
            is_alone = len(hooks.lookup(place[:-1])) == 1
            changes.take(hooks, place[:3] if is_alone else place)
        mcpentry.unregister(changes, servers, "mcpServers")

    def status(self, target: Target) -> ConnectionStatus:
        hooks = self._hooks(target)
        ours = _ours(hooks)
        status = ConnectionStatus(bool(ours))
        if not ours:
            return status
        if missing := [m for m in HOOKS if all(place[1] != m for place, _ in ours)]:
            status.problems.append(f"no hook for {', '.join(missing)}")
        lines = ((hooks.lookup(place)["command"], words) for place, words in ours)
        found = (one for line, words in lines for one in commandlines.hook_problems(line, words))
        status.problems += dict.fromkeys(found)
        if hooks.data[OUR_NAME].get("enabled") is False:
            status.obstacles.append(f'Remove "enabled": false from "{OUR_NAME}" in {hooks.path}.')
        return status

    def runs_hooks(self, target: Target) -> bool:
        hooks = self._hooks(target)
        return bool(_ours(hooks)) and hooks.data[OUR_NAME].get("enabled") is not False

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        folder = payloads.workspace(payload.get("workspacePaths"))
        happened = events.HookEvent(
            name=hook,
            agent=self.name,
            session_id=payloads.session_id(payload, "conversationId"),
            folder=folder,
            transcript_path=string(payload, "transcriptPath"),
        )
        if hook == events.AFTER_TOOL:
            return fallbacks.unheard(replace(happened, **_edit(payload, folder)))
        if hook == fallbacks.MODEL_CALL and has(payload, "invocationNum"):
            return happened
        prompt, answer = reader.latest_exchange(happened.transcript_path)
        if hook == fallbacks.MODEL_CALL:
            # The transcript may be behind. A prompt that it shows as answered is an old one.
            prompt = reader.request_in(string(payload, "lastUserInput")) or (
                "" if answer else prompt
            )
            return replace(happened, cause=fallbacks.NEW_TURN, prompt=prompt)
        happened = replace(
            happened,
            prompt=reader.request_in(string(payload, "lastUserInput")) or prompt,
            closing_words=string(payload, "finalModelOutput") or answer,
        )
        is_finished = string(payload, "terminationReason") in FINISHED
        return happened if is_finished else fallbacks.unheard(happened)

    def render(self, happened: events.HookEvent, said: str) -> str:
        output: dict[str, Any] = {}
        if happened.name in (events.STOP, fallbacks.LAST_MODEL_CALL):
            output = {"decision": "continue", "reason": said} if said else {"decision": "stop"}
        elif said:
            # An `ephemeralMessage` would be gone at the next model call.
            output = {"injectSteps": [{"systemMessage": {"systemMessage": said}}]}
        return json.dumps(output) + "\n"

    def _hooks(self, target: Target) -> jsonfile.JsonFile:
        return jsonfile.JsonFile.load(self.files(target)[0])


def _ours(hooks: jsonfile.JsonFile) -> list[tuple[EntryKeys, list[str]]]:
    """Return the keys of each of our hook entries, with the words of its command."""
    table, entries = hooks.data.get(OUR_NAME), list[tuple[EntryKeys, Any]]()
    for moment, listed in table.items() if isinstance(table, dict) else ():
        for number, item in enumerate(payloads.items(listed)):
            place: EntryKeys = [OUR_NAME, moment, number]
            inside = payloads.items(item.get("hooks")) if isinstance(item, dict) else []
            entries += [(place, item), *(([*place, "hooks", n], e) for n, e in enumerate(inside))]
    found = ((place, commandlines.our_words(string(entry, "command"))) for place, entry in entries)
    return [(place, words) for place, words in found if words]


def _edit(payload: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return the event's fields for an edit.

    Commands are not reported, because one that is still running also ends with no error.
    """
    call = payloads.fields(payload.get("toolCall"))
    if string(call, "name") not in EDIT_TOOLS:
        return {}
    files = payloads.files([string(call.get("args"), "TargetFile")], folder)
    return {"files": files, "succeeded": not has(payload, "error")}

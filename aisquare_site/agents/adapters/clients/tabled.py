"""The base class for clients whose hooks are a table in a JSON file, as Claude Code's are."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import Agent, ConnectionStatus, HookSpec, Target
from aisquare_site.agents.adapters.config import commandlines, hooktable
from aisquare_site.agents.hooks import events
from memory.core import text
from memory.core.parsers import prompts

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges


class HookTableAgent(Agent):
    """A client whose `hooks` are installed in the JSON file `hooks_name`."""

    has_hooks = True
    hooks: tuple[HookSpec, ...]
    hooks_name = "settings.json"
    allows_comments = False
    has_groups = True
    # The client takes a missing command for a refusal of the user's prompt.
    must_never_fail = False
    # The client skips a hook whose line has changed, until the user approves it again.
    approves_by_content = False
    # Added context does not make the client go on after a stop.
    continues_by_blocking = True

    def files(self, target: Target) -> list[Path]:
        return [target.folder / self.hooks_name]

    def connect(self, target: Target, changes: FileChanges) -> None:
        self.table(target, changes).install(
            self.hooks, partial(self.entry, target), keep_plain_lines=self.approves_by_content
        )

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        self.table(target, changes).uninstall()

    def status(self, target: Target) -> ConnectionStatus:
        table = self.table(target)
        return (
            ConnectionStatus(True, table.problems(self.hooks))
            if table.ours()
            else ConnectionStatus()
        )

    def runs_hooks(self, target: Target) -> bool:
        return bool(self.table(target).ours())

    def table(self, target: Target, changes: FileChanges | None = None) -> hooktable.HookTable:
        path, comments = target.folder / self.hooks_name, self.allows_comments
        return hooktable.HookTable(changes, path, comments=comments, grouped=self.has_groups)

    def entry(self, target: Target, hook: HookSpec) -> dict[str, Any]:
        line = commandlines.hook_command(
            self.name, hook.name, target, never_fail=self.must_never_fail
        )
        return {
            "type": "command",
            "command": line,
            "timeout": commandlines.TIMEOUT_S,
            **hook.options,
        }

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        """Return an event with the fields on which these clients agree."""
        string = partial(payloads.string, payload)
        return events.HookEvent(
            name=hook,
            agent=self.name,
            client_event=next((h.event for h in self.hooks if h.name == hook), ""),
            session_id=payloads.session_id(payload),
            folder=payloads.path(string("cwd")),
            transcript_path=string("transcript_path"),
            cause=text.one_line((string("source") or string("reason"))[:32]),
            prompt=prompts.typed_text(string("prompt")) if hook == events.PROMPT else "",
            message=string("message"),
            in_subagent=bool(string("agent_id")),
            closing_words=string("last_assistant_message"),
        )

    def render(self, happened: events.HookEvent, said: str) -> str:
        if not said:
            return ""
        if happened.name == events.STOP and self.continues_by_blocking:
            return json.dumps({"decision": "block", "reason": said}) + "\n"
        output = {"hookEventName": happened.client_event, "additionalContext": said}
        if isinstance(said, events.ToolDenial):
            output = {"hookEventName": happened.client_event, "permissionDecision": "deny"}
            output["permissionDecisionReason"] = said
        return json.dumps({"hookSpecificOutput": output}) + "\n"

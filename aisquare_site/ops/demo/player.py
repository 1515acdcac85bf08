"""A stand-in for one Claude Code session: it fires the hooks and runs the commands."""

import json
import shlex
from typing import Any

from aisquare_site.agents.hooks import events
from aisquare_site.ops.demo.stage import DemoStage


class Player:
    def __init__(self, stage: DemoStage, short_id: str, role: str) -> None:
        self.stage, self.short_id, self.role = stage, short_id, role
        self.session_id = f"{short_id}-0000-4000-8000-000000000000"
        self.transcript = stage.folder / f"{self.session_id}.jsonl"
        self.env = {"CLAUDECODE": "1", "AISQUARE_ROLE": role}

    def start(self) -> str:
        return self._hook(events.SESSION_START, source="startup")

    def prompt(self, typed: str) -> str:
        self._record("user", typed)
        return self._hook(events.PROMPT, prompt=typed)

    def ask_permission(self, message: str) -> None:
        self._hook(events.NOTIFICATION, message=message, notification_type="permission_prompt")

    def stop(self, reply: str = "") -> None:
        self._record("assistant", reply)
        self._hook(events.STOP)

    def end(self) -> None:
        self._hook(events.SESSION_END, reason="prompt_input_exit")

    def run(self, *words: str) -> str:
        """Run a command as the model would in its shell, and return its output."""
        said = self.stage.run(*words, env=self.env | {"CLAUDE_CODE_SESSION_ID": self.session_id})
        call = {"command": shlex.join(["aisquare", *words])}
        self._record("assistant", [{"type": "tool_use", "name": "Bash", "input": call}])
        self._record("user", [{"type": "tool_result", "content": said}])
        return said

    def add_task(self, title: str, detail: str, *flags: str) -> str:
        said = self.run("task", "add", title, "--detail", detail, *flags, "--json")
        return str(json.loads(said)["id"])

    def _hook(self, name: str, **fields: str) -> str:
        """Fire a hook, and return what the model would be told."""
        payload = {"session_id": self.session_id, "cwd": str(self.stage.repo), **fields}
        payload["transcript_path"] = str(self.transcript)
        reply = self.stage.run("hook", name, stdin=json.dumps(payload), env=self.env)
        told: str = reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]
        context = {"type": "hook_additional_context", "content": [told]}
        self._append({"type": "attachment", "attachment": context})
        return told

    def _record(self, speaker: str, content: Any) -> None:
        self._append({"type": speaker, "message": {"role": speaker, "content": content}})

    def _append(self, row: dict[str, Any]) -> None:
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

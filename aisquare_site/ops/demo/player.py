"""A stand-in for one Claude Code session: it fires the hooks and runs the commands."""

import json
import shlex
import subprocess
import sys
from collections.abc import Mapping
from typing import Any

from aisquare_site.agents.hooks import events
from aisquare_site.ops.demo.stage import DemoStage
from memory.core.system import processes


class Player:
    def __init__(self, stage: DemoStage, short_id: str, role: str, worktree: str = "") -> None:
        self.stage, self.short_id, self.role = stage, short_id, role
        self.session_id = f"{short_id}-0000-4000-8000-000000000000"
        self.transcript = stage.folder / f"{self.session_id}.jsonl"
        self.env = {"CLAUDECODE": "1", "AISQUARE_ROLE": role}
        self.folder = stage.folder / worktree if worktree else stage.repo
        if not self.folder.exists():
            stage.git(stage.repo, "worktree", "add", "-q", "--detach", str(self.folder))

    def start(self) -> str:
        return self._hook(events.SESSION_START, source="startup")

    def spawn_client(self) -> subprocess.Popen[bytes]:
        """Give the session a process, whose death aisquare notices as it would a client's."""
        idle = [sys.executable, "-c", "import sys; sys.stdin.read()"]
        client = subprocess.Popen(
            idle, stdin=subprocess.PIPE, env=self.stage.env, **processes.detached()
        )
        self.env["CLAUDE_PID"] = str(client.pid)
        return self.stage.endings.enter_context(client)

    def prompt(self, typed: str) -> str:
        self._record("user", typed)
        return self._hook(events.PROMPT, prompt=typed)

    def ask_permission(self, message: str) -> None:
        self._hook(events.NOTIFICATION, message=message, notification_type="permission_prompt")

    def stop(self, reply: str = "") -> None:
        self._record("assistant", reply)
        self._hook(events.STOP)

    def run(self, *words: str) -> str:
        """Run a command as the model would in its shell, and return its output."""
        env = self.env | {"CLAUDE_CODE_SESSION_ID": self.session_id}
        said = self.stage.run(*words, env=env, folder=self.folder)
        call = {"command": shlex.join(["aisquare", *words])}
        self._record("assistant", [{"type": "tool_use", "name": "Bash", "input": call}])
        self._record("user", [{"type": "tool_result", "content": said}])
        return said

    def add_task(self, title: str, detail: str, *flags: str) -> str:
        said = self.run("task", "add", title, "--detail", detail, *flags, "--json")
        return str(json.loads(said)["id"])

    def take(self, task: str, branch: str) -> str:
        """Claim a task on a new branch from main, and return what the claim says."""
        self.git("switch", "-qc", branch, "main")
        return self.run("task", "claim", task)

    def git(self, *words: str, may_fail: bool = False) -> None:
        self.stage.git(self.folder, *words, may_fail=may_fail)

    def hand_in(self, task: str, subject: str, files: Mapping[str, str]) -> None:
        self.stage.commit(self.folder, subject, files)
        self.run("task", "review", task)

    def _payload(self, **fields: str) -> str:
        about = {"session_id": self.session_id, "transcript_path": str(self.transcript)}
        return json.dumps({**about, "cwd": str(self.folder), **fields})

    def _hook(self, name: str, **fields: str) -> str:
        """Fire a hook, and return what the model would be told."""
        payload = self._payload(**fields)
        reply = self.stage.run("hook", name, stdin=payload, env=self.env, folder=self.folder)
        told: str = reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]
        context = {"type": "hook_additional_context", "content": [told]}
        self._append({"type": "attachment", "attachment": context})
        return told

    def _record(self, speaker: str, content: Any) -> None:
        self._append({"type": speaker, "message": {"role": speaker, "content": content}})

    def _append(self, row: dict[str, Any]) -> None:
        with self.transcript.open("a", encoding="utf-8") as file:
            file.write(json.dumps(row) + "\n")

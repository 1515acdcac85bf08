"""The adapter for opencode, which has plugins in place of hooks.

Our plugin, static/plugin.js, builds the payloads that are parsed here.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import EVERY_ABILITY, Agent, ConnectionStatus, Target
from aisquare_site.agents.adapters.config import commandlines, mcpentry
from aisquare_site.agents.adapters.editors import jsonfile
from aisquare_site.agents.adapters.payloads import has, string
from aisquare_site.agents.hooks import events, fallbacks
from memory.core import caller, text, textfiles
from memory.core.parsers import patches, prompts

if TYPE_CHECKING:
    from aisquare_site.agents.adapters.editors.changes import FileChanges

MARK = "Written by `aisquare agents connect`"
EDIT_TOOLS = ("edit", "write", "multiedit", "patch", "apply_patch")
# The second is Kilo's. It reports no exit code, so it proves no check.
SHELL_TOOLS = ("bash", "background_process")
_PROGRAM = re.compile(r'"program": \[("(?:[^"\\\n]|\\.)*+")')
_ONE_QUOTATION = re.compile(r'"((?:\\"(?!\Z)|[^"])*+)"')


class OpencodeAgent(Agent):
    name = executable = folder_name = "opencode"
    title = "opencode"
    folder_variable = "OPENCODE_CONFIG_DIR"
    project_folder_name = ".opencode"
    instructions_name = "AGENTS.md"
    abilities = EVERY_ABILITY
    was_run = has_hooks = True
    plugins_name = "plugins"
    # The first that exists gets the MCP server, or else the first.
    settings_names: tuple[str, ...] = ("opencode.json", "opencode.jsonc")

    def config_dir(self, named: str | None = None) -> Path:
        who = caller.current()
        if named or who.env.get(self.folder_variable):
            return super().config_dir(named)
        base = payloads.path(who.env.get("XDG_CONFIG_HOME", "")) or who.user_home() / ".config"
        return base / self.folder_name

    def files(self, target: Target) -> list[Path]:
        return [self._plugin(target), *self._settings(target)]

    def connect(self, target: Target, changes: FileChanges) -> None:
        changes.own(self._plugin(target), self._source(target), MARK)
        files = [changes.json(path, comments=True) for path in self._settings(target)]
        file = next((file for file in files if mcpentry.is_registered(file, "mcp")), files[0])
        entry = {
            "type": "local",
            "command": mcpentry.command(target),
            "environment": {mcpentry.CLIENT_VARIABLE: self.name},
        }
        mcpentry.register(changes, file, "mcp", entry)

    def disconnect(self, target: Target, changes: FileChanges) -> None:
        changes.disown(self._plugin(target), MARK)
        for path in self._settings(target):
            mcpentry.unregister(changes, changes.json(path, comments=True), "mcp")

    def status(self, target: Target) -> ConnectionStatus:
        for path in self._settings(target):
            # A file that the client cannot parse keeps it from starting, and is worth reporting.
            jsonfile.JsonFile.load(path, comments=True)
        plugin = self._plugin(target)
        source = textfiles.read(plugin).text if plugin.is_file() else ""
        if MARK not in source:
            return ConnectionStatus()
        named = _PROGRAM.search(source)
        program = named and string(payloads.fields(f'{{"name": {named[1]}}}'), "name")
        problems = commandlines.program_problems(program) if program else []
        if not problems and source.splitlines() != self._source(target).splitlines():
            problems.append("the plugin is not this version's")
        return ConnectionStatus(True, problems)

    def parse(self, hook: str, payload: dict[str, Any]) -> events.HookEvent:
        pid, folder = payload.get("pid"), payloads.path(string(payload, "directory"))
        happened = events.HookEvent(
            name=hook,
            agent=self.name,
            session_id=payloads.session_id(payload, "sessionID"),
            launch_folder=folder,
            client_pid=pid if type(pid) is int and 0 < pid < 2**31 else None,
            cause=text.one_line(string(payload, "source")[:32]),
            prompt=_prompt(payload),
            scripted=payload.get("attended") is False or has(payload, "argv"),
            closing_words=string(payload, "closingWords"),
            needs_person=hook == events.NOTIFICATION,
            message=_request(payload.get("about")) if hook == events.NOTIFICATION else "",
            attended=has(payload, "attended"),
            in_subagent=has(payload, "subagent"),
            **_tool_call(payload, folder),
        )
        if hook == events.STOP and (has(payload, "interrupted") or not happened.attended):
            return fallbacks.unheard(happened)
        return fallbacks.warning_afterwards(happened) if hook in events.AROUND_TOOL else happened

    def _plugin(self, target: Target) -> Path:
        return target.folder / self.plugins_name / "aisquare.js"

    def _settings(self, target: Target) -> list[Path]:
        paths = [target.folder / name for name in self.settings_names]
        return [path for path in paths if path.exists()] or paths[:1]

    def _source(self, target: Target) -> str:
        settings = {
            "client": self.name,
            "program": commandlines.program(target),
            "timeoutMs": commandlines.TIMEOUT_S * 1000,
        }
        template = Path(__file__).with_name("static").joinpath("plugin.js").read_text("utf-8")
        return template.replace("SETTINGS", json.dumps(settings), 1)


def _prompt(payload: dict[str, Any]) -> str:
    """Return what the user typed, without synthetic parts such as an attached file's content."""
    parts = [part for part in payloads.items(payload.get("parts")) if not has(part, "synthetic")]
    prompt = "\n".join(filter(None, (string(part, "text") for part in parts)))
    words = [word for word in payloads.items(payload.get("argv"))[:1000] if isinstance(word, str)]
    if words:
        return prompts.typed_text(_unquoted(prompt, words))
    # Under `run --attach` the arguments are in another process, but the session is marked.
    rules = payloads.items(payload.get("permission"))
    if any((string(r, "permission"), string(r, "action")) == ("question", "deny") for r in rules):
        quoted = _ONE_QUOTATION.fullmatch(prompt)
        prompt = quoted[1].replace('\\"', '"') if quoted else prompt
    return prompts.typed_text(prompt)


def _unquoted(prompt: str, words: list[str]) -> str:
    """Remove the quotes that `opencode run` puts around arguments, and keep any piped text."""
    done = ""
    for word in words:
        sent = '"' + word.replace('"', '\\"') + '"' if " " in word else word
        gap = prompt[len(sent) : len(sent) + 1]
        # The options among the arguments are not in the prompt.
        if word and prompt.startswith(sent) and gap in ("", " ", "\n"):
            done, prompt = done + word + gap, prompt[len(sent) + 1 :]
    return done + prompt


def _request(about: Any) -> str:
    if needed := string(about, "permission"):
        return f"It needs your permission to use {needed}"
    questions = payloads.items(payloads.fields(about).get("questions"))
    return next((string(one, "question") for one in questions), "It has a question for you")


def _tool_call(payload: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    tool, given = string(payload, "tool"), payload.get("args")
    if tool in EDIT_TOOLS:
        named = [string(given, "filePath"), *patches.files(string(given, "patchText"))]
        return {"folder": folder, "files": payloads.files(named, folder), "succeeded": True}
    if tool not in SHELL_TOOLS:
        return {"folder": folder}
    return {
        "folder": next(iter(payloads.files([string(given, "workdir")], folder)), folder),
        "command": string(given, "command"),
        "succeeded": payloads.succeeded(payload.get("exit")),
    }

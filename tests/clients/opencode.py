"""The real opencode and its fork Kilo, at the versions that package.json pins."""

import json
import subprocess
import threading
import urllib.request
from collections.abc import Callable, Sequence
from contextlib import suppress

from tests.clients import chat_wire, headless, installing, model, sandbox
from tests.clients.conversation import Conversation
from tests.clients.script import Step, tool
from tests.world import World, wait_until

PORT = 18_401
_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{model.URL}/v1", "apiKey": "not-a-real-key"},
    "models": {"script": {}},
}
_CONFIG = {"provider": {"local": _PROVIDER}, "model": "local/script", "share": "disabled"}
# Kilo asks before each command, and `run` has nobody to ask.
_CONFIG |= {"permission": {"bash": "allow"}}
_DOWNLOADS = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
_SETTINGS = {"CONFIG_CONTENT": json.dumps(_CONFIG), "TELEMETRY_LEVEL": "off"}
_SETTINGS |= {f"DISABLE_{download}": "1" for download in _DOWNLOADS}
PACKAGES = {"opencode": "opencode-ai", "kilo": "@kilocode/cli"}
ENV = {"npm_config_offline": "true"} | {
    f"{client.upper()}_{name}": value for client in PACKAGES for name, value in _SETTINGS.items()
}


def bash(command: str) -> Step:
    return tool("bash", {"command": command, "description": "A scripted command"})


def run_opencode(
    world: World, words: Sequence[str], script: list[Step], env: dict[str, str], client="opencode"
) -> Conversation:
    """Runs `opencode run WORDS` in the world's repository."""
    return headless.run(world, [_find(client), "run", *words], ENV | env, chat_wire, script)


def serve_opencode(
    world: World, play: Callable, script: list[Step], env: dict[str, str], client="opencode"
):
    """Gives the result of `play(world, server)`, which runs beside `opencode serve`.

    That is the server behind the terminal interface. `play` must be importable.
    """
    program, env = _find(client), headless.environment(world, ENV | env)
    return sandbox.call(_serve, program, world, play, script, env, timeout=600)


class Server:
    def __init__(self, scripted: model.ScriptedModel):
        self.turns = scripted.turns

    def ask(self, path: str, body: dict | None = None, timeout: float = 240):
        data = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{PORT}{path}", data, headers)
        with urllib.request.urlopen(request, timeout=timeout) as response:
            return json.loads(response.read() or "null")

    def say(self, session: str, text: str, **settings):
        body = {"parts": [{"type": "text", "text": text}], **settings}
        return self.ask(f"/session/{session}/message", body)

    def heard(self, turn: int) -> str:
        wait_until(lambda: len(self.turns) > turn, 120)
        return chat_wire.heard(self.turns[turn])

    def is_up(self) -> bool:
        with suppress(OSError):
            return bool(self.ask("/global/health", timeout=1))
        return False


def _serve(program: str, world: World, play: Callable, script: list[Step], env: dict[str, str]):
    scripted = model.ScriptedModel(chat_wire, script)
    threading.Thread(target=scripted.serve_forever, daemon=True).start()
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    subprocess.Popen([program, "serve", "--port", str(PORT)], cwd=world.repo, env=env, **quiet)
    server = Server(scripted)
    wait_until(server.is_up, 90)
    return play(world, server)


def _find(client: str) -> str:
    installing.require(client)
    return str(installing.find(PACKAGES[client], client))

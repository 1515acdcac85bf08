"""The real Codex, at the version that package.json pins."""

import json
import os
import re
import signal
import subprocess
import threading
import time

from aisquare_site.agents.adapters.clients import codex_grants
from aisquare_site.agents.adapters.config.hooktable import InstalledHook
from tests.clients import headless, installing, model, responses_wire
from tests.clients.script import Step, tool
from tests.terminal import ESCAPES, Terminal
from tests.world import wait_until

ENV = {"SCRIPTED_KEY": "not-a-real-key"}
SETTINGS = (
    'model_provider="scripted"',
    f'model_providers.scripted={{name="scripted",base_url="{model.URL}/v1",env_key="SCRIPTED_KEY"}}',
    "analytics.enabled=false",
    "check_for_update_on_startup=false",
    "features.plugins=false",
)
# Nobody is there to approve the hooks that a test has installed.
UNATTENDED = ("--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access")
# A test's home is under /tmp, which the sandbox would otherwise leave open.
SANDBOXED = (
    *("--dangerously-bypass-hook-trust", "--sandbox", "workspace-write"),
    *("-c", "sandbox_workspace_write.exclude_slash_tmp=true"),
)


def find_codex() -> str:
    installing.require("Codex")
    return str(installing.find("@openai/codex", "codex"))


def settings() -> list[str]:
    return [word for setting in SETTINGS for word in ("-c", setting)]


def run_codex(world, prompt, script, env=None, args=UNATTENDED):
    command = [find_codex(), "exec", *settings(), *args, prompt]
    return headless.run(world, command, ENV | (env or {}), responses_wire, script)


def shell(command: str, **options) -> Step:
    return tool("exec_command", {"cmd": command, "yield_time_ms": 30_000, **options})


def mcp(name: str, **arguments) -> Step:
    call = f"tools.mcp__aisquare__{name}({json.dumps(arguments)})"
    return Step(tool="functions.exec", text=f"text(await {call})")


def trust(world) -> None:
    """As a user who has trusted the repository and works without the sandbox."""
    config = world.home / ".codex/config.toml"
    project = f'[projects.{json.dumps(str(world.repo))}]\ntrust_level = "trusted"\n'
    lines = [*SETTINGS, 'sandbox_mode = "danger-full-access"', project, config.read_text()]
    config.write_text("\n".join(lines))


def approve_hooks(world) -> None:
    """As a user who has accepted Codex's review of our hooks."""
    hooks, config = world.home / ".codex/hooks.json", world.home / ".codex/config.toml"
    lines = [config.read_text()]
    for name, groups in json.loads(hooks.read_text())["hooks"].items():
        event = re.sub(r"(?<=.)(?=[A-Z])", "_", name).lower()
        for place, group in enumerate(groups):
            for index, entry in enumerate(group["hooks"]):
                hook = InstalledHook(name, [], group.get("matcher"), entry, [])
                lines.append(f'[hooks.state."{hooks}:{event}:{place}:{index}"]')
                lines.append(f'trusted_hash = "{codex_grants._fingerprint(event, hook)}"')
    config.write_text("\n".join(lines) + "\n")


def patch(*lines: str) -> Step:
    whole = "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
    return Step(tool="functions.exec", text=f"text(await tools.apply_patch({json.dumps(whole)}))")


class Interactive:
    """Codex on a pseudo-terminal, with its model. Use it only inside `sandbox.call`."""

    def __init__(self, command: list[str], folder, env: dict[str, str], script: list[Step]):
        import termios  # Windows has none, and must get far enough to skip.

        self.model = model.ScriptedModel(responses_wire, script)
        threading.Thread(target=self.model.serve_forever, daemon=True).start()
        ours, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (50, 160))
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        env = env | ENV | {"TERM": "xterm-256color"}
        process = subprocess.Popen(command, cwd=folder, env=env, start_new_session=True, **streams)
        self.terminal = Terminal(process, ours)

    @property
    def screen(self) -> str:
        return " ".join(ESCAPES.sub(" ", self.terminal.output).split())

    def approve_hooks(self, config) -> None:
        """It drops keys that come just after a dialog opens."""
        wait_until(lambda: "2. Trust all" in self.screen, 90)
        for _ in range(30):
            time.sleep(1)
            if "trusted_hash" in config.read_text():
                return
            self.terminal.type("2\r")

    def kill(self) -> None:
        os.killpg(self.terminal.process.pid, signal.SIGKILL)
        self.terminal.process.wait()

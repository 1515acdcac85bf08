"""One run of a client that takes a prompt and exits."""

import os
from pathlib import Path
from types import ModuleType

from tests.clients import installing, sandbox
from tests.clients.conversation import Conversation
from tests.clients.script import Step
from tests.outside import ENVIRON
from tests.world import World

TIMEOUT_S = 240


def environment(world: World, extra: dict[str, str]) -> dict[str, str]:
    if world.home == Path(ENVIRON.get("HOME", "/")).resolve():
        raise ValueError("The client rewrites files in its home. Give it a scratch folder.")
    (world.home / "tmp").mkdir(exist_ok=True)
    path = os.pathsep.join([world.env["PATH"], os.path.dirname(installing.program("node"))])
    # A login shell starts from the system's PATH.
    (world.home / ".profile").write_text(f"export PATH='{path}'\n")
    fixed = {"PATH": path, "SHELL": "/bin/bash", "TMPDIR": str(world.home / "tmp")}
    inherited = {name: world.env[name] for name in ("HOME", "LANG")}
    return inherited | fixed | extra


def run(
    world: World, command: list[str], env: dict[str, str], wire: ModuleType, script: list[Step]
) -> Conversation:
    """It must use up the script and succeed."""
    env = environment(world, env)
    got = sandbox.run(
        sandbox.Job(command, world.repo, env, wire.__name__, script, [], [], TIMEOUT_S)
    )
    told = {name: got[name] for name in ("exit_code", "unused", "stdout", "stderr")}
    assert got["exit_code"] == 0 and not got["unused"], told
    return Conversation(got["exit_code"], got["stdout"], got["stderr"], got["turns"], wire)

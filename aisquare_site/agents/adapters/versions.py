"""Finds a client's version, and says which of our features it is too old for. No hook uses this."""

import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from aisquare_site.agents.adapters import payloads
from aisquare_site.agents.adapters.base import Agent
from memory.core import caller, paths, textfiles
from memory.core.errors import AisquareError

ANSWER_S = 3
# A version manager's shim stays the same file when the client behind it changes.
KEPT_S = 3_600
_VERSION = re.compile(r"(?<![\d.])\d{1,6}\.\d{1,6}\.\d{1,6}")


class Requirements(NamedTuple):
    """How a client is updated, and for each version, the feature that needs it."""

    update: str
    features: dict[str, str]
    # Its npm package, whose manifest gives the version without starting the client.
    package: str = ""


# docs/agents.md gives the source of each version.
REQUIREMENTS = {
    "claude-code": Requirements(
        "run `claude update`",
        {
            "2.1.9": "rules and warnings before a tool call",
            "2.1.47": "recording how a turn ended",
            "2.1.132": "session identity",
            "2.1.163": "work at a stop",
            "2.1.269": "waking when idle",
        },
        "@anthropic-ai/claude-code",
    ),
    "cursor": Requirements(
        "choose Check for Updates in its menu", {"2.4.0": "the briefing, and tool hooks"}
    ),
    "codex": Requirements(
        "run `npm install -g @openai/codex@latest`, or `brew upgrade codex`",
        {
            "0.124.0": "hooks",
            "0.145.0": "giving tasks back at a session's end",
            "0.149.0": "waking when idle",
            "0.156.0": "`--no-daemon`, which a team uses",
        },
        "@openai/codex",
    ),
    "gemini": Requirements(
        "run `npm install -g @google/gemini-cli@latest`", {"0.26.0": "hooks"}, "@google/gemini-cli"
    ),
    "opencode": Requirements(
        "run `opencode upgrade`",
        {"1.3.6": "our plugin", "1.15.11": "giving tasks back at a session's end"},
        "opencode-ai",
    ),
    # It updates itself outside its npm package.
    "copilot": Requirements(
        "run `copilot update`",
        {
            "1.0.11": "the briefing",
            "1.0.29": "session identity",
            "1.0.51": "rules and messages after a tool call",
        },
    ),
}


def shortfalls(name: str, version: str) -> list[dict[str, str]]:
    """Return each feature that this version of a client lacks, with the version that has it."""
    features = REQUIREMENTS[name].features if version else {}
    return [
        {"feature": feature, "needs": needed}
        for needed, feature in features.items()
        if _numbers(version) < _numbers(needed)
    ]


def advice(agent: Agent, version: str) -> tuple[str, str]:
    """Return a sentence on what an old version lacks, and one on how to update it."""
    lacking = shortfalls(agent.name, version)
    features = "; ".join(f"{one['feature']} (needs {one['needs']})" for one in lacking)
    update = REQUIREMENTS[agent.name].update
    return f"{agent.title} {version} is too old for: {features}.", f"To update it, {update}."


def installed(agents: Iterable[Agent]) -> dict[str, str]:
    """Return the version of each client on PATH, or "" if it does not say in time."""
    who = caller.current()
    found, stamps, unasked = {}, {}, {}
    cached = _read_json(_cache())
    for agent in (one for one in agents if one.name in REQUIREMENTS):
        program = shutil.which(agent.executable, path=who.env.get("PATH", ""))
        name, file = agent.name, Path(program or "").resolve()
        # An AppImage opens its window, whatever its arguments.
        if not (program and os.path.isabs(program)) or file.suffix == ".AppImage":
            continue
        stamps[name] = [str(file), file.stat().st_mtime_ns, int(time.time() // KEPT_S)]
        if version := _in_manifest(file, REQUIREMENTS[name].package):
            found[name] = version
        elif payloads.fields(cached.get(name)).get("stamp") == stamps[name]:
            found[name] = _version_in(payloads.string(cached[name], "version"))
        else:
            unasked[name] = program
    if not unasked:
        return found
    who.require_own_process()
    with ThreadPoolExecutor() as pool:
        answers = pool.map(partial(_ask, who), unasked.values())
    for name, version in zip(unasked, answers, strict=True):
        found[name] = version
        # One that is too old is asked every time, so that its update is seen at once.
        if not shortfalls(name, version):
            cached[name] = {"stamp": stamps[name], "version": version}
    if paths.home().is_dir():
        with suppress(AisquareError, OSError):
            textfiles.write_atomic(_cache(), json.dumps(cached).encode())
    return found


def _in_manifest(file: Path, package: str) -> str:
    folder = next((up for up in file.parents if up.match(f"node_modules/{package}")), None)
    if not (package and folder):
        return ""
    return _version_in(payloads.string(_read_json(folder / "package.json"), "version"))


def _ask(who: caller.Caller, program: str) -> str:
    # Not a pipe, which a child of the program could hold open.
    with suppress(OSError), tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env=who.env,
            start_new_session=True,
        )
        try:
            process.wait(ANSWER_S)
        except subprocess.TimeoutExpired:
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
            process.wait()
        output.seek(0)
        failed = process.returncode > 0
        return "" if failed else _version_in(output.read(1_000).decode(errors="replace"))
    return ""


def _version_in(said: str) -> str:
    found = _VERSION.search(said)
    # A build from source calls itself 0.0.0.
    return found[0] if found and any(_numbers(found[0])) else ""


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def _read_json(file: Path) -> dict[str, Any]:
    with suppress(AisquareError):
        return payloads.fields(textfiles.read(file).text)
    return {}


def _cache() -> Path:
    return paths.home() / "client-versions.json"

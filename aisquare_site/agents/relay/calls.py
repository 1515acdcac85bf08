"""Starts a relay before a sandboxed shell call, and ends it afterwards. Hooks call this."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from aisquare_site.agents.adapters import clientprocess, denials
from aisquare_site.agents.hooks import events
from aisquare_site.agents.relay import patterns
from aisquare_site.agents.relay.server import Relay
from memory.core import caller, paths, sandboxes, textfiles
from memory.core.system import locks, processes

SWITCH = "AISQUARE_RELAY"


def is_wanted() -> bool:
    return caller.current().switch(SWITCH, default=True) and processes.can_hand_over_locks()


def sandbox_is_on(top: Path) -> bool:
    """Return whether one of Claude Code's settings files for this folder turns its sandbox on."""
    for file, _ in denials.claude_settings(top):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if json.loads(textfiles.decode_lossy(file.read_bytes()))["sandbox"]["enabled"] is True:
                return True
    return False


def follow(event: events.HookEvent, call_id: str) -> None:
    """Start a relay before a shell call. After the call, have it take no more requests."""
    if event.name == events.BEFORE_TOOL:
        _begin(event, call_id)
    else:
        with suppress(FileNotFoundError):
            os.truncate(_ticket(call_id), 0)


def _begin(event: events.HookEvent, call_id: str) -> None:
    """Start a relay if the call has harmless commands of ours and may be sandboxed."""
    allowed, who = patterns.in_line(event.command), caller.current()
    if not (allowed and call_id and event.folder and event.session_id and is_wanted()):
        return
    # The SDK passes its settings as an argument, and an organisation may send them from afar.
    # Once the client has used its sandbox, its hooks get the sandbox's temporary folder.
    if not (
        "CLAUDE_TMPDIR" in who.env
        or sandbox_is_on(event.launch_folder or event.folder)
        or clientprocess.was_given("claude", "--settings")
    ):
        return
    ticket = _ticket(call_id)
    _remove_abandoned(paths.private_folder(ticket.parent))
    lock = os.open(ticket, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if locks.try_lock(lock):
            inboxes = [str(folder / f"aisquare-{ticket.name}") for folder in _temporary_folders()]
            ticket.write_text(json.dumps(inboxes), "ascii")
            transcript = event.transcript_path
            size = os.path.getsize(transcript) if os.path.isfile(transcript) else 0
            relay = Relay(
                str(ticket), inboxes, allowed, str(event.folder), transcript, size, call_id
            )
            _spawn(event, relay, lock)
    finally:
        os.close(lock)


def _ticket(call_id: str) -> Path:
    name = hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:12]
    return paths.home() / "run" / f"relay-{name}"


def _remove_abandoned(folder: Path) -> None:
    for file in folder.glob("relay-*"):
        ticket = folder / file.name.partition(".")[0]
        if locks.is_abandoned(ticket) or not ticket.exists():
            file.unlink(missing_ok=True)


def _temporary_folders() -> list[Path]:
    """Return the folders that the client may give its sandbox as TMPDIR."""
    env = caller.current().env
    parents = filter(None, [env.get("CLAUDE_CODE_TMPDIR"), env.get("TMPDIR"), "/tmp"])
    folders = [env.get("CLAUDE_TMPDIR"), *(f"{up}/claude-{os.getuid()}" for up in parents)]
    return list(dict.fromkeys(map(Path, filter(None, [*folders, "/tmp/claude"]))))


def _spawn(event: events.HookEvent, relay: Relay, lock: int) -> None:
    # PYTHONPATH may name the project, whose files the sandbox can write.
    dropped = ("PYTHON", sandboxes.OF_CLAUDE_CODE)
    env = {key: value for key, value in caller.current().env.items() if not key.startswith(dropped)}
    env |= {"AISQUARE_HOME": str(paths.home()), "CLAUDE_CODE_SESSION_ID": event.session_id}
    if (root := str(Path(__file__).parents[3])) not in sys.path[1:]:
        env["PYTHONPATH"] = root
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", Relay.__module__, str(event.client_pid or 0)],
        cwd=paths.home(),
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[lock],
        **processes.detached(),
    )
    assert child.stdin
    with child.stdin:
        child.stdin.write(json.dumps(vars(relay)).encode())
    # The resident outlives many relays, and must leave no zombies.
    threading.Thread(target=child.wait, daemon=True).start()

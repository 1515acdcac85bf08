"""Finds, starts and stops servers, and sends a browser to one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlencode

from aisquare_site import LAUNCH
from aisquare_site.cli.resident import control as residents
from aisquare_site.server import registry, sockets
from aisquare_site.server.registry import RunningServer
from aisquare_site.server.site import anonymous
from aisquare_site.settings import deployment
from bus import envvars
from memory.accounts import loginlinks
from memory.core import caller, paths, storevars, text
from memory.core.errors import AisquareError
from memory.core.system import locks, processes
from memory.models import OWNER_ID, Project

START_WAIT_S = 90
IDLE_S = 3600
LOG_BYTES = 1 << 20
BROWSER_WAIT_S = 3
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
_BROWSE = "import webbrowser; raise SystemExit(not webbrowser.open(input()))"


@dataclass(frozen=True)
class OpenedBoard:
    server: RunningServer
    link: str
    started: bool


def open_board(
    project: Project,
    port: int | None = None,
    page: str = "/",
    progress: Callable[[str], None] = lambda _: None,
) -> OpenedBoard:
    """Return a login link to a server that has proved to be ours, starting one if none runs."""
    with locks.file_lock(paths.private_folder(registry.folder()) / "start.lock", START_WAIT_S):
        server = found = find(project, port)
        if server is None:
            progress("Starting the server…")
            server = _start(project, _port_to_take(port, progress))
    if not server.is_listening():
        message = (
            f"What listens at {server.url} did not prove to be your server, so it gets no link. "
            "Run `aisquare serve --stop`, then try again."
        )
        raise AisquareError("server_unavailable", message, server.url)
    if page == "/" and server.project_id != project.pk:
        page = f"/?project={project.pk}"
    return OpenedBoard(server, login_link(server.url, page), started=found is None)


def login_link(url: str, page: str = "/") -> str:
    query = {"code": loginlinks.issue(OWNER_ID)} | ({} if page == "/" else {"next": page})
    return f"{deployment.public_url() or url}/login?{urlencode(query, safe='/')}"


def find(project: Project, port: int | None = None) -> RunningServer | None:
    """Return a running server, if any.

    Any server can show any project, but one that was started in this project is preferred.
    """
    servers = [server for server in registry.running() if not port or server.port == port]
    return min(servers, key=lambda server: server.project_id != project.pk, default=None)


def stop(port: int | None = None) -> list[RunningServer]:
    servers = [server for server in registry.running() if not port or server.port == port]
    for server in [server for server in servers if not server.stop()]:
        message = f"The server at {server.url} did not stop. End process {server.pid} by hand."
        raise AisquareError("invalid_state", message, server.url)
    return servers


def background_words(server: RunningServer) -> list[str]:
    """Return a server's command line if `open` started it.

    Any other server belongs to a terminal or a service manager, and gets an empty list.
    """
    process = next(processes.lineage(server.pid_here or 0), None)
    return process.words if process and LAUNCH in " ".join(process.words) else []


def restart(server: RunningServer, words: list[str]) -> None:
    """Restart a server that `open` started, on the same port and under the same profile."""
    named = (word.partition("--profile=")[2] for word in words)
    who = replace(
        caller.current(), profile=next(filter(None, named), None), state=caller.CallState()
    )
    with locks.file_lock(registry.folder() / "start.lock", START_WAIT_S), caller.serving(who):
        stop(server.port)
        _start(Project(pk=server.project_id), server.port)


def show_in_browser(link: str) -> bool:
    """Open a link in the desktop's browser, and return whether that worked.

    Without a desktop nothing is opened, since a text browser would use up the link unseen.
    """
    env = caller.current().env
    if sys.platform not in ("darwin", "win32") and not any(map(env.get, DESKTOP_VARIABLES)):
        return False
    # Use a child with the caller's environment, since Django has changed ours, including TZ.
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _BROWSE],
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        opener.communicate(link.encode(), timeout=BROWSER_WAIT_S)
    except subprocess.TimeoutExpired:
        # Some browsers return only when they are closed.
        opener.returncode = 0
    return opener.returncode == 0


def log_file() -> Path:
    return registry.folder() / "server.log"


def _port_to_take(given: int | None, progress: Callable[[str], None]) -> int:
    port = sockets.wanted_port(given)
    if given is not None:
        sockets.listen(sockets.LOOPBACK, port).close()
    elif sockets.is_taken(sockets.LOOPBACK, port):
        progress(f"Another program is using port {port}, so a free one is taken.")
        return 0
    return port


def _start(project: Project, port: int) -> RunningServer:
    """Start a server in the background. With --quiet it makes no link, so none lands in its log."""
    who, log = caller.current(), log_file()
    if log.exists() and log.stat().st_size > LOG_BYTES:
        log.unlink()
    log.touch(0o600)
    before = registry.running()
    words = ["serve", "--quiet", f"--port={port}", f"--exit-when-idle={IDLE_S}"]
    words += [f"--profile={who.profile}"] if who.profile else []
    with log.open("ab") as output:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", LAUNCH, *words],
            cwd=registry.folder(),
            env=_environment(project),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **processes.detached(),
        )
    deadline = time.monotonic() + START_WAIT_S
    while child.poll() is None and time.monotonic() < deadline:
        for server in registry.running():
            # On Windows, a virtual environment's python starts the real one as its child.
            if server.pid == child.pid or (os.name == "nt" and server not in before):
                # It outlives us on purpose; this stops Popen from warning of that.
                child.returncode = 0
                return server
        time.sleep(0.05)
    child.kill()
    child.wait()
    last_line = text.one_line(log.read_text("utf-8", "replace").strip().rpartition("\n")[2])
    message = f"The server did not start: {last_line or 'it said nothing'} (see {log})."
    raise AisquareError("server_unavailable", message)


def _environment(project: Project) -> dict[str, str]:
    """Return a server's environment: our settings, without the caller's secrets or identity."""
    env = {
        name: value
        for name, value in anonymous(caller.current(), AISQUARE_PROJECT=project.pk).env.items()
        if name in residents.PASSED_ON or name.startswith("AISQUARE_")
    }
    env |= storevars.among(caller.current().env)
    if hub := envvars.hub():
        env["AISQUARE_TEAM_HUB"] = str(hub)
    root = str(Path(__file__).parents[2])
    return env if root in sys.path[1:] else env | {"PYTHONPATH": root}

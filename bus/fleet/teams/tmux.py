"""Runs a team's programs in the windows of a tmux server of its own. It never sends a key."""

import errno
import hashlib
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

from memory.core import caller, paths, pidfiles, text
from memory.core.errors import AisquareError

SESSION = "aisquare"
# Unix sockets have short names.
SOCKET_BYTES = 100
# Given a missing folder, tmux would start the program in another. It would also expand formats in
# the folder's name. The prompt comes from a file because tmux takes only 16 KB of arguments.
# Without TMUX, an agent's own tmux commands do not reach the team's server.
_STARTER = """
cd -- "$1" || exit 126
unset TMUX TMUX_PANE GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
file=$2
shift 2
if [ -n "$file" ]; then set -- "$@" "$(cat -- "$file" && rm -- "$file")"; fi
exec env "$@"
"""
# A tmux that is built with utempter misses some of its children's ends, until the next SIGCHLD.
_REMINDER = "while sleep 1 && kill -CHLD #{pid} 2>/dev/null; do :; done"
_OPTIONS = {
    "remain-on-exit": "on",
    "mouse": "on",
    "status-left": "",
    "status-right": "Ctrl-b n: next, Ctrl-b d: leave",
    "default-size": "160x48",
}


class TmuxPane(NamedTuple):
    """The pane of one of our programs. `ending` is "" while that runs."""

    id: str
    ending: str
    has_succeeded: bool


def require() -> None:
    if not shutil.which("tmux", path=caller.current().env.get("PATH", "")):
        fix = "Install it, as with `apt install tmux` or `brew install tmux`."
        if os.name == "nt":
            fix = "Windows has none: use WSL, or start each agent yourself with AISQUARE_ROLE set."
        raise AisquareError(
            "not_found", f"A team runs in tmux, which is not on PATH. {fix}", "tmux"
        )


def stem(bus_id: str) -> Path:
    """Return the path, without a suffix, of a team's socket and lock files."""
    key = hashlib.sha256(os.fsencode(f"{paths.home().resolve()} {bus_id}")).hexdigest()[:12]
    return pidfiles.folder() / f"team-{key}"


class TmuxServer:
    """The server of one bus's team.

    It inherits the environment of whoever starts it, so no secret is written down or passed as an
    argument. It reads no configuration, since a user's could close or restore windows.
    """

    def __init__(self, bus_id: str) -> None:
        # Imported late: `team status` and the other verbs seldom need it.
        import libtmux

        self.stem = stem(bus_id)
        self.socket = self.stem.with_suffix(".tmux")
        fits = len(os.fsencode(self.socket)) <= SOCKET_BYTES
        self.address = f"-S{self.socket}" if fits else f"-Laisquare-{self.stem.name}"
        self._server = libtmux.Server(
            socket_path=self.socket if fits else None,
            socket_name=None if fits else f"aisquare-{self.stem.name}",
            config_file=os.devnull,
        )

    def is_alive(self) -> bool:
        """Return whether the server runs. Raise if we may not ask it, as in a sandbox."""
        if not shutil.which("tmux"):
            return False
        asked = self._server.cmd("list-sessions")
        said = text.one_line(" ".join(asked.stderr))
        if any(os.strerror(code) in said for code in (errno.EPERM, errno.EACCES)):
            message = f"The team's tmux cannot be reached: {said}. Run this outside any sandbox."
            raise AisquareError("io_error", message)
        return asked.returncode == 0

    def panes(self) -> dict[str, TmuxPane]:
        """Return our panes by name. Those that a person has opened are left out."""
        shape = "#{@aisquare},#{pane_id},#{pane_dead_status},#{pane_dead_signal},"
        # Before 3.3, tmux names no signal.
        shape += "#{?#{&&:#{pane_dead},#{<:#{version},3.3}},#{pane_pid},}"
        found = {}
        for line in self._run(["list-panes", "-a", "-F", shape]) if self.is_alive() else []:
            name, pane, status, signal, dead_pid = line.split(",")
            is_killed = signal or (dead_pid and not psutil.pid_exists(int(dead_pid)))
            ending = f"exited with {status}" if status else "was killed" if is_killed else ""
            if name:
                found[name] = TmuxPane(pane, ending, status == "0")
        return found

    def run(
        self,
        name: str,
        folder: str,
        words: Sequence[str],
        env: Mapping[str, str],
        prompt: str = "",
        *,
        respawns: bool = False,
    ) -> None:
        """Run a program in the window `name`, in place of whatever runs there.

        `env` shows in the process list. `prompt` becomes the last argument. With `respawns`, tmux
        starts the program again whenever it ends.
        """
        paths.private_folder(self.stem.parent)
        file = self.stem.with_suffix(f".{name}.prompt")
        if prompt:
            file.write_text(prompt, "utf-8")
        settings = [f"{variable}={value}" for variable, value in env.items()]
        program = ["sh", "-c", _STARTER, "sh", folder, str(file) * bool(prompt), *settings, *words]
        if pane := self.panes().get(name):
            self._run(["respawn-pane", "-k", "-t", pane.id, *program])
            return
        window, new = f"{SESSION}:$", ["-d", "-n", name, "-c", "/", *program]
        if self.is_alive():
            steps = [["new-window", "-a", "-t", window, *new]]
        else:
            steps = [["set-option", "-g", *option] for option in _OPTIONS.items()]
            steps.append(["new-session", "-s", SESSION, *new])
            steps.append(["run-shell", "-b", _REMINDER])
        steps.append(["set-option", "-p", "-t", window, "@aisquare", name])
        if respawns:
            again = "run-shell 'sleep 1' ; respawn-pane"
            steps.append(["set-hook", "-p", "-t", window, "pane-died", again])
        self._run(*steps)

    def screen(self, pane: TmuxPane) -> str:
        """Return the text that a pane shows, without its empty lines."""
        # The notice that a pane is dead can push the only line off the screen.
        earlier = ["-S", "-5"] if pane.ending else []
        lines = self._run(["capture-pane", "-p", "-J", *earlier, "-t", pane.id])
        return "\n".join(
            line.rstrip() for line in lines if line.strip() and not line.startswith("Pane is dead")
        )

    def attach_command(self, pane: TmuxPane) -> list[str]:
        """Return the command that shows the pane. With -E, later agents keep the environment."""
        return ["tmux", self.address, "attach-session", "-E", "-t", pane.id]

    def kill(self) -> None:
        if self.is_alive():
            self._server.cmd("kill-server")
        for file in (self.socket, *Path(self.stem.parent).glob(f"{self.stem.name}.*.prompt")):
            file.unlink(missing_ok=True)

    def _run(self, *steps: Sequence[str]) -> list[str]:
        """Run tmux commands with nothing between them, and return their output."""
        words: list[str] = []
        for step in steps:
            # To tmux, any argument that ends in ";" ends the command.
            words += [";", *(f"{word[:-1]}\\;" if word.endswith(";") else word for word in step)]
        done = self._server.cmd(*words[1:])
        if done.returncode or done.stderr:
            said = text.one_line(" ".join(done.stderr))
            raise AisquareError("io_error", f"tmux failed: {said}. A team needs tmux 3.2 or later.")
        return done.stdout

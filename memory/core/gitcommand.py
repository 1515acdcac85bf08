"""Starts git, with a time limit and with nothing that a repository's config could make it run."""

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import IO

from memory.core import caller
from memory.core.errors import AisquareError
from memory.core.system import processes

# What git needs to run and to find the user's settings. None points it at another repository.
_PASSED_ON = (
    *("HOME", "USERPROFILE", "SYSTEMROOT", "TMPDIR", "LANG", "LC_ALL", "LD_LIBRARY_PATH"),
    *("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
    *("HOMEDRIVE", "HOMEPATH"),
)
# A hook or a file monitor may be a file of the tree, which an agent wrote.
_SAFE_OPTIONS = (
    "--no-optional-locks",
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
)


class GitFailed(AisquareError):
    def __init__(self, message: str) -> None:
        super().__init__("git_failed", message)


def environment(*, user_settings: bool = True) -> dict[str, str]:
    """Return the few of the caller's variables that git gets. It fetches nothing under them."""
    given = caller.current().env
    env = {name: given[name] for name in _PASSED_ON if user_settings and name in given}
    return env | {"PATH": given.get("PATH", os.defpath), "GIT_NO_LAZY_FETCH": "1"}


def output(
    folder: Path | None,
    *words: str,
    timeout: float,
    options: Sequence[str] = (),
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    stdout: IO[bytes] | None = None,
) -> bytes:
    """Run `git OPTIONS WORDS` safely and return what it prints, or write that to `stdout`.

    Raise GitFailed if git is missing, fails or takes over `timeout` seconds.
    """
    arguments = [*_SAFE_OPTIONS, *options, *words]
    try:
        done = run(
            arguments, env or environment(), timeout=timeout, cwd=folder, stdin=stdin, stdout=stdout
        )
    except subprocess.TimeoutExpired:
        why = f"It took over {timeout:g} seconds."
    except (OSError, ValueError) as problem:
        why = f"It cannot be run ({problem}). Check that git is on PATH."
    else:
        if done.returncode == 0:
            return done.stdout or b""
        why = " ".join(done.stderr.decode(errors="replace").split())[-300:]
    raise GitFailed(f"git {words[0]} failed in {folder}. {why}")


def run(
    arguments: Sequence[str | Path],
    env: Mapping[str, str],
    *,
    timeout: float,
    cwd: Path | None = None,
    stdin: bytes = b"",
    stdout: IO[bytes] | None = None,
    takes_locks: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """Run git with exactly these arguments and variables. Raise what `subprocess.run` would.

    A git that is killed leaves its locks behind. So with `takes_locks` it gets a session of its
    own, where it finishes even if we are killed, and at the time limit it is only asked to stop.
    """
    _require_usual_program(env)
    with subprocess.Popen(
        [executable(env), *arguments],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=stdout or subprocess.PIPE,
        stderr=subprocess.PIPE,
        **(processes.detached() if takes_locks else {}),
    ) as process:
        try:
            out, err = process.communicate(stdin, timeout)
        finally:
            if takes_locks:
                process.terminate()
            else:
                process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def executable(env: Mapping[str, str]) -> str:
    """Name the program. For a bare name, Windows would first run a `git.exe` in the repository."""
    if os.name != "nt":
        return "git"
    for folder in filter(os.path.isabs, env.get("PATH", "").split(os.pathsep)):
        for name in ("git.exe", "git"):
            if os.path.isfile(program := os.path.join(folder, name)):
                return program
    raise FileNotFoundError("there is no git.exe")


def _require_usual_program(env: Mapping[str, str]) -> None:
    """Leave the resident if the caller's variables choose another git than the resident's own.

    The resident would run it with rights that a sandboxed caller lacks.
    """
    who = caller.current()
    if who.in_resident and _program(env) != _program(os.environ):
        who.require_own_process()


def _program(env: Mapping[str, str]) -> tuple[str | None, ...]:
    path = env.get("PATH", os.defpath)
    found, folders = shutil.which("git", path=path), path.split(os.pathsep)
    # A relative folder is searched from where git starts, and not from here.
    before = takewhile(lambda one: not found or Path(one) != Path(found).parent, folders)
    return found, env.get("LD_LIBRARY_PATH"), *(one for one in before if not os.path.isabs(one))

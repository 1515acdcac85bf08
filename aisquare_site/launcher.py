"""Runs a command line, in the resident process if one answers and otherwise in this process.

`aisquare`, `asq`, `manage.py` and `hookstart.py` all start here. A call that the resident answers
runs only this file and `cli/resident/client.py`. To keep it fast, both import only built-in modules
at first, even in place of `os`.
"""

import sys
import time

if sys.platform == "win32":
    import os as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Shorter than the timeout that `agents connect` writes, so a slow hook exits 0 before the client
# kills it.
HOOK_DEADLINE_S = 15
HOOK_INPUT_WAIT_S = 2
# A hook this slow starts the resident early, since on an overloaded machine it may never reach its
# end, where it normally does so.
SLOW_HOOK_S = 5
INPUT_BYTES = 32 << 20
# The exit code with which `hook wait` wakes its session. It is not 2, which a failure could return
# by accident.
WAKE = 75
FLAGS_WITH_VALUE = ("--profile",)
# Read before any slow import, because a process whose parent dies gets a new parent id.
# On Windows it does not.
FIRST_PARENT = 0 if sys.platform == "win32" else system.getppid()


def main(with_django_commands: bool = False) -> int:
    """Run the command in `sys.argv` and return its exit code. A failing hook still returns 0."""
    if not sys.flags.isolated:
        _distrust_pythonpath()
    if sys.stdout is None:
        from os import devnull

        sys.stdout = open(devnull, "w", encoding="utf-8")  # noqa: SIM115
    argv = sys.argv[1:]
    name, words = split_command(argv)
    if name != "hook" or "-h" in words or "--help" in words:
        try:
            return _run(name, words, None, with_django_commands)
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:
            _drop_stdout()
            return 0
        except OSError as problem:
            _drop_stdout()
            sys.stderr.write(f"error: {problem}. The output is lost, but changes may be saved.\n")
            return 1
    try:
        if _run(name, words, _hook_input(), with_django_commands) == WAKE:
            # A project's hook line maps WAKE to 2 in the shell, because a teammate's older
            # `aisquare` exits 2 on a usage error.
            return WAKE if "--project" in words else 2
    except BaseException:
        _drop_stdout()
    # Any other code may block the user's prompt.
    return 0


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """Return the command's name and all the other words. Global flags may precede the name."""
    position = 0
    while position < len(argv) and argv[position].startswith("-"):
        position += 2 if argv[position] in FLAGS_WITH_VALUE else 1
    if position >= len(argv):
        return "", argv
    return argv[position], argv[:position] + argv[position + 1 :]


def read_stdin() -> bytes:
    return sys.stdin.buffer.read(INPUT_BYTES + 1) if sys.stdin else b""


def _run(name: str, words: list[str], stdin: bytes | None, with_django_commands: bool) -> int:
    """Try the resident, then fall back to loading Django here.

    Each import comes just before its use, because a call that the resident answers needs few.
    """
    from aisquare_site.cli.resident import client

    if with_django_commands and name:
        from aisquare_site.cli import catalog

        if not catalog.is_ours(name):
            name, words = "manage", [name, *words]
    call, started = client.CommandCall(name, words, stdin), time.monotonic()
    is_sandboxed = name != "hook" and "SANDBOX_RUNTIME" in client.environment()
    if is_sandboxed:
        from aisquare_site.cli import relayed

        if (code := relayed.run(call, read_stdin)) is not None:
            return code
    if (code := call.try_resident(read_stdin)) is not None:
        # The answer is flushed, and tearing Python down would take a tenth of the call.
        system._exit(code)
    if sys.flags.no_site:
        import site

        # `hookstart.py` runs without it, and from here on we need the installed libraries.
        site.main()
    if name == "hook" and "wait" not in words:
        _after(HOOK_DEADLINE_S - (time.monotonic() - started), lambda: system._exit(0))
        if call.missing:
            _after(SLOW_HOOK_S, _start_resident)
        import gc

        # Importing makes little garbage, and the process ends soon.
        gc.disable()

    from aisquare_site.cli import inprocess

    code = inprocess.run(call)
    # A resident that was started in a sandbox would serve everyone with the sandbox's rights.
    if call.missing and not is_sandboxed:
        _start_resident()
    if name == "hook" and code == 0:
        # Skip the interpreter's shutdown: the agent is waiting, and Django is slow to tear down.
        sys.stderr.flush()
        system._exit(0)
    return code


def _start_resident() -> None:
    from aisquare_site.cli.resident import control
    from memory.store import location

    # Start none for an unreachable database, or each mistyped URL would leave a process behind.
    if not location.was_out_of_reach():
        control.start()


def _distrust_pythonpath() -> None:
    """Move PYTHONPATH's folders to the end of `sys.path`, and drop the current folder.

    We run inside other people's repositories, whose `memory.py` or `json.py` must not shadow ours.
    """
    import os

    if not (inherited := os.environ.get("PYTHONPATH")):
        return
    try:
        here = os.getcwd()
        named = {os.path.abspath(folder) for folder in inherited.split(os.pathsep)}
    except OSError:
        here, named = "", set(inherited.split(os.pathsep))
    ours = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    named.discard(ours)
    # Kept as a last resort, since some installers find a program's libraries this way.
    last = [folder for folder in sys.path if folder in named and folder != here]
    sys.path[:] = [folder for folder in sys.path if folder not in named] + last


def _hook_input() -> bytes:
    """Read a hook's payload from stdin, without hanging if the client never closes the pipe."""
    if sys.platform == "win32":
        return read_stdin()
    import select

    chunks, size = [], 0
    try:
        while size <= INPUT_BYTES and select.select([0], [], [], HOOK_INPUT_WAIT_S)[0]:
            if not (chunk := system.read(0, 1 << 16)):
                break
            chunks.append(chunk)
            size += len(chunk)
    except OSError:
        pass
    return b"".join(chunks)


def _after(seconds: float, action: "Callable[[], None]") -> None:
    import threading

    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _drop_stdout() -> None:
    """Point stdout at the null device, so Python's final flush cannot fail with exit code 120."""
    import os

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

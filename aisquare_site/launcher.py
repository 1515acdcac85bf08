"""Runs a command line: in the resident if one answers, or else in this process.

`aisquare`, `asq`, `manage.py` and `hookstart.py` all start here.

A warm call runs only this file and `resident/client.py`, so both import nothing that Python has
not loaded already, but for two built-in modules.
"""

import os
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Below the timeout that `agents connect` writes, so that a hook ends by itself, with 0.
HOOK_DEADLINE_S = 15
HOOK_INPUT_WAIT_S = 2
# On an overloaded machine a hook may never reach its end, where it would start the resident.
SLOW_HOOK_S = 5
INPUT_BYTES = 32 << 20
# What `hook wait` returns to wake its session. Not 2, which a failure could give by accident.
WAKE = 75
FLAGS_WITH_VALUE = ("--profile",)
# Read before anything slow is loaded: a process whose parent dies is given another.
FIRST_PARENT = os.getppid()


def main(with_django_commands: bool = False) -> int:
    _distrust_pythonpath()
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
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
            # A project's hook turns it into 2 itself, since an older `aisquare` gives 2 for usage.
            return WAKE if "--project" in words else 2
    except BaseException:
        _drop_stdout()
    # Any other code may block the user's prompt.
    return 0


def split_command(argv: list[str]) -> tuple[str, list[str]]:
    """The command's name, and all other words: global flags may stand before it."""
    position = 0
    while position < len(argv) and argv[position].startswith("-"):
        position += 2 if argv[position] in FLAGS_WITH_VALUE else 1
    if position >= len(argv):
        return "", argv
    return argv[position], argv[:position] + argv[position + 1 :]


def read_stdin() -> bytes:
    return sys.stdin.buffer.read(INPUT_BYTES + 1) if sys.stdin else b""


def _run(name: str, words: list[str], stdin: bytes | None, with_django_commands: bool) -> int:
    from aisquare_site.cli.resident import client

    call, started = client.CommandCall(name, words, stdin), time.monotonic()
    if (code := call.try_resident(read_stdin)) is not None:
        # The answer is flushed, and tearing Python down would take a tenth of the call.
        os._exit(code)
    if sys.flags.no_site:
        import site

        # `hookstart.py` runs without it, and from here on we need the installed libraries.
        site.main()
    if name == "hook" and "wait" not in words:
        _after(HOOK_DEADLINE_S - (time.monotonic() - started), lambda: os._exit(0))
        if call.missing:
            _after(SLOW_HOOK_S, _start_resident)

    from aisquare_site.cli import startup

    code = startup.run(call, with_django_commands)
    if call.missing:
        _start_resident()
    if name == "hook" and code == 0:
        # As above: the agent is waiting, and Django takes long to tear down.
        sys.stderr.flush()
        os._exit(0)
    return code


def _start_resident() -> None:
    from aisquare_site.cli.resident import control
    from memory.store import location

    # Or each mistyped address would leave a process behind.
    if not location.was_out_of_reach():
        control.start()


def _distrust_pythonpath() -> None:
    """We run inside other people's repositories, whose `memory.py` or `json.py` is not ours."""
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
    """A hook's payload. A client that never closes the pipe does not hold us up."""
    if sys.platform == "win32":
        return read_stdin()
    import select

    chunks, size = [], 0
    try:
        while size <= INPUT_BYTES and select.select([0], [], [], HOOK_INPUT_WAIT_S)[0]:
            if not (chunk := os.read(0, 1 << 16)):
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
    """Otherwise Python fails once more, with exit code 120, as it flushes on the way out."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

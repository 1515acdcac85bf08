"""The launcher's side of a call to the resident, and the wire format that both sides use.

Only built-in modules are imported: `socket`, `json` or `re` would each cost more than the call, and
`os` adds a tenth to a warm hook. `posix` is the module that `os` wraps.
"""

import _socket
import marshal
import sys

if sys.platform == "win32":
    import os as system
else:
    import posix as system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# These must not wait for a resident that hangs, so it is asked only for their help.
INDEPENDENT = ("resident", "doctor", "upgrade", "uninstall", "serve", "worker", "manage")
HOOK_PATIENCE_S = 1.5
COMMAND_PATIENCE_S = 10
# sockaddr_un holds 104 bytes on macOS and 108 on Linux.
LONGEST_ADDRESS = 100

ANSWER, DECLINED, WANTS_STDIN = range(3)


class CommandCall:
    """One command line, and what the launcher learned by offering it to the resident."""

    def __init__(self, name: str, words: list[str], stdin: bytes | None) -> None:
        self.name, self.words, self.stdin = name, words, stdin
        self.id = ""
        # Set while the resident may have acted on the call without our knowing.
        self.unanswered_id = ""
        self.missing = False

    def try_resident(self, read_stdin: "Callable[[], bytes]") -> int | None:
        """Run the call in the resident and return its exit code, or None if it must run here."""
        if (self.name in INDEPENDENT and not {"-h", "--help"} & {*self.words}) or not is_wanted():
            return None
        self.id = system.urandom(16).hex()
        reply = self._ask()
        if reply[0] == WANTS_STDIN:
            self.stdin = read_stdin()
            reply = self._ask()
        if reply[0] != ANSWER:
            return None
        _write(1, reply[2])
        _write(2, reply[3])
        return int(reply[1])

    def _ask(self) -> "tuple[Any, ...]":
        try:
            connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        except OSError:
            # A sandbox may refuse Unix sockets altogether.
            return (DECLINED,)
        connection.settimeout(HOOK_PATIENCE_S if self.name == "hook" else COMMAND_PATIENCE_S)
        try:
            request = self._request()
            try:
                connect(connection, stem() + ".sock")
            except (FileNotFoundError, ConnectionRefusedError):
                self.missing = True
                raise
            self.unanswered_id = request["id"]
            send(connection, request)
            reply: tuple[Any, ...] = receive(connection)
            self.unanswered_id = ""
            return reply
        except TimeoutError:
            # Remove the socket so that later callers do not wait too. A resident that was only slow
            # recreates it.
            try:  # noqa: SIM105
                system.unlink(stem() + ".sock")
            except OSError:
                pass
            return (DECLINED,)
        except (OSError, EOFError, ValueError):
            return (DECLINED,)
        finally:
            connection.close()

    def _request(self) -> "dict[str, Any]":
        here, on_terminal = system.stat("."), system.isatty(1)
        try:
            pid_namespace = system.readlink("/proc/self/ns/pid")
        except OSError:
            pid_namespace = "-"
        return {
            "pid_namespace": pid_namespace,
            "parent_pid": system.getppid(),
            "program": sys.argv[0],
            "id": self.id,
            "name": self.name,
            "words": self.words,
            "stdin": self.stdin,
            "env": environment(),
            "cwd": system.getcwd(),
            "cwd_inode": (here.st_dev, here.st_ino),
            "stdin_is_terminal": system.isatty(0),
            "stdout_is_terminal": on_terminal,
            "columns": on_terminal and system.get_terminal_size(1).columns,
        }


def is_wanted() -> bool:
    """Return whether this platform supports a resident and AISQUARE_RESIDENT allows one."""
    switched_off = environment().get("AISQUARE_RESIDENT", "").strip().lower() in (
        *("0", "false", "no", "off"),
    )
    return hasattr(_socket, "AF_UNIX") and hasattr(system, "geteuid") and not switched_off


def environment() -> dict[str, str]:
    """Return a copy of `os.environ`."""
    if sys.platform == "win32":
        return dict(system.environ)
    how = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()
    return {name.decode(*how): value.decode(*how) for name, value in system.environ.items()}


def home() -> str:
    """Return the home's absolute path. Only one that is not written plainly needs `os`."""
    env = environment()
    written = env.get("AISQUARE_HOME") or f"{env.get('HOME', '~')}/.aisquare"
    root, *names = written.split("/")
    if sys.platform != "win32" and not root and {"", ".", ".."}.isdisjoint(names):
        return written
    from os import path

    return path.abspath(path.expanduser(env.get("AISQUARE_HOME") or "~/.aisquare"))


def stem() -> str:
    """Return the path, without a suffix, of this installation's socket and lock file.

    The name depends on this file's inode and time, so each installation has its own resident.
    """
    code = system.stat(__file__)
    name = f"{sys.hexversion >> 16:x}-{code.st_ino:x}-{code.st_mtime_ns % 2**32:x}"
    return f"{home()}/run/{name}{_database_mark()}"


def _database_mark() -> str:
    """Return a suffix that gives each database its own resident.

    The resident also compares the variables, so two databases with one suffix only lose speed.
    """
    if "AISQUARE_DATABASE_URL" not in (env := environment()):
        return ""
    # Only now, since most calls use SQLite and every import slows a warm call.
    from memory.core import storevars

    chosen = storevars.among(env)
    return f"-{int.from_bytes(ascii(chosen).encode()) % 1_000_003:x}" if chosen else ""


def connect(connection: _socket.socket, address: str) -> None:
    """Connect to the socket, after checking that no other user can write to its folder."""
    folder, _, name = address.rpartition("/")
    # The call carries the caller's environment, which no other user may see.
    private = system.stat(folder)
    if private.st_uid != system.geteuid() or private.st_mode & 0o022:
        raise PermissionError(folder)
    if len(address.encode(errors="surrogateescape")) <= LONGEST_ADDRESS:
        connection.connect(address)
        return
    back = system.open(".", system.O_RDONLY)
    try:
        system.chdir(folder)
        connection.connect(name)
    finally:
        system.fchdir(back)
        system.close(back)


def send(connection: _socket.socket, message: "Any") -> None:
    body = marshal.dumps(message)
    connection.sendall(len(body).to_bytes(4) + body)


def receive(connection: _socket.socket) -> "Any":
    data = bytearray()
    while len(data) < 4 or len(data) < 4 + int.from_bytes(data[:4]):
        if not (chunk := connection.recv(1 << 16)):
            raise EOFError
        data += chunk
    return marshal.loads(data[4:])


def _write(descriptor: int, data: bytes) -> None:
    stream = sys.stdout if descriptor == 1 else sys.stderr
    if data and stream:
        stream.buffer.write(data)
        stream.buffer.flush()

"""Makes this Python look like Windows' to our own modules. Libraries see the real system."""

import builtins
import fcntl
import importlib
import os
import subprocess
import sys
import types
import warnings

OURS = ("aisquare_site", "bus", "memory", "snapshots")
UNIX_MODULES = ("fcntl", "grp", "posix", "pty", "pwd", "readline", "resource", "termios", "tty")
UNIX_NAMES = {
    "os": """chown fchdir fchmod fchown fork getegid geteuid getgid getloadavg getpgid getuid killpg
        mkfifo nice openpty pread sched_getaffinity setsid statvfs sysconf uname wait4 WNOHANG
        O_CLOEXEC O_DIRECTORY O_NOCTTY O_NOFOLLOW O_NONBLOCK""",
    "signal": "alarm pthread_sigmask setitimer SIGALRM SIGHUP SIGKILL SIGPIPE SIGSTOP SIGUSR1",
    "socket": "AF_UNIX MSG_DONTWAIT SO_PEERCRED SO_REUSEPORT",
    "_socket": "AF_UNIX",
    "select": "epoll poll select",
    "time": "tzset",
}


class View(types.ModuleType):
    def __init__(self, module, **replaced):
        super().__init__(module.__name__)
        vars(self).update(replaced, _module=module)

    def __getattr__(self, name):
        if name in UNIX_NAMES.get(self.__name__, "").split():
            raise AttributeError(f"{self.__name__}.{name} exists only on Unix")
        return getattr(self._module, name)


class Popen(subprocess.Popen):
    def __init__(self, *args, **options):
        assert not options.get("pass_fds") and not options.get("preexec_fn")
        super().__init__(*args, **options)


def kill(pid, signum):
    assert signum, "On Windows this ends the process."
    os.kill(pid, 9)


def readlink(path):
    if str(path).startswith("/proc"):
        raise FileNotFoundError(path)
    return os.readlink(path)


def locking(descriptor, mode, length):
    assert os.lseek(descriptor, 0, os.SEEK_CUR), "Nobody else could read the file."
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise PermissionError from None


def import_module(name, package=None):
    return _special(name) or importlib.import_module(name, package)


REPLACED = {
    "os": {"name": "nt", "kill": kill, "readlink": readlink},
    "sys": {"platform": "win32"},
    "subprocess": {"Popen": Popen},
    "importlib": {"import_module": import_module},
}


def _special(name):
    if name in UNIX_MODULES:
        raise ModuleNotFoundError(name)
    return types.SimpleNamespace(locking=locking, LK_NBLCK=2) if name == "msvcrt" else None


def _import(name, globals=None, locals=None, fromlist=(), level=0, real=builtins.__import__):
    names = globals or {}
    if (names.get("__package__") or "").partition(".")[0] not in OURS:
        return real(name, globals, locals, fromlist, level)
    module = _special(name) or real(name, globals, locals, fromlist, level)
    is_changed = name in UNIX_NAMES or name in REPLACED
    return View(module, **REPLACED.get(name, {})) if is_changed else module


def _audit(event, args):
    if event == "os.symlink":
        raise PermissionError("Links need a privilege.")
    if event == "open" and str(args[0]).startswith("/proc/"):
        raise FileNotFoundError(args[0])
    if event in ("os.rename", "os.remove") and ".aisquare" in str(args[0]):
        held = {os.path.realpath(f"/proc/self/fd/{n}") for n in os.listdir("/proc/self/fd")}
        if os.path.realpath(args[0]) in held:
            raise PermissionError(f"{args[0]} is open.")


builtins.__import__ = _import
sys.addaudithook(_audit)
warnings.filterwarnings("error", category=EncodingWarning, module="|".join(OURS))

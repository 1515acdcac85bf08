"""Logs errors in hooks, which must never fail visibly, for the next session and `doctor`."""

import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memory.core import caller, frames, paths, text
from memory.core.redaction import redact
from memory.store import failures

LOG_BYTES = 256_000
RECENT_S = 86_400


def log_file() -> Path:
    return paths.home() / "log" / "hooks.log"


@contextmanager
def recorded(hook: str) -> Iterator[None]:
    """Log any exception in the block and carry on. Use it for a hook's optional parts."""
    try:
        yield
    except Exception as problem:
        record(hook, problem)


def record(hook: str, problem: BaseException) -> str:
    """Log an exception, and return it as one redacted line."""
    # Retry in the caller's own process, where the error may not happen.
    if caller.current().in_resident:
        raise caller.NeedsOwnProcess
    error = failures.explain(problem)
    line = text.one_line(redact(error.message[:2_000]))
    frames = traceback.format_tb(problem.__traceback__) if error.code == "internal_error" else []
    with suppress(Exception):
        log = log_file()
        paths.private_folder(log.parent)
        if log.exists() and log.stat().st_size > LOG_BYTES:
            log.replace(log.with_suffix(".log.1"))
        log.touch(0o600)
        with log.open("a", encoding="utf-8") as file:
            moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
            file.write(f"{''.join(frames)}{moment} {hook}: {line}\n")
        _unreported().touch(0o600)
    return line


def latest() -> str:
    """Return the last logged fault, if it happened in the last day."""
    with suppress(OSError, IndexError):
        if time.time() - log_file().stat().st_mtime < RECENT_S:
            return log_file().read_text("utf-8", "replace").splitlines()[-1]
    return ""


def warning(fault: str) -> str:
    return (
        f"aisquare warning: {frames.inline(fault, 400)} "
        "Tell the user once that `aisquare doctor` explains this."
    )


def pending_warning() -> str:
    """Return a warning about the latest fault, unless a session has already been told."""
    fault = latest() if _unreported().exists() else ""
    return warning(f"a hook failed at {fault}") if fault else ""


def mark_reported() -> None:
    with suppress(Exception):
        _unreported().unlink()


def _unreported() -> Path:
    return paths.home() / "log" / "unreported"

"""Runs the `aisquare` command for the Python client.

A separate process keeps our Django, and our `memory` and `bus` packages, apart from the caller's.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

# Our own folder goes first, since the caller's path may hold packages that are named like ours.
_LAUNCH = (
    "import sys; sys.path.insert(0, sys.argv.pop(1));"
    " from aisquare_site.launcher import main; sys.exit(main())"
)


class AisquareError(Exception):
    """Any failure. `code` is stable, `message` names the cause and the fix."""

    def __init__(self, code: str, message: str, ref: str | None = None) -> None:
        super().__init__(code, message, ref)
        self.code, self.message, self.ref = code, message, ref

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Command:
    program: Sequence[str]
    folder: str
    variables: Mapping[str, str]
    timeout: float

    def run(self, name: str, *words: str, stdin: str = "", **options: object) -> Any:
        """Run a command and return its parsed JSON. No word or option can pass for a flag."""
        flags = [flag for option, value in options.items() for flag in _flags(option, value)]
        line = [*self.program, *name.split(), "--json", *flags, *(["--", *words] if words else [])]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("DJANGO_")}
        try:
            done = subprocess.run(
                line,
                input=stdin.encode(errors="replace"),
                capture_output=True,
                cwd=self.folder,
                env=inherited | dict(self.variables),
                timeout=self.timeout,
            )
        except subprocess.TimeoutExpired:
            message = f"`{name}` took over {self.timeout:g} s. A write may still have been saved."
            raise AisquareError("timeout", message) from None
        except ValueError as problem:
            raise AisquareError("invalid_value", f"`{name}` cannot take that: {problem}.") from None
        except OSError as problem:
            raise AisquareError("unavailable", f"Cannot run `{name}`: {problem}.") from None
        return _answer(done)


def installed_here() -> list[str]:
    """Return the words that run this installation's launcher."""
    python = Path(sys.executable or "")
    # Under uWSGI and mod_wsgi, `sys.executable` is the server.
    if not python.name.lower().startswith(("python", "pypy")):
        python = Path(sys.exec_prefix, "bin", "python3")
    return [str(python), "-P", "-c", _LAUNCH, str(Path(__file__).resolve().parents[2])]


def _flags(option: str, value: object) -> list[str]:
    flag = "--" + option.replace("_", "-")
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, datetime):
        value = value.astimezone().isoformat()
    elif isinstance(value, timedelta):
        value = (datetime.now().astimezone() - value).isoformat()
    return [f"{flag}={one}" for one in (value if isinstance(value, list) else [value])]


def _answer(done: "subprocess.CompletedProcess[bytes]") -> Any:
    try:
        answer = json.loads(done.stdout)
    except ValueError:
        answer = None
    else:
        if done.returncode == 0:
            return answer
    if isinstance(answer, dict) and "error" in answer:
        raise AisquareError(answer["error"], answer["message"], answer.get("ref"))
    said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    raise AisquareError("unavailable", f"aisquare gave no answer (exit {done.returncode}). {said}")

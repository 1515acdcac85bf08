"""Both tools as a user has them: a wheel in a clean virtual environment, with bytecode compiled.

A development environment would flatter us, since its `.pth` files double a bare Python's start.
"""

import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from tests import outside

CACHE = outside.CHECKOUT / ".cache/bench"
PEER = "aisquare-cli==0.2.0"


@cache
def ours(extra=""):
    """The `aisquare` of a wheel built from this checkout, with the extra if one is named."""
    name = f"ours-{extra}" if extra else "ours"
    with tempfile.TemporaryDirectory() as scratch:
        wheel = _build(Path(scratch))
        _install(name, "--force-reinstall", "--no-deps", wheel)
        return _install(name, f"{wheel}[{extra}]" if extra else wheel)


@cache
def peer():
    return _install("peer", PEER)


def _build(scratch):
    """Builds from a copy, so that no earlier build's files get into the wheel."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=outside.CHECKOUT, text=True).split("\0"):
        if (outside.CHECKOUT / name).is_file() and not name.startswith(("tests/", "docs/")):
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(outside.CHECKOUT / name, scratch / name)
    build = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*build, "."], cwd=scratch, check=True)
    return next(scratch.glob("*.whl"))


def _install(name, *requirements):
    """As pipx would: into an environment that has neither pip nor setuptools."""
    venv = CACHE / name
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", "--compile", *requirements], check=True)
    return venv / "bin/aisquare"

"""Real clients, each installed on first use at the version that package.json pins."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.clients import sandbox
from tests.outside import CHECKOUT, ENVIRON

_MANIFEST = Path(__file__).with_name("package.json")
_CACHE = CHECKOUT / ".cache" / "clients"


def require(title: str, *programs: str) -> None:
    """Skips the test where the client cannot run, or fails it if the run insists on clients."""
    if not (program("node") and program("npm")):
        reason = f"{title} is installed with Node and npm, which are not on PATH"
    elif not all(map(program, programs)):
        reason = f"{title} needs {' and '.join(programs)} on PATH"
    elif sandbox.unshare_command() is None:
        reason = f"{title} runs only in Linux namespaces, and unshare cannot make them here"
    else:
        return
    if ENVIRON.get("AISQUARE_TEST_REQUIRE_CLIENTS") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def find(package: str, name: str) -> Path:
    """The executable. Clients are big, so each has a folder of its own."""
    import fcntl  # Windows has none, and must get far enough to skip.

    version = json.loads(_MANIFEST.read_bytes())["dependencies"][package]
    manifest = json.dumps({"private": True, "dependencies": {package: version}})
    folder = _CACHE / name
    folder.mkdir(parents=True, exist_ok=True)
    executable = folder / "node_modules" / ".bin" / name
    with open(folder / "installed.json", "a+") as receipt:
        fcntl.flock(receipt, fcntl.LOCK_EX)
        receipt.seek(0)
        if receipt.read() != manifest or not executable.exists():
            receipt.truncate(0)
            _install(folder, manifest)
            receipt.write(manifest)
    return executable


def program(name: str) -> str | None:
    return shutil.which(name, path=ENVIRON.get("PATH"))


def _install(folder: Path, manifest: str) -> None:
    shutil.rmtree(folder / "node_modules", ignore_errors=True)
    (folder / "package.json").write_text(manifest)
    # A package's install script may put the native executable in place of a stub.
    options = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts=false"]
    npm = subprocess.run(
        [program("npm"), "install", *options],
        cwd=folder,
        env=ENVIRON,
        capture_output=True,
        text=True,
        timeout=600,
    )
    if npm.returncode:
        raise RuntimeError(f"npm could not install {manifest}:\n{npm.stderr}")

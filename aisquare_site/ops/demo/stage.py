"""Creates the demo's temporary home and repository, and runs aisquare in them."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from aisquare_site import LAUNCH
from aisquare_site.ops.demo import shop
from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.core.system import processes
from memory.store.overrides import in_home_of

# Nothing else of the user's environment gets in: it may name their home, database or session.
PASSED_ON = ("LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "SYSTEMROOT", "AISQUARE_RESIDENT")
PROGRAM = (sys.executable, "-P", "-c", LAUNCH)
COMMAND_WAIT_S = 120
# Should we be killed outright, the resident soon leaves by itself.
RESIDENT_IDLE_S = 60


class DemoStage:
    def __init__(self, folder: Path, outside: Mapping[str, str]) -> None:
        self.folder, self.repo = folder, folder / "shop"
        # Ends what the players have started.
        self.endings = ExitStack()
        root = str(Path(__file__).parents[3])
        import_path = [root * (root not in sys.path[1:]), outside.get("PYTHONPATH")]
        self.env = {name: outside[name] for name in PASSED_ON if name in outside} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(folder)),
            "AISQUARE_HOME": str(folder / "aisquare"),
            "AISQUARE_RESIDENT_IDLE_S": str(RESIDENT_IDLE_S),
            # A worker would outlive the show, which has no use for one.
            "AISQUARE_WORKER": "0",
            "GIT_CONFIG_NOSYSTEM": "1",
            **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "demo"),
            **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "demo@example.com"),
            # The shop's check runs on this Python.
            "PATH": os.path.dirname(sys.executable) + os.pathsep + outside.get("PATH", os.defpath),
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            # Otherwise it follows HOME, and a `pip install --user` is lost.
            "PYTHONUSERBASE": site.getuserbase(),
        }

    def build(self) -> None:
        if not shutil.which("git", path=self.env["PATH"]):
            message = "The demo merges real commits, and git was not found. Install it first."
            raise AisquareError("demo_failed", message)
        self.repo.mkdir()
        self.git(self.repo, "-c", "init.defaultBranch=main", "init", "-q")
        self.commit(self.repo, "Open the shop", shop.FIRST)
        self.run("team", "on")

    def run(
        self,
        *words: str,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> str:
        done = self._finish([*PROGRAM, *words], folder or self.repo, stdin, env or {})
        return _output(done, "aisquare", *words)

    def git(self, folder: Path, *words: str, may_fail: bool = False) -> str:
        done = self._finish(["git", *words], folder, "", {})
        return done.stdout if may_fail else _output(done, "git", *words)

    def write(self, folder: Path, files: Mapping[str, str]) -> None:
        for name, content in files.items():
            (folder / name).write_text(content, "utf-8")

    def commit(self, folder: Path, subject: str, files: Mapping[str, str]) -> None:
        self.write(folder, files)
        self.git(folder, "add", "--all")
        self.git(folder, "commit", "-qm", subject)

    def merge(self) -> str:
        """Run the merge queue once, as the user."""
        words = ("team", "merge", "--check", f"{Path(sys.executable).name} check.py")
        done = self._finish([*PROGRAM, *words], self.repo, "", {})
        # It also exits 1 when it reopens a task, and then reports no error.
        return _output(done, "aisquare", *words) if done.stderr else done.stdout

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Let this process read the stage's home and store in place of the user's."""
        inside = replace(
            caller.current(), env=self.env, cwd=self.repo, profile=None, state=caller.CallState()
        )
        with in_home_of(inside):
            yield

    def _finish(
        self, command: list[str], folder: Path, stdin: str, env: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            input=stdin,
            cwd=folder,
            env={**self.env, **env},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_WAIT_S,
            # Detached from Ctrl-C: an interrupted command might start a resident that we would
            # never stop.
            **processes.detached(),
        )


def _output(done: subprocess.CompletedProcess[str], *words: str) -> str:
    if done.returncode:
        said = text.one_line(done.stderr or done.stdout)[-400:]
        raise AisquareError("demo_failed", f"`{' '.join(words[:3])}` failed in the demo: {said}")
    return done.stdout


@contextmanager
def set_up() -> Iterator[DemoStage]:
    with tempfile.TemporaryDirectory(prefix="aisquare-demo-") as folder:
        stage = DemoStage(Path(folder).resolve(), caller.current().env)
        try:
            stage.build()
            with stage.endings:
                yield stage
        finally:
            # If this fails, the resident leaves when it sees that its home is gone.
            with suppress(AisquareError, OSError, subprocess.TimeoutExpired):
                stage.run("resident", "stop")

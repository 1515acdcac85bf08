"""Creates the demo's temporary home and repository, and runs aisquare in them."""

import os
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from aisquare_site import LAUNCH
from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.core.system import processes
from memory.store.overrides import in_home_of

# Nothing else of the user's environment gets in: it may name their home, database or session.
PASSED_ON = ("PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "SYSTEMROOT", "AISQUARE_RESIDENT")
PROGRAM = (sys.executable, "-P", "-c", LAUNCH)
COMMAND_WAIT_S = 120
# Should we be killed outright, the resident soon leaves by itself.
RESIDENT_IDLE_S = 60


class DemoStage:
    def __init__(self, folder: Path, outside: Mapping[str, str]) -> None:
        self.folder, self.repo = folder, folder / "shop"
        root = str(Path(__file__).parents[3])
        import_path = [root * (root not in sys.path[1:]), outside.get("PYTHONPATH")]
        self.env = {name: outside[name] for name in PASSED_ON if name in outside} | {
            **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(folder)),
            "AISQUARE_HOME": str(folder / "aisquare"),
            "AISQUARE_RESIDENT_IDLE_S": str(RESIDENT_IDLE_S),
            # A worker would outlive the show, which has no use for one.
            "AISQUARE_WORKER": "0",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, import_path)),
            # Otherwise it follows HOME, and a `pip install --user` is lost.
            "PYTHONUSERBASE": site.getuserbase(),
        }

    def build(self) -> None:
        self.repo.mkdir()
        # It marks the top of the project where there is no git.
        (self.repo / "pyproject.toml").write_text('[project]\nname = "shop"\n', "utf-8")
        if git := shutil.which("git", path=self.env.get("PATH")):
            self._finish([git, "-c", "init.defaultBranch=main", "init", "-q"], "", {})
        self.run("team", "on")

    def run(self, *words: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        done = self._finish([*PROGRAM, *words], stdin, env or {})
        if done.returncode:
            said = text.one_line(done.stderr or done.stdout)[-400:]
            message = f"`aisquare {' '.join(words[:2])}` failed in the demo: {said}"
            raise AisquareError("demo_failed", message)
        return done.stdout

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Let this process read the stage's home and store in place of the user's."""
        inside = replace(
            caller.current(), env=self.env, cwd=self.repo, profile=None, state=caller.CallState()
        )
        with in_home_of(inside):
            yield

    def _finish(
        self, command: list[str], stdin: str, env: Mapping[str, str]
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            input=stdin,
            cwd=self.repo,
            env={**self.env, **env},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=COMMAND_WAIT_S,
            # Detached from Ctrl-C: an interrupted command might start a resident that we would
            # never stop.
            **processes.detached(),
        )


@contextmanager
def set_up() -> Iterator[DemoStage]:
    with tempfile.TemporaryDirectory(prefix="aisquare-demo-") as folder:
        stage = DemoStage(Path(folder).resolve(), caller.current().env)
        try:
            stage.build()
            yield stage
        finally:
            # If this fails, the resident leaves when it sees that its home is gone.
            with suppress(AisquareError, OSError, subprocess.TimeoutExpired):
                stage.run("resident", "stop")

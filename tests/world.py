"""A scratch machine: a home, a repository, and the installed command."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from aisquare_site.cli.resident import client, control
from tests import forking, postgres

BIN = Path(sys.executable).parent
PLANNER, CODER, OTHER_CODER, RUNNER = (
    f"{letter * 8}-0000-4000-8000-000000000000" for letter in "abcd"
)

# What git made for each name. Writing that again is several times quicker than running git.
_NEW_REPOS = {}


def _packed(folder):
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix != ".sample")
    return {
        path.relative_to(folder): path.read_bytes() if path.is_file() else None for path in paths
    }


def _unpack(contents, folder):
    for name, data in contents.items():
        if data is None:
            (folder / name).mkdir()
        else:
            (folder / name).write_bytes(data)


def scratch_env(home):
    folders = [BIN, Path(shutil.which("git") or "/usr/bin/git").parent, "/usr/bin", "/bin"]
    return {
        "HOME": str(home),
        "PATH": os.pathsep.join(dict.fromkeys(map(str, folders))),
        "LANG": "C.UTF-8",
        # Only the tests of jobs want a worker to start behind their backs.
        "AISQUARE_WORKER": "0",
        "GIT_CONFIG_NOSYSTEM": "1",
        **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
        **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
    }


def wait_until(condition, seconds=30, every=0.02):
    """The limit only ends a test that would hang; nothing here measures speed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(every)
    return value


def wait_for_file_clock():
    """Wait until a file that is written gets a later time than now. Its clock lags by a tick."""
    now = time.time_ns()
    with tempfile.TemporaryFile(buffering=0) as probe:
        wait_until(
            lambda: probe.write(b".") and os.fstat(probe.fileno()).st_mtime_ns > now, every=0.0005
        )


class World:
    # If set, commands and residents are forked where they can be. See tests/forking.py.
    forks = None

    def __init__(self, home, program=BIN / "aisquare"):
        self.home = Path(home)
        self.data = self.home / ".aisquare"
        self.database = self.data / "aisquare.sqlite3"
        self.program = program
        self.env = scratch_env(home)
        self.repo = self.new_repo("shop")

    def git(self, *args, cwd=None):
        # The product compares the times of commits and of git's settings with those of events.
        wait_for_file_clock()
        command = ["git", *map(str, args)]
        return subprocess.run(
            command, cwd=cwd or self.repo, env=self.env, check=True, capture_output=True, text=True
        ).stdout

    def new_repo(self, name, remote=None):
        folder = self.home / name
        folder.mkdir(parents=True)
        if name in _NEW_REPOS:
            _unpack(_NEW_REPOS[name], folder)
        else:
            self.git("init", "-qb", "main", cwd=folder)
            self.git("commit", "-q", "--allow-empty", "-m", f"Start {name}", cwd=folder)
            _NEW_REPOS[name] = _packed(folder)
        if remote:
            self.git("remote", "add", "origin", remote, cwd=folder)
        return folder

    def spawn(self, *args, env=None, cwd=None, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        options = pipes | options | {"cwd": cwd or self.repo, "env": self.env | (env or {})}
        start = self.forks.spawn if self._can_fork(**options) else subprocess.Popen
        return start(list(map(str, [self.program, *args])), **options)

    def run(self, *args, stdin="", code=0, **options):
        """Run the command and check its exit code, unless `code` is None."""
        data = stdin.encode() if isinstance(stdin, str) else stdin
        with self.spawn(*args, **options) as process:
            try:
                out, err = process.communicate(data, timeout=120)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(args, process.returncode, out.decode(), err.decode())
        assert code in (None, done.returncode), done
        return done

    def _can_fork(self, **options):
        return self.forks and self.program == BIN / "aisquare" and forking.can_imitate(**options)

    def json(self, *args, **options):
        return json.loads(self.run("--json", *args, **options).stdout)

    def error(self, *args, code=1, **options):
        """The error code of a command that must fail."""
        problem = self.json(*args, code=code, **options)
        assert problem["message"]
        return problem["error"]

    def hook(self, name, session=CODER, *, role=None, env=None, cwd=None, **payload):
        """Fire a hook as Claude Code would, and give what the model would be told."""
        payload = {"session_id": session, "cwd": str(cwd or self.repo), **payload}
        env = {"CLAUDECODE": "1", **({"AISQUARE_ROLE": role} if role else {}), **(env or {})}
        said = self.run("hook", name, stdin=json.dumps(payload), env=env, cwd=cwd).stdout
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    def start(self, session=CODER, role=None, source="startup", **options):
        return self.hook("session-start", session, role=role, source=source, **options)

    def prompt(self, session=CODER, prompt="ok", **options):
        return self.hook("user-prompt-submit", session, prompt=prompt, **options)

    def edit_file(self, session, path):
        tool_input = {"file_path": str(self.repo / path)}
        return self.hook("post-tool-use", session, tool_name="Edit", tool_input=tool_input)

    def start_team(self):
        for session, role in zip(
            (PLANNER, CODER, OTHER_CODER, RUNNER),
            ("planner", "coder", "coder", "runner"),
            strict=True,
        ):
            self.start(session, role)

    def add_task(self, title, *flags):
        return self.json("task", "add", title, *flags)["id"]

    def remember(self, text, *flags, **options):
        return self.json("remember", text, *flags, **options)["id"]

    def texts(self, *args, **options):
        return [entry["text"] for entry in self.json("context", *args, **options)]

    def files_holding(self, needle):
        files = [file for file in self.data.rglob("*") if file.is_file()]
        found = [file.name for file in files if needle.encode() in file.read_bytes()]
        url = self.env.get(postgres.URL)
        return found + (postgres.tables_holding(url, needle) if url else [])

    def start_resident(self):
        spawn = self.forks.spawn_resident if self._can_fork(env=self.env) else control._spawn
        with self._as_environment(), mock.patch.object(control, "_spawn", spawn):
            control.start()
            wait_until(Path(client.stem() + ".sock").exists, every=0.002)

    def residents(self):
        with self._as_environment():
            return control.running()

    def stop_residents(self):
        for resident in self.residents():
            control.stop(resident)

    @contextmanager
    def _as_environment(self):
        with mock.patch.dict(os.environ, self.env, clear=True):
            yield


def inside(session):
    """The environment of a command that Claude Code's model runs."""
    return {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}

"""What a person or an agent runs daily. One test and one benchmark go through it."""

import fcntl
import os
import pty
import shlex
import struct
import subprocess
import termios
from contextlib import suppress

from tests.world import CODER

READS = (
    *("--version", "--help", "help --all", "status", "completion bash", "quickstart"),
    *("task --help", "task add --help", "init --help", "doctor --help", "sync --help"),
    *("agents list", "agents status", "config list", "config get default_pool"),
    *("project info", "project list", "capture status", "brain status", "enforce status"),
    *("context list -n 50", "context list", "context show {entry}", "context history {entry}"),
    *("context search staging", "context summary", "context preview", "context handoff"),
    *("recall 'where is staging?'", "why", "log", "advise 'move staging'"),
    *("rule list", "rule show {rule}", "rule conflicts", "policy list"),
    *("board", "team status", "team log", "task list", "task show {task}", "task next"),
    *("wiki list", "wiki index", "wiki show Staging", "wiki search staging"),
    *("skill list", "skills", "learn status", "learn gaps"),
)
# Each exits 2.
MISTAKES = ("", "task", "task add", "forget {entry}", "rules", "task close {task}", "remembr x")
WRITES = (
    "remember 'Invoice {turn} is paid'",
    "note 'Step {turn} is done'",
    "task add 'Task number {turn}'",
    "task edit {task} --priority {turn}",
    "rule add 'Run check number {turn} before a release'",
    "wiki new 'Page {turn}' --body 'See [[Staging]].'",
)


def furnish(world):
    """Add the records that the lines name, and return their ids."""
    (world.home / ".claude").mkdir(exist_ok=True)
    world.run("agents", "connect", "claude-code")
    world.run("wiki", "new", "Staging", "--body", "Staging runs in Lisbon.")
    ids = {
        "entry": world.remember("Staging is rebuilt every night"),
        "rule": world.json("rule", "add", "Never deploy to staging on a Friday")["id"],
        "task": world.add_task("Move staging"),
    }
    world.start(CODER, "coder")
    world.prompt(CODER, "Move staging to the new cluster")
    return ids


def words(line, **values):
    return shlex.split(line.format(**values))


def in_pipe(world, command):
    """The exit code and all that was printed."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, cwd=world.repo, env=world.env, **options)
    return done.returncode, done.stdout


def on_terminal(world, command, columns=72):
    """The same, with a terminal as all three streams."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 40, columns, 0, 0))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    env, shown = world.env | {"TERM": "xterm-256color"}, bytearray()
    with subprocess.Popen(command, cwd=world.repo, env=env, **streams) as process:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
        os.close(ours)
    return process.returncode, bytes(shown)

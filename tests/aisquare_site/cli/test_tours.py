"""Every command and flag in the reference is run, and what it did is checked.

Each file in tours/ is a session at a terminal, in a new home with a repository called shop:

    $ remember "Use tabs" --json    a command, perhaps after VARIABLE=value
    < text                          its standard input
    "id": "${=tabs}"                must be in its output; ${=tabs} takes a word, for ${tabs} later
    Use … tabs                      … is any text, and spacing does not count
    ! spaces                        must not be in its output
    ? 1                             its exit code, if not 0
    % cat AGENTS.md                 a shell command, to prepare files or to check them
    & export --watch                a command that stays, on a terminal, until the tour ends
    @ ana                           go to another machine; the first is called me

A command with no line to check must print nothing. AISQUARE_TEST_TOUR=wiki plays that tour alone.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from unittest import mock

import pytest
from django.db import connection

from aisquare_site import launcher
from aisquare_site.cli import catalog
from memory.cli.arguments import Parser
from memory.core import ids
from tests import outside
from tests.aisquare_site.cli import reference
from tests.aisquare_site.transfer.connectors.github import standing_in
from tests.inprocess import InProcess
from tests.memory.transcripts import writing
from tests.promises import tinymodel
from tests.terminal import ESCAPES, on_terminal
from tests.world import World, wait_until

TOURS = sorted(Path(__file__).with_name("tours").glob("*.txt"))
# These take over the process's own streams, or start the installed command again.
NEED_A_PROCESS = ("manage", "demo", "--stdio", "--coders")
ANY_COMMAND = "(any command)"


@pytest.mark.slow
@pytest.mark.sqlite
def test_every_command_and_flag_is_run(empty_store, tmp_path_factory, monkeypatch):
    monkeypatch.setitem(connection.settings_dict, "NAME", "")
    only, used, faults = outside.ENVIRON.get("AISQUARE_TEST_TOUR"), set(), []
    for file in [file for file in TOURS if only in (None, file.stem)]:
        with Tour(tmp_path_factory.mktemp(file.stem).resolve(), empty_store) as tour:
            for step in steps_in(file):
                if fault := tour.play(step):
                    faults.append(f"{file.name}:{step.number}: {step.line}\n{fault}")
        # A hook exits 0 whatever happens to it.
        faults += [log.read_text() for log in tour.folder.glob("*/.aisquare/log/hooks.log")]
        used.update(*map(used_by, tour.succeeded))
    if not (only or faults):
        faults += [f"No tour runs `{name}`." for name in sorted(documented() - used)]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


def documented():
    """Each command, each of its flags, and each word that it takes in the place of a verb."""
    found = {f"{ANY_COMMAND} --version"}
    for name in catalog.NAMES:
        for command, _, parser in reference.leaves(name, reference.parser_of(name)):
            found.add(command)
            for action in parser._actions:
                if action.help != argparse.SUPPRESS and action.dest != "help":
                    found.update(_names(parser, action, [*action.option_strings, *_verbs(action)]))
    return found


def used_by(argv):
    """The same for one command line, as the command's own parser reads it."""
    name, words = launcher.split_command(argv)
    if not name:
        return {f"{ANY_COMMAND} {word}" for word in words}
    name, found = catalog.ALIASES.get(name, name), set()
    get_values = Parser._get_values

    def noting(parser, action, values):
        if (values or action.option_strings) and action.nargs != argparse.PARSER:
            found.update(_names(parser, action, words if action.option_strings else values))
        return get_values(parser, action, values)

    with mock.patch.object(Parser, "_get_values", noting):
        method = reference.parser_of(name).parse_args(words).method
    leaves = reference.leaves(name, reference.parser_of(name))
    return found | {command for command, _, leaf in leaves if leaf.get_default("method") == method}


def _names(parser, action, words):
    """A flag's spellings are one flag, but --x and --no-x are two."""
    is_global = action in reference._shared(parser)
    command = ANY_COMMAND if is_global else parser.prog.removeprefix("aisquare ")
    if isinstance(action, argparse.BooleanOptionalAction) or _verbs(action):
        forms = [word for word in action.option_strings or _verbs(action) if word in words]
    else:
        forms = [max(action.option_strings, key=len, default=action.dest.upper())]
    return [f"{command} {form}" for form in forms]


def _verbs(action):
    return [] if action.option_strings else list(action.choices or ())


@dataclass
class Step:
    number: int
    line: str
    checks: list = field(default_factory=list)
    stdin: str = ""
    code: int = 0


def steps_in(file):
    steps = []
    for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
        if line.startswith(("$ ", "% ", "& ", "@ ")):
            steps.append(Step(number, line))
        elif line.startswith("< "):
            steps[-1].stdin += line[2:].replace("\\0", "\0") + "\n"
        elif line.startswith("? "):
            steps[-1].code = int(line[2:])
        elif line and not line.startswith("# "):
            steps[-1].checks.append(line)
    return steps


class Tour(ExitStack):
    def __init__(self, folder, empty_store):
        super().__init__()
        self.folder, self.empty_store = folder, empty_store
        self.worlds, self.succeeded = {}, []
        github = self.enter_context(standing_in())
        github.put(1)
        self.values = {"github": github.url, "python": sys.executable, "tour": folder}
        self.values["model"] = tinymodel.write(folder / "model")
        self.enter_context(mock.patch.dict(os.environ))
        self.callback(connection.close)
        self.go_to("me")
        for session, where in (("past-1", "shop"), ("past-2", "old-shop"), ("past-3", "blog")):
            writing.claude_code(folder / "past", str(folder / "me" / where), session, writing.STORY)

    def go_to(self, machine):
        if machine not in self.worlds:
            world = self.worlds[machine] = World(self.folder / machine)
            world.env["AISQUARE_RESIDENT"] = "0"
            world.data.mkdir(0o700)
            shutil.copy(self.empty_store, world.database)
            self.callback(self._stop_servers, world)
        self.world = self.worlds[machine]
        connection.close()
        connection.settings_dict["NAME"] = self.world.database
        os.environ.update(self.world.env)

    def play(self, step):
        """What went wrong, if anything."""
        kind, line = step.line[0], self.filled(step.line[2:])
        if kind == "@":
            return self.go_to(line)
        if kind == "%":
            return self._shell(step, line)
        argv, env = shlex.split(line), {}
        while re.match(r"[A-Z_]+=", argv[0]):
            env.update([argv.pop(0).split("=", 1)])
        fault = (self._start if kind == "&" else self._run)(step, argv, env)
        if not (fault or step.code):
            self.succeeded.append(argv)
        return fault

    def filled(self, words):
        return Template(words).safe_substitute(self.values, HOME=self.world.home)

    def _shell(self, step, line):
        options = {"cwd": self.world.repo, "env": self.world.env, "timeout": 60}
        done = subprocess.run(line, shell=True, capture_output=True, text=True, **options)
        return self._judge(step, done.returncode, done.stdout + done.stderr)

    def _run(self, step, argv, env):
        world = self.world if set(NEED_A_PROCESS) & set(argv) else InProcess(self.world)
        done = world.run(*argv, env=env, stdin=self.filled(step.stdin), code=None)
        return self._judge(step, done.returncode, done.stdout + done.stderr)

    def _start(self, step, argv, env):
        terminal = self.enter_context(on_terminal(self.world, *argv, env=env))

        def fault():
            return self._judge(step, terminal.process.poll() or 0, ESCAPES.sub("", terminal.output))

        with suppress(AssertionError):
            wait_until(lambda: not (fault() and terminal.reader.is_alive()), 90, every=0.1)
        return fault()

    def _judge(self, step, code, output):
        said = " ".join(output.split())
        unmet = [check for check in step.checks if not self._holds(check, said)]
        unmet += ["no output"] * bool(said and not step.checks and step.line[0] != "%")
        unmet += [f"? {step.code}, but it exited {code}"] * (code != step.code)
        return unmet and f"  wanted: {unmet}\n  got: {said[:1500]}"

    def _holds(self, check, said):
        pattern = re.escape(" ".join(self.filled(check.removeprefix("! ")).split()))
        pattern = re.sub(r"\\\$\\\{=(\w+)\\\}", r'(?P<\1>[^\\s"]+)', pattern)
        if re.fullmatch(f"! [{ids.ALPHABET}]{{1,4}}", check):
            # Sooner or later it would turn up inside a random id.
            pattern = rf"\b{pattern}\b"
        found = re.search(re.sub(r"(\\ )?…(\\ )?", ".*?", pattern), said)
        self.values |= found.groupdict() if found else {}
        return bool(found) != check.startswith("! ")

    def _stop_servers(self, world):
        """Those that `open` or `team start` left in the background."""
        if any(world.data.glob("run/*.tmux")):
            world.run("team", "stop")
        if any(world.data.glob("servers/*")):
            InProcess(world).run("serve", "--stop")

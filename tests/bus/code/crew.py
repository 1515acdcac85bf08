"""An agent as the bus sees it: a session that works in one checkout."""

import json
import subprocess

from bus.models import Task
from tests.world import inside, wait_for_file_clock

CHECK = "make test"


class Agent:
    def __init__(self, world, session, role, top):
        self.world, self.session, self.top = world, session, top
        world.start(session, role, cwd=top)

    @classmethod
    def in_worktree(cls, world, session, role, name):
        world.git("worktree", "add", "-q", "-b", name, world.home / name)
        return cls(world, session, role, world.home / name)

    @property
    def options(self):
        return {"env": inside(self.session), "cwd": self.top}

    def task(self, *words):
        return self.world.json("task", *words, **self.options)

    def told(self, *words):
        return self.world.run("task", *words, **self.options).stdout

    def refusal(self, *words):
        problem = self.world.json("task", *words, code=1, **self.options)
        return f"{problem['error']}: {problem['message']}"

    def git(self, *words):
        return self.world.git(*words, cwd=self.top).strip()

    def sh(self, command):
        """Run a command that no hook sees."""
        wait_for_file_clock()
        subprocess.run(command, shell=True, cwd=self.top, env=self.world.env, check=True)

    def edit(self, path, content):
        (self.top / path).write_text(content)
        self.hook("Edit", {"file_path": str(self.top / path)})

    def commit(self, files):
        for path, content in files.items():
            (self.top / path).write_text(content)
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")
        return self.git("rev-parse", "HEAD")

    def check(self, line=CHECK):
        """Report that a command passed, and return what the model is told."""
        return self.hook("Bash", {"command": line})

    def start_check(self, line=CHECK):
        self.hook("Bash", {"command": line}, "pre-tool-use")

    def hook(self, tool, given, event="post-tool-use"):
        call = {"tool_name": tool, "tool_input": given}
        return self.world.hook(event, self.session, cwd=self.top, **call)

    def stop(self):
        stdin = json.dumps({"session_id": self.session})
        return self.world.run("hook", "stop", stdin=stdin).stdout

    def begin(self, title="Refunds", *flags):
        task = self.world.add_task(title, "--check", CHECK, *flags)
        self.take(task)
        return task

    def take(self, task):
        """Claim a task, run the commands that come with it, and return them."""
        commands = [step["command"] for step in self.task("claim", task)["steps"]]
        for command in commands:
            self.sh(command)
        return commands

    def hand_in(self, files, title="Refunds"):
        task = self.begin(title)
        self.commit(files)
        self.task("review", task)
        return task


def row(task):
    return Task.objects.get(uid=task)

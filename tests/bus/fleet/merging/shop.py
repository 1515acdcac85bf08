"""A repository with tasks whose code is real commits, made quickly."""

from bus import backends
from bus.fleet.merging.queue import MergeQueue
from bus.models import Task
from bus.values import TaskPlan

# Fails on a file `bad`, and on `left` and `right` together.
CHECK = "test ! -e bad && { test ! -e left || test ! -e right; }"


def write(folder, files):
    for name, content in files.items():
        if content is None:
            (folder / name).unlink()
        else:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)


class Shop:
    def __init__(self, world, sit):
        self.world, self.sit, self.repo, self.git = world, sit, world.repo, world.git
        self.work = world.home / "work"
        self.commit({"app.txt": "one\n", ".gitignore": "*.env\n"})
        self.git("worktree", "add", "-q", "--detach", self.work)

    def head(self, name="main"):
        return self.git("rev-parse", name).strip()

    def files(self, name="main"):
        names = self.git("ls-tree", "-rz", "--name-only", name).split("\0")
        return set(names) - {"", "app.txt", ".gitignore"}

    def holds(self, commit, name="main"):
        return commit in self.git("rev-list", name).split()

    def commit(self, files, folder=None):
        folder = folder or self.repo
        write(folder, files)
        self.git("--literal-pathspecs", "add", "-f", "--", *files, cwd=folder)
        self.git("commit", "-qm", f"Change {len(files)}", cwd=folder)
        return self.git("rev-parse", "HEAD", cwd=folder).strip()

    def add(self, needs=()):
        ctx = self.sit()
        plan = TaskPlan(f"Task {Task.objects.count()}", needs=[need.uid for need in needs])
        return backends.of(ctx.bus).add_task(ctx, plan).task

    def done(self, files, needs=(), **options):
        return self.hand_in(self.add(needs), files, **options)

    def hand_in(self, task, files, on="main", status="done", **code):
        """Commit the files on top of `on`, a branch or a task, and record that as its code."""
        base = on.code["commit"] if isinstance(on, Task) else self.head(on)
        self.git("checkout", "-q", "--detach", base, cwd=self.work)
        commit = self.commit(files, self.work) if files else base
        if files:
            self.git("update-ref", f"refs/aisquare/tasks/{task.uid}/{commit[:12]}", commit)
        self.move(task, status)
        task.code = {
            "branch": "work",
            "commit": commit,
            "base": base,
            "by": "",
            "patches": [],
            "head": commit,
            "at": 0,
            "uncommitted": False,
            "shared": False,
            "files": dict.fromkeys(files, "0" * 40),
            **code,
        }
        task.save(update_fields=["code"])
        return task

    def move(self, task, status):
        Task.objects.filter(pk=task.pk).update(status=status)
        task.refresh_from_db()

    def reopen(self, task):
        ctx = self.sit()
        backends.of(ctx.bus).move_task(ctx, task, "reopen", "Not like that")
        task.refresh_from_db()

    def queue(self, check=CHECK, **options):
        return MergeQueue(self.sit(), check, **options)

    def merge(self, check=CHECK, report=lambda line: None, **options):
        """Run the queue once, and give each task's last outcome, in the order of their first."""
        return {merge.task: merge for merge in self.queue(check, **options).run(report)}

    def states(self, *args, **options):
        return {task: merge.state for task, merge in self.merge(*args, **options).items()}

    def during_check(self, act):
        """Give a report that calls `act` once, when the first check is about to run."""
        acts = [act]
        return lambda line: line.startswith("Checking") and acts and acts.pop()()

    def is_tidy(self):
        return self.git("worktree", "list").count("\n") == 2 and not [
            *self.world.data.glob("worktrees/*/merge-*"),
            *(self.repo / ".git").rglob("*.lock"),
        ]

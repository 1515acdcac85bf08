"""What a merge and a worktree cost beyond git, on the real history of a repository.

AISQUARE_BENCH_REPO names a clone of it. Its last 50 changes become tasks that all start from the
commit before them. A task needs the earlier ones that last changed its files.
"""

import os
import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest import mock

from bus.fleet import worktrees
from memory.core import git
from tests.world import World

CHANGES, WORKTREES, ROUNDS = 50, 8, 5
# The check's own time would only add noise to both sides.
CHECK = "true"


def timed(call):
    """Give the seconds that a call took, and the CPU seconds of it and of what it started."""
    began, before = time.perf_counter(), sum(os.times()[:4])
    call()
    return time.perf_counter() - began, sum(os.times()[:4]) - before


def replay(world, changes):
    """Do each change as a task in a worktree, through the commands. Give the tasks' commits."""
    work, base = world.home / "work", f"{changes[0]}^"
    world.git("reset", "-q", "--hard", base)
    world.git("worktree", "add", "-q", "--detach", work, base)
    last_changed, commits = {}, {}
    for number, change in enumerate(changes):
        listed = world.git("diff", "-z", "--name-only", "--no-renames", f"{change}^", change)
        files = listed.split("\0")[:-1]
        needs = sorted({last_changed[file] for file in files if file in last_changed})
        task = world.add_task(f"Change {number}", "--needs", ",".join(needs))
        world.git("switch", "-qc", f"change-{number}", base, cwd=work)
        world.run("task", "claim", task, cwd=work)
        for need in needs:
            world.git("merge", "-q", "--no-edit", commits[need], cwd=work)
        if files:
            world.git("--literal-pathspecs", "restore", "-SW", "-s", change, "--", *files, cwd=work)
            world.git("commit", "-qm", f"Change {number}", cwd=work)
            commits[task] = world.git("rev-parse", "HEAD", cwd=work).strip()
        world.run("task", "done", task, cwd=work)
        last_changed |= dict.fromkeys(files, task)
    return list(commits.values())


def merge_by_hand(world, commits):
    scratch = world.home / "scratch"
    for commit in commits:
        world.git("worktree", "add", "-q", "--detach", scratch, "main")
        world.git("merge", "-q", "--no-ff", "--no-edit", commit, cwd=scratch)
        subprocess.run(CHECK, shell=True, cwd=scratch, env=world.env, check=True)
        world.git("merge", "-q", "--ff-only", world.git("rev-parse", "HEAD", cwd=scratch).strip())
        world.git("worktree", "remove", scratch)


def measure_merges(world, changes):
    commits = replay(world, changes)
    plain = timed(lambda: merge_by_hand(world, commits))
    world.git("reset", "-q", "--hard", f"{changes[0]}^")
    ours = timed(lambda: world.run("team", "merge", "--check", CHECK))
    assert not world.git("diff", "main", changes[-1]), "the tree is not the repository's own"
    assert not world.git("rev-list", "^main", *commits), "a commit was left out"
    print(f"{len(commits)} tasks merged, to the tree of {changes[-1][:8]}. For each merge:")
    for what, *totals in zip(("time", "CPU"), plain, ours, strict=True):
        theirs, queue = (total / len(commits) for total in totals)
        print(f"  {what}: git {theirs:.3f} s, queue {queue:.3f} s, ours {queue - theirs:.3f} s")
    return (ours[0] - plain[0]) / len(commits) < 1


def measure_worktrees(world):
    """As `team start` makes them, with one included file, in turns with plain git."""
    (world.repo / ".worktreeinclude").write_text("local.env\n")
    (world.repo / ".git/info").mkdir(exist_ok=True)
    (world.repo / ".git/info/exclude").write_text("local.env\n")
    (world.repo / "local.env").write_text("PORT=1\n")

    def plain(names):
        for name in names:
            world.git("worktree", "add", "-q", "-b", name, world.home / name, "main")

    def ours(names):
        home, included = worktrees.folder_for(git.find(world.repo)), worktrees.included(world.repo)
        for name in names:
            worktrees.add(world.repo, home / f"coder-{name}", "main", with_branch=True)
            worktrees.copy_included(world.repo, home / f"coder-{name}", included)
            assert (home / f"coder-{name}/local.env").exists()

    rounds = [[f"{turn}{number}" for number in range(WORKTREES)] for turn in range(ROUNDS)]
    with mock.patch.dict(os.environ, world.env, clear=True):
        times = [(*timed(partial(plain, names)), *timed(partial(ours, names))) for names in rounds]
    git_s, git_cpu, our_s, our_cpu = map(statistics.median, zip(*times, strict=True))
    print(f"{WORKTREES} worktrees, the median of {ROUNDS} rounds:")
    for what, theirs, own in (("time", git_s, our_s), ("CPU", git_cpu, our_cpu)):
        print(f"  {what}: git {theirs:.2f} s, ours {own:.2f} s, {own / theirs:.2f} times")
    return our_s < 2 * git_s


def main():
    if not (source := os.environ.get("AISQUARE_BENCH_REPO")):
        print("merging: skipped. Set AISQUARE_BENCH_REPO to a clone with over 50 commits.")
        return None
    with tempfile.TemporaryDirectory() as home:
        world = World(Path(home).resolve())
        world.git("fetch", "-q", Path(source).resolve(), "HEAD")
        changes = world.git("rev-list", "--first-parent", f"-{CHANGES}", "FETCH_HEAD").split()
        try:
            return all([measure_merges(world, changes[::-1]), measure_worktrees(world)])
        finally:
            world.stop_residents()

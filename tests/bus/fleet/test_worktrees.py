"""Making, filling and removing worktrees, with real git."""

import os

import pytest

from bus.fleet import worktrees


@pytest.fixture
def made(fresh):
    (fresh.repo / ".gitignore").write_text("*.env\ncache/\n:odd\n")
    fresh.git("add", "-A")
    fresh.git("commit", "-qm", "Ignore")
    folder = worktrees.home() / "shop" / "coder-1"
    worktrees.add(fresh.repo, folder, "main", with_branch=True)
    return folder


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_files_that_are_named_and_ignored_are_copied(fresh, made, encoding):
    repo = fresh.repo
    patterns = "*.env\r\n# a comment\r\n!skip.env\r\ncache/keys/\r\nnotes.txt\r\n:odd\r\n"
    (repo / ".worktreeinclude").write_bytes(patterns.encode(encoding))
    (repo / "cache/keys").mkdir(parents=True)
    copied = ["a b é.env", "cache/keys/one", ":odd", os.fsdecode(b"\xff.env")]
    for name in (*copied, "skip.env", "cache/other", "notes.txt", "own.env", "../outside"):
        (repo / name).write_text("mine")
    (repo / "far.env").symlink_to("../outside")
    (repo / "near.env").symlink_to("own.env")
    (repo / ":odd").chmod(0o600)
    (made / "own.env").write_text("the agent's")

    worktrees.copy_included(repo, made)
    assert "notes.txt" not in worktrees.included(repo)

    found = {str(p.relative_to(made)): p.read_text() for p in made.rglob("*") if p.is_file()}
    del found[".git"], found[".gitignore"]
    own = dict.fromkeys(["own.env", "near.env"], "the agent's")
    assert found == dict.fromkeys([*copied, "far.env"], "mine") | own
    assert (made / ":odd").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("config status.showUntrackedFiles no", "uncommitted changes"),
        ("add new.py", "uncommitted changes in new.py"),
        ("commit --allow-empty -m New", "not in main, and uncommitted changes in new.py"),
        ("add new.py, commit -m New", "commits that are not in main"),
        ("switch --detach, add new.py, commit -m New", "commits that are not in main"),
        ("clean -f, worktree lock .", "locked"),
    ],
)
def test_a_worktree_with_something_to_lose_is_kept(fresh, made, words, reason):
    (made / "new.py").touch()
    for command in words.split(", "):
        fresh.git(*command.split(), cwd=made)
    assert reason in worktrees.remove(fresh.repo, made, "main") and made.is_dir()


def test_a_merged_worktree_goes_with_our_merged_branches(fresh, made):
    fresh.git("commit", "--allow-empty", "-m", "Merged", cwd=made)
    fresh.git("merge", "aisquare-coder-1")
    fresh.git("switch", "-c", "aisquare-task-abcd1234", cwd=made)
    fresh.git("commit", "--allow-empty", "-m", "Not merged", cwd=made)
    fresh.git("switch", "-c", "aisquare-mine", "main", cwd=made)
    assert worktrees.remove(fresh.repo, made, "main") == "" and not made.exists()
    worktrees.delete_merged_branches(fresh.repo, "main")
    left = fresh.git("branch", "--format=%(refname:short)").split()
    assert left == ["aisquare-mine", "aisquare-task-abcd1234", "main"]

"""Which checkouts are one project, as their remotes and folders change."""

import os
import random
import shutil
import subprocess
from unittest import mock

import pytest

from memory.access.actors import Actor
from memory.core import git, remotes
from memory.entries import creation, project_moves
from memory.models import Entry
from memory.projects import places
from memory.sync.models import ServerLink

STARTER, ONE, TWO = (f"https://example.com/acme/{name}" for name in ("starter", "one", "two"))


class Disk:
    def __init__(self, world):
        self.world = world

    def clone(self, name, remote=STARTER, says=""):
        folder = shutil.copytree(self.world.repo, self.world.home / name)
        self.point(folder, remote)
        places.register(places.locate(folder))
        return self.say(folder, says) if says else folder

    def point(self, folder, remote):
        section = f'[remote "origin"]\n\turl = {remote}\n' if remote else ""
        config = folder / ".git/config"
        config.write_text(config.read_text().partition("[remote ")[0] + section)

    def say(self, folder, text):
        creation.remember(Actor(), places.locate(folder), creation.EntryDraft(text))
        return folder

    def knows(self, folder):
        found = Entry.objects.filter(project=places.locate(folder).project.pk)
        return sorted(found.values_list("text", flat=True))

    def is_told(self, folder):
        return "project join" in places.parting_notice(places.locate(folder))

    def put_online(self, folder):
        return ServerLink.objects.create(project=places.locate(folder).project).project


@pytest.fixture
def disk(store):
    return Disk(store)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("at_once", [True, False])
def test_clones_of_a_starter_part_when_each_gets_its_own_remote(disk, order, at_once):
    first, second = disk.clone("a", says="early"), disk.clone("b")
    steps = [(first, ONE), (second, TWO)][::order]
    for folder, remote in steps * at_once:
        disk.point(folder, remote)
    for folder, remote in steps:
        disk.point(folder, remote)
        disk.say(folder, folder.name)
    assert (disk.knows(first), disk.knows(second)) == (["a", "early"], ["b"])
    assert disk.is_told(second) and not disk.is_told(first)
    assert disk.knows(disk.clone("c")) == [] and disk.knows(disk.clone("d", TWO)) == ["b"]


def test_a_clone_that_stays_on_the_starter_hears_nothing_of_one_that_left(disk):
    first, second = disk.clone("a", says="early"), disk.clone("b")
    disk.point(first, ONE)
    assert disk.knows(disk.clone("c")) == disk.knows(second) == []
    disk.say(second, "b")
    assert disk.knows(first) == ["early"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_renamed_repository_keeps_its_memory_in_every_clone_that_follows(disk, order):
    clones = [disk.clone("a", ONE, "kept"), disk.clone("b", ONE)]
    for folder in clones[::order]:
        disk.point(folder, TWO)
        places.register(places.locate(folder))
    assert [(disk.knows(one), disk.is_told(one)) for one in clones] == [(["kept"], False)] * 2
    moved = clones[0].rename(disk.world.home / "moved")
    disk.point(moved, STARTER)
    assert disk.knows(moved) == ["kept"]


@pytest.mark.parametrize("way", [[TWO], ["", TWO], [""]])
def test_a_repointed_clone_leaves_a_shared_project_and_finds_its_way_back(disk, way):
    folder = disk.clone("a", ONE, "of the first client")
    shared = disk.put_online(folder)
    for remote in way:
        disk.point(folder, remote)
        disk.say(folder, "of the second")
    assert disk.knows(folder) == ["of the second"] and disk.is_told(folder)
    assert places.has_left(shared.pk, folder)
    disk.point(folder, ONE)
    assert disk.knows(folder) == disk.knows(disk.clone("b", ONE)) == ["of the first client"]


def test_a_fresh_clone_of_a_renamed_repository_is_told_where_its_memory_may_be(disk):
    shutil.rmtree(disk.clone("a", ONE, "kept"))
    fresh = disk.clone("b", TWO, "newer")
    assert disk.knows(fresh) == ["newer"] and disk.is_told(fresh)
    place = places.locate(fresh)
    project_moves.join(Actor(), place, places.by_name(place.former_id).project)
    assert disk.knows(fresh) == ["kept", "newer"] and not disk.is_told(fresh)


def test_whatever_happens_a_team_gets_only_what_was_saved_under_its_remote(disk):
    chance, urls = random.Random(7), [ONE, TWO, STARTER, ""]
    folders = {disk.clone("team", ONE): ONE}
    shared = disk.put_online(*folders)
    for step in range(80):
        folder, remote = chance.choice(list(folders)), chance.choice(urls)
        match chance.choice(["clone", "point", "point", "move", "say", "say"]):
            case "clone" if len(folders) < 4:
                folders[disk.clone(f"c{step}", remote)] = remote
            case "point":
                disk.point(folder, remote)
                folders[folder] = remote
            case "move":
                remote = folders.pop(folder)
                folders[folder.rename(folder.with_name(f"m{step}"))] = remote
            case _:
                disk.say(folder, f"{step} {folders[folder]}")
        for folder, remote in folders.items():
            assert (places.locate(folder).project == shared) == (remote == ONE), step


SSH_CONFIG = """\
Include conf.d/*
Host *.corp !old.corp  # the office
    HostName=%h.example.com
Match exec "touch ran"
    HostName wrong.example.com
Host tunnel
    HostName localhost
"""
GIT_CONFIG = """\
[url "git@github.com:"]
    insteadOf = gh:
[url "git@github.com-work:Acme/"]
    insteadOf = acme:
[url "https://mirror.example.com/github/"]
    insteadOf = https://github.com/
"""
SPELLINGS = {
    "github.com/acme/shop": [
        *("https://github.com/acme/shop", "gh:acme/shop.git", "acme:shop"),
        *("git@github.com-work:acme/shop", "ssh://git@ssh.github.com:443/acme/shop.git"),
    ],
    "dev.azure.com/acme/my shop/web": [
        "https://acme@dev.azure.com/acme/My%20Shop/_git/web",
        "git@ssh.dev.azure.com:v3/acme/My%20Shop/web",
        "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/web",
        "acme@vs-ssh.visualstudio.com:v3/acme/My%20Shop/web",
    ],
    "git.corp.example.com/pay/shop": [
        "https://git.corp.example.com/scm/pay/shop.git",
        "ssh://git@git.corp:7999/pay/shop.git",
    ],
    "gitlab.com/scm/pay/shop": ["git@gitlab.com:scm/pay/shop"],
    "gitlab.com/pay/shop": ["ssh://git@altssh.gitlab.com:443/pay/shop"],
    "tunnel/pay/shop": ["tunnel:pay/shop"],
}


def test_every_spelling_of_a_remote_is_one_project(disk, store):
    (store.home / ".ssh/conf.d").mkdir(parents=True)
    (store.home / ".ssh/config").write_text(SSH_CONFIG)
    (store.home / ".ssh/conf.d/work").write_text(
        "Host github.com-work\r\n\thostname github.com\r\n"
    )
    (store.home / ".gitconfig").write_text(GIT_CONFIG)
    for number, (address, urls) in enumerate(SPELLINGS.items()):
        first = disk.clone(f"{number}", urls[0], address)
        disk.put_online(first)
        for at, url in enumerate(urls[1:]):
            clone = disk.clone(f"{number}-{at}", url)
            disk.point(first, url)
            assert disk.knows(clone) == disk.knows(first) == [address], url
            assert remotes.address(git.find(clone)) == address
        assert remotes.address(git.find(first)) == address
    assert not (store.repo / "ran").exists()


def test_a_known_checkout_is_resolved_without_starting_git(disk):
    clones = [disk.clone("a"), disk.clone("b")]
    with mock.patch("subprocess.Popen", side_effect=AssertionError):
        assert places.locate(clones[0]).project == places.locate(clones[1]).project
        assert git.find(clones[0]).branch() == "main" and git.find(clones[0]).head()


@pytest.mark.parametrize("order", [1, -1])
def test_a_checkout_with_a_separate_git_directory_shares_memory_with_its_worktrees(
    disk, store, order
):
    store.git("init", "-q", "--separate-git-dir", store.home / "apart")
    store.git("worktree", "add", "-q", store.home / "side")
    first, second = [store.repo, store.home / "side"][::order]
    disk.say(first, "one")
    disk.say(second, "two")
    assert disk.knows(first) == disk.knows(second) == ["one", "two"]


def test_a_workspace_of_jj_belongs_to_its_repository(disk, store):
    main, other = disk.clone("a", ONE, "shared"), store.home / "second"
    (main / ".jj/repo/store").mkdir(parents=True)
    (main / ".jj/repo/store/git_target").write_text("../../../.git")
    (other / ".jj").mkdir(parents=True)
    (other / ".jj/repo").write_text("../../a/.jj/repo")
    assert disk.knows(other) == ["shared"] and places.locate(other).top == other


def test_a_reftable_repository_has_a_branch_a_head_and_a_first_commit(store):
    try:
        store.git("refs", "migrate", "--ref-format=reftable")
    except subprocess.CalledProcessError:
        pytest.skip("This git is too old for reftable.")
    store.git("worktree", "add", "-q", store.home / "side")
    head, repository = store.git("rev-parse", "HEAD").strip(), git.find(store.repo)
    assert (repository.branch(), repository.head()) == ("main", head)
    assert places.locate(store.repo).unsaved.first_commit == head
    assert git.find(store.home / "side").branch() == "side"
    store.git("checkout", "-q", "--detach")
    assert repository.branch() == head[:12]


def test_a_folder_outside_git_keeps_its_memory_when_renamed_and_no_other_gets_it(disk, store):
    (folder := store.home / "notes").mkdir()
    (folder / "a.txt").write_text("a")
    disk.say(folder, "kept")
    renamed = folder.rename(store.home / "papers")
    (renamed / "sub").mkdir()
    assert disk.knows(renamed / "sub") == ["kept"]
    os.utime(renamed / "a.txt", (0, 0))
    assert disk.knows(renamed) == [] and disk.is_told(renamed)
